"""Tables of final scores: against twins and controls, between conditions, and by subset of tokens."""

from math import isnan, nan

from learnersim.analysis.comparison import (
    against_batch,
    area_under_curve,
    compare_with_controls,
    final_scores,
)
from learnersim.analysis.differences import condition_differences
from learnersim.analysis.formatting import (
    format_budget,
    format_count,
    format_estimate,
    format_percent,
    format_score,
)
from learnersim.analysis.memory import memory_used
from learnersim.analysis.predictions import breakdown
from learnersim.analysis.report.section import (
    ReportContext,
    ReportTable,
    Section,
    format_child_count,
    format_control_cells,
    format_measure_cells,
    format_model_cells,
)
from learnersim.analysis.results import Results
from learnersim.analysis.statistics import NO_CONTROL, POOLING_COLUMNS, split_groups
from learnersim.core.sentence_types import SENTENCE_TYPES
from learnersim.evaluate.breakdown import FREQUENCY_BANDS

_MODEL_KEYS = ["model", "condition", *POOLING_COLUMNS, "tags"]
_SCORE_HEADERS = {
    "many_to_one": "M-1",
    "one_to_one": "1-1",
    "v_measure": "V",
    "vi": "VI",
    "token_accuracy": "PA",
    "token_completeness": "PC",
    "accuracy": "Accuracy",
    "coverage": "Coverage",
    "perplexity": "Perplexity",
}
_BREAKDOWN_HEADERS = {
    "by-word": {"seed": "Seeds", "other": "Others", "all": "Types"}
    | {band: band for band in FREQUENCY_BANDS},
    "by-utterance": {group: group.capitalize() for group in ("novel", "repeated", *SENTENCE_TYPES)},
}
_BREAKDOWN_METRICS = {
    "accuracy": "Accuracy",
    "many_to_one": "Many-to-one",
    "coverage": "Coverage",
}  # by priority


def build_section(context: ReportContext) -> Section:
    results = context.results
    tables = {
        "against-batch": _build_twin_table(results),
        "controls": _build_control_table(results),
        "area-under-curve": _build_area_table(results),
        "memory": _build_memory_table(results),
        "final-scores": _build_score_table(results),
        **_build_breakdown_tables(results),
    }
    if len(results.conditions) > 1:
        tables["differences"] = _build_difference_table(results)
    learners = tables["against-batch"].data
    paired = learners[learners["batch"].notna()]
    values = {
        "has_twins": len(paired) > 0,
        "has_inverted_shares": any(results.get_direction(metric) < 0 for metric in paired["metric"]),
        "has_split_gap": paired["hearing_once"].notna().any(),
        "has_tags": results.final["tags"].ne("").any(),
        "has_batch_models": results.final["kind"].eq("batch").any(),
        "varied": results.varied,
    }
    return Section("Comparison", tables, values=values)


def _build_twin_table(results: Results) -> ReportTable:
    data = against_batch(results)
    rows = [
        format_measure_cells(row, results)
        | {"Online": format_estimate(row, "online"), "Batch": format_estimate(row, "batch")}
        | {"Share": format_estimate(row, "share", format_percent)}
        | {
            "Forgetting": format_estimate(row, "forgetting"),
            "Hearing once": format_estimate(row, "hearing_once"),
        }
        | format_child_count(row, results)
        for row in data.to_dict("records")
    ]
    return ReportTable(data, rows)


def _build_control_table(results: Results) -> ReportTable:
    data = compare_with_controls(results)
    data = data[data["verdict"].ne(NO_CONTROL) & data["metric"].ne("coverage")]
    rows = [
        format_measure_cells(row, results)
        | {"Tags": "", "Score": format_score(row["value"])}
        | format_control_cells(row)
        for row in data.to_dict("records")
    ]
    return ReportTable(data, rows)


def _build_difference_table(results: Results) -> ReportTable:
    data = condition_differences(results)
    rows = [
        format_measure_cells(row, results)
        | {"Minus": row["reference_condition"], "Difference": format_estimate(row)}
        | {"Higher for": f"{row['children_higher']} of {row['children']}" if results.children > 1 else ""}
        for row in data.to_dict("records")
    ]
    return ReportTable(data, rows)


def _build_area_table(results: Results) -> ReportTable:
    data = area_under_curve(results)
    rows = [
        format_measure_cells(row, results) | {"Area": format_estimate(row)} for row in data.to_dict("records")
    ]
    return ReportTable(data, rows)


def _build_memory_table(results: Results) -> ReportTable:
    data = memory_used(results)
    rows = [
        format_model_cells(row, results)
        | {"Budget": "unbudgeted" if isnan(row["traces"]) else format_budget(row["budget"])}
        | {
            "Most traces held": format_count(row["traces"]),
            "Traces forgotten": format_count(row["forgotten"]),
        }
        | {"Words heard": format_count(row["tokens"])}
        for row in data.to_dict("records")
    ]
    return ReportTable(data, rows)


def _build_score_table(results: Results) -> ReportTable:
    data, rows = final_scores(results), []
    headers = {(metric, ""): header for metric, header in _SCORE_HEADERS.items()}
    for metric, category in data[["metric", "category"]].drop_duplicates().to_numpy().tolist():
        if (spec := results.get_metric_spec(metric)).is_plugin:
            headers[metric, category] = ", ".join(filter(None, [spec.label, category]))
    for key, scores in split_groups(data, [*_MODEL_KEYS, "categories"]):
        values = {
            (metric, category): value
            for metric, category, value in scores[["metric", "category", "value"]].to_numpy()
        }
        cells = {header: format_score(values.get(measure, nan)) for measure, header in headers.items()}
        if values.keys().isdisjoint(headers):  # a model without categories
            continue
        rows.append(
            format_model_cells(key, results)
            | {"Tags": key["tags"], "K": format_count(key["categories"])}
            | cells
        )
    return ReportTable(data, rows)


def _build_breakdown_tables(results: Results) -> dict[str, ReportTable]:
    data = breakdown(results)
    tables = {
        name: ReportTable(data[data["group"].isin(headers)], [])
        for name, headers in _BREAKDOWN_HEADERS.items()
    }
    selected = data[data["kind"].ne("baseline") & data["metric"].isin(_BREAKDOWN_METRICS)]
    for key, scores in split_groups(selected, _MODEL_KEYS):
        metric = next(filter(set(scores["metric"]).__contains__, _BREAKDOWN_METRICS))
        values = dict(scores.loc[scores["metric"] == metric, ["group", "value"]].to_numpy().tolist())
        labels = format_model_cells(key, results) | {
            "Measure": _BREAKDOWN_METRICS[metric],
            "Tags": key["tags"],
        }
        for name, headers in _BREAKDOWN_HEADERS.items():
            tables[name].rows.append(
                labels | {headers[group]: format_score(values.get(group, nan)) for group in headers}
            )
    return tables
