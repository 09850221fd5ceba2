"""The metadata of models and metrics, as table columns. Figures read these columns and parse no labels.

Each model is first shown by its primary metrics, or headline, which its spec can declare. A function with a
`metric` parameter uses these unless you name another metric.

- `frames`, `batch-frames` and `phrase-bayes`, which label few tokens: Pairwise accuracy by token, with
  coverage.
- `semantic`, its twin, and any model with one or two named categories: Precision and recall of each
  category.
- Other models whose categories are named after gold tags: Accuracy.
- All others: V-measure.
- Any model, on speech without tags: Perplexity.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from learnersim.analysis.statistics import split_groups
from learnersim.core.arrays import Array
from learnersim.core.colors import assign_colors
from learnersim.core.registry import list_model_specs
from learnersim.core.specs import MetricSpec
from learnersim.evaluate.metric_specs import get_metric_spec

#: The manifest's description of each model, by condition and label.
type ModelMetadata = Mapping[tuple[str, str], Mapping[str, Any]]

#: `model_name` is the registered name, and `base_model` the learner of a twin or else the model itself.
MODEL_COLUMNS = ["model_name", "model_label", "base_model", "color"]
#: `direction` is 1 if higher is better, -1 if lower is, and 0 if neither is.
METRIC_COLUMNS = ["metric_label", "direction", "minimum", "maximum"]
DIRECTIONS: dict[Literal["higher", "lower"] | None, int] = {"higher": 1, "lower": -1, None: 0}
_MAX_SPARSE_CATEGORIES = 2  # a model that names this few is meant to leave most words uncategorized


def complete_model_metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Fill the keys that a format 1 manifest lacks from the registered spec of the same name."""
    spec = list_model_specs().get(metadata["name"])
    defaults = {"label": "", "color": "", "primary_metrics": (), "twin": ""}
    return ({key: getattr(spec, key) for key in defaults} | {"twin": ""} if spec else defaults) | {**metadata}


def infer_model_metadata(table: pd.DataFrame) -> dict[tuple[str, str], dict[str, Any]]:
    """Reconstruct model metadata for a table that has no manifest, from its labels and its `twin` column."""
    rows = table.reindex(columns=["condition", "model", "twin"], fill_value="").drop_duplicates()
    return {
        # A second twin or baseline of one name is stored as "NAME (LEARNER)".
        (condition, model): complete_model_metadata({"name": model.partition(" (")[0], "twin": twin})
        for condition, model, twin in rows.to_numpy().tolist()
    }


def build_model_table(models: ModelMetadata) -> pd.DataFrame:
    """Return `MODEL_COLUMNS`, indexed by model. Only a twin and its learner share a color."""
    by_label = {label: metadata for (_, label), metadata in models.items()}
    learners = {metadata["twin"]: label for label, metadata in reversed(by_label.items()) if metadata["twin"]}
    preferred_colors = {
        label: metadata["color"] or ""
        for label, metadata in sorted(by_label.items(), key=lambda item: item[0] not in list_model_specs())
        if label not in learners and metadata.get("kind") != "baseline"
    }
    colors = assign_colors(preferred_colors)
    rows = {
        label: (
            metadata["name"],
            metadata["label"] or label if label == metadata["name"] else label,
            learners.get(label, label),
            colors.get(learners.get(label, label), ""),
        )
        for label, metadata in by_label.items()
    }
    return pd.DataFrame.from_dict(rows, "index", columns=MODEL_COLUMNS, dtype="str")


def add_spec_columns(
    table: pd.DataFrame, model_table: pd.DataFrame, metrics: Mapping[str, MetricSpec]
) -> pd.DataFrame:
    """Add `MODEL_COLUMNS` and, if `table` has a `metric` column, `METRIC_COLUMNS`."""
    models = pd.Index(table["model"].unique())
    defaults = pd.DataFrame(dict.fromkeys(MODEL_COLUMNS, models) | {"color": ""}, models, dtype="str")
    table = table.drop(columns=[*MODEL_COLUMNS, *METRIC_COLUMNS], errors="ignore")
    table = table.join(model_table.reindex(models).fillna(defaults), on="model")
    if "metric" not in table:
        return table
    specs = {name: metrics.get(name) or get_metric_spec(name) for name in table["metric"].unique()}
    rows = [(spec.label, DIRECTIONS[spec.better], *spec.range) for spec in specs.values()]
    columns = pd.DataFrame(rows, pd.Index(list(specs), dtype="str"), METRIC_COLUMNS)
    return table.join(
        columns.astype(dict.fromkeys(METRIC_COLUMNS, float) | {"metric_label": "str"}), on="metric"
    )


def select_primary_metrics(declared: list[str], scores: pd.DataFrame) -> list[str]:
    """Return the metrics that a model is first shown by, given those its spec declares and its scores."""
    metrics = set(scores["metric"])
    available = [metric for metric in declared if metric in metrics]
    if set(available) - {"coverage"}:
        return declared
    if "coverage" not in metrics and "word_perplexity" in metrics:  # a model without categories
        return ["word_perplexity"]
    if "accuracy" not in metrics:
        return ["v_measure" if "v_measure" in metrics else "perplexity", *available]
    is_sparse = 0 < scores["category"][scores["metric"] == "recall"].nunique() <= _MAX_SPARSE_CATEGORIES
    return ["precision", "recall"] if is_sparse else ["accuracy"]


def mark_primary_rows(trajectory: pd.DataFrame, models: ModelMetadata) -> Array:
    """Return whether each row holds one of its model's primary metrics."""
    keys = ["condition", "model", "tags"]
    distinct = trajectory[[*keys, "base_model", "metric", "category"]].drop_duplicates()
    primary = set()
    for key, rows in split_groups(distinct, keys):
        if models.get((key["condition"], key["model"]), {}).get("is_rival"):
            continue
        labels = key["model"], rows["base_model"].iloc[0]
        candidates = (models.get((key["condition"], label), {}).get("primary_metrics") for label in labels)
        declared = list(next(filter(None, candidates), ()))
        primary |= {(*key.values(), metric) for metric in select_primary_metrics(declared, rows)}
    index = pd.MultiIndex.from_frame(trajectory[[*keys, "metric"]])
    return index.isin(primary) if primary else np.zeros(len(trajectory), bool)


def select_brief_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Return the primary rows of a trajectory, with F1 in place of precision and recall."""
    has_recall = table["model"].isin(table["model"][table["headline"] & table["metric"].eq("recall")])
    is_overall = table["headline"] & ~table["metric"].isin(["precision", "recall"])
    return table[is_overall | (has_recall & table["metric"].eq("f1"))]
