"""The probability of binary features and relations given a tree, with the partitions summed out.

A tree over n words is an array of parents with 2n - 1 slots. The words come first. The root's parent is ROOT,
and a slot that holds no node has UNUSED. Each node has a stop probability, which is 1 for a word.

A feature's recursion is that of a relation whose second side is one word, so both use the same kernel.
"""

from math import exp, log
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from learnersim.core.arrays import Floats, Ints
from learnersim.jit import compile_without_allocation

ROOT, UNUSED = -1, -2
MISSING = -1
STOP, SPLIT_FIRST, SPLIT_SECOND = range(3)
ONES, CELLS, SCORE = range(3)
_LOG_ZERO = -1e300


class Traversal(NamedTuple):
    """A tree in first-child, next-sibling form, with its post-order and its changed nodes."""

    first_child: Ints  # -1 for none
    next_sibling: Ints
    stops: Floats
    order: Ints  # children before parents
    changed: Ints  # the nodes whose scores are out of date, in the same order
    is_changed: Ints
    sizes: Ints  # how much of `order` and of `changed` is filled


@compile_without_allocation
def _update_traversal(
    parents: Ints, stops: Floats, old_parents: Ints, old_stops: Floats, traversal: Traversal
) -> None:
    root = 0
    for node in range(len(parents)):
        traversal.first_child[node], traversal.is_changed[node], traversal.stops[node] = -1, 0, stops[node]
    for node in range(len(parents)):
        if parents[node] == ROOT:
            root = node
        elif parents[node] >= 0:
            traversal.next_sibling[node] = traversal.first_child[parents[node]]
            traversal.first_child[parents[node]] = node
        if stops[node] != old_stops[node]:
            traversal.is_changed[node] = 1
        if parents[node] != old_parents[node]:
            for parent in (parents[node], old_parents[node]):
                if parent >= 0:
                    traversal.is_changed[parent] = 1
    count, changed, node, descend = 0, 0, root, True
    while node != ROOT:
        while descend and traversal.first_child[node] >= 0:
            node = traversal.first_child[node]
        traversal.order[count] = node
        count += 1
        if traversal.is_changed[node]:
            traversal.changed[changed] = node
            changed += 1
            if node != root:
                traversal.is_changed[parents[node]] = 1
        descend = node != root and traversal.next_sibling[node] >= 0
        node = traversal.next_sibling[node] if descend else parents[node]
    traversal.sizes[0], traversal.sizes[1] = count, changed


@compile_without_allocation
def _score_options(
    table: Floats, traversal: Traversal, gammas: Floats, m: int, k: int, options: Floats
) -> None:
    """Count the block of nodes `m` and `k`; write the log weights of stopping and of each split."""
    block, first, second = table[m, k], traversal.first_child[m], traversal.first_child[k]
    stop = traversal.stops[m] * traversal.stops[k]
    log_stop, log_split = log(stop), log((1 - stop) / (2 if first >= 0 and second >= 0 else 1))
    for r in range(len(block)):
        for option, child in ((SPLIT_FIRST, first), (SPLIT_SECOND, second)):
            options[r, option] = _LOG_ZERO
            if child >= 0:
                ones, cells, score = 0.0, 0.0, log_split
                while child >= 0:
                    i, j = (child, k) if option == SPLIT_FIRST else (m, child)
                    ones += table[i, j, r, ONES]
                    cells += table[i, j, r, CELLS]
                    score += table[i, j, r, SCORE]
                    child = traversal.next_sibling[child]
                block[r, ONES], block[r, CELLS], options[r, option] = ones, cells, score
        a, n = int(block[r, ONES]), int(block[r, CELLS])
        options[r, STOP] = log_stop + gammas[0, a] + gammas[0, n - a] - gammas[1, n]


@compile_without_allocation
def _update_scores(
    table: Floats, traversal: Traversal, gammas: Floats, options: Floats, best_only: bool
) -> None:
    """Score every block that has a changed node."""
    for i in range(traversal.sizes[0]):
        m = traversal.order[i]
        for j in range(_count_stale_blocks(table, traversal, m)):
            k = _get_stale_column(table, traversal, m, j)
            _score_options(table, traversal, gammas, m, k, options)
            for r in range(table.shape[2]):
                maximum, total = max(options[r, 0], options[r, 1], options[r, 2]), 0.0
                for option in range(3):
                    difference = options[r, option] - maximum
                    if difference > -30:
                        total += exp(difference) if difference < 0 else 1.0
                table[m, k, r, SCORE] = maximum if best_only or total == 1 else maximum + log(total)


@compile_without_allocation
def _count_stale_blocks(table: Floats, traversal: Traversal, m: int) -> int:
    """Return the number of stale blocks in row `m`. A feature table has only column 0."""
    if table.shape[1] == 1:
        return int(traversal.is_changed[m])
    return int(traversal.sizes[0] if traversal.is_changed[m] else traversal.sizes[1])


@compile_without_allocation
def _get_stale_column(table: Floats, traversal: Traversal, m: int, j: int) -> int:
    if table.shape[1] == 1:
        return 0
    return int(traversal.order[j] if traversal.is_changed[m] else traversal.changed[j])


@compile_without_allocation
def _copy_changed(source: Floats, target: Floats, traversal: Traversal) -> None:
    for i in range(traversal.sizes[0]):
        m = traversal.order[i]
        for j in range(_count_stale_blocks(source, traversal, m)):
            k = _get_stale_column(source, traversal, m, j)
            for r in range(source.shape[2]):
                for part in range(3):
                    target[m, k, r, part] = source[m, k, r, part]


def _create_table(values: Ints, rows: int, columns: int) -> Floats:
    table = np.zeros((rows, columns, values.shape[2], 3))
    table[: values.shape[0], : values.shape[1], :, ONES] = values == 1
    table[: values.shape[0], : values.shape[1], :, CELLS] = values != MISSING
    return table


class Scorer:
    """Scores trees incrementally: only blocks that differ from the last accepted tree are recomputed.

    `features[word, feature]` and `relations[first, second, relation]` hold 0, 1 or MISSING. With `best_only`,
    the maximum over partitions replaces their sum.
    """

    def __init__(self, features: Ints, relations: Ints, prior: float, best_only: bool = False) -> None:
        slots = 2 * len(features) - 1
        self.tables = _create_table(features[:, None], slots, 1), _create_table(relations, slots, slots)
        self._accepted_tables = [table.copy() for table in self.tables]
        self._accepted_tree: tuple[Ints, Floats] = np.full(slots, UNUSED), np.zeros(slots)
        counts, priors = np.arange(len(features) ** 2 + 1), np.array([[prior], [2 * prior]])
        self._gammas = gammaln(counts + priors) - gammaln(priors)
        self._options = np.empty((max(features.shape[1], relations.shape[2]), 3))
        self._best_only = best_only
        first_child, next_sibling, order, changed, is_changed = np.zeros((5, slots), np.int64)
        sizes = np.zeros(2, np.int64)
        self._traversal = Traversal(
            first_child, next_sibling, np.zeros(slots), order, changed, is_changed, sizes
        )

    def propose_tree(self, parents: Ints, stops: Floats, min_score: float = -np.inf) -> float | None:
        """Accept the tree and return its log likelihood, or return None if that is below `min_score`."""
        _update_traversal(parents, stops, *self._accepted_tree, self._traversal)
        for table in self.tables:
            _update_scores(table, self._traversal, self._gammas, self._options, self._best_only)
        root = self._traversal.order[self._traversal.sizes[0] - 1]
        score = float(self.tables[0][root, 0, :, SCORE].sum() + self.tables[1][root, root, :, SCORE].sum())
        is_accepted = score >= min_score
        for table, accepted_table in zip(self.tables, self._accepted_tables, strict=True):
            _copy_changed(
                *((table, accepted_table) if is_accepted else (accepted_table, table)), self._traversal
            )
        if not is_accepted:
            return None
        self._accepted_tree = parents.copy(), stops.copy()
        return score

    def select_best_options(self, table: Floats, first: int, second: int) -> Ints:
        """Return STOP, SPLIT_FIRST or SPLIT_SECOND per column, for a block of the accepted tree."""
        _score_options(table, self._traversal, self._gammas, first, second, self._options)
        return np.asarray(self._options[: table.shape[2]].argmax(1))
