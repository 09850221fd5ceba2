"""The identity resolver and its overrides, on invented layouts."""

import random
from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from learnersim import LearnersimError
from learnersim.cli.corpus import app
from learnersim.corpus import read_corpus

MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()  # noqa: SIM905


@pytest.fixture
def write_session(write_chat):
    def write_transcript(path, months=24, sex="", birth_day=None, name=""):
        """Write a transcript whose date and age imply a birth `birth_day` days after 1 January 2000."""
        header = ""
        if birth_day is not None:
            day = date(2000, 1, 1) + timedelta(round(birth_day + months * 30.4375 + 10))
            header = f"@Date:\t{day.day:02}-{MONTHS[day.month - 1]}-{day.year}\n"
        age = f"{months // 12};{months % 12:02}.10"
        sex = {"f": "female", "m": "male", "": ""}[sex]
        return write_chat(f"{path}.cha", name=name, age=age, sex=sex, headers=header)

    return write_transcript


def count_files(path, **options):
    return {name: len(child) for name, child in read_corpus(path, **options).children().items()}


# Each session is (path, age in months, sex, birth day, name).
LAYOUTS = {
    "numbered children with lettered sessions and one wrong date": (
        [("01a", 20, "f", 0), ("01b", 21, "", 0), ("02a", 25, "m", 400), ("02b", 26, "m", 400)]
        + [("02c", 27, "m", 700), ("03a", 22, "f", 900)],
        {"lab-01": 2, "lab-02": 3, "lab-03": 1},
    ),
    "one child with numbered sessions and one wrong date": (
        [(f"0{i}", 20 + i, "f", 365 * (i == 2)) for i in range(5)],
        {"lab": 5},
    ),
    "two children with numbered sessions": (
        [(f"{i}", 20 + i, "fm"[i % 2], 500 * (i % 2)) for i in range(6)],
        {"lab-0": 3, "lab-1": 3},
    ),
    "a directory per child with the same age-coded stems": (
        [(f"{child}/0{age}0010", 12 * age, "f") for child in ("Ann", "Bea") for age in (2, 3)],
        {"Ann": 2, "Bea": 2},
    ),
    "twins with their own directories": (
        [(f"{child}/{age}", age, "f", 0) for child in ("Ann", "Bea") for age in (20, 24)],
        {"Ann": 2, "Bea": 2},
    ),
    "named twins in one directory": (
        [(f"{i}", 20 + i // 2, "f", 0, ("Ann", "Bea")[i % 2]) for i in range(4)],
        {"Ann": 2, "Bea": 2},
    ),
    "a renamed child": ([(f"{i}", 20 + i, "f", 0, ("Ann", "Bea")[i % 2]) for i in range(3)], {"Ann": 3}),
    "namesakes with different implied birth dates": (
        [("1", 20, "m", 0, "Tom"), ("2", 24, "m", 200, "Tom")],
        {"Tom (1)": 1, "Tom (2)": 1},
    ),
    "task directories with a stem suffix": (
        [
            (f"{task}/{stem}{suffix}", 28, sex)
            for task, suffix in (("Blocks", "28"), ("Tales", "st"))
            for stem, sex in (("amy", "f"), ("tom", "m"))
        ],
        {"amy": 2, "tom": 2},
    ),
    "age groups that reuse their numbers": (
        [("3yr/1", 36, "f", 0), ("3yr/2", 36, "m", 90), ("5yr/1", 60, "m", -700), ("5yr/2", 60, "f", -800)],
        {"lab-1 (3yr)": 1, "lab-2 (3yr)": 1, "lab-1 (5yr)": 1, "lab-2 (5yr)": 1},
    ),
    "the same children renumbered in each directory": (
        [("x/1", 20, "f", None, "Ann"), ("x/2", 20, "m", None, "Tom")]
        + [("y/1", 24, "m", None, "Tom"), ("y/2", 24, "f", None, "Ann")],
        {"Ann": 2, "Tom": 2},
    ),
    "a mistyped sex in one task": (
        [(f"{task}/{name}", 30, "f", None, name) for task in "xy" for name in ("Ann", "Bea")]
        + [("x/Eva", 30, "f", None, "Eva"), ("y/Eva", 30, "m", None, "Eva")],
        {"Ann": 2, "Bea": 2, "Eva": 2},
    ),
    "a sibling's only file": (
        [*((f"{i}", 40 + i, "m", 0, "Tom") for i in range(8)), ("8", 20, "m", 800, "Max")],
        {"Tom": 8, "Max": 1},
    ),
    "stems that are a study and a child": (
        [("uk-ann", 20, "f"), ("uk-tom", 20, "m"), ("us-bea", 20, "f")],
        {"uk-ann": 1, "uk-tom": 1, "us": 1},
    ),
    "stem variants in a child's directory": ([("Stuart/stu1", 20), ("Stuart/stusr1", 22)], {"Stuart": 2}),
    "stems that are a child and a number": ([("amy1", 20), ("amy2", 22), ("tom1", 20)], {"amy": 2, "tom": 1}),
    "stems that are a setting and a number": ([("play1", 20), ("play2", 22), ("meal1", 20)], {"lab": 3}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_resolves(write_session, tmp_path, layout):
    sessions, expected = LAYOUTS[layout]
    for path, *metadata in sessions:
        write_session(f"corpus7/{path}", *metadata)
    actual = count_files(tmp_path / "corpus7")
    assert {name.replace("corpus7", "lab"): count for name, count in actual.items()} == expected


AMBIGUOUS_LAYOUTS = {
    "the sex differs": [("1", 20, "f", 0), ("2", 22, "m", 0)],
    "whole years": [("1", 20, "f", 0), ("2", 22, "f", 366)],
    "the file stems differ": [(f"{stem}{age}", age, "f", 0) for stem in ("ann", "bea") for age in (20, 22)],
    "ages do not increase": [(f"{i}", 28) for i in range(12)],
    "several children": [*((f"{i}", 20 + i, "fm"[i % 2], 500 * (i % 2)) for i in range(6)), ("9", 30)],
}


@pytest.mark.parametrize("conflict", AMBIGUOUS_LAYOUTS)
def test_ambiguous_layout_is_refused_until_overridden(write_session, tmp_path, conflict):
    paths = [write_session(f"k/{path}", *metadata) for path, *metadata in AMBIGUOUS_LAYOUTS[conflict]]
    with pytest.raises(LearnersimError, match=f"{conflict}.*\\.cha.*child_pattern.*child_table"):
        read_corpus(tmp_path)
    assert count_files(tmp_path, child_table={"k": "Ann"}) == {"Ann": len(paths)}
    assert count_files(tmp_path, child_pattern=r"^k/(.+)\.cha") == {path.stem: 1 for path in paths}


@settings(max_examples=15, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 10**6), st.integers(3, 7), st.booleans(), st.integers(0, 3))
def test_generated_cohort_is_recovered(write_session, tmp_path, seed, child_count, has_names, layout_index):
    template = ["c{child}/{age}", "{age}/{child}", "{child}_{age}", "wave{age}/s{child}"][layout_index]
    rng, root = random.Random(seed), f"{seed}-{child_count}-{has_names}-{layout_index}"
    for child, birth_day in enumerate(rng.sample(range(0, 3000, 100), child_count)):
        sex, name = rng.choice("fm"), rng.choice(["Ann", "Bea", "Tom"]) * has_names
        for age in (14, 20, 32):
            write_session(f"{root}/{template.format(child=child, age=age)}", age, sex, birth_day, name)
    assert list(count_files(tmp_path / root).values()) == [3] * child_count


@pytest.fixture
def study_directory(write_session, tmp_path):
    for path in ("a/07_x", "a/08_x", "b/07_y"):
        write_session(f"study/{path}")
    return tmp_path / "study"


def test_child_pattern_groups(study_directory):
    assert count_files(study_directory, child_pattern=r"\d+") == {"07": 2, "08": 1}
    assert count_files(study_directory, child_pattern=r"(a|b)/(?P<child>\d+)") == {"07": 2, "08": 1}
    assert count_files(study_directory, child_pattern=r"^(\w)/(\d+)") == {"a-07": 1, "a-08": 1, "b-07": 1}
    assert count_files(sorted(study_directory.glob("*/*.cha")), child_pattern=r"^(\w)/") == {"a": 2, "b": 1}


def test_child_table_forms_are_equivalent(study_directory, write_file):
    mapping = {"a": "Ann", "a\\08_x.cha": "Bea", str(study_directory / "b" / "07_y.cha"): "Ann"}
    frame = pd.DataFrame({"path": list(mapping), "child": list(mapping.values())})
    path = write_file("children.csv", frame.to_csv(sep=";", index=False))
    for table in (mapping, frame, path):
        assert count_files(study_directory, child_table=table) == {"Ann": 2, "Bea": 1}
    assert str(path) in read_corpus(study_directory, child_table=path).checksums


def test_unlisted_files_are_resolved_and_unmatched_rows_are_reported(study_directory):
    corpus = read_corpus(study_directory, child_table={"a": "Ann", "c": "Cy"})
    assert corpus.child_evidence == {"Ann": "child_table", "b": "directory"}
    assert [(entry.line, entry.cause[:16]) for entry in corpus.skipped] == [(2, "path 'c' matches")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"child_pattern": "("}, "not a regular expression"),
        ({"child_pattern": "^a/(..)"}, "no child in the relative path 'b/07_y.cha'"),
        ({"child_table": {"c": "Cy"}}, "'c' matches no transcript"),
        ({"child_table": {"a": ""}}, "needs a path and a child"),
        ({"child_table": {"a": None}}, "needs a path and a child"),
        ({"child_table": {"a": "Ann", "./a": "Bea"}}, "both 'Ann' and 'Bea'"),
        ({"child_table": {"a": "Ann", "b": "ann"}}, "one spelling"),
        ({"child_table": [1]}, "not list"),
    ],
)
def test_invalid_override_is_refused(study_directory, options, message):
    with pytest.raises(LearnersimError, match=message):
        read_corpus(study_directory, **options)


def test_duplicate_with_other_line_ends_is_read_once(write_chat, write_file, tmp_path):
    write_file("z/copy.cha", write_chat("kid/a.cha").read_bytes().replace(b"\n", b"\r\n"))
    corpus = read_corpus(tmp_path)
    assert (len(corpus), "duplicate" in corpus.skipped[0].cause) == (1, True)


def test_show_reports_evidence_children_without_input_and_media(write_chat, write_file, tmp_path):
    write_chat("Ann/1.cha", name="Ann", sex="female")
    write_chat("Tom/1.cha", "*CHI:\tme .", name="Tom")
    write_file("Ann/1.mp3", "")
    write_file("0metadata.cdc", "")
    output = CliRunner().invoke(app, ["show", str(tmp_path)]).output
    for line in ("Ann: directory, name, sex", "no input: Tom", "1 .cdc, 1 .mp3", "Nothing was skipped."):
        assert line in output
    with pytest.raises(LearnersimError, match="'Tom' has no utterance"):
        read_corpus(tmp_path, child="Tom")
