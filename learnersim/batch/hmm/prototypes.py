"""Haghighi and Klein's prototype-driven Markov random field."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from learnersim.batch.hmm.base import Tables
from learnersim.batch.hmm.loglinear import LogLinearModel
from learnersim.batch.hmm.similarity import compute_word_vectors, find_nearest_words
from learnersim.batch.hmm.spelling import extract_suffix_features, fit_vectorizer
from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.taggers import PrototypesParams
from learnersim.core.errors import LearnersimError
from learnersim.core.params import list_seed_categories
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.arrays import normalize_counts
from learnersim.kernels.forward_backward import Trellis
from learnersim.plugins.factory import create_model

SIMILAR_PROTOTYPES = 5
INITIAL_PROTOTYPE_WEIGHT = 1.0  # the first weight of a prototype's feature with its own category
# Thresholds of Christodoulopoulos et al.'s prototype selection:
MIN_FREQUENCY_RATIO, MIN_SCORE_RATIO, MAX_PER_CLASS = 0.9, 0.25, 10


class Prototypes(LogLinearModel[PrototypesParams]):
    #: Each prototype's category number.
    prototypes: dict[str, int]

    def __init__(self, params: PrototypesParams, name: str) -> None:
        super().__init__(params, name)
        self.named = params.source == "seed-words"

    @property
    def category_names(self) -> Sequence[str] | None:
        return list_seed_categories(self.params.seed_words) if self.named else None

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, vectors = self.params, compute_word_vectors(utterances)
        if (names := self.category_names) is not None:
            self.prototypes = {word: names.index(category) for word, category in params.seed_words.items()}
            states = len(names)
        else:
            classes = create_model("brown", categories=params.categories).fit(utterances).classes
            selected = choose_prototypes(classes, utterances.counts, vectors)
            self.prototypes = {utterances.vocabulary[word]: int(classes[word]) for word in selected}
            states = int(classes.max()) + 1
        prototype_indices = np.array(
            sorted(self.index[word] for word in self.prototypes if word in self.index)
        )
        if not len(prototype_indices):
            raise LearnersimError(
                f"{self.name}: none of the seed words occurs in the corpus. Set seed_words."
            )
        self._allowed = self._get_allowed_states(utterances.vocabulary, states)
        self._suffixes = fit_vectorizer(extract_suffix_features, utterances.vocabulary)
        features = [
            self._suffixes.transform(utterances.vocabulary),
            sparse.eye_array(len(utterances.vocabulary)),
        ]
        initial_offset = None
        if params.similarity is not None:
            initial_offset = INITIAL_PROTOTYPE_WEIGHT * self._allowed[prototype_indices]
            features.append(
                find_nearest_words(vectors, prototype_indices, SIMILAR_PROTOTYPES, params.similarity) > 0
            )

        # Sums over all strings of each length: every position has one placeholder for the whole vocabulary.
        lengths, repeats = np.unique(utterances.lengths, return_counts=True)
        offsets, types = np.append(0, np.cumsum(lengths)), np.zeros(len(lengths), np.int8)
        self._strings = Trellis(np.zeros(lengths.sum(), np.int32), offsets, types, repeats)
        self._fit_weights(
            sparse.hstack(features, "csr", float),
            states,
            params.order or (3 if self.named else 2),
            initial_offset,
        )

    def _get_allowed_states(self, forms: Sequence[str], states: int) -> Floats:
        fixed = np.array([self.prototypes.get(form, -1) for form in forms])[:, None]
        return (fixed < 0) | (fixed == np.arange(states))

    def _compute_tables(self, transition_scores: Floats, word_scores: Floats) -> Tables:
        return np.exp(transition_scores - transition_scores.max()), np.exp(
            word_scores - word_scores.max()
        ) * self._allowed

    def _compute_model_expectations(
        self, tables: Tables, transition_counts: Floats, emission_counts: Floats
    ) -> tuple[Floats, Floats, float]:
        model_transitions, states, normalizer = self._strings.compute_expected_counts(
            tables[0], tables[1].sum(1, keepdims=True)
        )
        return model_transitions, states * normalize_counts(tables[1], axis=1), normalizer

    def _compute_unseen_emissions(self, forms: Sequence[str]) -> Floats:
        suffixes = self._suffixes.transform(forms)
        scores = suffixes @ self._split_weights(self.weights)[1][: suffixes.shape[1]]
        return np.exp(scores) * self._get_allowed_states(forms, scores.shape[1])


def choose_prototypes(classes: Ints, counts: Ints, vectors: Floats) -> list[int]:
    """Select, per class, frequent words that are similar to the class and dissimilar to the others."""
    selected, total = [], vectors.sum(0)
    for members in (np.flatnonzero(classes == k) for k in np.unique(classes)):
        frequent = members[counts[members] >= MIN_FREQUENCY_RATIO * counts[members].max()]
        inside = vectors[members].sum(0)
        outside = (total - inside) / max(len(classes) - len(members), 1)
        scores = vectors[frequent] @ (inside / len(members) - outside) + 1
        best = np.argsort(-scores, kind="stable")[:MAX_PER_CLASS]
        selected += frequent[best[scores[best] >= MIN_SCORE_RATIO * scores.max()]].tolist()
    return selected
