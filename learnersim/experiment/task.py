"""A unit of work that can run on any machine, and its result."""

import json
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import pandas as pd

from learnersim.config.measures import ResolvedProbe
from learnersim.config.models import ModelConfig
from learnersim.config.schema import DevelopmentConfig
from learnersim.core.errors import LearnersimError
from learnersim.core.specs import MetricSpec
from learnersim.experiment.file_transfer import remap_paths
from learnersim.experiment.predictions import Predictions
from learnersim.simulation.controls import ControlName
from learnersim.simulation.processes import PluginProcess
from learnersim.storage.hashing import compute_fingerprint

type TaskKind = Literal["online", "batch", "baseline", "child"]


@dataclass(frozen=True, kw_only=True)
class Task:
    """One agent's development, one batch model's fits, or the probes of a child's own speech."""

    dataset_key: str
    seed: int
    models: tuple[ModelConfig, ...] = ()  # several only if a plugin process acts on them together
    control: ControlName | None = None
    development: DevelopmentConfig = DevelopmentConfig()
    processes: tuple[PluginProcess, ...] = ()
    metrics: tuple[MetricSpec, ...] = ()  # plugins; the built-in metrics always apply
    probes: tuple[ResolvedProbe, ...] = ()
    batch_checkpoints: tuple[int, ...] = ()
    progressive_interval: int | None = None  # in utterances; None: no progressive validation
    has_only_probes: bool = False  # no checkpoint is scored, and no prediction is kept
    file_fingerprints: Mapping[Path, str] = field(default_factory=dict)  # of each file that a setting names

    @property
    def kind(self) -> TaskKind:
        return self.models[0].spec.kind if self.models else "child"

    @cached_property
    def key(self) -> str:
        """A hash of every field, in which a file counts by its content and not by its location."""
        task = self.relocate_files({path: Path(digest) for path, digest in self.file_fingerprints.items()})
        identities = {
            "models": [model.build_identity() for model in task.models],
            "development": task.development.model_dump(mode="json"),
            "processes": [process.identity for process in task.processes],
            "metrics": [metric.build_identity() for metric in task.metrics],
            "probes": [probe.build_identity() for probe in task.probes],
            "file_fingerprints": None,
        }
        return compute_fingerprint(json.dumps(vars(task) | identities))

    def relocate_files(self, new_paths: Mapping[Path, Path]) -> Task:
        """Return this task with each named file at its path in `new_paths`."""
        return replace(
            self,
            models=tuple(
                replace(model, values=remap_paths(model.values, new_paths)) for model in self.models
            ),
            probes=tuple(replace(p, settings=remap_paths(p.settings, new_paths)) for p in self.probes),
        )


@dataclass(frozen=True, eq=False)
class ModelResult:
    """What a task measured of one model. The tables lack the columns that are constant for it."""

    trajectory: pd.DataFrame
    lexicons: pd.DataFrame
    probes: pd.DataFrame
    tags: str = ""  # the scheme that it was scored on; "" for an untagged corpus
    predictions: Predictions | None = None  # None without a model that categorizes
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class TaskError:
    message: str
    traceback: str


@dataclass(frozen=True, eq=False)
class TaskResult:
    """A result for each of the task's models, or else an error."""

    models: tuple[ModelResult, ...] = ()
    error: TaskError | None = None
    has_compiled: bool = False  # whether a worker compiled a kernel for this task

    @classmethod
    def from_exception(cls, error: BaseException) -> TaskResult:
        # SimPy raises a copy of a process's exception, with the original as its cause.
        while error.__cause__ and type(error.__cause__) is type(error):
            error = error.__cause__
        message = str(error)
        if not isinstance(error, LearnersimError):
            frames = traceback.extract_tb(error.__traceback__)
            location = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
            message = f"{type(error).__name__}: {error}{location}"
        return cls(error=TaskError(message, "".join(traceback.format_exception(error))))
