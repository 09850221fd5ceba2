"""The command that reruns each run, and the versions that it used."""

from learnersim.analysis.report.section import ReportContext, Section
from learnersim.analysis.run_conditions import find_differing_settings


def build_section(context: ReportContext) -> Section:
    runs = context.results.runs
    differences = dict(zip(runs, find_differing_settings(list(runs.values())), strict=True))
    return Section("Rerun", values={"runs": runs, "differences": differences})
