"""Brown clustering: greedy merges within a window of classes, to which words are added one at a time."""

from math import log
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.classes import BrownParams
from learnersim.core.model import WordClassModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.jit import compile_without_allocation
from learnersim.kernels.bigrams import count_bigrams

_WORDS_PER_CALL = 256
_TIE_TOLERANCE = 1e-6  # in nats, well above the rounding error of the running sums
_WORDS_PER_LEAF = 3


class _Window(NamedTuple):
    """The active classes, one per slot. The last slot is the utterance boundary, which never merges.

    With f(x) = x log x, the mutual information is, up to a constant and a factor,
    sum f(counts) - sum ends * log(sizes). Only pairs with both words in the window are counted.
    """

    counts: Ints  # [side, a, c]: side 0 counts a before c, and side 1 is its transpose
    ends: Ints  # [a]: how many ends of counted pairs lie in a
    sizes: Ints  # [a]: tokens; 0 in a free slot
    gains: Floats  # [a, b] + [b, a]: how much merging a and b raises sum f(counts)
    log_sizes: Floats  # [a, b]: log(sizes[a] + sizes[b]), or log(sizes[a]) if a is b
    x_log_x: Floats


class _WordIndex(NamedTuple):
    """Maps words to classes. A class's head is its most frequent word; the last word is the boundary."""

    heads: Ints  # per slot
    slots: Ints  # per head
    parents: Ints  # per word: a union-find parent; the root is its head
    neighbor_counts: Ints  # per slot: scratch, left at zero
    adjacency: Ints  # [side, 0 for the other word or 1 for the count, pair]
    starts: Ints  # [side, word]: where its pairs begin in `adjacency`


@compile_without_allocation
def _compute_corner_gain(counts: Ints, f: Floats, a: int, b: int) -> float:
    """Return the gain from merging the four cells among classes `a` and `b`."""
    aa, ab, ba, bb = counts[0, a, a], counts[0, a, b], counts[0, b, a], counts[0, b, b]
    return f[aa + ab + ba + bb] - f[aa] - f[ab] - f[ba] - f[bb]


@compile_without_allocation
def _add_pairs(window: _Window, first: int, second: int, increment: int) -> None:
    """Add `increment` to the cell [first, second], and update the gain of every merge that uses it."""
    counts, ends, _, gains, _, f = window
    old = counts[0, first, second]
    new = old + increment
    slots = len(ends) - 1
    if first != second:
        cell_gain = f[new] - f[old]
        for side in range(2):
            a, c = (first, second) if side == 0 else (second, first)
            for b in range(slots):
                other = counts[1 - side, c, b]
                if other and b != a and b != c:
                    gains[a, b] += f[np.uint64(new + other)] - f[np.uint64(old + other)] - cell_gain
    start, stop = (0, slots) if first == second else (second, second + 1)
    for sign in (-1, 1):
        for b in range(start, stop):
            if b != first:
                gains[first, b] += sign * _compute_corner_gain(counts, f, first, b)
        counts[0, first, second] = counts[1, second, first] = new
    ends[first] += increment
    ends[second] += increment


@compile_without_allocation
def _set_class_size(window: _Window, a: int, size: int) -> None:
    window.sizes[a] = size
    for b in range(len(window.sizes)):
        window.log_sizes[a, b] = window.log_sizes[b, a] = log(size + (b != a) * window.sizes[b])


@compile_without_allocation
def _merge_best_pair(window: _Window, heads: Ints, merge: Floats) -> None:
    """Merge the two classes with the lowest loss. Write (retained head, removed head, loss) to `merge`."""
    counts, ends, sizes, gains, logs, _ = window
    retained, removed, min_loss = 0, 0, np.inf
    for a in range(len(heads)):
        if sizes[a]:
            for b in range(a):
                loss = ends[a] * (logs[a, b] - logs[a, a]) + ends[b] * (logs[a, b] - logs[b, b])
                loss -= gains[a, b] + gains[b, a]
                if sizes[b] and loss < min_loss - _TIE_TOLERANCE:
                    retained, removed, min_loss = a, b, loss
    if heads[removed] < heads[retained]:
        retained, removed = removed, retained
    merge[0], merge[1], merge[2] = heads[retained], heads[removed], min_loss
    for c in range(len(ends)):
        for side in range(2):
            count = counts[side, removed, c]
            if count:
                for a, increment in ((removed, -count), (retained, count)):
                    other = a if c == removed else c
                    _add_pairs(window, other if side else a, a if side else other, increment)
    _set_class_size(window, retained, sizes[retained] + sizes[removed])
    sizes[removed] = 0


@compile_without_allocation
def _add_word(window: _Window, words: _WordIndex, word: int) -> None:
    """Put `word` in a free slot, and count its pairs with earlier words, itself and the boundary."""
    heads, slots, parents, neighbor_counts, adjacency, starts = words
    slot = 0
    while window.sizes[slot]:
        slot += 1
    heads[slot], slots[word] = word, slot
    size = 0
    for side in range(2):
        size = 0
        for i in range(starts[side, word], starts[side, word + 1]):
            other, count = adjacency[side, 0, i], adjacency[side, 1, i]
            size += count
            if other < word + side or other == len(parents) - 1:
                while parents[other] != other:
                    parents[other] = parents[parents[other]]
                    other = parents[other]
                neighbor_counts[slots[other]] += count
        for c in range(len(neighbor_counts)):
            if neighbor_counts[c]:
                _add_pairs(window, c if side else slot, slot if side else c, neighbor_counts[c])
                neighbor_counts[c] = 0
    _set_class_size(window, slot, size)


@compile_without_allocation
def _run_steps(window: _Window, words: _WordIndex, merges: Floats, start: int, stop: int) -> None:
    """Run steps `start:stop`. Step t adds word t, if it exists, then merges if the window is full."""
    heads, parents = words.heads, words.parents
    categories = len(heads) - 1
    for step in range(start, stop):
        if step < len(parents) - 1:
            _add_word(window, words, step)
        if step >= categories:
            merge = merges[step - categories]
            _merge_best_pair(window, heads, merge)
            parents[int(merge[1])] = int(merge[0])


def compute_brown_merges(utterances: UtteranceBatch, categories: int) -> Floats:
    """Return a row per merge, down to one class: both head words, and the loss in nats."""
    size = len(utterances.vocabulary)
    categories = min(categories, size)
    bigrams = count_bigrams(utterances)
    sides = bigrams, bigrams.T.tocsr()
    adjacency = np.array([(side.indices, side.data) for side in sides], np.int64)
    starts = np.array([side.indptr for side in sides], np.int64)

    width = categories + 2
    heads, neighbor_counts, ends, sizes = (np.zeros(n, np.int64) for n in (width - 1, width, width, width))
    x = np.arange(len(utterances.token_indices) + len(utterances) + 1.0)
    gains, log_sizes = np.zeros((2, width, width))
    window = _Window(
        np.zeros((2, width, width), np.int64), ends, sizes, gains, log_sizes, x * np.log(x.clip(1))
    )
    slots, parents = np.full(size + 1, width - 1, np.int64), np.arange(size + 1, dtype=np.int64)
    words, merges = (
        _WordIndex(heads, slots, parents, neighbor_counts, adjacency, starts),
        np.empty((size - 1, 3)),
    )
    step_count = categories + len(merges)
    for start in range(0, step_count, _WORDS_PER_CALL):
        stop = min(start + _WORDS_PER_CALL, step_count)
        _run_steps(window, words, merges, start, stop)
    return merges


class Brown(WordClassModel[BrownParams]):
    linkage: Floats  # the merges above the classes; a height is the bits per pair lost so far
    leaves: list[str]  # each class's most frequent words

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        size = len(utterances.vocabulary)
        categories = min(self.params.categories, size)
        class_merges, tree_merges = np.split(
            compute_brown_merges(utterances, categories), [size - categories]
        )
        word_heads = list(range(size))
        for retained, removed in class_merges[::-1, :2].astype(int).tolist():
            word_heads[removed] = word_heads[retained]
        heads, self.classes = np.unique(word_heads, return_inverse=True)
        self.leaves = [
            " ".join(
                utterances.vocabulary[word] for word in np.flatnonzero(self.classes == k)[:_WORDS_PER_LEAF]
            )
            for k in range(categories)
        ]

        heights = np.cumsum(tree_merges[:, 2].clip(0)) / (
            log(2) * (len(utterances.token_indices) + len(utterances))
        )
        nodes = {head: (k, 1) for k, head in enumerate(heads.tolist())}
        self.linkage = np.empty((len(tree_merges), 4))
        for row, (retained, removed) in enumerate(tree_merges[:, :2].astype(int).tolist()):
            (left, left_size), (right, right_size) = nodes[retained], nodes.pop(removed)
            self.linkage[row] = left, right, heights[row], left_size + right_size
            nodes[retained] = categories + row, left_size + right_size
