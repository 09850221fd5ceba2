"""Models by name, and specs for a user's learners and batch models."""

import inspect
import pickle
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator

from learnersim.core.colors import validate_color
from learnersim.core.errors import LearnersimError
from learnersim.core.model import Model
from learnersim.core.params import Params
from learnersim.core.registry import Kind, ModelSpec, get_model_spec
from learnersim.plugins import loader
from learnersim.plugins.adapter import PluginLearner
from learnersim.plugins.base import CAPABILITY_METHODS, FunctionModel, PluginBatchModel, list_capabilities
from learnersim.plugins.identity import build_identity, build_state_identity
from learnersim.plugins.loader import is_plugin
from learnersim.plugins.signature import (
    COMMON_FIELDS,
    Parameters,
    create_fields,
    list_parameters,
    select_arguments,
)

_NO_BUDGET = Annotated[None, BeforeValidator(lambda _: None)]


@dataclass(frozen=True)
class PluginSpec(ModelSpec):
    """The spec of a user's model. `target` is its address."""

    plugin: Any = None  # a class, a function, or an instance that each model starts as a copy of
    checksum: str = ""  # of the source, so that an edit changes the fingerprint
    is_plugin = True

    def build_model(self, params: Params) -> PluginLearner | PluginBatchModel:
        adapter = PluginLearner if self.kind == "online" else PluginBatchModel
        return adapter(params, self.name, self.create_instance)

    def create_instance(self, params: Params) -> Any:
        """Return a new user object. Its constructor gets only the parameters that it names."""
        arguments = select_arguments(_list_model_parameters(self.plugin), dict(params))
        if isinstance(self.plugin, type):
            return self.plugin(**arguments)
        return (
            FunctionModel(self.plugin, arguments)
            if inspect.isfunction(self.plugin)
            else deepcopy(self.plugin)
        )

    def build_code_identity(self) -> dict[str, Any]:
        build = build_state_identity if inspect.isfunction(self.plugin) else build_identity
        return {
            "code": self.checksum,
            "object": None if isinstance(self.plugin, type) else build(self.plugin),
        }

    def __deepcopy__(self, memo: Any) -> PluginSpec:
        return self

    def __reduce__(self) -> tuple[Callable[..., PluginSpec], tuple[Any, ...]]:
        return _deserialize_spec, (
            loader.serialize_object(self.plugin),
            self.kind,
            self.target,
            self.checksum,
        )


def resolve_model_spec(model: Any, preferred_kind: Kind = "online") -> ModelSpec:
    """Return the spec of a built-in name or of a plugin. Loading a plugin's address executes its file."""
    return create_plugin_spec(model, preferred_kind) if is_plugin(model) else get_model_spec(model)


def create_model(name: Any, /, **params: Any) -> Any:
    """Create an untrained model.

    Parameters
    ----------
    name : str, class, function or instance
        A built-in name, a plugin, or a plugin's address as "file.py:name".
    **params
        The model's parameters, which `learnersim models NAME` lists.

    Returns
    -------
    Model

    Examples
    --------
    >>> create_model("commonest", categories=2).fit(["the dog", "the cat"]).categorize("the cat")
    [0, 1]
    """
    spec = resolve_model_spec(name)
    return spec.build_model(spec.validate_params(**params))


def create_plugin_spec(plugin: Any, preferred_kind: Kind = "online") -> PluginSpec:
    """Return the spec of a plugin or its address. `preferred_kind` applies if it has both hear and fit."""
    if isinstance(plugin, PluginSpec):
        return plugin
    if isinstance(plugin, str):
        plugin = loader.load_object(plugin)
    definition = loader.get_definition(plugin)
    kind = "batch" if inspect.isfunction(plugin) else _select_kind(definition, preferred_kind)
    return _build_spec(plugin, kind, loader.get_address(definition), loader.compute_checksum(definition))


def as_model(model: Any) -> Model[Any]:
    """Return a `Model` unchanged, or a copy of a user's trained object with the `Model` interface."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str | type) or inspect.isfunction(model):
        raise LearnersimError(f"Expected a trained model, not {model!r}. Build and fit one first.")
    spec = create_plugin_spec(model)
    adapter = spec.build_model(spec.validate_params())
    adapter.is_fitted = True
    return adapter


def _select_kind(definition: type, preferred_kind: Kind) -> Kind:
    methods: dict[Kind, str] = {"online": "hear", "batch": "fit"}
    kinds = [kind for kind, method in methods.items() if callable(getattr(definition, method, None))]
    if not kinds or not list_capabilities(definition):
        missing_methods = " or ".join((CAPABILITY_METHODS if kinds else methods).values())
        raise LearnersimError(
            f"{definition.__name__} is not a model: it has no method named {missing_methods}."
        )
    return preferred_kind if preferred_kind in kinds else kinds[0]


def _list_model_parameters(plugin: Any) -> Parameters:
    if inspect.isfunction(plugin):
        return list_parameters(plugin, skip_count=1)
    return list_parameters(plugin) if isinstance(plugin, type) else {}


def _deserialize_spec(payload: bytes, kind: Kind, target: str, checksum: str) -> PluginSpec:
    return _build_spec(pickle.loads(payload), kind, target, checksum)


def _build_spec(plugin: Any, kind: Kind, target: str, checksum: str) -> PluginSpec:
    definition = loader.get_definition(plugin)
    fields = {"budget": (_NO_BUDGET, None)} if kind == "online" else {}
    # A batch model has no memory limit, even if its class can also learn online.
    common_fields = COMMON_FIELDS | ({} if kind == "online" else {"budget": (_NO_BUDGET, None)})
    all_fields: dict[str, Any] = fields | create_fields(_list_model_parameters(plugin), common_fields)
    params = pydantic.create_model(
        f"{definition.__name__}Params",
        __base__=Params,
        __doc__=definition.__doc__ or "A plugin.",
        **all_fields,
    )
    return PluginSpec(
        definition.__name__,
        kind,
        target,
        params,
        supervision="seed words" if "seed_words" in all_fields else "not stated",
        capabilities=list_capabilities(FunctionModel if inspect.isfunction(plugin) else plugin),
        plugin=plugin,
        checksum=checksum,
        **_read_metadata(definition),
    )


def _read_metadata(definition: Any) -> Mapping[str, Any]:
    """An attribute of another type, such as a method named `label`, is not metadata."""
    attributes = {name: getattr(definition, name, "") for name in ("label", "color", "source")}
    metadata = {name: value if isinstance(value, str) else "" for name, value in attributes.items()}
    validate_color(metadata["color"], definition.__name__)
    metrics = getattr(definition, "primary_metrics", ())
    return metadata | {"primary_metrics": (metrics,) if isinstance(metrics, str) else tuple(metrics)}
