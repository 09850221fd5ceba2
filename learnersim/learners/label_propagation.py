"""`bootstrap` and `semantic`: category beliefs that are learned online from a growing seed set."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.propagation import BootstrapParams
from learnersim.core.learner import Evidence
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import compute_word_id
from learnersim.jit import as_int64, compile_subroutine, compile_without_allocation
from learnersim.kernels import word_graph
from learnersim.kernels.category_beliefs import BeliefState, update_belief, update_links
from learnersim.kernels.seed_classifier import SeedClassifier
from learnersim.kernels.seed_counts import UPDATE_COUNT, count_pair, count_word, get_payload_width
from learnersim.learners import online_exchange
from learnersim.learners.online_exchange import ExchangeState
from learnersim.learners.pair_learner import PairLearner
from learnersim.memory.bigram_table import BOUNDARY_ID, count_traces
from learnersim.memory.hash_index import MISSING, find_slot

# Not literals, so that each kernel is compiled for one signature.
ADD, SUBTRACT, NO_WORD = as_int64(1), as_int64(-1), as_int64(BOUNDARY_ID)
# After STABLE_COUNT updates a belief changes slowly, so one update is made per STABLE_STRIDE occurrences.
STABLE_COUNT, STABLE_STRIDE = 64, 8
NODES_PER_UPDATE = 2  # each update of a belief advances propagation by this many nodes


@compile_subroutine
def _evict_trace(exchange: ExchangeState, beliefs: BeliefState, first_id: int, second_id: int) -> None:
    memory, slot = exchange.memory, online_exchange.select_trace(exchange, first_id, second_id)
    if slot >= 0:
        count_pair(beliefs.counts, memory.payload, memory.pairs[slot]["word"], SUBTRACT)
    else:
        count_word(beliefs.counts, memory, -slot, SUBTRACT)
        node = find_slot(beliefs.graph.node_index, memory.words[-slot]["id"])
        if node != MISSING:
            word_graph.remove_node(beliefs.graph, node)
    online_exchange.evict_trace(exchange, slot)


@compile_without_allocation
def _shrink_table(exchange: ExchangeState, beliefs: BeliefState, limit: int) -> None:
    while count_traces(exchange.memory) > limit:
        _evict_trace(exchange, beliefs, NO_WORD, NO_WORD)


@compile_without_allocation
def _hear_utterances(
    exchange: ExchangeState, beliefs: BeliefState, ids: Ints, offsets: Ints, sentence_types: Ints
) -> None:
    """Learn as `exchange` does, and update each word's belief once both of its pairs are stored."""
    memory = exchange.memory
    for utterance in range(len(sentence_types)):
        first_id, stop = NO_WORD, offsets[utterance + 1]
        for position in range(offsets[utterance], stop + 1):
            second_id = ids[position] if position < stop else NO_WORD
            while online_exchange.is_full(exchange, first_id, second_id):
                _evict_trace(exchange, beliefs, first_id, second_id)
            pair_slot = online_exchange.observe_pair(exchange, first_id, second_id, sentence_types[utterance])
            ends = memory.pairs[pair_slot]["word"]
            if memory.pairs[pair_slot]["count"] == 1:
                count_pair(beliefs.counts, memory.payload, ends, ADD)
            for end in range(1, -1, -1):
                slot, is_due = as_int64(ends[end]), online_exchange.is_due(exchange, pair_slot, end)
                if is_due:
                    count_word(beliefs.counts, memory, slot, SUBTRACT)
                    online_exchange.reassign_class(exchange, ends[end])
                    count_word(beliefs.counts, memory, slot, ADD)
                if end == 0 and first_id != BOUNDARY_ID:
                    if is_due:
                        update_links(beliefs, memory, exchange.table, slot)
                    stride = STABLE_STRIDE if memory.payload[slot, UPDATE_COUNT] >= STABLE_COUNT else 1
                    if memory.words[slot]["count"] % stride == 0:
                        update_belief(beliefs, memory, slot, stride, is_due)
                        for _ in range(NODES_PER_UPDATE):
                            word_graph.advance_propagation(beliefs.graph, beliefs.graph_settings)
            first_id = second_id


class OnlineLabelPropagation(PairLearner[BootstrapParams]):
    """The learner behind the models `bootstrap` and `semantic`."""

    named = True

    @property
    def category_names(self) -> Sequence[str]:
        return self.params.names

    @property
    def cues(self) -> frozenset[str]:
        return frozenset({"seed_words"})

    def get_seed_set(self) -> dict[str, str]:
        """Return the words that teach others: the given seed words, and the words that have joined them.

        Returns
        -------
        dict
            The category of each word.

        Examples
        --------
        >>> import learnersim as ls
        >>> learner = ls.model("bootstrap", seed_words={"dog": "noun"}).fit(["the dog", "the cat"] * 9)
        >>> learner.get_seed_set()["cat"]
        'noun'
        """
        self._flush_queue()
        categories = self._classifier.get_seed_categories()
        return {self._forms_by_id[word_id]: name for word_id, name in categories.items()} | self.seed_words

    @property
    def _payload_width(self) -> int:
        return get_payload_width(len(self.params.names) + 1)

    def _rebuild_caches(self, state: Mapping[str, Array]) -> None:
        super()._rebuild_caches(state)
        exchange = self._exchange
        self._classifier = SeedClassifier(
            exchange.memory, exchange.table, self.params, self.seed_words, state
        )
        if "word_payload" not in state and self._count_traces():  # format 1 stored no beliefs
            self._classifier.initialize_beliefs()

    def _export_state(self) -> Mapping[str, Array]:
        return {**super()._export_state(), **self._classifier.export_graph()}

    def _update_state(self, utterances: UtteranceBatch) -> None:
        self._reserve_slots(utterances)
        _hear_utterances(
            self._exchange,
            self._classifier.state,
            utterances.ids,
            utterances.offsets,
            utterances.sentence_types,
        )
        self._invalidate_views()

    def _update_seed_words(self) -> None:
        self._classifier.replace_seed_words(self.seed_words)

    def _shrink_table(self, limit: int) -> None:
        _shrink_table(self._exchange._replace(limit=max(limit, 1)), self._classifier.state, limit)

    def _consolidate_memory(self) -> None:
        super()._consolidate_memory()
        self._classifier.run_pass()

    def _compute_diagnostics(self) -> dict[str, float]:
        return super()._compute_diagnostics() | {"seed_set_size": len(self.get_seed_set())}

    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        return self._classifier.compute_labels(utterances)

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        return self._classifier.compute_probabilities(utterances)

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        return self._classifier.list_members()

    def _list_evidence(self, word: str) -> Iterable[Evidence]:
        word_id = compute_word_id(word)
        slot = find_slot(self._exchange.memory.word_index, word_id)
        if slot == MISSING:
            return
        probabilities = self._classifier.score_words(np.array([word_id]))[1][0]
        contexts = [
            (("{} _", "_ {}")[side].format(self._forms_by_id.get(neighbor_id, "#")), count, weights)
            for side, neighbor_id, count, weights in self._classifier.list_contexts(slot)
        ]
        for category in np.flatnonzero(probabilities).tolist():
            for context, count, weights in contexts or [("", 0, np.zeros_like(probabilities))]:
                yield Evidence(category, probabilities[category], context, count, weights[category])
