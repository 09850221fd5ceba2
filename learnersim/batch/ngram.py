"""The batch Kneser-Ney language model."""

from collections.abc import Sequence

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.language_models import NGRAM_CAPABILITIES, NgramParams
from learnersim.core.model import UNCATEGORISED, BatchModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.kneser_ney import BOUNDARY, KneserNey, NgramCounts


def count_ngrams(utterances: UtteranceBatch, order: int) -> list[NgramCounts]:
    """Count the n-grams of lengths 2 to `order`. A boundary can only be the first or the last item."""
    stream = np.insert(utterances.token_indices + 1, utterances.offsets, BOUNDARY)
    radix, levels = len(utterances.vocabulary) + 1, []
    shorter = stream  # per position: the index of the next shorter n-gram that ends there
    ends = np.arange(1, len(stream), dtype=np.int32)
    for _ in range(order - 1):
        keys = shorter[ends - 1].astype(np.int64) * radix + stream[ends]
        keys, indices, counts = np.unique(keys, return_inverse=True, return_counts=True)
        suffixes = np.empty(len(keys), np.int32)
        suffixes[indices] = shorter[ends]
        levels.append(NgramCounts(keys // radix, suffixes, keys % radix, counts.astype(float)))
        shorter = np.zeros_like(stream)
        shorter[ends] = indices
        ends = ends[stream[ends] != BOUNDARY] + 1
    return levels


class Ngram(BatchModel[NgramParams]):
    @property
    def capabilities(self) -> frozenset[str]:
        return NGRAM_CAPABILITIES

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        counts = np.append(len(utterances), utterances.counts).astype(float)
        ngrams = count_ngrams(utterances, self.params.order)
        self.language_model = KneserNey(
            utterances.form_ids, counts, ngrams, counts.sum(), self.params.discount
        )

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        return np.full(len(words), UNCATEGORISED)

    def _compute_surprisals(self, utterances: UtteranceBatch, vocabulary_size: int) -> Floats:
        self._list_vocabulary()  # raises if the model is not fitted
        return self.language_model.compute_surprisals(utterances, vocabulary_size)

    def _list_vocabulary(self) -> Sequence[str]:
        return self.utterances.vocabulary
