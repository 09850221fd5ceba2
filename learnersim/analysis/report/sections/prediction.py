"""Prediction and word order, beside chance, the controls and the rivals."""

from math import isnan

import pandas as pd

from learnersim.analysis.figures.development import find_controls, plot_development
from learnersim.analysis.figures.word_prediction import plot_category_gains, plot_prediction
from learnersim.analysis.formatting import format_age, format_count, format_estimate, format_score
from learnersim.analysis.report.section import (
    ReportContext,
    ReportFigure,
    ReportTable,
    Section,
    format_child_count,
    format_measure_cells,
    limit_conditions,
)
from learnersim.analysis.results import Results
from learnersim.analysis.statistics import CONTROLS, NO_CONTROL
from learnersim.analysis.word_prediction import (
    compute_category_gains,
    select_prediction_scores,
    summarize_scores,
)
from learnersim.evaluate.prediction_specs import GENERATION, PREDICTION_PROBES

MIN_PLOTTED_UTTERANCES = 10
_MAX_CONDITIONS = 4
_OVERALL_CATEGORIES = r"|chunks|all of .*"
_NOVEL_CATEGORIES = r"(chunks, )?novel"


def build_section(context: ReportContext) -> Section | None:
    results = context.results
    scores = select_prediction_scores(results)
    progressive = limit_conditions(
        results.trajectory[results.trajectory["metric"].str.startswith("progressive_")]
    )
    if scores.empty and progressive.rows.empty:
        return None
    is_plotted = scores["category"].str.fullmatch(_OVERALL_CATEGORIES) & scores["direction"].ne(0)
    is_sparse = scores["metric"].str.endswith("ordering_accuracy") & scores["count"].lt(
        MIN_PLOTTED_UTTERANCES
    )
    subset = limit_conditions(
        scores[~is_sparse & is_plotted & scores["metric"].ne("child_word_perplexity")], _MAX_CONDITIONS
    )
    candidates = {
        "prediction": ReportFigure(plot_prediction, subset.rows),
        "progressive": ReportFigure(plot_development, progressive.rows),
    }
    if any(name.rpartition(".")[2] == "prediction" for name in results.varied):
        gains = compute_category_gains(results)
        candidates["categories-against-words"] = ReportFigure(plot_category_gains, gains)
    figures = {name: figure for name, figure in candidates.items() if len(figure.table)}
    data = summarize_scores(scores)
    data = data.iloc[pd.factorize(data["metric"] + data["category"])[0].argsort(kind="stable")]
    is_main = data["category"].str.fullmatch(f"{_OVERALL_CATEGORIES}|{_NOVEL_CATEGORIES}")
    tables = {
        "prediction": ReportTable(data, _format_scores(data[is_main], results)),
        "generated-utterances": _build_utterance_table(results),
    }
    listed_probes = [probe for run in results.runs.values() for probe in run.manifest["scenario"]["probes"]]
    if any(probe["name"] in list(PREDICTION_PROBES) for probe in listed_probes):
        tables["prediction-details"] = ReportTable(data[~is_main], _format_scores(data[~is_main], results))
    values = {
        "subset": subset,
        "min_utterances": MIN_PLOTTED_UTTERANCES if (is_sparse & is_plotted).any() else None,
        "progressive": progressive,
        "metrics": set(data["metric"]),
        "controls": find_controls(subset.rows),
        "has_verdicts": data["verdict"].ne(NO_CONTROL).any(),
        "rivals": sorted({label for (_, label), model in results.models.items() if model.get("is_rival")}),
    }
    return Section("Prediction and word order", tables, figures, values)


def _format_scores(data: pd.DataFrame, results: Results) -> list[dict[str, str]]:
    return [
        {"Measure": ""}
        | format_measure_cells(row, results)
        | {"Score": format_estimate(row), "The child": format_score(row["child_value"])}
        | {
            name.capitalize(): format_score(row[name])
            for name in ("chance", "corrected", "coverage", *CONTROLS)
        }
        | {"Verdict": row["verdict"].replace(NO_CONTROL, ""), "Items": format_count(row["count"])}
        | format_child_count(row, results)
        for row in data.to_dict("records")
    ]


def _build_utterance_table(results: Results) -> ReportTable:
    """Show one child, seed and condition; the CSV file has all."""
    keys = ["condition", "child", "seed"]
    columns = [*keys, "model", "tokens", "age_months", "text"]
    data = results.probes.loc[results.probes["probe"] == GENERATION.name, columns]
    rows = [
        {"Child": child, "Condition": condition, "Model": model, "Age": "" if isnan(age) else format_age(age)}
        | {"Words heard": format_count(tokens), "Utterances": " / ".join(group["text"])}
        for (condition, child, _, model, tokens, age), group in data.merge(data[keys][:1]).groupby(
            columns[:-1], sort=False, dropna=False
        )
    ]
    return ReportTable(data, rows)
