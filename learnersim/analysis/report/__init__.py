"""The report: one HTML page that works offline, with its figures and tables beside it.

The files in `figures/` are:

- `against-NAME`: In a sweep, the final score against each varied setting.
- `development-words`, `development-age`: Each learner's headline, with its controls, batch models and
  baselines, in a panel per language. Speech without ages has only the first.
- `development-plugin-metrics`: Your own metrics.
- `per-category`: F1 for the main gold categories.
- `accuracy-completeness`: The path of pairwise accuracy against completeness.
- `word-paths`, `confusion`: One learner close up, for the first child.
- `prediction`, `progressive`, `categories-against-words`: Prediction and word order.
- `probes`, `tree-MODEL`: The probes with their gain over the controls, and the tree of a model that builds
  one.

A figure holds up to twelve conditions, and its caption says if any are left out. The tables hold them all.
Synthetic speech is labelled as such on the page, on each figure and in each LaTeX caption.

Words and file names such as `<b>`, `$`, `_` and `=1+1` are escaped in HTML, LaTeX and plot labels. In CSV,
a cell that a spreadsheet would run as a formula gets a leading apostrophe. The LaTeX tables need the
`booktabs` package, and XeLaTeX or LuaLaTeX for text outside the Latin script.
"""

from learnersim.analysis.report.page import write_report

__all__ = ["write_report"]
