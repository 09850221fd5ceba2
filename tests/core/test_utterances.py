"""Utterances and batches, and the rejection of invalid input at the call."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.core.utterance import split_text
from learnersim.core.utterance_batch import as_utterance_batch, concatenate_batches
from learnersim.core.words import compute_word_id, normalize_word

WORD_LISTS = st.lists(st.text("abc", min_size=1, max_size=2), min_size=1, max_size=6)
UTTERANCE_LISTS = st.lists(WORD_LISTS, max_size=12)


def assert_batches_equal(actual, expected):
    for field in fields(expected):
        np.testing.assert_array_equal(getattr(actual, field.name), getattr(expected, field.name), strict=True)


@given(UTTERANCE_LISTS, st.slices(12))
def test_slice_is_independent_of_the_other_utterances(utterances, selection):
    sliced = as_utterance_batch(utterances)[selection]
    assert [list(utterance) for utterance in sliced] == utterances[selection]
    assert_batches_equal(sliced, as_utterance_batch(utterances[selection]))


@given(WORD_LISTS)
def test_single_utterance_batch_equals_a_slice(words):
    assert_batches_equal(as_utterance_batch([words]), as_utterance_batch([words, ["x"]])[:1])


@given(UTTERANCE_LISTS, UTTERANCE_LISTS)
def test_concatenation_equals_one_batch(first, second):
    actual = concatenate_batches([as_utterance_batch(first), as_utterance_batch(second)])
    assert_batches_equal(actual, as_utterance_batch(first + second))


@given(UTTERANCE_LISTS)
def test_distinct_utterances_reconstruct_the_batch(utterances):
    distinct, inverse = as_utterance_batch(utterances).deduplicate_utterances()
    assert len(distinct) == len(set(map(tuple, utterances)))
    assert [list(list(distinct)[index]) for index in inverse] == utterances


def test_normalization_ignores_case_composition_and_apostrophe_form():
    assert normalize_word("E\u0301TE\u0301") == normalize_word("été")
    assert normalize_word("İyi") == "iyi"
    assert normalize_word("Don’t") == "don't"


def test_word_ids_match_stored_snapshots():
    assert compute_word_id("the") == 832785380237051527


@pytest.mark.parametrize(("mark", "expected"), [("؟", "?"), ("۔", "."), ("।", "."), ("！", "!"), ("،", "")])
def test_terminators_of_other_scripts_are_recognized(mark, expected):
    assert split_text(f"a b{mark}") == (("a", "b"), expected)


@pytest.mark.parametrize(
    "utterance",
    [
        ["the dog", "the cat"],
        ["the", ""],
        ["the", 3],
        ["the", None],
        [["the"], ["dog"]],
        b"the dog",
        {"the": 1},
        {"dog"},
        None,
        "the \udce9",
        ["\udce9"],
        pd.DataFrame({"utterance": [0], "word": ["dog"]}),
        ls.Utterance("the dog"),
        ls.Utterance(("the", 3)),
        ls.Utterance(("dog",), ";"),
        ls.Utterance(("dog",), ".", "command"),
        ls.Utterance(("dog",), age_months="2;3"),
        ls.Utterance(("dog",), age_months=-1),
        ls.Utterance(("dog",), age_months=np.inf),
    ],
    ids=ascii,
)
def test_invalid_utterance_is_rejected_and_the_queue_is_kept(utterance):
    class RecordingLearner:
        words = ()

        def hear(self, utterance):
            self.words += utterance.words

        def categorize(self, utterance): ...

    learner = ls.model(RecordingLearner)
    learner.hear("first")
    with pytest.raises(ls.LearnersimError):
        learner.hear(utterance)
    learner.hear("second")
    assert learner.inner.words == ("first", "second")


@pytest.mark.parametrize("source", [{"the dog": 2}, {"the dog"}, b"the dog", "the dog", 3])
def test_source_that_is_not_a_sequence_of_utterances_is_rejected(source):
    with pytest.raises(ls.LearnersimError, match="Expected a corpus"):
        as_utterance_batch(source)


def test_token_table_gives_the_batch_of_its_corpus():
    corpus = ls.synthetic(1_000)
    table = corpus.to_table()
    assert_batches_equal(as_utterance_batch(table), corpus.utterances)
    assert_batches_equal(as_utterance_batch(table.astype(str).rename(columns=str.title)), corpus.utterances)
    actual, expected = ls.model("commonest").fit(table), ls.model("commonest").fit(corpus)
    assert actual.label(table).tolist() == expected.label(corpus).tolist()


def test_token_table_may_restart_numbers_and_leave_cells_empty():
    table = pd.DataFrame(
        {
            "utterance": [1, 1, 1, 1],
            "child": ["ann", None, "bob", "bob"],
            "word": ["The", "dog", "a", 7],
            "terminator": [None, "?", "", ""],
            "age_months": ["18,5", "", None, None],
        },
        index=[9, 9, 3, 2],
    )
    actual = [(str(utterance), utterance.age_months) for utterance in as_utterance_batch(table)]
    assert actual == [("the dog?", 18.5), ("a 7", None)]
    assert not len(as_utterance_batch(table[:0]))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": ["the dog"]}, "column named 'utterance'"),
        ({"utterance": [0, 0], "word": ["the", None]}, "row 1: word="),
        ({"utterance": [0, 1, 0], "word": ["a", "b", "c"]}, "row 2: .*consecutive"),
        ({"utterance": [0], "word": ["a"], "terminator": [";"]}, "row 0: terminator=';'"),
        ({"utterance": [0], "word": ["a"], "age_months": ["2;3"]}, "row 0: age_months='2;3'"),
    ],
)
def test_invalid_token_table_error_names_the_row(columns, message):
    with pytest.raises(ls.LearnersimError, match=message):
        ls.model("commonest").fit(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("hmmm", {}, "Did you mean 'hmm'"),
        ("hmm", {"catgories": 3}, "Did you mean 'categories'"),
        ("hmm", {"budget": -1}, "hmm.budget"),
        ("bootstrap", {"seed_words": "absent.csv"}, "absent.csv"),
    ],
)
def test_invalid_model_request_error_names_the_cause(name, params, message):
    with pytest.raises(ls.LearnersimError, match=message):
        ls.model(name, **params)
