"""A random category for each token."""

from zlib import crc32

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.catalog.baselines import ChanceParams
from learnersim.core.model import BatchModel
from learnersim.core.utterance_batch import UtteranceBatch


class Chance(BatchModel[ChanceParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        """This baseline has no parameters to fit."""

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        # The seed includes the utterances; otherwise every call would give its first token one category.
        rng = np.random.default_rng([self.params.seed, crc32(utterances.ids.astype("<i8").tobytes())])
        return rng.integers(self.params.categories, size=len(words))
