"""The shape of a parse chart: which spans can be constituents within a depth bound, and how each can split.

A span's inside probabilities depend only on its words and its position, so utterances share their spans.
A position is a side and a depth: 2d is the left side at depth d + 1, and 2d + 1 the right side. The root is
at position 0. A left node's children are at its own depth; a right node's left child is one deeper, and past
the bound it must be a word.
"""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from learnersim.core.arrays import Ints

type Edge = Literal["start", "end"]


class Chart(NamedTuple):
    """Items are distinct (words, position) pairs, shortest first."""

    words: Ints  # the first items are single words: these
    levels: Ints  # the items of n words are levels[n - 1]:levels[n]
    first_split: (
        Ints  # item i has the splits first_split[i]:first_split[i + 1]; left children of 1, 2... words
    )
    left: Ints  # per split: an item
    right: Ints
    roots: Ints  # per utterance: an item
    lengths: Ints  # per utterance


def compute_child_positions(position: Ints) -> tuple[Ints, Ints]:
    return position + position % 2, position | 1


def _find_first_occurrences(words: Ints, lengths: Ints) -> Ints:
    """Return, at `[n, i]`, the first position of the n-gram that starts at token i."""
    remaining_tokens = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(words))
    first = np.zeros((lengths.max() + 1, len(words)), np.int64)
    word_codes = np.unique(words, return_inverse=True)[1]
    for n in range(1, len(first)):
        starts = np.flatnonzero(remaining_tokens >= n)
        keys = first[n - 1, starts] * len(words) + word_codes[starts + n - 1]
        _, earliest, inverse = np.unique(keys, return_index=True, return_inverse=True)
        first[n, starts] = starts[earliest][inverse]
    return first


def build_chart(words: Ints, lengths: Ints, depth: int) -> Chart:
    """Build the chart of the concatenated utterances in `words`, keeping items reachable from a root."""
    first = _find_first_occurrences(words, lengths)
    shape = (len(first), 2 * depth, len(words))
    reachable = np.zeros(shape, bool)

    def mark_reachable(size: Ints, position: Ints | int, start: Ints) -> Ints:
        cells = np.ravel_multi_index((size, np.where(size == 1, 0, position), first[size, start]), shape)
        reachable.put(cells, True)
        return np.asarray(cells)

    roots = mark_reachable(lengths, 0, np.cumsum(lengths) - lengths)
    empty = np.empty(0, np.int64)
    widths, lefts, rights = [], [], []
    for n in range(len(first) - 1, 1, -1):
        position, start = np.nonzero(reachable[n])
        left, right = compute_child_positions(position)
        width = np.where(left < 2 * depth, n - 1, 1)
        parent, cut = np.nonzero(np.arange(n - 1) < width[:, None])
        widths.append(width)
        lefts.append(mark_reachable(cut + 1, left[parent], start[parent]))
        rights.append(mark_reachable(n - cut - 1, right[parent], start[parent] + cut + 1))
    items, leaves = np.flatnonzero(reachable), np.flatnonzero(reachable[1, 0])

    def index_cells(cells: list[Ints]) -> Ints:
        return np.searchsorted(items, np.concatenate([empty, *reversed(cells)])).astype(np.int32)

    return Chart(
        words[leaves].astype(np.int64),
        np.cumsum(reachable.sum((1, 2))),
        np.cumsum(np.concatenate([np.zeros(len(leaves) + 1, np.int64), *reversed(widths)])),
        index_cells(lefts),
        index_cells(rights),
        index_cells([roots]),
        lengths.astype(np.int64),
    )


def find_edge_words(chart: Chart, edge: Edge) -> Ints:
    """Return each item's first word if `edge` is "start", or its last word if `edge` is "end"."""
    children = chart.left if edge == "start" else chart.right
    words = np.resize(chart.words, chart.levels[-1])
    for begin, end in pairwise(chart.levels[1:].tolist()):
        words[begin:end] = words[children[chart.first_split[begin:end]]]
    return words
