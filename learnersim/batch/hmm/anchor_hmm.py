"""Stratos et al.'s anchor hidden Markov model."""

import numpy as np
from scipy import sparse
from scipy.linalg import qr
from scipy.optimize import nnls
from sklearn.preprocessing import normalize

from learnersim.batch.hmm.base import EPSILON, HiddenMarkovModel, check_size
from learnersim.batch.hmm.spelling import extract_suffix_features, fit_vectorizer
from learnersim.core.arrays import Floats
from learnersim.core.catalog.taggers import AnchorHmmParams
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.arrays import normalize_counts
from learnersim.kernels.bigrams import count_bigrams
from learnersim.kernels.contexts import count_scaled_contexts, embed_rows

SPELLING_WEIGHT = 0.1
SUM_WEIGHT = 1e3  # of the equation that makes a word's mixture sum to 1


class AnchorHmm(HiddenMarkovModel[AnchorHmmParams]):
    #: Each category's anchor: the word that only it emits.
    anchors: list[str]

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        check_size(self.name, (len(utterances.vocabulary), self.params.categories))
        vectors = self._compute_vectors(utterances)
        candidates = vectors[: max(self.params.candidates, self.params.categories)]
        # Pivoting takes the row farthest from the span so far. Frequency breaks the initial tie.
        _, triangle, order = qr(candidates.T * (1 - 1e-9 * np.arange(len(candidates))), pivoting=True)
        anchors = order[: np.count_nonzero(np.abs(triangle.diagonal()) > 1e-6)]
        self.anchors = [utterances.vocabulary[word] for word in anchors]

        anchor_vectors = np.vstack([vectors[anchors].T, np.full(len(anchors), SUM_WEIGHT)])
        mixtures = normalize_counts(
            np.array([nnls(anchor_vectors, np.append(row, SUM_WEIGHT))[0] for row in vectors])
        )
        mixtures[anchors] = np.eye(len(anchors))
        self.emissions = normalize_counts(mixtures * utterances.counts[:, None], axis=0)[None]
        self.transitions = fit_transitions(utterances, mixtures, self.params.iterations)[None]

    def _compute_vectors(self, utterances: UtteranceBatch) -> Floats:
        scaled = count_scaled_contexts(utterances)
        if self.params.spelling:
            features = normalize(
                fit_vectorizer(extract_suffix_features, utterances.vocabulary).transform(
                    utterances.vocabulary
                )
            )
            lengths = SPELLING_WEIGHT * np.sqrt(scaled.power(2).sum(1))
            scaled = sparse.hstack([scaled, sparse.diags_array(lengths) @ features], "csr")
        return embed_rows(scaled, self.params.categories)


def fit_transitions(utterances: UtteranceBatch, mixtures: Floats, iterations: int) -> Floats:
    """Fit transitions by EM on bigram counts, given p(state | word). The boundary is an extra state."""
    pairs = count_bigrams(utterances).tocoo()
    posteriors = np.pad(mixtures, (0, 1))
    posteriors[-1, -1] = 1
    emissions = normalize_counts(posteriors * pairs.sum(1)[:, None], axis=0)
    transitions = normalize_counts(np.ones((posteriors.shape[1],) * 2))
    for _ in range(iterations):
        next_states, probabilities = posteriors @ transitions, np.zeros(pairs.nnz)
        for state in range(len(transitions)):
            probabilities += next_states[pairs.row, state] * emissions[pairs.col, state]
        ratios = sparse.csr_array((pairs.data / probabilities, (pairs.row, pairs.col)), pairs.shape)
        transitions = normalize_counts(transitions * (posteriors.T @ (ratios @ emissions)) + EPSILON)
    return transitions
