"""The metrics and probes of a run, with validated settings."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from learnersim.config.scenario import Scenario
from learnersim.config.schema import ProbeConfig
from learnersim.core.errors import LearnersimError
from learnersim.core.params import validate_params
from learnersim.core.specs import MetricSpec, ProbeSpec, Score
from learnersim.evaluate.metric_specs import METRICS, resolve_metric_specs
from learnersim.evaluate.prediction_specs import CHUNK_ORDERING, ORDERING, ProbeParams
from learnersim.evaluate.probe_specs import PROBES, get_probe_spec
from learnersim.evaluate.results import convert_probe_result, is_applicable
from learnersim.plugins.identity import build_identity
from learnersim.plugins.loader import is_plugin
from learnersim.plugins.measures import create_probe_spec

if TYPE_CHECKING:
    from learnersim.evaluate.context import EvaluationContext


@dataclass(frozen=True)
class ResolvedProbe:
    """A probe's spec with its validated settings."""

    spec: ProbeSpec
    ages: list[float] | None  # None: at each batch checkpoint
    settings: dict[str, Any]

    @property
    def name(self) -> str:
        return self.spec.name

    def build_identity(self) -> list[Any]:
        """Return JSON that is equal for two probes only if they give the same results."""
        code = [getattr(self.spec.run, "identity", None), self.spec.subject, sorted(self.spec.requires)]
        return [self.name, self.ages, self.spec.at_every_checkpoint, build_identity(self.settings), *code]

    def compute_scores(self, context: EvaluationContext) -> list[Score]:
        """Return the probe's scores, or none if the model lacks a capability that the probe requires."""
        if not is_applicable(self.spec, context):
            return []
        result = self.spec.run(
            context.create_isolated_copy() if self.spec.is_plugin else context, **self.settings
        )
        return convert_probe_result(self.spec, result)


def resolve_metrics(scenario: Scenario) -> list[MetricSpec]:
    """Return the specs of the scenario's plugin metrics."""
    return resolve_metric_specs(scenario.metrics)


def resolve_probes(scenario: Scenario) -> list[ResolvedProbe]:
    """Return the scenario's probes."""
    return list(map(_resolve_probe, scenario.probes))


def describe_metrics(metrics: Iterable[MetricSpec], probes: Iterable[ResolvedProbe]) -> dict[str, Any]:
    """Return the metadata of the built-in metrics, of `metrics` and of those of `probes`, for a manifest."""
    specs = [*(metric for probe in probes for metric in probe.spec.metrics), *metrics, *METRICS.values()]
    return {spec.name: spec.build_metadata() for spec in specs}


def _resolve_probe(config: ProbeConfig) -> ResolvedProbe:
    settings = config.model_extra or {}
    if not is_plugin(config.name):
        spec = get_probe_spec(config.name)
        params = validate_params(spec.params or ProbeParams, settings, spec.name)
        if spec is ORDERING and dict(params)["procedure"] == "chunks":
            spec = CHUNK_ORDERING
        return ResolvedProbe(spec, config.ages, dict(params))
    spec, settings = create_probe_spec(config.name, settings)
    if spec.name in PROBES:
        raise LearnersimError(f"probes: {spec.name!r} is the name of a built-in probe. Rename the plugin.")
    if built_in_names := [metric.name for metric in spec.metrics if metric.name in METRICS]:
        raise LearnersimError(
            f"{spec.name}: {built_in_names[0]!r} is the name of a built-in metric. Rename it."
        )
    return ResolvedProbe(spec, config.ages, settings)
