import numpy as np
import pytest

import learnersim as ls
from learnersim.batch.classes import exchange
from learnersim.core.catalog.pairs import ExchangeSearchParams
from learnersim.kernels.class_prior import compute_total_log_prior
from learnersim.kernels.exchange import compute_log_likelihood


@pytest.fixture(scope="module")
def sample_utterances():
    return ls.synthetic(3000, seed=1).utterances


def compute_objective(utterances, **params):
    result = exchange.fit_word_classes(utterances, 20, ExchangeSearchParams(**params))
    return compute_log_likelihood(result.table) + compute_total_log_prior(result.prior)


def test_each_seed_has_its_own_reproducible_start(sample_utterances):
    objectives = [compute_objective(sample_utterances, seed=seed, restarts=1) for seed in (0, 1, 2, 0)]
    assert len(set(np.round(objectives, 6))) == 3
    assert objectives[0] == objectives[3]


@pytest.mark.parametrize("iterations", [exchange.SELECTION_SWEEPS, 30])
def test_more_starts_raise_the_objective(sample_utterances, iterations):
    gains = [
        compute_objective(sample_utterances, seed=seed, restarts=6, iterations=iterations)
        - compute_objective(sample_utterances, seed=seed, restarts=1, iterations=iterations)
        for seed in range(8)
    ]
    assert np.mean(gains) > 0
    if iterations == exchange.SELECTION_SWEEPS:
        assert min(gains) >= 0
