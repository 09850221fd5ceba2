"""The probes, each beside its controls."""

from learnersim.analysis.comparison import PROBE_MEASURE, summarize_probes
from learnersim.analysis.figures.categories import plot_probes
from learnersim.analysis.figures.development import find_controls
from learnersim.analysis.formatting import format_estimate
from learnersim.analysis.report.section import (
    ReportContext,
    ReportFigure,
    ReportTable,
    Section,
    format_child_count,
    format_control_cells,
    format_measure_cells,
    limit_panels,
)
from learnersim.evaluate.prediction_specs import PREDICTION_PROBES


def build_section(context: ReportContext) -> Section | None:
    results = context.results
    probes = results.probes[~results.probes["probe"].isin(PREDICTION_PROBES)]  # those have their own section
    if probes.empty:
        return None
    data = summarize_probes(probes)
    texts = probes[probes["text"] != ""].sort_values("tokens", kind="stable")
    texts = texts.drop_duplicates([*PROBE_MEASURE, "child", "seed"], keep="last").sort_index()
    if data.empty and texts.empty:
        return None
    data.loc[data["kind"] == "child", "verdict"] = ""  # the child's own speech involves no model
    rows = [
        format_measure_cells(row, results)
        | {"Value": format_estimate(row)}
        | format_control_cells(row)
        | format_child_count(row, results)
        for row in data.to_dict("records")
    ]
    probes = results.drop_twins(probes)
    subset = limit_panels(probes[probes["metric"].ne("nonce_coverage") & probes["value"].notna()])
    figures = {"probes": ReportFigure(plot_probes, subset.rows)} if len(subset.rows) else {}
    values = {
        "subset": subset,
        "metrics": set(subset.rows["metric"]),
        "controls": find_controls(subset.rows),
        "verdicts": set(data["verdict"]),
    }
    text_rows = [
        format_measure_cells(row, results)
        | {"Child": row["child"], "Seed": str(row["seed"]), "Text": row["text"]}
        for row in texts.to_dict("records")
    ]
    text_data = texts[[*PROBE_MEASURE, "child", "seed", "tokens", "text"]]
    tables = {"probes": ReportTable(data, rows), "probe-texts": ReportTable(text_data, text_rows)}
    return Section("Probes", tables, figures, values)
