"""Interpolated Kneser-Ney probabilities from n-gram counts, of which some may have been evicted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from learnersim.core.arrays import Floats, Ints
from learnersim.core.prediction import count_unknown_words
from learnersim.core.utterance_batch import UtteranceBatch

BOUNDARY = 0  # the word index of the start and of the end of an utterance


class NgramCounts(NamedTuple):
    """The n-grams of one length above 1. `prefixes` and `suffixes` index those of the length below."""

    prefixes: Ints  # the n-gram without its last word
    suffixes: Ints  # the n-gram without its first word
    words: Ints  # the last word
    counts: Floats


class NgramLevel(NamedTuple):
    """Each array has one more element at its end, which the index -1 selects for an absent n-gram."""

    keys: pd.Index  # prefix * (word count + 1) + word
    discounted: Floats  # per n-gram: its own share of the probability after its prefix
    back_off: Floats  # per prefix: the weight of the next shorter context


class KneserNey:
    """A language model. Words are indexed from 1, in the order of `word_ids`.

    Parameters
    ----------
    word_ids : ndarray
    word_counts : ndarray
        The count of the boundary, then of each word.
    ngrams : sequence of NgramCounts
        From the bigrams upwards.
    token_count : float
        The words and utterance ends heard, including those of evicted words.
    discount : float
    """

    def __init__(
        self,
        word_ids: Ints,
        word_counts: Floats,
        ngrams: Sequence[NgramCounts],
        token_count: float,
        discount: float,
    ) -> None:
        self._word_index = pd.Index(word_ids)
        self._radix = len(word_counts) + 1  # so that no key ends in the index -1 of an unknown word
        counts = [word_counts, *(level.counts for level in ngrams)]
        adjusted = [*map(_count_continuations, counts[:-1], ngrams, strict=True), counts[-1]]
        total = adjusted[0].sum() + max(token_count - word_counts.sum(), 0)
        self.unigrams = np.append((adjusted[0] - discount).clip(0) / max(total, 1), 0)
        self.levels = []
        for level, level_counts, prefix_counts in zip(ngrams, adjusted[1:], counts, strict=False):
            size = len(prefix_counts)
            evicted = (prefix_counts - np.bincount(level.prefixes, level.counts, size)).clip(0)
            totals = (np.bincount(level.prefixes, level_counts, size) + evicted).clip(1)
            discounted = (level_counts - discount) / totals[level.prefixes]
            back_off = 1 - np.bincount(level.prefixes, discounted, size)
            keys = pd.Index(level.prefixes.astype(np.int64) * self._radix + level.words)
            self.levels.append(NgramLevel(keys, np.append(discounted, 0), np.append(back_off, 1)))

    def compute_unigram_probabilities(self, vocabulary_size: int) -> Floats:
        """Return the probability of the end, of each word, and last of one unknown word."""
        unknown_count = count_unknown_words(vocabulary_size, len(self._word_index))
        reserved = 1 - self.unigrams.sum()
        if not unknown_count:
            return self.unigrams + reserved / vocabulary_size
        # Without a count, as in an untrained model, the end has the probability of an unknown word.
        share = reserved / (unknown_count + (self.unigrams[BOUNDARY] == 0))
        return np.where(self.unigrams > 0, self.unigrams, share)

    def compute_surprisals(self, utterances: UtteranceBatch, vocabulary_size: int) -> Floats:
        """Return the bits of each word and then of the end, for each utterance in turn."""
        indices = self._word_index.get_indexer(utterances.form_ids)
        indices += indices >= 0
        stream = np.insert(indices[utterances.token_indices], utterances.offsets, BOUNDARY)
        words, prefixes = stream[1:], stream[:-1]
        probabilities = self.compute_unigram_probabilities(vocabulary_size)[words]
        for level in self.levels:
            ngrams = level.keys.get_indexer(prefixes * self._radix + words)
            probabilities = level.discounted[ngrams] + level.back_off[prefixes] * probabilities
            # An n-gram that ends an utterance is the prefix of none, so its back-off weight is 1.
            prefixes = np.concatenate([[-1], ngrams[:-1]])
        return -np.log2(probabilities)


def _count_continuations(counts: Floats, longer: NgramCounts) -> Floats:
    """Count each stored left extension once, and each token that has none once."""
    uncovered = (counts - np.bincount(longer.suffixes, longer.counts, len(counts))).clip(0)
    return np.bincount(longer.suffixes, minlength=len(counts)) + uncovered
