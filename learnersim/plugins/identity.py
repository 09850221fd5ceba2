"""JSON for values that may contain plugin objects."""

import inspect
from collections.abc import Mapping, Set
from functools import partial
from hashlib import sha256
from typing import Any

import cloudpickle
from pydantic_core import to_jsonable_python

from learnersim.plugins.loader import get_address, get_definition


def convert_to_json(value: Any) -> Any:
    """Return `value` as JSON data, with an address for each object that JSON cannot represent."""
    return to_jsonable_python(value, fallback=get_address)


def build_identity(value: Any) -> Any:
    """As `convert_to_json`, but two such objects are equal only if their contents are."""
    return to_jsonable_python(
        value,
        fallback=lambda item: (
            f"{get_definition(item).__qualname__} {sha256(cloudpickle.dumps(item)).hexdigest()}"
        ),
    )


def build_state_identity(function: Any) -> Any:
    """Return JSON for the values that a callable holds beside its code: closure, defaults or attributes."""
    state: Any
    if inspect.ismethod(function):
        return build_state_identity(function.__self__)
    if isinstance(function, partial):
        state = [build_state_identity(function.func), function.args, function.keywords]
    elif inspect.isfunction(function):
        state = [inspect.getclosurevars(function).nonlocals, function.__defaults__, function.__kwdefaults__]
    else:
        state = getattr(function, "__dict__", function)
    return build_identity(_sort_sets(state))


def _sort_sets(value: Any) -> Any:
    """The iteration order of a set of strings differs between processes."""
    if isinstance(value, Mapping):
        return [(repr(key), _sort_sets(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return list(map(_sort_sets, value))
    return sorted(map(repr, value)) if isinstance(value, Set) else value
