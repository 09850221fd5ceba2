"""The immutable description of all the work of a run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from learnersim.config.models import ModelConfig
from learnersim.config.scenario import Condition, Scenario
from learnersim.corpus import Corpus
from learnersim.experiment.file_transfer import StoredFiles
from learnersim.experiment.notes import Note
from learnersim.experiment.task import Task
from learnersim.simulation.dataset import Dataset
from learnersim.storage.hashing import compute_fingerprint


class ResultSource(NamedTuple):
    task: Task
    model_index: int  # in `task.models`


@dataclass(frozen=True)
class ResultSpec:
    """One model for one child, condition and seed, and the tasks that compute its results."""

    child: str
    condition: Condition
    source: ResultSource
    controls: Mapping[str, ResultSource] = field(default_factory=dict)

    @property
    def task(self) -> Task:
        return self.source.task

    @property
    def model(self) -> ModelConfig | None:
        """None for the probes of the child's own speech."""
        return self.task.models[self.source.model_index] if self.task.models else None

    def get_key_columns(self) -> dict[str, Any]:
        return {
            "child": self.child,
            "model": self.model.label if self.model else "child",
            "kind": self.task.kind,
            "condition": self.condition.label,
            "seed": self.task.seed,
        }


class SkippedModel(NamedTuple):
    model: str
    child: str
    reason: str

    def create_note(self) -> Note:
        return Note(f"Skipped for {{children}}: {self.reason}", self.child)


@dataclass(frozen=True, eq=False)
class ExperimentPlan:
    scenario: Scenario
    corpora: tuple[Corpus, ...]  # the first is that of the first condition
    memory_corpus: Corpus | None
    datasets: Mapping[str, Dataset]  # by `Task.dataset_key`
    result_specs: tuple[ResultSpec, ...]
    stored_files: StoredFiles
    skipped_models: tuple[SkippedModel, ...]
    notes: tuple[Note, ...]
    memory_child_speech: Corpus | None = None  # read in addition to memory_corpus

    @property
    def name(self) -> str:
        return self.scenario.title or self.corpora[0].name

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """Each distinct task, by key. Conditions share the tasks that their settings do not affect."""
        sources = [spec.source for spec in self.result_specs]
        sources += [source for spec in self.result_specs for source in spec.controls.values()]
        return {task.key: task for task, _ in sources}

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two plans only if the same code gives the same results for both."""
        results = [
            (spec.get_key_columns(), spec.task.key, [task.key for task, _ in spec.controls.values()])
            for spec in self.result_specs
        ]
        return compute_fingerprint(json.dumps([results, self.scenario.predictions]))

    def get_dataset(self, spec: ResultSpec) -> Dataset:
        return self.datasets[spec.task.dataset_key]
