"""HMM tagging constrained by a dictionary of each word's allowed categories."""

from collections.abc import Sequence

import numpy as np

from learnersim.batch.hmm.base import (
    EPSILON,
    HiddenMarkovModel,
    Tables,
    check_size,
    count_transitions,
    estimate_tables,
)
from learnersim.batch.hmm.dictionary import TaggedCorpus, read_dictionary
from learnersim.batch.hmm.gibbs import Sampler
from learnersim.batch.hmm.similarity import compute_word_vectors, find_nearest_words
from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.taggers import DictionaryHmmParams
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.arrays import normalize_counts
from learnersim.kernels.forward_backward import Trellis

MIN_OPEN_FRACTION = 0.05  # of the dictionary's words, that an open category holds
START_SMOOTHING = 0.1
DISCOUNT = 0.75
CONTEXTUAL_CELLS = 4_000_000
SIMILAR_WORDS, SIMILARITY_CANDIDATES = 10, 5_000
SCALING_ROUNDS = 200
DEFAULT_ITERATIONS = {"em": 10, "gibbs": 1000}


class DictionaryHmm(HiddenMarkovModel[DictionaryHmmParams]):
    """With contextual emissions, `transitions` has a table per common word and a last one for the rest."""

    named = True

    def __init__(self, params: DictionaryHmmParams, name: str) -> None:
        super().__init__(params, name)
        unfiltered = read_dictionary(params.dictionary, params.tags, name)
        self.dictionary = unfiltered.filter_entries(params.min_count, params.min_share)
        self._tagged = None
        if params.tagged:
            tagged = TaggedCorpus.read_file(params.tagged, params.tags, params.tagged_utterances)
            self._tagged = tagged.map_categories(unfiltered.names, params.tagged)
        elif params.marginals:
            unfiltered.require_counts("marginals without tagged")

    @property
    def category_names(self) -> Sequence[str]:
        return self.dictionary.names

    def get_allowed_categories(self, forms: Sequence[str]) -> Array:
        """Return a mask of the categories allowed for `forms`, with shape [word, category]."""
        allowed, sizes = self.dictionary.look_up(forms) > 0, (self.dictionary.counts > 0).mean(0)
        min_fraction = min(MIN_OPEN_FRACTION, sizes.max()) if self.params.unlisted == "open" else 0
        allowed[~allowed.any(1)] = sizes >= min_fraction
        return allowed

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, states = self.params, len(self.category_names)
        check_size(self.name, [states + 1] * params.order, (len(utterances.vocabulary), states))
        allowed = self.get_allowed_categories(utterances.vocabulary)
        iterations = DEFAULT_ITERATIONS[params.inference] if params.iterations is None else params.iterations
        if params.inference == "gibbs":
            draws = np.random.default_rng(params.seed).random(len(utterances.token_indices))
            category_counts = allowed.sum(1)
            indices = (np.cumsum(category_counts) - category_counts)[utterances.token_indices] + (
                draws * category_counts[utterances.token_indices]
            ).astype(int)
            sampler = Sampler(utterances, np.nonzero(allowed)[1][indices], allowed, params)
            self.transitions, self.emissions = sampler.sample_tables(iterations)
        else:
            self._run_em(utterances, allowed, iterations)

    def _initialize_tables(self, utterances: UtteranceBatch, allowed: Array) -> Tables:
        params, states = self.params, allowed.shape[1]
        transition_counts: Floats = np.zeros((1, *[states + 1] * params.order))
        tagged_counts: Floats = np.zeros(allowed.shape)
        if params.start == "unambiguous":
            unambiguous = np.where(allowed.sum(1) == 1, allowed.argmax(1), -1)
            transition_counts = count_transitions(
                utterances, unambiguous[utterances.token_indices], states, params.order
            )
        if self._tagged and params.start in ("tagged", "tagged-transitions"):
            transition_counts = count_transitions(
                self._tagged.utterances, self._tagged.labels, states, params.order
            )
        if self._tagged and params.start in ("tagged", "tagged-emissions"):
            tagged_counts = self._tagged.build_dictionary().look_up(utterances.vocabulary)
        emission_counts = (
            normalize_counts((tagged_counts + START_SMOOTHING) * allowed) * utterances.counts[:, None]
        )
        return estimate_tables((transition_counts, emission_counts[None]), START_SMOOTHING, 0.0)

    def _run_em(self, utterances: UtteranceBatch, allowed: Array, iterations: int) -> None:
        params = self.params
        base_transitions, self.emissions = self._initialize_tables(utterances, allowed)
        self.transitions = base_transitions
        contextual_count = (
            min(len(allowed), CONTEXTUAL_CELLS // base_transitions.size) if params.contextual else 0
        )
        distinct, inverse = utterances.deduplicate_utterances()
        trellis = self._build_trellis(
            distinct, np.arange(len(allowed)), contextual_count, np.bincount(inverse)
        )
        if params.similarity:
            candidates = np.arange(min(len(allowed), SIMILARITY_CANDIDATES))
            similar = find_nearest_words(compute_word_vectors(utterances), candidates, SIMILAR_WORDS + 1, 0)
            similar.setdiag(0)
        for iteration in range(iterations):
            transitions = np.broadcast_to(
                self.transitions, (contextual_count + 1, *base_transitions.shape[1:])
            )
            transition_counts, emission_counts, _ = trellis.compute_expected_counts(
                transitions, self.emissions
            )
            is_first_half = 2 * iteration < iterations
            if is_first_half or not params.sequential:
                pooled = transition_counts.sum(0, keepdims=True) + EPSILON
                base_transitions = normalize_counts(
                    match_marginals(pooled, self._compute_marginals()) if params.marginals else pooled
                )
                self.transitions = base_transitions
            if not is_first_half or not params.sequential:
                if params.similarity:
                    fractions = normalize_counts(emission_counts[0])
                    neighbor_fractions = normalize_counts(similar @ fractions[candidates]) * allowed
                    mixed = (1 - params.similarity) * fractions + params.similarity * neighbor_fractions
                    emission_counts = (normalize_counts(mixed) * utterances.counts[:, None])[None]
                self.emissions = normalize_counts(emission_counts + EPSILON * allowed, axis=1)
                if params.contextual and not is_first_half:  # earlier, it would overfit the initial tables
                    self.transitions = base_transitions * compute_context_factors(
                        transition_counts, self.emissions[0]
                    )

    def _compute_marginals(self) -> Floats:
        """Return the target token count of each category, followed by the utterance count."""
        counts = (self._tagged.build_dictionary() if self._tagged else self.dictionary).counts.sum(0)
        return np.append(normalize_counts(counts) * len(self.utterances.token_indices), len(self.utterances))

    @staticmethod
    def _build_trellis(
        utterances: UtteranceBatch, word_indices: Ints, contextual_count: int, weights: Ints | None = None
    ) -> Trellis:
        tables = (
            np.where((word_indices >= 0) & (word_indices < contextual_count), word_indices, contextual_count)[
                utterances.token_indices
            ]
            if contextual_count
            else None
        )
        return Trellis(
            utterances.token_indices,
            utterances.offsets,
            np.zeros_like(utterances.sentence_types),
            weights,
            tables,
        )

    def _decode_utterances(self, utterances: UtteranceBatch, word_indices: Ints, emissions: Floats) -> Ints:
        return self._decode_trellis(
            self._build_trellis(utterances, word_indices, len(self.transitions) - 1),
            self.transitions,
            emissions,
        )

    def _compute_unseen_emissions(self, forms: Sequence[str]) -> Floats:
        return super()._compute_unseen_emissions(forms) * self.get_allowed_categories(forms)


def match_marginals(counts: Floats, marginals: Floats) -> Floats:
    """Scale the rows and columns of bigram `counts` alternately until both sum to `marginals`."""
    for _ in range(SCALING_ROUNDS):
        counts = normalize_counts(counts, axis=1) * marginals
        counts = normalize_counts(counts, axis=2) * marginals[:, None]
    return counts + EPSILON


def compute_context_factors(transition_counts: Floats, emissions: Floats) -> Floats:
    """Return discounted p(word | three categories) / p(word | middle category) from trigram counts.

    The last table is that of all rarer words, which back off entirely.
    """
    contextual_count, discounted = (
        len(transition_counts) - 1,
        (transition_counts[:-1] - DISCOUNT).clip(0) / (transition_counts.sum(0) + EPSILON),
    )
    factors = np.broadcast_to(1 - discounted.sum(0), transition_counts.shape).copy()
    factors[:-1, :, :-1] += (
        discounted[:, :, :-1]
        / np.where(emissions[:contextual_count] > 0, emissions[:contextual_count], 1)[:, None, :, None]
    )
    factors[:, :, -1] = 1
    return factors
