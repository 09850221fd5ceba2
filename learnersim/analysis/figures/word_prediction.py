"""Prediction and word order over development."""

import numpy as np
import pandas as pd
lazy from matplotlib import ticker
lazy from matplotlib.figure import Figure

from learnersim.analysis.figures import series
from learnersim.analysis.figures.development import draw_panel, find_controls, merge_groups_into_conditions
from learnersim.analysis.figures.layout import create_panels, get_figure, set_labels
from learnersim.analysis.figures.style import GRAY, apply_theme, format_short_count, format_time_axis
from learnersim.analysis.formatting import format_measure
from learnersim.analysis.statistics import CONTROLS, split_groups
from learnersim.experiment.checks import MIN_INPUT_TOKENS

_PANEL_KEYS = ["metric", "category", "group_label"]


def _build_chance_rows(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the column `chance` as the rows of a baseline, which is the same for every model."""
    rows = scores.dropna(subset="chance").drop_duplicates(
        ["metric", "category", "child", "seed", "checkpoint"], keep="last"
    )
    rows = rows[rows["condition"] == rows.groupby(_PANEL_KEYS)["condition"].transform("first")]
    names = dict.fromkeys(["model", "model_name", "model_label", "base_model"], "chance")
    unset_columns = dict.fromkeys([*CONTROLS, "budget"], float("nan"))
    return rows.assign(value=rows["chance"], kind="baseline", condition="", **names, **unset_columns)


@apply_theme
def plot_prediction(scores: pd.DataFrame) -> Figure:
    """Plot each measure of `select_prediction_scores` over words heard, with chance and the controls."""
    table = series.merge_unaffected_models(scores)
    table = pd.concat([table, _build_chance_rows(table)])
    panels = split_groups(table.iloc[pd.factorize(table["metric"])[0].argsort(kind="stable")], _PANEL_KEYS)
    styles, controls = series.StyleMap(table), find_controls(table)
    axes = create_panels(len(panels), styles.build_legend() | series.build_control_legend(controls))
    for ax, (key, rows) in zip(axes, panels, strict=True):
        format_time_axis(ax, "tokens", rows["tokens"])
        draw_panel(ax, rows, "tokens", styles, controls)
        if key["metric"].endswith("perplexity"):
            values = rows[["value", *controls]].stack()
            ax.set_yscale("log")
            ax.set_ylim(values.min() / 1.3, values.max() * 1.3)
            ax.yaxis.set_major_locator(ticker.LogLocator(subs=[1, 3]))
            ax.yaxis.set_minor_locator(ticker.NullLocator())
            ax.yaxis.set_major_formatter(format_short_count)
        set_labels(ax, key["group_label"], format_measure(rows.iloc[0]))
    return get_figure(axes[0])


@apply_theme
def plot_category_gains(gains: pd.DataFrame) -> Figure:
    """Plot the result of `compute_category_gains` over words heard and, if there are ages, over age."""
    # The first few hundred words give differences that would compress the rest of each axis.
    is_sufficient = gains["tokens"] >= MIN_INPUT_TOKENS
    table = merge_groups_into_conditions(gains[is_sufficient] if is_sufficient.any() else gains)
    x_columns = ["tokens", "age_months"] if (table["age_months"] > 0).any() else ["tokens"]
    panels = [(x, rows) for _, rows in split_groups(table, ["metric"]) for x in x_columns]
    styles = series.StyleMap(table)
    axes = create_panels(len(panels), styles.build_legend(), max_columns=2)
    for ax, (x, rows) in zip(axes, panels, strict=True):
        format_time_axis(ax, x, table[x])
        ax.axhline(0, color=GRAY, linewidth=0.6)
        if (rows[x] > 0).any():
            draw_panel(ax, rows, x, styles, [])
        # An interval over two children is very wide, so the curves alone set the range.
        values = np.concatenate([line.get_ydata() for line in ax.lines])
        low, high = np.nanmin(values), np.nanmax(values)
        margin = 0.3 * (high - low) or 1
        ax.set_ylim(low - margin, high + margin)
        ax.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
        set_labels(ax, *rows["metric_label"].iloc[0].split(": "))
    return get_figure(axes[0])
