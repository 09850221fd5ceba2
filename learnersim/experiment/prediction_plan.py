"""Which rivals and which probes of prediction and word order a run includes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from learnersim.config.measures import ResolvedProbe
from learnersim.config.models import ModelConfig, resolve_rival
from learnersim.config.scenario import Scenario
from learnersim.core.languages import ENGLISH
from learnersim.evaluate.prediction_specs import (
    CHUNK_ORDERING,
    GENERATION,
    ORDERING,
    PREDICTION_PROBES,
    PRODUCTIVITY,
    GenerationParams,
    OrderingParams,
)
from learnersim.experiment.checks import list_primary_models
from learnersim.experiment.notes import Note
from learnersim.simulation.dataset import Dataset

DEFAULT_RIVALS = ("ngram",)  # it needs no compilation, so every run can afford it
ALL_RIVALS = ("ngram", "online-ngram", "cbl")
DEFAULT_ORDERING_UTTERANCES = 250
_NO_CHILD_SPEECH = "the corpus has no speech by the target child"


def is_prediction_probe(probe: ResolvedProbe) -> bool:
    return probe.name in PREDICTION_PROBES


def list_ordering_models(models: Sequence[ModelConfig]) -> list[ModelConfig]:
    """Return the listed models that can order words, which include all that predict them."""
    return [model for model in list_primary_models(models) if "order" in model.spec.capabilities]


def list_rivals(
    scenario: Scenario, models: Sequence[ModelConfig], probes: Sequence[ResolvedProbe]
) -> list[ModelConfig]:
    """Return the rivals that `models` lack, with the budget of the first learner that can order words."""
    if not (primary_models := list_ordering_models(models)):
        return []
    requirements = [probe.spec.requires for probe in probes if is_prediction_probe(probe)]
    names: Sequence[str] | None = scenario.rivals
    if names is None:
        names = ALL_RIVALS if requirements else DEFAULT_RIVALS
    listed_names = {model.spec.name for model in models}
    rivals = [
        resolve_rival(name, scenario, primary_models[0])
        for name in dict.fromkeys(names)
        if name not in listed_names
    ]
    if scenario.rivals is None and requirements:
        return [rival for rival in rivals if any(map(rival.spec.capabilities.issuperset, requirements))]
    return rivals


def list_default_probes(includes_generation: bool) -> list[ResolvedProbe]:
    """Return the probes of a scenario that lists none. They run at the batch checkpoints only."""
    ordering = dict(OrderingParams(utterances=DEFAULT_ORDERING_UTTERANCES))
    probes = [ResolvedProbe(replace(ORDERING, at_every_checkpoint=False), None, ordering)]
    return probes + [ResolvedProbe(GENERATION, None, dict(GenerationParams()))] * includes_generation


def select_task_probes(
    probes: Sequence[ResolvedProbe], models: Sequence[ModelConfig]
) -> tuple[ResolvedProbe, ...]:
    """Return the probes for the models of one task. A rival takes only those that score prediction."""
    if models[0].spec.kind == "baseline":
        return ()
    if models[0].is_rival:
        probes = [probe for probe in probes if is_prediction_probe(probe) and probe.name != GENERATION.name]
    return tuple(
        probe
        for probe in probes
        if not is_prediction_probe(probe)
        or any(m.spec.capabilities.issuperset(probe.spec.requires) for m in models)
    )


def check_probe_capabilities(
    probes: Sequence[ResolvedProbe], models: Sequence[ModelConfig]
) -> Iterator[Note]:
    """Yield a note for each prediction probe that no model can take."""
    for probe in filter(is_prediction_probe, probes):
        if not any(model.spec.capabilities.issuperset(probe.spec.requires) for model in models):
            example = "cbl" if probe.spec.requires == CHUNK_ORDERING.requires else "hmm"
            yield Note(f"Skipped the {probe.name} probe: no model of this run can take it, as {example} can.")


def adapt_probes(
    probes: Sequence[ResolvedProbe], dataset: Dataset, scenario: Scenario, child: str
) -> tuple[list[ResolvedProbe], list[Note]]:
    """Replace or omit the probes that need speech which the corpus lacks, with a note for each."""
    adapted_probes, notes = [], []
    for probe in probes:
        if needs_later_speech(probe) and (reason := _find_ordering_obstacle(dataset, scenario)):
            probe = replace(probe, settings=probe.settings | {"speech": "input"})
            notes.append(Note(f"The ordering probe uses held-out input for {{children}}: {reason}.", child))
        elif probe.name == PRODUCTIVITY.name and (reason := _find_productivity_obstacle(dataset)):
            notes.append(Note(f"Skipped the productivity probe for {{children}}: {reason}.", child))
            continue
        adapted_probes.append(probe)
    return adapted_probes, notes


def needs_later_speech(probe: ResolvedProbe) -> bool:
    """Return whether the probe scores the child's utterances that follow the input so far."""
    return probe.name == ORDERING.name and probe.settings["speech"] == "child"


def _find_ordering_obstacle(dataset: Dataset, scenario: Scenario) -> str:
    samples = dataset.samples
    if not len(samples.child):
        return _NO_CHILD_SPEECH
    # Every condition of a sweep over `shuffle` gets the same targets, so that they can be compared.
    if scenario.shuffle or "shuffle" in scenario.vary:
        return "shuffled input includes the recordings from which the child's utterances would come"
    if samples.last_test_age is None:
        return "the child has no utterance of two words or more at a later age than the first input"
    return ""


def _find_productivity_obstacle(dataset: Dataset) -> str:
    if not len(dataset.samples.child):
        return _NO_CHILD_SPEECH
    if dataset.language not in ("", ENGLISH):
        return "it needs English, whose two articles can precede any singular noun, whatever its gender"
    if dataset.samples.is_child_heard:
        return "the input includes the child's own utterances"
    return ""
