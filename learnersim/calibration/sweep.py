"""A sweep's plan with a target's measurement in each task, and the table of scores from its results."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from learnersim.calibration.target import Target
from learnersim.core.errors import LearnersimError
from learnersim.experiment.notes import Note, format_notes
from learnersim.experiment.plan import ExperimentPlan, ResultSource, ResultSpec
from learnersim.experiment.task import ModelResult, TaskResult

type Grid = dict[str, dict[str, str]]  # by condition label: the value of each parameter

KEY_COLUMNS = ["model", "condition", "child"]


def _get_key(spec: ResultSpec) -> tuple[str, str, str]:
    return spec.get_key_columns()["model"], spec.condition.label, spec.child


def bind_plan(plan: ExperimentPlan, target: Target) -> ExperimentPlan:
    """Return `plan` with only the learners and children that `target` can score."""
    specs, notes = [], []

    def bind_source(source: ResultSource, spec: ResultSpec) -> ResultSource:
        dataset = plan.datasets[source.task.dataset_key]
        return source._replace(task=target.bind_task(source.task, spec.child, dataset))

    for spec in plan.result_specs:
        if spec.model is None or not target.has_child(spec.child):
            continue
        if target.accepts_capabilities(spec.model.spec.capabilities):
            controls = {name: bind_source(source, spec) for name, source in spec.controls.items()}
            specs.append(replace(spec, source=bind_source(spec.source, spec), controls=controls))
        else:
            ability = " and ".join(sorted(target.requires)) or "categorize or predict"
            notes.append(
                Note(f"{spec.model.label} is not scored on {target.name}: it cannot {ability} words.")
            )
    if not specs:
        raise LearnersimError(" ".join(format_notes([*notes, *plan.notes])))
    return replace(plan, result_specs=tuple(specs), notes=(*plan.notes, *notes))


def list_grids(plan: ExperimentPlan) -> dict[str, Grid]:
    """Return each learner's conditions, without the parameters that change none of its tasks."""
    task_keys: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    values = {spec.condition.label: spec.condition.values for spec in plan.result_specs}
    for spec in plan.result_specs:
        task_keys[_get_key(spec)[0]][spec.condition.label].add(spec.task.key)

    def has_effect(parameter: str, keys: Mapping[str, set[str]]) -> bool:
        variants = defaultdict(set)
        for label in keys:
            others = tuple(value for name, value in values[label].items() if name != parameter)
            variants[others].add(frozenset(keys[label]))
        return any(len(tasks) > 1 for tasks in variants.values())

    grids: dict[str, Grid] = {}
    for model, keys in task_keys.items():
        parameters = [name for name in plan.scenario.vary if has_effect(name, keys)]
        labels: dict[tuple[str, ...], str] = {}
        for label in keys:
            labels.setdefault(tuple(values[label][name] for name in parameters), label)
        grids[model] = {label: dict(zip(parameters, row, strict=True)) for row, label in labels.items()}
    return grids


def collect_scores(plan: ExperimentPlan, results: Mapping[str, TaskResult], target: Target) -> pd.DataFrame:
    """Return a row per learner, condition, child and block. Any failed task is an error."""
    groups: dict[tuple[str, ...], dict[str, list[ModelResult]]] = defaultdict(lambda: defaultdict(list))
    for spec in plan.result_specs:
        model, condition, child = key = _get_key(spec)
        for column, source in {"value": spec.source, **spec.controls}.items():
            result = results[source.task.key]
            if result.error:
                subject = model if column == "value" else f"The {column} control of {model}"
                location = ", ".join(filter(None, [child, condition, f"seed {source.task.seed}"]))
                error = LearnersimError(f"{subject} failed ({location}): {result.error.message}")
                error.add_note(result.error.traceback)
                raise error
            groups[key][column].append(result.models[source.model_index])
    tables = {
        key: pd.DataFrame(
            {name: target.compute_block_scores(key[-1], seeds) for name, seeds in group.items()}
        )
        for key, group in groups.items()
    }
    table = pd.concat(tables, names=[*KEY_COLUMNS, "block"])
    return table.reindex(columns=["value", "scrambled", "untrained"]).reset_index()
