"""Text from files, and the location of the package's data."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import webencodings

from learnersim.core.errors import InputError

DATA = Path(__file__).parents[1] / "data"
MAX_FILE_BYTES = 10**9
MAX_LINE = 100_000
LONG_LINE = f"the line is over the limit of {MAX_LINE:,} characters"
NOT_TEXT = "this is not UTF-8 text; save the file as UTF-8"
_CHUNK_LENGTH = 1 << 20


def decode_text(data: bytes, errors: str = "strict") -> str:
    """Decode UTF-8, or UTF-16 with a byte-order mark. CRLF and CR become LF."""
    text: str = webencodings.decode(data, webencodings.UTF8, errors)[0]
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def check_size(path: object, size: int) -> None:
    """Raise InputError if `size` exceeds MAX_FILE_BYTES."""
    if size > MAX_FILE_BYTES:
        raise InputError(path, f"{size:,} bytes is over the limit of {MAX_FILE_BYTES:,} for one file")


def read_bytes(path: str | Path) -> bytes:
    """Return the contents of `path`; raise InputError if it is unreadable or too large."""
    try:
        check_size(path, Path(path).stat().st_size)
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(path, error.strerror or "cannot be read") from error


def decode_strictly(path: object, data: bytes) -> str:
    """As `decode_text`, but raise InputError for `path` on invalid bytes or a NUL character."""
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        raise InputError(path, NOT_TEXT, error.object.count(b"\n", 0, error.start) + 1) from error
    if "\0" in text:
        raise InputError(path, NOT_TEXT)
    return text


def read_text(path: str | Path) -> str:
    """Return the decoded contents of `path`; raise InputError if it is not a readable text file."""
    return decode_strictly(path, read_bytes(path))


def split_lines(text: str) -> Iterator[str]:
    """Iterate over the lines without their terminators, splitting one chunk at a time to limit memory."""

    def split_chunks() -> Iterator[list[str]]:
        start = 0
        while (stop := text.find("\n", start + _CHUNK_LENGTH)) >= 0:
            yield text[start:stop].split("\n")
            start = stop + 1
        yield text[start:].split("\n")

    return chain.from_iterable(split_chunks())
