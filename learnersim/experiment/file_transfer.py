"""Copies of the files that a scenario names, for remote workers and for the run directory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any

from learnersim.core.errors import InputError
from learnersim.storage.hashing import compute_fingerprint

INPUTS_DIRECTORY = "inputs"
MAX_STORED_BYTES = 50_000_000  # per named file or directory


def find_paths(value: Any) -> list[Path]:
    """Return every Path in nested dicts, lists and tuples."""
    if isinstance(value, dict):
        return find_paths(list(value.values()))
    if isinstance(value, list | tuple):
        return [path for item in value for path in find_paths(item)]
    return [value] if isinstance(value, Path) else []


def remap_paths(value: Any, new_paths: Mapping[Path, Path]) -> Any:
    """Return `value` with each Path replaced. A container without one is returned as it is."""
    if not find_paths(value):
        return value
    if isinstance(value, dict):
        return {name: remap_paths(item, new_paths) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(remap_paths(item, new_paths) for item in value)
    return new_paths[value]


@dataclass(frozen=True)
class FileTree:
    """The content of a file or a directory, with paths relative to its parent."""

    entry: str  # the path that was named, which may continue into a zip
    contents: dict[str, bytes]

    def compute_fingerprint(self) -> str:
        return compute_fingerprint(self.entry, *self.contents, *self.contents.values())

    def write_files(self, directory: Path) -> Path:
        """Write the files under `directory`, and return the new path of `entry`."""
        write_files(self.contents, directory)
        return directory / self.entry


def read_file_tree(path: Path) -> FileTree:
    root = _find_root(path)
    return FileTree(path.relative_to(root.parent).as_posix(), read_files(root))


def read_files(root: Path) -> dict[str, bytes]:
    """Return the content of each file at or under `root`, by its path relative to `root.parent`."""
    try:
        return {path.relative_to(root.parent).as_posix(): path.read_bytes() for path in _list_files(root)}
    except OSError as error:
        raise InputError(root, error.strerror or "cannot be read") from error


def write_files(contents: Mapping[str, bytes], directory: Path) -> None:
    for relative_path, content in contents.items():
        (directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        (directory / relative_path).write_bytes(content)


def _find_root(path: Path) -> Path:
    """Return the zip that `path` continues into, or else `path`."""
    return next((parent for parent in path.parents if parent.is_file()), path)


def _list_files(root: Path) -> list[Path]:
    if not root.is_dir():
        return [root]
    return sorted(path for path in root.rglob("*") if path.is_file() and path.parent.name != "__pycache__")


@dataclass(frozen=True)
class StoredFiles:
    """The copies that a run directory holds. Their paths are relative to it."""

    locations: dict[str, str] = field(default_factory=dict)  # by original path
    contents: dict[str, bytes] = field(default_factory=dict)
    oversized: list[Path] = field(default_factory=list)  # over MAX_STORED_BYTES, and not copied


def collect_stored_files(paths: Iterable[Path]) -> StoredFiles:
    """Copy `paths` with their relative layout, so that a plugin still finds the modules beside it."""
    stored = StoredFiles()
    parents: dict[Path, Path] = {}
    for path in dict.fromkeys(paths):
        if not (root := _find_root(path)).exists():
            continue
        if sum(file.stat().st_size for file in _list_files(root)) > MAX_STORED_BYTES:
            stored.oversized.append(path)
        else:
            parents[path] = root.parent.resolve()
    levels = zip(*(parent.parts for parent in parents.values()), strict=False)
    prefix_length = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    for path, parent in parents.items():
        # Windows drives have no common prefix: "C:\" becomes "C".
        directory = PurePath(INPUTS_DIRECTORY, *(part.strip(":\\") for part in parent.parts[prefix_length:]))
        tree = read_file_tree(path)
        stored.locations[str(path)] = (directory / tree.entry).as_posix()
        stored.contents.update({(directory / name).as_posix(): data for name, data in tree.contents.items()})
    return stored
