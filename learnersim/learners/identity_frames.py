"""Hewitt et al.'s identity frames: a word heard in the frame of a known word joins its category.

The count table has a row for each frame and one for each word's votes, both with a column per category.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.frames import IdentityFramesParams
from learnersim.core.learner import Evidence
from learnersim.core.model import UNCATEGORISED
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.jit import compile_subroutine, compile_without_allocation
from learnersim.kernels.frames import BOUNDARY, format_word, zip_member_rows
from learnersim.learners.count_learner import break_ties
from learnersim.learners.seeded import SeededLearner
from learnersim.memory.count_table import (
    COLUMN,
    FIRST,
    SECOND,
    CountArrays,
    add_count,
    advance_clock,
    find_row_maximum,
    find_row_start,
)
from learnersim.memory.hash_index import MISSING

VOTES = -1  # the row (word, VOTES) holds a word's votes
NO_CATEGORY = -2  # a frame encodes its neighbour's category c as NO_CATEGORY - 1 - c
LEVELS = ("lexical", "mixed", "abstract")  # by how many of a frame's two sides are categories
RECENT_VOTES = 500
EXPLAINED_FRAMES = 5  # per category
CELLS_PER_TOKEN = 5  # a vote and four frames

Frames = tuple[tuple[int, int], ...]


class Threshold(NamedTuple):
    """The conditions for accepting the most frequent category of a row."""

    min_count: float
    min_fraction: float  # of the row's sum


NO_THRESHOLD = Threshold(0.0, 0.0)


@compile_subroutine
def _find_majority_slot(cells: CountArrays, first: int, second: int, threshold: Threshold) -> int:
    """Return the slot of the row's most frequent category, or MISSING if it is below `threshold`."""
    slot, total = find_row_maximum(cells, find_row_start(cells, first, second))
    if slot == MISSING or cells.counts[slot] < max(threshold.min_count, threshold.min_fraction * total):
        return MISSING
    return slot


@compile_subroutine
def _get_word_category(cells: CountArrays, word: int, seed: int, threshold: Threshold) -> int:
    if seed != UNCATEGORISED:
        return seed
    slot = _find_majority_slot(cells, word, VOTES, threshold)
    return UNCATEGORISED if slot == MISSING else cells.keys[slot, COLUMN]


@compile_subroutine
def _build_frames(
    cells: CountArrays, words: Ints, seeds: Ints, token: int, span: Ints, promotion: Threshold
) -> Frames:
    """Return a token's four frames, from concrete to abstract. One that contains NO_CATEGORY is invalid."""
    left = right = BOUNDARY
    left_code = right_code = NO_CATEGORY
    if token > span[0]:
        left = words[token - 1]
        left_code -= 1 + _get_word_category(cells, left, seeds[token - 1], promotion)
    if token + 1 < span[1]:
        right = words[token + 1]
        right_code -= 1 + _get_word_category(cells, right, seeds[token + 1], promotion)
    if left == BOUNDARY and right == BOUNDARY:
        left = NO_CATEGORY
    return (left, right), (left_code, right), (left, right_code), (left_code, right_code)


@compile_subroutine
def _find_frame_slot(cells: CountArrays, frames: Frames, threshold: Threshold) -> tuple[int, int]:
    """Return the majority slot and the level of the most concrete frame that reaches `threshold`."""
    for first, second in frames:
        if first != NO_CATEGORY and second != NO_CATEGORY:
            slot = _find_majority_slot(cells, first, second, threshold)
            if slot != MISSING:
                return slot, (first < 0) + (second < 0)
    return MISSING, 0


@compile_without_allocation
def _update_state(
    cells: CountArrays,
    words: Ints,
    seeds: Ints,
    offsets: Ints,
    threshold: Threshold,
    promotion: Threshold,
    recent_votes: Floats,
) -> None:
    for utterance in range(len(offsets) - 1):
        for token in range(offsets[utterance], offsets[utterance + 1]):
            advance_clock(cells)
            frames = _build_frames(cells, words, seeds, token, offsets[utterance : utterance + 2], promotion)
            if seeds[token] == UNCATEGORISED:
                slot, level = _find_frame_slot(cells, frames, threshold)
                if slot != MISSING:
                    add_count(cells, words[token], VOTES, cells.keys[slot, COLUMN], 1.0)
                    for level_index in range(len(recent_votes)):
                        recent_votes[level_index] *= 1 - 1 / RECENT_VOTES
                    recent_votes[level] += 1
            category = _get_word_category(cells, words[token], seeds[token], promotion)
            for first, second in frames:
                if category != UNCATEGORISED and first != NO_CATEGORY and second != NO_CATEGORY:
                    add_count(cells, first, second, category, 1.0)


@compile_without_allocation
def _find_label_slots(
    cells: CountArrays,
    words: Ints,
    seeds: Ints,
    offsets: Ints,
    threshold: Threshold,
    promotion: Threshold,
    slots: Ints,
) -> None:
    """For each token that is not a seed word, write the slot whose column is its label, or MISSING."""
    for utterance in range(len(offsets) - 1):
        span = offsets[utterance : utterance + 2]
        for token in range(span[0], span[1]):
            if seeds[token] != UNCATEGORISED:
                continue
            slot = _find_majority_slot(cells, words[token], VOTES, NO_THRESHOLD)
            if slot == MISSING:
                frames = _build_frames(cells, words, seeds, token, span, promotion)
                slot = _find_frame_slot(cells, frames, threshold)[0]
                if slot == MISSING:
                    slot = _find_frame_slot(cells, frames, NO_THRESHOLD)[0]
            slots[token] = slot


class IdentityFrames(SeededLearner[IdentityFramesParams]):
    def _initialize_state(self) -> None:
        super()._initialize_state()
        self._frame_threshold = Threshold(float(self.params.frame_count), self.params.frame_purity)
        self._promotion_threshold = Threshold(float(self.params.votes), self.params.agreement)
        self._recent_votes = np.zeros(len(LEVELS))  # only for diagnostics: learning never reads it

    def _update_state(self, utterances: UtteranceBatch) -> None:
        words, seeds = utterances.ids, self._get_token_seeds(utterances)
        for start, stop in self.table.iterate_chunks(utterances.offsets, CELLS_PER_TOKEN):
            offsets = utterances.offsets[start : stop + 1]
            _update_state(
                self.table.cells,
                words,
                seeds,
                offsets,
                self._frame_threshold,
                self._promotion_threshold,
                self._recent_votes,
            )

    def _classify_tokens(self, utterances: UtteranceBatch) -> tuple[Ints, Ints]:
        """Return each token's label, and the slot that gave it; MISSING for a seed word or no label."""
        cells, seeds = self.table.cells, self._get_token_seeds(utterances)
        slots, thresholds = np.full(len(seeds), MISSING), (self._frame_threshold, self._promotion_threshold)
        _find_label_slots(cells, utterances.ids, seeds, utterances.offsets, *thresholds, slots)
        return np.where(slots == MISSING, seeds, cells.keys[slots, COLUMN]), slots

    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        return self._classify_tokens(utterances)[0]

    def _compute_row_probabilities(self, first: int, second: int) -> Floats:
        categories, counts = self.table.get_row(first, second)
        return np.bincount(categories, counts / counts.sum(), len(self.category_names))

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        labels, slots = self._classify_tokens(utterances)
        probabilities = (labels[:, None] == np.arange(len(self.category_names))).astype(float)
        for token in np.flatnonzero(slots != MISSING):
            key = self.table.cells.keys[slots[token]]
            probabilities[token] = self._compute_row_probabilities(key[FIRST], key[SECOND])
        return break_ties(probabilities, labels)

    def _format_frame_side(self, code: int) -> str:
        if code < NO_CATEGORY:
            return f"[{self.category_names[NO_CATEGORY - 1 - code]}]"
        return format_word(code, self._forms_by_id)

    def _list_learned_evidence(self, word_id: int) -> Iterable[Evidence]:
        """List the votes, and each category's top trusted frames. Which frames voted is not stored."""
        categories, vote_counts = self.table.get_row(word_id, VOTES)
        if not len(categories):
            return
        labels = np.array([c for c, word, _ in self._list_voted_words(NO_THRESHOLD) if word == word_id])
        probabilities = break_ties(self._compute_row_probabilities(word_id, VOTES)[None], labels)[0]
        first, second, frame_categories, counts = self._select_row_maxima(self._frame_threshold)
        for category, vote_count in zip(categories.tolist(), vote_counts.tolist(), strict=True):
            yield Evidence(category, probabilities[category], "(votes)", vote_count, vote_count)
            rows = np.flatnonzero((frame_categories == category) & (second != VOTES))
            for row in rows[np.argsort(-counts[rows], kind="stable")[:EXPLAINED_FRAMES]]:
                context = f"{self._format_frame_side(first[row])} _ {self._format_frame_side(second[row])}"
                weight = vote_count * counts[row] / counts[rows].sum()
                yield Evidence(category, probabilities[category], context, np.nan, weight)

    def _select_row_maxima(self, threshold: Threshold) -> tuple[Ints, Ints, Ints, Floats]:
        """Return the key and count of each row's maximum, where it reaches `threshold`."""
        first, second, category, counts = self.table.get_columns()
        slots, totals = self.table.find_row_maxima()
        best = slots[counts[slots] >= np.maximum(threshold.min_count, threshold.min_fraction * totals)]
        return first[best], second[best], category[best], counts[best]

    def _list_voted_words(self, threshold: Threshold) -> list[tuple[int, int, float]]:
        words, seconds, categories, counts = self._select_row_maxima(threshold)
        return zip_member_rows(
            categories[seconds == VOTES], words[seconds == VOTES], counts[seconds == VOTES]
        )

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        return self._list_voted_words(NO_THRESHOLD)

    def _compute_diagnostics(self) -> dict[str, float]:
        first, second, _, _ = self._select_row_maxima(self._frame_threshold)
        levels = ((first < 0).astype(int) + (second < 0))[second != VOTES]
        diagnostics = super()._compute_diagnostics() | {
            "promoted_words": len(self._list_voted_words(self._promotion_threshold))
        }
        for level, name in enumerate(LEVELS):
            diagnostics[f"{name}_frames"] = int((levels == level).sum())
            diagnostics[f"{name}_votes"] = float(self._recent_votes[level] / (self._recent_votes.sum() or 1))
        return diagnostics

    def _export_state(self) -> Mapping[str, Array]:
        return self.table.export_state() | {"recent": self._recent_votes}

    def _import_state(self, state: Mapping[str, Array]) -> None:
        super()._import_state(state)
        self._recent_votes = state["recent"]
