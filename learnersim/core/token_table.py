"""The columns of an utterance batch from a token table in a DataFrame."""

from typing import Any

import numpy as np
lazy import pandas as pd

from learnersim.core.csv_reader import parse_number
from learnersim.core.errors import LearnersimError
from learnersim.core.languages import infer_language
from learnersim.core.sentence_types import TERMINATORS, classify_sentences
from learnersim.core.words import normalize_word

# Utterance numbers may restart wherever one of the other key columns changes.
_KEY_COLUMNS = ("utterance", "child", "age_months", "recording")


def convert_token_table(table: pd.DataFrame) -> tuple[Any, ...]:
    """Return the arguments of `UtteranceBatch.from_arrays`, with one token per row, in order."""
    table = table.rename(columns=lambda name: "_".join(str(name).lower().replace("-", " ").split()))
    for name in ("utterance", "word"):
        if (count := list(table.columns).count(name)) != 1:
            raise LearnersimError(
                f"A token table needs one column named {name!r}, not {count}; it has {list(table.columns)}. "
                "For a column of whole utterances, pass that column."
            )
        _reject_rows(table, table[name].isna() | table[name].astype(str).str.strip().eq(""), name, "a value")
    if table.empty:
        return [], [], [], [], [], []
    words = table["word"].astype(str)
    token_indices, forms = pd.factorize(words.map({w: normalize_word(w.strip()) for w in words.unique()}))
    utterance_indices = _number_utterances(table)
    lengths = np.bincount(utterance_indices)

    def select_last(column: pd.Series) -> pd.Series:
        return column.groupby(utterance_indices).last()

    marks = _get_text_column(table, "terminator")
    _reject_rows(table, marks.notna() & ~marks.isin(TERMINATORS), "terminator", "one of . ? !")
    terminators = np.array(list(map(TERMINATORS.index, select_last(marks).fillna(""))), np.int8)
    default_language = infer_language(list(forms), np.bincount(token_indices))
    languages = select_last(_get_text_column(table, "language")).fillna(default_language).to_numpy(object)
    sentence_types = classify_sentences(list(forms), token_indices, lengths, terminators, languages)
    return list(forms), token_indices, lengths, terminators, sentence_types, select_last(_parse_ages(table))


def _number_utterances(table: pd.DataFrame) -> Any:
    # A key other than `utterance` may be stated on only some rows of an utterance.
    run_indices = np.cumsum(np.diff(pd.factorize(table["utterance"])[0], prepend=-1) != 0)
    keys = pd.DataFrame({name: _get_text_column(table, name).to_numpy() for name in _KEY_COLUMNS})
    keys = keys.groupby(run_indices).ffill().groupby(run_indices).bfill()
    key_indices = keys.groupby(list(_KEY_COLUMNS), dropna=False, sort=False).ngroup().to_numpy()
    key_indices = pd.factorize(key_indices)[0]
    is_repeated = np.diff(key_indices, prepend=0) < 0
    _reject_rows(table, is_repeated, "utterance", "the rows of each utterance to be consecutive")
    return key_indices


def _get_text_column(table: pd.DataFrame, name: str) -> pd.Series:
    """An empty cell, or an absent column, is NaN."""
    text = table.get(name, pd.Series("", table.index)).astype(str).str.strip()
    return text.mask(text.eq(""))


def _parse_ages(table: pd.DataFrame) -> pd.Series:
    cells = _get_text_column(table, "age_months")
    ages = cells.map({cell: _parse_age(cell) for cell in cells.dropna().unique()}).astype(float)
    _reject_rows(table, ages < 0, "age_months", "a number of months from 0")
    return ages


def _parse_age(cell: str) -> float:
    try:
        return np.nan if cell.lower() in ("na", "nan") else parse_number(cell)
    except ValueError:
        return -1


def _reject_rows(table: pd.DataFrame, mask: Any, column: str, expected: str) -> None:
    if len(positions := np.flatnonzero(mask)):
        row, value = table.index[positions[0]], table[column].tolist()[positions[0]]
        hint = " Read a CSV file with keep_default_na=False." if pd.isna(value) and column == "word" else ""
        raise LearnersimError(f"Token table, row {row}: {column}={value!r}; expected {expected}.{hint}")
