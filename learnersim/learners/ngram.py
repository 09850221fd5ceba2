"""N-gram counts under a budget.

An n-gram's cell is (hash of its prefix, hash of its suffix, id of its last word). The empty sequence has the
hash 0, so a word's hash is its id.
"""

import numpy as np
import pandas as pd

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.language_models import NGRAM_CAPABILITIES, OnlineNgramParams
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.jit import compile_without_allocation
from learnersim.kernels.kneser_ney import KneserNey, NgramCounts
from learnersim.learners.sequence_learner import HASH_MULTIPLIER, SequenceLearner
from learnersim.memory.bigram_table import BOUNDARY_ID
from learnersim.memory.count_table import LIMIT, SIZE, CountArrays, add_count, advance_clock

#: The factor on an n-gram's count in eviction, by length. Tuned on the six children of Mintz (2003).
EVICTION_WEIGHTS = (0.6, 1.0, 0.2, 0.1, 0.1, 0.1)


def _extend_hashes(prefix_hashes: Ints, word_ids: Ints) -> Ints:
    return prefix_hashes * HASH_MULTIPLIER + word_ids


@compile_without_allocation
def _add_ngrams(cells: CountArrays, stream: Ints, hashes: Ints, weights: Floats) -> None:
    """`stream` starts with a boundary. `hashes[position, n]` covers the n items that end at `position`."""
    max_context = 1
    for position in range(1, len(stream)):
        advance_clock(cells)
        admitted_length = 0
        for length in range(min(hashes.shape[1], max_context + 1)):
            is_full = cells.meta[SIZE] >= cells.meta[LIMIT]
            slot = add_count(
                cells, hashes[position - 1, length], hashes[position, length], stream[position], 1.0
            )
            cells.weights[slot] *= weights[length]
            if is_full and cells.counts[slot] == 1:
                break
            admitted_length = length + 1
        max_context = 1 if stream[position] == BOUNDARY_ID else admitted_length


class OnlineNgram(SequenceLearner[OnlineNgramParams]):
    _language_model: KneserNey | None = None  # a cache

    @property
    def capabilities(self) -> frozenset[str]:
        return NGRAM_CAPABILITIES

    def _initialize_state(self) -> None:
        super()._initialize_state()
        self._language_model = None

    def _set_capacity(self, limit: int | None) -> None:
        super()._set_capacity(limit)
        self._language_model = None

    def _update_state(self, utterances: UtteranceBatch) -> None:
        stream = np.insert(utterances.ids, utterances.offsets, BOUNDARY_ID)
        offsets = utterances.offsets + np.arange(len(utterances) + 1)
        hashes = np.zeros((len(stream), self.params.order), np.int64)
        for length in range(1, self.params.order):
            hashes[:, length] = _extend_hashes(np.roll(hashes[:, length - 1], 1), stream)
        for start, stop in self.table.iterate_chunks(offsets, self.params.order):
            part = slice(offsets[start], offsets[stop] + 1)
            _add_ngrams(self.table.cells, stream[part], hashes[part], np.array(EVICTION_WEIGHTS))
        self._language_model = None

    def _get_stored_ids(self) -> Ints:
        prefixes, _, word_ids, _ = self.table.get_columns()
        return word_ids[(prefixes == 0) & (word_ids != BOUNDARY_ID)]

    def _build_language_model(self) -> KneserNey:
        """An n-gram whose prefix or suffix was evicted is not used until they are stored again."""
        prefix_hashes, suffix_hashes, word_ids, counts = self.table.get_columns()
        word_index = shorter = pd.Index(np.append(BOUNDARY_ID, self._get_stored_ids()))
        words, word_counts, is_word = (
            word_index.get_indexer(word_ids),
            np.zeros(len(shorter)),
            prefix_hashes == 0,
        )
        word_counts[words[is_word]] = counts[is_word]
        ngrams = []
        for _ in range(self.params.order - 1):
            prefixes, suffixes = shorter.get_indexer(prefix_hashes), shorter.get_indexer(suffix_hashes)
            mask = (prefixes >= 0) & (suffixes >= 0)
            ngrams.append(NgramCounts(prefixes[mask], suffixes[mask], words[mask], counts[mask]))
            shorter = pd.Index(_extend_hashes(prefix_hashes[mask], word_ids[mask]))
        return KneserNey(self._get_stored_ids(), word_counts, ngrams, self.table.clock, self.params.discount)

    def _compute_surprisals(self, utterances: UtteranceBatch, vocabulary_size: int) -> Floats:
        if self._language_model is None:
            self._language_model = self._build_language_model()
        return self._language_model.compute_surprisals(utterances, vocabulary_size)
