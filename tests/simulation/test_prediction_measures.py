import warnings

import numpy as np
import pandas as pd
import pytest

import learnersim as ls
from learnersim.analysis.report.section import ReportContext
from learnersim.analysis.report.sections import prediction
from tests.simulation.helpers import CountingLearner, write_table

MINIMAL = {"twins": False, "baselines": [], "learners": ["online-ngram"], "held_out": {"utterances": 1}}


@pytest.fixture
def echo_path(tmp_path):
    """In each recording, the mother repeats the child's new utterance."""
    recordings = [
        (age, role, [f"x{age} y{age} z{age}", "see the dog", "see a cat"] * 4)
        for age in (20, 22, 24)
        for role in ("Target_Child", "Mother")
    ]
    return write_table(tmp_path / "ann.csv", recordings)


def select_values(table, metric, model="online-ngram", category=""):
    return table[table["metric"].eq(metric) & table["model"].eq(model) & table["category"].eq(category)]


def test_ordering_uses_only_later_recordings(echo_path):
    probes = ls.simulate(echo_path, probes=["ordering"], checkpoints=6, **MINIMAL).probes
    ages = select_values(probes, "ordering_age")
    assert ages["value"].tolist() == [22, 22, 22, 24, 24]
    assert ages["utterances"].max() <= 24 and ages["checkpoint"].iloc[-1] == -1
    assert select_values(probes, "ordering_count", category="novel")["value"].min() >= 4


@pytest.mark.parametrize("settings", [{"shuffle": True}, {"vary": {"shuffle": [False, True]}}])
def test_shuffled_input_is_never_scored_on_the_childs_later_speech(echo_path, settings):
    metrics = set(ls.simulate(echo_path, checkpoints=2, **settings, **MINIMAL).probes["metric"])
    assert "input_ordering_accuracy" in metrics and "ordering_accuracy" not in metrics


@pytest.mark.parametrize("speakers", ["input", "all"])
def test_a_corpus_in_memory_gives_the_same_results_and_reruns(echo_path, tmp_path, speakers, disable_report):
    expected = ls.simulate(echo_path, speakers=speakers, checkpoints=2, **MINIMAL)
    actual = ls.simulate(
        ls.read(echo_path, speakers=speakers), checkpoints=2, out=tmp_path / "run", **MINIMAL
    )
    echo_path.unlink()
    assert "ordering_accuracy" in set(expected.probes["metric"])
    assert ("child_word_perplexity" in set(expected.trajectory["metric"])) == (speakers == "input")
    for run in actual, ls.simulate(scenario=tmp_path / "run"):
        pd.testing.assert_frame_equal(run.probes, expected.probes)
        pd.testing.assert_frame_equal(run.trajectory, expected.trajectory)


def test_a_changed_file_is_not_read_for_the_childs_speech(echo_path):
    corpus = ls.read(echo_path)
    echo_path.write_text(echo_path.read_text().replace("dog", "cow"))
    assert "input_ordering_accuracy" in set(ls.simulate(corpus, checkpoints=1, **MINIMAL).probes["metric"])


def test_every_measure_beats_its_controls_which_are_at_chance(tmp_path):
    (path := tmp_path / "order.csv").write_text(
        "grammatical,ungrammatical\nyou see the ball,see ball you the"
    )
    probes = ["ordering", "moved-word", "productivity", {"name": "minimal-pairs", "path": path}]
    with warnings.catch_warnings(record=True, action="always") as notes:
        run = ls.simulate(ls.synthetic(10_000), learners=["hmm"], twins=False, probes=probes, checkpoints=1)
    assert [str(note.message).partition(" for ")[0] for note in notes] == [
        "The ordering probe uses held-out input",
        "Skipped the productivity probe",
    ]
    table = ls.analysis.summarize_prediction(run)
    for metric in "input_ordering_accuracy", "moved_word_accuracy":
        row = select_values(table, metric, "hmm").iloc[0]
        assert row["value"] > row["chance"] + 0.3
        assert row[["scrambled", "untrained"]].tolist() == pytest.approx([row["chance"]] * 2, abs=0.12)
    assert table.loc[table["model"] == "cbl", "probe"].unique().tolist() == ["ordering"]
    assert select_values(table, "minimal_pairs_accuracy", "hmm", "all of order")["untrained"].item() == 0.5
    assert set(ls.analysis.summary(run)["model"]) == {"hmm"}


def test_word_perplexity_has_the_vocabulary_of_the_input(corpus):
    trajectory = ls.simulate(corpus, learners=["hmm", "frames"], twins=False, checkpoints=2).trajectory
    rows = trajectory[trajectory["metric"] == "word_perplexity"]
    assert set(rows["model"]) == {"hmm", "ngram"}
    assert rows["untrained"].dropna().tolist() == pytest.approx([len(corpus.utterances.vocabulary) + 1] * 2)
    assert rows["value"].iloc[1] < rows["scrambled"].iloc[1] < rows["untrained"].iloc[1]


def test_a_run_without_a_predicting_model_has_no_rival_and_no_section(corpus):
    run = ls.simulate(corpus, learners=["frames"], checkpoints=1)
    assert run.probes.empty and "ngram" not in set(run.trajectory["model"])
    assert prediction.build_section(ReportContext(ls.analysis.load(run))) is None
    with pytest.warns(UserWarning, match="no model of this run can take it"):
        ls.simulate(corpus, learners=["frames"], checkpoints=1, probes=["moved-word"])


def test_productivity_follows_the_model_and_reports_the_child(tmp_path):
    child_speech = ["see a dog", "see the dog", "see the cat", "see the cat"]
    recordings = [(20, "Mother", ["see the dog", "see a cat"] * 300), (20, "Target_Child", child_speech)]
    path = write_table(tmp_path / "ann.csv", recordings)
    probes = ls.simulate(path, probes=["productivity"], checkpoints=1, **MINIMAL).probes
    values = probes[probes["model"] == "online-ngram"].set_index("metric")["value"]
    assert values.rename(lambda name: name.removeprefix("productivity_")).to_dict() == {
        "overlap": 0,
        "bias": 1,
        "child_overlap": 0.5,
        "child_bias": 0.75,
        "accuracy": 0.25,
        "chance": 0.75,
        "count": 4,
    }


def test_the_chunk_procedure_applies_to_cbl_only(echo_path):
    run = ls.simulate(
        echo_path, probes=[{"name": "ordering", "procedure": "chunks"}], checkpoints=2, **MINIMAL
    )
    assert set(run.probes["model"]) == {"cbl"}
    chances = select_values(run.probes, "ordering_chance", "cbl", "chunks")["value"]
    assert chances.iloc[-1] > 1 / 6  # a bag of chunks has fewer orders than one of three words


def test_progressive_validation_scores_before_learning(corpus):
    corpus, learner, bits = corpus[:30], ls.model("online-ngram"), []
    for utterance in corpus:
        bits.append(learner.compute_surprisal(utterance, len(corpus.utterances.vocabulary) + 1))
        learner.hear(utterance)
    table = ls.validate_progressively(ls.model("online-ngram"), corpus, window=20, interval=3)
    expected = [2 ** np.concatenate(part).mean() for part in (bits[:20:3], bits[21::3])]
    assert table["utterances"].tolist() == [20, 30] and table["value"].tolist() == pytest.approx(expected)


class RepetitionDetector(CountingLearner):
    def categorize(self, utterance):
        return [0 if word in self.counts else None for word in utterance]


@pytest.mark.parametrize("age", [20, ""])
def test_progressive_validation_reaches_the_trajectory(tmp_path, age):
    path = write_table(tmp_path / "ann.csv", [(age, "Mother", [f"new{i} old" for i in range(11)])])
    settings = MINIMAL | {"learners": [RepetitionDetector], "checkpoints": {"words": [4]}}
    trajectory = ls.simulate(path, progressive=True, **settings).trajectory
    rows = select_values(trajectory, "progressive_coverage", "RepetitionDetector")
    assert rows["value"].tolist() == [0.25, 0.5] and rows["untrained"].tolist() == [0, 0]


def test_progressive_gold_follows_shuffled_and_missed_input(corpus):
    tags = dict(zip(corpus.to_table()["word"], corpus.gold().codes.tolist(), strict=True))

    class Oracle(CountingLearner):
        def categorize(self, utterance):
            return [max(tags[word], 0) for word in utterance]

    settings = {"shuffle": True, "attention": {"miss": 0.3, "mishear": 0.3}, "progressive": {"interval": 5}}
    trajectory = ls.simulate(corpus, learners=[Oracle], checkpoints=1, controls=False, **settings).trajectory
    assert select_values(trajectory, "progressive_many_to_one", "Oracle")["value"].item() > 0.9


def test_category_gains_are_paired_within_each_budget(corpus):
    vary = {"prediction": ["both", "pairs"], "budget": [300, 3_000]}
    run = ls.simulate(corpus, learners=["hmm"], twins=False, controls=False, checkpoints=1, vary=vary)
    perplexities = select_values(run.trajectory, "word_perplexity", "hmm")["value"].to_numpy()
    gains = ls.analysis.compute_category_gains(run).query("metric == 'word_perplexity'")
    assert gains["condition"].tolist() == ["budget=300", "budget=3000"]
    assert gains["value"].tolist() == pytest.approx(100 * (1 - perplexities[:2] / perplexities[2:]))
