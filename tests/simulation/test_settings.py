"""Settings reach the models, and have the same effect in a rerun."""

import os
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import learnersim as ls
from learnersim.experiment.notes import format_notes
from learnersim.experiment.planner import build_plan
from learnersim.simulation.corpus_cache import CorpusCache
from learnersim.storage.csv_writer import write_csv

pytestmark = pytest.mark.filterwarnings("ignore:.*seed words")
QUICK_SETTINGS = {"learners": [], "compare": ["batch-frames"], "baselines": [], "checkpoints": 1}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch, corpus):
    monkeypatch.chdir(tmp_path)
    write_csv(corpus.to_table(), "data/speech.csv")


def test_a_general_setting_overrides_what_the_scenario_gives_one_model():
    base = ls.scenario(params={"hmm": {"budget": 50, "categories": 3}}, vary={"frames.categories": [4, 5]})
    stated = base.apply_overrides({"categories": 9})
    assert stated.params == {"hmm": {"budget": 50}, "all": {"categories": 9}} and not stated.vary
    assert base.apply_overrides({"vary": {"budget": [60, 70]}}).params == {"hmm": {"categories": 3}}
    assert base.apply_overrides({"budget": 60, "hmm.budget": 70}).params["hmm"]["budget"] == 70


def test_a_model_that_a_varied_setting_does_not_reach_is_reported(corpus):
    scenario = ls.scenario(params={"hmm": {"budget": 50}}, vary={"budget": [60, 70]})
    assert "Varying budget does not change hmm, since hmm.budget is set." in format_notes(
        build_plan(scenario, CorpusCache(corpus)).notes
    )


def test_capitals_in_seed_categories_change_no_score(corpus):
    def simulate_with(noun, verb):
        seeds = {"ball": noun, "see": verb}
        return ls.simulate(corpus, learners=["bootstrap"], twins=False, checkpoints=1, seed_words=seeds)

    pd.testing.assert_frame_equal(
        simulate_with("Noun", "VERB").trajectory, simulate_with("noun", "verb").trajectory
    )
    with pytest.warns(UserWarning, match="name no gold tag are never right: verbs"):
        simulate_with("noun", "verbs")


@pytest.mark.filterwarnings("error")
def test_a_rerun_with_relative_paths_has_the_same_labels_and_fingerprint():
    for name in ("a", "b"):
        Path(f"data/{name}.tsv").write_text(f"tag\tcategory\nnoun\t{name}\n")
    first = ls.simulate("data/speech.csv", vary={"tags": ["data/a.tsv", "data/b.tsv"]}, **QUICK_SETTINGS)
    first.save("first")
    pd.testing.assert_frame_equal(ls.simulate(scenario="first").trajectory, first.trajectory)


@pytest.mark.filterwarnings("error")
def test_a_rerun_on_a_corpus_that_is_named_again_says_if_it_differs(corpus):
    ls.simulate("data/speech.csv", **QUICK_SETTINGS).save("first")
    ls.simulate(shutil.copy("data/speech.csv", "moved.csv"), scenario="first")
    write_csv(corpus[1:].to_table(), "moved.csv")
    with pytest.warns(UserWarning, match="may differ"):
        ls.simulate("moved.csv", scenario="first")


def test_a_learners_parameters_keep_their_types(corpus):
    class PluginModel:
        def __init__(self, window=None, counts=None, file=None): ...
        def hear(self, utterance): ...
        def categorize(self, utterance): ...

    params = {"window": (1, 2), "counts": Counter(a=1), "file": Path("data/speech.csv")}
    plan = build_plan(
        ls.scenario(learners=[PluginModel], params={"PluginModel": params}, baselines=[]), CorpusCache(corpus)
    )
    values = plan.result_specs[0].model.values
    assert all(type(values[name]) is type(value) for name, value in params.items())


def test_results_inside_the_corpus_directory_are_not_read_as_speech(corpus):
    ls.simulate(corpus, **QUICK_SETTINGS).save("data/results")
    reloaded = ls.read("data")
    assert len(reloaded) == len(corpus) and "a run's results" in reloaded.skipped[0].cause


def test_saving_replaces_no_file_of_the_user(corpus):
    Path("corpus.csv").write_text("mine")
    with pytest.raises(ls.LearnersimError, match="corpus.csv"):
        ls.simulate(corpus, **QUICK_SETTINGS).save(".")
    assert Path("corpus.csv").read_text() == "mine" and not Path("trajectory.csv").exists()


def test_a_file_name_that_is_not_text_is_refused_only_if_the_file_is_read():
    try:
        (notes := Path(os.fsdecode(b"data/L\xe9a.pdf"))).write_text("see the ball")
    except OSError, UnicodeError:
        pytest.skip("this file system takes only text as names")
    ls.simulate("data", **QUICK_SETTINGS).save("results")
    with pytest.raises(ls.LearnersimError, match="rename it"):
        ls.simulate(notes.rename(notes.with_suffix(".txt")), **QUICK_SETTINGS)


def test_an_empty_corpus_is_refused_and_not_replaced_by_the_synthetic_one(corpus):
    for empty in ([], Path().glob("*.cha"), corpus[:0]):
        with pytest.raises(ls.LearnersimError, match="corpus is empty"):
            ls.simulate(empty, **QUICK_SETTINGS)
    with pytest.raises(ls.LearnersimError, match="scenario takes"):
        ls.simulate(corpus, scenario=QUICK_SETTINGS)


def test_a_trajectory_that_was_truncated_is_refused(corpus):
    ls.simulate(corpus, **QUICK_SETTINGS | {"checkpoints": 2}).save("run")
    content = (file := Path("run/trajectory.csv")).read_bytes()
    for part in (content[:-2], b"".join(content.splitlines(True)[:3])):
        file.write_bytes(part)
        with pytest.raises(ls.LearnersimError, match="trajectory.csv.*cut off"):
            ls.load_run("run")
