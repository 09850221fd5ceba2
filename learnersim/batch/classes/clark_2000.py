"""Clark's clustering of context distributions."""

from typing import Any

import numpy as np
from scipy.special import softmax, xlogy

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.classes import ClarkParams
from learnersim.core.model import BatchModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.arrays import fit_mixture
from learnersim.kernels.contexts import count_contexts, gather_neighbors

CLUSTERED_FRACTION = 0.8
EM_STEPS = 30
UNCLUSTERED = -1


def smooth_good_turing(counts: Floats) -> Floats:
    """Normalise each row of `counts`; its zero cells divide the mass of its singletons (at least 1)."""
    totals, unseen = counts.sum(axis=1, keepdims=True), (counts == 0).sum(axis=1, keepdims=True)
    unseen_mass = (counts == 1).sum(axis=1, keepdims=True).clip(1) / (totals + 1) * (unseen > 0)
    return np.where(counts > 0, counts / totals.clip(1) * (1 - unseen_mass), unseen_mass / unseen.clip(1))


def fit_mixture_weights(likelihoods: Floats, weights: Floats) -> Floats:
    uniform = np.full(likelihoods.shape[1], 1 / likelihoods.shape[1])
    return fit_mixture(likelihoods, weights, uniform, EM_STEPS)


class Clark2000(BatchModel[ClarkParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, size = self.params, len(utterances.vocabulary)
        self._categories = min(params.categories, size)
        frequent_count = max(self._categories, int((utterances.counts > params.min_count).sum()))
        self._clusters = np.where(np.arange(size) < self._categories, np.arange(size), UNCLUSTERED)
        for clustered_count in np.linspace(
            self._categories, CLUSTERED_FRACTION * frequent_count, params.iterations + 1
        )[1:]:
            self._assign_words(self._estimate_contexts(utterances)[:frequent_count], round(clustered_count))
            self._estimate_contexts(utterances)
            self._merge_similar_classes(frequent_count)

        counts = self._estimate_contexts(utterances)
        evidence = counts[frequent_count:] @ self._log_contexts
        prior = fit_mixture_weights(softmax(evidence, axis=1), np.ones(len(evidence)))
        self._class_weights = np.zeros((size + 1, self._categories))
        self._class_weights[-1] = prior  # of an unseen word
        best_classes = (evidence + np.log(prior.clip(1e-300))).argmax(axis=1)
        self._class_weights[np.arange(frequent_count, size), best_classes] = 1
        for word, cluster in enumerate(self._clusters[:frequent_count]):
            if cluster == UNCLUSTERED:
                row = counts[[word]]
                self._class_weights[word] = fit_mixture_weights(
                    np.exp(self._log_contexts[row.indices]), row.data
                )
            else:
                self._class_weights[word, cluster] = 1

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        inputs = np.column_stack([words, self._encode_contexts(utterances, words)])
        inputs, inverse = np.unique(inputs, axis=0, return_inverse=True)
        probabilities = self._class_weights[inputs[:, 0]] * np.exp(self._log_contexts)[inputs[:, 1]]
        return probabilities.argmax(axis=1)[inverse.ravel()]

    def _encode_contexts(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        """Return an index per token for its (left, right) classes; the boundary is class 0, unclustered 1."""
        classes = np.append(self._clusters, UNCLUSTERED)[words] + 2
        left, right = gather_neighbors(utterances, classes, (-1, 1), outside=0).T
        return left * (self._categories + 2) + right

    def _estimate_contexts(self, utterances: UtteranceBatch) -> Any:
        """Update each class's context distribution, and return each word's context counts."""
        contexts, width = (
            self._encode_contexts(utterances, utterances.token_indices)[:, None],
            (self._categories + 2) ** 2,
        )
        clusters = self._clusters[utterances.token_indices]
        members = clusters != UNCLUSTERED
        pooled = count_contexts(clusters[members], contexts[members], self._categories, width)
        self._log_contexts = np.log(smooth_good_turing(pooled.toarray())).T
        return count_contexts(utterances.token_indices, contexts, len(utterances.vocabulary), width)

    def _assign_words(self, counts: Any, clustered_count: int) -> None:
        """Assign the `clustered_count` words with the lowest divergence, leaving no class empty."""
        totals, logs = counts.sum(axis=1), counts.copy()
        logs.data = xlogy(logs.data, logs.data)
        divergences = (logs.sum(axis=1) - xlogy(totals, totals))[:, None] - counts @ self._log_contexts
        divergences /= totals[:, None]
        clusters = self._clusters[: len(totals)]
        member_divergences = np.where(clusters[:, None] == np.arange(self._categories), divergences, np.inf)
        nearest_words = np.argsort(divergences.min(axis=1), kind="stable")[:clustered_count]
        clusters[:] = UNCLUSTERED
        clusters[nearest_words] = divergences[nearest_words].argmin(axis=1)
        clusters[member_divergences.argmin(axis=0)] = np.arange(self._categories)

    def _merge_similar_classes(self, frequent_count: int) -> None:
        logs = self._log_contexts
        cross = np.exp(logs).T @ logs
        divergences = np.diag(cross)[:, None] - cross
        distances = (divergences + divergences.T) / 2
        np.fill_diagonal(distances, np.inf)
        for word in np.flatnonzero(self._clusters[:frequent_count] == UNCLUSTERED):
            retained, removed = np.unravel_index(distances.argmin(), distances.shape)
            if distances[retained, removed] >= self.params.merge_below:
                break
            self._clusters[self._clusters == removed] = retained
            self._clusters[word] = removed
            distances[[retained, removed]] = distances[:, [retained, removed]] = np.inf
