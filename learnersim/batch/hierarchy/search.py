"""The search for a tree: Metropolis-Hastings from an agglomerative one.

The prior is uniform over trees of any branching. A node with an exponential weight w stops with probability
1 - exp(-w), which is uniform on (0, 1), so the moves draw that probability directly.
"""

from collections.abc import Iterator
from math import log

import numpy as np
from scipy.cluster.hierarchy import linkage

from learnersim.batch.hierarchy.likelihood import MISSING, ROOT, UNUSED, Scorer
from learnersim.core.arrays import Floats, Ints

Candidate = tuple[Ints, Floats]  # parents, stops
MIN_NODE_GAIN = 2.0  # in nats: what a node must add to the log likelihood to stay in the final tree


def build_agglomerative_tree(features: Ints, relations: Ints) -> Candidate:
    """Return the Ward linkage tree of the words' unit-length feature and relation vectors."""
    words = len(features)
    parents = np.full(2 * words - 1, ROOT)
    if words > 1:
        sides = relations.reshape(words, -1), relations.transpose(1, 0, 2).reshape(words, -1)
        values = np.hstack([features, *sides])
        observed, ones = values != MISSING, values == 1
        vectors = np.where(observed, ones, ones.sum(0) / np.maximum(observed.sum(0), 1))
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        parents[linkage(vectors, "ward")[:, :2].astype(int)] = np.arange(words, len(parents))[:, None]
    return parents, np.where(np.arange(len(parents)) < words, 1.0, 0.5)


def _is_descendant(parents: Ints, node: int, ancestor: int) -> bool:
    while node not in (ancestor, ROOT):
        node = parents[node]
    return node == ancestor


def _remove_node(parents: Ints, node: int) -> None:
    parents[parents == node] = parents[node]
    parents[node] = UNUSED


def _sample_node(nodes: Ints, rng: np.random.Generator) -> int:
    return int(nodes[int(rng.random() * len(nodes))])


def _sample_stop_probability(rng: np.random.Generator) -> float:
    return max(rng.random(), 1e-9)


def _regraft_subtree(parents: Ints, stops: Floats, rng: np.random.Generator) -> float:
    """Move a subtree under a node, or beside it under a new node. Return the log Hastings ratio."""
    movable = np.flatnonzero(parents >= 0)
    node = _sample_node(movable, rng)
    parent, parents[node] = parents[node], ROOT
    if np.count_nonzero(parents == parent) == 1:
        _remove_node(parents, parent)
    used = np.flatnonzero(parents != UNUSED)
    while True:
        target, as_child = _sample_node(used, rng), rng.random() < 0.5
        if not _is_descendant(parents, target, node) and not (as_child and target <= len(parents) // 2):
            break
    if not as_child:
        new_node = int(np.argmax(parents == UNUSED))
        parents[new_node], parents[target], stops[new_node] = (
            parents[target],
            new_node,
            _sample_stop_probability(rng),
        )
        target = new_node
    parents[node] = target
    return log(len(movable) / np.count_nonzero(parents >= 0))


def _swap_subtrees(parents: Ints, rng: np.random.Generator) -> None:
    movable = np.flatnonzero(parents >= 0)
    first, second = _sample_node(movable, rng), _sample_node(movable, rng)
    if not _is_descendant(parents, first, second) and not _is_descendant(parents, second, first):
        parents[first], parents[second] = parents[second], parents[first]


def _list_inner_nodes(parents: Ints) -> Ints:
    return np.flatnonzero((parents != UNUSED) & (np.arange(len(parents)) > len(parents) // 2))


def run_chain(
    scorer: Scorer, tree: Candidate, temperatures: Floats, rng: np.random.Generator
) -> Iterator[tuple[float, Candidate]]:
    """Yield (log likelihood, tree) for each of `temperatures`; at 1 these are posterior samples."""
    score = scorer.propose_tree(*tree) or 0.0
    for temperature in temperatures:
        parents, stops = tree[0].copy(), tree[1].copy()
        move, ratio = rng.random(), 0.0
        if move < 0.8:
            ratio = _regraft_subtree(parents, stops, rng)
        elif move < 0.85:
            _swap_subtrees(parents, rng)
        else:
            stops[_sample_node(_list_inner_nodes(parents), rng)] = _sample_stop_probability(rng)
        proposed_score = scorer.propose_tree(
            parents, stops, score - temperature * (rng.exponential() + ratio)
        )
        if proposed_score is not None:
            score, tree = proposed_score, (parents, stops)
        yield score, tree


def prune_tree(scorer: Scorer, tree: Candidate) -> tuple[float, Candidate]:
    """Remove nodes that add less than `MIN_NODE_GAIN`, since the prior favours trees with many nodes."""
    parents, stops = tree
    score = scorer.propose_tree(parents, stops) or 0.0
    for cost in np.linspace(0, MIN_NODE_GAIN, 5):
        for node in _list_inner_nodes(parents):
            if parents[node] != ROOT:
                pruned = parents.copy()
                _remove_node(pruned, node)
                if (proposed_score := scorer.propose_tree(pruned, stops, score - cost)) is not None:
                    score, parents = proposed_score, pruned
    return score, (parents, stops)


def search_tree(
    features: Ints, relations: Ints, prior: float, steps: int, rng: np.random.Generator
) -> tuple[float, Candidate]:
    """Return (log likelihood, tree): the best state of a chain annealed over its second half, pruned."""
    scorer, tree = Scorer(features, relations, prior), build_agglomerative_tree(features, relations)
    if steps and len(features) > 1:
        temperatures = np.linspace(2, 0, steps).clip(max=1)
        tree = max(run_chain(scorer, tree, temperatures, rng), key=lambda state: state[0])[1]
    return prune_tree(scorer, tree)
