"""The report section on onsets and ages of acquisition."""

from math import isnan

import pandas as pd

from learnersim.analysis.acquisition import Ages, summarize_word_acquisition
from learnersim.analysis.aggregation import add_group_labels
from learnersim.analysis.category_order import THRESHOLDS
from learnersim.analysis.comparison import TARGET
from learnersim.analysis.emergence import LEARNER_COLUMNS, emergence, milestones, select_online_scores
from learnersim.analysis.figures.category_order import plot_category_order
from learnersim.analysis.formatting import (
    MISSING,
    format_age,
    format_count,
    format_estimate,
    format_score,
)
from learnersim.analysis.order_finding import MIN_CHILDREN, compare_nouns_and_verbs
from learnersim.analysis.report.section import (
    ReportContext,
    ReportFigure,
    ReportTable,
    Row,
    Section,
    format_control_cells,
    format_measure_cells,
    format_model_cells,
)
from learnersim.analysis.results import Results
from learnersim.analysis.statistics import split_groups
from learnersim.evaluate.probes.acquisition_ages import as_acquisition_ages
from learnersim.evaluate.probes.emergence import (
    DEFAULT_THRESHOLD,
    FINDINGS,
    SAMPLE_CAVEAT,
)

MAX_PANELS = 8


def build_section(context: ReportContext) -> Section | None:
    results = context.results
    if select_online_scores(results).empty:
        return None
    onsets, order = emergence(results), compare_nouns_and_verbs(results)
    ages = None if context.ages is None else as_acquisition_ages(context.ages)
    tables = {
        "learning-speed": _build_milestone_table(results),
        "emergence": _build_emergence_table(onsets, results),
        "category-order": _build_order_table(order, results),
    }
    if ages is not None:
        tables["word-acquisition"] = _build_acquisition_table(ages, results)
    if not any(table.rows for table in tables.values()):
        return None
    learner_ids = order.groupby(LEARNER_COLUMNS, sort=False).ngroup()
    labeled = add_group_labels(order, results.group_labels)
    figure = ReportFigure(plot_category_order, labeled[learner_ids < MAX_PANELS])
    return Section(
        "Development",
        tables,
        {"category-order": figure} if len(order) and order["children"].max() > 1 else {},
        {
            "target": TARGET,
            "threshold": DEFAULT_THRESHOLD,
            "thresholds": THRESHOLDS,
            "min_children": MIN_CHILDREN,
            "max_panels": MAX_PANELS if learner_ids.nunique() > MAX_PANELS else None,
            "has_control": onsets["censoring"].ne("unknown").any(),
            "lacks_control": onsets["censoring"].eq("unknown").any(),
            "has_concreteness": ages is not None and "concreteness" in ages,
            "has_categories": ages is not None and ages["lexical_category"].nunique() > 1,
            "caveat": SAMPLE_CAVEAT,
            "child_findings": FINDINGS,
        },
    )


def format_onset(row: Row, column: str = "tokens") -> str:
    """Return an onset in words heard, or for `column="age_months"` as an age, with its censoring."""
    lower, upper = row[f"{column}_after"], row[f"{column}_by"]
    if isnan(upper):
        return MISSING
    if row["censoring"] == "right":
        return "not by the end" if column == "tokens" else MISSING
    format_value = format_count if column == "tokens" else format_age
    if row["censoring"] == "left" or isnan(lower):  # the earlier checkpoint may have no age
        return f"by {format_value(upper)}"
    return " to ".join(dict.fromkeys([format_value(lower), format_value(upper)]))


def _format_onset_cells(row: Row) -> dict[str, str]:
    return {
        "Reached": f"{row['reached']} of {row['cases']}",
        "Words heard": format_onset(row),
        "Age": format_onset(row, "age_months"),
    }


def _build_milestone_table(results: Results) -> ReportTable:
    data = milestones(results)
    rows = [format_measure_cells(row, results) | _format_onset_cells(row) for row in data.to_dict("records")]
    return ReportTable(data, rows)


def _build_emergence_table(onsets: pd.DataFrame, results: Results) -> ReportTable:
    rows = []
    for key, categories in split_groups(onsets, LEARNER_COLUMNS):
        # Alphabetical, so that the table does not suggest an order that no test supports.
        categories, cells = categories.sort_values("category"), format_model_cells(key, results)
        has_onset = categories["censoring"].isin(["left", "interval"])
        rows += [
            cells | {"Category": row["category"]} | _format_onset_cells(row)
            for row in categories[has_onset].to_dict("records")
        ]
        if not has_onset.all():
            status = "no control" if categories["censoring"].eq("unknown").all() else "not by the end"
            names = ", ".join(categories["category"][~has_onset]) if has_onset.any() else "all"
            rows.append(cells | {"Category": names, "Reached": "", "Words heard": status})
    return ReportTable(onsets, rows)


def _build_order_table(order: pd.DataFrame, results: Results) -> ReportTable:
    rows = [
        format_model_cells(row, results)
        | {
            "Children": str(row["children"]),
            "Nouns earlier": str(row["children_first"]),
            "Verbs earlier": str(row["children_second"]),
            "p": "< 0.001" if row["p_value"] < 0.001 else format_score(row["p_value"]),
            "Order": f"{row['earlier']}s first" if row["earlier"] else "none supported",
        }
        for row in order.drop_duplicates(LEARNER_COLUMNS).to_dict("records")
    ]
    return ReportTable(order, rows)


def _build_acquisition_table(ages: Ages, results: Results) -> ReportTable:
    data = summarize_word_acquisition(results, ages)
    rows = [
        format_model_cells(row, results)
        | {
            "Predictor": row["predictor"].replace("_", " "),
            "Words": format_count(row["words"]),
            "Error": format_score(row["error"]),
            "Baseline": format_score(row["baseline"]),
            "Gain over baseline": format_estimate(row, "gain_baseline"),
        }
        | format_control_cells(row)
        for row in data.to_dict("records")
    ]
    return ReportTable(data, rows)
