"""Counts of adjacent words."""

import numpy as np
from scipy import sparse

from learnersim.core.arrays import Ints
from learnersim.core.utterance_batch import UtteranceBatch


def list_adjacent_pairs(utterances: UtteranceBatch) -> tuple[Ints, Ints]:
    """Return the first and second word of each adjacent pair; the boundary is `len(vocabulary)`."""
    stream = np.insert(utterances.token_indices, utterances.offsets, len(utterances.vocabulary))
    return stream[:-1], stream[1:]


def count_bigrams(utterances: UtteranceBatch) -> sparse.csr_array:
    """Cell [a, b] counts word a just before word b. The last row and column are the utterance boundary."""
    size = len(utterances.vocabulary) + 1
    first, second = list_adjacent_pairs(utterances)
    cells, counts = np.unique(first.astype(np.int64) * size + second, return_counts=True)
    return sparse.csr_array((counts, np.divmod(cells, size)), shape=(size, size))
