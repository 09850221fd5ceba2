"""Word alignment of parallel text."""

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.utterance_batch import UtteranceBatch

ITERATIONS = 8
DIAGONAL_TENSION = 4.0
NULL_PROBABILITY = 0.08  # the prior probability that a word is unaligned
IDENTICAL_WORD_COUNT = 1.0  # the pseudocount of a pair of identical words
SMOOTHING = 0.001  # without it, a rare word would align with every word of its sentence
MAX_LINKS = 60_000_000


def align_words(source: UtteranceBatch, target: UtteranceBatch) -> tuple[Ints, Floats]:
    """Return each `target` token's most likely `source` token, and that link's probability.

    This is IBM Model 2 with Dyer et al.'s preference for the diagonal, fitted by EM.
    """
    link_counts = np.repeat(source.lengths, target.lengths)
    if link_counts.sum() > MAX_LINKS:
        raise LearnersimError(
            f"The parallel text has {link_counts.sum():,} pairs of words, and the limit is {MAX_LINKS:,}. "
            "Use fewer or shorter sentences."
        )
    # A link joins a target token to one token of its source sentence; a token's links are consecutive.
    starts = np.cumsum(link_counts) - link_counts
    tokens = np.repeat(np.arange(len(link_counts)), link_counts)
    origins = np.repeat(np.repeat(source.offsets[:-1], target.lengths) - starts, link_counts) + np.arange(
        len(tokens)
    )
    prior = np.exp(
        -DIAGONAL_TENSION
        * np.abs(_compute_relative_positions(source)[origins] - _compute_relative_positions(target)[tokens])
    )
    prior *= (1 - NULL_PROBABILITY) / np.add.reduceat(prior, starts)[tokens]

    size = len(target.vocabulary)
    keys, pairs = np.unique(
        source.token_indices[origins].astype(np.int64) * size + target.token_indices[tokens],
        return_inverse=True,
    )
    sources = keys // size
    identical_words = source.encode({form: word for word, form in enumerate(target.vocabulary)})
    is_identical = np.bincount(pairs, identical_words[origins] == target.token_indices[tokens]) > 0
    translation, null_probabilities = (
        np.full(len(keys), 1 / size),
        NULL_PROBABILITY * target.counts[target.token_indices] / len(link_counts),
    )
    for _ in range(ITERATIONS):
        links = prior * translation[pairs]
        links /= (np.add.reduceat(links, starts) + null_probabilities)[tokens]
        counts = np.bincount(pairs, links) + IDENTICAL_WORD_COUNT * is_identical
        translation = (counts + SMOOTHING) / (np.bincount(sources, counts) + SMOOTHING * size)[sources]
    best = np.lexsort((-links, tokens))[starts]
    return origins[best], links[best]


def _compute_relative_positions(utterances: UtteranceBatch) -> Floats:
    """Return each token's position in its utterance, scaled to (0, 1)."""
    positions = np.arange(len(utterances.token_indices)) - np.repeat(
        utterances.offsets[:-1], utterances.lengths
    )
    return (positions + 0.5) / np.repeat(utterances.lengths, utterances.lengths)
