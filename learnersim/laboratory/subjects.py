"""The learners that take part: fresh, trained by the user, from a snapshot, or at an age of a run.

Every participant is a copy, so the learners that you pass never change. No copy learns during the test.

| Learners | Command line | Python |
|---|---|---|
| Fresh, by name or as plugins | `--learners hmm,mine.py:Mine` | `["hmm", Mine]` |
| With parameters | `--budget 500 --set hmm.categories=6` | `budget=500, categories=6` |
| At an age of a corpus | `--corpus eve.zip --age 24` | `corpus="eve.zip", age=24` |
| At an age of a run | `--run runs/eve --age 24` | `run="runs/eve", age=24` |
| From a snapshot | `--snapshot agent.npz` | `snapshot="agent.npz"` |
| Trained in Python | | An `Agent`, a list, or a dict such as `{"small": learner}` |

- A corpus is heard as in a run, without its held-out speech, and takes any scenario key, such as `--set
  child=Eve`. A run is trained again from its manifest, with its first seed, so its corpus must still be
  there.
- Without an age, learners hear all the input. A child whose recordings do not span the age is skipped, with
  a note.
- A snapshot or an object does not record its language. State it with `--language fra` or `language="fra"`.
- A batch model, such as `ngram`, is fitted again on its earlier input plus the familiarisation. It cannot
  be used with a corpus or a run, and has no untrained control unless it has earlier input.
"""

import inspect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from learnersim.config.loader import get_scenario_path, load_scenario
from learnersim.config.models import ModelConfig, resolve_models
from learnersim.config.scenario import Scenario
from learnersim.config.schema import parse_list
from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.model import Model
from learnersim.core.registry import list_model_specs
from learnersim.corpus import Corpus
from learnersim.experiment.manifest import compare_manifests
from learnersim.experiment.notes import Note, format_notes
from learnersim.experiment.plan import ExperimentPlan, SkippedModel
from learnersim.experiment.planner import build_plan
from learnersim.experiment.task import Task
from learnersim.experiment.task_runner import run_task
from learnersim.plugins.factory import as_model, resolve_model_spec
from learnersim.simulation.agent import Agent
from learnersim.simulation.clock import EventPriority, ScheduledEvent, Timeline
from learnersim.simulation.corpus_cache import CorpusCache
from learnersim.simulation.dataset import Dataset
from learnersim.simulation.processes import Events, PluginProcess
from learnersim.storage.manifest import read_manifest

MIN_PRECISE_CHILDREN = 5
_ONLY_LEARNERS = {"twins": False, "baselines": [], "controls": False}


@dataclass(frozen=True)
class Subject:
    """A learner before the experiment. Every participant starts as a copy of it."""

    label: str
    source: ModelConfig | Model[Any]  # a configuration is built with each participant's seed
    child: str = ""
    language: str = ""  # of the speech that it has heard

    def get_model(self, replication: int) -> Model[Any]:
        if isinstance(self.source, ModelConfig):
            return self.source.create_replication(replication).build_model()
        return self.source


def _list_learners(learners: Any) -> list[Any]:
    if isinstance(learners, str):
        return parse_list(learners)
    if learners is None:
        return [name for name, spec in list_model_specs().items() if spec.kind == "online"]
    return list(learners) if isinstance(learners, list | tuple) else [learners]


def _is_definition(learner: Any) -> bool:
    return isinstance(learner, str | type) or inspect.isfunction(learner)


def resolve_subjects(learners: Any, language: str, settings: Mapping[str, Any]) -> list[Subject]:
    """Return a subject for each name, plugin or trained learner. `settings` apply to the first two."""
    learners = learners.learners if isinstance(learners, Agent) else learners
    is_labelled = isinstance(learners, Mapping)
    items = list(learners.values()) if is_labelled else _list_learners(learners)
    specs = [resolve_model_spec(item) for item in items if _is_definition(item)]
    scenario = Scenario().apply_overrides(settings)
    if keys := {key for key in scenario.model_fields_set if key not in ("budget", "seed", "params", "vary")}:
        raise LearnersimError(f"{min(keys)} applies only to learners that are trained on a corpus.")
    if scenario.vary or (not specs and set(settings) - {"seed"}):
        raise LearnersimError(f"{', '.join(settings)}: set one value each, for learners given by name.")
    groups = {
        key: [spec if spec.is_plugin else spec.name for spec in specs if (spec.kind == "online") == is_online]
        for key, is_online in (("learners", True), ("compare", False))
    }
    configs = resolve_models(scenario.model_copy(update=groups | _ONLY_LEARNERS)) if specs else []
    configs_by_name, spec_iterator = {config.spec.name: config for config in configs}, iter(specs)
    subjects = []
    for item in items:
        if not _is_definition(item):
            model = as_model(item)
            subjects.append(Subject(model.name, model, language=language))
        elif config := configs_by_name.get(name := next(spec_iterator).name):
            subjects.append(Subject(name, config))
        else:
            raise LearnersimError(f"{name} is a baseline; list at least one learner beside it.")
    if is_labelled:
        subjects = [replace(item, label=str(label)) for item, label in zip(subjects, learners, strict=True)]
    labels = [subject.label for subject in subjects]
    if not labels or len(set(labels)) < len(labels):
        raise LearnersimError(
            f"learners gives the names {labels}; expected at least one, all different. A dict sets the names."
        )
    return subjects


def load_snapshot_subjects(path: str | Path, learners: Any, language: str) -> list[Subject]:
    """Return the learners of a snapshot. `learners` selects among them, and supplies plugin classes."""
    specs = [] if learners is None else list(map(resolve_model_spec, _list_definitions(learners)))
    models = Agent.load(path, [spec for spec in specs if spec.is_plugin]).learners
    names = [spec.name for spec in specs] or list(models)
    _validate_selection(names, list(models), "learner of this snapshot")
    return [Subject(name, models[name], language=language) for name in dict.fromkeys(names)]


def _list_definitions(learners: Any) -> list[Any]:
    items = _list_learners(learners)
    if not all(map(_is_definition, items)):
        raise LearnersimError(
            "With a corpus, a run or a snapshot, learners takes a list of names or classes."
        )
    return items


def _validate_selection(names: Sequence[str], available_names: Sequence[str], description: str) -> None:
    for name in names:
        if name not in available_names:
            raise create_unknown_name_error(description, name, set(available_names))


def train_corpus_subjects(
    corpus: Any, learners: Any, age: float | None, settings: Mapping[str, Any]
) -> tuple[list[Subject], list[str]]:
    """Train `learners` on each child's input up to `age`, as a run does. Also return warnings."""
    items = _list_definitions(learners)
    if batch_names := [spec.name for spec in map(resolve_model_spec, items) if spec.kind != "online"]:
        raise LearnersimError(
            f"{batch_names[0]} is not an online learner; fit it, and pass the fitted model."
        )
    is_in_memory = isinstance(corpus, Corpus)
    values = {"learners": items, "checkpoints": 1, "corpus.paths": [] if is_in_memory else corpus}
    scenario = Scenario().apply_overrides(values | _ONLY_LEARNERS | dict(settings))
    return _train_subjects(build_plan(scenario, CorpusCache(corpus if is_in_memory else None)), [], age, [])


def replay_run_subjects(run: str | Path, learners: Any, age: float | None) -> tuple[list[Subject], list[str]]:
    """Rebuild the learners of a run directory at `age`. Also return warnings."""
    path = get_scenario_path(run)
    manifest, plan = read_manifest(path), build_plan(load_scenario(path))
    items = [] if learners is None else _list_definitions(learners)
    names = [item.rpartition(":")[2] if isinstance(item, str) else item.__name__ for item in items]
    return _train_subjects(plan, names, age, compare_manifests(manifest, plan, path))


def _train_subjects(
    plan: ExperimentPlan, names: Sequence[str], age: float | None, notes: list[Note]
) -> tuple[list[Subject], list[str]]:
    """Use the first seed of each child and condition. Empty `names` selects every online learner."""
    specs = [s for s in plan.result_specs if s.task.kind == "online" and s.task.seed == plan.scenario.seed]
    labels = [spec.get_key_columns()["model"] for spec in specs]
    _validate_selection(names, labels, "online learner of this run")
    notes = [*notes, *map(SkippedModel.create_note, plan.skipped_models)]
    subjects, models_by_task = [], {}
    for spec, label in zip(specs, labels, strict=True):
        if names and label not in names:
            continue
        timeline = Timeline((dataset := plan.get_dataset(spec)).training_data)
        if age is not None and not timeline.contains_age(age):
            span = f"{spec.child} {timeline.start:.2f} to {timeline.end:.2f}"
            template = f"Skipped children whose recordings do not span {age:g} months: {{items}}."
            notes.append(Note(template, items=(span,)))
            continue
        if spec.task.key not in models_by_task:
            time = timeline.end if age is None else timeline.get_time_at_age(age)
            models_by_task[spec.task.key] = _capture_learners(spec.task, dataset, time)
        full_label = f"{label} ({spec.condition.label})" if spec.condition.label else label
        subjects.append(
            Subject(full_label, models_by_task[spec.task.key][label], spec.child, dataset.language)
        )
    if not subjects:
        raise LearnersimError(" ".join(["There is no online learner to test.", *format_notes(notes)]))
    if len(languages := sorted({subject.language for subject in subjects})) > 1:
        subjects = [replace(s, label=f"{s.label} [{s.language or 'unknown'}]") for s in subjects]
        notes.append(Note(f"Children are averaged within each language: {', '.join(languages)}."))
    child_counts = Counter(subject.label for subject in subjects).values()
    if count := min((count for count in child_counts if 1 < count < MIN_PRECISE_CHILDREN), default=0):
        template = f"Intervals over only {count} children are wide, so a miss may be a lack of power."
        notes.append(Note(f"{template} One child alone gets intervals over seeds."))
    return subjects, format_notes(notes)


def _capture_learners(task: Task, dataset: Dataset, time: float) -> dict[str, Model[Any]]:
    """Run the whole task, so that every developmental process applies, and copy its learners at `time`."""
    models: dict[str, Model[Any]] = {}

    def copy_learners(agent: Agent) -> Events:
        yield ScheduledEvent(agent.clock, time, EventPriority.PROBE)
        models.update({label: learner.clone() for label, learner in agent.learners.items()})

    processes = (*task.processes, PluginProcess(copy_learners, ()))
    if error := run_task(replace(task, processes=processes, probes=(), metrics=()), dataset).error:
        raise LearnersimError(f"{task.models[0].label}: {error.message}")
    return models
