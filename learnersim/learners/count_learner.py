"""The base class of the learners whose traces are the cells of one CountTable."""

from collections.abc import Mapping

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.learner import Learner
from learnersim.core.model import UNCATEGORISED
from learnersim.core.params import LearnerParams
from learnersim.memory.count_table import CountTable


def break_ties(probabilities: Floats, labels: Ints) -> Floats:
    """Lower each probability that ties with its row's label, by a rounding error, so that argmax agrees."""
    rows = np.flatnonzero(labels != UNCATEGORISED)
    maxima = np.zeros((len(labels), 1))
    maxima[rows, 0] = probabilities[rows, labels[rows]]
    is_tied = np.isclose(probabilities, maxima, rtol=1e-6, atol=0)
    is_tied[rows, labels[rows]] = False
    return np.where(is_tied, np.nextafter(maxima, 0), probabilities)


class CountLearner[P: LearnerParams](Learner[P]):
    """A subclass implements `_update_state`, `_compute_labels` and `_list_category_members`."""

    def _initialize_state(self) -> None:
        self.table = CountTable(self.budget, self.params.forgetting, self.params.seed)

    def _get_stored_ids(self) -> Ints:
        return np.concatenate(self.table.get_columns()[:3])

    def _compute_diagnostics(self) -> dict[str, float]:
        return self.table.get_diagnostics() | {"bytes": self._count_bytes()}

    def _set_capacity(self, limit: int | None) -> None:
        self.table.set_limit(limit)

    def _export_state(self) -> Mapping[str, Array]:
        return self.table.export_state()

    def _import_state(self, state: Mapping[str, Array]) -> None:
        self.table.import_state(state)
