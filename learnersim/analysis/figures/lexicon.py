"""The contents of categories: the confusion matrix and word paths."""

import numpy as np
import pandas as pd
lazy import seaborn as sns
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from learnersim.analysis.figures.development import select_plottable_rows
from learnersim.analysis.figures.fonts import escape_text
from learnersim.analysis.figures.layout import (
    COLUMN_WIDTH,
    PAGE_WIDTH,
    add_legend,
    create_axes,
    get_figure,
    set_labels,
)
from learnersim.analysis.figures.style import GRAY, apply_theme, build_item_styles, format_time_axis
from learnersim.analysis.predictions import UNCATEGORIZED

_MAX_CATEGORIES = 48
_MAX_TAGS = 30


def format_title(table: pd.DataFrame) -> str:
    return ", ".join(filter(None, table[["model", "child", "condition"]].iloc[0]))


def get_model_color(table: pd.DataFrame) -> str:
    return table["color"].iloc[0] or GRAY


def _select_largest(totals: pd.Series, count: int) -> pd.Index:
    return totals.sort_values(ascending=False, kind="stable").index[:count]


@apply_theme
def plot_confusion(confusion: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Plot the distribution of gold tags in each of the largest categories.

    Parameters
    ----------
    confusion : DataFrame
        The result of `confusion`.
    ax : Axes, optional

    Returns
    -------
    Figure

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(2_000), learners=[], compare=["redington"], checkpoints=1)
    >>> plot_confusion(ls.analysis.confusion(run, "redington")).axes[0].get_ylabel()
    'Gold tag'
    """
    counts = confusion.pivot_table("count", "gold", "category", "sum", fill_value=0)
    tags, categories = (
        _select_largest(counts.sum(axis=1), _MAX_TAGS),
        _select_largest(counts.sum(), _MAX_CATEGORIES),
    )
    fractions = (counts / counts.sum()).loc[tags, categories]
    fractions = fractions.iloc[
        :, np.lexsort([fractions.to_numpy().argmax(axis=0), fractions.columns == UNCATEGORIZED])
    ]
    ax = create_axes(
        ax, min(PAGE_WIDTH, max(COLUMN_WIDTH, 1.6 + 0.16 * fractions.shape[1])), 1.3 + 0.13 * len(fractions)
    )
    colors = sns.light_palette(get_model_color(confusion), as_cmap=True)
    cells = ax.pcolormesh(fractions, cmap=colors, vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    ax.set_xticks(np.arange(fractions.shape[1]) + 0.5, map(escape_text, fractions.columns), rotation=90)
    ax.set_yticks(np.arange(len(fractions)) + 0.5, map(escape_text, fractions.index))
    ax.tick_params(length=0)
    ax.invert_yaxis()
    ax.grid(False)
    ax.spines[:].set_visible(False)
    colorbar = get_figure(ax).colorbar(
        cells, ax=ax, ticks=[0, 0.5, 1], pad=0.015, label="Share of the category"
    )
    colorbar.outline.set_visible(False)
    suffix = (
        "" if len(categories) == counts.shape[1] else f" (the largest {len(categories)} of {counts.shape[1]})"
    )
    ax.set_xlabel(f"Category{suffix}")
    set_labels(ax, format_title(confusion), "Gold tag")
    return get_figure(ax)


@apply_theme
def plot_word_paths(
    paths: pd.DataFrame, x: str = "tokens", y: str | None = None, ax: Axes | None = None
) -> Figure:
    """Plot the paths of words through a model's categories.

    Parameters
    ----------
    paths : DataFrame
        The result of `word_paths`.
    x : {"tokens", "age_months"}
    y : {"tag", "category"}, optional
        By default "tag", the gold tag to which the category maps, if the corpus has tags.
    ax : Axes, optional

    Returns
    -------
    Figure

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(2_000), learners=[], compare=["redington"], checkpoints=1)
    >>> len(plot_word_paths(ls.analysis.word_paths(run, "redington", ["the"])).axes[0].lines)
    1
    """
    y = y or ("tag" if paths["tags"].iloc[0] else "category")
    paths = select_plottable_rows(paths, x).drop_duplicates(["word", x], keep="last")
    ordered_levels = paths.sort_values("checkpoint")[y].drop_duplicates(keep="last")
    levels = sorted(ordered_levels, key=lambda name: name != UNCATEGORIZED)
    styles = build_item_styles(paths["word"].unique().tolist())
    ax = create_axes(ax, height=max(2.5, 1.2 + 0.16 * len(levels)))
    for index, (word, style) in enumerate(styles.items()):
        rows = paths[paths["word"] == word]
        offset = 0.5 * (index - (len(styles) - 1) / 2) / len(styles)  # so that words in one category all show
        ax.plot(
            rows[x],
            [levels.index(name) + offset for name in rows[y]],
            **style,
            drawstyle="steps-post",
            markevery=0.12,
        )
    ax.set_yticks(range(len(levels)), map(escape_text, levels))
    ax.set_ylim(-0.5, len(levels) - 0.5)
    format_time_axis(ax, x, paths[x])
    set_labels(ax, format_title(paths), "The category stands for" if y == "tag" else "Category")
    add_legend(ax, styles)
    return get_figure(ax)
