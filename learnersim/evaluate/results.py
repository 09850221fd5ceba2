"""Conversion of what a metric or a probe returns to validated scores."""

from collections.abc import Iterable, Mapping
from math import isinf, isnan
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from learnersim.core.errors import LearnersimError
from learnersim.core.specs import MetricSpec, ProbeSpec, Score

if TYPE_CHECKING:
    from learnersim.evaluate.context import EvaluationContext

_RANGE_TOLERANCE = 1e-9  # for rounding errors


def is_applicable(spec: MetricSpec | ProbeSpec, context: EvaluationContext) -> bool:
    """Return whether the context's model has the capabilities that `spec` requires."""
    return context.model is None or context.model.capabilities.issuperset(spec.requires)


def convert_metric_result(spec: MetricSpec, result: Any) -> list[Score]:
    """Return the defined scores in a number, or in a mapping from category to number."""
    if isinstance(result, list) and not spec.is_plugin:
        return result
    values = result if isinstance(result, Mapping) else {"": result}
    scores = (Score(spec.name, str(category), _convert_number(spec, v)) for category, v in values.items())
    return [score for score in scores if not isnan(score.value)]


def convert_probe_result(spec: ProbeSpec, result: Any) -> list[Score]:
    """Return the defined scores in a value, a mapping from metric to value, or rows of a `Score`."""
    if isinstance(result, Mapping):
        rows: Iterable[Any] = [(name, "", value) for name, value in result.items()]
    elif isinstance(result, Iterable) and not isinstance(result, str):
        rows = result
    else:
        rows = [(spec.name, "", result)]
    metric_specs = {metric.name: metric for metric in spec.metrics}
    scores: dict[tuple[str, str], Score] = {}
    for row in rows:
        if not isinstance(row, tuple | list) or len(row) != len(Score._fields):
            raise LearnersimError(
                f"{spec.name} returned the row {row!r}; expected (metric, category, value)."
            )
        name, category, value = str(row[0]), str(row[1]), row[2]
        if (name, category) in scores:
            raise LearnersimError(f"{spec.name} returned metric={name!r}, category={category!r} twice.")
        if not isinstance(value, str):
            value = _convert_number(metric_specs.get(name) or MetricSpec(name), value)
        if isinstance(value, str) or not isnan(value):
            scores[name, category] = Score(name, category, value)
    return list(scores.values())


def _convert_number(spec: MetricSpec, value: Any) -> float:
    if value is None:
        return float("nan")
    if not isinstance(value, Real | np.bool_) or isinf(number := float(value)):
        raise LearnersimError(f"{spec.name} returned {value!r:.60}; expected a finite number or None.")
    low, high = spec.range
    if (low is not None and number < low - _RANGE_TOLERANCE) or (
        high is not None and number > high + _RANGE_TOLERANCE
    ):
        raise LearnersimError(f"{spec.name} returned {number}, which is outside range={spec.range}.")
    return number
