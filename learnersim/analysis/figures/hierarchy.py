"""An annotated hierarchy: the tree beside its relations, with the words in the tree's order."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection, PatchCollection
lazy from matplotlib.colors import to_rgba
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import Rectangle

from learnersim.analysis.figures.fonts import escape_text
from learnersim.analysis.figures.layout import PAGE_WIDTH
from learnersim.analysis.figures.style import TEXT_COLOR, apply_theme
from learnersim.core.errors import LearnersimError, create_unknown_name_error

if TYPE_CHECKING:
    from learnersim.batch.hierarchy.annotated import AnnotatedHierarchy

_MAX_RELATIONS = 6
_BLOCK_COLOR, _UNKNOWN_COLOR = "#0072B2", "#bbbbbb"

_TREE_WIDTH, _LABEL_WIDTH, _TITLE_HEIGHT, _GAP = 0.7, 0.5, 0.22, 0.1  # inches


def plot_hierarchy(tree: AnnotatedHierarchy, relations: Sequence[str] | None = None) -> Figure:
    """Plot an annotated hierarchy beside the matrices of its relations.

    A dark cell means that the row's word has the relation to the column's word. Boxes are the relation's
    blocks, shaded by their rates.

    Parameters
    ----------
    tree : AnnotatedHierarchy
    relations : sequence of str, optional
        By default the first six.

    Returns
    -------
    Figure

    Examples
    --------
    >>> plot_hierarchy(tree, ["precedes"])  # doctest: +SKIP
    """
    relation_names = tree.evidence.relation_names
    names = list(relation_names[:_MAX_RELATIONS] if relations is None else relations)
    for name in set(names) - set(relation_names):
        raise create_unknown_name_error("relation", name, relation_names)
    if not names:
        raise LearnersimError("There is no relation to draw. The tree alone can be exported with newick().")
    return _draw_hierarchy(tree.annotations().query("kind == 'relation'"), tree, names)


@apply_theme
def _draw_hierarchy(blocks: pd.DataFrame, tree: AnnotatedHierarchy, names: Sequence[str]) -> Figure:
    order = tree.leaves[tree.root]
    words = [escape_text(word) for word in tree.list_words_under(tree.root)]
    side = min(max(0.07 * len(order), 1.5), 10)
    columns = min(len(names), max(1, int((PAGE_WIDTH - _TREE_WIDTH - _LABEL_WIDTH) / (side + _GAP) + 0.01)))
    row_height = _TITLE_HEIGHT + side + _LABEL_WIDTH
    width, height = (
        _TREE_WIDTH + _LABEL_WIDTH + columns * (side + _GAP),
        ceil(len(names) / columns) * row_height,
    )
    figure, font_size = Figure((width, height), layout="constrained"), min(7, 68 * side / len(order))
    grid = figure.add_gridspec(
        ceil(len(names) / columns), columns + 1, width_ratios=[_TREE_WIDTH, *[side] * columns]
    )
    for index, name in enumerate(names):
        row, column = divmod(index, columns)
        ax, row_labels = figure.add_subplot(grid[row, column + 1]), [] if column else words
        _draw_relation(ax, tree, name, blocks[blocks["name"] == name])
        ax.set_xticks(range(len(words)), words, rotation=90, size=font_size)
        ax.set_yticks(range(len(row_labels)), row_labels, size=font_size)
        if column == 0:
            _draw_tree(figure.add_subplot(grid[row, 0]), tree)
    return figure


def _draw_relation(ax: Axes, tree: AnnotatedHierarchy, name: str, blocks: pd.DataFrame) -> None:
    order, leaves = tree.leaves[tree.root], tree.leaves
    edges = np.argsort(order) - 0.5
    boxes = [
        Rectangle((edges[leaves[k][0]], edges[leaves[m][0]]), len(leaves[k]), len(leaves[m]))
        for m, k in zip(blocks["first"], blocks["second"], strict=True)
    ]
    shades = [to_rgba(_BLOCK_COLOR, 0.45 * rate) for rate in blocks["rate"]]
    ax.add_collection(
        PatchCollection(boxes, facecolors=shades, edgecolors=_BLOCK_COLOR, linewidths=0.3, clip_on=False)
    )
    values = tree.evidence.relations[np.ix_(order, order)][:, :, tree.evidence.relation_names.index(name)]
    rows, columns = np.nonzero(values)
    cells = [Rectangle((x - 0.28, y - 0.28), 0.56, 0.56) for y, x in zip(rows, columns, strict=True)]
    colors = np.where(values[rows, columns] == 1, TEXT_COLOR, _UNKNOWN_COLOR).tolist()
    ax.add_collection(PatchCollection(cells, facecolors=colors, linewidths=0))
    ax.set(xlim=(-0.5, len(order) - 0.5), ylim=(len(order) - 0.5, -0.5), frame_on=False)
    ax.set_title(escape_text(name), pad=3)
    ax.tick_params(length=0)
    ax.grid(False)


def _draw_tree(ax: Axes, tree: AnnotatedHierarchy) -> None:
    positions = {word: (0.0, float(row)) for row, word in enumerate(tree.leaves[tree.root])}
    lines = []
    for node, children in reversed(tree.children.items()):
        child_positions = [positions[child] for child in children]
        x, top, bottom = min(x for x, _ in child_positions) - 1, child_positions[0][1], child_positions[-1][1]
        positions[node] = x, (top + bottom) / 2
        lines += [[(x, top), (x, bottom)], *([(x, point[1]), point] for point in child_positions)]
    ax.add_collection(LineCollection(lines, colors=TEXT_COLOR, linewidths=0.5, capstyle="projecting"))
    ax.set(xlim=(positions[tree.root][0] - 0.2, 0), ylim=(len(tree.evidence.words) - 0.5, -0.5))
    ax.set_axis_off()
