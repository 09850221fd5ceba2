"""The reader of users' CSV tables, including the variants that spreadsheets save.

Every table, including seed words and tag maps, may be saved from a spreadsheet: commas, semicolons or tabs,
decimal commas, title rows, empty rows, and headings in any case or order. Cells are text, so *NA* and *007*
stay words. On writing, text that a spreadsheet would run, such as `=1+1`, gets a leading apostrophe, which
reading removes.

A category has one spelling in a table: `Noun` beside `noun` is refused. In a run, the seed category `Noun`
matches the gold category `noun`, and a seed category that matches none is reported.
"""

import csv
import math
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import NoReturn

from learnersim.core.errors import InputError
from learnersim.core.files import LONG_LINE, MAX_LINE, read_text, split_lines

DELIMITERS = ",;\t|"
MAX_HEADER_LINE = 30  # the last line number at which the header may be
MAX_ROW_LINES = 20  # the most lines that one row may span
# A spreadsheet evaluates a cell with this prefix as a formula, unless an apostrophe precedes it.
_FORMULA = re.compile(r"'*\s*(?![+-][\d.]+$)[=+\-@]")

Row = tuple[int, list[str]]


def escape_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def parse_number(cell: str) -> float:
    """Parse a finite number with a decimal point or a decimal comma; raise ValueError otherwise."""
    value = float(cell.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(f"{cell!r} is not a finite number")
    return value


def _normalize_column_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


class Table:
    """CSV text. The header is the first line that names the `required` columns, with any of DELIMITERS."""

    def __init__(self, path: object, text: str, required: Sequence[str]) -> None:
        self.path, self._text = path, text
        self.header_line, self._delimiter, self.names = self._find_header(
            list(map(_normalize_column_name, required))
        )

    def _find_header(self, required: list[str]) -> tuple[int, str, list[str]]:
        candidates = []
        for line_number, line in enumerate(islice(split_lines(self._text), MAX_HEADER_LINE), 1):
            for delimiter in DELIMITERS:
                cells = next(csv.reader([line[:MAX_LINE]], delimiter=delimiter, skipinitialspace=True))
                names = [unescape_formula(cell.strip()) for cell in cells]
                if any(names):
                    match_count = len(set(required) & set(map(_normalize_column_name, names)))
                    candidates.append((match_count, line_number, delimiter, names))
        if not candidates:
            raise InputError(self.path, "the file is empty")
        _, line_number, delimiter, names = max(candidates, key=lambda c: (c[0], -c[1], len(c[3])))
        if missing := [name for name in required if name not in map(_normalize_column_name, names)]:
            reason = f"no column named {missing[0]!r}; the header needs {', '.join(required)}"
            raise InputError(self.path, f"{reason} and has {', '.join(names)[:100]!r}", line_number)
        return line_number, delimiter, names

    def _find_column_index(self, name: str) -> int:
        """Return the index of column `name` in the header, or -1 if it is absent."""
        indices = [
            i
            for i, header_name in enumerate(self.names)
            if _normalize_column_name(header_name) == _normalize_column_name(name)
        ]
        if len(indices) > 1:
            raise InputError(
                self.path, f"two columns are named {name!r}, at indices {indices}", self.header_line
            )
        return indices[0] if indices else -1

    def _raise_row_error(self, line_number: int, reason: str) -> NoReturn:
        raise InputError(self.path, reason, line_number)

    def iterate_rows(
        self, columns: Sequence[str], on_error: Callable[[int, str], None] | None = None
    ) -> Iterator[Row]:
        """Yield (line number, cells of `columns`). A malformed row raises, or is passed to `on_error`."""
        indices, width = list(map(self._find_column_index, columns)), len(self.names)
        select_cells = itemgetter(*indices, -1)
        on_error = on_error or self._raise_row_error
        for line_number, row in self._parse_rows(indices, on_error):
            if len(row) > width and "".join(row[width:]).strip():
                on_error(
                    line_number,
                    f"{len(row)} cells for {width} columns; quote a cell with {self._delimiter!r}",
                )
            elif (joined_cells := "".join(row)).strip() and row != self.names:
                row += [""] * max(1, width + 1 - len(row))
                cells = list(select_cells(row)[:-1])
                if "'" in joined_cells or " " in joined_cells or not joined_cells.isprintable():
                    cells = [unescape_formula(cell.strip()) for cell in cells]
                yield line_number, cells

    def _parse_rows(self, indices: list[int], on_error: Callable[[int, str], None]) -> Iterator[Row]:
        """Only a cell outside `indices` may span lines, so an unbalanced quote cannot consume later rows."""
        lines = islice(enumerate(split_lines(self._text), 1), self.header_line, None)
        lookahead: deque[tuple[int, str]] = deque()
        while numbered_line := lookahead.popleft() if lookahead else next(lines, None):
            line_number, line = numbered_line
            if len(line) > MAX_LINE:
                on_error(line_number, LONG_LINE)
                continue
            if '"' not in line:
                yield line_number, line.split(self._delimiter)
                continue
            lookahead.extend(islice(lines, MAX_ROW_LINES - len(lookahead)))
            texts = (text + "\n" for _, text in chain([numbered_line], lookahead))
            reader = csv.reader(texts, delimiter=self._delimiter, skipinitialspace=True)
            try:
                row = next(reader)
            except csv.Error as error:
                on_error(line_number, str(error))
                continue
            multiline_cells = {index: cell for index, cell in enumerate(row) if "\n" in cell}
            selected_multiline = [cell for index, cell in multiline_cells.items() if index in indices]
            is_unterminated = sum(cell.count("\n") for cell in multiline_cells.values()) >= reader.line_num
            if is_unterminated or any(self._delimiter in cell for cell in selected_multiline):
                on_error(line_number, "a quotation mark is not closed on its line")
                continue
            for _ in range(reader.line_num - 1):
                lookahead.popleft()
            if selected_multiline:
                on_error(line_number, "a cell has a line break in it")
            else:
                yield line_number, row


def read_table(path: str | Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """Yield (line number, cells of `required` then `optional`). Cells of an absent column are empty."""
    rows = Table(path, read_text(path), required).iterate_rows(columns := [*required, *optional])
    return _check_category_case(path, rows, columns.index("category")) if "category" in columns else rows


def _check_category_case(path: object, rows: Iterator[Row], column: int) -> Iterator[Row]:
    """Reject categories that differ only in case: spreadsheets autocapitalize `noun` to `Noun`."""
    spellings: dict[str, str] = {}
    for line_number, cells in rows:
        name = cells[column] = unicodedata.normalize("NFC", cells[column])
        if (first := spellings.setdefault(name.lower(), name)) != name:
            raise InputError(path, f"the category {name!r} is {first!r} above; spell it one way", line_number)
        yield line_number, cells
