"""The twin of `hmm`: the same learner with every pair, and passes until it converges."""

from collections.abc import Sequence

import numpy as np

from learnersim.batch.classes.exchange import SELECTION_SWEEPS, fit_word_classes
from learnersim.batch.hmm.batch_hmm import BatchHmm
from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.hmm import BatchHmmParams
from learnersim.core.catalog.pairs import (
    ExchangeObjectiveParams,
    ExchangeSearchParams,
    HmmStructureParams,
    OnlineHmmParams,
)
from learnersim.core.model import BatchModel
from learnersim.core.sentence_types import SENTENCE_TYPES
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.learners.hmm import OnlineHmm
from learnersim.memory.bigram_table import BOUNDARY_ID, CLOCK, PAIRS, WORDS, create_empty_state

DEFAULT_PASSES = 4
TOLERANCE = 0.002  # the share of words that may still move in the last pass


def _build_state(utterances: UtteranceBatch, classes: Ints) -> dict[str, Array]:
    """Return the BigramTable arrays of all the words and pairs, with `classes` per word."""
    size, type_count = len(classes) + 1, len(SENTENCE_TYPES)
    slots = np.insert(utterances.token_indices.astype(np.int64) + 1, utterances.offsets, 0)
    keys, pairs = np.unique(slots[:-1] * size + slots[1:], return_inverse=True)
    cells = pairs * type_count + np.repeat(utterances.sentence_types, utterances.lengths + 1)
    by_type = np.bincount(cells, minlength=len(keys) * type_count).reshape(-1, type_count)
    state = create_empty_state(0)
    state["tally"][[WORDS, PAIRS, CLOCK]] = size, len(keys), len(utterances.token_indices)
    return state | {
        "word_id": np.append(BOUNDARY_ID, utterances.form_ids),
        "word_count": np.append(len(utterances), utterances.counts),
        "word_category": np.append(0, classes),
        "pair_word": np.column_stack(np.divmod(keys, size)),
        "pair_count": by_type.sum(axis=1),
        "pair_by_type": by_type,
        "budget": np.array(0),
        "seed_words": np.array([], str),
        "spellings": np.array(utterances.vocabulary, object),
    }


class HmmTwin(BatchModel[BatchHmmParams]):
    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset({"categorize", "predict", "order"})

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params = self.params
        shared = OnlineHmmParams(
            budget=None, **params.model_dump(include=set(HmmStructureParams.model_fields))
        )
        objective = params.model_dump(include=set(ExchangeObjectiveParams.model_fields))
        search = ExchangeSearchParams(**objective, iterations=SELECTION_SWEEPS)
        classes = fit_word_classes(utterances, params.state_count, search).classes[:-1]
        self._learner = OnlineHmm(shared, self.name).restore(_build_state(utterances, classes))
        self._learner.group_states()
        for index in range(DEFAULT_PASSES if params.iterations is None else params.iterations):
            change_count = self._learner.reassign_words(replay=utterances)
            if index and change_count <= TOLERANCE * len(classes):
                break

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        return self._learner.label(utterances)

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        return self._learner._compute_probabilities(utterances)

    def _compute_surprisals(self, utterances: UtteranceBatch, vocabulary_size: int) -> Floats:
        return self._learner.compute_surprisal(utterances, vocabulary_size)

    def _list_vocabulary(self) -> Sequence[str]:
        return self.utterances.vocabulary


def create_batch_hmm(params: BatchHmmParams, name: str) -> BatchModel[BatchHmmParams]:
    return (HmmTwin if params.inference == "exchange" else BatchHmm)(params, name)
