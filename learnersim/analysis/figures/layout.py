"""Figures, panels and legends, arranged by matplotlib's constrained layout."""

from collections.abc import Mapping, Sequence
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.layout_engine import ConstrainedLayoutEngine
lazy from matplotlib.lines import Line2D
lazy from matplotlib.transforms import offset_copy

from learnersim.analysis.figures.fonts import escape_text
from learnersim.core.errors import LearnersimError

#: Keyword arguments of `Axes.plot`.
type LineStyle = dict[str, Any]

COLUMN_WIDTH, PAGE_WIDTH = 3.4, 7.0  # of a journal, in inches
_MAX_COLUMNS = 4
_TOP_MARGIN = 0.1  # inches, for the synthetic speech label


def _create_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout=ConstrainedLayoutEngine(rect=(0, 0, 1, 1 - _TOP_MARGIN / height)))


def create_axes(ax: Axes | None, width: float = COLUMN_WIDTH, height: float = 2.6) -> Axes:
    """Return `ax`, or if it is None the axes of a new figure."""
    return _create_figure(width, height).subplots() if ax is None else ax


def get_figure(ax: Axes) -> Figure:
    """Return the root figure, also for axes in a subfigure."""
    figure: Any = ax.get_figure(root=True)
    return figure


def create_panels(
    count: int,
    legend: Mapping[str, LineStyle],
    axes: Sequence[Axes] | None = None,
    max_columns: int = _MAX_COLUMNS,
) -> Sequence[Axes]:
    """Return `count` new panels above one legend, or the caller's `axes` with the legend under the first."""
    if axes is not None:
        if len(axes) < count:
            raise LearnersimError(f"This figure has {count} panels, but {len(axes)} axes were given.")
        add_legend(axes[0], legend)
        return axes[:count]
    row_count = ceil(count / max_columns)
    column_count = ceil(count / row_count)
    width = {1: COLUMN_WIDTH, 2: 5.2}.get(column_count, PAGE_WIDTH)
    legend_columns = _count_legend_columns(list(legend), width - 0.1)
    height = row_count * (1.95 if column_count > 2 else 2.25) + 0.15 * ceil(len(legend) / legend_columns)
    figure = _create_figure(width, height + _TOP_MARGIN)
    if legend:
        figure.legend(*_build_legend_entries(legend), loc="outside lower center", ncols=legend_columns)
    grid = figure.add_gridspec(row_count, column_count)
    return [figure.add_subplot(grid[index]) for index in range(count)]


def _count_legend_columns(labels: Sequence[str], width: float) -> int:
    """Return the most columns that fit in `width` inches; matplotlib does not wrap a legend."""
    for column_count in range(len(labels), 1, -1):
        characters = sum(max(column) for column in np.array_split(list(map(len, labels)), column_count))
        if 0.46 * column_count + 0.058 * characters <= width:
            return ceil(len(labels) / ceil(len(labels) / column_count))
    return 1


def _build_legend_entries(styles: Mapping[str, LineStyle]) -> tuple[list[Line2D], list[str]]:
    return [Line2D([], [], **style) for style in styles.values()], list(map(escape_text, styles))


def _get_axes_width(ax: Axes) -> float:
    return ax.get_position().width * get_figure(ax).get_figwidth()


def add_legend(ax: Axes, styles: Mapping[str, LineStyle]) -> None:
    """Add a legend below `ax`, where it covers no curve."""
    ax.legend(
        *_build_legend_entries(styles),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(ax.transAxes, get_figure(ax), y=-0.32),
        ncols=_count_legend_columns(list(styles), _get_axes_width(ax) + 0.2),
    )


def set_labels(ax: Axes, title: str = "", y: str = "") -> None:
    """Set the title and the y label from user text, wrapped to the size of the panel."""
    width = _get_axes_width(ax)
    size = 8 if len(title) <= width * 14 else 6
    lines = fill(title, int(width * 115 / size), max_lines=3, placeholder=" …", break_on_hyphens=False)
    ax.set_title(escape_text(lines), pad=10, linespacing=1.0, size=size)  # the pad holds the child counts
    ax.set_ylabel(escape_text(fill(y, 28, break_on_hyphens=False)), labelpad=2)
