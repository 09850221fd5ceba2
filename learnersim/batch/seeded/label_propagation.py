"""The twins of `bootstrap` and `semantic`: the same learner with every pair, and several passes."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from learnersim.batch.classes.exchange import fit_word_classes
from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.pairs import ExchangeParams, ExchangeSearchParams
from learnersim.core.catalog.propagation import BatchBootstrapParams, BootstrapParams, LabelPropagationParams
from learnersim.core.model import BatchModel
from learnersim.core.utterance_batch import MAX_CACHED_TOKENS, UtteranceBatch
from learnersim.learners.exchange import OnlineExchange
from learnersim.learners.label_propagation import OnlineLabelPropagation

type TableState = dict[str, Array]

# The last table of each batch, with its settings. It has no seed words, so both twins can use it.
_TABLE_CACHE: WeakKeyDictionary[UtteranceBatch, tuple[object, TableState]] = WeakKeyDictionary()


def _build_table_state(
    utterances: UtteranceBatch, class_count: int, search: ExchangeSearchParams
) -> TableState:
    """Return a learner state with all the pairs, and the word classes of a batch search."""
    table_params = ExchangeParams(budget=None, categories=1, count_exponent=search.count_exponent)
    state = OnlineExchange(table_params, "exchange").fit(utterances).state()
    word_classes = fit_word_classes(utterances, class_count, search)
    # Slot 0 is the utterance boundary, which `word_classes` has last.
    indices = np.append(-1, word_classes.find_words(state["word_id"][1:]))
    return state | {"word_category": word_classes.classes[indices]}


class BatchLabelPropagation(BatchModel[BatchBootstrapParams]):
    """The model behind `batch-bootstrap` and `batch-semantic`."""

    named = True

    @property
    def category_names(self) -> Sequence[str]:
        return self.params.names

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params = self.params
        search = ExchangeSearchParams(**params.model_dump(include=set(ExchangeSearchParams.model_fields)))
        settings = params.classes, search
        if (entry := _TABLE_CACHE.get(utterances)) is None or entry[0] != settings:
            entry = settings, _build_table_state(utterances, *settings)
        if len(utterances.token_indices) <= MAX_CACHED_TOKENS:
            _TABLE_CACHE[utterances] = entry
        state = entry[1] | {"seed_words": np.array(list(params.seed_words.items()), str)}
        shared = {name: getattr(params, name) for name in LabelPropagationParams.model_fields}
        # A state without beliefs makes the learner derive them, in passes over the table.
        self._learner = OnlineLabelPropagation(BootstrapParams(budget=None, **shared), self.name).restore(
            state
        )

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        return self._learner.label(utterances)

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        return self._learner._compute_probabilities(utterances)
