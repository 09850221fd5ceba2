"""The format version, and the reader of a run's manifest."""

import json
from pathlib import Path
from typing import Any

from learnersim.core.errors import InputError
from learnersim.core.files import read_text

FORMAT = 2
MANIFEST = "manifest.json"


def check_format(path: Path, version: Any) -> None:
    """Raise InputError unless `version` is a format from 1 to FORMAT."""
    if version not in range(1, FORMAT + 1):
        raise InputError(path, f"its format is {version!r}; this version of learnersim reads 1 to {FORMAT}")


def read_run_manifest(directory: Path) -> dict[str, Any]:
    """Return the manifest of the completed run in `directory`."""
    if not (directory / MANIFEST).is_file():
        raise InputError(directory, f"this is not the directory of a completed run: it has no {MANIFEST}")
    return read_manifest(directory / MANIFEST)


def read_manifest(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        manifest = dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise InputError(path, "this is not a run's manifest, or it is damaged") from error
    check_format(path, manifest.get("format"))
    return manifest


def read_recorded_scenario(path: Path) -> Any:
    """Return a manifest's scenario, with each file replaced by its copy in the run directory.

    A file keeps its original path if the copy is missing, as when only the manifest was shared.
    """
    manifest = read_manifest(path)
    if manifest["format"] == 1 and isinstance(manifest.get("scenario"), dict):
        manifest["scenario"].setdefault("rivals", [])  # so that a rerun has the same models
    copies = {
        original: copy
        for original, relative_path in manifest.get("files", {}).items()
        if (copy := path.absolute().parent / relative_path).exists()
    }

    def substitute_copies(value: Any) -> Any:
        match value:
            case dict():
                return {key: substitute_copies(item) for key, item in value.items()}
            case list():
                return list(map(substitute_copies, value))
            case str():
                file, _, name = value.rpartition(":")
                return f"{copies[file]}:{name}" if file in copies else copies.get(value, value)
        return value

    return substitute_copies(manifest.get("scenario"))
