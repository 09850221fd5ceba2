import numpy as np
import pytest
from sklearn.metrics import v_measure_score

import learnersim as ls
from learnersim.kernels.forward_backward import Trellis
from learnersim.learners.stepwise_hmm import EMISSION, STEPS, VOCABULARY_SIZE, WEIGHT
from tests.batch.planted import generate_tagged_utterances

UTTERANCES, GOLD = generate_tagged_utterances(1500)


def get_dense_counts(learner):
    """Return the traces as dense tables, in units of one count of the next utterance."""
    states, rows = (
        learner.params.categories,
        {word: row for row, word in enumerate(UTTERANCES.form_ids.tolist())},
    )
    transitions, emissions = np.zeros((5, states + 1, states + 1)), np.zeros((1, len(rows), states))
    weight = learner.state()["progress"][WEIGHT]
    for first, second, column, count in zip(*learner.table.get_columns(), strict=True):
        if second == EMISSION:
            emissions[0, rows[first], column] = count / weight
        else:
            transitions[second, first, column] = count / weight
    return transitions, emissions


@pytest.mark.parametrize("power", [0.5, 0.8])
def test_follows_liang_and_klein_s_update(power):
    """With the power 0.5 the stored counts are rescaled on the way."""
    learner = ls.model(
        "stepwise-hmm", categories=3, budget=None, resolution=0, jitter=1e-12, step_power=power
    )
    learner.fit(UTTERANCES[:1000])
    step = int(learner.state()["progress"][STEPS])
    means = [table * (step + 2) ** -power for table in get_dense_counts(learner)]
    for k in range(step, len(UTTERANCES)):
        rate = (k + 2) ** -power
        transitions, emissions = means[0] / rate + 0.1, means[1] / rate
        tables = (
            transitions / transitions.sum(-1, keepdims=True),
            (emissions + 0.01) / (emissions.sum(1) + VOCABULARY_SIZE * 0.01),
        )
        words = UTTERANCES.token_indices[UTTERANCES.offsets[k] : UTTERANCES.offsets[k + 1]]
        expected = Trellis(
            words, np.array([0, len(words)]), UTTERANCES.sentence_types[k : k + 1]
        ).compute_expected_counts(*tables)
        next_rate = (k + 3) ** -power
        # The learner holds the means already decayed by the next step.
        means = [(mean + rate * new) * (1 - next_rate) for mean, new in zip(means, expected[:2], strict=True)]
    learner.hear_all(UTTERANCES[1000:])
    for actual, mean in zip(get_dense_counts(learner), means, strict=True):
        np.testing.assert_allclose(actual * next_rate, mean, rtol=1e-4, atol=1e-7)


def test_finds_some_planted_structure():
    learner = ls.model("stepwise-hmm", categories=6).fit(UTTERANCES)
    assert v_measure_score(GOLD, learner.label(UTTERANCES)) > 0.6


def test_pooling_small_counts_keeps_their_sum():
    learner = ls.model("stepwise-hmm", budget=None, step_power=1).fit(UTTERANCES)
    total = sum(table.sum() for table in get_dense_counts(learner))
    assert total == pytest.approx(2 * len(UTTERANCES.token_indices) + len(UTTERANCES), abs=0.11)


def test_eviction_updates_the_cached_totals():
    learner = ls.model("stepwise-hmm", categories=8, budget=100).fit(UTTERANCES)
    for _ in range(2):
        (transitions, emissions), state = get_dense_counts(learner), learner.state()
        assert learner.forgotten > 0
        np.testing.assert_allclose(state["moved"] / state["progress"][WEIGHT], transitions, atol=1e-9)
        np.testing.assert_allclose(state["sizes"] / state["progress"][WEIGHT], emissions[0].sum(0), atol=1e-9)
        learner.sleep(forget=0.5)
