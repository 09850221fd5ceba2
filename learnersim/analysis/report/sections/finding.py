"""The opening sentences, with each run's notes and failed tasks."""

from learnersim.analysis.findings import finding
from learnersim.analysis.report.section import ReportContext, Section


def build_section(context: ReportContext) -> Section:
    return Section("", values={"sentences": finding(context.results), "runs": context.results.runs})
