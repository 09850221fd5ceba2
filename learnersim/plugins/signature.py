"""A parameter schema from the signature of a plugin's constructor or function."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Annotated, Any

from pydantic import BeforeValidator

from learnersim.core.params import (
    DEFAULT_BUDGET,
    DEFAULT_SEED_WORDS,
    Budget,
    Categories,
    NoneFromText,
    Seed,
    SeedWords,
)

Parameters = dict[str, inspect.Parameter]

# The type and default of each parameter that has the same meaning in every model.
COMMON_FIELDS = {
    "budget": (Budget, DEFAULT_BUDGET),
    "categories": (Categories, 45),
    "seed": (Seed, 0),
    "seed_words": (SeedWords, DEFAULT_SEED_WORDS),
}


def list_parameters(function: Callable[..., Any], skip_count: int = 0) -> Parameters:
    """Return the public keyword parameters of a class or a function, after the first `skip_count`."""
    if isinstance(function, type) and function.__init__ is object.__init__:  # type: ignore[misc]
        return {}
    return {
        name: parameter
        for name, parameter in list(inspect.signature(function).parameters.items())[skip_count:]
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY) and name[0] != "_"
    }


def create_fields(parameters: Parameters, common_fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return a pydantic (type, default) for each parameter."""
    return {name: _create_field(parameter, common_fields) for name, parameter in parameters.items()}


def select_arguments(parameters: Parameters, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of each value that `parameters` names."""
    return {
        name: deepcopy(values[name])
        for name, parameter in parameters.items()
        if values[name] is not None or not _has_opaque_default(parameter)
    }


def _create_field(parameter: inspect.Parameter, common_fields: Mapping[str, Any]) -> tuple[Any, Any]:
    """Text from the command line is parsed as the type of the default."""
    default = ... if parameter.default is parameter.empty else parameter.default
    if _has_opaque_default(parameter):
        default = None
    if parameter.name in common_fields:
        annotation, common_default = common_fields[parameter.name]
        return annotation, common_default if default is ... or default is None else default
    if isinstance(default, str) or parameter.annotation in (str, "str"):
        return str | None, default
    if isinstance(default, bool):
        return bool, default
    annotation = int | float | None if isinstance(default, int | float) else Any
    return Annotated[annotation, BeforeValidator(_parse_json), NoneFromText], default


def _has_opaque_default(parameter: inspect.Parameter) -> bool:
    """A default that is not JSON, such as a function, cannot go in a manifest: the callee applies it."""
    try:
        json.dumps(None if parameter.default is parameter.empty else parameter.default, allow_nan=False)
    except TypeError, ValueError:
        return True
    return False


def _parse_json(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value
