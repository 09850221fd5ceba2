"""The reader of age-of-acquisition tables."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize
from warnings import warn

from learnersim.core.csv_reader import parse_number, read_table
from learnersim.core.errors import InputError
from learnersim.core.words import normalize_word

MISSING_CELLS = ("", "na", "nan", "n/a", "#n/a")
#: A language or measure with fewer rows, or with under a tenth of the selected one's, may be a misspelling.
MIN_GROUP_ROWS = 12
MIN_MISSPELLING_SIMILARITY = 0.8
#: Each field's accepted headers, in order of preference.
_HEADERS = {
    "word": ("word", "item", "item_definition"),
    "lexical_category": ("lexical_category", "lexical_class"),
    "concept": ("concept", "uni_lemma"),
    "language": ("language",),
    "measure": ("measure",),
}
_GLOSS = re.compile(r"\(.*?\)|\*")  # "dry (description)", "mommy*"


class AgeRow(NamedTuple):
    """One row of a table. A text field is "" if its cell is empty or its column is absent."""

    line: int
    age_months: float
    word: str  # as written, which may be several forms and a gloss
    lexical_category: str
    concept: str
    language: str
    measure: str


def read_age_rows(path: str | Path) -> list[AgeRow]:
    """Return the rows that have a word and an age; there is at least one."""
    headers = [header for alternatives in _HEADERS.values() for header in alternatives]
    rows, wordless_lines = [], []
    for line, (age, *cells) in read_table(path, ["age_months"], headers):
        by_header = dict(zip(headers, cells, strict=True))
        word, *fields = (next(filter(None, map(by_header.get, names)), "") for names in _HEADERS.values())
        if age.lower() in MISSING_CELLS:
            continue
        if not word:
            wordless_lines.append(line)
            continue
        try:
            rows.append(AgeRow(line, parse_number(age), word, *fields))
        except ValueError:
            raise InputError(path, f"{age!r} is not an age in months (word {word!r})", line) from None
    if wordless_lines and not rows:
        raise InputError(path, "the age has no word; expected a column named word or item", wordless_lines[0])
    if not rows:
        raise InputError(path, "the table has no word with an age; expected at least 1")
    if wordless_lines:
        reason = f"the age has no word. Such rows are ignored: {len(wordless_lines)}."
        warn(f"{path}, line {wordless_lines[0]}: {reason}", stacklevel=3)
    return rows


def select_age_rows(rows: list[AgeRow], column: str, value: str | None, path: str | Path) -> list[AgeRow]:
    """Return the rows whose `column` equals `value`, ignoring case; all rows if the column is empty.

    A cell that is empty, or that looks like a misspelling of `value`, is an error.
    """
    groups = defaultdict(list)
    for row in rows:
        groups[_normalize_label(getattr(row, column))].append(row)
    if len(groups) == 1 and (value is None or "" in groups):
        return rows
    if "" in groups:
        raise InputError(path, f"the {column} is empty, unlike in other rows", groups[""][0].line)
    choices = "; ".join(getattr(group[0], column) for group in groups.values())
    key = max(groups, key=lambda cell: len(groups[cell])) if value is None else _normalize_label(value)
    if key not in groups:
        raise InputError(path, f"no row has {column} {value!r}; expected one of: {choices}")
    selected_rows = groups.pop(key)
    count, expected = len(selected_rows), getattr(selected_rows[0], column)
    for other_key, (row, *further_rows) in groups.items():
        if (other_count := 1 + len(further_rows)) >= max(MIN_GROUP_ROWS, count / 10):
            continue
        cell = getattr(row, column)
        if SequenceMatcher(None, key, other_key).ratio() >= MIN_MISSPELLING_SIMILARITY:
            reason = f"the {column} {cell!r} looks like a misspelling of {expected!r}; correct or remove it"
            raise InputError(path, reason, row.line)
        if value is not None and other_count < MIN_GROUP_ROWS <= count:
            reason = f"the {column} is {cell!r}, not {expected!r}. Such rows are ignored: {other_count}."
            warn(f"{path}, line {row.line}: {reason}", stacklevel=3)
    if value is None:
        reason = f"pass --ages-{column} or {column}=, one of: {choices}"
        raise InputError(path, f"the table has several values of {column}; {reason}")
    return selected_rows


def _normalize_label(text: str) -> str:
    return normalize("NFKC", text).casefold()


def split_forms(item: str) -> list[str]:
    """Return the alternative forms in a checklist item, normalized and without glosses."""
    forms = (form.strip() for form in re.split(r"[/|]", _GLOSS.sub("", item)))
    return [normalize_word(form) for form in forms if form]


def read_word_ages(path: str | Path) -> dict[str, float]:
    """Return each form's earliest age in months, over all the rows of a table."""
    ages: dict[str, float] = {}
    for row in read_age_rows(path):
        for word in split_forms(row.word):
            ages[word] = min(row.age_months, ages.get(word, row.age_months))
    return ages
