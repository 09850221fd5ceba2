"""The cross-validated test against ages of acquisition, and its input tables."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import learnersim as ls
from learnersim import analysis
from learnersim.analysis.acquisition import summarize_errors
from learnersim.core.utterance_batch import as_utterance_batch
from learnersim.evaluate.probes.acquisition_ages import as_acquisition_ages
from learnersim.evaluate.probes.age_regression import compute_item_errors, compute_leave_one_out_errors
from learnersim.evaluate.probes.word_scores import compute_category_surprisal

TABLE = """language,measure,item,lexical_class,age_months,concept
French,produces,beau/belle,adjectives,19,beautiful
French,produces,eau (boisson),nouns,18,water (beverage)
French,produces,eau,nouns,22,water (not beverage)
French,produces,zut,other,,darn
French,understands,eau,nouns,12,water (beverage)
German,produces,Wasser,nouns,20,water (beverage)
"""


class PreviousWordHash:
    """Learns nothing."""

    def hear(self, utterance):
        pass

    def categorize(self, utterance):
        return [crc32(word.encode()) % 45 for word in ["", *utterance][:-1]]


@pytest.fixture(scope="module")
def synthetic_corpus():
    return ls.synthetic(8_000)


@pytest.fixture(scope="module")
def trained_run(synthetic_corpus):
    return ls.simulate(synthetic_corpus, learners=["exchange", PreviousWordHash], twins=False, checkpoints=3)


@pytest.fixture(scope="module")
def planted_ages(trained_run):
    """Ages that follow the category surprisal of `exchange`, with noise."""
    (series,) = trained_run.select(model="exchange")
    surprisal = series.word_scores["category_surprisal"]
    noise = np.random.default_rng(0).normal(0, 0.2, len(surprisal))
    return pd.DataFrame({"word": series.sample.input_vocabulary, "age_months": 10 + surprisal + noise})


def test_leave_one_out_errors_equal_scikit_learns():
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(40, 3)), rng.normal(size=40)
    expected = abs(cross_val_predict(LinearRegression(), features, targets, cv=LeaveOneOut()) - targets)
    assert compute_leave_one_out_errors(features, targets) == pytest.approx(expected)
    redundant = np.column_stack([features, (2 * features[:, 0]).astype(np.float32), np.ones(40)])
    assert compute_leave_one_out_errors(redundant, targets) == pytest.approx(expected, abs=1e-5)


def test_category_surprisal_equals_a_direct_sum():
    utterances = as_utterance_batch(["a b c", "b a", "c a a b", "d"])
    labels = np.array([0, 1, 2, 1, 2, 2, 0, -1, 1, 0])

    class FixedLabels:
        def label(self, corpus):
            return labels

    remaining, pairs = iter(labels.tolist()), []
    for utterance in utterances:
        tokens = [("", "boundary"), *((word, next(remaining)) for word in utterance)]
        pairs += zip(tokens, tokens[1:], strict=False)
    classes, emissions = set(labels.tolist()), Counter(second for _, second in pairs)
    transitions = Counter((first[1], second[1]) for first, second in pairs)

    def compute_probability(previous, word):
        return np.mean(
            [
                sum(
                    (transitions[b, c] + 0.5)
                    / sum(transitions[b, other] + 0.5 for other in classes)
                    * emissions[word, c]
                    / np.sum(labels == c)
                    for c in classes
                )
                for (form, b), _ in pairs
                if form == previous
            ]
        )

    expected = [
        np.mean(
            [-np.log2(compute_probability(first[0], word)) for first, second in pairs if second[0] == word]
        )
        for word in utterances.vocabulary
    ]
    assert compute_category_surprisal(FixedLabels(), utterances) == pytest.approx(expected)


def test_a_planted_effect_is_found_for_every_word_heard(trained_run, planted_ages):
    for function in (analysis.word_acquisition, analysis.summarize_word_acquisition):
        row = function(trained_run, planted_ages).set_index("model").loc["exchange"]
        assert (row["verdict"], row["words"]) == ("beats controls", len(planted_ages))
        assert row["gain_baseline"] == pytest.approx(row["baseline"] - row["error"])
    assert len(planted_ages) > len(trained_run.series[0].sample.vocabulary)


@pytest.mark.parametrize("predictor", ["category_surprisal", "accuracy"])
def test_a_plugin_that_learns_nothing_has_no_gain(trained_run, planted_ages, predictor):
    table = analysis.word_acquisition(trained_run, planted_ages, predictor)
    row = table[table["model"] != "exchange"].iloc[0]
    assert row[["gain_scrambled", "gain_untrained", "verdict"]].tolist() == [0, 0, "no result"]


def test_a_run_without_word_scores_or_controls_makes_no_claim(trained_run, planted_ages):
    tracks = [replace(series, word_scores={}, controls={}) for series in trained_run.series]
    table = analysis.word_acquisition(replace(trained_run, series=tracks), planted_ages)
    assert set(table["predictor"]) == {"accuracy"} and table["error"].notna().all()
    assert set(table["verdict"]) <= {"no control", "no result"}


def test_too_few_words_give_no_error_estimate(trained_run, planted_ages):
    table = analysis.summarize_word_acquisition(trained_run, planted_ages[:6])
    assert set(table["verdict"]) == {"too few words"} and table["error"].isna().all()


def test_an_uninformative_predictor_wins_in_at_most_5_percent_of_simulations():
    rng, words, verdicts = np.random.default_rng(0), [f"w{index}" for index in range(100)], []
    for _ in range(60):
        frequencies = pd.Series(rng.integers(1, 1000, len(words)), words)
        ages = pd.DataFrame({"word": words, "age_months": rng.normal(30 - np.log(frequencies), 2)})
        predictors = pd.DataFrame(
            rng.normal(size=(len(words), 3)), words, ["error", "scrambled", "untrained"]
        )
        errors = compute_item_errors(as_acquisition_ages(ages), frequencies, predictors)
        verdicts.append(summarize_errors(errors)["verdict"])
    assert verdicts.count("no result") >= 57


@pytest.mark.parametrize("predictor", ["category_surprisal", "surprisal"])
def test_a_learner_can_be_tested_without_a_run(planted_ages, synthetic_corpus, predictor):
    learner = ls.model("exchange")
    actual = analysis.evaluate_word_acquisition(learner, synthetic_corpus, planted_ages, predictor)
    assert actual["error"] < actual["baseline"] == pytest.approx(actual["untrained"], abs=1e-3)
    assert learner.traces == 0


def test_a_table_is_filtered_and_its_items_are_split(tmp_path):
    (tmp_path / "ages.csv").write_text(TABLE, encoding="utf-8")
    (tmp_path / "ratings.csv").write_text("Word,Conc.M\nwater,5\nbeautiful,2\n", encoding="utf-8")
    actual = analysis.read_acquisition_ages(
        tmp_path / "ages.csv", "french", concreteness=tmp_path / "ratings.csv"
    )
    assert actual.to_numpy().tolist() == [
        [0, "beau", "adjectives", 19, 2],
        [0, "belle", "adjectives", 19, 2],
        [1, "eau", "nouns", 18, 5],
        [2, "eau", "nouns", 22, 5],
    ]
    actual = analysis.read_acquisition_ages(tmp_path / "ages.csv", "French", "understands")
    assert actual["age_months"].tolist() == [12]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TABLE, {}, "several values of language.*French; German"),
        (TABLE, {"language": "Dutch"}, "no row has language 'Dutch'"),
        (TABLE, {"language": "German", "measure": "understands"}, "no row has measure"),
        ("word,age_months\nball,14\ndog,early\n", {}, "line 3: 'early' is not an age .*'dog'"),
        ("word,age_months\nball,430\ndog,450\n", {}, "line 2: .* expected 0 to 360 months"),
        ("lemma,age_months\nball,14\n", {}, "line 2: .*word or item"),
        ("word,age_months\n", {}, "no word with an age"),
        (TABLE + "Frnech,produces,pain,nouns,20,\n", {"language": "French"}, "line 8: .*misspelling"),
        (TABLE + "Frnech,produces,pain,nouns,20,\n", {}, "line 8: .*misspelling"),
        (TABLE + "French,prodces,pain,nouns,20,\n", {"language": "French"}, "line 8: .*misspelling"),
        (TABLE + ",produces,pain,nouns,20,\n", {"language": "French"}, "line 8: the language is empty"),
    ],
)
def test_an_ambiguous_or_invalid_table_is_rejected(tmp_path, text, options, message):
    (tmp_path / "ages.csv").write_text(text, encoding="utf-8")
    with pytest.raises(ls.LearnersimError, match=message):
        analysis.read_acquisition_ages(tmp_path / "ages.csv", **options)


def test_a_rare_language_is_dropped_with_a_warning_and_a_similar_variety_without_one(tmp_path):
    rows = "English (British),ball,14\nEnglish (Irish),ball,15\n" * 12
    (tmp_path / "ages.csv").write_text(f"language,word,age_months\nen,dog,16\n{rows}", encoding="utf-8")
    with pytest.warns(UserWarning, match="line 2: the language is 'en'") as record:
        actual = analysis.read_acquisition_ages(tmp_path / "ages.csv", "English (Irish)")
    assert len(record) == 1 and actual["age_months"].tolist() == [15]


def test_seeding_reads_the_same_checklist_items(tmp_path):
    (tmp_path / "ages.csv").write_text(TABLE, encoding="utf-8")
    actual = ls.scenario(seeding={"ages": tmp_path / "ages.csv"}).seeding.ages
    assert actual == {"beau": 19, "belle": 19, "eau": 12, "wasser": 20}


def test_an_isolated_implausible_age_is_dropped_with_a_warning(tmp_path):
    (tmp_path / "ages.csv").write_text("word,age_months\nquack,17787\n" + "ball,14\n" * 20, encoding="utf-8")
    with pytest.warns(UserWarning, match="line 2: the age of 'quack'"):
        assert analysis.read_acquisition_ages(tmp_path / "ages.csv")["word"].tolist() == ["ball"]


@pytest.mark.skipif(
    not {"LEARNERSIM_DATA", "LEARNERSIM_BENCHMARKS"} <= os.environ.keys(),
    reason="needs corpora and benchmarks",
)
def test_the_american_baseline_replicates():
    benchmarks = Path(os.environ["LEARNERSIM_BENCHMARKS"])
    ages = analysis.read_acquisition_ages(
        benchmarks / "aoa/portelance-2023.csv",
        "English (American)",
        concreteness=benchmarks / "concreteness.csv",
    )
    utterances = ls.read(sorted(Path(os.environ["LEARNERSIM_DATA"], "mintz").glob("*.zip"))).utterances
    frequencies = pd.Series(utterances.counts, list(utterances.vocabulary))
    errors = compute_item_errors(ages, frequencies, pd.DataFrame(index=frequencies.index))
    assert errors["baseline"].mean() == pytest.approx(2.00, abs=0.15)
