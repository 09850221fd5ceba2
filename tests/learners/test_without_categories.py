"""Models without categories in an agent, a snapshot and a run."""

import numpy as np
import pytest

import learnersim as ls

LEARNERS = ["online-ngram", "cbl"]


@pytest.fixture(scope="module")
def sample_corpus():
    return ls.synthetic(words=2_000)


def test_a_loaded_agent_continues_like_the_saved_one(sample_corpus, tmp_path):
    agent = ls.Agent(LEARNERS, budget=200).hear_all(sample_corpus[:200])
    agent.save(tmp_path / "agent.npz")
    loaded = ls.Agent.load(tmp_path / "agent.npz").hear_all(sample_corpus[200:])
    for name, learner in agent.hear_all(sample_corpus[200:]).learners.items():
        actual = loaded.learners[name].state()
        assert all(np.array_equal(array, actual[key]) for key, array in learner.state().items())
    assert loaded.categorize("the ball") == dict.fromkeys(LEARNERS, [None, None])


def test_a_run_gives_them_no_category_results(sample_corpus, tmp_path):
    run = ls.simulate(sample_corpus, learners=LEARNERS, budget=200, checkpoints=3, probes=["nonce"])
    rows = run.trajectory[run.trajectory["model"].isin([*LEARNERS, "ngram"])]
    assert "traces" in set(rows["metric"])
    assert set(rows["metric"]).isdisjoint({"coverage", "v_measure", "many_to_one", "categories_used"})
    assert not run.lexicons["model"].isin([*LEARNERS, "ngram"]).any()
