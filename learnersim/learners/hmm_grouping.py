"""Groups the hidden states of `hmm` into categories.

Likelihood gives frequent words states of their own and splits the nouns by topic. Merging states by the
similarity of their contexts, whatever their frequency, joins those again.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.jit import compile_subroutine, compile_without_allocation


class _Clusters(NamedTuple):
    counts: Floats  # [cluster, side, c]
    center: Floats  # the mean profile before any merge
    vectors: Floats  # [feature, cluster]: centred profiles of length 1
    similarity: Floats  # [cluster, cluster]
    roots: Ints  # [state]: the cluster that it is in


@compile_subroutine
def _update_similarity(clusters: _Clusters, index: int) -> None:
    """Recompute one cluster's vector, and its cosine with every other."""
    counts, center, vectors, similarity, _ = clusters
    width, squares = counts.shape[2], 1e-30
    for side in range(2):
        total = 1e-30
        for c in range(width):
            total += counts[index, side, c]
        for c in range(width):
            value = vectors[side * width + c, index] = (
                sqrt(counts[index, side, c] / total) - center[side * width + c]
            )
            squares += value * value
    row, scale = similarity[index], 1 / sqrt(squares)
    for other in range(len(row)):
        row[other] = 0.0
    for feature in range(len(center)):
        value = vectors[feature, index] = vectors[feature, index] * scale
        for other in range(len(row)):
            row[other] += value * vectors[feature, other]
    for other in range(len(row)):
        similarity[other, index] = row[other]


@compile_without_allocation
def _merge_clusters(clusters: _Clusters, cluster_count: int) -> None:
    counts, _, _, similarity, roots = clusters
    for index in range(len(roots)):
        _update_similarity(clusters, index)
    for _step in range(len(roots) - cluster_count):
        first, second, highest = 0, 0, -np.inf
        for i in range(len(roots)):
            for j in range(i + 1 if roots[i] == i else len(roots), len(roots)):
                if similarity[i, j] > highest and roots[j] == j:
                    first, second, highest = i, j, similarity[i, j]
        for side in range(2):
            for c in range(counts.shape[2]):
                counts[first, side, c] += counts[second, side, c]
        for index in range(len(roots)):
            roots[index] = first if roots[index] == second else roots[index]
        _update_similarity(clusters, first)


def group_states(pair_counts: Ints, previous: Ints, category_count: int) -> Ints:
    """Return each state's category, from `pair_counts[first, second]`, whose last state is the boundary.

    A category keeps the `previous` number of its heaviest state, unless a heavier category has it.
    """
    counts = np.stack([pair_counts.T, pair_counts], axis=1)[:-1].astype(float)
    weights = counts.sum(axis=(1, 2))
    states = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    counts, roots = counts[states], np.arange(len(states))
    if len(states) > category_count:
        center = np.sqrt(counts / counts.sum(axis=2, keepdims=True).clip(1)).mean(axis=0).ravel()
        vectors, similarity = np.zeros((len(center), len(states))), np.zeros((len(states), len(states)))
        _merge_clusters(_Clusters(counts, center, vectors, similarity, roots), category_count)
    old_numbers, numbers = previous[states].tolist(), {}
    unused = dict.fromkeys(range(category_count), True)
    distinct_roots = sorted(set(roots.tolist()))
    for root in distinct_roots:
        if unused.pop(old_numbers[root], False):
            numbers[root] = old_numbers[root]
    remaining = iter(unused)
    numbers |= {root: next(remaining) for root in distinct_roots if root not in numbers}
    categories = previous.copy()
    categories[states] = [numbers[root] for root in roots.tolist()]
    for empty_state, number in zip(np.flatnonzero(weights == 0), remaining, strict=False):
        categories[empty_state] = number
    return categories
