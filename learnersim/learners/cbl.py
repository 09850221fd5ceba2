"""The chunk-based learner of McCauley & Christiansen (2019)."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import accumulate
from random import Random
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array
from learnersim.core.catalog.language_models import CBL_CAPABILITIES, CblParams
from learnersim.core.prediction import BEAM_WIDTH
from learnersim.core.utterance import UtteranceLike, as_utterance
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import compute_word_id
from learnersim.learners.cbl_memory import (
    CELLS_PER_TOKEN,
    CHUNK_COUNT,
    FIELD_COUNT,
    JOIN_COUNT,
    NO_UNIT,
    ChunkMemory,
    extend_chunk_id,
    get_field,
    learn_chunks,
    shrink_memory,
)
from learnersim.learners.sequence_learner import SequenceLearner
from learnersim.memory.bigram_table import BOUNDARY_ID


class Chunk(NamedTuple):
    id: int
    words: tuple[str, ...]


class ChunkBasedLearner(SequenceLearner[CblParams]):
    @property
    def capabilities(self) -> frozenset[str]:
        return CBL_CAPABILITIES

    def split_into_chunks(self, utterance: UtteranceLike) -> list[tuple[str, ...]]:
        """Cut an utterance from the left into the longest stored chunks, or else single words.

        Parameters
        ----------
        utterance : str, list of str or Utterance

        Returns
        -------
        list of tuple of str

        Examples
        --------
        >>> import learnersim as ls
        >>> ls.model("cbl").fit(["the dog"] * 3).split_into_chunks("see the dog")
        [('see',), ('the', 'dog')]
        """
        return [chunk.words for chunk in self._split_words(as_utterance(utterance).words)]

    def reproduce_utterance(self, utterance: UtteranceLike, seed: int | None = None) -> list[str]:
        """Order the bag of an utterance's chunks: the published production task.

        The chunks carry part of the target's word order, so this is easier than `order_words`.

        Parameters
        ----------
        utterance : str, list of str or Utterance
        seed : int, optional
            For the ties. By default it is the learner's seed.

        Returns
        -------
        list of str

        Examples
        --------
        >>> import learnersim as ls
        >>> ls.model("cbl").fit(["the dog"] * 3).reproduce_utterance("the dog runs")
        ['the', 'dog', 'runs']
        """
        chunks = self._split_words(as_utterance(utterance).words)
        return self._order_chunks(chunks, self.params.seed if seed is None else seed)

    def _order_bags(self, bags: Sequence[Sequence[str]]) -> list[list[str]]:
        distinct_bags = dict.fromkeys(map(tuple, bags))
        orders = {bag: self._order_chunks(self._cover_bag(bag), self.params.seed) for bag in distinct_bags}
        return [list(orders[tuple(bag)]) for bag in bags]

    def _get_field(self, left: int, right: int, column: int) -> float:
        return get_field(self.table.cells, self._fields, left, right, column)

    def _split_words(self, words: Sequence[str]) -> list[Chunk]:
        self._flush_queue()
        chunks = []
        while words:
            ids = list(accumulate(map(compute_word_id, words), extend_chunk_id))
            stored = (n for n in range(len(ids), 1, -1) if self._get_field(NO_UNIT, ids[n - 1], CHUNK_COUNT))
            length = next(stored, 1)
            chunks.append(Chunk(ids[length - 1], tuple(words[:length])))
            words = words[length:]
        return chunks

    def _cover_bag(self, words: Sequence[str]) -> list[Chunk]:
        """Partition `words` into stored chunks, taking the longest and then the most frequent first."""
        ids, indices = list(map(compute_word_id, words)), range(len(words))
        successors = [
            [j for j in indices if j != i and self._get_field(ids[i], ids[j], JOIN_COUNT)] for i in indices
        ]
        paths: list[tuple[int, tuple[int, ...]]] = [(ids[i], (i,)) for i in indices]
        candidates = [(0.0, *path) for path in paths]
        while paths := [
            (extend_chunk_id(chunk_id, ids[j]), (*path, j))
            for chunk_id, path in paths[:BEAM_WIDTH]
            for j in successors[path[-1]]
            if j not in path
        ]:
            counts = (self._get_field(NO_UNIT, chunk_id, CHUNK_COUNT) for chunk_id, _ in paths)
            candidates += [(count, *path) for count, path in zip(counts, paths, strict=True) if count]
        chunks, unused = [], set(indices)
        for _, chunk_id, path in sorted(candidates, key=lambda item: (-len(item[2]), -item[0])):
            if unused.issuperset(path):
                unused.difference_update(path)
                chunks.append(Chunk(chunk_id, tuple(words[i] for i in path)))
        return chunks

    def _compute_backward_probability(self, left: int, right: int) -> float:
        pair_count = self._get_field(left, right, CHUNK_COUNT)
        return pair_count and pair_count / max(self._get_field(NO_UNIT, right, CHUNK_COUNT), pair_count)

    def _order_chunks(self, chunks: Sequence[Chunk], seed: int) -> list[str]:
        bag, previous = sorted(chunks), BOUNDARY_ID
        # Ties depend on the seed and the bag alone, so a query keeps no random state.
        rng = Random(reduce(extend_chunk_id, (chunk.id for chunk in bag), seed))
        words: list[str] = []
        while bag:
            probabilities = [self._compute_backward_probability(previous, chunk.id) for chunk in bag]
            maximum = max(probabilities)
            best = [index for index, probability in enumerate(probabilities) if probability == maximum]
            previous, chunk_words = bag.pop(rng.choice(best))
            words += chunk_words
        return words

    def _initialize_state(self) -> None:
        super()._initialize_state()
        self._fields, self._mean_terms = np.zeros((0, FIELD_COUNT)), np.zeros(2)

    def _prepare_memory(self) -> ChunkMemory:
        """Give `_fields` a row per slot of the table, whose capacity may have changed."""
        if len(self._fields) != (capacity := len(self.table.cells.counts)):
            self._fields = np.pad(self._fields[: len(self.table)], ((0, capacity - len(self.table)), (0, 0)))
        return ChunkMemory(self.table.cells, self._fields, self._mean_terms)

    def _update_state(self, utterances: UtteranceBatch) -> None:
        ids, offsets = utterances.ids, utterances.offsets
        for start, stop in self.table.iterate_chunks(offsets, CELLS_PER_TOKEN):
            learn_chunks(self._prepare_memory(), ids, offsets[start : stop + 1])

    def _set_capacity(self, limit: int | None) -> None:
        if limit is not None:
            shrink_memory(self._prepare_memory(), limit)
        super()._set_capacity(limit)

    def _export_state(self) -> Mapping[str, Array]:
        return {
            **super()._export_state(),
            "fields": self._fields[: len(self.table)],
            "mean_terms": self._mean_terms,
        }

    def _import_state(self, state: Mapping[str, Array]) -> None:
        super()._import_state(state)
        self._fields, self._mean_terms = state["fields"], state["mean_terms"]
