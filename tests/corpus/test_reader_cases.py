"""One test per case in reader_cases/. The inputs are invented, and the expected values model-labelled."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from learnersim import LearnersimError
from learnersim.corpus import read_corpus
from tests.corpus.helpers import list_categories

READER_CASES = Path(__file__).parent / "reader_cases"
EXPECTED = json.loads((READER_CASES / "expected.json").read_text(encoding="utf-8"))


def describe_utterances(corpus):
    token_columns = {
        "tags": [corpus.tag_names[code] for code in corpus.tag_codes],
        "categories": [category or "" for category in list_categories(corpus)],
        "heads": [] if corpus.heads is None else corpus.heads.tolist(),
    }
    spans = pairwise(corpus.utterances.offsets)
    return [
        {
            "child": child,
            "age_months": utterance.age_months,
            "words": list(utterance.words),
            "terminator": utterance.terminator,
            "sentence_type": utterance.sentence_type,
            **{name: column[start:stop] for name, column in token_columns.items()},
        }
        for child, utterance, (start, stop) in zip(corpus.child, corpus, spans, strict=True)
    ]


@pytest.mark.parametrize("name", EXPECTED)
def test_reader_case(name):
    expected = EXPECTED[name]
    if "error" in expected:
        with pytest.raises(LearnersimError) as error:
            read_corpus(READER_CASES / name)
        assert expected["error"] in error.value.cause
        return
    corpus = read_corpus(READER_CASES / name)
    if "children" in expected:
        assert len(corpus.children()) == expected["children"]
    if "utterances" in expected:
        pairs = zip(describe_utterances(corpus), expected["utterances"], strict=True)
        assert [{key: actual[key] for key in keys} for actual, keys in pairs] == expected["utterances"]
