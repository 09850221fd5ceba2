"""A word's likely class before any context: large classes take new words, and members share endings."""

from math import exp, log
from typing import NamedTuple

import numpy as np
lazy from scipy.special import gammaln

from learnersim.core.arrays import Floats, Ints
from learnersim.core.words import ENDING_CODES
from learnersim.jit import compile_subroutine

SMOOTHING = 20.0  # a class's endings are those of all words, until it has about this many of its own
FULL_VOCABULARY = 600


class ClassPrior(NamedTuple):
    members: Ints  # [ending, k]: word types; the last row and column hold the sums
    log_sizes: Floats  # [k]: of the members plus one
    log_smoothed: Floats  # [k]: the denominator of p(ending | class)
    size_weight: float
    ending_weight: float


def create_class_prior(categories: int, size_weight: float, ending_weight: float) -> ClassPrior:
    members = np.zeros((ENDING_CODES + 1, categories + 1), np.int32)
    return ClassPrior(
        members, np.zeros(categories), np.zeros(categories), float(size_weight), float(ending_weight)
    )


@compile_subroutine
def update_class_prior(prior: ClassPrior, word_id: int, k: int, sign: int) -> None:
    """Count a word as a member of class k, or with sign -1 remove it."""
    for row in (word_id % ENDING_CODES, ENDING_CODES):
        prior.members[row, k] += sign
        prior.members[row, -1] += sign
    size = prior.members[-1, k]
    prior.log_sizes[k], prior.log_smoothed[k] = log(size + 1), log(size / SMOOTHING + 1)


@compile_subroutine
def _compute_size_weight(prior: ClassPrior, words: int) -> float:
    """Reduce the weight while few words are known: at full weight they would all join one class."""
    return prior.size_weight * min(1.0, 0.6 + 0.4 * words / FULL_VOCABULARY)


@compile_subroutine
def add_log_prior(prior: ClassPrior, word_id: int, out: Floats) -> None:
    """Add to `out` the weighted log of p(class) p(ending | class), up to a constant."""
    ending = word_id % ENDING_CODES
    scale = (prior.members[-1, -1] + 1) / (SMOOTHING * (prior.members[ending, -1] + 1))
    size_weight = _compute_size_weight(prior, prior.members[-1, -1] + 1)
    for k in range(len(out)):
        out[k] += size_weight * prior.log_sizes[k] - prior.ending_weight * prior.log_smoothed[k]
        if prior.members[ending, k]:
            out[k] += prior.ending_weight * log(1 + scale * prior.members[ending, k])


@compile_subroutine
def apply_softmax(prior: ClassPrior, scores: Floats) -> None:
    """Convert log scores to probabilities in place. An empty class gets 0; not all may be empty."""
    highest, total = -np.inf, 0.0
    for k in range(len(scores)):
        scores[k] = scores[k] if prior.members[-1, k] else -np.inf
        highest = max(highest, scores[k])
    for k in range(len(scores)):
        scores[k] = exp(scores[k] - highest)
        total += scores[k]
    for k in range(len(scores)):
        scores[k] /= total


def compute_total_log_prior(prior: ClassPrior) -> float:
    """Return the log prior, whose increments `add_log_prior` gives, to compare partitions of the words."""
    endings = prior.members[:-1][prior.members[:-1, -1] > 0]
    sizes, smoothing = prior.members[-1, :-1], SMOOTHING * endings[:, -1:] / prior.members[-1, -1]
    ending_term = gammaln(endings[:, :-1] + smoothing).sum() - gammaln(sizes + SMOOTHING).sum()
    size_term = _compute_size_weight(prior, int(sizes.sum())) * gammaln(sizes + 1).sum()
    return float(size_term + prior.ending_weight * ending_term)
