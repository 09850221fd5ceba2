"""Brusini et al.'s semantic seed model: a context predicts its most frequent filler.

A row of the count table is a context of two words or one. Its columns are ordinary words and seed categories.
"""

from collections.abc import Iterable

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.frames import SeedContextsParams
from learnersim.core.learner import Evidence
from learnersim.core.model import UNCATEGORISED
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.jit import compile_without_allocation
from learnersim.kernels.arrays import look_up_values
from learnersim.kernels.frames import (
    BOUNDARY,
    CONTEXT_OFFSETS,
    format_word,
    gather_neighbor_ids,
    hash_pairs,
    sum_by_pair,
    zip_member_rows,
)
from learnersim.learners.count_learner import break_ties
from learnersim.learners.seeded import SeededLearner
from learnersim.memory.count_table import CountArrays, add_count, advance_clock

UNIGRAM = -1  # the row (word, UNIGRAM) is a one-word context
CATEGORY = -2  # the column of category c is CATEGORY - c
CELLS_PER_TOKEN = 2
#: The offsets of the back-off neighbour (near) and of the other context word (far).
_NEIGHBOR_OFFSETS = {
    "left": CONTEXT_OFFSETS["front"][::-1],
    "right": CONTEXT_OFFSETS["back"],
    "framing": CONTEXT_OFFSETS["frame"],
}
_PATTERNS = {"left": "{1} {0} _", "right": "_ {0} {1}", "framing": "{0} _ {1}"}  # of (near, far)


@compile_without_allocation
def _update_state(cells: CountArrays, near_ids: Ints, far_ids: Ints, fillers: Ints) -> None:
    for token in range(len(fillers)):
        advance_clock(cells)
        if near_ids[token] != BOUNDARY or far_ids[token] != BOUNDARY:
            add_count(cells, near_ids[token], far_ids[token], fillers[token], 1.0)
        if near_ids[token] != BOUNDARY:
            add_count(cells, near_ids[token], UNIGRAM, fillers[token], 1.0)


class SeedContexts(SeededLearner[SeedContextsParams]):
    def _update_state(self, utterances: UtteranceBatch) -> None:
        near, far = gather_neighbor_ids(utterances, _NEIGHBOR_OFFSETS[self.params.context])
        seeds = self._get_token_seeds(utterances)
        fillers = np.where(seeds == UNCATEGORISED, utterances.ids, CATEGORY - seeds)
        for start, stop in self.table.iterate_chunks(utterances.offsets, CELLS_PER_TOKEN):
            chunk = slice(utterances.offsets[start], utterances.offsets[stop])
            _update_state(self.table.cells, near[chunk], far[chunk], fillers[chunk])

    def _predict_categories(self, contexts: Ints, default: int | Ints) -> Ints:
        """Return each context's category; UNCATEGORISED if its top filler is a word; `default` if absent."""
        near, far, fillers, _ = self.table.get_columns()
        slots, _ = self.table.find_row_maxima()
        categories = np.maximum(CATEGORY - fillers[slots], UNCATEGORISED)
        return look_up_values(hash_pairs(near, far)[slots], categories, contexts, default)

    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        near, far = gather_neighbor_ids(utterances, _NEIGHBOR_OFFSETS[self.params.context])
        backoff_labels = self._predict_categories(hash_pairs(near, np.full_like(far, UNIGRAM)), UNCATEGORISED)
        seeds = self._get_token_seeds(utterances)
        return np.where(
            seeds == UNCATEGORISED, self._predict_categories(hash_pairs(near, far), backoff_labels), seeds
        )

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        near, far, fillers, counts = self.table.get_columns()
        categories = self._predict_categories(hash_pairs(near, far), UNCATEGORISED)
        mask = (categories != UNCATEGORISED) & (far != UNIGRAM) & (fillers > 0)
        return zip_member_rows(*sum_by_pair(categories[mask], fillers[mask], counts[mask]))

    def _compute_context_probabilities(self, near: int, far: int) -> Floats:
        """Return each category's share of the fillers of a context, or of its back-off context."""
        fillers, counts = self.table.get_row(near, far)
        if not len(fillers):
            fillers, counts = self.table.get_row(near, UNIGRAM)
        mask = fillers <= CATEGORY
        return np.bincount(CATEGORY - fillers[mask], counts[mask], len(self.category_names)) / counts.sum()

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        near, far = gather_neighbor_ids(utterances, _NEIGHBOR_OFFSETS[self.params.context])
        labels, seeds = self._compute_labels(utterances), self._get_token_seeds(utterances)
        probabilities = (seeds[:, None] == np.arange(len(self.category_names))).astype(float)
        for token in np.flatnonzero(labels != seeds):
            probabilities[token] = self._compute_context_probabilities(near[token], far[token])
        return break_ties(probabilities, labels)

    def _list_learned_evidence(self, word_id: int) -> Iterable[Evidence]:
        """List the word's contexts that predict a category. The weight is count times that probability."""
        near, far, fillers, counts = self.table.get_columns()
        near, far, counts = (
            column[(fillers == word_id) & (far != UNIGRAM)] for column in (near, far, counts)
        )
        categories = self._predict_categories(hash_pairs(near, far), UNCATEGORISED)
        for index in np.flatnonzero(categories != UNCATEGORISED):
            category, count, frame = int(categories[index]), counts[index], (near[index], far[index])
            context = _PATTERNS[self.params.context].format(
                *(format_word(w, self._forms_by_id) for w in frame)
            )
            weight = count * self._compute_context_probabilities(*frame)[category]
            yield Evidence(
                category, counts[categories == category].sum() / counts.sum(), context, count, weight
            )
