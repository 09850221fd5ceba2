"""Reading each input file once, and accounting for the files that are not read."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

lazy import pandas as pd

from learnersim.core.errors import InputError
from learnersim.corpus.builder import CorpusBuilder
from learnersim.corpus.corpus import Skipped
from learnersim.corpus.dataframes import format_csv
from learnersim.corpus.discovery import InputFile, find_input_files
from learnersim.corpus.readers import IGNORED_SUFFIXES, get_skip_reason, select_reader
from learnersim.corpus.readers.childes_db import AmbiguousAgeError
from learnersim.corpus.readers.table import read_table_file
from learnersim.storage.hashing import hash_file

_HASHED_BYTES = 4096


class InputLoader:
    """Passes input files to their readers, and records the checksums of those that hold speech."""

    def __init__(self, builder: CorpusBuilder) -> None:
        self.builder = builder
        self.checksums: dict[str, str] = {}
        self._loaded_files: dict[tuple[int, int], list[InputFile]] = {}  # by length and partial hash

    def load_path(self, root: Path) -> None:
        """Read `root`, which must yield speech. An invalid file in a directory or zip is skipped."""
        builder = self.builder
        first_skipped, has_speech = len(builder.skipped), False
        try:
            sources = list(find_input_files(root, self._add_error))
            suffixes = {source.path.suffix.lower() for source in sources}
            for source in sources:
                if not source.is_explicit and source.path.suffix.lower() in IGNORED_SUFFIXES:
                    builder.ignored_files[source.path.suffix.lower()] += 1
                elif reason := get_skip_reason(source, suffixes):
                    builder.add_skipped(source.path, None, reason)
                else:
                    has_speech |= self._load_file(source)
        except OSError as error:
            raise InputError(error.filename or root, error.strerror or "cannot be read") from error
        if not has_speech:
            default = "it holds only media or metadata files" if sources else "it holds no file"
            raise create_no_utterance_error(str(root), builder.skipped[first_skipped:], default)

    def load_dataframe(self, name: Path, table: pd.DataFrame) -> None:
        """Read `table` as a CSV file called `name`. Its first row is line 2."""
        builder = self.builder
        first_skipped, turn_count = len(builder.skipped), builder.turn_count
        read_table_file(InputFile(name, name, format_csv(table).encode, is_explicit=True), builder)
        if builder.turn_count == turn_count:
            raise create_no_utterance_error(str(name), builder.skipped[first_skipped:], "it has no rows")

    def _add_error(self, error: InputError) -> None:
        self.builder.add_skipped(error.file, error.line, error.cause)

    def _load_file(self, source: InputFile) -> bool:
        """Return whether `source` holds speech, or duplicates a file that does."""
        builder = self.builder
        _validate_path_encoding(source.path)
        first_skipped, turn_count = len(builder.skipped), builder.turn_count
        recording_count = len(builder.recordings)
        try:
            data = source.load_bytes()
            content = _normalize_content(data)
            key = len(content), hash(content[:_HASHED_BYTES] + content[-_HASHED_BYTES:])
            candidates = self._loaded_files.setdefault(key, [])
            originals = (file.path for file in candidates if _normalize_content(file.load_bytes()) == content)
            if original := next(originals, None):
                cause = "given twice" if original == source.path else f"a duplicate of {original}"
                builder.add_skipped(source.path, None, f"{cause}; identical transcripts are read once")
                return True
            loaded_source = replace(source, load_bytes=lambda: data)
            select_reader(loaded_source)(loaded_source, builder)
        except InputError as error:
            if source.is_explicit or builder.turn_count > turn_count or isinstance(error, AmbiguousAgeError):
                raise
            del builder.recordings[recording_count:]
            self._add_error(error)
            return False
        builder.skipped[first_skipped:] = sorted(builder.skipped[first_skipped:], key=lambda s: s.line or 0)
        if builder.turn_count == turn_count:
            if len(builder.skipped) == first_skipped:
                builder.add_skipped(source.path, None, "the file holds no utterance")
            return False
        candidates.append(source)
        if str(source.container) not in self.checksums:
            self.checksums[str(source.container)] = hash_file(source.container)
        return True


def _normalize_content(data: bytes) -> bytes:
    """Remove the differences between copies of a text file: the byte-order mark and the line ends."""
    data = data.removeprefix(BOM_UTF8)
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def _validate_path_encoding(path: Path) -> None:
    try:
        str(path.absolute()).encode()
    except UnicodeEncodeError:
        raise InputError(path, "its path is not UTF-8 text, so no result could name it; rename it") from None


def create_no_utterance_error(location: str, skipped: Sequence[Skipped], default_cause: str) -> InputError:
    """Return the error for an input without speech. Its cause is the first of `skipped`, if any."""
    if not skipped:
        return InputError(location, f"no utterance was read: {default_cause}")
    first = skipped[0]
    cause, line_number = (first.cause, first.line) if first.file == location else (str(first), None)
    remainder = f" (and {len(skipped) - 1:,} more)" if len(skipped) > 1 else ""
    return InputError(location, f"no utterance was read: {cause}{remainder}", line_number)
