"""The state that `bootstrap`, `semantic` and their twins keep beside a table of word pairs."""

from collections.abc import Iterator, Mapping

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.propagation import LabelPropagationParams
from learnersim.core.model import UNCATEGORISED
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import compute_word_id
from learnersim.jit import as_bool, as_int64, compile_without_allocation
from learnersim.kernels import category_beliefs, seed_counts, token_scores, word_graph
from learnersim.kernels.category_beliefs import BeliefSettings, BeliefState
from learnersim.kernels.exchange import ClassPairs
from learnersim.kernels.word_graph import NODE_ARRAYS, NODE_COUNT, STORED_ARRAYS, GraphSettings
from learnersim.memory.bigram_table import WORDS, BigramTable
from learnersim.memory.hash_index import MISSING, create_hash_index, find_slot, insert_key

SWEEPS_PER_PASS, INITIAL_PASSES = 40, 5
ENDING_BONUS, ENDING_WEIGHT = 0.2, 0.7  # in a similarity and in a log prior, per unit of `endings`


@compile_without_allocation
def _run_pass(
    state: BeliefState, memory: BigramTable, classes: ClassPairs, slots: Ints, sweep_count: int
) -> None:
    for slot in slots:
        category_beliefs.update_links(state, memory, classes, slot)
    for _ in range(sweep_count * (state.graph.counters[NODE_COUNT] + 1)):
        word_graph.advance_propagation(state.graph, state.graph_settings)
    for slot in slots:
        category_beliefs.update_belief(state, memory, slot, as_int64(1), as_bool(True))


def _convert_to_probabilities(log_scores: Floats) -> Floats:
    """Return the softmax of each row, for the named categories only."""
    weights = np.exp(log_scores - log_scores.max(axis=1, keepdims=True))
    return (weights / weights.sum(axis=1, keepdims=True))[:, :-1]


class SeedClassifier:
    """Category beliefs, a seed set and a word graph for the words of a `BigramTable`.

    Parameters
    ----------
    memory : BigramTable
        Its payload holds the beliefs, and has `get_payload_width(len(params.names) + 1)` columns.
    classes : ClassPairs
        The class pairs of `memory`.
    params : LabelPropagationParams
    seed_words : dict
        The category of each given seed word.
    saved_state : dict
        The graph to resume, from `export_graph`. Other keys are ignored.
    """

    def __init__(
        self,
        memory: BigramTable,
        classes: ClassPairs,
        params: LabelPropagationParams,
        seed_words: Mapping[str, str],
        saved_state: Mapping[str, Array],
    ) -> None:
        self.memory, self.classes, self.names = memory, classes, params.names
        category_count, feature_count = len(self.names) + 1, 2 * (params.classes + 1)
        # With one row, a column-major array would be compiled as a row-major one.
        capacity = max(2, params.graph_words + len(params.seed_words))
        self.state = BeliefState(
            seed_counts.create_seed_counts(params.classes, category_count),
            word_graph.create_word_graph(capacity, feature_count, category_count, params.neighbours),
            self._index_seed_words(seed_words),
            BeliefSettings(
                params.left_weight,
                params.context,
                ENDING_WEIGHT * params.endings,
                params.confidence,
                params.recency,
                params.frequency_weight,
            ),
            GraphSettings(
                params.neighbours,
                params.reach,
                params.balance,
                params.normalization,
                params.function_words,
                ENDING_BONUS * params.endings,
                params.learned_weight,
                params.function_weight,
            ),
            np.zeros(feature_count, np.float32),
            np.zeros(category_count),
        )
        seed_counts.rebuild_counts(self.state.counts, memory)
        if "graph_counters" in saved_state:
            self._import_graph(saved_state)

    def _index_seed_words(self, seed_words: Mapping[str, str]) -> Ints:
        index = create_hash_index(len(seed_words))
        for word, name in seed_words.items():
            insert_key(index, compute_word_id(word), self.names.index(name))
        return index

    def _get_graph_arrays(self, node_count: int) -> dict[str, Array]:
        """Return views of the stored arrays, with a plain array for each field of the nodes."""
        graph = self.state.graph
        arrays = {
            name: getattr(graph, name)[: node_count if name in NODE_ARRAYS else None]
            for name in STORED_ARRAYS
        }
        nodes = arrays.pop("nodes")
        arrays |= {f"node_{field}": nodes[field] for field in nodes.dtype.names}
        return {f"graph_{name}": array for name, array in arrays.items()}

    def export_graph(self) -> dict[str, Array]:
        return self._get_graph_arrays(self.state.graph.counters[NODE_COUNT])

    def _import_graph(self, saved_state: Mapping[str, Array]) -> None:
        for key, array in self._get_graph_arrays(len(saved_state["graph_node_id"])).items():
            array[...] = saved_state[key]
        for node, word_id in enumerate(saved_state["graph_node_id"].tolist()):
            insert_key(self.state.graph.node_index, word_id, node)

    def replace_seed_words(self, seed_words: Mapping[str, str]) -> None:
        """Replace the given seed words. A former one keeps its belief, as a learned seed word."""
        fixed_seeds, graph = self._index_seed_words(seed_words), self.state.graph
        previous_seeds, self.state = self.state.fixed_seeds, self.state._replace(fixed_seeds=fixed_seeds)
        for node in graph.nodes[: graph.counters[NODE_COUNT]]:
            node["is_fixed"] = find_slot(fixed_seeds, node["id"]) != MISSING
        for word_id in sorted(map(compute_word_id, seed_words)):
            slot = find_slot(self.memory.word_index, word_id)
            if slot != MISSING and find_slot(previous_seeds, word_id) != find_slot(fixed_seeds, word_id):
                _run_pass(self.state, self.memory, self.classes, np.array([slot]), 0)

    def run_pass(self, sweep_count: int = SWEEPS_PER_PASS) -> None:
        """Relink every stored word, propagate activation `sweep_count` times, and update every belief."""
        seed_counts.rebuild_counts(self.state.counts, self.memory)  # the classes may have changed
        words = self.memory.words[1 : self.memory.counters[WORDS]]
        slots = 1 + np.lexsort((words["id"], -words["count"]))
        _run_pass(self.state, self.memory, self.classes, slots, sweep_count)

    def initialize_beliefs(self) -> None:
        """Derive the graph and the beliefs from a table that has none."""
        self.run_pass(0)  # the first links are to an incomplete graph, so nothing propagates over them
        for _ in range(INITIAL_PASSES):
            self.run_pass()

    def _score_vocabulary(self, ids: Ints) -> tuple[Floats, Floats, Floats]:
        """Return the tables of `score_tokens`, so that a word is scored once however many tokens it has."""
        state, category_count = self.state, len(self.state.target)
        tables = (
            np.empty((len(ids), category_count)),
            np.zeros(len(ids)),
            np.zeros((2, len(ids) + 1, category_count)),
        )
        token_scores.score_vocabulary(
            state.counts, self.memory, state.fixed_seeds, state.settings, ids, *tables
        )
        return tables

    def _score_tokens(self, utterances: UtteranceBatch, row_count: int) -> tuple[Ints, Floats]:
        """Return the labels, and with `row_count` equal to the number of tokens their log scores."""
        words = utterances.token_indices
        labels, log_scores = np.empty(len(words), np.int32), np.empty((row_count, len(self.state.target)))
        tables = self._score_vocabulary(utterances.form_ids)
        token_scores.score_tokens(*tables, words, utterances.offsets, labels, log_scores)
        return labels, log_scores

    def compute_labels(self, utterances: UtteranceBatch) -> Ints:
        return self._score_tokens(utterances, 1)[0]

    def compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        return _convert_to_probabilities(self._score_tokens(utterances, len(utterances.token_indices))[1])

    def score_words(self, ids: Ints) -> tuple[Ints, Floats]:
        """Return the label and the probabilities of each word, without any token's context."""
        log_priors = self._score_vocabulary(ids)[0]
        best = log_priors.argmax(axis=1).astype(np.int32)
        return np.where(best < len(self.names), best, UNCATEGORISED), _convert_to_probabilities(log_priors)

    def list_members(self) -> Iterator[tuple[int, int, float]]:
        """Return (category, word id, count) for every stored word in a named category."""
        words = self.memory.words[1 : self.memory.counters[WORDS]]
        labels = self.score_words(words["id"].copy())[0]
        columns = labels, words["id"], words["count"]
        return zip(*(column[labels != UNCATEGORISED].tolist() for column in columns), strict=True)

    def get_seed_categories(self) -> dict[int, str]:
        """Return the category of each stored word in the seed set, by word id, without function words."""
        word_count = self.memory.counters[WORDS]
        categories = self.memory.payload[:word_count, seed_counts.MEMBERSHIP].astype(int) - 1
        slots = np.flatnonzero((categories != UNCATEGORISED) & (categories < len(self.names)))
        return {int(self.memory.words["id"][slot]): self.names[categories[slot]] for slot in slots}

    def list_contexts(self, slot: int) -> Iterator[tuple[int, int, int, Floats]]:
        """Yield (side, neighbor's id, count, log weight by category) for each stored pair of a word."""
        for side in range(2):
            link = self.memory.words[slot]["head"][1 - side]
            while link != MISSING:
                pair, weights = self.memory.pairs[link], np.zeros(len(self.state.target))
                neighbor = int(pair["word"][side])
                seed_counts.add_context_weights(
                    self.state.counts, self.memory.payload, neighbor, side, 1.0, weights
                )
                yield side, int(self.memory.words[neighbor]["id"]), int(pair["count"]), weights
                link = pair["next"][1 - side]
