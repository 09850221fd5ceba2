from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import v_measure_score

import learnersim as ls
from learnersim.config.models import resolve_models
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.experiment.planner import build_plan
from learnersim.simulation.checkpoints import compute_checkpoint_indices
from learnersim.simulation.corpus_cache import CorpusCache
from tests.simulation.helpers import CountingLearner, write_table

pytestmark = pytest.mark.filterwarnings("ignore:.*seed words")


def build_test_dataset(corpus=None, **settings):
    (dataset,) = build_plan(
        ls.scenario(learners=["frames"], **settings), CorpusCache(corpus)
    ).datasets.values()
    return dataset


def list_word_tuples(utterances):
    return [utterance.words for utterance in utterances]


@pytest.fixture(scope="module")
def sample_run(corpus):
    return ls.simulate(corpus, learners=["frames", CountingLearner], budget=200)


def test_the_trajectory_is_tidy_with_every_kind_of_model(sample_run):
    table = sample_run.trajectory
    assert not table.duplicated(
        ["child", "model", "condition", "seed", "checkpoint", "metric", "category"]
    ).any()
    assert table.groupby("kind")["tokens"].nunique().to_dict() == {"online": 24, "batch": 4, "baseline": 24}
    assert table.groupby("model")["tokens"].max().nunique() == 1
    frames = table[table["model"] == "frames"]
    assert {"many_to_one", "v_measure", "coverage", "perplexity", "traces", "forgotten"} <= set(
        frames["metric"]
    )
    assert frames.loc[frames["metric"] == "traces", "value"].max() == 200
    assert frames[["budget", "categories", "tags", "twin"]].drop_duplicates().to_numpy().tolist() == [
        [200, 45, "twelve", "batch-frames"]
    ]


def test_each_checkpoint_sees_exactly_the_speech_so_far(sample_run, corpus):
    heard = list_word_tuples(build_test_dataset(corpus).training_data)
    (series,) = sample_run.select(model="CountingLearner")
    for checkpoint, utterances in enumerate(series.sample.utterance_counts):
        prefix, table = heard[:utterances], series.build_table(checkpoint)
        counts = Counter(word for words in prefix for word in words)
        assert table["category"].astype(int).tolist() == [counts[word] for word in table["word"]]
        assert table["heard"].tolist() == [counts[word] for word in table["word"]]
        assert set(table["tokens"]) == {counts.total()}
        held_out = table.groupby("utterance").agg(words=("word", tuple), repeated=("repeated", "all"))
        assert held_out["repeated"].tolist() == [words in prefix for words in held_out["words"]]


@pytest.mark.parametrize("name", ["frames", "batch-frames"])
def test_predictions_equal_those_of_a_model_trained_separately(sample_run, corpus, name):
    dataset = build_test_dataset(corpus)
    for checkpoint in (5, 23):
        separate_model = ls.model(name, **{"budget": 200} if name == "frames" else {})
        separate_model.fit(dataset.training_data[: dataset.sample.utterance_counts[checkpoint]])
        expected = [
            category or ""
            for utterance in dataset.test_set.utterances
            for category in separate_model.categorize(utterance)
        ]
        assert sample_run.predictions(checkpoint, model=name)["category"].tolist() == expected


def test_scores_agree_with_the_exported_predictions(sample_run):
    table = sample_run.predictions(-1, model="frames").query("gold != ''")
    score = sample_run.trajectory.query("model == 'frames' and metric == 'v_measure'")["value"].iloc[-1]
    assert score == pytest.approx(v_measure_score(table["gold"], table["category"]))


def test_a_tenth_of_each_recording_is_held_out_and_never_heard(tmp_path):
    recordings = [
        (age, "Mother", [f"w{age} s{i}" for i in range(size)]) for age, size in [(20, 50), (21, 200)]
    ]
    file = write_table(tmp_path / "table.csv", recordings)
    dataset = build_test_dataset(corpus=ls.read(file))
    held_out, heard = list_word_tuples(dataset.test_set.utterances), list_word_tuples(dataset.training_data)
    assert Counter(words[0] for words in held_out) == {"w20": 5, "w21": 20}
    assert len(heard) == 225 and not set(held_out) & set(heard)
    assert list_word_tuples(build_test_dataset(ls.read(file), seed=5).test_set.utterances) == held_out
    assert len(build_test_dataset(ls.read(file), held_out={"utterances": 7}).test_set.utterances) == 7


@given(st.lists(st.integers(1, 40), min_size=1, max_size=60), st.integers(1, 30))
def test_checkpoints_are_distinct_and_end_with_the_speech(lengths, count):
    indices = compute_checkpoint_indices(
        UtteranceBatch.from_utterances([["a"] * n for n in lengths]), count
    ).tolist()
    assert indices == sorted(set(indices)) and indices[0] >= 1 and indices[-1] == len(lengths)
    assert len(indices) == min(count, len(lengths))


def test_shuffling_keeps_the_utterances_and_the_ages(corpus):
    ordered, shuffled = (
        build_test_dataset(corpus).training_data,
        build_test_dataset(corpus, shuffle=True).training_data,
    )
    assert list_word_tuples(shuffled) != list_word_tuples(ordered) and sorted(
        list_word_tuples(shuffled)
    ) == sorted(list_word_tuples(ordered))
    assert np.array_equal(shuffled.ages, ordered.ages)


def test_inattention_and_mishearing_never_bring_a_word_from_the_future(corpus):
    clear = build_test_dataset(corpus).training_data
    assert len(build_test_dataset(corpus, attention={"miss": 0.3}).training_data) / len(
        clear
    ) == pytest.approx(0.7, abs=0.06)
    noisy = build_test_dataset(corpus, attention={"mishear": 0.2})
    original_words, heard = (
        [word for words in list_word_tuples(s) for word in words] for s in (clear, noisy.training_data)
    )
    wrong = [index for index, word in enumerate(heard) if word != original_words[index]]
    assert len(wrong) / len(original_words) == pytest.approx(0.2, abs=0.03)
    assert all(heard[index] in original_words[:index] for index in wrong)
    assert list_word_tuples(noisy.test_set.utterances) == list_word_tuples(
        build_test_dataset(corpus).test_set.utterances
    )


def test_a_change_of_caregiver_and_then_of_language(tmp_path):
    recordings = [
        (age, role, [f"{role} {age}"] * 10) for age in (20, 22, 24) for role in ("Mother", "Father")
    ]
    english = write_table(tmp_path / "english.csv", recordings)
    french = write_table(
        tmp_path / "french.csv", [(age, "Mother", [f"maman {age}"] * 10) for age in (12, 13)], "léa"
    )
    changes = [{"age": 21, "speakers": "Father"}, {"age": 23, "paths": french, "speakers": "input"}]
    scenario = ls.scenario(
        learners="frames", corpus={"paths": english, "speakers": "Mother"}, changes=changes
    )
    (dataset,) = build_plan(scenario).datasets.values()
    heard = list(dict.fromkeys((" ".join(u), u.age_months) for u in dataset.training_data))
    assert heard == [("mother 20", 20), ("father 22", 22), ("maman 12", 23), ("maman 13", 24)]


def test_adding_a_learner_checkpoints_or_probes_changes_no_number(corpus):
    noisy = {"budget": 200, "shuffle": True, "attention": {"mishear": 0.1}, "sleep": {"forget": 0.1}}
    noisy |= {"seeding": {"count": 14, "wrong": 0.2}, "params": {"all": {"forgetting": "random"}}}
    noisy |= {"twins": False, "baselines": []}
    probes = [{"name": "nonce", "ages": [20, 30]}]
    small_run = ls.simulate(corpus, learners=["bootstrap"], checkpoints=1, **noisy)
    large_run = ls.simulate(corpus, learners=["frames", "bootstrap"], checkpoints=5, probes=probes, **noisy)
    last = large_run.trajectory.query("model == 'bootstrap' and checkpoint == 4")
    assert last["value"].tolist() == small_run.trajectory["value"].tolist()
    heard = build_test_dataset(corpus, shuffle=True).training_data
    assert set(zip(large_run.probes["age_months"], large_run.probes["utterances"], strict=True)) == {
        (age, (heard.ages < age).sum()) for age in (20, 30)
    }


def test_twins_and_baselines_take_their_learners_values():
    params = {"hmm": {"categories": 12}, "frames": {"context": "back"}}
    models = {model.label: model for model in resolve_models(ls.scenario(params=params, seed=3))}
    assert (
        models["batch-hmm"].values["categories"] == 12 and models["batch-frames"].values["context"] == "back"
    )
    assert {model.values["seed"] for model in models.values()} == {3}
    assert [models[label].values["categories"] for label in models["hmm"].baselines] == [12, 12]
    for name in ("bootstrap", "semantic"):
        related_models = [models[label] for label in (models[name].twin, models[name].baselines[-1])]
        assert [model.seed_words for model in related_models] == [models[name].seed_words] * 2


def test_a_baseline_has_only_the_seed_words_that_have_arrived(corpus):
    seeds = {"all": {"seed_words": {"you": "pronoun", "the": "determiner"}}}
    arriving = {"ages": {"you": 0, "the": 30}}
    run = ls.simulate(
        corpus, learners=["bootstrap"], twins=False, params=seeds, seeding=arriving, checkpoints=4
    )
    seed_words = (
        run.predictions(model="seeds-only").query("category != ''").groupby("age_months")["word"].agg(set)
    )
    assert seed_words.tolist() == [{"you"} if age < 30 else {"you", "the"} for age in seed_words.index]
    assert seed_words.index.min() < 30 <= seed_words.index.max()


def test_an_untagged_corpus_without_ages_runs_and_reports_unheard_seed_words(tmp_path):
    (tmp_path / "plain.txt").write_text("null NA 007 bed.\n=1+1 none NA bed?\n" * 20, encoding="utf-8")
    with pytest.warns(UserWarning, match="85 of 86 seed words never occur"):
        run = ls.simulate(tmp_path / "plain.txt", learners=["frames", "bootstrap"], checkpoints=2)
    assert {"coverage", "perplexity"} <= set(run.trajectory["metric"]) - {"v_measure", "many_to_one"}
    assert run.trajectory["age_months"].isna().all() and set(run.trajectory["tags"]) == {""}
    run.save(tmp_path / "run")
    pd.testing.assert_frame_equal(ls.load_run(tmp_path / "run").lexicons, run.lexicons)


def test_a_directory_reads_back_and_its_manifest_reruns_a_corpus_from_memory(corpus, tmp_path):
    settings = {"learners": ["frames"], "checkpoints": 3, "probes": ["nonce"], "predictions": True}
    run = ls.simulate(corpus[:500], vary={"context": ["frame", "back"]}, **settings)
    run.save(tmp_path)
    for other in (ls.load_run(tmp_path), ls.simulate(scenario=tmp_path / "manifest.json")):
        for name in ("trajectory", "lexicons", "probes"):
            pd.testing.assert_frame_equal(getattr(other, name), getattr(run, name), check_exact=True)
        assert other.predictions().equals(run.predictions()) and not other.manifest["notes"]
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == len(run.predictions())
    with pytest.raises(ls.LearnersimError, match="already holds a run"):
        run.save(tmp_path)


def test_each_child_of_a_real_corpus_gets_an_agent_and_a_probe_of_its_own_speech(data):
    settings = {
        "learners": ["frames"],
        "twins": False,
        "baselines": [],
        "checkpoints": 2,
        "probes": ["overlap"],
    }
    run = ls.simulate([data / "mintz" / "eve.zip", data / "mintz" / "naomi.zip"], ages="20-23", **settings)
    assert set(run.trajectory["child"]) == set(run.probes["child"]) == {"Eve", "Naomi"}
    assert run.probes.query("metric == 'overlap_observed'")["value"].between(0, 1).all()
