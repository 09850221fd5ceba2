"""Language packs, and the default seed words of each language."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.languages import (
    PACKS_DIRECTORY,
    find_pack_file,
    infer_language,
    load_language_pack,
    migrate_data_path,
)
from learnersim.core.registry import list_model_specs
from learnersim.core.seed_words import MissingSeedWordsError, localize_params, read_seed_words
from learnersim.core.sentence_types import TERMINATORS, classify_sentence, classify_sentences, load_wh_words
from learnersim.core.stimuli import read_stimuli
from learnersim.core.word_ages import read_word_ages
from learnersim.corpus.tags import TAGSETS, create_categorizer, list_category_names

COMPLETE_PACKS = ("eng", "fra", "spa", "deu")
FRENCH_TEXT = "tu veux le chat ?\nil mange le gâteau .\nregarde la voiture .\n"
# 200 word types, none of them English.
PSEUDOWORD_LINES = [f"zo{index} ka{index % 7} mi" for index in range(200)]


@pytest.fixture
def read_sample(tmp_path):
    def read_sample(language, text=FRENCH_TEXT):
        (tmp_path / "speech.txt").write_text(text, encoding="utf-8")
        return ls.read(tmp_path / "speech.txt", language=language)

    return read_sample


@pytest.fixture
def pack_directory(tmp_path):
    directory = tmp_path / "packs" / "ita"
    (directory / "tags").mkdir(parents=True)
    (directory / "seed-words.csv").write_text("Word;Category\nGatto;noun\ndorme;verb\n", encoding="utf-16")
    (directory / "wh-words.txt").write_text("Dove, chi\r\nperché\r\n", encoding="utf-8-sig")
    return directory


def read_default_seed_words(code, file_name="seed-words.csv"):
    return read_seed_words(find_pack_file(code, file_name))


@pytest.mark.parametrize("code", COMPLETE_PACKS)
def test_shipped_pack_is_complete(code):
    assert set(read_default_seed_words(code).values()) == set(list_category_names("seven"))
    assert set(read_default_seed_words(code, "semantic-seeds.csv").values()) == {"noun", "verb"}
    assert set(read_stimuli(find_pack_file(code, "stimuli.csv")).test) == {"noun", "verb"}
    assert len(load_wh_words(code)) >= 9


@pytest.mark.parametrize("language", ["fra", "fr", "fre", "French", "fr-CA", PACKS_DIRECTORY / "fra"])
def test_language_identifiers_load_the_same_pack(language):
    assert load_language_pack(language) == load_language_pack("fra") != load_language_pack("")


def test_invalid_language_is_rejected(tmp_path):
    with pytest.raises(LearnersimError, match="Unknown language 'Frnech'"):
        load_language_pack("Frnech")
    with pytest.raises(InputError, match="not a language pack"):
        load_language_pack(tmp_path)


def test_every_default_seed_list_follows_the_language():
    specs = [spec for spec in list_model_specs().values() if "seed_words" in spec.params.model_fields]
    seeded_specs = [spec for spec in specs if spec.validate_params().seed_words]
    assert {"bootstrap", "semantic", "seeds-only", "kl-clusters"} <= {spec.name for spec in seeded_specs}
    for spec in seeded_specs:
        params = spec.validate_params()
        french_params = localize_params(params, "fra", spec.name)
        assert "bébé" in french_params.seed_words and "baby" not in french_params.seed_words
        assert localize_params(french_params, "eng", spec.name) == params
        with pytest.raises(MissingSeedWordsError, match=f"{spec.name}.*Italian"):
            localize_params(params, "ita", spec.name)


@pytest.mark.parametrize("name", ["bootstrap", "seeds-only"])
def test_fit_uses_the_seed_words_of_the_corpus_language(read_sample, name):
    model = ls.model(name).fit(read_sample("fra"))
    assert model.categorize("tu veux le chat") == ["pronoun", "verb", "determiner", "noun"]
    assert model.fit(ls.synthetic(300)).params.seed_words == read_default_seed_words("eng")
    with pytest.raises(MissingSeedWordsError, match="Italian"):
        model.fit(read_sample("ita"))


def test_explicit_seed_words_are_kept_in_every_language(read_sample):
    for language in ("fra", "ita"):
        model = ls.model("seeds-only", seed_words={"chat": "animal"}).fit(read_sample(language))
        assert model.categorize("le chat") == [None, "animal"]


def test_learner_does_not_change_seed_words_after_learning(read_sample):
    learner = ls.model("bootstrap").hear_all(read_sample("fra"))
    restored = ls.model("bootstrap").restore(learner.state()).hear_all(read_sample("fra"))
    assert restored.seed_words == learner.hear_all(PSEUDOWORD_LINES).seed_words
    assert learner.seed_words == read_default_seed_words("fra")
    with pytest.raises(LearnersimError, match="another language"):
        learner.hear_all(read_sample("spa"))


def test_unstated_language_is_english_unless_the_words_are_not():
    utterances = ls.synthetic(3000).utterances
    assert infer_language(utterances.vocabulary, utterances.counts) == "eng"
    assert "baby" in ls.model("bootstrap").fit(utterances).seed_words
    assert "baby" in ls.model("bootstrap").fit(PSEUDOWORD_LINES[:20]).seed_words
    with pytest.raises(MissingSeedWordsError, match="not stated"):
        ls.model("bootstrap").fit(PSEUDOWORD_LINES)


def test_user_pack_supplies_seed_words_wh_words_and_corrections(read_sample, pack_directory):
    (pack_directory / "tags" / "ud.toml").write_text('[corrections]\nVERB = "Dorme/NOUN"\n')
    corpus = read_sample(pack_directory, "dove/ADV dorme/NOUN il/DET gatto/NOUN ?")
    codes, names = corpus.gold()
    assert [names[code] for code in codes] == ["wh", "verb", "determiner", "noun"]
    assert (corpus.language, corpus[0].sentence_type) == ("ita", "wh-question")
    assert ls.model("bootstrap").fit(corpus).seed_words == {"gatto": "noun", "dorme": "verb"}
    with pytest.raises(MissingSeedWordsError, match="has no semantic-seeds.csv"):
        ls.model("semantic").fit(corpus)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[twelve", "invalid TOML"),
        ('[twleve]\nnoun = "n"', "unexpected key 'twleve'"),
        ('[twelve]\nnuon = "n"', "Did you mean 'noun'"),
        ('[twelve]\nnoun = ["n"]', "one string"),
        ('[corrections]\nverbo = "dorme/noun"', "'verbo' is not a tag"),
    ],
)
def test_invalid_tag_map_names_the_file(pack_directory, content, message):
    (pack_directory / "tags" / "ud.toml").write_text(content)
    with pytest.raises(InputError, match=f"ud.toml: .*{message}"):
        create_categorizer("twelve", (), pack_directory)


@pytest.mark.parametrize(
    ("language", "tagset", "word", "tag", "expected"),
    [
        ("fra", "mor", "tu", "part", "pronoun"),
        ("eng", "mor", "tu", "part", "verb"),
        ("fra", "mor", "pas", "adv:neg", "negation"),
        ("fra", "ud", "qui", "PRON", "wh"),
        ("ita", "ud", "qui", "ADV", "adverb"),
        ("spa", "mor", "barrer", "inf", "verb"),
        ("eng", "mor", "to", "inf", "preposition"),
        ("ita", "mor", "dormire", "inf", "unscored"),
        ("spa", "mor", "barriendo", "ger", "verb"),
        ("deu", "ud", "was", "PRON", "wh"),
        ("ind", "ud", "tak", "PART", "negation"),
        ("pol", "ud", "tak", "PART", "unscored"),
        ("", "ud", "and", "CONJ", "conjunction"),
    ],
)
def test_word_lists_apply_to_their_language_only(language, tagset, word, tag, expected):
    categorize_token, _ = create_categorizer("twelve", (), language)
    assert categorize_token(TAGSETS.index(tagset), tag, word) == expected


def test_mixed_corpus_has_the_gold_of_each_language(read_sample):
    corpus = read_sample("fra", "qui/PRON dort/VERB\nqui/PRON dort/VERB")
    codes, names = replace(corpus, languages=np.array(["fra", "ita"], object)).gold()
    assert [names[code] for code in codes] == ["wh", "verb", "pronoun", "verb"]


VOCABULARY = ["what's", "wo", "qui", "por_qué", "qu'il", "dog"]


@given(
    st.lists(
        st.tuples(
            st.lists(st.integers(0, len(VOCABULARY) - 1), min_size=1, max_size=4),
            st.sampled_from(["?", "?", ".", "!", ""]),
            st.sampled_from(["", "ita", *COMPLETE_PACKS]),
        ),
        min_size=1,
    )
)
def test_vectorized_sentence_types_equal_scalar_ones(rows):
    sentences, terminators, languages = zip(*rows, strict=True)
    actual = classify_sentences(
        VOCABULARY,
        np.concatenate(sentences),
        np.array(list(map(len, sentences))),
        np.array(list(map(TERMINATORS.index, terminators))),
        np.array(languages, object),
    )
    assert actual.tolist() == [
        classify_sentence([VOCABULARY[index] for index in sentence], terminator, load_wh_words(language))
        for sentence, terminator, language in rows
    ]


def test_format_1_data_paths_still_resolve(tmp_path):
    data_directory = tmp_path / "learnersim" / "data"
    assert read_seed_words(data_directory / "seed-words.csv") == read_default_seed_words("eng")
    assert read_stimuli(data_directory / "stimuli" / "french.csv") == read_stimuli("french")
    assert migrate_data_path(tmp_path / "seed-words.csv") == tmp_path / "seed-words.csv"


def test_word_ages_keep_the_smallest_age(tmp_path):
    path = tmp_path / "ages.csv"
    path.write_text("word;age_months\nDog;18,5\ndog;20\ncat;NA\n")
    assert read_word_ages(path) == {"dog": 18.5}
    path.write_text("word,age_months\ndog,2;6\n")
    with pytest.raises(InputError, match="line 2: '2;6' is not an age"):
        read_word_ages(path)
