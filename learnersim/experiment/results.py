"""From task results to a Run, in an order that does not depend on which task completed first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from learnersim.corpus import Corpus
from learnersim.experiment.manifest import build_manifest
from learnersim.experiment.notes import Note, format_notes
from learnersim.experiment.plan import ExperimentPlan, ResultSource, ResultSpec, SkippedModel
from learnersim.experiment.predictions import PredictionSeries
from learnersim.experiment.run import TABLES, Run, convert_table_types
from learnersim.experiment.task import ModelResult, TaskResult
from learnersim.simulation.controls import CONTROL_NAMES

type TaskResults = Mapping[str, TaskResult]

# Within one model's results, these columns identify a score.
_SCORE_KEYS = {
    "trajectory": ["checkpoint", "metric", "category"],
    "probes": ["probe_index", "checkpoint", "age_months", "metric", "category"],
}


class ScenarioResult(NamedTuple):
    run: Run
    directory: Path | None  # None if the run was not saved
    corpus: Corpus  # of the first condition
    report_input: Any  # the `analysis.Results` of `run`, or None if it has no report


def collect_results(plan: ExperimentPlan, results: TaskResults, command: str) -> Run:
    """Assemble the tables, the predictions and the manifest. `command` is the one that reruns them."""
    specs = [spec for spec in plan.result_specs if not results[spec.task.key].error]
    failures = [
        spec.get_key_columns() | {"error": error.message, "traceback": error.traceback}
        for spec in plan.result_specs
        if (error := results[spec.task.key].error)
    ]
    notes = format_notes([*plan.notes, *_iterate_task_notes(specs, results)])
    return Run(
        build_manifest(plan) | {"command": command, "notes": notes, "failures": failures},
        **{name: _build_table(name, plan, specs, results) for name in TABLES},
        series=[series for spec in specs if (series := _build_series(plan, spec, spec.source, results))],
        corpus=plan.memory_corpus,
        child_speech=plan.memory_child_speech,
        files=plan.stored_files.contents,
    )


def list_warnings(manifest: Mapping[str, Any]) -> list[str]:
    """Return a message for each of a manifest's skipped models, notes and failures."""
    skipped = format_notes(SkippedModel(**row).create_note() for row in manifest["skipped_models"])
    return [*skipped, *manifest["notes"], *describe_failures(manifest["failures"])]


def describe_failures(failures: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return one message per model, condition, seed and error in a manifest's failures."""
    notes = []
    for failure in failures:
        location = ", ".join(filter(None, ["{children}", failure["condition"], f"seed {failure['seed']}"]))
        notes.append(Note(f"{failure['model']} failed ({location}): {failure['error']}", failure["child"]))
    return format_notes(notes)


def _get_model_result(source: ResultSource | None, results: TaskResults) -> ModelResult | None:
    if source is None or results[source.task.key].error:
        return None
    return results[source.task.key].models[source.model_index]


def _iterate_task_notes(specs: Sequence[ResultSpec], results: TaskResults) -> Iterator[Note]:
    for spec in specs:
        subject = spec.model.label if spec.model else "the child"
        for warning in results[spec.task.key].models[spec.source.model_index].warnings:
            yield Note(f"For {{children}}, {subject} {warning}", spec.child)
        for name, source in spec.controls.items():
            if error := results[source.task.key].error:
                yield Note(
                    f"The {name} control of {subject} failed for {{children}}: {error.message}", spec.child
                )


def _build_table(
    name: str, plan: ExperimentPlan, specs: Sequence[ResultSpec], results: TaskResults
) -> pd.DataFrame:
    table = _concatenate_tables(name, [spec.source for spec in specs], results)
    if table is None:
        return convert_table_types(pd.DataFrame(columns=list(TABLES[name])), name)
    for control in CONTROL_NAMES if name in _SCORE_KEYS else ():
        scores = _concatenate_tables(name, [spec.controls.get(control) for spec in specs], results)
        if scores is not None:
            keys = ["spec_index", *_SCORE_KEYS[name]]
            values = scores[[*keys, "value"]].drop_duplicates(keys).rename(columns={"value": control})
            table = table.merge(values, "left", keys)
    constants = pd.DataFrame([_get_constant_columns(name, plan, spec, results) for spec in specs])
    constants = constants.take(table["spec_index"].to_numpy()).reset_index(drop=True)
    table = table.drop(columns=["spec_index", "probe_index"], errors="ignore")
    return convert_table_types(pd.concat([constants, table], axis="columns"), name)


def _concatenate_tables(
    name: str, sources: Sequence[ResultSource | None], results: TaskResults
) -> pd.DataFrame | None:
    """Return None if there is no row. The column `spec_index` holds each row's index in `sources`."""
    tables = {
        index: table
        for index, source in enumerate(sources)
        if (result := _get_model_result(source, results)) and len(table := getattr(result, name))
    }
    if not tables:
        return None
    indices = np.repeat(list(tables), list(map(len, tables.values())))
    return pd.concat(tables.values(), ignore_index=True).assign(spec_index=indices)


def _get_constant_columns(
    name: str, plan: ExperimentPlan, spec: ResultSpec, results: TaskResults
) -> dict[str, Any]:
    dataset = plan.get_dataset(spec)
    columns = spec.get_key_columns() | {"language": dataset.language, "tagset": dataset.tagset}
    if name == "trajectory" and spec.model:
        result = results[spec.task.key].models[spec.source.model_index]
        columns |= {"budget": spec.model.budget, "categories": spec.model.values.get("categories")}
        columns |= {"tags": result.tags, "twin": spec.model.twin}
    return columns | {key: text for key, text in spec.condition.values.items() if key not in TABLES[name]}


def _build_series(
    plan: ExperimentPlan, spec: ResultSpec, source: ResultSource, results: TaskResults
) -> PredictionSeries | None:
    result = _get_model_result(source, results)
    if not (result and result.predictions and spec.model):
        return None
    controls = {
        name: series
        for name, control_source in spec.controls.items()
        if (series := _build_series(plan, replace(spec, controls={}), control_source, results))
    }
    return PredictionSeries(
        **spec.get_key_columns(),
        **vars(result.predictions),
        tags=result.tags,
        sample=plan.get_dataset(spec).sample,
        seed_words=list(spec.model.seed_words),
        controls=controls,
    )
