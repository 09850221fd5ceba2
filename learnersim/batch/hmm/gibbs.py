"""Gibbs samplers for the Bayesian hidden Markov model."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from learnersim.batch.hmm.base import (
    Tables,
    count_emissions,
    count_transitions,
    estimate_tables,
    find_padded_positions,
    pad_labels,
)
from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.hmm import BayesianParams
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.jit import compile_kernel, compile_without_allocation
from learnersim.kernels.arrays import normalize_counts
from learnersim.kernels.forward_backward import Trellis
from learnersim.kernels.trellis import choose_index

INITIAL_TEMPERATURE, FINAL_TEMPERATURE = 2.0, 0.08
PROPOSAL_RELATIVE_SD = 0.1
MAX_PRIOR = 100.0  # the upper bound of the uniform hyperprior; without it, priors diverge on small corpora


class Sampler:
    """A label per token, with its transition and emission counts. `allowed[word, state]` masks the states."""

    def __init__(
        self,
        utterances: UtteranceBatch,
        labels: Ints,
        allowed: Array,
        params: BayesianParams,
        splits: tuple[int, int] = (1, 1),
    ) -> None:
        self.utterances, self.allowed, self.params, self.splits = utterances, allowed, params, splits
        self.states, self.rng = allowed.shape[1], np.random.default_rng([params.seed, 1])
        self.alpha, self.beta = params.transition_prior, np.full(self.states, params.emission_prior)
        self._emission_widths = np.maximum(allowed.sum(0), 1)  # the words that each state can emit
        self._positions = find_padded_positions(utterances, params.order)
        self._set_labels(labels)

    def _set_labels(self, labels: Ints) -> None:
        self._sequence = pad_labels(self.utterances, labels, self.states, self.params.order)
        self.transition_counts = count_transitions(
            self.utterances, labels, self.states, self.params.order, self.splits[0]
        )
        self.emission_counts = count_emissions(self.utterances, labels, self.states, self.splits[1])

    @property
    def labels(self) -> Ints:
        return self._sequence[self._positions]

    def sample_tables(self, iterations: int, blocked: bool = False) -> Tables:
        """Run `iterations` sweeps, and return the tables' posterior means given the final labels."""
        for _ in self.iterate_sweeps(iterations, blocked):
            pass
        return estimate_tables(
            (self.transition_counts, self.emission_counts), self.alpha, self.beta * self.allowed
        )

    def iterate_sweeps(self, iterations: int, blocked: bool = False) -> Iterator[None]:
        """Resample every label, `iterations` times."""
        for temperature in np.geomspace(INITIAL_TEMPERATURE, FINAL_TEMPERATURE, iterations):
            if blocked:
                self._sweep_utterances()
            else:
                self._sweep_tokens(1 / temperature if self.params.annealing else 1.0)
            if self.params.infer_priors != "none":
                self._resample_priors()
            yield

    def _sweep_tokens(self, power: float) -> None:
        utterances, transition_counts = (
            self.utterances,
            self.transition_counts.reshape(len(self.transition_counts), -1),
        )
        _resample_tokens(
            utterances.token_indices,
            utterances.offsets,
            utterances.sentence_types,
            self._sequence,
            self.params.order,
            (
                transition_counts,
                self.transition_counts.sum(-1).reshape(len(transition_counts), -1),
                self.emission_counts,
                self.emission_counts.sum(1),
            ),
            (self.alpha, self.beta, self.beta * self._emission_widths),
            self.allowed,
            power,
            self.rng.random(len(utterances.token_indices)),
        )

    @cached_property
    def _trellis(self) -> Trellis:
        return Trellis(self.utterances.token_indices, self.utterances.offsets, self.utterances.sentence_types)

    def _sweep_utterances(self) -> None:
        transitions = normalize_counts(self.rng.standard_gamma(self.transition_counts + self.alpha))
        emissions = normalize_counts(
            self.rng.standard_gamma(self.emission_counts + self.beta) * self.allowed, axis=1
        )
        self._set_labels(self._trellis.decode_paths(transitions, emissions, self.rng))

    def _resample_priors(self) -> None:
        rows = self.transition_counts.reshape(-1, self.states + 1)
        self.alpha = resample_prior(self.alpha, rows, np.array(self.states + 1), self.rng)
        columns = self.emission_counts.transpose(0, 2, 1)
        shared = self.params.infer_priors == "shared"
        for states in [slice(None)] if shared else [slice(k, k + 1) for k in range(self.states)]:
            prior = self.beta[states][0]
            self.beta[states] = resample_prior(
                prior, columns[:, states], self._emission_widths[states], self.rng
            )


def resample_prior(prior: float, counts: Floats, widths: Ints, rng: np.random.Generator) -> float:
    """Take a Metropolis-Hastings step for a symmetric Dirichlet `prior` over the last axis of `counts`."""
    proposal = rng.normal(prior, PROPOSAL_RELATIVE_SD * prior)
    if not 0 < proposal <= max(MAX_PRIOR, prior):
        return prior
    cells, totals = counts[counts > 0], counts.sum(-1)

    def compute_log_weight(start: float, end: float) -> float:
        """Return the log evidence for `start` plus the asymmetric log density of proposing `end`."""
        evidence = (gammaln(cells + start) - gammaln(start)).sum()
        evidence += (gammaln(widths * start) - gammaln(totals + widths * start)).sum()
        return evidence - np.log(start) - ((end - start) / (PROPOSAL_RELATIVE_SD * start)) ** 2 / 2

    accepted = -rng.exponential() < compute_log_weight(proposal, prior) - compute_log_weight(prior, proposal)
    return float(proposal) if accepted else prior


@compile_kernel
def _resample_tokens(
    words: Ints,
    offsets: Ints,
    types: Ints,
    sequence: Ints,
    order: int,
    counts: tuple[Floats, Floats, Floats, Floats],
    priors: tuple[float, Floats, Floats],
    allowed: Array,
    power: float,
    draws: Floats,
) -> None:
    """Draw each label given all the others, with both tables integrated out."""
    alpha, beta, beta_totals = priors
    states = len(beta)
    width = states + 1
    weights = np.empty(states)
    # A row per n-gram that contains the token: its cell and history for state 0, and their strides.
    ngrams = np.empty((order, 4), np.int64)
    for utterance in range(len(types)):
        transition_table, emission_table = (
            types[utterance] % len(counts[0]),
            types[utterance] % len(counts[2]),
        )
        transition_counts, histories, emission_counts, sizes = (
            counts[0][transition_table],
            counts[1][transition_table],
            counts[2][emission_table],
            counts[3][emission_table],
        )
        for token in range(offsets[utterance], offsets[utterance + 1]):
            word, position = words[token], token + (utterance + 1) * order - 1
            ngram_count = min(order, offsets[utterance + 1] - token + 1)
            old, sequence[position], stride = sequence[position], 0, 1
            for ngram in range(ngram_count):
                history = 0
                for index in range(position + ngram - order + 1, position + ngram):
                    history = history * width + sequence[index]
                ngrams[ngram, 0], ngrams[ngram, 1] = history * width + sequence[position + ngram], stride
                ngrams[ngram, 2], ngrams[ngram, 3] = history, stride // width
                stride *= width
            _update_counts(ngrams, ngram_count, old, -1.0, transition_counts, histories)
            emission_counts[word, old] -= 1
            sizes[old] -= 1

            weights[:] = 1.0
            for ngram in range(ngram_count):
                for state in range(states):
                    weights[state] *= _compute_transition_probability(
                        ngrams, ngram, state, transition_counts, histories, alpha, width
                    )
            # N-grams can share counts only if the token repeats an earlier state of its own history.
            for index in range(position - order + 1, position):
                state = sequence[index]
                if state < states:
                    weights[state] = 1.0
                    for ngram in range(ngram_count):
                        weights[state] *= _compute_transition_probability(
                            ngrams, ngram, state, transition_counts, histories, alpha, width
                        )
                        _update_counts(ngrams[ngram:], 1, state, 1.0, transition_counts, histories)
                    _update_counts(ngrams, ngram_count, state, -1.0, transition_counts, histories)
            for state in range(states):
                emission = (emission_counts[word, state] + beta[state]) / (sizes[state] + beta_totals[state])
                weights[state] *= emission * allowed[word, state]
            if power != 1.0:
                maximum = weights.max()
                for state in range(states):
                    weights[state] = (weights[state] / maximum) ** power

            new = choose_index(weights, draws[token])
            sequence[position] = new = old if new < 0 else new
            _update_counts(ngrams, ngram_count, new, 1.0, transition_counts, histories)
            emission_counts[word, new] += 1
            sizes[new] += 1


@compile_without_allocation
def _compute_transition_probability(
    ngrams: Ints,
    ngram: int,
    state: int,
    transition_counts: Floats,
    histories: Floats,
    alpha: float,
    width: int,
) -> float:
    cell, history = ngrams[ngram, 0] + state * ngrams[ngram, 1], ngrams[ngram, 2] + state * ngrams[ngram, 3]
    return (transition_counts[np.uint64(cell)] + alpha) / (histories[np.uint64(history)] + width * alpha)


@compile_without_allocation
def _update_counts(
    ngrams: Ints, ngram_count: int, state: int, change: float, transition_counts: Floats, histories: Floats
) -> None:
    for ngram in range(ngram_count):
        transition_counts[ngrams[ngram, 0] + state * ngrams[ngram, 1]] += change
        histories[ngrams[ngram, 2] + state * ngrams[ngram, 3]] += change
