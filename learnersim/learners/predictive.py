"""The base class of the pair learners that predict words and explain their classes."""

from collections.abc import Iterable

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.pairs import ExchangeParams, OnlineHmmParams
from learnersim.core.learner import Evidence
from learnersim.core.prediction import count_unknown_words
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import compute_word_id
from learnersim.kernels.arrays import normalize_counts
from learnersim.kernels.word_classes import SMOOTHING
from learnersim.learners.bigram_language_model import POOLED, LanguageModel, build_language_model
from learnersim.learners.bigram_prediction import fill_surprisals
from learnersim.learners.pair_learner import PairLearner
from learnersim.memory.bigram_table import PAIRS, WORDS

EXPLAINED_CATEGORIES = 3


class PredictiveLearner[P: ExchangeParams | OnlineHmmParams](PairLearner[P]):
    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset({"categorize", "predict", "order"})

    def _invalidate_views(self) -> None:
        super()._invalidate_views()
        self._language_model: LanguageModel | None = None

    def _compute_surprisals(self, utterances: UtteranceBatch, vocabulary_size: int) -> Floats:
        memory = self._exchange.memory
        count_unknown_words(vocabulary_size, int(memory.counters[WORDS]) - 1)
        if self._language_model is None:
            use_types = "sentence_types" in self.cues
            self._language_model = build_language_model(memory, self.params.prediction, use_types)
        bits = np.empty(len(utterances.token_indices) + len(utterances))
        indexes, scratch = (memory.word_index, memory.pair_index), np.empty((4, POOLED + 1))
        columns = utterances.ids, utterances.offsets
        fill_surprisals(self._language_model, *indexes, *columns, vocabulary_size, scratch, bits)
        return bits

    def _get_class_categories(self) -> Ints:
        return np.arange(self.params.class_count)

    def _get_category_shares(self, slot: int) -> dict[int, float]:
        return {int(self._exchange.memory.words["category"][slot]): 1.0}

    def _list_evidence(self, word: str) -> Iterable[Evidence]:
        """A context's weight is its pair's weight times the bits by which a category predicts its class."""
        memory = self._exchange.memory
        words, pairs = memory.words[: memory.counters[WORDS]], memory.pairs[: memory.counters[PAIRS]]
        slots = np.flatnonzero(words["id"] == compute_word_id(word))
        if not len(slots):
            return []
        shares = self._get_category_shares(int(slots[0]))
        rows, sides = np.nonzero(pairs["word"][:, ::-1] == slots[0])
        neighbours = words[pairs["word"][rows, sides]]
        membership = self._get_class_categories()[:, None] == np.arange(self.params.categories)
        counts = self._exchange.table.counts[:, :, :-1] @ membership.astype(float)
        overall = normalize_counts(counts.sum(axis=2, keepdims=True) + SMOOTHING, axis=1)
        bits = np.log2(normalize_counts(counts + overall, axis=1) / overall)
        weights = pairs["weight"][rows, None] * bits[sides, neighbours["category"]]
        ranking = [
            c for c in np.argsort(-weights.sum(axis=0), kind="stable").tolist() if counts[..., c].any()
        ]
        forms = [self._forms_by_id.get(word_id, "#") for word_id in neighbours["id"].tolist()]
        contexts = [f"_ {form}" if side else f"{form} _" for form, side in zip(forms, sides, strict=True)]
        categories = list(dict.fromkeys([*shares, *ranking]))[:EXPLAINED_CATEGORIES]
        return [
            Evidence(category, shares.get(category, 0.0), *row)
            for category in categories
            for row in list(zip(contexts, pairs["count"][rows], weights[:, category], strict=True))
            or [("", 0, 0)]
        ]
