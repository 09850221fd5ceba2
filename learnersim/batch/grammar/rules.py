"""A grammar's probabilities, and how they are drawn from counts."""

from typing import NamedTuple

import numpy as np

from learnersim.batch.grammar.chart import compute_child_positions
from learnersim.core.arrays import Floats

MIN_PROBABILITY = 1e-12  # keeps products of three probabilities within float32, and every utterance parsable
_BOUND_STEPS = 30


class Rules(NamedTuple):
    """Probabilities or counts. A category's pairs and words make up one distribution."""

    root: Floats  # [category]
    pairs: Floats  # [parent, left child, right child]
    words: Floats  # [word, category]


def create_zero_counts(categories: int, words: int) -> Rules:
    return Rules(np.zeros(categories), np.zeros((categories,) * 3), np.zeros((words, categories)))


def normalize_rules(weights: Rules) -> Rules:
    root, pairs, words = (np.maximum(table, MIN_PROBABILITY) for table in weights)
    totals = pairs.sum((1, 2)) + words.sum(0)
    return Rules(root / root.sum(), pairs / totals[:, None, None], words / totals)


def draw_rules(counts: Rules, prior: float, rng: np.random.Generator) -> Rules:
    """Sample rule probabilities from the Dirichlet posterior given `counts` and `prior`."""
    return normalize_rules(Rules(*(rng.standard_gamma(table + prior) for table in counts)))


def compute_bound_probabilities(rules: Rules, depth: int) -> Floats:
    """Return, per root category, the probability that its tree stays within `depth`."""
    lexical = rules.words.sum(0)
    probability = np.tile(lexical, (2 * depth + 1, 1))  # the last position is past the bound: words only
    left, right = compute_child_positions(np.arange(2 * depth))
    pairs = rules.pairs.reshape(len(lexical), -1).T
    for _ in range(_BOUND_STEPS):
        children = probability[left, :, None] * probability[right, None, :]
        probability[:-1] = lexical + children.reshape(2 * depth, -1) @ pairs
    return np.asarray(probability[0])
