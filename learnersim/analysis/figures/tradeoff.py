"""Pairwise accuracy against completeness, as both change with input."""

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from learnersim.analysis.curves import iterate_curves
from learnersim.analysis.figures.development import merge_groups_into_conditions, select_measure
from learnersim.analysis.figures.layout import LineStyle, create_panels, get_figure, set_labels
from learnersim.analysis.figures.series import StyleMap, get_main_curve, merge_unaffected_models
from learnersim.analysis.figures.style import apply_theme
from learnersim.analysis.loading import prepare_table

_CHECKPOINT_COLUMNS = ["child", "model", "condition", "seed", "checkpoint"]


@apply_theme
def plot_tradeoff(trajectory: pd.DataFrame, unit: str = "token", ax: Axes | None = None) -> Figure:
    """Plot each model's path in pairwise accuracy and completeness, with a marker at its end.

    Parameters
    ----------
    trajectory : DataFrame
        A trajectory, or part of one.
    unit : {"token", "type"}
    ax : Axes, optional

    Returns
    -------
    Figure

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> table = build_example_trajectory()
    >>> table = pd.concat([table.assign(metric="token_accuracy"), table.assign(metric="token_completeness")])
    >>> plot_tradeoff(table).axes[0].get_ylabel()
    'Pairwise accuracy, tokens'
    """
    table, metrics = prepare_table(trajectory), [f"{unit}_completeness", f"{unit}_accuracy"]
    table = pd.concat(select_measure(table, metric) for metric in metrics)
    table = merge_groups_into_conditions(
        merge_unaffected_models(table[table.duplicated(_CHECKPOINT_COLUMNS, keep=False)])
    )
    styles = StyleMap(table)
    (ax,) = create_panels(1, styles.build_legend(), None if ax is None else [ax])
    x_curves, y_curves = (iterate_curves(table[table["metric"] == metric], "tokens") for metric in metrics)
    for (key, completeness), (_, accuracy) in zip(x_curves, y_curves, strict=True):
        style = styles.get_line_style(key)
        path = np.array([get_main_curve(curves)["value"] for curves in (completeness, accuracy)])
        line_style: LineStyle = style | {"linewidth": 0.9, "marker": "", "alpha": 0.7}
        end_style: LineStyle = style | {"marker": style["marker"] or "o", "markersize": 5, "zorder": 3}
        ax.plot(*path, **line_style)
        ax.plot(*path[:, -1:], **end_style)
    ax.set(xlim=(0, None), ylim=(None, 1.02))
    ax.set_xlabel(f"Pairwise completeness, {unit}s", labelpad=2)
    set_labels(ax, y=f"Pairwise accuracy, {unit}s")
    return get_figure(ax)
