"""Distributional similarity between words."""

from typing import Any

import numpy as np
from scipy import sparse

from learnersim.core.arrays import Floats, Ints
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.arrays import iterate_chunks
from learnersim.kernels.contexts import compute_singular_vectors, count_word_contexts, normalize_rows

OFFSETS = (-2, -1, 1, 2)
CONTEXT_WORDS = 500
DIMENSIONS = 30  # with more, most words of one child's input have no close neighbour


def compute_word_vectors(utterances: UtteranceBatch) -> Floats:
    """Return a unit vector per word, from the SVD of its context counts."""
    left, values, _ = compute_singular_vectors(
        count_word_contexts(utterances, OFFSETS, CONTEXT_WORDS).sqrt(), DIMENSIONS
    )
    return normalize_rows(left * np.sqrt(values))


def find_nearest_words(vectors: Floats, targets: Ints, max_count: int, threshold: float) -> Any:
    """Return sparse [word, target] similarities: each word's top `max_count` above `threshold`."""
    parts, max_count = [], min(max_count, len(targets))
    for chunk in iterate_chunks(vectors, len(targets)):
        similarities = chunk @ vectors[targets].T
        # Rounded, so that equal similarities go to the earlier target on every machine.
        np.put_along_axis(
            similarities, np.argsort(-similarities.round(9), axis=1, kind="stable")[:, max_count:], 0, axis=1
        )
        parts.append(sparse.csr_array(similarities * (similarities > threshold)))
    return sparse.vstack(parts, "csr")
