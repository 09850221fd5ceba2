"""The base class of the learners that store word pairs."""

from collections.abc import Iterable, Mapping

import numpy as np

from learnersim.core.arrays import Array, Ints
from learnersim.core.catalog.pairs import PairLearnerParams
from learnersim.core.learner import Learner
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.class_prior import create_class_prior
from learnersim.kernels.exchange import create_class_pairs, scale_counts
from learnersim.learners import online_exchange
from learnersim.memory.bigram_table import (
    FORGOTTEN,
    PAIRS,
    WORDS,
    create_bigram_table,
    create_empty_state,
    export_table,
)
from learnersim.memory.count_table import FIRST_CAPACITY, UNLIMITED
from learnersim.memory.eviction import RULES


class PairLearner[P: PairLearnerParams](Learner[P]):
    """Stores word pairs and a class per word. A subclass may add state and its own compiled loop."""

    @property
    def _payload_width(self) -> int:
        """The number of columns of `BigramTable.payload`."""
        return 0

    def _initialize_state(self) -> None:
        self._import_state(create_empty_state(self.params.class_count))

    def _import_state(self, state: Mapping[str, Array]) -> None:
        self._allocate_table(state, self.budget)

    def _allocate_table(self, state: Mapping[str, Array], limit: int | None, spare_slots: int = 0) -> None:
        """Load `state` into new arrays, with `spare_slots` more as far as `limit` allows."""
        params, limit = self.params, UNLIMITED if limit is None else limit
        required_slots = len(state["word_id"]) + len(state["pair_count"]) + spare_slots
        self._exchange = online_exchange.ExchangeState(
            create_bigram_table(
                min(limit, max(FIRST_CAPACITY, 2 * required_slots)), state, self._payload_width
            ),
            create_class_pairs(params.class_count),
            create_class_prior(params.class_count, params.size_prior, params.endings),
            limit,
            RULES.index(params.forgetting),
            params.seed,
            params.count_exponent,
            scale_counts(np.arange(1024), params.count_exponent),
            params.refile_growth,
        )
        self._rebuild_caches(state)
        self._invalidate_views()

    def _rebuild_caches(self, state: Mapping[str, Array]) -> None:
        online_exchange.rebuild_caches(self._exchange)

    def _shrink_table(self, limit: int) -> None:
        online_exchange.shrink_table(self._exchange._replace(limit=max(limit, 1)), limit)

    def _invalidate_views(self) -> None:
        """Invalidate what was derived from the table."""

    def _reserve_slots(self, utterances: UtteranceBatch) -> None:
        """Grow the arrays for `utterances`, since a kernel cannot."""
        memory, limit = self._exchange.memory, self._exchange.limit
        spare_slots = 2 * len(utterances.token_indices) + len(utterances)
        if len(memory.pairs) < min(limit, self._count_traces() + spare_slots):
            self._allocate_table(self._export_state(), limit, spare_slots)

    def _update_state(self, utterances: UtteranceBatch) -> None:
        self._reserve_slots(utterances)
        online_exchange.update_state(
            self._exchange, utterances.ids, utterances.offsets, utterances.sentence_types
        )
        self._invalidate_views()

    def _set_capacity(self, limit: int | None) -> None:
        if limit is not None:
            self._shrink_table(limit)
        self._allocate_table(self._export_state(), limit)

    def _consolidate_memory(self) -> None:
        online_exchange.reassign_all_classes(self._exchange)
        self._invalidate_views()

    def _export_state(self) -> Mapping[str, Array]:
        return export_table(self._exchange.memory)

    def _count_traces(self) -> int:
        counters = self._exchange.memory.counters
        return int(counters[WORDS] - 1 + counters[PAIRS])

    def _compute_diagnostics(self) -> dict[str, float]:
        forgotten = int(self._exchange.memory.counters[FORGOTTEN])
        return {"traces": self._count_traces(), "forgotten": forgotten, "bytes": self._count_bytes()}

    def _get_stored_ids(self) -> Ints:
        memory = self._exchange.memory
        return memory.words["id"][1 : memory.counters[WORDS]]

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        memory = self._exchange.memory
        words = memory.words[1 : memory.counters[WORDS]]
        return zip(*(words[field].tolist() for field in ("category", "id", "count")), strict=True)
