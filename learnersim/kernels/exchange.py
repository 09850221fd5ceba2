"""The exchange move: put a word in the class that makes the class-bigram model most likely.

Classes are 0..K-1, and K is the utterance boundary. A caller fills `neighbours` and `gains`, counts the
word's `loops` (pairs with itself), and calls `move_word`.
"""

from math import log
from typing import NamedTuple

import numpy as np
lazy from scipy.special import xlogy

from learnersim.core.arrays import Floats, Ints
from learnersim.jit import compile_subroutine, compile_without_allocation
from learnersim.kernels.class_prior import ClassPrior, add_log_prior, update_class_prior

LEFT, RIGHT = 0, 1
_TABLE_SIZE = 1 << 16
_X_LOG_X = np.arange(_TABLE_SIZE, dtype=float) * np.log(np.arange(_TABLE_SIZE).clip(1))


class ClassPairs(NamedTuple):
    counts: Ints  # [side, c, k]: pairs with class c on that side of class k
    totals: Ints  # [side, k]: the sum over c
    neighbours: Ints  # [side, c]: the word being moved, by the class of its neighbours other than itself
    gains: Floats  # [k]: the caller's own bonus for each class, to which `move_word` adds the rest
    x_log_x: Floats


def create_class_pairs(categories: int) -> ClassPairs:
    size = categories + 1
    counts, totals, neighbours = (
        np.zeros(shape, np.int64) for shape in ((2, size, size), (2, size), (2, size))
    )
    return ClassPairs(counts, totals, neighbours, np.zeros(categories), _X_LOG_X)


def compute_log_likelihood(pairs: ClassPairs) -> float:
    """Return the log likelihood of the class-bigram model, up to a constant."""
    return float(
        xlogy(pairs.counts[LEFT], pairs.counts[LEFT]).sum() - xlogy(pairs.totals, pairs.totals).sum()
    )


@compile_without_allocation
def scale_count(count: int, exponent: float) -> int:
    """Return the weight of a pair heard `count` times. An exponent below 1 discounts fixed phrases."""
    return round(count**exponent)


def scale_counts(counts: Ints, exponent: float) -> Ints:
    values, indices = np.unique(counts, return_inverse=True)
    return np.array([scale_count(count, exponent) for count in values.tolist()], np.int64)[indices]


@compile_subroutine
def add_pair(pairs: ClassPairs, first: int, second: int, count: int) -> None:
    pairs.counts[LEFT, first, second] += count
    pairs.counts[RIGHT, second, first] += count
    pairs.totals[LEFT, second] += count
    pairs.totals[RIGHT, first] += count


@compile_subroutine
def add_word_counts(pairs: ClassPairs, k: int, loops: int, sign: int) -> None:
    """Add the word in `neighbours` to class k, or with sign -1 remove it."""
    for c in range(pairs.totals.shape[1]):
        if pairs.neighbours[LEFT, c]:
            add_pair(pairs, c, k, sign * pairs.neighbours[LEFT, c])
        if pairs.neighbours[RIGHT, c]:
            add_pair(pairs, k, c, sign * pairs.neighbours[RIGHT, c])
    add_pair(pairs, k, k, sign * loops)


@compile_subroutine
def _compute_increase(table: Floats, count: int, increment: int) -> float:
    """Return the increase of x log x from `count` to `count + increment`."""
    if count + increment < len(table):
        return table[np.uint64(count + increment)] - table[np.uint64(count)]
    return (count + increment) * log(count + increment) - count * log(max(count, 1))


@compile_subroutine
def add_likelihood_gains(pairs: ClassPairs, loops: int, weights: tuple[float, float, float]) -> None:
    """Add to `gains` each class's gain in log likelihood from the word in `neighbours`.

    `weights` scale the terms of the LEFT totals, of the RIGHT totals and of the cells.
    """
    counts, totals, neighbours, gains, table = pairs
    cell_weight = weights[2]
    for side in range(2):
        total = loops
        for c in range(len(gains) + 1):
            increment = neighbours[side, c]
            if increment:
                total += increment
                row = counts[side, c]
                if totals[1 - side, c] + increment < len(table):  # so no cell of the row needs the check
                    for k in range(len(gains)):
                        count = np.uint64(row[k])
                        gains[k] += cell_weight * (table[count + np.uint64(increment)] - table[count])
                else:
                    for k in range(len(gains)):
                        gains[k] += cell_weight * _compute_increase(table, row[k], increment)
        for k in range(len(gains) if weights[side] else 0):
            # Pairs in which the word is the neighbour were removed from the totals too, and return
            # whichever class it joins.
            base = totals[side, k] + neighbours[1 - side, k]
            gains[k] -= weights[side] * _compute_increase(table, base, total)
    for k in range(len(gains)):
        left, right, cell = neighbours[LEFT, k], neighbours[RIGHT, k], counts[LEFT, k, k]
        if loops or (left and right):  # both sides add to the same diagonal cell
            joint = _compute_increase(table, cell + left, right + loops)
            gains[k] += cell_weight * (joint - _compute_increase(table, cell, right))


@compile_subroutine
def select_best_class(gains: Floats, current: int) -> int:
    """Return the class with the highest gain. A tie keeps `current`."""
    best = current
    for k in range(len(gains)):
        if gains[k] > gains[best] + 1e-7:
            best = k
    return best


@compile_subroutine
def move_word(pairs: ClassPairs, prior: ClassPrior, word_id: int, current: int, loops: int) -> int:
    """Move the word in `neighbours` from class `current` to its best class, and return that."""
    add_word_counts(pairs, current, loops, -1)
    update_class_prior(prior, word_id, current, -1)
    add_log_prior(prior, word_id, pairs.gains)
    add_likelihood_gains(pairs, loops, (1.0, 1.0, 1.0))
    best = select_best_class(pairs.gains, current)
    add_word_counts(pairs, best, loops, 1)
    update_class_prior(prior, word_id, best, 1)
    return best
