"""The learner that keeps each word in one class."""

from collections.abc import Iterable

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.pairs import ExchangeParams
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.word_classes import infer_unknown_classes
from learnersim.learners.predictive import PredictiveLearner
from learnersim.memory.bigram_table import WORDS, look_up_categories


class OnlineExchange(PredictiveLearner[ExchangeParams]):
    def _infer_classes(self, utterances: UtteranceBatch, row_count: int) -> tuple[Ints, Floats]:
        memory, table, prior = self._exchange[:3]
        classes = np.empty(len(utterances.vocabulary), np.int32)
        look_up_categories(memory.words, memory.word_index, utterances.form_ids, classes)
        return infer_unknown_classes(table, prior, utterances, classes[utterances.token_indices], row_count)

    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        return self._infer_classes(utterances, 1)[0]

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        return self._infer_classes(utterances, len(utterances.token_indices))[1]

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        memory = self._exchange.memory
        return memory.words[1 : memory.counters[WORDS]][["category", "id", "count"]].tolist()
