"""Reads tables of children's ages of acquisition and of concreteness ratings.

`read_acquisition_ages(path, language=None, measure="produces", concreteness=None)` reads tables derived
from Wordbank. On the command line, the options are `--ages-language`, `--ages-measure` and
`--concreteness`.

The columns are:

- `age_months`: Required. A row without an age is ignored; an isolated age outside 0 to 360 is ignored with
  a warning.
- `word` or `item`: Required. `dry (description)` is read as *dry*, and `beau/belle` as two forms of one
  item.
- `lexical_category` or `lexical_class`: Without it, all words form one category.
- `language`, `measure`: Filters. A table of several languages needs `language`. An empty cell, or a rare
  value that resembles the selected one, is an error; any other value with under 12 rows gets a warning.
- `concept` or `uni_lemma`: Rows with the same concept, category and age are forms of one item. Other rows
  of one word stay separate items.

`concreteness` is a table of `word` and `concreteness` (or `mean`, or `Conc.M`). It is matched by concept if
there is one, so English ratings serve other languages. An item without a rating is left out.
"""

from pathlib import Path
from warnings import warn

import pandas as pd

from learnersim.core.csv_reader import parse_number, read_table
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.word_ages import MISSING_CELLS, read_age_rows, select_age_rows, split_forms
from learnersim.core.words import normalize_word

MAX_AGE_MONTHS = 360
MIN_PLAUSIBLE_FRACTION = 0.9
_RATING_HEADERS = ("concreteness", "mean", "conc.m")


def read_acquisition_ages(
    path: str | Path,
    language: str | None = None,
    measure: str = "produces",
    concreteness: str | Path | None = None,
) -> pd.DataFrame:
    """Read children's ages of acquisition, such as Wordbank's.

    Parameters
    ----------
    path : path
        A table with `age_months` and `word` (or `item`), and optionally `lexical_category` (or
        `lexical_class`), `concept`, `language` and `measure`. A word can have several rows.
    language : str, optional
        The value of the column `language` to keep; required if the table has several.
    measure : str
        The value of the column `measure` to keep, if the table has that column.
    concreteness : path, optional
        A table of `word` and `concreteness` (or `mean`, `Conc.M`), matched by concept, else by word.

    Returns
    -------
    DataFrame
        `item`, `word`, `lexical_category`, `age_months` and, if requested, `concreteness`. Alternative
        forms of one checklist item ("beau/belle") have the same `item`.
    """
    rows = select_age_rows(read_age_rows(path), "language", language, path)
    table = _drop_implausible_ages(pd.DataFrame(select_age_rows(rows, "measure", measure, path)), path)
    table["lexical_category"] = table["lexical_category"].str.lower()
    identity = table.assign(concept=table["concept"].where(table["concept"] != "", table["word"]))
    table["item"] = identity.groupby(["concept", "lexical_category", "age_months"], sort=False).ngroup()
    table = table.assign(word=table["word"].map(split_forms)).explode("word").dropna(subset="word")
    table = table.drop_duplicates(["item", "word"], ignore_index=True).astype({"word": "str"})
    columns = ["item", "word", "lexical_category", "age_months"]
    if concreteness is not None:
        ratings = _read_ratings(concreteness)
        concepts = table["concept"].map(lambda concept: next(iter(split_forms(concept)), ""))
        table["concreteness"] = concepts.where(concepts != "", table["word"]).map(ratings)
        if table["concreteness"].isna().all():
            raise InputError(concreteness, f"no word or concept of {Path(path).name} has a rating")
        columns.append("concreteness")
    return table[columns]


def as_acquisition_ages(ages: str | Path | pd.DataFrame) -> pd.DataFrame:
    """Return `ages` in the layout of `read_acquisition_ages`, reading it first if it is a path."""
    if not isinstance(ages, pd.DataFrame):
        return read_acquisition_ages(ages)
    if missing := [column for column in ("word", "age_months") if column not in ages]:
        raise LearnersimError(
            f"ages has no column {missing[0]!r}; use read_acquisition_ages to load a table."
        )
    for column in ("language", "measure"):
        if column in ages and ages[column].nunique() > 1:
            raise LearnersimError(f"ages has several values of {column}; select the rows of one.")
    ages = ages.dropna(subset=["word", "age_months"]).reset_index(drop=True)
    categories = ages.get("lexical_category", ages.get("lexical_class", pd.Series("", ages.index)))
    return ages.assign(
        item=ages.get("item", ages.index),
        word=ages["word"].map(normalize_word),
        lexical_category=categories.fillna(""),
    )


def _drop_implausible_ages(table: pd.DataFrame, path: str | Path) -> pd.DataFrame:
    """Drop the few ages that a fitted curve extrapolates out of range; many such ages mean another unit."""
    is_plausible = table["age_months"].between(0, MAX_AGE_MONTHS)
    if is_plausible.all():
        return table
    word, age, line = table.loc[~is_plausible, ["word", "age_months", "line"]].iloc[0]
    reason = f"the age of {word!r} is {age:g}; expected 0 to {MAX_AGE_MONTHS} months"
    if is_plausible.mean() < MIN_PLAUSIBLE_FRACTION:
        raise InputError(path, reason, int(line))
    warn(f"{path}, line {line}: {reason}. Such rows are ignored: {(~is_plausible).sum()}.", stacklevel=3)
    return table[is_plausible]


def _read_ratings(path: str | Path) -> dict[str, float]:
    ratings = {}
    for line, (word, *cells) in read_table(path, ["word"], _RATING_HEADERS):
        if (cell := next(filter(None, cells), "")).lower() in MISSING_CELLS:
            continue
        try:
            ratings[normalize_word(word)] = parse_number(cell)
        except ValueError:
            raise InputError(
                path, f"the concreteness of {word!r} must be a number, not {cell!r}", line
            ) from None
    if not ratings:
        raise InputError(path, f"no rating found; expected a column named {', '.join(_RATING_HEADERS)}")
    return ratings
