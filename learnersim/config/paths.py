"""The path-valued fields of a scenario, and how a function is applied to the paths in them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from learnersim.plugins.loader import FILE_ADDRESS

PathMapper = Callable[[Path], Path]


@dataclass(frozen=True)
class PathField:
    """Field metadata: a string is a path, unless it is empty or matches `keyword_pattern`."""

    keyword_pattern: str = "none|unlimited"

    def map_value(self, value: Any, map_path: PathMapper) -> Any:
        if isinstance(value, list | tuple):
            return [self.map_value(item, map_path) for item in value]
        if isinstance(value, str):
            return self._map_text(value, map_path)
        return map_path(value) if isinstance(value, Path) else value

    def _map_text(self, text: str, map_path: PathMapper) -> str:
        if re.fullmatch(f"|{self.keyword_pattern}", text.strip(), re.IGNORECASE):
            return text
        return str(map_path(Path(text.strip().replace("\\", "/"))))


@dataclass(frozen=True)
class PluginField(PathField):
    """Field metadata: a string of the form "file.py:name" contains a path."""

    def map_value(self, value: Any, map_path: PathMapper) -> Any:
        # Split first: the directory that `map_path` adds may contain a comma.
        is_list = isinstance(value, str) and "," in value and not Path(value).is_absolute()
        return super().map_value([part.strip() for part in value.split(",")] if is_list else value, map_path)

    def _map_text(self, text: str, map_path: PathMapper) -> str:
        match = FILE_ADDRESS.fullmatch(text.strip())
        return super()._map_text(match[1], map_path) + match[2] if match else text


NAME_OR_PATH = PathField(r"[\w -]+")  # a bare name, such as a tag scheme or a language, is not a path
# These parameters of models are converted to the contents of their file, so Path is not in their type.
_FILE_PARAMETERS = {"seed_words": PathField(), "vocabulary": PathField(), "tags": NAME_OR_PATH}


def map_section_paths(schema: type[BaseModel], values: Any, map_path: PathMapper) -> Any:
    """Return unvalidated `values` of `schema` with `map_path` applied in each `PathField`."""
    if isinstance(values, list | tuple):
        return [map_section_paths(schema, item, map_path) for item in values]
    if not isinstance(values, Mapping):
        return values
    mapped_values = dict(values)
    for name in values.keys() & schema.model_fields.keys():
        field = schema.model_fields[name]
        for part in _iterate_type_parts(field):
            if isinstance(part, PathField):
                mapped_values[name] = part.map_value(mapped_values[name], map_path)
            elif isinstance(part, type) and issubclass(part, BaseModel):
                mapped_values[name] = map_section_paths(part, mapped_values[name], map_path)
    return mapped_values


def map_parameter_paths(schemas: list[type[BaseModel]], values: Any, map_path: PathMapper) -> Any:
    """Return the parameters of a model or a probe with `map_path` applied to those that are paths.

    A plugin has no schema in `schemas`. Its paths are `seed_words`, and any value of type Path.
    """
    if not isinstance(values, Mapping):
        return values
    mapped_values = {}
    for name, value in values.items():
        fields = [schema.model_fields[name] for schema in schemas if name in schema.model_fields]
        parts = [part for field in fields for part in _iterate_type_parts(field)]
        if isinstance(value, Path):
            value = map_path(value)
        elif Path in parts:
            keywords = [word for part in parts if get_origin(part) is Literal for word in get_args(part)]
            value = PathField("|".join(["none", *map(re.escape, keywords)])).map_value(value, map_path)
        elif isinstance(value, str) and (name == "seed_words" or (fields and name in _FILE_PARAMETERS)):
            value = _FILE_PARAMETERS[name].map_value(value, map_path)
        mapped_values[name] = value
    return mapped_values


def _iterate_type_parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    is_field = isinstance(annotation, FieldInfo)
    for part in [*annotation.metadata, annotation.annotation] if is_field else get_args(annotation):
        yield from _iterate_type_parts(part)
