import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from learnersim.core.errors import InputError
from learnersim.corpus import read_corpus
from tests.corpus.helpers import CASES, EXAMPLES, format_tagged, format_utterances, list_categories

EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))  # invented and model-labelled


@pytest.mark.parametrize("name", EXPECTED)
def test_chat_case(name):
    corpus = read_corpus(CASES / name, speakers="all")
    expected = EXPECTED[name]["utterances"]
    assert format_tagged(corpus) == [
        " ".join(f"{word}/{tag or ''}" for word, tag in zip(u["words"], u["tags"], strict=True))
        for u in expected
    ]
    assert [
        (speaker, role, u.age_months, u.terminator == "?")
        for speaker, role, u in zip(corpus.speakers, corpus.roles, corpus, strict=True)
    ] == [(u["speaker"], u["role"], u["age_months"], u["question"]) for u in expected]


def test_examples_have_no_skipped_input():
    corpus = read_corpus(EXAMPLES, speakers="all")
    assert list(corpus.children()) == ["Mira", "Theo"]
    assert not corpus.skipped


def test_target_child_is_selected_by_role_then_code(write_file):
    assert list(read_corpus(CASES / "target-not-chi.cha").speakers) == ["MOT", "CHI"]
    text = "@Participants:\tCHI Ece Child MOT Mother\n@Age of CHI:\t1;2,6\n*CHI-MOT:\tsu .\n*MOT-CHI:\tgel ."
    corpus = read_corpus(write_file("a.cha", text))
    assert (format_utterances(corpus), corpus.child[0], corpus.roles[0], corpus[0].age_months) == (
        ["gel."],
        "Ece",
        "Mother",
        14.2,
    )


def test_age_from_birth_and_first_date(write_chat):
    headers = "@Birth of CHI:\t01-JAN-2000\n@Date:\t01-JAN-2002\n@Date:\t01-JAN-2009\n"
    assert read_corpus(write_chat(age="", headers=headers))[0].age_months == round(731 / 30.4375, 2)


def test_invalid_lines_are_skipped_individually(write_chat):
    body = [
        "*MOT:\tone .",
        "stray text",
        "%mor:\tn|stray .",
        "*MOT:\tcafe! [: open .",
        "*MOT:\ttwo words .",
        "%mor:\tn|two .",
        "*MOT no colon",
        "*MOT:\tLATIN .",
        "*MOT:\t" + "a " * 10_001,
        "*MOT:\t" + "b" * 100_001,
        "*MOT:\txxx .",
        "*MOT:\tlast .",
        "%mor:\tadj|last .",
    ]
    path = write_chat(body="\n".join(body))
    path.write_bytes(path.read_bytes().replace(b"LATIN", b"caf\xe9").replace(b"@End", b""))
    corpus = read_corpus(path)
    assert format_tagged(corpus) == ["one/", "two/ words/", "last/adj"]
    assert [entry.line for entry in corpus.skipped[:-1]] == [6, 8, 9, 11, 12, 13, 14]
    assert "truncated" in corpus.skipped[-1].cause
    assert {entry.file for entry in corpus.skipped} == {str(path)}
    assert corpus.empty_utterance_count == 1


def test_concatenated_transcripts_use_their_headers(write_file):
    files = sorted((EXAMPLES / "Mira").iterdir())
    joined = write_file("all.cha", b"".join(file.read_bytes() for file in files))
    assert list(read_corpus(joined)) == list(read_corpus(EXAMPLES / "Mira"))


def test_a_long_file_is_aligned_across_batches(write_chat):
    body = "\n".join(f"*MOT:\tw{i} .\n%mor:\tt{i % 7}|w ." for i in range(5003))
    assert format_tagged(read_corpus(write_chat(body=body))) == [f"w{i}/t{i % 7}" for i in range(5003)]


def test_special_forms_without_items_must_recur(write_chat):
    turn = "*MOT:\tah@i gel .\n%mor:\tV|gel .\n"
    assert format_tagged(read_corpus(write_chat(body=turn))) == ["ah/ gel/"]
    assert format_tagged(read_corpus(write_chat(body=turn * 3))) == ["ah/ gel/V"] * 3


def test_dependencies_link_heard_words(write_chat):
    body = (
        "*MOT:\toh , <a big> [//] that's a dog .\n%mor:\tco|oh cm|cm pro|that~cop|be det|a n|dog .\n"
        "%gra:\t1|4|COM 2|1|LP 3|4|SUBJ 4|0|ROOT 5|6|DET 6|4|PRED 7|4|PUNCT\n"
        "*MOT:\tgo .\n%mor:\tv|go .\n%gra:\t1|0|ROOT"
    )
    corpus = read_corpus(write_chat(body=body))
    assert corpus.heads.tolist() == [4, -1, -1, 0, 6, 4, -1]
    assert list(corpus.relations) == ["com", "", "", "root", "det", "pred", ""]
    assert "%gra" in corpus.skipped[0].cause


def test_morphemes(write_chat):
    body = "*MOT:\tshe's [/] she's untied tea+pots , fell .\n%mor:\tpro|she~aux|have&3S un#part|tie-PASTP "
    corpus = read_corpus(write_chat(body=body + "n|+n|tea+n|pot-PL cm|cm v|fall&PAST ."), unit="morpheme")
    assert corpus[0].words == (
        "she's",
        "she",
        "have&3s",
        "un#",
        "tie",
        "-pastp",
        "teapot",
        "-pl",
        "fall&past",
    )
    assert list_categories(corpus) == [
        None,
        "pronoun",
        "auxiliary",
        "affix",
        "verb",
        "affix",
        "noun",
        "affix",
        "verb",
    ]


def test_ud_features_are_not_morphemes():
    corpus = read_corpus(CASES / "mor-ud.cha", unit="morpheme")
    assert corpus[0].words == ("i", "'m", "glarp", "-ing", "the", "snorb", "-s")
    with pytest.raises(InputError, match="%mor"):
        read_corpus(CASES / "no-mor.cha", unit="morpheme")


CHAT_FRAGMENTS = """a b's 0is &-um xxx < > [ ] [/] [//] [e] [: [x ( (.) , . ? +... @ @i
    n|a v|b~n|c $ ^ # | 1|0|R 2|9|X -1|-1|Y"""
WORDS = st.lists(
    st.sampled_from([*CHAT_FRAGMENTS.split(), "\x15", "\x07", "\0", "\x1c"]) | st.text(max_size=2), max_size=8
)
LINE_PREFIXES = [
    "*MOT:\t",
    "*CHI:\t",
    "%mor:\t",
    "%gra:\t",
    "\t",
    "@ID:\t|||",
    "@Participants:\t",
    "@Date:\t",
    "",
]
LINES = st.builds(
    lambda start, words, gap: start + gap.join(words),
    st.sampled_from(LINE_PREFIXES),
    WORDS,
    st.sampled_from([" ", " ", ""]),
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(LINES, max_size=8), st.sampled_from(["word", "morpheme"]))
def test_arbitrary_lines_do_not_affect_valid_ones(write_chat, random_lines, unit):
    valid_lines = "*FAT:\tgood .\n%mor:\tadj|good .\n"
    corpus = read_corpus(
        write_chat(body=valid_lines + "@Comment:\n" + "\n".join([*random_lines, valid_lines * 9])),
        speakers="all",
        unit=unit,
    )
    assert format_tagged(corpus).count("good/adj") == 10
    assert all(word and not word.isspace() for word in corpus.utterances.vocabulary)
    assert corpus.heads is None or corpus.heads.max() <= corpus.utterances.lengths.max()
