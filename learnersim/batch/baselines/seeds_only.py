"""A baseline that labels only the seed words."""

from collections.abc import Sequence

from learnersim.core.arrays import Ints
from learnersim.core.catalog.baselines import SeedsOnlyParams
from learnersim.core.model import BatchModel
from learnersim.core.params import list_seed_categories
from learnersim.core.utterance_batch import UtteranceBatch


class SeedsOnly(BatchModel[SeedsOnlyParams]):
    named = True

    @property
    def category_names(self) -> Sequence[str]:
        return list_seed_categories(self.params.seed_words)

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        """This baseline has no parameters to fit."""

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        names = self.category_names
        return utterances.encode({word: names.index(name) for word, name in self.params.seed_words.items()})
