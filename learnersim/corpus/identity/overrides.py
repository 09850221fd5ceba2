"""The options `child_pattern` and `child_table`, which assign files to children explicitly.

- `child_pattern` is searched in each path, relative to the input directory or zip (for several inputs,
  their common directory), with `/` as the separator. The child is the group named `child`, or all groups
  joined by `-`, or the whole match. A file that does not match is an error.
- `child_table` is a CSV file or DataFrame with the columns `path` and `child`, or a mapping. A path is a
  file or a directory, and may omit its leading directories. The most specific row wins. Unlisted files go
  to `child_pattern`, or else are inferred. A row that matches no file is listed as skipped.
"""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePosixPath

lazy import pandas as pd

from learnersim.core.csv_reader import Table, read_table
from learnersim.core.errors import InputError, LearnersimError
from learnersim.corpus.dataframes import format_csv
from learnersim.corpus.recording import Recording

type ChildTable = str | PathLike[str] | Mapping[str, str] | pd.DataFrame
type PathParts = tuple[str, ...]

_COLUMNS = ["path", "child"]


def normalize_path(path: Path) -> Path:
    """Make `path` absolute without following links, whose names may be evidence."""
    return Path(os.path.normpath(path.absolute()))


def _split_path(path: str) -> PathParts:
    return PurePosixPath(unicodedata.normalize("NFC", path).replace("\\", "/")).parts


@dataclass
class ChildOverrides:
    """Looks up the child of a recording in `child_table`, and then by `child_pattern`."""

    base_directory: Path  # paths are relative to it
    pattern: re.Pattern[str] | None = None
    table_name: str = "child_table"
    rows: dict[PathParts, tuple[int, str]] = field(default_factory=dict)  # path: (line number, child)
    _matched_paths: set[PathParts] = field(default_factory=set)

    def compile_pattern(self, pattern: str | re.Pattern[str]) -> None:
        try:
            self.pattern = re.compile(pattern)
        except (re.PatternError, TypeError) as error:
            raise LearnersimError(
                f"child_pattern {pattern!r} is not a regular expression: {error}."
            ) from None

    def load_table(self, table: ChildTable) -> None:
        if isinstance(table, str | PathLike):
            self.table_name = str(Path(table).expanduser())
            rows = list(read_table(self.table_name, _COLUMNS))
        elif isinstance(table, Mapping):
            rows = [
                (n, [str(path), "" if child is None else str(child)])
                for n, (path, child) in enumerate(table.items(), 1)
            ]
        elif isinstance(table, pd.DataFrame):
            rows = list(Table(self.table_name, format_csv(table), _COLUMNS).iterate_rows(_COLUMNS))
        else:
            raise LearnersimError(
                f"child_table must be a path, a DataFrame or a mapping, not {type(table).__name__}."
            )
        spellings: dict[str, str] = {}
        for line_number, (path, child) in rows:
            parts, child = _split_path(path), unicodedata.normalize("NFC", child)
            if not parts or not child:
                raise InputError(self.table_name, "each row needs a path and a child", line_number)
            if (spelling := spellings.setdefault(child.casefold(), child)) != child:
                cause = f"child {child!r} is spelled {spelling!r} in an earlier row; use one spelling"
                raise InputError(self.table_name, cause, line_number)
            if (previous := self.rows.setdefault(parts, (line_number, child))[1]) != child:
                cause = f"path {path!r} is assigned to both {previous!r} and {child!r}"
                raise InputError(self.table_name, cause, line_number)
        if not self.rows:
            raise InputError(self.table_name, "the table has no rows")

    def find_child(self, recording: Recording) -> tuple[str, str] | None:
        """Return `(child, option name)`, or None if neither option applies to `recording`."""
        if not self.rows and not self.pattern:
            return None
        path = normalize_path(recording.path)
        if child := self._look_up_path(path):
            return child, "child_table"
        if not self.pattern:
            return None
        relative_path = path.relative_to(self.base_directory, walk_up=True).as_posix()
        match = self.pattern.search(unicodedata.normalize("NFC", relative_path))
        if match and "child" in self.pattern.groupindex:
            child = match["child"]
        elif match:
            child = "-".join(filter(None, match.groups())) if self.pattern.groups else match[0]
        if not child:
            raise InputError(
                recording.file,
                f"child_pattern {self.pattern.pattern!r} captures no child in the relative path "
                f"{relative_path!r}; extend the pattern, or list the file in child_table",
            )
        return child, "child_pattern"

    def _look_up_path(self, path: Path) -> str:
        """Return the child of the row that is the longest suffix of `path`, or of its nearest directory."""
        directories = [parent for parent in path.parents if parent.is_relative_to(self.base_directory)]
        candidates = (_split_path(str(candidate)) for candidate in (path, path.with_suffix(""), *directories))
        matches = [parts[i:] for parts in candidates for i in range(len(parts)) if parts[i:] in self.rows]
        self._matched_paths.update(matches)
        return self.rows[matches[0]][1] if matches else ""

    def list_unmatched_rows(self) -> list[tuple[int, str]]:
        """Return `(line number, cause)` for each row that matched no file. Raise if that is every row."""
        unmatched = [
            (line_number, f"path {'/'.join(parts)!r} matches no transcript under {self.base_directory}")
            for parts, (line_number, _) in self.rows.items()
            if parts not in self._matched_paths
        ]
        if unmatched and not self._matched_paths:
            raise InputError(self.table_name, unmatched[0][1], unmatched[0][0])
        return unmatched
