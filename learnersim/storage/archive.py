"""Nested JSON and arrays in one .npz file. Loading one never runs code."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from learnersim.core.arrays import Array
from learnersim.core.errors import InputError
from learnersim.storage.atomic_write import write_atomically
from learnersim.storage.manifest import FORMAT, check_format

_ARRAY_KEY = "$ array"  # words contain no space, so this cannot collide with a user's key


def save_archive(path: Path, kind: str, content: Any) -> None:
    arrays: dict[str, Any] = {}

    def extract_array(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"Only arrays and JSON can be saved, not {type(value).__name__}.")
        name = f"a{len(arrays)}"
        arrays[name] = value
        return {_ARRAY_KEY: name}

    text = json.dumps({"format": FORMAT, "kind": kind, "content": content}, default=extract_array)
    buffer = io.BytesIO()
    # As `np.savez_compressed`, whose fixed compression level takes three times as long.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in {"json": np.frombuffer(text.encode(), np.uint8), **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    write_atomically(path, buffer.getvalue())


def load_archive(path: Path, kind: str) -> Any:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:

            def insert_array(value: dict[str, Any]) -> dict[str, Any] | Array:
                return arrays[value[_ARRAY_KEY]] if _ARRAY_KEY in value else value

            document = json.loads(arrays["json"].tobytes(), object_hook=insert_array)
            version, stored_kind, content = document["format"], document["kind"], document["content"]
    except OSError as error:
        raise InputError(path, error.strerror or "cannot be read") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(path, f"this is not a learnersim {kind} file, or it is damaged") from error
    check_format(path, version)
    if stored_kind != kind:
        raise InputError(path, f"this is a {stored_kind} file, not a {kind} file")
    return content


def export_fields(instance: object, stored_keys: Mapping[str, str]) -> dict[str, Any]:
    """Return attributes of `instance` by stored key. `stored_keys` maps each attribute name to its key."""
    return {key: getattr(instance, name) for name, key in stored_keys.items()}


def import_fields(content: Mapping[str, Any], stored_keys: Mapping[str, str]) -> dict[str, Any]:
    """Invert `export_fields`. A key that an earlier format lacks is omitted, so its default applies."""
    return {name: content[key] for name, key in stored_keys.items() if key in content}
