"""Comparisons, figures, tables and the report. docs/analysis.md describes them."""

from learnersim.analysis.acquisition import (
    evaluate_word_acquisition,
    summarize_word_acquisition,
    word_acquisition,
)
from learnersim.analysis.category_order import compare_categories
from learnersim.analysis.comparison import (
    against_batch,
    area_under_curve,
    compare_with_controls,
    final_scores,
    paired_with_batch,
    summarize_probes,
    summary,
)
from learnersim.analysis.curves import mean_curves
from learnersim.analysis.differences import condition_differences, paired_differences, score_by_setting
from learnersim.analysis.emergence import emergence, milestones, milestones_by_child
from learnersim.analysis.figures.categories import plot_categories, plot_probes
from learnersim.analysis.figures.category_order import plot_category_order
from learnersim.analysis.figures.dendrogram import plot_dendrogram
from learnersim.analysis.figures.development import plot_curves, plot_development
from learnersim.analysis.figures.hierarchy import plot_hierarchy
from learnersim.analysis.figures.lexicon import plot_confusion, plot_word_paths
from learnersim.analysis.figures.settings import plot_setting
from learnersim.analysis.figures.style import save_figure
from learnersim.analysis.figures.tradeoff import plot_tradeoff
from learnersim.analysis.figures.word_prediction import plot_category_gains
from learnersim.analysis.findings import finding, list_summary_notes
from learnersim.analysis.loading import load
from learnersim.analysis.memory import memory_needed, memory_used
from learnersim.analysis.predictions import breakdown, breakdown_by_child, confusion, word_paths
from learnersim.analysis.report import write_report
from learnersim.analysis.results import Results
from learnersim.analysis.tables import save_table, to_latex
from learnersim.analysis.trees import tree
from learnersim.analysis.word_prediction import compute_category_gains, summarize_prediction
from learnersim.evaluate.probes.acquisition_ages import read_acquisition_ages

__all__ = [
    "Results",
    "against_batch",
    "area_under_curve",
    "breakdown",
    "breakdown_by_child",
    "compare_categories",
    "compare_with_controls",
    "compute_category_gains",
    "condition_differences",
    "confusion",
    "emergence",
    "evaluate_word_acquisition",
    "final_scores",
    "finding",
    "list_summary_notes",
    "load",
    "mean_curves",
    "memory_needed",
    "memory_used",
    "milestones",
    "milestones_by_child",
    "paired_differences",
    "paired_with_batch",
    "plot_categories",
    "plot_category_gains",
    "plot_category_order",
    "plot_confusion",
    "plot_curves",
    "plot_dendrogram",
    "plot_development",
    "plot_hierarchy",
    "plot_probes",
    "plot_setting",
    "plot_tradeoff",
    "plot_word_paths",
    "read_acquisition_ages",
    "save_figure",
    "save_table",
    "score_by_setting",
    "summarize_prediction",
    "summarize_probes",
    "summarize_word_acquisition",
    "summary",
    "to_latex",
    "tree",
    "word_acquisition",
    "word_paths",
    "write_report",
]
