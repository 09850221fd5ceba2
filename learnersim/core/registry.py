"""The registry of built-in models. A model's code is imported only when the model is built."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar, Literal

from learnersim.core import catalog
from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.params import Params, validate_params

Kind = Literal["online", "batch", "baseline"]
_EXTRA_MODULES = {"neural": ("jax", "optax")}


@dataclass(frozen=True)
class ModelSpec:
    """A model's entry point, its parameter schema, and all that a report shows of it.

    Examples
    --------
    >>> spec = get_model_spec("exchange")
    >>> spec.kind, spec.twin
    ('online', 'batch-exchange')
    """

    name: str
    kind: Kind
    target: str  # the entry point, as "module:Class" below learnersim
    params: type[Params]
    source: str  # the works to cite
    is_original: bool = False  # designed here from the ideas in `source`; not the published model
    twin: str | None = None  # of an online learner: the same model with unlimited memory and passes
    supervision: str = "none"
    extra: str | None = None  # the optional dependencies that it needs
    label: str = ""  # the display name; by default `name`
    color: str = ""  # "#RRGGBB"; by default a figure assigns one
    primary_metrics: tuple[str, ...] = ()  # shown first; by default chosen from the metrics that it has
    capabilities: frozenset[str] = frozenset({"categorize"})  # `Model.capabilities`, known before building
    is_plugin: ClassVar[bool] = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self.label or self.name)

    @property
    def summary(self) -> str:
        return (self.params.__doc__ or "").strip().splitlines()[0]

    def validate_params(self, /, **values: Any) -> Params:
        """Return the validated parameters, without importing the model."""
        if self.extra and not all(map(find_spec, _EXTRA_MODULES[self.extra])):
            raise LearnersimError(
                f'{self.name} needs an extra. In the learnersim directory, run: pip install ".[{self.extra}]"'
            )
        return validate_params(self.params, values, self.name)

    def build_model(self, params: Params) -> Any:
        """Return an untrained model."""
        return pkgutil.resolve_name(f"learnersim.{self.target}")(params, self.name)

    def build_code_identity(self) -> dict[str, Any]:
        """Return JSON that identifies code from outside the package."""
        return {}


_SPECS: dict[str, ModelSpec] = {}


def register_model[Schema: type[Params]](
    name: str, kind: Kind, target: str, **metadata: Any
) -> Callable[[Schema], Schema]:
    """Decorate a parameter schema in `core.catalog`. `metadata` holds further fields of `ModelSpec`."""

    def register_schema(params: Schema) -> Schema:
        _SPECS[name] = ModelSpec(name, kind, target, params, **metadata)
        return params

    return register_schema


@cache
def list_model_specs() -> dict[str, ModelSpec]:
    """Return the spec of each built-in model, by name."""
    for module in pkgutil.iter_modules(catalog.__path__):
        import_module(f"{catalog.__name__}.{module.name}")
    return dict(sorted(_SPECS.items()))


def get_model_spec(name: str) -> ModelSpec:
    """Return the spec of the built-in model `name`."""
    if name not in list_model_specs():
        raise create_unknown_name_error("model", name, list_model_specs())
    return list_model_specs()[name]
