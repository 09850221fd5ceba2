"""The types that a report section returns, and the table cells that sections share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
lazy from matplotlib.figure import Figure

from learnersim.analysis.formatting import MISSING, format_estimate, format_measure, format_score
from learnersim.analysis.results import Results
from learnersim.analysis.statistics import CONTROLS

type Row = Mapping[str, Any]
type TablePlotter = Callable[[pd.DataFrame], Figure]  # an alias is evaluated lazily, unlike a field's type


class ReportContext(NamedTuple):
    """The input of every `build_section`."""

    results: Results
    ages: str | Path | pd.DataFrame | None = None  # a table of children's ages of acquisition


class ReportTable(NamedTuple):
    """A table as tidy `data` for CSV, and as formatted `rows` for HTML and LaTeX; skipped if empty."""

    data: pd.DataFrame
    rows: list[dict[str, str]]

    def format_rows(self) -> pd.DataFrame:
        """Return `rows` as a DataFrame, without the columns that are entirely empty."""
        table = pd.DataFrame(self.rows).fillna(MISSING)
        return table.loc[:, ~table.isin(["", MISSING]).all()]


class ReportFigure(NamedTuple):
    """A figure that is drawn later as `plot(table)`, possibly in a worker process."""

    plot: TablePlotter
    table: pd.DataFrame


@dataclass(frozen=True)
class Section:
    """The content of one section. `templates/MODULE.html` holds its prose and captions.

    The template receives `values` as variables. It inserts a table with
    `{% call table("name") %}caption{% endcall %}`, and a figure likewise with `figure`.
    The keys of `tables` and `figures` are the file names.
    """

    title: str
    tables: dict[str, ReportTable] = field(default_factory=dict)
    figures: dict[str, ReportFigure] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)


def format_model_cells(row: Row, results: Results) -> dict[str, str]:
    """Return the cells that identify a row: model, condition, and its language if there are several."""
    return {"Model": row["model"], "Condition": row["condition"], "Language": results.get_group_label(row)}


def format_measure_cells(row: Row, results: Results) -> dict[str, str]:
    """Return `format_model_cells`, followed by the measure and the tag scheme."""
    measure = format_measure(row, results.get_metric_spec(row["metric"]).label)
    return format_model_cells(row, results) | {"Measure": measure, "Tags": row.get("tags", "")}


def format_child_count(row: Row, results: Results) -> dict[str, str]:
    """Return the cell with the number of children behind a mean; it is empty in a run of one child."""
    return {"Children": str(row["children"]) if results.children > 1 else ""}


def format_control_cells(row: Row) -> dict[str, str]:
    """Return the cells for the controls, gains and verdict in a row of `compute_control_gains`."""
    return (
        {"Verdict": row["verdict"]}
        | {control.capitalize(): format_score(row[control]) for control in CONTROLS}
        | {f"Gain over {control}": format_estimate(row, f"gain_{control}") for control in CONTROLS}
    )


class ConditionSubset(NamedTuple):
    """The rows that a figure draws. The macro `condition_note` states what it omits."""

    rows: pd.DataFrame
    drawn: list[str]
    total_count: int


def limit_conditions(table: pd.DataFrame, max_count: int = 12) -> ConditionSubset:
    """Keep the first `max_count` conditions; more curves than the default cannot be distinguished."""
    conditions = table["condition"].unique().tolist()
    drawn = conditions[: max(max_count, 1)]
    return ConditionSubset(table[table["condition"].isin(drawn)], drawn, len(conditions))


def limit_panels(table: pd.DataFrame, max_count: int = 8) -> ConditionSubset:
    """Keep as many conditions as fit in `max_count` panels, with a panel per model and condition."""
    return limit_conditions(table, max_count // max(table["model"].nunique(), 1))
