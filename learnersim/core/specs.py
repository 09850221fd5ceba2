"""The specs of metrics and probes: each holds its function and all that a report shows of it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from learnersim.core.colors import validate_color
from learnersim.core.errors import LearnersimError


class Score(NamedTuple):
    """One result of a metric or a probe."""

    metric: str
    category: str  # a gold tag, or "" for a measure of all tokens
    value: Any  # a float; a probe may also give a str


@dataclass(frozen=True)
class MetricSpec:
    """A metric: its function, and how tables and figures show it.

    Parameters
    ----------
    name : str
        The value of the `metric` column.
    compute : callable, optional
        Takes an `EvaluationContext`. Returns a number, a dict from category to number, or None if the
        metric is undefined. Omit it for a metric that a probe returns.
    label : str, optional
        The axis label. By default it is derived from `name`.
    range : tuple
        The lowest and highest possible values; None is unbounded. A value outside is an error.
    better : {"higher", "lower", None}
        None for a metric that describes a model and does not rank it.
    color : str, optional
        As "#RRGGBB".
    source : str, optional
        The works to cite.
    requires : collection of str
        The `Model.capabilities` that `compute` needs. Other models get no row.
    uses_child_corpus : bool
        Whether `compute` reads `context.child_corpus`.

    Examples
    --------
    >>> spec = MetricSpec("heard_types", lambda context: len(context.heard.vocabulary), range=(0, None))
    >>> spec.label
    'Heard types'
    """

    name: str
    compute: Callable[..., Any] | None = None
    label: str = ""
    range: tuple[float | None, float | None] = (None, None)
    better: Literal["higher", "lower"] | None = None
    color: str = ""
    source: str = ""
    requires: Collection[str] = ("categorize",)
    uses_child_corpus: bool = False
    is_plugin: bool = False

    def __post_init__(self) -> None:
        _validate_common_fields(self)
        validate_color(self.color, self.name)
        if self.better not in ("higher", "lower", None):
            raise LearnersimError(f"{self.name}: better={self.better!r}; expected 'higher', 'lower' or None.")
        match self.range:
            case [int() | float() as low, int() | float() as high] if low >= high:
                raise LearnersimError(f"{self.name}: range={self.range!r}; expected low < high.")
            case [int() | float() | None as low, int() | float() | None as high]:
                bounds = (None if low == float("-inf") else low, None if high == float("inf") else high)
                object.__setattr__(self, "range", bounds)
            case _:
                raise LearnersimError(f"{self.name}: range={self.range!r}; expected (low, high).")

    def build_metadata(self) -> dict[str, Any]:
        """Return the metadata for a manifest. `MetricSpec(name, **metadata)` reads it back."""
        names = ("label", "range", "better", "color", "source", "is_plugin")
        return {name: getattr(self, name) for name in names}

    def build_identity(self) -> list[Any]:
        """Return JSON that is equal for two specs only if they compute the same values."""
        return [self.name, self.range, sorted(self.requires), getattr(self.compute, "identity", None)]


@dataclass(frozen=True)
class ProbeSpec:
    """A probe: a test that has settings, runs at chosen ages and may return several metrics.

    Parameters
    ----------
    name : str
        The value of the `probe` column.
    run : callable
        Takes an `EvaluationContext`, then the settings by keyword. Returns a number or a string, a dict from
        metric name to either, or a list of (metric, category, value).
    metrics : sequence of MetricSpec
        The labels and ranges of the metrics that `run` returns.
    label, source : str, optional
        The display name, and the works to cite.
    params : pydantic model class, optional
        The schema of the settings. By default it is derived from the signature of `run`.
    subject : {"model", "child"}
        A "child" probe runs once per child, on `context.child_corpus`, and `context.model` is None.
    requires : collection of str
        The `Model.capabilities` that `run` needs. Other models get no row.
    uses_child_corpus : bool
        Whether a "model" probe reads `context.child_corpus`.
    at_every_checkpoint : bool
        Whether, without `ages`, an online learner takes it at every checkpoint and not only the batch ones.

    Examples
    --------
    >>> def guess_category(context, text="the dax"):
    ...     return str(context.model.categorize(text)[-1])
    >>> ProbeSpec("guess", guess_category).label
    'Guess'
    """

    name: str
    run: Callable[..., Any]
    metrics: Sequence[MetricSpec] = ()
    label: str = ""
    source: str = ""
    params: type[BaseModel] | None = None
    subject: Literal["model", "child"] = "model"
    requires: Collection[str] = ("categorize",)
    uses_child_corpus: bool = False
    at_every_checkpoint: bool = False
    is_plugin: bool = False

    def __post_init__(self) -> None:
        _validate_common_fields(self)
        if self.subject not in ("model", "child"):
            raise LearnersimError(f"{self.name}: subject={self.subject!r}; expected 'model' or 'child'.")
        if not isinstance(self.metrics, Sequence) or not all(isinstance(m, MetricSpec) for m in self.metrics):
            raise LearnersimError(f"{self.name}: metrics={self.metrics!r}; expected a list of MetricSpec.")
        if self.subject == "child":
            object.__setattr__(self, "uses_child_corpus", True)


def _validate_common_fields(spec: MetricSpec | ProbeSpec) -> None:
    if not isinstance(spec.name, str) or not spec.name.strip():
        raise LearnersimError(f"{type(spec).__name__}: name={spec.name!r}; expected a non-empty string.")
    for field in ("label", "source"):
        if not isinstance(value := getattr(spec, field), str):
            raise LearnersimError(f"{spec.name}: {field}={value!r}; expected a string.")
    requires = [spec.requires] if isinstance(spec.requires, str) else spec.requires
    object.__setattr__(spec, "requires", frozenset(requires))
    object.__setattr__(spec, "label", spec.label or spec.name.replace("_", " ").capitalize())
