"""A category for each of the most frequent words, and one for the rest."""

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.catalog.baselines import CommonestParams
from learnersim.core.model import BatchModel
from learnersim.core.utterance_batch import UtteranceBatch


class Commonest(BatchModel[CommonestParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        """The fitted vocabulary is already sorted by descending frequency."""

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        default_category = self.params.categories - 1
        return np.where(words < 0, default_category, np.minimum(words, default_category))
