"""Calibration from end to end."""

import json
from itertools import permutations, product
from math import log2
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from analysis.calibration_recovery import compute_fit, generate_speech, train_learners
from learnersim.calibration.word_order import LAPSE_RATE, build_candidate_orders, compute_order_gains
from learnersim.cli.main import main
from learnersim.config.schema import HeldOutConfig
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.probes.word_scores import compute_category_surprisal
from learnersim.simulation.held_out import select_held_out

pytestmark = pytest.mark.filterwarnings("ignore:Too few utterances", "ignore:With fewer than 8")

TARGET_SOURCE = """
from pathlib import Path

def compute_fit(context):
    directory = Path({directory!r})
    with (directory / "calls").open("a") as file:
        file.write("x")
    if context.model.budget == 400 and (directory / "fault").exists():
        raise ValueError("on purpose")
    return -abs(context.model.traces - 200)
"""


@pytest.fixture(scope="module")
def corpus():
    return ls.synthetic(2_000, children=2)


@pytest.fixture(scope="module")
def order_settings(corpus):
    productions = {
        child: list(ls.synthetic(200, seed=seed)) for seed, child in enumerate(corpus.children(), 5)
    }
    return {
        "learner": "exchange",
        "vary": {"budget": [100, 2_000]},
        "productions": productions,
        "replications": 2,
    }


@pytest.fixture
def function_settings(tmp_path):
    (tmp_path / "fit.py").write_text(TARGET_SOURCE.format(directory=str(tmp_path)))
    target = f"{tmp_path / 'fit.py'}:compute_fit"
    return {"learner": "exchange", "target": target, "vary": {"budget": [400, 100, 200]}, "controls": False}


def write_transcripts(directory, recordings, child="Ann"):
    """`recordings` has the mother's and the child's utterance for each month from 20."""
    for month, (adult_text, child_text) in enumerate(recordings, 20):
        header = (
            f"@UTF8\n@Begin\n@Languages:\teng\n@Participants:\tCHI {child} Target_Child, MOT Mother\n"
            f"@ID:\teng|test|CHI|{month // 12};{month % 12:02}.00||||Target_Child|||\n"
            "@ID:\teng|test|MOT|||||Mother|||\n"
        )
        body = f"*MOT:\t{adult_text} .\n*CHI:\t{child_text} .\n" * 30
        directory.mkdir(exist_ok=True)
        (directory / f"{month}.cha").write_text(f"{header}{body}@End\n", encoding="utf-8")
    return directory


@given(st.lists(st.lists(st.sampled_from("abcdef"), min_size=2, max_size=8), min_size=1, max_size=5))
def test_every_candidate_order_has_the_same_candidates(sentences):
    candidates, counts = build_candidate_orders(UtteranceBatch.from_utterances(sentences))
    words = [utterance.words for utterance in candidates]
    assert [list(words[index]) for index in np.cumsum(counts) - counts] == sentences
    others, _ = build_candidate_orders(candidates[np.cumsum(counts) - 1])
    assert sorted(utterance.words for utterance in others) == sorted(words)


@pytest.mark.parametrize("text", ["dog the", "the dog the", "is the dog here"])
def test_the_likelihood_equals_a_sum_over_all_orders(text):
    learner = ls.model("hmm").fit(["the dog is here", "is the cat here", "the dog"] * 3)
    probabilities = [
        2 ** -learner.compute_surprisal(list(order)).sum() for order in permutations(text.split())
    ]
    actual = compute_order_gains(learner, UtteranceBatch.from_utterances([text]))
    assert actual.item() + 1 == pytest.approx(probabilities[0] / np.mean(probabilities))


def test_the_budget_of_a_generating_learner_is_recovered_in_most_simulations():
    grid, corpus = [125, 250, 500, 1_000, 2_000], ls.synthetic(6_000)
    learners = [train_learners(corpus, "hmm", budget) for budget in grid]
    errors = {0: [], 2: [], 4: []}  # in grid steps, by the index of the true budget
    for index, seed in product(errors, range(1_000, 1_004)):
        speech = generate_speech(corpus, "hmm", grid[index], seed)
        errors[index].append(np.argmax([compute_fit(models, speech) for models in learners]) - index)
    is_recovered = np.abs(list(errors.values())) <= 1
    assert is_recovered.mean() >= 0.8 and is_recovered.mean(axis=1).min() >= 0.5, errors


def test_the_recovery_script_computes_the_score_of_a_calibration():
    corpus = ls.synthetic(2_000)
    speech = [utterance.words for utterance in ls.synthetic(900, seed=1) if len(utterance) > 1][:100]
    calibration = ls.calibrate_parameters(corpus, budget=200, productions=speech, controls=False)
    (is_held_out,) = select_held_out([corpus], HeldOutConfig(utterances=1))
    expected = compute_fit(train_learners(corpus[~is_held_out], "hmm", 200), speech)
    assert calibration.comparison["value"].item() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("speakers", [None, "input", "all"])
def test_an_utterance_is_scored_before_its_recording_is_heard(tmp_path, speakers):
    path = write_transcripts(
        tmp_path / "ann", [("red ball", "x y"), ("big dog", "big dog"), ("a b", "big dog")]
    )
    source = ls.read(path, speakers=speakers) if speakers else path
    calibration = ls.calibrate_parameters(source, learner="exchange", replications=1)
    expected = [0] * 5 + [log2(2 - LAPSE_RATE)] * 5
    assert calibration.scores["value"].tolist() == pytest.approx(expected, abs=0.03)
    assert calibration.scores["untrained"].abs().max() < 1e-6
    assert calibration.unit == "blocks of utterances"
    assert calibration.notes == ["With fewer than 8 replications, word-order favours larger budgets."]


def test_the_command_compares_learners_and_writes_a_report(tmp_path, capsys):
    path = write_transcripts(tmp_path / "ann", [("the big dog", "the big dog")] * 3)
    arguments = f"calibrate {path} --model exchange,cbl,frames --target word-order-accuracy --jobs 1"
    arguments += f" --vary exchange.categories=2,3 --out {tmp_path / 'out'}"
    for _ in range(2):
        with pytest.raises(SystemExit) as exit_info:
            main(arguments.split())
        assert not exit_info.value.code
    output = capsys.readouterr()
    assert "exchange.categories is not identified" in output.out and "cbl: exchange" not in output.out
    assert "There is one child" in output.out
    assert "frames is not scored" in output.err and "already holds the finished results" in output.err
    comparison = pd.read_csv(tmp_path / "out" / "tables" / "comparison.csv", index_col="model")
    assert comparison["value"].to_dict() == pytest.approx({"exchange": 5 / 6, "cbl": 5 / 6})
    assert "data:image/png" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text(encoding="utf-8"))
    assert manifest["calibration"]["best"] == {"exchange": {"exchange.categories": 2}, "cbl": {}}


def test_planted_ages_of_acquisition_identify_their_learner():
    corpus = ls.synthetic(8_000)
    surprisal = compute_category_surprisal(ls.model("exchange", categories=8).fit(corpus), corpus.utterances)
    ages = pd.DataFrame({"word": corpus.utterances.vocabulary, "age_months": 10 + 2 * surprisal})
    calibration = ls.calibrate_parameters(
        corpus,
        learner="exchange",
        target="ages-of-acquisition",
        acquisition_ages=ages,
        vary={"categories": [2, 8, 64]},
    )
    assert calibration.best == {"exchange": {"categories": 8}}
    assert calibration.comparison[["untrained", "verdict"]].iloc[0].tolist() == [0, "beats controls"]


def test_a_failed_calibration_resumes_with_only_the_failed_tasks(corpus, function_settings, tmp_path):
    (tmp_path / "fault").touch()
    with pytest.raises(ls.LearnersimError, match=r"exchange failed .*budget=400.*on purpose"):
        ls.calibrate_parameters(corpus, **function_settings, out=tmp_path / "out")
    (tmp_path / "fault").unlink()
    (tmp_path / "calls").unlink()
    calibration = ls.calibrate_parameters(corpus, **function_settings, out=tmp_path / "out")
    assert (tmp_path / "calls").read_text() == "xx"
    assert calibration.parameters[["best", "status"]].iloc[0].tolist() == ["200", "identified"]
    assert not (tmp_path / "out" / "unfinished").exists()


def test_an_interrupted_calibration_gives_the_same_scores(corpus, order_settings, tmp_path, monkeypatch):
    expected = ls.calibrate_parameters(corpus, **order_settings)
    with monkeypatch.context() as patch:
        patch.setattr("learnersim.calibration.run.collect_scores", raise_interrupt)
        with pytest.raises(KeyboardInterrupt):
            ls.calibrate_parameters(corpus, **order_settings, out=tmp_path)
    changed_settings = order_settings | {"productions": dict.fromkeys(corpus.children(), ["a b"] * 20)}
    with pytest.raises(ls.LearnersimError, match="different command"):
        ls.calibrate_parameters(corpus, **changed_settings, out=tmp_path)
    monkeypatch.setattr("learnersim.experiment.executors.run_task", None)
    actual = ls.calibrate_parameters(corpus, **order_settings, out=tmp_path)
    pd.testing.assert_frame_equal(actual.scores, expected.scores)


def raise_interrupt(*arguments):
    raise KeyboardInterrupt


def test_processes_and_dask_give_the_scores_of_one_job(corpus, order_settings, tmp_path):
    expected = ls.calibrate_parameters(corpus, **order_settings).scores
    pd.testing.assert_frame_equal(ls.calibrate_parameters(corpus, **order_settings, jobs=2).scores, expected)
    with pytest.importorskip("distributed").LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
    ) as cluster:
        actual = ls.calibrate_parameters(corpus, **order_settings, scheduler=cluster.scheduler_address)
    pd.testing.assert_frame_equal(actual.scores, expected)


def test_one_child_and_one_seed_give_no_held_out_score(function_settings):
    calibration = ls.calibrate_parameters(ls.synthetic(2_000), **function_settings)
    assert calibration.parameters[["best", "status"]].iloc[0].tolist() == ["200", "untested"]
    assert calibration.comparison["value"].isna().all()


def test_a_metric_states_its_direction_and_applies_to_a_learner_without_categories(corpus):
    target = ls.MetricSpec("size", lambda context: context.model.traces, better="lower", requires=())
    calibration = ls.calibrate_parameters(
        corpus, learner="online-ngram", target=target, vary={"budget": [200, 100]}
    )
    assert calibration.best == {"online-ngram": {"budget": 100}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "word-ordr"}, "word-order"),
        ({"target": "ages-of-acquisition"}, "needs a table"),
        ({"acquisition_ages": Path("ages.csv")}, "applies only to"),
        ({"productions": None}, "utterances of 2 to 20 words of her own"),
        ({"productions": ["a b"] * 20}, "dict by child"),
        ({"productions": {"Zoe": ["a b"] * 20}}, "Zoe"),
        ({"learner": "frames"}, "frames is not scored on word-order: it cannot predict"),
        ({"learner": "brown"}, "not an online learner"),
        ({"vary": {"speakers": ["input", "all"]}}, "cannot be calibrated"),
        ({"vary": {"budgte": [100, 200]}}, "budget"),
        ({"probes": ["nonce"]}, "measures only its target"),
    ],
)
def test_an_invalid_request_is_rejected(corpus, order_settings, settings, message):
    with pytest.raises(ls.LearnersimError, match=message):
        ls.calibrate_parameters(corpus, **order_settings | settings)
