"""Propagation of seed labels through trees of words clustered by KL divergence."""

from typing import Any

import numpy as np

from learnersim.batch.trees import build_linkage
from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.classes import KLClustersParams
from learnersim.core.model import UNCATEGORISED, WordClassModel
from learnersim.core.params import list_seed_categories
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.contexts import count_contexts, gather_neighbors

SMOOTHING = 1e-7
EARLY_ROUNDS = (100, 500, 900)  # words clustered


def count_frame_contexts(utterances: UtteranceBatch) -> Any:
    """Count each word's left and right neighbours, once per distinct frame."""
    size = len(utterances.vocabulary)
    triples = gather_neighbors(utterances, utterances.token_indices, (0, -1, 1), outside=size)
    first = np.unique(np.ravel_multi_index(tuple(triples.T), (size + 1,) * 3), return_index=True)[1]
    return count_contexts(triples[first, 0], triples[first, 1:], size, size + 1)


def compute_divergences(rows: Any, columns: Any) -> Floats:
    """Return KL(p || q) + KL(q || p) between the smoothed rows of two sparse count matrices.

    That is sum (p - q)(log p - log q). Adding a constant to a row of logs changes nothing, so the logs are
    shifted to be zero wherever the count is, and stay sparse.
    """

    def compute_directed(counts: Any, others: Any) -> Floats:
        totals = counts.sum(axis=1) + SMOOTHING * counts.shape[1]
        count_logs, logs = (counts / SMOOTHING).log1p(), (others / SMOOTHING).log1p()
        self_term = (counts * count_logs).sum(axis=1) + SMOOTHING * count_logs.sum(axis=1)
        cross = (counts @ logs.T).toarray() + SMOOTHING * logs.sum(axis=1)
        return (self_term[:, None] - cross) / totals[:, None]

    return compute_directed(rows, columns) + compute_directed(columns, rows).T


def propagate_labels(linkage: Floats, seeds: Ints) -> tuple[Ints, Floats]:
    """Return each leaf's label and confidence after propagating `seeds` (-1 if unlabelled)."""
    labels, confidence = seeds.copy(), (seeds >= 0).astype(float)
    subtrees = {leaf: [leaf] for leaf in range(len(seeds))}
    for node, pair in enumerate(linkage[:, :2].astype(int).tolist(), len(seeds)):
        unlabelled, labelled = sorted(map(subtrees.pop, pair), key=lambda leaves: labels[leaves[0]])
        if labels[unlabelled[0]] < 0 <= labels[labelled[0]]:
            votes = np.bincount(labels[labelled])
            labels[unlabelled], confidence[unlabelled] = votes.argmax(), votes.max() / len(labelled)
        subtrees[node] = unlabelled + labelled
    return labels, confidence


class KLClusters(WordClassModel[KLClustersParams]):
    named = True

    @property
    def category_names(self) -> list[str]:
        return list_seed_categories(self.params.seed_words)

    def _encode_seed_words(self, utterances: UtteranceBatch) -> Ints:
        category_indices, seeds = (
            {name: n for n, name in enumerate(self.category_names)},
            self.params.seed_words,
        )
        return np.array(
            [
                category_indices[seeds[form]] if form in seeds else UNCATEGORISED
                for form in utterances.vocabulary
            ]
        )

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        """Label each token; a seed word has its category even if it is absent from the training data."""
        return np.where(
            words < 0, self._encode_seed_words(utterances)[utterances.token_indices], self.classes[words]
        )

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, seed_labels = self.params, self._encode_seed_words(utterances)
        counts = count_frame_contexts(utterances)
        self.leaves = list(utterances.vocabulary[: params.words])
        distances = compute_divergences(counts[: params.words], counts[: params.words])

        self.classes, confidence = seed_labels.copy(), (seed_labels >= 0).astype(float)
        for size in [*(size for size in EARLY_ROUNDS if size < len(distances)), len(distances)]:
            self.linkage = build_linkage(distances[:size, :size])
            seeds = np.where(confidence >= params.confidence, self.classes, UNCATEGORISED)
            labels, majority_fractions = propagate_labels(self.linkage, seeds[:size])
            updated = np.flatnonzero((seeds[:size] < 0) & (majority_fractions >= confidence[:size]))
            self.classes[updated], confidence[updated] = labels[updated], majority_fractions[updated]

        seeded, unlabelled = np.flatnonzero(seed_labels >= 0), np.flatnonzero(self.classes < 0)
        if len(seeded) and len(unlabelled):
            self.classes[unlabelled] = seed_labels[
                seeded[compute_divergences(counts[unlabelled], counts[seeded]).argmin(axis=1)]
            ]
