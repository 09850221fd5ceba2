import json
import pickle

import numpy as np
import pytest

from learnersim import LearnersimError
from learnersim.core.csv_reader import read_table
from learnersim.core.files import DATA
from learnersim.core.utterance import as_utterance
from learnersim.corpus import generate_corpus, read_corpus
from learnersim.corpus.tags import TAGSETS, list_category_names, load_tag_map
from tests.corpus.helpers import EXAMPLES, format_tagged, list_categories


@pytest.fixture(scope="module")
def synthetic_corpus():
    return generate_corpus()


def test_indexing_preserves_annotation():
    corpus = generate_corpus(400, children=2)
    part = pickle.loads(pickle.dumps(corpus[[7, 2]]))
    assert list(part) == [corpus[7], corpus[2]]
    assert (format_tagged(part), part.trees) == (
        [format_tagged(corpus)[i] for i in (7, 2)],
        [corpus.trees[i] for i in (7, 2)],
    )
    assert part.heads.tolist() == [*corpus[7:8].heads, *corpus[2:3].heads]
    assert part.gold("raw").names == corpus.gold("raw").names
    assert [child["words"] for child in json.loads(json.dumps(corpus.summary()))["children"]] == [200, 200]
    assert len(corpus[:0].gold().codes) == len(corpus[:0].to_table()) == 0


def test_part_tag_depends_on_mor_version():
    corpus = read_corpus(EXAMPLES)
    table = corpus.to_table().assign(category=list_categories(corpus))
    assert table[table.tag == "part"][["word", "category"]].to_numpy().tolist() == [
        ["eating", "verb"],
        ["to", "preposition"],
        ["not", "negation"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "what/pro:wh can/mod my/pro:poss:det dog/n:prop not/neg see/v",
        "what/PRON can/AUX my/PRON dog/PROPN not/PART see/VERB",
        "what/WP can/MD my/PRP$ dog/NNP not/RB see/VB",
    ],
)
def test_tag_sets_agree(write_file, text):
    corpus = read_corpus(write_file("a.txt", text))
    assert list_categories(corpus) == ["wh", "auxiliary", "determiner", "noun", "negation", "verb"]
    assert list_categories(corpus, "mintz") == ["wh", "verb", "determiner", "noun", "negation", "verb"]
    assert list_categories(corpus, "seven") == ["pronoun", "verb", "determiner", "noun", "adverb", "verb"]
    assert list_categories(corpus, "upos")[3:] == ["PROPN", "PART", "VERB"]


@pytest.mark.parametrize(("scheme", "size"), [("twelve", 12), ("mintz", 10), ("seven", 7), ("upos", 16)])
def test_tag_maps_use_scheme_category_names(scheme, size):
    assert len(list_category_names(scheme)) == size
    for tagset in TAGSETS:
        assert set(load_tag_map(tagset, scheme).values()) <= {*list_category_names(scheme), "unscored"}


def test_custom_tags_and_scheme(write_file):
    corpus = read_corpus(write_file("a.txt", "a/A b/B:1 c/C d/n"))
    assert (corpus.default_scheme, list_categories(corpus, "raw")) == ("raw", ["A", "B:1", "C", "n"])
    assert list_categories(corpus, write_file("map.csv", "Tag;Category\nA;one\nB;two\nC;")) == [
        "one",
        "two",
        None,
        None,
    ]
    with pytest.raises(LearnersimError, match="Did you mean 'twelve'"):
        corpus.gold("twelv")


@pytest.mark.parametrize("words", [1, 2, 17, 3000])
def test_synthetic_is_exact_and_repeatable(words):
    corpus = generate_corpus(words, seed=3)
    assert len(corpus.utterances.token_indices) == words
    assert format_tagged(corpus) == format_tagged(generate_corpus(words, seed=3))


def test_synthetic_corpus_statistics(synthetic_corpus):
    utterances, table = synthetic_corpus.utterances, synthetic_corpus.to_table()
    seeds = {word for _, (word,) in read_table(DATA / "languages/eng/seed-words.csv", ["word"])}
    assert seeds | {"baby", "book", "car", "ball", "chair", "milk", "eat", "play"} <= set(
        utterances.vocabulary
    )
    assert (
        len(utterances.vocabulary)
        + len({pair for u in synthetic_corpus for pair in zip(u, u[1:], strict=False)})
        > 10_000
    )
    assert -1.5 < np.polyfit(np.log(np.arange(10, 1000)), np.log(utterances.counts[10:1000]), 1)[0] < -0.9
    assert (
        table.assign(category=list_categories(synthetic_corpus)).groupby("word").category.nunique() > 1
    ).sum() > 50
    assert set(list_categories(synthetic_corpus)) == set(list_category_names("twelve"))
    assert set(utterances.sentence_types) == set(range(5))
    assert (np.diff(utterances.ages) >= 0).all()
    assert utterances.lengths[utterances.ages < 18].mean() < utterances.lengths[utterances.ages > 30].mean()
    assert (
        synthetic_corpus.synthetic
        and "synthetic" in repr(synthetic_corpus)
        and not read_corpus(EXAMPLES).synthetic
    )
    assert format_tagged(generate_corpus(200, seed=1)) != format_tagged(generate_corpus(200, seed=2))


def test_synthetic_syntax_is_well_formed(synthetic_corpus):
    assert np.add.reduceat(
        synthetic_corpus.heads == 0, synthetic_corpus.utterances.offsets[:-1]
    ).tolist() == [1] * len(synthetic_corpus)
    assert all(tree.spans[0] == ("ROOT", 0, len(tree.words)) for tree in synthetic_corpus[:2000].trees)


def test_vectorized_sentence_types_equal_scalar_ones(synthetic_corpus):
    for utterance in synthetic_corpus[:2000]:
        assert as_utterance(str(utterance)).sentence_type == utterance.sentence_type
