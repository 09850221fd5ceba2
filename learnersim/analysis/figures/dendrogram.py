"""Trees over words."""

from collections import defaultdict

import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection
lazy from matplotlib.figure import Figure

from learnersim.analysis.figures.fonts import escape_text
from learnersim.analysis.figures.layout import create_axes, get_figure, set_labels
from learnersim.analysis.figures.lexicon import format_title, get_model_color
from learnersim.analysis.figures.style import GRAY, apply_theme
from learnersim.analysis.trees import ROOT

type Point = tuple[float, float]  # height, row


@apply_theme
def plot_dendrogram(tree: pd.DataFrame, words: int = 45, ax: Axes | None = None) -> Figure:
    """Plot a model's tree, with each leaf's gold tag.

    Parameters
    ----------
    tree : DataFrame
        The result of `tree`.
    words : int
        The tree is pruned to this number of its first leaves.
    ax : Axes, optional

    Returns
    -------
    Figure

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(2_000), learners=[], compare=["redington"], checkpoints=1)
    >>> len(plot_dendrogram(ls.analysis.tree(run, "redington"), words=5).axes[0].get_yticks())
    5
    """
    children: dict[int, list[int]] = defaultdict(list)
    leaves = tree[~tree["node"].isin(tree["parent"])][: max(words, 1)].set_index("node")
    for node, parent in zip(tree["node"], tree["parent"], strict=True):  # children come before parents
        if node in leaves.index or node in children:
            children[parent].append(node)
    order, stack = [], list(children.pop(ROOT))
    while stack:
        node = stack.pop()
        order += [node] if node in leaves.index else []
        stack += reversed(children.get(node, []))
    positions: dict[int, Point] = {node: (0, row) for row, node in enumerate(order)}
    heights, branches = dict(zip(tree["node"], tree["height"], strict=True)), []
    for node in sorted(children):
        first, last = positions[children[node][0]], positions[children[node][-1]]
        positions[node] = first if first == last else (heights[node], (first[1] + last[1]) / 2)
        if first != last:
            branches.append([first, (heights[node], first[1]), (heights[node], last[1]), last])

    ax = create_axes(ax, height=0.8 + 0.115 * max(len(order), 8))
    ax.add_collection(LineCollection(branches, colors=get_model_color(tree), linewidths=0.8))
    ax.set_yticks(range(len(order)), [escape_text(word) for word in leaves.loc[order, "word"]])
    for row, tag in enumerate(leaves.loc[order, "gold"]):
        ax.text(
            1.03, row, escape_text(tag), transform=ax.get_yaxis_transform(), va="center", color=GRAY, size=6
        )
    ax.set(
        xlim=(0, 1.02 * max(height for height, _ in positions.values()) or 1), ylim=(len(order) - 0.4, -0.6)
    )
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(False)
    ax.set_xlabel("Height of the merge")
    set_labels(ax, format_title(tree))
    return get_figure(ax)
