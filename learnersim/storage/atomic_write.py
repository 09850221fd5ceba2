"""Atomic writes: a file appears complete or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from learnersim.core.errors import InputError


@contextmanager
def open_atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds."""
    target = Path(os.path.realpath(path))
    temporary_path = target.with_name(f".{uuid4().hex}{target.suffix}")
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise InputError(path, "cannot be written: it exists and is not a plain file")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary_path
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror or error}") from error


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """Write `content` to `path`, encoding text as UTF-8."""
    with open_atomic_path(path) as temporary_path:
        temporary_path.write_bytes(content.encode() if isinstance(content, str) else content)
