from math import nan

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.corpus.recording import DAYS_PER_MONTH
from tests.corpus.recordings import build_table, create_sentences, list_sentences, write_chat

EARLY, MIDDLE, LATE = (create_sentences(name) for name in ("early", "middle", "late"))


def read_recordings(*recordings, **columns):
    return ls.read(build_table(*recordings).assign(**columns))


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(12, 15)), min_size=1, unique=True),
    st.integers(0, 9),
)
def test_every_recording_is_heard_once_whole_and_in_order_of_age(keys, seed):
    recordings = [(child, age, create_sentences(f"{child}{age}", 5)) for child, age in keys]
    pooled = ls.pool_children(read_recordings(*recordings), seed=seed)
    sentences, ages = list_sentences(pooled), pooled.utterances.ages
    assert list(pooled.children()) == ["pooled"] and (np.diff(ages) >= 0).all()
    actual = [(ages[start], sentences[start : start + 5]) for start in range(0, len(pooled), 5)]
    assert sorted(actual) == sorted(recording[1:] for recording in recordings)
    assert pooled.recordings.tolist() == np.repeat(range(len(keys)), 5).tolist()


def test_the_seed_orders_recordings_of_equal_age_and_the_order_of_corpora_does_not():
    corpora = [read_recordings((name, 20, create_sentences(name))) for name in "abcdef"]
    expected = list_sentences(ls.pool_children(corpora))
    assert list_sentences(ls.pool_children(corpora[::-1])) == expected
    assert list_sentences(ls.pool_children(corpora, seed=1)) != expected


def test_tags_stay_with_their_words():
    corpora = [read_recordings(("a", 30, LATE), tag="n"), read_recordings(("b", 20, EARLY), tag="v")]
    gold = ls.pool_children(corpora).gold()
    assert [gold.names[code] for code in gold.codes] == ["verb"] * 200 + ["noun"] * 200


@pytest.mark.parametrize(("child", "age"), [("ann", 20), ("other", 21)])
def test_a_revised_transcript_is_pooled_once(tmp_path, child, age):
    revised = [sentence.partition(" ")[2] if i % 9 == 0 else sentence for i, sentence in enumerate(EARLY)]
    write_chat(tmp_path / "first.cha", "ann", 20, EARLY)
    write_chat(tmp_path / "second.cha", child, age, revised)
    with pytest.warns(UserWarning, match="omitted 1 of 2 transcripts .* as duplicates"):
        pooled = ls.pool_children(ls.read(tmp_path))
    assert list_sentences(pooled) == EARLY
    assert "second.cha: the same speech as" in str(pooled.skipped[0])


@pytest.mark.filterwarnings("ignore:Pooling")
def test_a_whole_transcript_supersedes_a_tagged_excerpt():
    corpora = [read_recordings(("a", 20, EARLY[:10]), tag="n"), read_recordings(("b", 20, EARLY))]
    assert list_sentences(ls.pool_children(corpora)) == EARLY


@pytest.mark.filterwarnings("error")
def test_shared_phrases_and_formulaic_speech_are_not_duplicates():
    rhyme, formula = create_sentences("rhyme", 10), ["look at the ball", "what is that"] * 40
    corpus = read_recordings(
        ("a", 20, EARLY + rhyme), ("b", 20, LATE + rhyme), ("c", 20, formula), ("d", 21, formula)
    )
    assert len(ls.pool_children(corpus)) == len(corpus)
    synthetic = ls.synthetic(2_000, children=4)
    pooled = ls.pool_children(synthetic)
    assert len(pooled) == len(synthetic) and pooled.synthetic


@pytest.mark.parametrize(("age", "cause"), [(nan, "without an age"), (336, "with an age above 216")])
def test_speech_without_a_child_age_is_omitted_with_a_warning(age, cause):
    with pytest.warns(UserWarning, match=rf"\(200 words\) {cause}"):
        pooled = ls.pool_children(read_recordings(("a", age, LATE), ("b", 20, EARLY)))
    assert list_sentences(pooled) == EARLY


def test_a_corpus_without_any_age_is_pooled_but_has_no_exposure_clock():
    corpus = read_recordings(("a", nan, LATE), ("b", nan, EARLY))
    with pytest.warns(UserWarning, match="random order"):
        assert sorted(list_sentences(ls.pool_children(corpus))) == sorted(EARLY + LATE)
    with pytest.raises(ls.LearnersimError, match="no speech has an age"):
        ls.pool_children(corpus, words_per_day=10)


def test_several_languages_are_refused():
    corpora = [
        read_recordings(("a", 20, EARLY), language="eng"),
        read_recordings(("b", 9, LATE), language="fra"),
    ]
    with pytest.raises(ls.LearnersimError, match=r"eng \(such as a\), fra \(such as b\)"):
        ls.pool_children(corpora)


def test_only_the_main_tagset_is_scored_and_its_version_is_preferred():
    corpora = [
        read_recordings(("a", 20, EARLY), ("b", 10, MIDDLE[:20]), tag="VERB", tagset="ud"),
        read_recordings(("c", 20, EARLY), ("d", 30, LATE), tag="n", tagset="mor"),
    ]
    with pytest.warns(UserWarning, match="Pooling|tagset mor alone: 100 words tagged in ud") as records:
        pooled = ls.pool_children(corpora)
    assert len(records) == 2 and pooled.summary()["tagsets"] == ["mor"]
    assert (pooled.gold().codes >= 0).tolist() == [False] * 100 + [True] * 400


@pytest.mark.parametrize(("words_per_day", "message"), [(100, "too thin"), (1, "too dense")])
def test_the_clock_follows_exposure_without_repeating_or_dropping_speech(words_per_day, message):
    corpus = read_recordings(("a", 20, EARLY), ("b", 22, MIDDLE), ("a", 24, LATE))
    with pytest.warns(UserWarning, match=message):
        pooled = ls.pool_children(corpus, words_per_day)
    assert list_sentences(pooled) == EARLY + MIDDLE + LATE
    days = (pooled.utterances.ages - 20) * DAYS_PER_MONTH
    np.testing.assert_allclose(days, np.arange(0, 600, 5) // words_per_day, atol=1e-9)


def test_a_rate_that_the_recordings_support_raises_no_warning():
    corpus = read_recordings(("a", 20, EARLY), ("b", 20.5, MIDDLE), ("a", 21, LATE))
    assert ls.pool_children(corpus, words_per_day=14).notes == ()


@pytest.mark.parametrize(
    "options", [{"words_per_day": value} for value in (0, -1, nan, "many", 1e-3)] + [{"seed": -1}]
)
def test_an_invalid_option_is_named(options):
    with pytest.raises(ls.LearnersimError, match=next(iter(options))):
        ls.pool_children(read_recordings(("a", 20, EARLY)), **options)


@pytest.mark.parametrize("corpus", ["Brown.zip", [], pd.DataFrame(), ls.synthetic(100)[:0]])
def test_anything_but_a_corpus_with_speech_is_refused(corpus):
    with pytest.raises(ls.LearnersimError, match="non-empty Corpus"):
        ls.pool_children(corpus)


@pytest.mark.filterwarnings("ignore:Pooling")
def test_two_releases_of_eve_are_pooled_once(data):
    releases = [ls.read(data / "mintz/eve.zip"), ls.read(data / "current/brown.zip/Brown/Eve")]
    pooled = ls.pool_children(releases)
    assert len(pooled.tag_codes) in [len(release.tag_codes) for release in releases]
