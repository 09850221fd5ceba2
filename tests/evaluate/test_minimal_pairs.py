import os
import zipfile
from pathlib import Path

import pytest

import learnersim as ls
from learnersim.evaluate.probes.pair_files import read_minimal_pairs

ZORRO, BABYSLM = "irregular-verb.txt", "noun_verb_order.tsv"
GOLD_HEADER = "id,filename,voice,type,subtype,correct,transcription\n"


@pytest.fixture(scope="module")
def learner():
    return ls.model("ngram").fit(["the dog runs"] * 5)


def write_file(directory, name, text):
    (directory / name).write_text(text, encoding="utf-8")
    return directory / name


@pytest.mark.parametrize(
    ("name", "text", "first"),
    [
        (ZORRO, "dog the runs .\nthe Dog runs .\n", None),
        (BABYSLM, "The dog runs.\tDog the runs.\r\n", None),
        ("noun_verb_order.csv", "The dog runs.\tDog the runs.\n", None),
        ("mine.csv", "\ufeffMy pairs\n\nUngrammatical;Grammatical\ndog the runs;the dog runs\n", None),
        (ZORRO, "grammatical,ungrammatical\nthe dog runs,dog the runs\n", None),
        ("mine.txt", "the dog runs\ndog the runs\n", "grammatical"),
        ("mine.tsv", "dog the runs\tthe dog runs\n", "ungrammatical"),
        (
            "gold.csv",
            GOLD_HEADER + "1,a,v,t,s,0,dog the runs\n1,b,v,t,s,1,the dog runs\n1,c,w,t,s,1,the dog runs",
            None,
        ),
    ],
)
def test_each_format_has_its_own_pair_order(learner, tmp_path, name, text, first):
    table = ls.score_minimal_pairs(learner, write_file(tmp_path, name, text), first)
    assert table[["accuracy", "coverage", "pair_count"]].to_numpy().tolist() == [[1, 1, 1]]


@pytest.mark.parametrize(
    ("name", "text", "first", "message"),
    [
        ("mine.txt", "a b\nb a\n", None, "cannot tell which sentence"),
        ("mine.tsv", "a b\tb a\n", None, "cannot tell which sentence"),
        (ZORRO, "a b\tb a\n", None, "cannot tell which sentence"),
        (ZORRO, "a b\nb a\n", "grammatical", "has the ungrammatical one first"),
        (ZORRO, "a b\nb a\nc\n", None, "line 3: 3 sentences"),
        (BABYSLM, "a b\tb a\nc\n", None, "line 2: 1 tab-separated"),
        ("mine.csv", "a b,b a\nc d,d c\n", "grammatical", "line 1: expected two sentences"),
        ("mine.csv", "grammatical,ungrammatical\na b,\n", None, "line 2: a sentence of the pair has no word"),
        ("mine.csv", "grammatical,ungrammatical\n", None, "holds no pair"),
        ("mine.csv", "\n", None, "empty"),
        ("gold.csv", GOLD_HEADER + "1,a,v,t,s,1,a b\n", None, "line 2: id 1 needs one sentence"),
    ],
)
def test_an_ambiguous_or_malformed_file_is_refused(tmp_path, name, text, first, message):
    with pytest.raises(ls.LearnersimError, match=message):
        read_minimal_pairs(write_file(tmp_path, name, text), first)


def test_a_zip_may_mix_benchmarks_and_hold_metadata(learner, tmp_path):
    with zipfile.ZipFile(tmp_path / "pairs.zip", "w") as archive:
        archive.writestr(f"a/{ZORRO}", "dog the\nthe dog\n")
        archive.writestr(f"a/{BABYSLM}", "the dog\tdog the\n")
        archive.writestr("a/LICENSE", "text")
        archive.writestr("a/scores.csv", "model,overall\nm,0.5\n")
    table = ls.score_minimal_pairs(learner, tmp_path / "pairs.zip")
    assert table.set_index("paradigm")["accuracy"].to_dict() == {"irregular-verb": 1, "noun_verb_order": 1}


def test_ties_count_half_and_coverage_needs_every_word(learner, tmp_path):
    rows = ["x,the dax,the wug", "x,the dog,dog the", "y,dog the,the dog", "y,the dog,the dax"]
    path = write_file(tmp_path, "mine.csv", "\n".join(["paradigm,grammatical,ungrammatical", *rows]))
    assert ls.score_minimal_pairs(learner, path).to_numpy().tolist() == [
        ["x", 0.75, 0.5, 2],
        ["y", 0.5, 0.5, 2],
    ]
    assert ls.score_minimal_pairs(ls.model("hmm"), path)["accuracy"].tolist() == [0.5, 0.5]
    with pytest.raises(ls.LearnersimError, match="cannot predict"):
        ls.score_minimal_pairs(ls.model("cbl"), path)


@pytest.mark.skipif("LEARNERSIM_BENCHMARKS" not in os.environ, reason="LEARNERSIM_BENCHMARKS is not set")
@pytest.mark.parametrize(
    ("name", "paradigm_count", "pair_count"), [("zorro", 23, 46_000), ("babyslm", 6, 10_800)]
)
def test_the_released_benchmarks_are_read_whole(name, paradigm_count, pair_count):
    paradigms = read_minimal_pairs(Path(os.environ["LEARNERSIM_BENCHMARKS"], f"{name}.zip")).paradigms
    assert (len(set(paradigms)), len(paradigms)) == (paradigm_count, pair_count)
