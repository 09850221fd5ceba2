"""Reading and validating design files."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learnersim.core.errors import InputError, LearnersimError
from learnersim.laboratory import load_design
from learnersim.laboratory.expansion import expand_templates

DESIGN = """\
grammar = ["A1 X B1", "A2 X B2"]
targets = "A1 X1 B1"
foils = "A1 X1 B2"
counterbalance = [["B1", "B2"]]
[vocabulary]
A = ["Pel", "vot"]
X = 3
B = 2
[conditions.main]
human = "positive"
source = "our hypothesis"
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("A1 X B1", "A1 Z B1", "grammar: Unknown vocabulary class 'Z'"),
        ("A1 X B1", "A1 X4 B1", "grammar: 'X4' is out of range: X has members 1 to 3"),
        ("A1 X B1", "A1 (X B1)", r"grammar: '\(X' is not one word"),
        ("A1 X B1", "(A1)", "grammar: the template .* produces an empty string"),
        ("A1 X B1", "X " * 30, "grammar: the templates produce 205,891,132,094,649 strings; the limit is"),
        ("A1 X B1", "A1 " * 41, "grammar: a template has 41 words; the limit is 40"),
        ("A1 X1 B2", "A1 X1 B1", "foils: 'A1 X1 B1 .' is also a target"),
        ('foils = "A1 X1 B2"', "", "conditions.main.foils: expected at least 1 template"),
        ("foils =", "foil =", "Did you mean 'foils'"),
        ("foils =", "foils", "not valid TOML.*line 3"),
        ('"B1", "B2"', '"B1", "X"', "counterbalance: .* the same number of words"),
        ('"B1", "B2"', '"B1", "B1"', "counterbalance: B1 is listed twice"),
        ('"vot"', '"pel"', "vocabulary.A: the word 'pel' is listed twice"),
        ('"vot"', '"two words"', "vocabulary.A: 'two words' is not one word"),
        ("X = 3", "X = 0", "vocabulary.X.count: .*greater than or equal to 1"),
        ("X = 3", "X = 200", "vocabulary: 202 generated words; the limit is 200"),
        ("X = 3", "X = 3\nx1 = 3", "vocabulary.x1: a class name"),
        ("X = 3", "X = 3\nZ = {}", "vocabulary.Z: set either count"),
        ('"positive"', '"yes"', "conditions.main.human: .*'positive', 'negative' or 'no effect'"),
        ('"positive"', '"no effect"', "conditions.main.reference: .*equivalence bound"),
        ('"our hypothesis"', '""', "conditions.main.source: required"),
        ("source", "exposure = 1000000\nsource", "conditions.main.exposure: .*100000"),
        ("source", "exposre = 10\nsource", "conditions.main.exposre: "),
        ("source", "withheld = 'A1 X1 B2'\nsource", "conditions.main.withheld: .* is not a string of the"),
        ("source", "language = 'Elvish'\nsource", "conditions.main.language: Unknown language"),
        ("source", "targets = 'vot X1 B1'\nsource", "conditions.main.targets: 'vot' is a member of A"),
        ("[conditions", "[contrasts.c]\nconditions = ['main', 'z']\n[conditions", "contrasts.c: Unknown"),
    ],
)
def test_error_names_file_key_and_cause(tmp_path, old, new, message):
    path = tmp_path / "pilot.toml"
    path.write_text(DESIGN.replace(old, new, 1))
    with pytest.raises(InputError, match=f"pilot.toml: .*{message}"):
        load_design(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_condition_overrides_top_level_keys(tmp_path, encoding):
    path = tmp_path / "pilot.toml"
    path.write_text(DESIGN + "[conditions.other]\nwithheld = 'A1 X2-3 B1'", encoding, newline="\r\n")
    design = load_design(path)
    assert design.vocabulary["A"].words == ["pel", "vot"]
    assert [condition.familiarization.exposure for condition in design.conditions.values()] == [6, 4]


def test_unknown_name_suggests_a_design():
    with pytest.raises(LearnersimError, match="Did you mean 'gomez-2002'"):
        load_design("gomez2002")


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 9), st.integers(1, 9))
def test_expansion_is_the_product_of_the_slots(first_size, second_size):
    strings = expand_templates(["(A) the|B A1?"], {"A": first_size, "B": second_size})
    assert len(set(strings)) == len(strings) == (first_size + 1) * (second_size + 1)
    assert {string[-2:] for string in strings} == {("A1", "?")}
