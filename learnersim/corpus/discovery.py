"""Discovery of the input files under a path: a file, a directory or a zip."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePath, PurePosixPath

from learnersim.core.errors import InputError
from learnersim.core.files import LONG_LINE, MAX_LINE, NOT_TEXT, check_size, decode_text, read_bytes
from learnersim.corpus.recording import Grouping

MAX_UNPACKED_BYTES = 2 * 10**9
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_DIGITS = re.compile(r"\d+")

type ErrorHandler = Callable[[InputError], None]


@dataclass(frozen=True)
class InputFile:
    path: Path  # as the user would write it; it may continue into a zip
    container: Path  # the file on disk
    load_bytes: Callable[[], bytes]
    is_explicit: bool  # whether the user named this file, and not a directory that contains it

    @property
    def default_grouping(self) -> Grouping:
        """What identifies the child if the format names none."""
        return Grouping.FILE if self.is_explicit else Grouping.DIRECTORY

    def read_text(self) -> str:
        """Decode the file. Invalid bytes become U+FFFD, so that a reader can skip only their lines."""
        text = decode_text(self.load_bytes(), "replace")
        if not text or text.isspace():
            raise InputError(self.path, "the file is empty")
        if ("\ufffd" in text or "\0" in text) and 10 * (text.count("\ufffd") + text.count("\0")) > len(text):
            raise InputError(self.path, NOT_TEXT)
        return text


def find_line_error(line: str) -> str | None:
    """Return the reason why no reader can use `line`, or None."""
    if len(line) > MAX_LINE:
        return LONG_LINE
    return NOT_TEXT if "\ufffd" in line or "\0" in line else None


def compute_natural_key(path: PurePath) -> list[tuple[str, str]]:
    """Return a sort key that puts eve2 before eve10."""
    return list(map(_pad_numbers, path.parts))


@lru_cache(maxsize=1 << 14)
def _pad_numbers(part: str) -> tuple[str, str]:
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), part.lower()), part


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def find_input_files(path: Path, on_error: ErrorHandler) -> Iterator[InputFile]:
    """Yield the files in natural order. A damaged zip or a run directory inside `path` goes to `on_error`."""
    if archive := next(filter(_is_zip, (path, *path.parents)), None):
        yield from _list_zip_members(archive, path.relative_to(archive).parts)
    elif path.is_dir():
        for file in _walk_directory(path, set(), on_error):
            try:
                yield from _list_zip_members(file, ()) if _is_zip(file) else [_create_input_file(file, False)]
            except InputError as error:
                on_error(error)
    elif path.is_file():
        yield _create_input_file(path, True)
    else:
        raise InputError(
            path, "not a regular file or directory" if path.exists() else "no such file or directory"
        )


def _create_input_file(path: Path, is_explicit: bool) -> InputFile:
    return InputFile(path, path, partial(read_bytes, path), is_explicit)


def _walk_directory(directory: Path, visited: set[Path], on_error: ErrorHandler) -> Iterator[Path]:
    """Yield the files under `directory`. Links are followed, and no directory is entered twice."""
    if (directory / "manifest.json").is_file() and (directory / "trajectory.csv").is_file():
        # Its word tables would otherwise be read as speech.
        on_error(InputError(directory, "this directory holds a run's results, not transcripts"))
        return
    visited.add(directory.resolve())
    for entry in sorted(directory.iterdir(), key=compute_natural_key):
        if _is_hidden(Path(entry.name)):
            continue
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in visited:
            yield from _walk_directory(entry, visited, on_error)


def _list_zip_members(path: Path, prefix: tuple[str, ...]) -> list[InputFile]:
    """Return the files of the zip at `path` whose names start with the components `prefix`."""
    try:
        archive = zipfile.ZipFile(path)
    except _ZIP_ERRORS as error:
        raise InputError(path, f"not a readable zip; it may be truncated ({error})") from error
    entries = {info.filename.replace("\\", "/").lstrip("/"): info for info in archive.infolist()}
    last_component = prefix[-1] if prefix else ""  # a substring test avoids parsing every name
    members = {PurePosixPath(name): info for name, info in entries.items() if last_component in name}
    names = (name for name, info in members.items() if not info.is_dir() and not _is_hidden(name))
    selected = sorted(
        (name for name in names if name.parts[: len(prefix)] == prefix), key=compute_natural_key
    )
    if prefix and not selected:
        raise InputError(path.joinpath(*prefix), f"not in the zip, which has {', '.join(list(entries)[:20])}")
    if (size := sum(members[name].file_size for name in selected)) > MAX_UNPACKED_BYTES:
        raise InputError(path, f"it unpacks to {size:,} bytes, over the limit of {MAX_UNPACKED_BYTES:,}")

    def read_member(name: PurePosixPath) -> bytes:
        check_size(path / name, members[name].file_size)
        try:
            with archive.open(members[name]) as member:
                return member.read(members[name].file_size + 1)
        except _ZIP_ERRORS as error:
            raise InputError(path / name, f"cannot be unpacked ({error})") from error

    return [
        InputFile(path / name, path, partial(read_member, name), name.parts == prefix) for name in selected
    ]
