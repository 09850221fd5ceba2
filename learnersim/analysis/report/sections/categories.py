"""The learned categories: scores per gold tag, member words at a few checkpoints, and one model in detail."""

from typing import Any

import pandas as pd

from learnersim.analysis.figures.categories import plot_categories
from learnersim.analysis.figures.dendrogram import plot_dendrogram
from learnersim.analysis.figures.development import find_controls
from learnersim.analysis.figures.lexicon import plot_confusion, plot_word_paths
from learnersim.analysis.figures.tradeoff import plot_tradeoff
from learnersim.analysis.predictions import confusion, word_paths
from learnersim.analysis.report.section import (
    ReportContext,
    ReportFigure,
    Section,
    limit_conditions,
    limit_panels,
)
from learnersim.analysis.results import Results
from learnersim.analysis.statistics import split_groups
from learnersim.analysis.trees import tree
from learnersim.experiment.predictions import PredictionSeries

_MAX_CHILDREN = 12
_MAX_CATEGORIES = 60
_MAX_WORDS = 10


def build_section(context: ReportContext) -> Section:
    results, figures = context.results, {}
    table = results.trajectory
    table = table[table["kind"] == ("online" if table["kind"].eq("online").any() else "batch")]
    per_category = limit_panels(table[table["metric"].isin(["f1", "mapped_f1"])])
    if len(per_category.rows):
        figures["per-category"] = ReportFigure(plot_categories, per_category.rows)
    pairwise = limit_conditions(table[table["metric"].isin(["token_accuracy", "token_completeness"])])
    if pairwise.rows.duplicated(["child", "model", "condition", "seed", "checkpoint"]).any():
        figures["accuracy-completeness"] = ReportFigure(plot_tradeoff, pairwise.rows)
    if example := _select_example_series(results):
        key: dict[str, Any] = {
            name: getattr(example, name) for name in ("model", "child", "condition", "seed")
        }
        if len(example.checkpoints) > 1 and len(paths := word_paths(results, **key)):
            figures["word-paths"] = ReportFigure(plot_word_paths, paths)
        if (example.gold >= 0).any():
            figures["confusion"] = ReportFigure(plot_confusion, confusion(results, **key))
    trees = {}
    for series in results.series:
        if len(series.leaves or ()) > 1 and series.model not in trees:
            nodes = trees[series.model] = tree(
                results, series.model, series.child, series.condition, series.seed
            )
            figures[f"tree-{series.model}"] = ReportFigure(plot_dendrogram, nodes)
    values = {
        "per_category": per_category,
        "controls": find_controls(per_category.rows),
        "pairwise": pairwise,
        "models_by_tags": pairwise.rows.groupby("tags")["model"].unique().to_dict(),
        "has_means": results.children > 1,
        "example": example,
        "trees": trees,
        "lexicons": _build_lexicons(results),
    }
    return Section("Categories", figures=figures, values=values)


def _select_example_series(results: Results) -> PredictionSeries | None:
    """Prefer an online learner that labels most tokens and induces its own categories."""
    return min(
        (series for series in results.series if series.kind != "baseline" and (series.labels[-1] >= 0).any()),
        key=lambda series: (series.kind != "online", (series.labels[-1] >= 0).mean() < 0.5, series.named),
        default=None,
    )


def _build_lexicons(results: Results) -> list[dict[str, Any]]:
    """Return each child's categories for the first condition and seed of each model, except twins."""
    lexicons = []
    for key, rows in split_groups(results.drop_twins(results.lexicons), ["model"]):
        condition, seed = rows[["condition", "seed"]].iloc[0]
        by_child = split_groups(rows[(rows["condition"] == condition) & (rows["seed"] == seed)], ["child"])
        children = {
            group["child"]: _build_stages(child_rows) for group, child_rows in by_child[:_MAX_CHILDREN]
        }
        color = results.model_table["color"][key["model"]]
        lexicons.append(key | {"condition": condition, "seed": seed, "color": color, "children": children})
    return lexicons


def _build_stages(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the categories at the first, middle and last stored checkpoint."""
    checkpoints, stages = sorted(rows["checkpoint"].unique()), []
    for index in sorted({0, (len(checkpoints) - 1) // 2, len(checkpoints) - 1}):
        members = rows[rows["checkpoint"] == checkpoints[index]].sort_values(
            "count", ascending=False, kind="stable"
        )
        categories: dict[str, dict[str, Any]] = {}
        for name, size, word, count in members[["category", "size", "word", "count"]].to_numpy().tolist():
            category = categories.setdefault(name, {"name": name, "size": size, "words": [], "weight": 0})
            if len(category["words"]) < _MAX_WORDS:
                # The weight omits the most frequent word, or one-word categories would sort first.
                category["weight"] += count if category["words"] else 0
                category["words"].append(word)
        largest = sorted(categories.values(), key=lambda category: -category["weight"])[:_MAX_CATEGORIES]
        stages.append({**members[["tokens", "age_months"]].iloc[0], "categories": largest})
    return stages
