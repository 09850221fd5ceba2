"""Loading of runs and DataFrames into `Results`."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from learnersim.analysis import metadata
from learnersim.analysis.aggregation import (
    add_group_labels,
    build_group_labels,
    drop_children,
    find_excluded_children,
)
from learnersim.analysis.results import Results
from learnersim.analysis.run_conditions import (
    assign_run_conditions,
    format_condition_label,
    format_setting_value,
)
from learnersim.analysis.statistics import CONTROLS, POOLING_COLUMNS
from learnersim.core.errors import LearnersimError
from learnersim.core.specs import MetricSpec
from learnersim.experiment.checks import MIN_INPUT_TOKENS
from learnersim.experiment.predictions import PredictionSeries
from learnersim.experiment.run import TABLES, Run, load_run
from learnersim.storage.hashing import compute_fingerprint

type RunSource = Run | str | Path
type Runs = Results | RunSource | Sequence[RunSource] | pd.DataFrame

_SERIES_COLUMNS = ["child", "condition", "model", "seed"]
_REQUIRED_COLUMNS = ["child", "model", "kind", "seed", "checkpoint", "tokens", "metric", "value"]
_TEXT_COLUMNS = ["condition", "tags", "twin", "category", *POOLING_COLUMNS]
_NUMERIC_COLUMNS = ["age_months", "budget", "categories", *CONTROLS]


def load(runs: Runs) -> Results:
    """Join runs into one set of tables.

    Runs with equal settings are pooled, as further children or seeds. Other runs become conditions.

    Parameters
    ----------
    runs : path, Run, list of those, Results or DataFrame
        A DataFrame is a trajectory, or part of one. It has no predictions, probes or manifest.

    Returns
    -------
    Results

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> results = load(build_example_trajectory())
    >>> results.children, len(results.final)
    (3, 6)
    """
    if isinstance(runs, Results):
        return runs
    if isinstance(runs, pd.DataFrame):
        return _load_trajectory(runs)
    named_runs = _name_runs([runs] if isinstance(runs, Run | str | Path) else runs)
    conditions: dict[str, dict[str, str]] = {}
    models: dict[tuple[str, str], dict[str, Any]] = {}
    metrics: dict[str, MetricSpec] = {}
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in TABLES}
    tracks: dict[tuple[Any, ...], PredictionSeries] = {}
    for name, run_settings in assign_run_conditions(named_runs).items():
        run, labels = named_runs[name], {}
        for stored_label, varied in run.manifest["conditions"].items():
            label = ", ".join(filter(None, [format_condition_label(run_settings), stored_label]))
            labels[stored_label] = label
            conditions[label] = run_settings | {key: format_setting_value(varied[key]) for key in varied}
            for model, entry in run.manifest["models"][stored_label].items():
                models[label, model] = metadata.complete_model_metadata(entry)
        metrics |= {key: MetricSpec(key, **entry) for key, entry in run.manifest.get("metrics", {}).items()}
        samples = _build_sample_table(run)
        for table_name, tables in parts.items():
            tables.append(_label_table(getattr(run, table_name), run, samples, labels))
        for series in run.series:
            series = replace(series, condition=labels[series.condition])
            tracks.setdefault(tuple(getattr(series, column) for column in _SERIES_COLUMNS), series)
    joined = {name: _concatenate_tables(tables) for name, tables in parts.items()}
    return _build_results(named_runs, conditions, models, metrics, joined, list(tracks.values()))


def _build_results(
    runs: dict[str, Run],
    conditions: dict[str, dict[str, str]],
    models: dict[tuple[str, str], dict[str, Any]],
    metrics: dict[str, MetricSpec],
    tables: Mapping[str, pd.DataFrame],
    tracks: list[PredictionSeries],
) -> Results:
    model_table = metadata.build_model_table(models)
    excluded = find_excluded_children(tables["trajectory"], [run.manifest for run in runs.values()])
    children = tables["trajectory"][["condition", "child", *POOLING_COLUMNS]].drop_duplicates()
    groups = {
        (condition, child): (language, tagset) for condition, child, language, tagset in children.to_numpy()
    }
    trajectory, probes = (drop_children(tables[name], excluded) for name in ("trajectory", "probes"))
    if "metric_label" not in trajectory:
        trajectory = metadata.add_spec_columns(trajectory, model_table, metrics)
    if "headline" not in trajectory:
        trajectory["headline"] = metadata.mark_primary_rows(trajectory, models)
    probes = metadata.add_spec_columns(probes, model_table, metrics)
    labels = build_group_labels(group for key, group in groups.items() if key not in excluded)
    trajectory, probes = (add_group_labels(table, labels) for table in (trajectory, probes))
    return Results(
        runs,
        conditions,
        models,
        metrics,
        model_table,
        trajectory,
        tables["lexicons"],
        probes,
        tracks,
        excluded,
        groups,
    )


def _complete_columns(table: pd.DataFrame, required_columns: Sequence[str]) -> pd.DataFrame:
    """Add the optional columns that are absent, and restore the empty text that `read_csv` makes NaN."""
    if missing := [column for column in required_columns if column not in table]:
        raise LearnersimError(f"The table lacks the columns {missing}; expected a table of a run.")
    text = table.reindex(columns=_TEXT_COLUMNS).astype(object).fillna("").astype("str")
    table = table.assign(**text, **table.reindex(columns=_NUMERIC_COLUMNS).astype(float))
    if "synthetic" not in table:
        children = table["child"] if "child" in table else pd.Series("", table.index)
        table["synthetic"] = children.astype("str").str.startswith("synthetic")
    return table.reset_index(drop=True)


def _load_trajectory(table: pd.DataFrame) -> Results:
    trajectory = _complete_columns(table, _REQUIRED_COLUMNS)
    if trajectory.duplicated([*_SERIES_COLUMNS, "checkpoint", "metric", "category"]).any():
        raise LearnersimError(
            "This table repeats a checkpoint. Join runs with learnersim.analysis.load([...])."
        )
    if "sample" not in trajectory:  # without fingerprints, perplexity is paired only within a condition
        trajectory["sample"] = trajectory["condition"].where(trajectory["metric"] == "perplexity", "")
    conditions = {
        label: dict(re.findall(r"([\w.-]+)=(.*?)(?=, [\w.-]+=|$)", label))
        for label in trajectory["condition"].unique()
    }
    models, metrics = metadata.infer_model_metadata(trajectory), {}
    if "metric_label" in trajectory:  # part of a table from `load`, which keeps the specs of its plugins
        better = {direction: name for name, direction in metadata.DIRECTIONS.items()}
        rows = trajectory[["metric", *metadata.METRIC_COLUMNS]].drop_duplicates().to_numpy().tolist()
        for name, label, direction, *bounds in rows:
            low, high = (None if np.isnan(bound) else bound for bound in bounds)
            metrics[name] = MetricSpec(name, label=label, range=(low, high), better=better[direction])
    tables = {name: pd.DataFrame(columns=list(types)).astype(types) for name, types in TABLES.items()}
    results = _build_results({}, conditions, models, metrics, tables | {"trajectory": trajectory}, [])
    _warn_of_exclusions(results.excluded_children)
    return results


def prepare_table(table: pd.DataFrame) -> pd.DataFrame:
    """Give part of a trajectory or probes table the columns and the exclusions of a table from `load`."""
    if "metric_label" in table:
        return table
    table = _complete_columns(table, _REQUIRED_COLUMNS)
    excluded = find_excluded_children(table)
    _warn_of_exclusions(excluded)
    model_table = metadata.build_model_table(metadata.infer_model_metadata(table))
    table = metadata.add_spec_columns(drop_children(table, excluded), model_table, {})
    return add_group_labels(table, build_group_labels(zip(table["language"], table["tagset"], strict=True)))


def _warn_of_exclusions(excluded: Mapping[tuple[str, str], int]) -> None:
    """A DataFrame has no report to list the excluded children in."""
    if children := list(dict.fromkeys(child for _, child in excluded)):
        warnings.warn(
            f"Left out, with fewer than {MIN_INPUT_TOKENS:,} words of input: {children}", stacklevel=4
        )


def _name_runs(sources: Sequence[RunSource]) -> dict[str, Run]:
    if not len(sources) or not all(isinstance(source, Run | str | Path) for source in sources):
        raise LearnersimError(
            "runs must be a Run, a run directory, a list of those, or a trajectory DataFrame."
        )
    named_runs: dict[str, Run] = {}
    for number, source in enumerate(sources, 1):
        name = str(number) if isinstance(source, Run) else Path(source).resolve().name
        while name in named_runs:
            name += f" ({number})"
        named_runs[name] = source if isinstance(source, Run) else load_run(source)
    return named_runs


def _build_sample_table(run: Run) -> pd.DataFrame:
    """Return the fingerprints of the scored tokens (`sample`) and of the `input`, per prediction series."""
    fingerprints: dict[tuple[int, str], str] = {}
    rows = []
    for series in run.series:
        sample, key = series.sample, (id(series.sample), series.tags)
        if key not in fingerprints:
            fingerprints[key] = compute_fingerprint(
                "\n".join(sample.vocabulary), sample.token_indices, sample.lengths, series.gold
            )
        rows.append(
            (*(getattr(series, column) for column in _SERIES_COLUMNS), fingerprints[key], sample.fingerprint)
        )
    return pd.DataFrame(rows, columns=[*_SERIES_COLUMNS, "sample", "input"]).astype("str")


def _label_table(
    table: pd.DataFrame, run: Run, samples: pd.DataFrame, labels: Mapping[str, str]
) -> pd.DataFrame:
    ranks = {label: index for index, label in enumerate(labels)}
    table = table.sort_values("condition", key=lambda column: column.map(ranks), kind="stable")
    table = table.merge(samples.astype(table.dtypes[_SERIES_COLUMNS]), how="left", on=_SERIES_COLUMNS)
    inputs = table.pop("input")
    if "metric" in table:  # perplexity is estimated from a sample of the input, so that must be equal too
        table["sample"] = table["sample"].mask(table["metric"] == "perplexity", inputs)
    return table.assign(
        condition=table["condition"].map(labels).fillna("").astype("str"),
        synthetic=run.manifest["corpus"]["synthetic"],
    )


def _concatenate_tables(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the runs' tables. A series that an earlier run holds is dropped, so it counts once."""
    if len(parts) == 1:
        return parts[0]
    table = pd.concat(parts, keys=range(len(parts)), names=["part"]).reset_index("part")
    first_part = table.groupby(_SERIES_COLUMNS)["part"].transform("min")
    return table[table["part"] == first_part].drop(columns="part").reset_index(drop=True)
