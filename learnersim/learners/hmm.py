"""A sentence-type hidden Markov model that learns from stored word pairs."""

from collections.abc import Iterable, Mapping

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.pairs import OnlineHmmParams
from learnersim.core.model import UNCATEGORISED
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.learners import hmm_grouping, hmm_updates
from learnersim.learners.hmm_decoding import create_trellis, decode_utterances
from learnersim.learners.hmm_state import CANDIDATE, CONFIRMED, PAYLOAD_WIDTH, POOLED, SHARE, HmmState
from learnersim.learners.predictive import PredictiveLearner
from learnersim.memory.bigram_table import CLOCK, HISTORY_LENGTH, PAIRS, WORDS

TYPE_WEIGHT = 0.5  # of the type-specific likelihood; the rest is pooled, which smooths it
GROUPING_GROWTH = 0.3  # states are regrouped when the words heard have grown by this share,
MAX_GROUPING_INTERVAL = 6_000  # or by this many


class OnlineHmm(PredictiveLearner[OnlineHmmParams]):
    _payload_width = PAYLOAD_WIDTH

    @property
    def cues(self) -> frozenset[str]:
        return frozenset() if self.params.sentence_types == "none" else frozenset({"sentence_types"})

    def _import_state(self, state: Mapping[str, Array]) -> None:
        if "state_category" not in state:
            state = self._add_hmm_arrays(state)
        self._next_grouping = int(state["next_grouping"])
        super()._import_state(state)

    def _add_hmm_arrays(self, state: Mapping[str, Array]) -> dict[str, Array]:
        """Complete a table with one class per word: a new one, or one of format 1. A class is a category."""
        states, state_count = state["word_category"].copy(), self.params.state_count
        states[0] = state_count
        return {
            **state,
            "word_category": states,
            "pair_category": states[state["pair_word"]],
            "pair_history": np.zeros((len(state["pair_word"]), HISTORY_LENGTH), np.int16),
            "state_category": np.arange(state_count) % self.params.categories,
            "next_grouping": np.array(0),
        }

    def _export_state(self) -> Mapping[str, Array]:
        memory = self._exchange.memory
        return {
            **super()._export_state(),
            "pair_category": memory.pairs["category"][: memory.counters[PAIRS]],
            "pair_history": memory.pairs["history"][: memory.counters[PAIRS]],
            "state_category": self._hmm.categories,
            "next_grouping": np.array(self._next_grouping),
        }

    def _rebuild_caches(self, state: Mapping[str, Array]) -> None:
        params, size = self.params, self.params.state_count + 1
        counts, totals, neighbours, loops = (
            np.zeros((POOLED + 1, *shape), np.int64) for shape in ((2, size, size), (2, size), (2, size), ())
        )
        pooled = self._exchange.table._replace(counts=counts[POOLED], totals=totals[POOLED])
        self._exchange = self._exchange._replace(table=pooled)
        pairs = self._exchange.memory.pairs[: len(state["pair_category"])]
        pairs["category"], pairs["history"] = state["pair_category"], state["pair_history"]
        self._hmm = HmmState(
            self._exchange,
            counts,
            totals,
            neighbours,
            loops,
            np.zeros((4, 2 * size)),
            np.array(state["state_category"], np.int64),
            TYPE_WEIGHT * (params.sentence_types in ("transitions", "both")),
            TYPE_WEIGHT * (params.sentence_types in ("emissions", "both")),
            params.ambiguity,
        )
        hmm_updates.rebuild_caches(self._hmm)

    def _update_state(self, utterances: UtteranceBatch) -> None:
        self._reserve_slots(utterances)
        ids, offsets, start = utterances.ids, utterances.offsets, 0
        initial_clock = int(self._exchange.memory.counters[CLOCK])
        while start < len(utterances):
            stop = int(offsets.searchsorted(self._next_grouping - initial_clock))
            stop = min(max(stop, start + 1), len(utterances))
            types = utterances.sentence_types[start:stop]
            hmm_updates.update_state(self._hmm, ids, offsets[start : stop + 1], types)
            if (clock := initial_clock + int(offsets[stop])) >= self._next_grouping:
                self.group_states()
                self._next_grouping = clock + min(int(GROUPING_GROWTH * clock), MAX_GROUPING_INTERVAL)
            start = stop
        self._invalidate_views()

    def group_states(self) -> None:
        """Regroup the states into categories."""
        if self.params.state_count > self.params.categories:
            categories = self._hmm.categories
            categories[:] = hmm_grouping.group_states(
                self._hmm.counts[POOLED, 0], categories, self.params.categories
            )

    def _shrink_table(self, limit: int) -> None:
        hmm_updates.shrink_table(
            self._hmm._replace(exchange=self._exchange._replace(limit=max(limit, 1))), limit
        )

    def _consolidate_memory(self) -> None:
        self.reassign_words()

    def reassign_words(self, replay: UtteranceBatch | None = None) -> int:
        """Reassign every word, regroup the states, and return how many words moved.

        `replay` is speech whose pairs are all stored; its tokens are first used to test second states.
        """
        if replay is not None:
            hmm_updates.replay_tokens(self._hmm, replay.ids, replay.offsets)
        change_count = hmm_updates.reassign_all_words(self._hmm)
        self.group_states()
        self._invalidate_views()
        return change_count

    def _decode_batch(self, utterances: UtteranceBatch, posterior_rows: int) -> tuple[Ints, Floats]:
        labels = np.full(len(utterances.token_indices), UNCATEGORISED, np.int32)
        posteriors = np.zeros((posterior_rows, self.params.categories))
        if self._exchange.memory.counters[WORDS] > 1:
            longest = len(labels) if len(utterances) == 1 else int(utterances.lengths.max())
            trellis = create_trellis(longest, len(self._hmm.categories), len(labels))
            columns = utterances.ids, utterances.offsets, utterances.sentence_types
            decode_utterances(self._hmm, trellis, *columns, labels, posteriors)
        return labels, posteriors

    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        return self._decode_batch(utterances, 1)[0]

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        return self._decode_batch(utterances, len(utterances.token_indices))[1]

    def _get_class_categories(self) -> Ints:
        return self._hmm.categories

    def _get_category_shares(self, slot: int) -> dict[int, float]:
        memory, categories = self._exchange.memory, self._hmm.categories
        candidate, share, confirmed = memory.payload[slot, [CANDIDATE, SHARE, CONFIRMED]].tolist()
        first, second = categories[[memory.words["category"][slot], int(candidate)]].tolist()
        share *= confirmed * self.params.ambiguity
        return {first: 1 - share, second: share} if share and first != second else {first: 1.0}

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        memory = self._exchange.memory
        words = memory.words[: memory.counters[WORDS]]
        categories = np.append(self._hmm.categories, UNCATEGORISED)[words["category"]]
        columns = categories.tolist(), words["id"].tolist(), words["count"].tolist()
        ambiguous = set(np.flatnonzero(memory.payload[: len(words), CONFIRMED]).tolist())
        for slot, (category, word_id, count) in enumerate(zip(*columns, strict=True)):
            if slot in ambiguous:
                yield from ((c, word_id, count * p) for c, p in self._get_category_shares(slot).items())
            elif slot:
                yield category, word_id, count
