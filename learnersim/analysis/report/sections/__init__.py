"""The sections of the report.

To add one, write a module with `build_section(context: ReportContext) -> Section | None` and a template of
the same name in `templates/`, and list the module in `SECTIONS`.
"""

from learnersim.analysis.report.sections import (
    categories,
    comparison,
    corpus,
    curves,
    emergence,
    finding,
    methods,
    prediction,
    probes,
    rerun,
)

#: In page order.
SECTIONS = (finding, curves, comparison, categories, prediction, probes, emergence, corpus, methods, rerun)
