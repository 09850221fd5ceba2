"""The hidden Markov model of Johnson, of Goldwater and Griffiths, and of Frank et al."""

import numpy as np
lazy from scipy.optimize import linear_sum_assignment
lazy from scipy.special import digamma

from learnersim.batch.classes.exchange import compute_exchange_classes
from learnersim.batch.hmm.base import (
    EPSILON,
    HiddenMarkovModel,
    Tables,
    check_size,
    count_emissions,
    count_transitions,
    estimate_tables,
)
from learnersim.batch.hmm.gibbs import Sampler
from learnersim.core.arrays import Floats
from learnersim.core.catalog.hmm import BatchHmmParams
from learnersim.core.sentence_types import SENTENCE_TYPES
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.forward_backward import Trellis, count_tables

DEFAULT_ITERATIONS = {"exchange": 10, "random": 1000}


class BatchHmm(HiddenMarkovModel[BatchHmmParams]):
    #: Of the training data before each iteration; for inference=vb, under the unnormalised tables.
    log_likelihoods: list[float]

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, self.log_likelihoods = self.params, []
        states, (transition_tables, emission_tables) = params.categories, count_tables(params.sentence_types)
        shapes = (
            (transition_tables, *[states + 1] * params.order),
            (emission_tables, len(utterances.vocabulary), states),
        )
        check_size(self.name, *shapes)
        iterations = DEFAULT_ITERATIONS[params.start] if params.iterations is None else params.iterations
        rng = np.random.default_rng(params.seed)
        if params.start == "exchange":
            labels = compute_exchange_classes(utterances, states, params.seed, params)[
                utterances.token_indices
            ]
        else:
            labels = rng.integers(states, size=len(utterances.token_indices))

        if params.inference in ("gibbs", "blocked-gibbs"):
            sampler = Sampler(
                utterances, labels, np.ones(shapes[1][1:], bool), params, (transition_tables, emission_tables)
            )
            tables = sampler.sample_tables(iterations, blocked=params.inference == "blocked-gibbs")
        else:
            if params.start == "exchange":
                counts = (
                    count_transitions(utterances, labels, states, params.order, transition_tables),
                    count_emissions(utterances, labels, states, emission_tables),
                )
                tables = estimate_tables(counts, params.transition_prior, params.emission_prior)
            else:
                tables = estimate_tables([1 + rng.random(shape) for shape in shapes])
            tables = self._run_em(utterances, tables, iterations)
        self.transitions, self.emissions = tables
        if params.sentence_types == "both":
            self._match_states(utterances)
        self._fill_unseen_types(utterances)

    def _run_em(self, utterances: UtteranceBatch, tables: Tables, iterations: int) -> Tables:
        params = self.params
        trellis = Trellis.from_utterances(utterances, by_type=params.sentence_types != "none")
        for _ in range(iterations):
            transition_counts, emission_counts, likelihood = trellis.compute_expected_counts(*tables)
            self.log_likelihoods.append(likelihood)
            if params.inference == "em":
                tables = estimate_tables((transition_counts, emission_counts))
            else:
                tables = (
                    compute_mean_field(transition_counts + params.transition_prior, axis=-1),
                    compute_mean_field(emission_counts + params.emission_prior, axis=1),
                )
        return tables

    def _match_states(self, utterances: UtteranceBatch) -> None:
        """Permute each sentence type's states to match the most frequent type's; no probability changes."""
        states, reference_type = self.params.categories, np.bincount(utterances.sentence_types).argmax()
        profiles = np.sqrt(self.emissions)
        for sentence_type, profile in enumerate(profiles):
            order = linear_sum_assignment(profiles[reference_type].T @ profile, maximize=True)[1]
            self.emissions[sentence_type] = self.emissions[sentence_type][:, order]
            self.transitions[sentence_type] = self.transitions[sentence_type][
                np.ix_(*[[*order, states]] * self.params.order)
            ]

    def _fill_unseen_types(self, utterances: UtteranceBatch) -> None:
        """Give each sentence type absent from `utterances` the weighted mean of the other tables."""
        type_counts = np.bincount(utterances.sentence_types, minlength=len(SENTENCE_TYPES))
        for table in (self.transitions, self.emissions):
            if len(table) > 1 and not type_counts.all():
                table[type_counts == 0] = np.average(table, axis=0, weights=type_counts)


def compute_mean_field(counts: Floats, axis: int) -> Floats:
    """Return exp E[log p] under Dirichlet(`counts`) along `axis`; it sums to less than 1."""
    return np.maximum(np.exp(digamma(counts) - digamma(counts.sum(axis, keepdims=True))), EPSILON**3)
