"""The figure of `compare_categories`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import MaxNLocator

from learnersim.analysis.emergence import LEARNER_COLUMNS
from learnersim.analysis.figures.fonts import escape_text
from learnersim.analysis.figures.layout import create_panels, get_figure, set_labels
from learnersim.analysis.figures.style import apply_theme
from learnersim.analysis.statistics import POOLING_COLUMNS, split_groups

_COLORS = {"first_earlier": "#222255", "undecided": "#DDDDDD", "second_earlier": "#DDAA33"}


@apply_theme
def plot_category_order(table: pd.DataFrame, axes: Sequence[Axes] | None = None) -> Figure:
    """Draw, per learner and threshold, the number of children for whom each category is earlier.

    Parameters
    ----------
    table : DataFrame
        A result of `compare_categories`.
    axes : list of Axes, optional
        One per learner.

    Returns
    -------
    Figure
    """
    learners = split_groups(table, LEARNER_COLUMNS)
    labels = [f"{table['first'].iloc[0]} earlier", "undecided", f"{table['second'].iloc[0]} earlier"]
    legend = {
        label: {"color": color, "linestyle": "", "marker": "s", "markersize": 6}
        for label, color in zip(labels, _COLORS.values(), strict=True)
    }
    panels = create_panels(len(learners), legend, axes)
    title_columns = ["model", *(column for column in LEARNER_COLUMNS[1:-1] if table[column].nunique() > 1)]
    if "group_label" in table:  # it also distinguishes the groups from those that are not drawn
        title_columns = [
            *(column for column in title_columns if column not in POOLING_COLUMNS),
            "group_label",
        ]
    for ax, (_, rows) in zip(panels, learners, strict=True):
        positions, bottoms = np.arange(len(rows)), np.zeros(len(rows))
        for column, color in _COLORS.items():
            ax.bar(positions, rows[column], bottom=bottoms, color=color, linewidth=0)
            bottoms = bottoms + rows[column].to_numpy(float)
        ax.set_xticks(positions, [f"{threshold:g}".removeprefix("0") for threshold in rows["threshold"]])
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set_xlabel("Threshold of corrected F1")
        ax.set_ylim(0, rows["children"].iloc[0])
        set_labels(ax, ", ".join(filter(None, rows[title_columns].iloc[0])), "Children")
        verdict = f"{earlier} first" if (earlier := rows["earlier"].iloc[0]) else "no order supported"
        ax.text(0, 1.02, escape_text(verdict), transform=ax.transAxes, size=6, va="bottom")
    return get_figure(panels[0])
