"""The interface of a calibration target, and the target that wraps a user's function."""

from base64 import b64decode, b64encode
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from learnersim.config.measures import ResolvedProbe
from learnersim.core.specs import MetricSpec, ProbeSpec
from learnersim.experiment.task import ModelResult, Task
from learnersim.plugins.loader import load_object
from learnersim.plugins.measures import create_metric_spec
from learnersim.simulation.dataset import Dataset

BLOCK_COUNT = 10


class Target:
    """What the tasks of a calibration measure, and how their results become scores.

    A child's data is divided into blocks, which are the units of analysis where children cannot be.
    """

    name: str
    label: str
    block_name: str  # in the plural
    requires: Collection[str] = ()
    direction = 1  # -1 if a lower score is better
    chance: float | None = 0.0
    shares_blocks = False  # whether all children are scored on the same data
    replications = 1  # the default number of seeds

    def get_settings(self) -> dict[str, Any]:
        """Return the scenario settings that this target needs. A built-in one uses no held-out input."""
        return {"held_out.utterances": 1}

    def accepts_capabilities(self, capabilities: frozenset[str]) -> bool:
        return capabilities.issuperset(self.requires)

    def has_child(self, child: str) -> bool:
        return True

    def bind_task(self, task: Task, child: str, dataset: Dataset) -> Task:
        """Return `task` with this target's measurement."""
        raise NotImplementedError

    def compute_block_scores(self, child: str, results: Sequence[ModelResult]) -> pd.Series:
        """Return the score of each block, from one result per seed. NaN is an undefined score."""
        raise NotImplementedError


class FunctionTarget(Target):
    """A user's metric, at the end of each child's input. Its blocks are the seeds."""

    block_name, chance = "seeds", None

    def __init__(self, source: Any) -> None:
        plugin = load_object(source) if isinstance(source, str) else source
        spec = create_metric_spec(plugin)
        self._source = source
        self.name, self.label = spec.name, spec.label
        self.direction = -1 if spec.better == "lower" else 1
        self.requires = spec.requires if hasattr(plugin, "requires") else ()
        self._spec: MetricSpec = replace(spec, requires=self.requires)

    def get_settings(self) -> dict[str, Any]:
        return {"metrics": [self._source]}

    def bind_task(self, task: Task, child: str, dataset: Dataset) -> Task:
        return replace(task, metrics=(self._spec,), probes=())

    def compute_block_scores(self, child: str, results: Sequence[ModelResult]) -> pd.Series:
        tables = (result.trajectory for result in results)
        return pd.Series(
            [table.loc[table["metric"] == self.name, "value"].mean() for table in tables], dtype=float
        )


def create_probe(function: Any, ages: list[float] | None = None) -> ResolvedProbe:
    """Return a probe for a callable that has an `identity`. Without `ages`, it runs at the end."""
    return ResolvedProbe(ProbeSpec("calibration", function, requires=()), ages, {})


def encode_items(items: ArrayLike, values: ArrayLike) -> str:
    """Return per-item values as one text result, which takes a tenth of the memory of a row per item."""
    return b64encode(np.column_stack([items, values]).astype("<f4").tobytes()).decode()


def decode_items(result: ModelResult) -> pd.Series:
    """Return the values of all the `encode_items` results of a task, indexed by item."""
    pairs = np.frombuffer(b"".join(map(b64decode, result.probes["text"])), "<f4").reshape(-1, 2)
    return pd.Series(pairs[:, 1].astype(float), pairs[:, 0].astype(int))
