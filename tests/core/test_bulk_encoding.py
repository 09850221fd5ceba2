import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.core.utterance import as_utterance
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.storage.csv_writer import read_csv, write_encoded_csv

TOKENS = st.sampled_from(["What", "is", "it", "É", "it’s", "dog,", "(a)", "-", ".", "?", "!", 'no!"', "。"])
WORD_LISTS = st.lists(st.lists(TOKENS, max_size=5), min_size=1, max_size=8)


@given(WORD_LISTS, st.booleans())
def test_many_utterances_are_converted_as_one_is(word_lists, as_text):
    items = [" ".join(words) if as_text else words for words in word_lists] * 50
    assert list(UtteranceBatch.from_utterances(items)) == [u for u in map(as_utterance, items) if u.words]


@given(WORD_LISTS)
def test_a_text_file_is_split_as_a_string_is(tmp_path_factory, word_lists):
    lines = ["what is it?", *(" ".join(words) for words in word_lists)]
    path = tmp_path_factory.mktemp("text") / "speech.txt"
    path.write_text("\n".join(lines), encoding="utf-8")
    corpus = ls.read(path, language="eng")
    assert list(corpus) == [u for u in map(as_utterance, lines) if u.words]
    assert len(corpus) + len(corpus.skipped) == len(list(filter(None, lines)))


@pytest.mark.parametrize("item", [["the dog"], ["a", 1], ["a", None], ["a", ["b"]], [""]])
def test_an_invalid_word_among_many_utterances_is_refused(item):
    with pytest.raises(ls.LearnersimError):
        UtteranceBatch.from_utterances([["a"]] * 99 + [item])


@given(st.lists(st.text("a,\"\n=' +", min_size=1).filter(str.strip), min_size=1, max_size=5))
def test_encoded_columns_read_back_as_text(tmp_path_factory, words):
    path, codes = tmp_path_factory.mktemp("csv") / "table.csv", np.arange(-1, len(words))
    write_encoded_csv({"number": (range(9), codes + 1), "word": (words, codes)}, path)
    assert read_csv(path).to_dict("list") == {"number": (codes + 1).tolist(), "word": ["", *words]}
