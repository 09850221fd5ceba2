"""Schütze's distributional tagging."""

from functools import reduce
from math import isqrt
from typing import Any

import numpy as np
from scipy import sparse

from learnersim.batch.trees import build_linkage, cut_linkage
from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.classes import SchutzeParams
from learnersim.core.model import UNCATEGORISED, BatchModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.arrays import iterate_chunks
from learnersim.kernels.bigrams import count_bigrams
from learnersim.kernels.contexts import (
    compute_singular_vectors,
    count_contexts,
    gather_neighbors,
    normalize_rows,
)

MIN_NATURAL_COUNT = 10
MAX_SAMPLE_SIZE = 4_000
REFINEMENT_STEPS = 3


def cluster_buckshot(vectors: Floats, weights: Ints, clusters: int, rng: np.random.Generator) -> Floats:
    """Return unit centroids: initialised by linkage on a sample of `vectors`, then refined on all."""
    size = min(len(vectors), MAX_SAMPLE_SIZE, max(clusters, isqrt(clusters * len(vectors))))
    members = vectors[rng.choice(len(vectors), size, replace=False, p=weights / weights.sum())]
    labels = cut_linkage(build_linkage(1 - members @ members.T), clusters, size)
    centroids = normalize_rows(_encode_one_hot(labels).T @ members)
    for _ in range(REFINEMENT_STEPS):
        centroids = normalize_rows(
            _encode_one_hot(_find_nearest_centroids(vectors, centroids)).T @ (vectors * weights[:, None])
        )
    return centroids


def _encode_one_hot(labels: Ints) -> Any:
    return count_contexts(np.arange(len(labels)), labels[:, None], len(labels), labels.max() + 1)


def _find_nearest_centroids(vectors: Floats, centroids: Floats) -> Ints:
    parts = iterate_chunks(vectors, len(centroids))
    return np.concatenate([(part @ centroids.T).round(9).argmax(axis=1) for part in parts])


def _apply_hellinger_scaling(counts: Any) -> Any:
    """Return the square roots of the row-normalised `counts`; each row has length 1."""
    return (sparse.diags_array(1 / counts.sum(axis=1).clip(1)) @ counts).sqrt().tocsr()


class Schutze(BatchModel[SchutzeParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, size = self.params, len(utterances.vocabulary)
        rng = np.random.default_rng(params.seed)
        pairs = count_bigrams(utterances).astype(float)
        context_columns = [*range(min(params.context_words, size)), size]
        left, right = (
            _apply_hellinger_scaling(pairs.T[:, context_columns]),
            _apply_hellinger_scaling(pairs[:, context_columns]),
        )
        if params.variant == "generalised":
            # A word's left neighbours are grouped by what they take on their right, and the reverse.
            left_classes, right_classes = (
                _encode_one_hot(self._cluster_words(side, rng)) for side in (right, left)
            )
            left, right = (
                _apply_hellinger_scaling(pairs.T @ left_classes),
                _apply_hellinger_scaling(pairs @ right_classes),
            )
        sides = [left, right] if params.variant == "type" else [left, right, right, left]

        items = self._gather_items(utterances, utterances.token_indices)
        items, weights = np.unique(items[self._select_items(items)], axis=0, return_counts=True)
        self._centroids = None
        if len(items):
            joined = sparse.hstack([side[column] for side, column in zip(sides, items.T, strict=True)], "csr")
            scale = np.ones(len(items)) if params.variant == "type" else np.sqrt(weights)
            basis = compute_singular_vectors(sparse.diags_array(scale) @ joined, params.dimensions)[2].T
            blocks = np.split(basis, np.cumsum([side.shape[1] for side in sides])[:-1])
            # The added last row is an unseen word's.
            self._projections = [
                np.pad(s @ block, ((0, 1), (0, 0))) for s, block in zip(sides, blocks, strict=True)
            ]
            self._centroids = cluster_buckshot(self._compute_vectors(items), weights, params.categories, rng)

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        if self._centroids is None:
            return np.full(len(words), UNCATEGORISED)
        items, inverse = np.unique(self._gather_items(utterances, words), axis=0, return_inverse=True)
        vectors = self._compute_vectors(items)
        is_labelled = self._select_items(items) & vectors.any(axis=1)
        return np.where(is_labelled, _find_nearest_centroids(vectors, self._centroids), UNCATEGORISED)[
            inverse.ravel()
        ]

    def _cluster_words(self, side: Any, rng: np.random.Generator) -> Ints:
        vectors, values, _ = compute_singular_vectors(side, self.params.dimensions)
        vectors, counts = (
            normalize_rows(vectors * values),
            np.append(self.utterances.counts, len(self.utterances)),
        )
        return _find_nearest_centroids(
            vectors, cluster_buckshot(vectors, counts, self.params.context_words, rng)
        )

    def _gather_items(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        """Return, per token, the word index of each of its context vectors."""
        offsets = (0, 0) if self.params.variant == "type" else (0, 0, -1, 1)
        return gather_neighbors(utterances, words, offsets, outside=len(self.index))

    def _select_items(self, items: Ints) -> Any:
        if self.params.variant != "natural":
            return np.ones(len(items), bool)
        return (np.append(self.utterances.counts, [0, 0])[items[:, 2:]] >= MIN_NATURAL_COUNT).all(axis=1)

    def _compute_vectors(self, items: Ints) -> Floats:
        parts = (part[column] for part, column in zip(self._projections, items.T, strict=True))
        return normalize_rows(reduce(np.add, parts))
