"""Gutman et al.'s naive Bayes over phrases."""

from typing import Any

import numpy as np
from scipy.special import softmax

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.classes import PhraseBayesParams
from learnersim.core.model import UNCATEGORISED, BatchModel
from learnersim.core.params import list_seed_categories
from learnersim.core.utterance_batch import UtteranceBatch, UtteranceSource, as_utterance_batch
from learnersim.kernels.contexts import count_contexts

SMOOTHING = 0.1
FIRST, LAST = 0, 1  # columns of the predictors


class PhraseBayes(BatchModel[PhraseBayesParams]):
    def __init__(self, params: PhraseBayesParams, name: str) -> None:
        super().__init__(params, name)
        self.named = bool(params.seed_words)

    @property
    def category_names(self) -> list[str] | None:
        return list_seed_categories(self.params.seed_words) if self.params.seed_words else None

    def phrase_labels(self, corpus: UtteranceSource) -> tuple[Ints, Ints]:
        """Segment `corpus` into phrases and label each.

        Parameters
        ----------
        corpus : Corpus or iterable of utterances
            The utterances to label.

        Returns
        -------
        offsets, labels : numpy.ndarray
            Phrase p has the tokens `offsets[p]:offsets[p + 1]` and the category `labels[p]`.

        Examples
        --------
        >>> import learnersim as ls
        >>> model = ls.model("phrase-bayes").fit(["the dog", "the cat"])
        >>> model.phrase_labels(["the dog the cat"])[0].tolist()
        [0, 2, 4]
        """
        size, utterances = len(self.utterances.vocabulary), as_utterance_batch(corpus)
        offsets, predictors = self._segment_phrases(utterances, utterances.encode(self.index))
        labels = self._compute_scores(_encode_predictors(predictors, size)).argmax(axis=1)
        if names := self.category_names:
            labels[labels == len(names)] = UNCATEGORISED
        return offsets, labels

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        offsets, phrase_categories = self.phrase_labels(utterances)
        labels = np.full(len(words), UNCATEGORISED)
        labels[offsets[1:] - 1] = phrase_categories
        return labels

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        size = len(utterances.vocabulary)
        final_rates = (
            np.bincount(utterances.token_indices[utterances.offsets[1:] - 1], minlength=size)
            / utterances.counts
        )
        is_function_word = (final_rates < len(utterances) / len(utterances.token_indices) / 2) & (
            np.arange(size) < self.params.function_words
        )
        self._is_function_word = np.append(is_function_word, False)  # an unseen word is a content word
        predictors, weights = np.unique(
            self._segment_phrases(utterances, utterances.token_indices)[1], axis=0, return_counts=True
        )
        features, posteriors = (
            _encode_predictors(predictors, size),
            self._initialize_posteriors(predictors, weights),
        )
        for _ in range(self.params.iterations + 1):
            counts = posteriors * weights[:, None]
            table = (features.T @ counts).reshape(predictors.shape[1], size + 1, -1) + SMOOTHING
            self._log_table = np.log(table / table.sum(axis=1, keepdims=True)).reshape(features.shape[1], -1)
            with np.errstate(divide="ignore"):  # a category with no phrases stays empty
                self._log_prior = np.log(counts.sum(axis=0))
            posteriors = softmax(self._compute_scores(features), axis=1)

    def _compute_scores(self, features: Any) -> Floats:
        return features @ self._log_table + self._log_prior

    def _initialize_posteriors(self, predictors: Ints, weights: Ints) -> Floats:
        """Return the initial one-hot assignment, with shape [phrase, class]."""
        if names := self.category_names:
            seeds = self.params.seed_words or {}
            word_categories = np.array(
                [names.index(seeds[f]) if f in seeds else len(names) for f in self.utterances.vocabulary]
            )
            return np.eye(len(names) + 1)[word_categories[predictors[:, LAST]]]
        first_word_counts = np.bincount(predictors[:, FIRST], weights)
        frequent_words = np.argsort(-first_word_counts, kind="stable")[: self.params.categories]
        return (predictors[:, [FIRST]] == frequent_words).astype(float)

    def _segment_phrases(self, utterances: UtteranceBatch, words: Ints) -> tuple[Ints, Ints]:
        """Return phrase offsets, and predictors: the first, last and second word, and the previous first."""
        is_function_word, is_initial = self._is_function_word[words], np.zeros(len(words), bool)
        is_initial[utterances.offsets[:-1]] = True
        starts = np.flatnonzero(is_initial | (is_function_word & ~np.roll(is_function_word, 1)))
        offsets, absent = np.append(starts, len(words)), len(self.index)
        second = np.where(np.diff(offsets) > 2, np.roll(words, -1)[starts], absent)
        previous = np.where(is_initial[starts], absent, np.roll(words[starts], 1))
        return offsets, np.column_stack([words[starts], words[offsets[1:] - 1], second, previous])


def _encode_predictors(predictors: Ints, size: int) -> Any:
    return count_contexts(np.arange(len(predictors)), predictors, len(predictors), size + 1)
