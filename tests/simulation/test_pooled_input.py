"""The scenario keys `pool` and `pretraining`, observed through plugins that record their input."""

import pandas as pd
import pytest
from typer.testing import CliRunner

import learnersim as ls
from learnersim.cli.main import app
from learnersim.corpus.recording import DAYS_PER_MONTH
from learnersim.experiment.planner import build_plan
from tests.corpus.recordings import build_table, create_sentences, list_sentences

pytestmark = pytest.mark.filterwarnings("ignore:No pretraining", "ignore:Pooling", "ignore:The recordings")
SETTINGS = {"learners": ["frames"], "twins": False, "baselines": [], "checkpoints": 3}
RECORDINGS = [
    (child, age, create_sentences(f"{child}{age}"))
    for child, ages in {"ann": (12, 24, 30), "bob": (14, 20, 24, 26), "cat": (18, 40)}.items()
    for age in ages
]


def write_recordings(path, *recordings, **columns):
    build_table(*recordings).assign(**columns).to_csv(path, index=False)
    return path


@pytest.fixture
def corpus_path(tmp_path):
    return write_recordings(tmp_path / "children.csv", *RECORDINGS)


def record_input(corpus, **settings):
    """Return the run, and the words that the learner, its scrambled control and a batch model received."""
    logs = {"online": [], "batch": []}

    class Online:
        def __init__(self):
            self.words = []

        def hear(self, utterance):
            if not self.words:
                logs["online"].append(self.words)
            self.words += utterance

        def categorize(self, utterance):
            return [0] * len(utterance)

    class Batch(Online):
        hear = None

        def fit(self, utterances):
            logs["batch"] = [word for utterance in utterances for word in utterance]

    run = ls.simulate(corpus, **SETTINGS | {"learners": [Online], "compare": [Batch]} | settings)
    assert not run.manifest["failures"]
    return run, *logs["online"], logs["batch"]


def list_sources(words):
    return list(dict.fromkeys(word.partition("x")[0] for word in words))


def build_datasets(**settings):
    plan = build_plan(ls.scenario(**SETTINGS | settings))
    return {spec.child: plan.get_dataset(spec) for spec in plan.result_specs}


def list_pretraining_sources(dataset):
    return list_sources(list_sentences(dataset.training_data[: dataset.pretraining_count]))


def test_every_model_is_pretrained_on_other_children_at_younger_ages(corpus_path):
    run, words, scrambled, batch = record_input(corpus_path, child="ann", ages="24-", pretraining=True)
    assert list_sources(words) == ["bob14", "cat18", "bob20", "ann24", "ann30"]
    assert batch == words != scrambled
    assert sorted(scrambled[:600]) == sorted(words[:600]) and sorted(scrambled) == sorted(words)
    child = run.manifest["children"]["ann"]
    assert (child["pretraining_tokens"], child["tokens"], child["held_out_tokens"]) == (600, 960, 40)
    assert run.trajectory.query("kind == 'online'")["tokens"].unique().tolist() == [600, 690, 960]


def test_pretraining_leaves_the_held_out_sample_and_the_own_input_unchanged(corpus_path):
    settings = {"corpus": corpus_path, "shuffle": True}
    plain, pretrained = build_datasets(**settings)["cat"], build_datasets(**settings, pretraining=True)["cat"]
    assert list_pretraining_sources(pretrained) == ["ann12", "bob14"]
    assert list(pretrained.training_data[pretrained.pretraining_count :]) == list(plain.training_data)
    assert list(pretrained.test_set.utterances) == list(plain.test_set.utterances)


def test_a_child_is_recognized_in_another_corpus_by_content_or_name(corpus_path, tmp_path):
    others = write_recordings(
        tmp_path / "others.csv",
        ("alias", 10, create_sentences("alias10")),
        ("alias", 40, create_sentences("cat40")),
        ("Cat (old)", 11, create_sentences("cat11")),
        ("dan", 12, create_sentences("dan12")),
        ("eve", 13, create_sentences("dan12")),
        ("fay", None, create_sentences("fay")),
    )
    french = write_recordings(tmp_path / "french.csv", ("guy", 9, create_sentences("guy9")), language="fra")
    datasets = build_datasets(corpus=corpus_path, pretraining={"paths": [others, french]})
    assert list_pretraining_sources(datasets["cat"]) == ["dan12"] and datasets["cat"].pretraining_count == 40
    assert list_pretraining_sources(datasets["bob"]) == ["alias10", "cat11", "dan12"]


@pytest.mark.parametrize("settings", [{"pretraining": True}, {"vary": {"pretraining": [False, True]}}])
def test_pretraining_does_not_admit_a_child_with_too_little_input_to_the_means(tmp_path, settings):
    recordings = [("ann", age, create_sentences(f"ann{age}")) for age in range(12, 20)]
    path = write_recordings(tmp_path / "children.csv", *recordings, ("bob", 30, create_sentences("bob30")))
    run = ls.simulate(path, **settings, **SETTINGS)
    assert run.trajectory.query("child == 'bob'")["tokens"].max() > 1_000
    assert {(child, size) for (_, child), size in ls.analysis.load(run).excluded_children.items()} == {
        ("bob", 180)
    }


def test_pretraining_words_keeps_the_latest_input(corpus_path):
    dataset = build_datasets(corpus=corpus_path, pretraining={"words": 52})["cat"]
    assert (
        list_sentences(dataset.training_data[: dataset.pretraining_count]) == create_sentences("bob14")[-10:]
    )


def test_a_child_without_younger_input_is_named(corpus_path):
    with pytest.warns(UserWarning, match="No pretraining for ann:"):
        ls.simulate(corpus_path, pretraining=True, **SETTINGS)


def test_the_pooled_child_never_hears_her_held_out_speech(corpus_path, tmp_path):
    copy = write_recordings(tmp_path / "copy.csv", ("zoe", 14, create_sentences("bob14")))
    run, words, _, batch = record_input([corpus_path, copy], pool=True)
    held_out = build_datasets(corpus=[corpus_path, copy], pool=True)["pooled"].test_set.utterances
    all_words = [word for *_, sentences in RECORDINGS for word in " ".join(sentences).split()]
    assert batch == words and sorted([*words, *held_out.vocabulary]) == sorted(all_words)
    assert "as duplicates" in " ".join(run.manifest["notes"])


@pytest.mark.parametrize("route", ["path", "memory", "pooled", "pretraining"])
def test_a_manifest_reruns_to_the_same_numbers(corpus_path, tmp_path, route):
    pool = {"words_per_day": 70, "seed": 3}
    corpus, settings = {
        "path": (corpus_path, {"pool": pool}),
        "memory": (ls.read(corpus_path), {"pool": pool}),
        "pooled": (ls.pool_children(ls.read(corpus_path), **pool), {}),
        "pretraining": (ls.read(corpus_path), {"pretraining": {"paths": corpus_path}}),
    }[route]
    run = ls.simulate(corpus, **SETTINGS, **settings)
    run.save(tmp_path / "run")
    rerun = ls.simulate(scenario=tmp_path / "run" / "manifest.json")
    assert rerun.manifest["fingerprint"] == run.manifest["fingerprint"]
    pd.testing.assert_frame_equal(rerun.trajectory, run.trajectory)


def test_the_pool_option_reaches_the_report(corpus_path, tmp_path):
    options = "--pool --set pool.words_per_day=1000 --learners frames --set checkpoints=2 --compare none"
    result = CliRunner().invoke(
        app, ["run", str(corpus_path), *options.split(), "--out", str(tmp_path / "run")]
    )
    assert result.exit_code == 0 and "too thin" in result.output and "pooled, 1,620 words" in result.output
    assert "one day per 1,000 words" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("words_per_day", [None, 1])
def test_the_childrens_own_speech_is_pooled_on_the_same_clock(corpus_path, tmp_path, words_per_day):
    replies = build_table(("ann", 12, ["a dog"]), ("cat", 40, ["the cat"]), role="Target_Child")
    replies.to_csv(path := tmp_path / "replies.csv", index=False)
    settings = {"pool": {"words_per_day": words_per_day}, "probes": ["overlap"]}
    dataset = build_datasets(corpus=[corpus_path, path], **settings)["pooled"]
    ages = dataset.training_data.ages
    assert list_sentences(dataset.get_child_corpus_until(ages[len(ages) // 2])) == ["a dog"]
    expected = 12 + 1_600 / DAYS_PER_MONTH if words_per_day else 40  # the start of the last recording
    assert dataset.child_corpus.utterances.ages[-1] == pytest.approx(expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"pool": True, "pretraining": True},
        {"pretraining": True, "changes": [{"age": 20, "paths": "other.csv"}]},
        {"pool": {"words_per_day": 9}, "changes": [{"age": 20, "speakers": "all"}]},
    ],
)
def test_settings_that_could_repeat_speech_are_refused(corpus_path, settings):
    with pytest.raises(ls.LearnersimError, match="cannot be combined"):
        build_datasets(corpus=corpus_path, **settings)
