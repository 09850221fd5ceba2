"""Assignment to nested settings by key path, and the labels of varied values."""

from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

from learnersim.config.schema import CheckpointConfig, ConfigSection
from learnersim.core.errors import LearnersimError
from learnersim.core.specs import MetricSpec, ProbeSpec


def flatten_tables(tables: Any, prefix: str = "") -> Any:
    """Return nested tables with dotted keys. TOML reads an unquoted `hmm.categories` as nested tables."""
    if not isinstance(tables, Mapping):
        return tables
    values: dict[str, Any] = {}
    for name, value in tables.items():
        values |= (
            flatten_tables(value, f"{prefix}{name}.")
            if isinstance(value, Mapping)
            else {prefix + name: value}
        )
    return values


def assign_value(container: Any, key_path: list[str], value: Any, name: str) -> Any:
    """Return a copy of `container` with `value` at `key_path`. `name` is the setting, for error messages."""
    if not key_path:
        is_already_enabled = isinstance(container, ConfigSection) and str(value).lower() == "true"
        return container if is_already_enabled else value
    key, *remaining_keys = key_path
    if container is True:  # a section that is switched on, with its defaults
        container = {}
    if isinstance(container, list) and key.isdecimal() and int(key) < len(container):
        items = copy(container)
        items[int(key)] = assign_value(items[int(key)], remaining_keys, value, name)
        return items
    if isinstance(container, list | str | int | float):
        raise LearnersimError(f"Cannot set {name}: the current value has no key {key!r}.")
    values = dict(container or {})
    # A count, word counts and ages are alternatives, so a new one replaces the current one.
    is_replaced = key == "checkpoints" and isinstance(values.get(key), int | CheckpointConfig)
    return values | {key: assign_value(None if is_replaced else values.get(key), remaining_keys, value, name)}


def label_values(name: str, values: list[Any]) -> dict[str, Any]:
    """Return each value by its label. A path is shortened to the fewest parts that make labels distinct."""
    for part_count in range(1, max(str(value).count("/") + str(value).count("\\") for value in values) + 2):
        values_by_label = {_format_value(value, part_count): value for value in values}
        if len(values_by_label) == len(values):
            return values_by_label
    raise LearnersimError(f"vary lists a value of {name} twice.")


def _format_value(value: Any, part_count: int) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return " ".join(f"{key}:{_format_value(item, part_count)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "+".join(_format_value(item, part_count) for item in value)
    if isinstance(value, str | Path) and Path(value).is_absolute():
        return Path(*Path(value).parts[-part_count:]).as_posix()
    if isinstance(value, MetricSpec | ProbeSpec):
        return value.name
    return getattr(value, "__name__", str(value))
