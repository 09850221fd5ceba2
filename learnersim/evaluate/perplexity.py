"""How well a model's categories predict unheard speech, after Bar-Sever & Pearl (2016).

The model labels a fixed reference sample, and a class-bigram model is counted from those labels. The
probability of the test speech is summed over all category sequences. Following only the model's own labels
would not give probabilities that sum to one: a frame's label, for one, already fixes the next word.

1. The model labels a reference sample of about 30,000 words at most, evenly spaced through the input.
   Uncategorised tokens share one class, with those of any category outside the largest 1,000.
2. Those labels give p(c′|c), with utterance boundaries and add-0.5 smoothing, and p(w|c). A word that
   occurs less than twice in the reference is the unknown word, which gets 0.5 more in each class.
3. An utterance's probability is Π p(cᵢ|cᵢ₋₁) p(wᵢ|cᵢ), summed over all sequences of classes.
4. Perplexity is exp(−log p / n) on about 10,000 held-out words at most. n counts words and utterance ends.

The reference and the vocabulary are the same for all models and checkpoints of a child, so only the
categories differ. The reference spans the whole input: the model labels it without learning from it.
Figures for different children or corpora are not comparable, nor are those for shuffled, missed or misheard
input, which has another reference. `ls.score` splits its corpus, and tests on every tenth utterance.
"""

from math import exp, nan

import numpy as np
lazy import pandas as pd

from learnersim.core.arrays import Ints
from learnersim.core.params import MAX_CATEGORIES
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.metrics import renumber_labels
lazy from learnersim.kernels.class_bigram import ClassBigramModel

REFERENCE_WORDS = 30_000
TEST_WORDS = 10_000


class Perplexity:
    """Fixes the samples and the vocabulary, so that only the categories differ between two results."""

    def __init__(self, reference: UtteranceBatch, test: UtteranceBatch) -> None:
        #: The speech for a model to label.
        self.reference = subsample_utterances(reference, REFERENCE_WORDS)
        test = subsample_utterances(test, TEST_WORDS)
        # The vocabulary is sorted by count. Words that occur once map to the unknown word, the last index.
        self._unknown_index = int(np.count_nonzero(self.reference.counts > 1))
        index = {form: word for word, form in enumerate(self.reference.vocabulary[: self._unknown_index])}
        words = test.encode(index)
        words[words < 0] = self._unknown_index
        self._test_words, self._test_offsets = words, test.offsets
        self._reference_words = np.minimum(self.reference.token_indices, self._unknown_index)
        self._last_result: tuple[Ints, float] = np.empty(0, np.int32), nan

    def compute_from_labels(self, labels: Ints) -> float:
        """Return the perplexity per word and utterance end, given a label for each token of `reference`."""
        if len(labels) != len(self._reference_words):  # the kernel does not check bounds
            raise ValueError(f"Expected {len(self._reference_words)} labels, got {len(labels)}.")
        event_count = len(self._test_words) + len(self._test_offsets) - 1
        if not len(labels) or not event_count:
            return nan
        # A baseline gives the same labels at every checkpoint.
        if not np.array_equal(labels, self._last_result[0]):
            classes, word_count = _convert_to_classes(labels), self._unknown_index + 1
            model = ClassBigramModel.from_tokens(
                self._reference_words, self.reference.offsets, classes, word_count
            )
            log_probability = model.compute_log_probability(self._test_words, self._test_offsets)
            self._last_result = labels.copy(), exp(-log_probability / event_count)
        return self._last_result[1]


def subsample_utterances(utterances: UtteranceBatch, word_count: int) -> UtteranceBatch:
    """Return evenly spaced utterances with about `word_count` tokens, or all if they have no more."""
    if len(utterances.token_indices) <= word_count:
        return utterances
    count = max(1, len(utterances) * word_count // len(utterances.token_indices))
    return utterances[np.arange(count) * len(utterances) // count]


def _convert_to_classes(labels: Ints) -> Ints:
    """Uncategorised tokens share one class, with those of any category outside the largest thousand."""
    classes, distinct_labels = pd.factorize(np.maximum(labels, -1))
    if len(distinct_labels) <= MAX_CATEGORIES:
        return classes
    numbers = renumber_labels(labels) + 1
    smallest = np.argsort(-np.bincount(numbers)[1:], kind="stable")[MAX_CATEGORIES:] + 1
    return renumber_labels(np.where(np.isin(numbers, smallest), 0, numbers))
