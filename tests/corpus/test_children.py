import shutil

import numpy as np
import pytest

from learnersim import LearnersimError
from learnersim.corpus import read_corpus
from tests.corpus.helpers import EXAMPLES, format_utterances

LAYOUTS = {
    "a directory each, without names": ({"Adam/1": "", "Eve/1": "", "Eve/2": ""}, {"Adam": 1, "Eve": 2}),
    "numbered directories": ({"2001/a": "", "2002/a": ""}, {"2001": 1, "2002": 1}),
    "one directory, several names": (
        {"s/a": "Ann", "s/b": "Anna", "s/c": "Ava"},
        {"Ann": 1, "Anna": 1, "Ava": 1},
    ),
    "numbered names": ({"s/a": "Kid1", "s/b": "Kid12"}, {"Kid1": 1, "Kid12": 1}),
    "periods without names": ({"Eve/2yr/a": "", "Eve/3yr/a": "", "Eve/a": ""}, {"Eve": 3}),
    "subdirectories with names": ({"Eve/x/a": "Eve", "Eve/y/a": "Eve"}, {"Eve": 2}),
    "spellings": ({"Naomi/a": "Naomi", "Naomi/b": "Nomi", "Naomi/c": "NAOMI", "Naomi/d": ""}, {"Naomi": 4}),
    "spellings in any directory": (
        {"s/a": "Anaïs", "s/b": "Anais", "s/c": "Annais", "s/d": ""},
        {"Anaïs": 4},
    ),
    "tasks": ({"tea/a": "Al", "tea/b": "Bo", "toys/a": "Al", "toys/b": "Bo"}, {"Al": 2, "Bo": 2}),
    "namesakes": ({"A/Adam/1": "Adam", "B/Adam/1": "Adam"}, {"Adam (A)": 1, "Adam (B)": 1}),
    "namesakes of one age": ({"k1/a": "Emma", "k2/a": "Emma"}, {"Emma (k1)": 1, "Emma (k2)": 1}),
    "no real name": ({"k1/a": "Child", "k2/a": "Child"}, {"k1": 1, "k2": 1}),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(write_chat, tmp_path, layout, zipped):
    files, expected = LAYOUTS[layout]
    for file, name in files.items():
        write_chat(f"data/{file}.cha", name=name)
    path = shutil.make_archive(tmp_path / "data", "zip", tmp_path / "data") if zipped else tmp_path / "data"
    assert {name: len(part) for name, part in read_corpus(path).children().items()} == expected


def test_namesakes_in_different_corpora(write_chat):
    paths = [
        write_chat("a.cha", name="Adam", corpus="Brown"),
        write_chat("b.cha", name="Adam", corpus="Twos", age="3;"),
    ]
    assert list(read_corpus(paths).children()) == ["Adam (brown)", "Adam (twos)"]


def test_one_child_across_periods_and_paths(write_chat):
    paths = [
        write_chat("spring/a.cha", name="Eve", age="2;3."),
        write_chat("autumn/a.cha", name="Eve", age="1;9."),
    ]
    corpus = read_corpus([*paths, paths[0]])
    assert (list(corpus.child), corpus.utterances.ages.tolist()) == (["Eve", "Eve"], [21, 27])
    assert "twice" in corpus.skipped[0].cause


def test_recordings_are_ordered_by_age():
    corpus = read_corpus(EXAMPLES)
    assert list(dict.fromkeys(zip(corpus.child, corpus.utterances.ages, corpus.recordings, strict=True))) == [
        ("Mira", 18, 0),
        ("Mira", 22.49, 1),
        ("Mira", 27, 2),
        ("Theo", 25, 3),
        ("Theo", 30, 4),
    ]


def test_missing_ages_are_ordered_by_date_or_name(write_chat, tmp_path):
    write_chat("k/1.cha", "*MOT:\tfirst", age="1;0.", headers="@Date:\t01-JAN-2001\n")
    write_chat("k/2.cha", "*MOT:\tsecond", age="")
    write_chat("k/10.cha", "*MOT:\tfourth", age="3;0.")
    write_chat("k/11.cha", "*MOT:\tthird", age="", headers="@Date:\t01-JAN-2002\n")
    corpus = read_corpus(tmp_path)
    assert format_utterances(corpus) == ["first", "second", "third", "fourth"]
    assert np.isnan(corpus.utterances.ages).tolist() == [False, True, True, False]
    young = read_corpus(tmp_path, ages=(None, 30))
    assert (format_utterances(young), len(young.skipped)) == (["first"], 2)


def test_filters():
    assert set(read_corpus(EXAMPLES, speakers="child").speakers) == {"CHI"}
    assert set(read_corpus(EXAMPLES, speakers=["father", "CHI"]).speakers) == {"FAT", "CHI"}
    assert set(read_corpus(EXAMPLES, ages=(22.49, 25)).utterances.ages) == {22.49, 25}
    assert list(read_corpus(EXAMPLES, child="theo")) == list(read_corpus(EXAMPLES / "Theo"))
    assert "mohter" in read_corpus(EXAMPLES, speakers=["Father", "Mohter"]).skipped[0].cause


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"child": "Mirra"}, "Did you mean 'Mira'"),
        ({"speakers": ["Aunt"]}, "the speakers are .*Mother"),
        ({"ages": (1, 3)}, "from 18 to 30"),
        ({"ages": 18}, "two numbers"),
        ({"unit": "morphemes"}, "Did you mean 'morpheme'"),
    ],
)
def test_empty_selection_error_names_cause(options, message):
    with pytest.raises(LearnersimError, match=message):
        read_corpus(EXAMPLES, **options)
