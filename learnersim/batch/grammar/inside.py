"""Inside probabilities over a chart, and trees sampled from them.

The bounded grammar multiplies each rule by its children's probabilities of staying within the bound, and
divides by its parent's. Over a tree all of these cancel but the root's, so the chart can use the plain rules.
"""

from itertools import pairwise
from math import exp, log
from typing import NamedTuple

import numpy as np

from learnersim.batch.grammar.chart import Chart
from learnersim.batch.grammar.rules import MIN_PROBABILITY, Rules, compute_bound_probabilities
from learnersim.core.arrays import Floats, Ints
from learnersim.jit import compile_without_allocation
from learnersim.memory.eviction import draw_index

START, END, PARENT, LEFT, RIGHT, TAG = range(6)
_BLOCK_CELLS = 100_000  # cells of child pairs per matrix product: they stay in the processor's cache
_DRAW_RANGE = 1 << 30


class Inside(NamedTuple):
    """An item's probability under each category is `values[item] * exp(scales[item])`."""

    values: Floats
    scales: Floats
    pairs: Floats
    root: Floats  # each category's weight at the root
    bias: Floats  # per split: the log of a weight on the trees that use it


@compile_without_allocation
def _compute_split_scale(chart: Chart, inside: Inside, split: int) -> float:
    return float(inside.scales[chart.left[split]] + inside.scales[chart.right[split]] + inside.bias[split])


@compile_without_allocation
def _sum_child_pairs(chart: Chart, inside: Inside, first: int, sums: Floats) -> None:
    size = inside.values.shape[1]
    for row in range(len(sums)):
        item = first + row
        begin, end = chart.first_split[item], chart.first_split[item + 1]
        maximum = -np.inf
        for split in range(begin, end):
            maximum = max(maximum, _compute_split_scale(chart, inside, split))
        inside.scales[item] = maximum
        for split in range(begin, end):
            left, right = inside.values[chart.left[split]], inside.values[chart.right[split]]
            split_weight = np.float32(
                max(exp(_compute_split_scale(chart, inside, split) - maximum), MIN_PROBABILITY)
            )
            for b in range(size):
                weight, cells = split_weight * left[b], sums[row, b]
                if split == begin:
                    for c in range(size):
                        cells[c] = weight * right[c]
                else:
                    for c in range(size):
                        cells[c] += weight * right[c]


@compile_without_allocation
def _prepend_words(chart: Chart, inside: Inside, by_word: Floats, first: int, end: int) -> None:
    """Fill items whose left child can only be a word. `by_word` has already summed over its categories."""
    size = inside.values.shape[1]
    for item in range(first, end):
        split, cells = chart.first_split[item], inside.values[item]
        right, rules = inside.values[chart.right[split]], by_word[chart.left[split]]
        inside.scales[item] = _compute_split_scale(chart, inside, split)
        for a in range(size):
            cells[a] = 0
        for c in range(size):
            weight, parents = right[c], rules[c]
            for a in range(size):
                cells[a] += weight * parents[a]


@compile_without_allocation
def _rescale_rows(values: Floats, scales: Floats) -> None:
    for item in range(len(values)):
        row, maximum = values[item], np.float32(1e-37)
        for a in range(len(row)):
            maximum = max(maximum, row[a])
        scales[item] += log(maximum)
        factor = np.float32(1) / maximum
        for a in range(len(row)):
            row[a] = max(row[a] * factor, np.float32(MIN_PROBABILITY))


def compute_inside(chart: Chart, rules: Rules, depth: int, bias: Floats) -> Inside:
    size, leaves = len(rules.root), len(chart.words)
    values, scales = np.empty((chart.levels[-1], size), np.float32), np.zeros(chart.levels[-1])
    root = rules.root / compute_bound_probabilities(rules, depth)
    inside = Inside(values, scales, rules.pairs.astype(np.float32), root, bias)
    values[:leaves] = rules.words[chart.words]
    _rescale_rows(values[:leaves], scales[:leaves])
    by_children = np.ascontiguousarray(inside.pairs.reshape(size, -1).T)
    by_word = (values[:leaves] @ by_children.reshape(size, -1)).reshape(leaves, size, size)
    block = np.empty((max(_BLOCK_CELLS // size**2, 64), size, size), np.float32)
    for begin, end in pairwise(chart.levels[1:].tolist()):
        single = begin + np.count_nonzero(np.diff(chart.first_split[begin : end + 1]) > 1)
        for first in range(begin, single, len(block)):
            sums = block[: single - first]
            _sum_child_pairs(chart, inside, first, sums)
            np.matmul(sums.reshape(len(sums), -1), by_children, out=values[first : first + len(sums)])
        _prepend_words(chart, inside, by_word, int(single), end)
        _rescale_rows(values[begin:end], scales[begin:end])
    return inside


def compute_log_probabilities(chart: Chart, inside: Inside) -> Floats:
    """Return the log probability of each utterance."""
    return np.asarray(np.log(inside.values[chart.roots] @ inside.root) + inside.scales[chart.roots])


@compile_without_allocation
def _sample_index(first: Floats, second: Floats, probability: float) -> int:
    """Sample an index in proportion to `first * second`, using `probability`, a uniform draw."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    total *= probability
    for i in range(len(first) - 1):
        total -= first[i] * second[i]
        if total < 0:
            return i
    return len(first) - 1


@compile_without_allocation
def _sample_split(
    chart: Chart, inside: Inside, mass: Floats, item: int, a: int, probability: float
) -> tuple[int, int]:
    """Sample a split of `item` under category `a`, and the left child's category.

    The total weight is known, so the scan stops early. The first pass visits only the large weights.
    """
    values, scales = inside.values, inside.scales
    remaining, threshold = probability * values[item, a], 0.05 * values[item, a]
    best, choice = -1.0, (0, 0)
    for first_round in (True, False):
        for split in range(chart.first_split[item], chart.first_split[item + 1]):
            left, right = chart.left[split], chart.right[split]
            split_weight = exp(_compute_split_scale(chart, inside, split) - scales[item])
            for b in range(len(mass)):
                weight = split_weight * values[left, b]
                if (weight * mass[a, b] > threshold) == first_round:
                    total = np.float32(0)
                    for c in range(len(mass)):
                        total += inside.pairs[a, b, c] * values[right, c]
                    remaining -= weight * total
                    if remaining < 0:
                        return split, b
                    if weight * total > best:
                        best, choice = weight * total, (split, b)
    return choice  # reached only through rounding error


@compile_without_allocation
def _sample_nodes(
    chart: Chart, inside: Inside, mass: Floats, utterances: Ints, seeds: Ints, stack: Ints, trees: Ints
) -> None:
    base = 0
    for tree in range(len(utterances)):
        item, length, seed = chart.roots[utterances[tree]], chart.lengths[utterances[tree]], seeds[tree]
        a = _sample_index(inside.values[item], inside.root, draw_index(seed, 0, _DRAW_RANGE) / _DRAW_RANGE)
        start, end, stack_size, draws = 0, length, 0, 1
        trees[START, base], trees[END, base], trees[PARENT, base] = 0, 0, a
        trees[LEFT, base], trees[RIGHT, base] = 0, 0
        while True:
            while end - start > 1:
                split, b = _sample_split(
                    chart, inside, mass, item, a, draw_index(seed, draws, _DRAW_RANGE) / _DRAW_RANGE
                )
                right, cut = chart.right[split], start + 1 + split - chart.first_split[item]
                c = _sample_index(
                    inside.pairs[a, b],
                    inside.values[right],
                    draw_index(seed, draws + 1, _DRAW_RANGE) / _DRAW_RANGE,
                )
                position = base + cut
                trees[START, position], trees[END, position] = start, end
                trees[PARENT, position], trees[LEFT, position], trees[RIGHT, position] = a, b, c
                stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2] = right, c, end
                item, a, end, stack_size, draws = chart.left[split], b, cut, stack_size + 1, draws + 2
            trees[TAG, base + start] = a
            if not stack_size:
                break
            stack_size -= 1
            item, a, start, end = stack[stack_size, 0], stack[stack_size, 1], end, stack[stack_size, 2]
        base += length


def sample_trees(chart: Chart, inside: Inside, utterances: Ints, seeds: Ints) -> Ints:
    """Sample a tree for each index in `utterances`. Return six rows with a column per token.

    TAG is the token's category. The other rows describe the node that splits just before the token. Nothing
    splits before a first token: there END is 0, and PARENT is the root's category.
    """
    trees = np.empty((6, chart.lengths[utterances].sum()), np.int32)
    stack = np.empty((len(chart.levels), 3), np.int64)
    _sample_nodes(chart, inside, inside.pairs.sum(2), utterances, seeds, stack, trees)
    return trees
