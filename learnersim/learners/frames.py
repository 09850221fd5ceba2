"""Frequent frames in one pass (Wang & Mintz 2008).

A frame is a row of the count table: the OWNER cell holds its activation, and the others link it to words.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import sqrt

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.frames import FramesParams
from learnersim.core.learner import Evidence
from learnersim.core.model import UNCATEGORISED
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import compute_word_id
from learnersim.jit import compile_subroutine, compile_without_allocation
from learnersim.kernels.frames import (
    BOUNDARY,
    CONTEXT_OFFSETS,
    CONTEXT_PATTERNS,
    FrameLinks,
    TopFrames,
    format_word,
    gather_neighbor_ids,
    zip_member_rows,
)
from learnersim.learners.count_learner import CountLearner
from learnersim.memory.count_table import (
    CLOCK,
    COLUMN,
    LIMIT,
    OWNER,
    SIZE,
    CountArrays,
    add_count,
    advance_clock,
    evict_cell,
    find_cell,
    select_victim,
)
from learnersim.memory.hash_index import MISSING

CELLS_PER_TOKEN = 2  # a frame and a link
MAX_INCREMENTAL_TOKENS = 256  # after a longer block, ranking all frames again is faster


@compile_subroutine
def _admit_frame(cells: CountArrays, frame_memory: int, total_decay: float) -> bool:
    """Return whether a new frame fits in `frame_memory`, after evicting one with an activation below 1."""
    frame_count, victim, min_count = 0, MISSING, np.inf
    for slot in range(cells.meta[SIZE]):
        if cells.keys[slot, COLUMN] == OWNER:
            frame_count += 1
            if cells.counts[slot] < min_count:
                victim, min_count = slot, cells.counts[slot]
    if frame_count >= frame_memory:
        if min_count >= total_decay + 1:
            return False
        evict_cell(cells, victim)
    return True


@compile_without_allocation
def _update_state(
    cells: CountArrays,
    firsts: Ints,
    seconds: Ints,
    words: Ints,
    boundaries: bool,
    frame_memory: int,
    decay: float,
    activations: Floats,
) -> float:
    """Write each token's frame activation, or -1. Return the highest count of an evicted frame, or -1."""
    max_evicted_count = -1.0
    for token in range(len(words)):
        first, second, word = firsts[token], seconds[token], words[token]
        activations[token] = -1.0
        if not boundaries and (first == BOUNDARY or second == BOUNDARY):
            continue
        # Decay is lazy: an activation is the stored count minus `total_decay`, which all frames share.
        total_decay = decay * cells.meta[CLOCK]
        advance_clock(cells)
        if find_cell(cells, first, second, word) == MISSING:
            is_new = find_cell(cells, first, second, OWNER) == MISSING
            if is_new and frame_memory and not _admit_frame(cells, frame_memory, total_decay):
                continue
            # Reserve both cells even for a stored frame, since the eviction may remove that frame.
            while cells.meta[SIZE] > 0 and cells.meta[SIZE] + CELLS_PER_TOKEN > cells.meta[LIMIT]:
                victim = select_victim(cells)
                if cells.keys[victim, COLUMN] == OWNER and cells.counts[victim] > max_evicted_count:
                    max_evicted_count = cells.counts[victim]
                evict_cell(cells, victim)
        initial_count = total_decay if find_cell(cells, first, second, OWNER) == MISSING else 0.0
        activation = cells.counts[add_count(cells, first, second, OWNER, initial_count + 1)] - total_decay
        link = add_count(cells, first, second, word, 1.0)
        cells.weights[link] = sqrt(cells.counts[link] * max(activation, 1.0))
        activations[token] = activation
    return max_evicted_count


class Frames(CountLearner[FramesParams]):
    def _initialize_state(self) -> None:
        super()._initialize_state()
        params = self.params
        self._decay = params.decay if params.frame_memory else 0.0
        # With any of these options, a token outside the top frames can change the categories too.
        self._is_incremental = not (
            params.frame_memory or params.recursive or params.merged_frames or params.generalize
        )
        self._top_frames: TopFrames | None = None  # a cache

    def _update_state(self, utterances: UtteranceBatch) -> None:
        params, words, offsets = self.params, utterances.ids, utterances.offsets
        first, second = gather_neighbor_ids(utterances, CONTEXT_OFFSETS[params.context])
        options = params.boundaries, params.frame_memory or 0, self._decay
        activations, max_evicted_count = np.empty(len(words)), -1.0
        for start, stop in self.table.iterate_chunks(offsets, CELLS_PER_TOKEN):
            chunk = slice(offsets[start], offsets[stop])
            evicted_count = _update_state(
                self.table.cells, first[chunk], second[chunk], words[chunk], *options, activations[chunk]
            )
            max_evicted_count = max(max_evicted_count, evicted_count)
        top_frames = self._top_frames
        if (
            top_frames is None
            or not self._is_incremental
            or len(words) > MAX_INCREMENTAL_TOKENS
            or max_evicted_count >= top_frames.min_count
        ):
            self._top_frames = None
        elif max(counts := activations.tolist()) >= top_frames.min_count:
            frames = zip(first.tolist(), second.tolist(), counts, strict=True)
            top_frames.update_counts(
                [frame for frame in frames if frame[2] >= top_frames.min_count],
                dict(zip(utterances.form_ids.tolist(), utterances.vocabulary, strict=True)),
            )

    def _get_links(self) -> FrameLinks:
        first, second, words, counts = self.table.get_columns()
        slots = np.flatnonzero(words != OWNER)
        return FrameLinks(first[slots], second[slots], words[slots], counts[slots])

    def _get_top_frames(self) -> TopFrames:
        if self._top_frames is None:
            first, second, columns, counts = self.table.get_columns()
            slots = np.flatnonzero(columns == OWNER)
            frames = first[slots], second[slots], counts[slots] - self._decay * self.table.clock
            self._top_frames = TopFrames(frames, self._get_links(), self._forms_by_id, self.params)
        return self._top_frames

    @property
    def category_names(self) -> Sequence[str]:
        self._flush_queue()
        return list(self._get_top_frames().names)

    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        return self._get_top_frames().compute_labels(utterances)

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        return self._get_top_frames().compute_probabilities(utterances)

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        return zip_member_rows(*self._get_top_frames().count_members(self._get_links()))

    def _list_evidence(self, word: str) -> Iterable[Evidence]:
        """List the top frames that contain `word`. The weight of each is the word's count in it."""
        links = self._get_links()
        first, second, _, counts = (column[links.words == compute_word_id(word)] for column in links)
        categories = self._get_top_frames().look_up_categories(first, second)
        mask = categories != UNCATEGORISED
        totals, pattern = np.bincount(categories[mask], counts[mask]), CONTEXT_PATTERNS[self.params.context]
        rows = zip(*(column[mask].tolist() for column in (categories, counts, first, second)), strict=True)
        for category, count, *frame in rows:
            context = pattern.format(*(format_word(word_id, self._forms_by_id) for word_id in frame))
            yield Evidence(category, totals[category] / totals.sum(), context, count, count)

    def _compute_diagnostics(self) -> dict[str, float]:
        return super()._compute_diagnostics() | {"frames": int((self.table.get_columns()[2] == OWNER).sum())}

    def _set_capacity(self, limit: int | None) -> None:
        super()._set_capacity(limit)
        self._top_frames = None

    def _import_state(self, state: Mapping[str, Array]) -> None:
        super()._import_state(state)
        self._top_frames = None
