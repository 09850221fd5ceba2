"""The surprisal of whole utterances, and the perplexity of words."""

from collections.abc import Set
from typing import Any

import numpy as np

from learnersim.core.arrays import Floats
from learnersim.core.model import Model
from learnersim.core.prediction import DEFAULT_VOCABULARY_SIZE
from learnersim.core.utterance_batch import UtteranceBatch

TIE_BITS = 1e-9  # a smaller difference is a rounding error


def count_vocabulary(model: Model[Any], words: Set[str] | None = None) -> int:
    """Return a `vocabulary_size`: `words`, any others that the model holds, and the end marker.

    Without `words`, it is the default size, unless the model holds over half as many words.
    """
    stored_words = model.list_stored_words()
    if words is None:
        return max(DEFAULT_VOCABULARY_SIZE, 2 * len(stored_words))
    return len(words) + len(stored_words - words) + 1


def compute_utterance_bits(model: Model[Any], utterances: UtteranceBatch, vocabulary_size: int) -> Floats:
    """Return each utterance's total surprisal, with that of its end."""
    bits = model.compute_surprisal(utterances, vocabulary_size)
    return np.add.reduceat(bits, utterances.offsets[:-1] + np.arange(len(utterances)))


def compute_word_perplexity(model: Model[Any], utterances: UtteranceBatch, vocabulary_size: int) -> float:
    """Return the perplexity per word and utterance end."""
    return float(np.exp2(model.compute_surprisal(utterances, vocabulary_size).mean()))


def score_preferences(expected_bits: Floats, other_bits: Floats) -> Floats:
    """Return 1 where `expected_bits` is lower, 0 where it is higher, and 0.5 for a tie."""
    is_tie = np.isclose(expected_bits, other_bits, rtol=0, atol=TIE_BITS)
    return np.where(is_tie, 0.5, expected_bits < other_bits)
