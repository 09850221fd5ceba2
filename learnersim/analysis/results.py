"""The joined tables of one or more runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from learnersim.analysis.aggregation import build_group_labels
from learnersim.analysis.metadata import DIRECTIONS, add_spec_columns
from learnersim.analysis.run_conditions import format_condition_label
from learnersim.analysis.statistics import POOLING_COLUMNS
from learnersim.core.specs import MetricSpec
from learnersim.evaluate.metric_specs import get_metric_spec
from learnersim.experiment.predictions import PredictionSeries
from learnersim.experiment.run import Run

#: Rows that agree on these columns may be averaged over children and seeds.
MEASURE = [
    "model",
    "kind",
    "condition",
    "budget",
    "categories",
    "tags",
    *POOLING_COLUMNS,
    "metric",
    "category",
]
#: Rows that agree on these columns may be paired. `sample` identifies the scored tokens and their tags.
PAIRING_COLUMNS = [
    "child",
    "seed",
    "sample",
    "tokens",
    "categories",
    "tags",
    *POOLING_COLUMNS,
    "metric",
    "category",
]


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The tables of one or more runs, as `load` returns them.

    Attributes
    ----------
    trajectory, probes, lexicons : DataFrame
        The runs' tables, with further columns: `sample`, `synthetic`, and the labels, colors and ranges
        of the models and metrics. `trajectory` and `probes` omit the excluded children.
    excluded_children : dict
        The words heard by each `(condition, child)` that has too little input to enter a mean.
    conditions : dict
        The varied settings of each condition label.
    models, metrics : dict
        The manifests' metadata, by `(condition, model)` and by metric name.
    runs : dict
        The runs by name; empty if the input was a DataFrame.
    """

    runs: dict[str, Run]
    conditions: dict[str, dict[str, str]]
    models: dict[tuple[str, str], dict[str, Any]]
    metrics: dict[str, MetricSpec]
    model_table: pd.DataFrame
    trajectory: pd.DataFrame
    lexicons: pd.DataFrame
    probes: pd.DataFrame
    all_series: list[PredictionSeries]
    excluded_children: dict[tuple[str, str], int]
    child_groups: dict[tuple[str, str], tuple[str, str]]  # (condition, child) -> (language, tagset)
    cache: dict[Any, pd.DataFrame] = field(default_factory=dict, init=False)

    @cached_property
    def series(self) -> list[PredictionSeries]:
        """The prediction series of the children that enter means."""
        return [s for s in self.all_series if (s.condition, s.child) not in self.excluded_children]

    @cached_property
    def final(self) -> pd.DataFrame:
        """The trajectory at the end of each child's input."""
        last = self.trajectory.groupby(["child", "condition", "seed"])["checkpoint"].transform("max")
        return self.trajectory[self.trajectory["checkpoint"] == last]

    @cached_property
    def children(self) -> int:
        """The largest number of children in a condition."""
        return max(self.final.groupby("condition")["child"].nunique(), default=0)

    @property
    def headlines(self) -> pd.DataFrame:
        """The trajectory of each model's primary metrics."""
        return self.trajectory[self.trajectory["headline"]]

    @property
    def varied(self) -> list[str]:
        """The names of the settings that differ between conditions."""
        conditions = self.conditions.values()
        names = dict.fromkeys(name for settings in conditions for name in settings)
        return [name for name in names if len({settings.get(name) for settings in conditions}) > 1]

    @cached_property
    def group_labels(self) -> dict[tuple[str, str], str]:
        """The label of each `(language, tagset)`; empty text if there is only one."""
        return build_group_labels(
            group for key, group in self.child_groups.items() if key not in self.excluded_children
        )

    def get_group_label(self, row: Mapping[str, Any]) -> str:
        """Return the label of the `language` and `tagset` of `row`."""
        return self.group_labels.get((row["language"], row["tagset"]), "")

    def get_child_group(self, child: str, condition: str | None = None) -> dict[str, str]:
        """Return the `language` and `tagset` of `child`, by default in its first condition."""
        groups = (
            g for key, g in self.child_groups.items() if key[1] == child and condition in (None, key[0])
        )
        return dict(zip(POOLING_COLUMNS, next(groups), strict=True))

    def get_metric_spec(self, metric: str) -> MetricSpec:
        """Return the spec that the manifest stores for `metric`, or else the built-in one."""
        return self.metrics.get(metric) or get_metric_spec(metric)

    def get_direction(self, metric: str) -> int:
        """Return -1 if lower values of `metric` are better, and otherwise 1."""
        return DIRECTIONS[self.get_metric_spec(metric).better] or 1

    def add_spec_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the labels, colors and ranges of the models and metrics to a table."""
        return add_spec_columns(table, self.model_table, self.metrics)

    def drop_twins(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return `table` without the rows of twins and baselines."""
        return table[~table["model"].isin(self.final["twin"].unique()) & (table["kind"] != "baseline")]

    def is_synthetic(self, series: PredictionSeries) -> bool:
        """Return whether `series` was scored on synthetic speech."""
        return any(
            run.manifest["corpus"]["synthetic"] and any(other.sample is series.sample for other in run.series)
            for run in self.runs.values()
        )

    def get_labels_without(self, name: str) -> dict[str, str]:
        """Map each condition label to the label without the setting `name`, for any model."""
        return {
            label: format_condition_label(
                {key: value for key, value in settings.items() if name not in (key, key.rpartition(".")[2])}
            )
            for label, settings in self.conditions.items()
        }
