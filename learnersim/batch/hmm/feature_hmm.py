"""Berg-Kirkpatrick et al.'s hidden Markov model with features."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax

from learnersim.batch.hmm.base import Tables
from learnersim.batch.hmm.loglinear import LogLinearModel
from learnersim.batch.hmm.spelling import extract_letter_features, fit_vectorizer
from learnersim.core.arrays import Floats
from learnersim.core.catalog.taggers import FeatureHmmParams
from learnersim.core.utterance_batch import UtteranceBatch


class FeatureHmm(LogLinearModel[FeatureHmmParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        self._letters = fit_vectorizer(extract_letter_features, utterances.vocabulary)
        features = [
            self._letters.transform(utterances.vocabulary),
            sparse.eye_array(len(utterances.vocabulary)),
        ]
        self._fit_weights(sparse.hstack(features, "csr"), self.params.categories, order=2)
        self._log_totals = logsumexp(self._compute_scores(self.weights)[1], axis=1)

    def _compute_tables(self, transition_scores: Floats, word_scores: Floats) -> Tables:
        return softmax(transition_scores, axis=-1), softmax(word_scores, axis=1)

    def _compute_model_expectations(
        self, tables: Tables, transition_counts: Floats, emission_counts: Floats
    ) -> tuple[Floats, Floats, float]:
        return (
            tables[0] * transition_counts.sum(-1, keepdims=True),
            tables[1] * emission_counts.sum(1, keepdims=True),
            0.0,
        )

    def _compute_unseen_emissions(self, forms: Sequence[str]) -> Floats:
        letters = self._letters.transform(forms)
        scores = letters @ self._split_weights(self.weights)[1][: letters.shape[1]]
        return np.asarray(softmax(scores - self._log_totals, axis=1))
