"""Toutanova and Johnson's tagger: each token draws a category, which generates the words around it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import digamma, softmax

from learnersim.batch.hmm.base import check_size
from learnersim.batch.hmm.dictionary import read_dictionary
from learnersim.batch.hmm.similarity import OFFSETS
from learnersim.batch.hmm.spelling import SuffixModel
from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.taggers import LdaParams
from learnersim.core.model import BatchModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.arrays import normalize_counts
from learnersim.kernels.contexts import count_contexts, gather_neighbors

CHUNK_TOKENS = 100_000


class Lda(BatchModel[LdaParams]):
    named = True

    def __init__(self, params: LdaParams, name: str) -> None:
        super().__init__(params, name)
        unfiltered = read_dictionary(params.dictionary, params.tags, name)
        self.dictionary = unfiltered.filter_entries(params.min_count, params.min_share)
        self._category_sets, members = np.unique(self.dictionary.counts > 0, axis=0, return_inverse=True)
        check_size(name, (len(members), len(self._category_sets)))
        self._suffix_model = SuffixModel(
            self.dictionary.forms, members.reshape(-1, 1) == np.arange(len(self._category_sets))
        )

    @property
    def category_names(self) -> Sequence[str]:
        return self.dictionary.names

    def get_allowed_categories(self, forms: Sequence[str]) -> Array:
        """Return a [word, category] mask. An unlisted word gets the most likely set for its suffix."""
        allowed = self.dictionary.look_up(forms) > 0
        unlisted = np.flatnonzero(~allowed.any(1)).tolist()
        allowed[unlisted] = self._category_sets[
            self._suffix_model.predict_distributions([forms[word] for word in unlisted]).argmax(1)
        ]
        return allowed

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        size, states = len(utterances.vocabulary), len(self.category_names)
        check_size(self.name, (len(OFFSETS), size + 1, states))
        allowed, chunks = (
            self.get_allowed_categories(utterances.vocabulary),
            list(self._iterate_chunks(utterances, utterances.token_indices)),
        )
        self._category_counts = normalize_counts(allowed) * utterances.counts[:, None]
        self._context_scores = np.zeros((len(OFFSETS) * (size + 1), states))
        word_scores = np.where(allowed, 0.0, -np.inf)
        for _ in range(self.params.iterations):
            self._category_counts, context_counts = (
                np.zeros(allowed.shape),
                np.zeros(self._context_scores.shape),
            )
            for words, contexts in chunks:
                posteriors = softmax(word_scores[words] + contexts @ self._context_scores, axis=1)
                np.add.at(self._category_counts, words, posteriors)
                context_counts += contexts.T @ posteriors
            word_scores = self._compute_word_scores(self._category_counts, allowed)
            counts = context_counts.reshape(len(OFFSETS), size + 1, states) + self.params.context_prior
            self._context_scores = (digamma(counts) - digamma(counts.sum(1, keepdims=True))).reshape(
                -1, states
            )

    def _compute_word_scores(self, category_counts: Floats, allowed: Array) -> Floats:
        return np.where(allowed, digamma(category_counts + self.params.category_prior), -np.inf)

    def _iterate_chunks(self, utterances: UtteranceBatch, word_indices: Ints) -> Iterator[tuple[Ints, Any]]:
        """Yield chunks of tokens: their word indices, and a sparse row of neighbour counts for each."""
        boundary = len(self.utterances.vocabulary)
        context_counts = gather_neighbors(utterances, word_indices, OFFSETS, outside=boundary)
        for start in range(0, len(word_indices), CHUNK_TOKENS):
            part = context_counts[start : start + CHUNK_TOKENS]
            contexts = count_contexts(np.arange(len(part)), part, len(part), boundary + 1)
            yield utterances.token_indices[start : start + CHUNK_TOKENS], contexts

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        word_indices = np.empty(len(utterances.vocabulary), np.int64)
        word_indices[utterances.token_indices] = words
        scores = self._compute_word_scores(
            self._category_counts[word_indices] * (word_indices >= 0)[:, None],
            self.get_allowed_categories(utterances.vocabulary),
        )
        chunks = self._iterate_chunks(utterances, words)
        return np.concatenate(
            [
                (scores[chunk_words] + context_counts @ self._context_scores).argmax(1)
                for chunk_words, context_counts in chunks
            ]
        )
