"""Each sampler against the exact posterior of a tiny corpus."""

from collections import Counter
from itertools import product
from math import prod

import numpy as np
import pytest

import learnersim as ls
from learnersim.batch.hmm.gibbs import MAX_PRIOR, Sampler, resample_prior
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.forward_backward import count_tables

UTTERANCES = UtteranceBatch.from_utterances(["a a b a.", "b"])
STATES, ALPHA, BETA = 2, 0.4, 0.6
ALL_ALLOWED = np.ones((2, STATES), bool)


def compute_marginal_likelihood(events, prior, width):
    """Return the probability of the (history, outcome) `events`, with a Dirichlet prior integrated out."""
    histories = [history for history, _ in events]
    return prod(
        (events[:i].count(event) + prior) / (histories[:i].count(event[0]) + prior * width(event[0]))
        for i, event in enumerate(events)
    )


def compute_exact_posterior(order, splits, allowed, power=1):
    masses = {}
    for labels in product(*(np.flatnonzero(allowed[word]).tolist() for word in UTTERANCES.token_indices)):
        moves, emission_counts = [], []
        for start, stop, kind in zip(
            UTTERANCES.offsets, UTTERANCES.offsets[1:], UTTERANCES.sentence_types, strict=False
        ):
            path = ("#",) * (order - 1) + labels[start:stop] + ("#",)
            moves += [
                ((kind % splits[0], path[i - order + 1 : i]), path[i]) for i in range(order - 1, len(path))
            ]
            emission_counts += [
                ((kind % splits[1], labels[i]), UTTERANCES.token_indices[i]) for i in range(start, stop)
            ]
        mass = compute_marginal_likelihood(moves, ALPHA, lambda _: STATES + 1) * compute_marginal_likelihood(
            emission_counts, BETA, lambda key: allowed[:, key[1]].sum()
        )
        masses[labels] = mass**power
    return {labels: mass / sum(masses.values()) for labels, mass in masses.items()}


def create_sampler(allowed=ALL_ALLOWED, **settings):
    params = ls.model(
        "batch-hmm", inference="gibbs", transition_prior=ALPHA, emission_prior=BETA, **settings
    ).params
    return Sampler(UTTERANCES, np.zeros(5, int), allowed, params, count_tables(params.sentence_types))


def compute_total_variation(sample_counts, exact):
    assert set(sample_counts) <= set(exact)
    return (
        sum(abs(sample_counts[labels] / sample_counts.total() - mass) for labels, mass in exact.items()) / 2
    )


@pytest.mark.parametrize(
    ("order", "sentence_types", "allowed"),
    [
        (2, "none", ALL_ALLOWED),
        (3, "none", ALL_ALLOWED),
        (2, "transitions", ALL_ALLOWED),
        (2, "emissions", ALL_ALLOWED),
        (3, "both", ALL_ALLOWED),
        (3, "none", np.array([[True, True], [False, True]])),
    ],
)
def test_collapsed_gibbs_finds_the_exact_posterior(order, sentence_types, allowed):
    chain = create_sampler(allowed, order=order, sentence_types=sentence_types)
    sample_counts = Counter(tuple(chain.labels.tolist()) for _ in chain.iterate_sweeps(20_000))
    assert (
        compute_total_variation(sample_counts, compute_exact_posterior(order, chain.splits, allowed)) < 0.025
    )


@pytest.mark.parametrize(("order", "sentence_types"), [(2, "none"), (3, "both")])
def test_blocked_gibbs_finds_the_exact_posterior(order, sentence_types):
    chain = create_sampler(order=order, sentence_types=sentence_types)
    sample_counts = Counter(tuple(chain.labels.tolist()) for _ in chain.iterate_sweeps(6_000, blocked=True))
    assert (
        compute_total_variation(sample_counts, compute_exact_posterior(order, chain.splits, ALL_ALLOWED))
        < 0.06
    )


def test_annealing_ends_near_a_local_optimum():
    exact = compute_exact_posterior(2, (1, 1), ALL_ALLOWED)
    for seed in range(5):
        chain = create_sampler(sentence_types="none", annealing=True, seed=seed)
        list(chain.iterate_sweeps(300))
        last = tuple(chain.labels.tolist())
        neighbors = [mass for labels, mass in exact.items() if np.not_equal(labels, last).sum() == 1]
        assert exact[last] > 0.75 * max(neighbors)


def test_an_inferred_prior_follows_its_exact_posterior():
    counts = np.array([[6.0, 0, 0], [0, 5, 1], [0, 0, 7], [4, 1, 0], [9, 0, 0]])
    events = [(row, cell) for (row, cell), n in np.ndenumerate(counts) for _ in range(int(n))]
    grid = np.geomspace(1e-3, MAX_PRIOR, 400)
    masses = [prior * compute_marginal_likelihood(events, prior, lambda _: 3) for prior in grid]
    rng, chain = np.random.default_rng(0), [0.2]
    for _ in range(30_000):
        chain.append(resample_prior(chain[-1], counts, np.array(3), rng))
    assert np.log(chain).mean() == pytest.approx(np.average(np.log(grid), weights=masses), abs=0.15)


@pytest.mark.parametrize(("infer_priors", "values"), [("shared", 1), ("per-category", STATES)])
def test_priors_are_shared_or_kept_per_category(infer_priors, values):
    chain = create_sampler(infer_priors=infer_priors)
    list(chain.iterate_sweeps(30))
    assert chain.alpha != ALPHA
    assert len(set(chain.beta) - {BETA}) == values
