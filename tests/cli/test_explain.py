"""`learnersim explain` and `explain_word`."""

import pandas as pd
import pytest

import learnersim as ls
from learnersim.cli.main import main

ROWS = [
    *[("ann", 18, "you drink it")] * 3,
    *[("ann", 18, "you see it")] * 2,
    *[("ann", 24, "a drink of")] * 4,
    ("ann", 24, "a cup of"),
    ("bob", 20, "we drink this"),
]


class FirstLetter:
    def hear(self, utterance):
        pass

    def categorize(self, utterance):
        return [word[0] for word in utterance]


def write_corpus(directory, rows):
    tokens = [
        (child, age, index, word) for index, (child, age, text) in enumerate(rows) for word in text.split()
    ]
    path = directory / "corpus.csv"
    pd.DataFrame(tokens, columns=["child", "age_months", "utterance", "word"]).to_csv(path, index=False)
    return path


@pytest.fixture
def corpus(tmp_path):
    return ls.read(write_corpus(tmp_path, ROWS))


def test_the_learner_hears_nothing_after_the_age(corpus):
    early, late = (ls.explain_word(corpus, "Drink", "frames", age)["ann"] for age in (23.9, 24))
    assert early.candidates.to_numpy().tolist() == [["you _ it", 1, 3, "see"]]
    assert early.history["age_months"].max() == 18
    assert late.candidates.to_numpy().tolist() == [["a _ of", 4 / 7, 4, "cup"], ["you _ it", 3 / 7, 3, "see"]]
    assert late.history.iloc[[0, -1]][["tokens", "word_count", "category"]].to_numpy().tolist() == [
        [3, 1, "you _ it"],
        [30, 7, "a _ of"],
    ]


def test_children_are_not_mixed(corpus):
    assert ls.explain_word(corpus, "drink", "frames")["bob"].evidence["context"].tolist() == ["we _ this"]


@pytest.mark.parametrize("model", ["hmm", "bootstrap", "stepwise-hmm", "identity-frames"])
def test_the_evidence_equals_that_of_a_fitted_learner(model):
    corpus = ls.synthetic(1500)
    (explanation,) = ls.explain_word(corpus, "the", model, params={"budget": 500}).values()
    expected = ls.model(model, budget=500).fit(corpus).explain_category("the")
    pd.testing.assert_frame_equal(explanation.evidence, expected)
    assert explanation.category == expected["category"][0]


@pytest.mark.parametrize(
    ("word", "age", "status", "message"),
    [
        ("drnik", None, "unheard", "Similar words: drink."),
        ("cup", 20, "unheard", "first occurs at 24 months"),
        ("drink", 3, "unheard", "first occurs at 18 months"),
        ("you", None, "uncategorised", "has no category"),
    ],
)
def test_a_word_without_a_category(corpus, word, age, status, message):
    explanation = ls.explain_word(corpus, word, "frames", age)["ann"]
    assert (explanation.status, explanation.category) == (status, None)
    assert message in explanation.summary


def test_a_function_word_has_candidates_but_no_category_in_semantic():
    (explanation,) = ls.explain_word(ls.synthetic(3000), "the", "semantic").values()
    assert (explanation.status, explanation.category) == ("uncategorised", None)
    assert explanation.candidates["probability"].sum() < 0.5


def test_a_forgotten_word_differs_from_one_never_stored(tmp_path):
    texts = ["you dax it", "hello", *(f"the word{index} is" for index in range(200))]
    corpus = ls.read(write_corpus(tmp_path, [("ann", 18, text) for text in texts]))
    forgotten, unstored = (
        ls.explain_word(corpus, word, "frames", params={"budget": 20, "forgetting": "oldest"})["ann"]
        for word in ("dax", "hello")
    )
    assert (forgotten.status, unstored.status) == ("forgotten", "not stored")
    assert forgotten.history["category"][0] == "you _ it"


def test_speech_without_ages(tmp_path):
    rows = [("bob", None, "you drink it")]
    corpus = ls.read(write_corpus(tmp_path, rows))
    assert ls.explain_word(corpus, "drink", "frames")["bob"].category == "you _ it"
    with pytest.raises(ls.LearnersimError, match="has no ages"):
        ls.explain_word(corpus, "drink", "frames", 20)
    corpus = ls.read(write_corpus(tmp_path, [("ann", 18, "you drink it"), *rows]))
    assert [e.status for e in ls.explain_word(corpus, "drink", "frames", 20).values()] == [
        "categorised",
        "no ages",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("drink it",), "one word"),
        (("",), "one word"),
        (("drink", "batch-frames"), "online learner"),
        (("drink", "online-ngram"), "that categorises"),
        (("drink", "frames", float("nan")), "finite number"),
    ],
)
def test_invalid_arguments(corpus, arguments, message):
    with pytest.raises(ls.LearnersimError, match=message):
        ls.explain_word(corpus, *arguments)


def test_a_plugin_is_explained_from_its_lexicon(corpus):
    assert ls.explain_word(corpus, "drink", FirstLetter)["ann"].category == "d"


def test_the_command_prints_each_child(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["explain", str(write_corpus(tmp_path, ROWS)), "drink", "--model", "frames", "--age", "19"])
    output = capsys.readouterr().out
    assert 'ann, frames: "drink" was heard 3 times in 15 tokens up to 19 months.' in output
    assert "you _ it (3)" in output
    assert 'bob, frames: "drink" was not heard' in output
