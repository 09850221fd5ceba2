"""Files of format 1, which every later version must open. Never regenerate them to make a test pass.

Release 0.1.0 wrote them. A later format gets its own files.
"""

import json
from pathlib import Path

import pytest
from sklearn.metrics import v_measure_score

import learnersim as ls
from learnersim import analysis

FIXTURE_DIRECTORY = Path(__file__).parent / "format-1"
SENTENCES = ["you see the ball", "do you want the book?", "where is the dax?"]


def test_the_run_directory_opens_and_its_parts_agree():
    run = ls.load_run(FIXTURE_DIRECTORY / "run")
    last = run.predictions(-1, model="hmm", condition="budget=200").query("gold != ''")
    scores = run.trajectory.query("model == 'hmm' and budget == 200 and metric == 'v_measure'")
    assert scores["value"].iloc[-1] == pytest.approx(v_measure_score(last["gold"], last["category"]))
    assert len(run.lexicons) and len(run.probes) and len(analysis.summary(run))
    assert ls.load_scenario(FIXTURE_DIRECTORY / "run").vary == {"budget": [200, "none"]}


def test_the_report_is_rebuilt(tmp_path):
    page = analysis.write_report(FIXTURE_DIRECTORY / "run", tmp_path).read_text(encoding="utf-8")
    assert "The conditions differ in budget" in page and "pooled into" not in page


def test_the_snapshot_restores_its_state_and_continues_learning():
    agent = ls.Agent.load(FIXTURE_DIRECTORY / "agent.npz")
    expected = json.loads((FIXTURE_DIRECTORY / "known.json").read_text(encoding="utf-8"))
    actual = _describe_agent(agent)
    # Format 1 stored no beliefs for `bootstrap`, so they are derived from its pairs, and a label may differ.
    # Each word counts once, so that the result does not rest on the one that is in every sentence.
    matches = {}
    for sentence, new, old in zip(SENTENCES, actual["categories"], expected["categories"], strict=True):
        for word, *labels in zip(sentence.split(), new.pop("bootstrap"), old.pop("bootstrap"), strict=True):
            matches[word] = matches.get(word, True) and labels[0] == labels[1]
    assert actual == expected
    assert sum(matches.values()) >= 0.75 * len(matches)
    expected = _describe_agent(agent)
    agent.hear_all(SENTENCES * 30)
    assert _describe_agent(agent) != expected and all(
        learner.traces <= 300 for learner in agent.learners.values()
    )


def _describe_agent(agent):
    traces = {label: learner.traces for label, learner in agent.learners.items()}
    return {
        "tokens": agent.progress.token_count,
        "traces": traces,
        "categories": list(map(agent.categorize, SENTENCES)),
    }
