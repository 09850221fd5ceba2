"""CSV tables of results, in which text stays text in a spreadsheet."""

import csv
import io
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from learnersim.core.arrays import Array, Ints
from learnersim.core.csv_reader import escape_formula, unescape_formula
from learnersim.core.errors import InputError
from learnersim.storage.atomic_write import open_atomic_path

_CHUNK_ROWS = 100_000


def _escape_cell(value: Any) -> Any:
    return escape_formula(value) if isinstance(value, str) else value


def _escape_column(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    replacements = {
        value: escaped for value in column.unique() if (escaped := _escape_cell(value)) is not value
    }
    return column.astype(object).map(lambda value: replacements.get(value, value)) if replacements else column


def write_csv(table: pd.DataFrame, path: str | Path) -> None:
    """Write UTF-8, with no index. Text that a spreadsheet would evaluate gets a leading apostrophe."""
    escaped = pd.DataFrame({_escape_cell(name): _escape_column(column) for name, column in table.items()})
    with open_atomic_path(path) as temporary_path:
        escaped.to_csv(temporary_path, index=False, encoding="utf-8", lineterminator="\n")


def _format_cells(values: Sequence[Any], separator: str) -> Array:
    """Return each value as a CSV cell that ends with `separator`, and last an empty cell."""
    if isinstance(values, range):
        return np.array([f"{value}{separator}" for value in (*values, "")], object)
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\r\n\0").writerows(
        (_escape_cell(value), "") for value in (*values, "")
    )
    return np.array([cell + separator for cell in buffer.getvalue().split(",\r\n\0")[:-1]], object)


def write_encoded_csv(columns: Mapping[str, tuple[Sequence[Any], Ints]], path: str | Path) -> None:
    """As `write_csv`, but much faster, for columns of (distinct values, codes). Code -1 is an empty cell."""
    separators = [","] * (len(columns) - 1) + ["\n"]
    cells = [
        _format_cells(values, separator)[codes]
        for (values, codes), separator in zip(columns.values(), separators, strict=True)
    ]
    with (
        open_atomic_path(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        file.write(",".join(columns) + "\n")
        for start in range(0, len(cells[0]), _CHUNK_ROWS):
            rows = np.column_stack([column[start : start + _CHUNK_ROWS] for column in cells])
            file.write("".join(rows.ravel().tolist()))


def read_csv(path: str | Path, text: Collection[str] = ("word", "child")) -> pd.DataFrame:
    """Read a file from `write_csv`. The `text` columns stay text even if they look like numbers.

    An empty cell is "" in a column of text and NaN in a column of numbers.
    """
    try:
        table = pd.read_csv(
            path,
            dtype=dict.fromkeys(text, str),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            encoding="utf-8",
        )
    except (OSError, ValueError) as error:
        raise InputError(
            path, getattr(error, "strerror", None) or f"not a readable table: {error}"
        ) from error
    with Path(path).open("rb") as file:
        file.seek(-1, os.SEEK_END)
        if file.read() not in b"\r\n":
            raise InputError(path, "it is cut off within its last line")
    for name, column in table.items():
        if pd.api.types.infer_dtype(column) == "string" or name in text:
            table[name] = column.fillna("").map(unescape_formula)
    return table.rename(columns=unescape_formula)
