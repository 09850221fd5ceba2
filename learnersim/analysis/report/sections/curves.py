"""Scores against the varied settings, words heard and age."""

from functools import partial
from typing import Any

import pandas as pd

from learnersim.analysis.differences import score_by_setting
from learnersim.analysis.figures.development import find_controls, plot_development, split_panels
from learnersim.analysis.figures.settings import plot_setting
from learnersim.analysis.report.section import ReportContext, ReportFigure, Section, limit_conditions
from learnersim.analysis.statistics import POOLING_COLUMNS


def build_section(context: ReportContext) -> Section | None:
    results, figures, settings = context.results, {}, {}
    if results.headlines.empty:
        return None
    for name in results.varied:
        settings[name] = limit_conditions(_drop_constant_baselines(score_by_setting(results, name)))
        figures[f"against-{name}"] = ReportFigure(plot_setting, settings[name].rows)
    primary = limit_conditions(results.headlines)
    figures["development-words"] = ReportFigure(plot_development, primary.rows)
    dated = primary.rows[primary.rows["age_months"] > 0]
    if dated["age_months"].nunique() > 1:
        figures["development-age"] = ReportFigure(partial(plot_development, x="age_months"), dated)
    plugin_metrics = [name for name, spec in results.metrics.items() if spec.is_plugin]
    plugins = limit_conditions(results.trajectory[results.trajectory["metric"].isin(plugin_metrics)])
    if len(plugins.rows):
        figures["development-plugin-metrics"] = ReportFigure(plot_development, plugins.rows)
    values = {
        "settings": settings,
        "primary": primary,
        "plugins": plugins,
        "undated_count": primary.rows["child"].nunique() - dated["child"].nunique(),
    }
    return Section("Learning curves", figures=figures, values=values | _describe_lines(primary.rows))


def _drop_constant_baselines(scores: pd.DataFrame) -> pd.DataFrame:
    """A baseline that the setting does not affect would only compress the differences on the y axis."""
    keys = ["model", "condition", *POOLING_COLUMNS, "metric", "category"]
    is_affected = scores.groupby(keys)["value"].transform("nunique") > 1
    return scores[scores["kind"].ne("baseline") | (is_affected & scores["model_name"].ne("chance"))]


def _describe_lines(table: pd.DataFrame) -> dict[str, Any]:
    """Return which lines the figure has, so that its caption names no others."""
    keys = ["model", "condition", *POOLING_COLUMNS, "tags", "metric", "category"]
    panels = split_panels(table.drop_duplicates(keys, keep="last"), by_learner=False)
    return {
        "kinds": {kind for _, rows in panels for kind in rows["kind"]},
        "controls": find_controls(table),
        "has_means": table.groupby(keys)["child"].nunique().max() > 1,
    }
