from collections import Counter
from itertools import pairwise, product

import numba
import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given
from hypothesis import strategies as st

from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.forward_backward import Trellis, compute_posterior_labels

WORDS = 4


def flatten_utterances(utterances):
    return np.concatenate(utterances).astype(np.int32), np.cumsum([0, *map(len, utterances)])


def enumerate_paths(words, tables, transitions, emissions):
    """Each path, with its probability and the transitions that it takes."""
    states, order = emissions.shape[1], transitions.ndim - 1
    for path in product(range(states), repeat=len(words)):
        padded = (states,) * (order - 1) + path + (states,)
        moves = [(table, *padded[i : i + order]) for i, table in enumerate([tables[0], *tables])]
        emission_counts = [
            emissions[word, state] for word, state in zip(words, path, strict=True) if word >= 0
        ]
        yield path, np.prod([transitions[move] for move in moves]) * np.prod(emission_counts), moves


@given(
    st.lists(st.lists(st.integers(-1, WORDS - 1), min_size=1, max_size=4), min_size=1, max_size=6),
    st.integers(1, 3),
    st.sampled_from([2, 3]),
    st.sampled_from([1, 2]),
    st.sampled_from([1, 2]),
    st.booleans(),
)
def test_counts_and_labels_equal_enumeration(
    utterances, states, order, transition_tables, emission_tables, per_token
):
    rng = np.random.default_rng(len(utterances))
    transitions = rng.random((transition_tables, *[states + 1] * order))
    emissions = rng.random((emission_tables, WORDS, states))
    words, offsets = flatten_utterances(utterances)
    types, weights = rng.integers(2, size=len(utterances)), rng.integers(1, 4, len(utterances))
    tables = np.repeat(types, np.diff(offsets))
    if per_token and order == 3:
        tables = rng.permutation(tables)
    transition_counts, emission_counts, likelihood = np.zeros_like(transitions), np.zeros_like(emissions), []
    best_states, best = [], []
    for (start, stop), kind, weight in zip(pairwise(offsets), types % emission_tables, weights, strict=True):
        paths = list(
            enumerate_paths(
                words[start:stop], tables[start:stop] % transition_tables, transitions, emissions[kind]
            )
        )
        total, posterior = sum(mass for _, mass, _ in paths), np.zeros((stop - start, states))
        for path, mass, moves in paths:
            posterior[range(len(path)), path] += mass / total
            np.add.at(transition_counts, tuple(zip(*moves, strict=True)), weight * mass / total)
        is_known = words[start:stop] >= 0
        np.add.at(emission_counts[kind], words[start:stop][is_known], weight * posterior[is_known])
        likelihood.append(np.log(total))
        best_states += posterior.argmax(1).tolist()
        best.append({path for path, mass, _ in paths if np.isclose(mass / max(p[1] for p in paths), 1)})

    trellis = Trellis(words, offsets, types, weights, tables if order == 3 else None)
    counts = trellis.compute_expected_counts(transitions, emissions)
    np.testing.assert_allclose(counts.transitions, transition_counts, atol=1e-12)
    np.testing.assert_allclose(counts.emissions, emission_counts, atol=1e-12)
    assert counts.log_likelihood == pytest.approx(weights @ likelihood)
    np.testing.assert_allclose(trellis.compute_log_likelihoods(transitions, emissions), likelihood)
    assert trellis.compute_posterior_labels(transitions, emissions).tolist() == best_states
    actual = np.split(trellis.decode_paths(transitions, emissions), offsets[1:-1])
    assert all(tuple(path) in ties for path, ties in zip(actual, best, strict=True))


def test_agrees_with_hmmlearn_on_long_utterances():
    rng, states, size = np.random.default_rng(0), 6, 30
    transitions = rng.dirichlet(np.ones(states + 1), (1, states + 1))
    emissions = rng.dirichlet(np.ones(size), states).T[None]
    utterances = [rng.integers(size, size=length) for length in [3000, *rng.integers(1, 9, 200)]]
    words, offsets = flatten_utterances(utterances)
    types = np.zeros(len(utterances), np.int8)

    # hmmlearn has no boundary, so there it is a state that alone emits a closing word.
    peer = CategoricalHMM(states + 1, n_features=size + 1, init_params="", n_iter=1, params="e")
    peer.startprob_, peer.transmat_ = transitions[0, -1], transitions[0]
    peer.emissionprob_ = np.pad(emissions[0].T, (0, 1))
    peer.emissionprob_[-1, -1] = 1
    closed, lengths = np.insert(words, offsets[1:], size)[:, None], np.diff(offsets) + 1
    is_word = closed[:, 0] < size

    counts = Trellis(words, offsets, types).compute_expected_counts(transitions, emissions)
    assert counts.log_likelihood == pytest.approx(peer.score(closed, lengths))
    arguments = words, offsets, types, transitions, emissions
    assert (
        compute_posterior_labels(*arguments) == peer.predict_proba(closed, lengths).argmax(1)[is_word]
    ).all()
    assert (
        Trellis(words, offsets, types).decode_paths(transitions, emissions)
        == peer.predict(closed, lengths)[is_word]
    ).all()
    updated = peer.fit(closed, lengths).emissionprob_[:-1, :-1]
    np.testing.assert_allclose(counts.emissions[0] / counts.emissions[0].sum(0), updated.T)


@pytest.mark.parametrize("order", [2, 3])
def test_sampled_paths_follow_the_posterior(order):
    rng, copies = np.random.default_rng(0), 20_000
    transitions, emissions = rng.random((1, *[3] * order)), rng.random((1, WORDS, 2))
    trellis = Trellis(*flatten_utterances([[0, 1, 2]] * copies), np.zeros(copies, np.int8))
    sample_counts = Counter(
        map(tuple, trellis.decode_paths(transitions, emissions, rng).reshape(-1, 3).tolist())
    )
    exact = {path: mass for path, mass, _ in enumerate_paths([0, 1, 2], [0] * 3, transitions, emissions[0])}
    for path, mass in exact.items():
        assert sample_counts[path] / copies == pytest.approx(mass / sum(exact.values()), abs=0.01)


def test_a_zero_probability_utterance_does_not_affect_others():
    transitions, emissions = np.ones((1, 3, 3)), np.array([[[1.0, 0.0], [0.0, 0.0]]])
    trellis = Trellis(*flatten_utterances([[0, 1, 0], [0, 0, 0]]), np.zeros(2, np.int8))
    counts = trellis.compute_expected_counts(transitions, emissions)
    assert counts.log_likelihood == -np.inf
    assert counts.emissions.tolist() == [[[3, 0], [0, 0]]]
    assert counts.transitions.sum() == 4
    assert trellis.compute_posterior_labels(transitions, emissions).tolist() == [-1, -1, -1, 0, 0, 0]
    assert trellis.decode_paths(transitions, emissions).tolist() == [-1, -1, -1, 0, 0, 0]


def test_repeats_and_threads_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    utterances = UtteranceBatch.from_utterances(
        list(rng.choice(list("abc"), n)) for n in rng.integers(1, 30, 500)
    )
    transitions, emissions = rng.random((5, 6, 6)), rng.random((1, 3, 5))
    results = []
    for threads in (1, 2):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(
            Trellis.from_utterances(utterances, by_type=True).compute_expected_counts(transitions, emissions)
        )
    plain = Trellis(
        utterances.token_indices, utterances.offsets, utterances.sentence_types
    ).compute_expected_counts(transitions, emissions)
    for one, two, unweighted in zip(*results, plain, strict=True):
        np.testing.assert_array_equal(one, two)
        np.testing.assert_allclose(one, unweighted)
