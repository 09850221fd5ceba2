import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnersim.core.csv_reader import escape_formula, read_table, unescape_formula
from learnersim.core.errors import InputError
from learnersim.corpus import generate_corpus, read_corpus
from learnersim.storage.atomic_write import open_atomic_path
from learnersim.storage.csv_writer import read_csv, write_csv
from tests.corpus.helpers import CASES, EXAMPLES, format_utterances, list_categories

REFERENCE_CSV = "utterance,age_months,word\n1,18.5,NA\n1,18.5,007\n2,20,café\n2,20,null\n"
SPREADSHEET_VARIANTS = {
    "semicolons and decimal commas": REFERENCE_CSV.replace(",", ";").replace(".", ","),
    "tabs in UTF-16": REFERENCE_CSV.replace(",", "\t").encode("utf-16"),
    "BOM and CRLF": REFERENCE_CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "title and empty rows": "My words, 2020\n,,\n" + REFERENCE_CSV.replace("\n", "\n,,\n\n"),
    "headings and spaces": REFERENCE_CSV.upper().replace("_", " ").replace(",", " , "),
    "quoted": '"' + REFERENCE_CSV.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "decomposed": REFERENCE_CSV.replace("é", "e\u0301"),
    "notes over two lines": REFERENCE_CSV.replace("word", "word,notes").replace("NA", 'NA,"one\ntwo"'),
}


@pytest.mark.parametrize("variant", SPREADSHEET_VARIANTS)
def test_spreadsheet_variants_read_identically(write_file, variant):
    corpus = read_corpus(write_file("a.csv", SPREADSHEET_VARIANTS[variant]))
    assert (format_utterances(corpus), corpus.utterances.ages.tolist()) == (
        ["na 007", "café null"],
        [18.5, 20],
    )
    assert not corpus.skipped


def test_invalid_rows_are_skipped_individually(write_file):
    corpus = read_corpus(
        write_file("a.csv", 'utterance,age_months,word\n1,,"a\n2,,b\n3,,c,d\n4,,\n5,old,"e"\n')
    )
    assert (format_utterances(corpus), [entry.line for entry in corpus.skipped]) == (["b", "e"], [2, 4, 5, 6])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,category\na,b,c", "line 2: 3 cells"),
        ("word,word,category\na,b,c", "two columns"),
        ("dog,noun", "no column named 'word'"),
        ("word,category\ncafé,n".encode("cp1252"), "line 2: this is not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused(write_file, content, message):
    with pytest.raises(InputError, match=message):
        list(read_table(write_file("a.csv", content), ["word", "category"]))


def assert_round_trip(corpus, path):
    write_csv(corpus.to_table(), path)
    restored = read_corpus(path, speakers="all")
    assert list(restored) == list(corpus)
    for column in ("child", "recordings", "speakers", "roles", "languages", "synthetic", "unit"):
        assert np.array_equal(getattr(restored, column), getattr(corpus, column))
    for scheme in ("twelve", "seven", "upos", "raw"):
        assert list_categories(restored, scheme) == list_categories(corpus, scheme)
    return list(corpus.to_table().columns)


@pytest.mark.parametrize("unit", ["word", "morpheme"])
def test_the_token_table_round_trips(tmp_path, unit):
    for corpus in (
        read_corpus(EXAMPLES, speakers="all", unit=unit),
        generate_corpus(900, children=2, unit=unit),
    ):
        columns = assert_round_trip(corpus, tmp_path / "a.csv")
        assert columns == [
            "utterance",
            "child",
            "age_months",
            "speaker",
            "role",
            "terminator",
            "word",
            "tag",
            "language",
        ]


def test_non_target_coded_chi_is_input(tmp_path):
    write_csv(read_corpus(CASES / "target-not-chi.cha", speakers="all").to_table(), tmp_path / "a.csv")
    assert list(read_corpus(tmp_path / "a.csv").speakers) == ["MOT", "CHI"]


def test_export_adds_optional_columns(write_file, tmp_path):
    write_file("k/a.txt", "not/part dogs/noun")
    write_file("k/b.txt", "to/part")
    corpus = read_corpus(tmp_path / "k")
    assert assert_round_trip(corpus, tmp_path / "a.csv")[8:] == ["recording"]
    write_csv(corpus[1:].to_table(), tmp_path / "b.csv")
    assert list_categories(read_corpus(tmp_path / "b.csv")) == ["preposition"]


def test_formula_like_words_round_trip(write_file, tmp_path):
    words = ["=1+1", "'=x", "@a1", "-pl", "+a", "null", "nan", "007", "1e5", "'s", 'a"b', "a,b;c"]
    corpus = read_corpus(write_file("a.txt", " ".join(f"{word}/n" for word in words)))
    assert list(corpus[0]) == words
    assert_round_trip(corpus, tmp_path / "a.csv")
    assert not pd.read_csv(tmp_path / "a.csv").word.str.contains("^[=+@-]").any()
    assert read_csv(tmp_path / "a.csv").word.tolist() == words


@given(st.text("'=+-@ \t1a."))
def test_formula_escaping_is_reversible(cell):
    assert unescape_formula(escape_formula(cell)) == cell
    assert not escape_formula(cell).lstrip().startswith(("=", "@"))


def test_results_round_trip(tmp_path):
    frame = pd.DataFrame(
        {"word": ["007", "1"], "=label": ["", "NA"], "value": [-0.1 - 0.2, np.nan], "n": [1, -2]}
    )
    write_csv(frame, tmp_path / "new" / "a.csv")
    pd.testing.assert_frame_equal(read_csv(tmp_path / "new" / "a.csv"), frame, rtol=1e-15, atol=0)


def test_failed_write_preserves_existing_file(write_file, tmp_path):
    path = write_file("a.csv", "old")
    with pytest.raises(KeyboardInterrupt), open_atomic_path(path) as temporary_path:
        temporary_path.write_bytes(b"half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")
    with pytest.raises(InputError, match="cannot be written"):
        write_csv(pd.DataFrame(), path / "below.csv")
