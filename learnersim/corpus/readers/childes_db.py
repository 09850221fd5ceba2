"""The utterance tables and token tables that childes-db exports.

Utterance tables and complete token tables are read; frequency tables are refused. The database gives
`target_child_age` in days, and its R package in months. A table with an age over 240 is in days. One with
no age over 72, or with the R package's long decimals, is in months. Any other needs `age_unit`, as does one
with the database's fractions of a day (60.875).
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby
from math import isnan, nan
from pathlib import Path
from typing import NamedTuple

from learnersim.core.csv_reader import Table, parse_number
from learnersim.core.errors import InputError
from learnersim.core.words import normalize_word
from learnersim.corpus.builder import CorpusBuilder
from learnersim.corpus.language_codes import parse_language_list
from learnersim.corpus.readers.chat.main_tier import UNTRANSCRIBED
from learnersim.corpus.recording import DAYS_PER_MONTH, Grouping, Recording, Speaker, infer_speaker

REQUIRED_COLUMNS = ["gloss", "speaker_role"]
_THOUSANDS = re.compile(r"[1-9]\D\d{3}(\D\d+)?")
# The database counts days, and its R package converts them to months. Between these bounds either is likely.
_MAX_PLAUSIBLE_MONTHS = 72
_MAX_POSSIBLE_MONTHS = 240


class AmbiguousAgeError(InputError):
    """The table needs `age_unit`. Unlike an invalid file, it is never skipped."""


class _Row(NamedTuple):
    """The fields after `line_number` are column names. An absent column is ""."""

    line_number: int
    gloss: str
    speaker_role: str
    speaker_code: str
    speaker_id: str
    part_of_speech: str
    type: str
    utterance_type: str
    transcript_id: str
    utterance_order: str
    utterance_id: str
    token_order: str
    count: str  # type: ignore[assignment]
    language: str
    corpus_name: str
    target_child_name: str
    target_child_id: str
    target_child_age: str


def read_childes_db(path: Path, table: Table, builder: CorpusBuilder) -> None:
    add_skipped = partial(builder.add_skipped, path)
    rows = [
        _Row(line_number, gloss, *["" if cell == "NA" else cell for cell in cells])  # NA is also a word
        for line_number, (gloss, *cells) in table.iterate_rows(_Row._fields[1:], add_skipped)
    ]
    if any(row.count for row in rows):
        raise InputError(
            path,
            "the column count shows that this is a frequency table, which has no word order; "
            "export utterances (get_utterances) or tokens (get_tokens)",
        )
    builder.has_childes_db_table = True
    age_cells = {row.target_child_age: row.line_number for row in reversed(rows)}
    ages = _parse_ages(path, age_cells, builder)
    previous_key = None
    for utterance in _group_utterances(path, rows):
        row = utterance[0]
        if previous_key != (previous_key := (row.transcript_id, row[-5:])):
            builder.begin_recording(_create_recording(path, row, ages[row.target_child_age]))
        speaker = infer_speaker(row.speaker_code, row.speaker_role)
        if speaker.is_target and row.speaker_id and row.target_child_id not in ("", row.speaker_id):
            speaker = Speaker(speaker.code, speaker.role, speaker.code == "CHI")  # a sibling
        if not builder.accept_speaker(speaker):
            continue
        words, tags = [], []
        for part in utterance:
            part_words, part_tags = _split_gloss(part.gloss), part.part_of_speech.split()
            if part_words and part_tags and len(part_tags) != len(part_words):
                add_skipped(
                    part.line_number, "part_of_speech does not match the words; they are kept, untagged"
                )
            words += part_words
            tags += part_tags if len(part_tags) == len(part_words) else [""] * len(part_words)
        if words:
            terminator = _get_terminator(row.type or row.utterance_type)
            builder.add_utterance(row.line_number, words, terminator, tags, speaker)
        else:
            builder.add_empty_utterance(speaker)


def _group_utterances(path: Path, rows: list[_Row]) -> Iterator[Sequence[_Row]]:
    """Return each utterance's rows in order: one row of an utterance table, or several of a token table."""
    rows.sort(
        key=lambda row: (
            _parse_float(row.transcript_id, 0),
            row.transcript_id,
            _parse_float(row.utterance_order or row.utterance_id, 0),
            row.utterance_id,
            _parse_float(row.token_order, 0),
        )
    )
    if not any(row.utterance_id or row.token_order for row in rows):
        return zip(rows)
    if row := next((row for row in rows if not row.utterance_id), None):
        raise InputError(path, "a token table needs utterance_id in every row", row.line_number)
    utterances = [
        list(group) for _, group in groupby(rows, lambda row: (row.transcript_id, row.utterance_id))
    ]
    incomplete = [tokens for tokens in utterances if _parse_float(tokens[-1].token_order, 0) > len(tokens)]
    if 2 * len(incomplete) > len(utterances):
        cause = 'token_order has gaps, so the table holds selected words only; export with token = "*"'
        raise InputError(path, cause, incomplete[0][0].line_number)
    return iter(utterances)


def _split_gloss(gloss: str) -> list[str]:
    words = (word.replace("+", "") for word in normalize_word(gloss).split() if word not in UNTRANSCRIBED)
    return list(filter(None, words))


def _create_recording(path: Path, row: _Row, age: float) -> Recording:
    name = row.target_child_name or row.target_child_id
    return Recording(
        path,
        Grouping.IDENTIFIER if name else Grouping.FILE,
        name,
        age=age,
        corpus=row.target_child_id or row.corpus_name,
        child_id=row.target_child_id,
        label=row.transcript_id if isnan(age) else "",
        language=parse_language_list(row.language),
    )


def _parse_ages(path: Path, line_numbers: dict[str, int], builder: CorpusBuilder) -> dict[str, float]:
    """Convert each distinct target_child_age cell to months. Zero means unknown."""
    values = {cell: _parse_float(cell, nan) for cell in line_numbers}
    positive = [value for value in values.values() if value > 0]
    unit = builder.age_unit or _infer_age_unit(positive)
    for cell, line_number in line_numbers.items():
        if _THOUSANDS.fullmatch(cell) and builder.age_unit != "months":
            cause = f"target_child_age {cell!r} is ambiguous; remove the thousands separator, or set age_unit"
            raise AmbiguousAgeError(path, f"{cause} to 'months'", line_number)
        if cell and not values[cell] >= 0:
            builder.add_skipped(path, line_number, f"the age {cell[:20]!r} is not a number, so it is unknown")
    if not unit:
        raise AmbiguousAgeError(
            path,
            f"target_child_age runs from {min(positive):g} to {max(positive):g}, which may be days or "
            "months; set age_unit (--age-unit) to 'days' or 'months'",
        )
    divisor = DAYS_PER_MONTH if unit == "days" else 1
    return {cell: round(value / divisor, 2) if value > 0 else nan for cell, value in values.items()}


def _infer_age_unit(ages: Sequence[float]) -> str | None:
    if max(ages, default=0) > _MAX_POSSIBLE_MONTHS:
        return "days"
    # The database's days are whole months of 30.4375 days plus whole days, so they have at most 4 decimals.
    if any(round(age, 4) != age for age in ages):
        return "months"
    has_day_fractions = any(age % 1 and (age % DAYS_PER_MONTH).is_integer() for age in ages)
    return "months" if max(ages, default=0) <= _MAX_PLAUSIBLE_MONTHS and not has_day_fractions else None


def _parse_float(cell: str, default: float) -> float:
    try:
        return parse_number(cell) if cell else default
    except ValueError:
        return default


@lru_cache(maxsize=64)
def _get_terminator(utterance_type: str) -> str:
    utterance_type = utterance_type.lower()
    if "question" in utterance_type:
        return "?"
    if utterance_type == "imperative_emphatic":
        return "!"
    return "" if utterance_type in ("", "missing ca terminator") else "."
