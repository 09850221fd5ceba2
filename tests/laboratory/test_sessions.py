"""The sources of learners, the label measure, the report and the command."""

import json
from copy import deepcopy
from dataclasses import replace
from math import log2

import numpy as np
import pandas as pd
import pytest

import learnersim as ls
from learnersim.cli.main import main
from learnersim.core.utterance_batch import as_utterance_batch
from learnersim.laboratory import load_design, summarize_experiments
from learnersim.laboratory.effects import compute_effects
from learnersim.laboratory.linking import compute_label_costs
from learnersim.laboratory.runner import prepare_session
from tests.laboratory import planted


@pytest.fixture(scope="module")
def corpus_path(tmp_path_factory):
    """Two children, recorded from 18 to 27 months and from 24 to 33."""
    sentences = [utterance.words for utterance in ls.synthetic(3_000).utterances][:400]
    rows = [
        (child, first_age + index // 20, index, word)
        for child, first_age, start in [("Ann", 18, 0), ("Bob", 24, 200)]
        for index, words in enumerate(sentences[start : start + 200])
        for word in words
    ]
    path = tmp_path_factory.mktemp("corpus") / "corpus.csv"
    pd.DataFrame(rows, columns=["child", "age_months", "utterance", "word"]).to_csv(path, index=False)
    return path


def test_label_costs_equal_a_worked_example():
    utterances = as_utterance_batch(["a x", "a x", "b y", "a y"])
    bits = compute_label_costs(utterances, np.array([7, -1, 7, -1, 7, -1, 7, -1]), test_count=1)
    transition = 3.5 / 4.5  # 3 of 3, among two labels and the boundary
    expected = [transition * 2.5 / 5, transition * 1.5 / 5, transition]  # among four words
    assert bits == pytest.approx([-sum(map(log2, expected))])


def test_trained_learners_are_used_and_not_modified():
    model, plugin = ls.model("exchange", categories=6).fit(ls.synthetic(500)), planted.BigramLearner()
    plugin.hear(["hello"])
    state, successors = model.state(), deepcopy(plugin.successors)
    learners = {"trained": model, "fresh": ls.model("exchange", categories=6), "plugin": plugin}
    effects = ls.run_experiment("reeder-2013", learners, seeds=2).groupby("model").last()
    np.testing.assert_equal(model.state(), state)
    assert plugin.successors == successors
    assert effects.loc["trained", "effect"] != effects.loc["fresh", "effect"]


def test_results_do_not_depend_on_the_other_learners_or_designs():
    separate_result = ls.run_experiment("mintz-2002", [planted.NoiseLearner], seeds=3)
    together = ls.run_experiment(["gerken-2005", "mintz-2002"], ["frames", planted.NoiseLearner], seeds=3)
    pd.testing.assert_frame_equal(separate_result, together.tail(1).reset_index(drop=True))


def test_learners_that_cannot_do_the_task():
    effects = ls.run_experiment("mintz-2002", ["cbl", "seed-contexts", ls.model("bootstrap")], seeds=2)
    assert set(effects["verdict"]) == {"cannot do the task"}
    assert effects["effect"].isna().all()
    assert effects["reason"].str.len().all()
    assert set(summarize_experiments(effects)["summary"]) == {"cannot do the task"}


@pytest.mark.filterwarnings("ignore:The speech to Ann", "ignore:No checkpoint")
def test_run_at_an_age_has_the_memory_of_that_checkpoint(corpus_path, tmp_path):
    settings = {
        "budget": 400,
        "growth": {"start": 50, "ages": [18, 30]},
        "checkpoints": {"ages": [22.5, 25.5]},
    }
    run = ls.simulate(corpus_path, learners=["exchange"], twins=False, controls=False, **settings)
    run.save(tmp_path / "run")
    rows = run.trajectory.query("model == 'exchange' and metric == 'forgotten' and age_months == 25.5")
    expected = rows.set_index("child")["value"].to_dict()
    assert expected["Ann"] > 0
    for origins, values in [({"run": tmp_path / "run"}, {}), ({"corpus": corpus_path}, settings)]:
        session = prepare_session("mintz-2002", "exchange", origins, {"age": 25.5, **values})
        assert {subject.child: subject.source.forgotten for subject in session.subjects} == expected


def test_children_are_the_units_and_must_span_the_age(corpus_path):
    options = {"corpus": corpus_path, "seeds": 2}
    with pytest.warns(UserWarning, match="only 2 children"):
        row = ls.run_experiment("mintz-2002", "exchange", age=25, **options).iloc[0]
    assert (row["children"], row["seeds"]) == (2, 2)
    with pytest.warns(UserWarning, match="do not span 20 months: Bob 24"):
        assert ls.run_experiment("mintz-2002", "exchange", age=20, **options)["children"].item() == 1
    with pytest.raises(ls.LearnersimError, match="do not span 60 months"):
        ls.run_experiment("mintz-2002", "exchange", age=60, **options)


def test_snapshot_equals_its_agent(tmp_path):
    agent = ls.Agent(["exchange", "frames"]).hear_all(ls.synthetic(500))
    agent.save(tmp_path / "agent.npz")
    expected = ls.run_experiment("mintz-2002", agent, seeds=2)
    actual = ls.run_experiment("mintz-2002", snapshot=tmp_path / "agent.npz", seeds=2)
    pd.testing.assert_frame_equal(actual, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"age": 20}, "age requires a corpus or a run"),
        ({"seeds": 1}, "seeds"),
        ({"run": "a", "snapshot": "b"}, "only one of run and snapshot"),
        ({"run": "a", "budget": 100}, "budget cannot be set"),
        ({"shuffle": True}, "shuffle applies only"),
        ({"categries": 3}, "Did you mean 'categories'"),
        ({"learners": ["hmm", "hmm"]}, "twice"),
        ({"learners": []}, "at least one"),
        ({"learners": ["ngram"], "corpus": "a"}, "not an online learner"),
    ],
)
def test_invalid_requests(options, message):
    with pytest.raises(ls.LearnersimError, match=message):
        ls.run_experiment("mintz-2002", **{"learners": ["hmm"]} | options)


@pytest.mark.parametrize(
    ("null_effects", "expected"),
    [([0.1, -0.1] * 4, "matches"), ([3, -3] * 4, "inconclusive"), ([-1.9, -2.1] * 4, "misses")],
)
def test_null_needs_equivalence_not_a_wide_interval(null_effects, expected):
    keys = {"model": "m", "child": "", "scrambled": 0.0, "untrained": 0.0, "reason": "", "measure": "labels"}
    participants = pd.DataFrame(
        keys | {"condition": condition, "seed": seed, "effect": effect, "has_response": True}
        for condition, effects in [("double marking", [1.9, 2.1] * 4), ("single marking", null_effects)]
        for seed, effect in enumerate(effects)
    )
    directed, null = compute_effects(load_design("gerken-2005"), participants)
    assert (directed["verdict"], null["verdict"]) == ("matches", expected)
    assert directed["effect_high"] == pytest.approx(2 + 2.3646 * 0.1 / 7**0.5, abs=1e-4)


def test_user_text_stays_text_in_the_report(tmp_path):
    design = replace(load_design("mintz-2002"), title="<b>x</b>")
    ls.run_experiment(design, {"=1+$_<i>": "exchange"}, seeds=2, out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;x" in page and "<i>" not in page
    assert "'=1+" in (tmp_path / "tables/verdicts.csv").read_text()
    assert r"\$\_" in (tmp_path / "tables/effects.tex").read_text(encoding="utf-8")


def test_command_writes_a_report_and_refuses_other_directories(tmp_path, capsys):
    arguments = ["experiment", "gomez-2002", "--learners", "exchange,cbl", "--seeds", "2", "--out"]
    with pytest.raises(SystemExit, match="0"):
        main([*arguments, str(tmp_path / "report")])
    assert "misses: exchange +0.00" in capsys.readouterr().out
    verdicts = pd.read_csv(tmp_path / "report/tables/verdicts.csv")
    assert verdicts[["exchange", "cbl"]].to_numpy().tolist() == [["misses", "cannot do the task"]] * 2
    assert json.loads((tmp_path / "report/experiment.json").read_bytes())["seeds"] == 2
    assert (tmp_path / "report/figures/effects.pdf").exists()
    with pytest.raises(SystemExit, match="1"):
        main([*arguments, str(tmp_path)])
    assert "is not empty" in capsys.readouterr().err
