"""The base class of the learners that store word sequences and have no categories."""

from collections.abc import Iterable

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.model import UNCATEGORISED
from learnersim.core.params import LearnerParams
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.learners.count_learner import CountLearner

HASH_MULTIPLIER = 0x5851F42D4C957F2D  # of the polynomial hash of a sequence of word ids


class SequenceLearner[P: LearnerParams](CountLearner[P]):
    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        return np.full(len(utterances.token_indices), UNCATEGORISED)

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        return ()
