"""Specs for a user's metrics and probes."""

import inspect
import pickle
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import pydantic

from learnersim.core.errors import LearnersimError
from learnersim.core.params import Params, validate_params
from learnersim.core.specs import MetricSpec, ProbeSpec
from learnersim.plugins import loader
from learnersim.plugins.identity import build_state_identity
from learnersim.plugins.signature import create_fields, list_parameters, select_arguments


@dataclass(frozen=True)
class PluginFunction:
    """A user's callable. Its pickle includes its code."""

    function: Callable[..., Any]
    identity: Any  # JSON that changes with its code and its state

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return _deserialize_function, (loader.serialize_object(self.function), self.identity)


def _deserialize_function(payload: bytes, identity: Any) -> PluginFunction:
    return PluginFunction(pickle.loads(payload), identity)


def create_metric_spec(plugin: Any) -> MetricSpec:
    """Return the spec for a function, a callable object, its class, a `MetricSpec` or "file.py:name"."""
    spec = _create_spec(plugin, MetricSpec, "compute")
    _validate_signature(spec.name, spec.compute)
    return replace(spec, compute=_wrap_function(spec.compute), is_plugin=True)


def create_probe_spec(plugin: Any, settings: dict[str, Any]) -> tuple[ProbeSpec, dict[str, Any]]:
    """Return the spec for a probe in any form that `create_metric_spec` takes, and its validated settings."""
    spec = _create_spec(plugin, ProbeSpec, "run")
    if spec.params:
        settings = dict(validate_params(spec.params, settings, spec.name))
    else:
        parameters = list_parameters(spec.run, skip_count=1)
        schema = pydantic.create_model(
            "ProbeParams", __config__=Params.model_config, **create_fields(parameters, {})
        )
        settings = select_arguments(parameters, dict(validate_params(schema, settings, spec.name)))
    _validate_signature(spec.name, spec.run, **settings)
    # Workers need neither the schema nor the metrics' functions, and could not import them.
    metrics = [replace(metric, compute=None, is_plugin=True) for metric in spec.metrics]
    return replace(spec, run=_wrap_function(spec.run), metrics=metrics, params=None, is_plugin=True), settings


def _create_spec(plugin: Any, spec_class: type[MetricSpec | ProbeSpec], function_field: str) -> Any:
    """Attributes of `plugin` that are named like fields of the spec become those fields."""
    if isinstance(plugin, str):
        plugin = loader.load_object(plugin)
    if isinstance(plugin, spec_class):
        return plugin
    name = loader.get_definition(plugin).__name__
    if isinstance(plugin, type):
        try:
            plugin = plugin()
        except TypeError as error:
            raise LearnersimError(f"Cannot create {name}(): {error}. Pass an instance.") from error
    if not callable(plugin):
        raise LearnersimError(
            f"Expected a function, a callable object or a {spec_class.__name__}, not {plugin!r:.60}."
        )
    values = {
        field.name: getattr(plugin, field.name) for field in fields(spec_class) if hasattr(plugin, field.name)
    }
    spec = spec_class(**{"name": name, **values, function_field: plugin})
    if spec.name == "<lambda>":
        raise LearnersimError(
            f'A lambda has no name. Pass learnersim.{spec_class.__name__}("name", function).'
        )
    return spec


def _validate_signature(name: str, function: Any, /, **settings: Any) -> None:
    try:
        inspect.signature(function).bind(None, **settings)
    except TypeError as error:
        raise LearnersimError(f"{name} must be callable with one EvaluationContext: {error}.") from None


def _wrap_function(function: Any) -> PluginFunction:
    definition = loader.get_definition(function)
    identity = [definition.__qualname__, loader.compute_checksum(definition), build_state_identity(function)]
    return PluginFunction(function, identity)
