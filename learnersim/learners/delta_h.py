"""Chrupała & Alishahi's incremental clustering of tokens by the minimum increase in entropy.

A row of the count table is a feature's value, such as the two preceding words; its columns are classes. One
more row holds the class sizes.
"""

from collections.abc import Iterable, Mapping
from math import log

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.frames import DeltaHParams
from learnersim.core.learner import Evidence
from learnersim.core.model import UNCATEGORISED
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import compute_word_id
from learnersim.jit import compile_subroutine, compile_without_allocation
from learnersim.kernels.frames import BOUNDARY, gather_neighbor_ids, hash_pairs, zip_member_rows
from learnersim.learners.count_learner import CountLearner, break_ties
from learnersim.memory.count_table import (
    COLUMN,
    NEXT,
    CountArrays,
    add_count,
    advance_clock,
    find_row_start,
    get_count,
)
from learnersim.memory.hash_index import MISSING

WORD = 0  # the first feature is the token's own word
SIZES = -1  # the row (SIZES, SIZES)
TIE_TOLERANCE = 1e-7  # absorbs rounding errors in comparisons
EXPLAINED_CLASSES = 10
#: How each context feature is displayed; "*" is any word.
_PATTERNS = {"pairs": ("{} _", "_ {}"), "words": ("{} * _", "{} _", "_ {}", "_ * {}")}


@compile_subroutine
def _compute_x_log_x_step(count: float) -> float:
    """Return the increase in n log n from n = `count` to `count` + 1."""
    return log(count + 1) + count * log(1 + 1 / count) if count else 0.0


@compile_subroutine
def _compute_entropy_increase(cells: CountArrays, values: Ints, category: int) -> float:
    """Return N times the increase in H(class) + sum of H(feature | class), relative to a new class."""
    size = get_count(cells, SIZES, SIZES, category)
    if not size:
        return np.inf  # the class's size was evicted
    increase = (len(values) - 1) * _compute_x_log_x_step(size)
    for feature in range(len(values)):
        increase -= _compute_x_log_x_step(get_count(cells, feature, values[feature], category))
    return increase


@compile_subroutine
def _find_best_class(cells: CountArrays, values: Ints, cursors: Ints) -> tuple[int, float]:
    """Return the best class in the token's two shortest rows (the oldest on a tie), and its increase.

    A class that lacks two of the features is always worse than a new one, so learning is exact.
    """
    for feature in range(len(values)):
        cursors[feature] = find_row_start(cells, feature, values[feature])
    best, min_increase, searched_count = UNCATEGORISED, np.inf, 0
    while searched_count < 2:  # advance all cursors together; search the first two rows that end
        for feature in range(len(values)):
            if cursors[feature] >= 0:
                cursors[feature] = cells.keys[cursors[feature], NEXT]
            elif cursors[feature] == MISSING and searched_count < 2:
                cursors[feature], searched_count = MISSING - 1, searched_count + 1
                slot = find_row_start(cells, feature, values[feature])
                while slot != MISSING:
                    category = cells.keys[slot, COLUMN]
                    increase = _compute_entropy_increase(cells, values, category)
                    if increase < min_increase - TIE_TOLERANCE or (
                        increase < min_increase + TIE_TOLERANCE and category < best
                    ):
                        best, min_increase = category, increase
                    slot = cells.keys[slot, NEXT]
                if min_increase < -TIE_TOLERANCE:  # no class outside this row can fall below zero
                    return best, min_increase
    return best, min_increase


@compile_without_allocation
def _update_state(cells: CountArrays, features: Ints, next_class: int, cursors: Ints) -> int:
    for token in range(len(features)):
        values = features[token]
        advance_clock(cells)
        category, increase = _find_best_class(cells, values, cursors)
        if increase > TIE_TOLERANCE:
            category, next_class = next_class, next_class + 1
        add_count(cells, SIZES, SIZES, category, 1.0)
        for feature in range(len(values)):
            add_count(cells, feature, values[feature], category, 1.0)
    return next_class


@compile_without_allocation
def _compute_labels(cells: CountArrays, features: Ints, cursors: Ints, labels: Ints) -> None:
    for token in range(len(features)):
        labels[token] = _find_best_class(cells, features[token], cursors)[0]


def _invert_pair_hash(value: int, word_ids: Ints) -> list[int]:
    """Return the two of the sorted `word_ids` that `hash_pairs` maps to `value`, or MISSING twice."""
    seconds = value - hash_pairs(word_ids, np.zeros_like(word_ids))
    matches = np.flatnonzero(word_ids.take(word_ids.searchsorted(seconds), mode="clip") == seconds)
    return [word_ids[matches[0]], seconds[matches[0]]] if len(matches) else [MISSING, MISSING]


class DeltaH(CountLearner[DeltaHParams]):
    def _initialize_state(self) -> None:
        super()._initialize_state()
        self._next_class = 0

    def _extract_features(self, utterances: UtteranceBatch) -> Ints:
        """Return the array [token, feature] of feature values."""
        neighbors = gather_neighbor_ids(utterances, (-2, -1, 1, 2))
        if self.params.context == "pairs":
            neighbors = [hash_pairs(*neighbors[:2]), hash_pairs(*neighbors[2:])]
        return np.column_stack([utterances.ids, *neighbors])

    def _update_state(self, utterances: UtteranceBatch) -> None:
        features = self._extract_features(utterances)
        cursors = np.empty_like(features[0])
        for start, stop in self.table.iterate_chunks(utterances.offsets, len(cursors) + 1):
            chunk = features[utterances.offsets[start] : utterances.offsets[stop]]
            self._next_class = _update_state(self.table.cells, chunk, self._next_class, cursors)

    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        features = self._extract_features(utterances)
        labels = np.empty(len(features), np.int32)
        _compute_labels(self.table.cells, features, np.empty_like(features[0]), labels)
        return labels

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        """Normalise exp(-entropy increase) over the classes that labelling searches, and a new class."""
        features, labels = self._extract_features(utterances), self._compute_labels(utterances)
        classes, sizes = self.table.get_row(SIZES, SIZES)
        probabilities = np.zeros((len(features), self._next_class))
        compute_steps = np.vectorize(_compute_x_log_x_step, otypes=[float])
        for token, values in enumerate(features.tolist()):
            rows = [self.table.get_row(feature, value) for feature, value in enumerate(values)]
            searched_rows = sorted((columns for columns, _ in rows), key=len)[:2]
            mask = np.isin(classes, np.concatenate(searched_rows))
            increases = (len(values) - 1) * compute_steps(sizes[mask])
            for columns, counts in rows:
                increases -= compute_steps(np.bincount(columns, counts, self._next_class)[classes[mask]])
            scores = np.exp(-increases)
            probabilities[token, classes[mask]] = scores / (scores.sum() + 1)
        return break_ties(probabilities, labels)

    def _list_evidence(self, word: str) -> Iterable[Evidence]:
        """List the context features of the word's largest classes.

        A class varies in one feature at most, so the word's count in a context is the smaller of the two.
        """
        classes, word_counts = self.table.get_row(WORD, compute_word_id(word))
        mask = np.isin(classes, self.table.get_row(SIZES, SIZES)[0])
        classes, word_counts = classes[mask], word_counts[mask]
        features, values, columns, counts = self.table.get_columns()
        forms_by_id = self._get_stored_forms() | {BOUNDARY: "#"}
        word_ids = np.array(sorted(forms_by_id), np.int64)
        for index in np.lexsort((classes, -word_counts))[:EXPLAINED_CLASSES]:
            category, word_count = int(classes[index]), word_counts[index]
            rows = []
            for slot in np.flatnonzero((columns == category) & (features > WORD)):
                ids = (
                    _invert_pair_hash(values[slot], word_ids)
                    if self.params.context == "pairs"
                    else [values[slot]]
                )
                text = " ".join(forms_by_id.get(word_id, "?") for word_id in ids)
                context = _PATTERNS[self.params.context][features[slot] - 1].format(text)
                rows.append((context, min(counts[slot], word_count)))
            for context, count in rows or [("", word_count)]:
                yield Evidence(category, word_count / word_counts.sum(), context, count, count)

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        features, words, categories, counts = self.table.get_columns()
        mask = (features == WORD) & np.isin(categories, categories[features == SIZES])
        return zip_member_rows(categories[mask], words[mask], counts[mask])

    def _compute_diagnostics(self) -> dict[str, float]:
        return super()._compute_diagnostics() | {"classes": int((self.table.get_columns()[0] == SIZES).sum())}

    def _export_state(self) -> Mapping[str, Array]:
        return self.table.export_state() | {"classes_made": np.array(self._next_class)}

    def _import_state(self, state: Mapping[str, Array]) -> None:
        super()._import_state(state)
        self._next_class = int(state["classes_made"])
