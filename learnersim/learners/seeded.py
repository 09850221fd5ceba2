"""The base class of the count-table learners that take seed words."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.learner import Evidence
from learnersim.core.model import UNCATEGORISED, LexiconRow
from learnersim.core.params import LearnerParams, list_seed_categories
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import compute_word_id
from learnersim.learners.count_learner import CountLearner


class SeededLearner[P: LearnerParams](CountLearner[P]):
    """Seed words are a parameter, so they use no traces and are never evicted."""

    named = True

    @property
    def cues(self) -> frozenset[str]:
        return frozenset({"seed_words"})

    @property
    def category_names(self) -> Sequence[str]:
        return list_seed_categories(getattr(self.params, "seed_words", {}))

    def _get_seed_categories(self, forms: Iterable[str]) -> Ints:
        """Return the category of each form that is a current seed word, or UNCATEGORISED."""
        indices = {name: index for index, name in enumerate(self.category_names)}
        return np.array(
            [indices.get(self.seed_words.get(form, ""), UNCATEGORISED) for form in forms], np.int64
        )

    def _get_token_seeds(self, utterances: UtteranceBatch) -> Ints:
        return self._get_seed_categories(utterances.vocabulary)[utterances.token_indices]

    def _list_lexicon_rows(self) -> Iterable[LexiconRow]:
        rows = [row for row in super()._list_lexicon_rows() if row[1] not in self.seed_words]
        categories = self._get_seed_categories(self.seed_words).tolist()
        return rows + [
            (category, word, 0.0) for category, word in zip(categories, self.seed_words, strict=True)
        ]

    def _list_evidence(self, word: str) -> Iterable[Evidence]:
        if word in self.seed_words:
            return [Evidence(int(self._get_seed_categories([word])[0]), 1.0, "(seed word)", np.nan, 1.0)]
        return self._list_learned_evidence(compute_word_id(word))

    @abstractmethod
    def _list_learned_evidence(self, word_id: int) -> Iterable[Evidence]:
        """List the evidence for a word that is not a seed word."""
