"""The target that scores a learner on children's ages of acquisition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from learnersim.calibration.target import BLOCK_COUNT, Target, create_probe, decode_items, encode_items
from learnersim.evaluate.context import EvaluationContext
from learnersim.evaluate.probes.acquisition_ages import as_acquisition_ages
from learnersim.evaluate.probes.age_regression import compute_item_errors
from learnersim.evaluate.probes.word_scores import PREDICTORS
from learnersim.experiment.task import ModelResult, Task
from learnersim.simulation.dataset import Dataset
from learnersim.storage.hashing import compute_fingerprint

_MIN_GAIN = 1e-6  # months; a smaller gain is rounding error


@dataclass(frozen=True)
class _AcquisitionProbe:
    ages: pd.DataFrame
    identity: str

    def __call__(self, context: EvaluationContext) -> str:
        model, heard = context.model, context.heard
        predictor = PREDICTORS["category_surprisal" if "categorize" in model.capabilities else "surprisal"]
        frequencies = pd.Series(heard.counts, list(heard.vocabulary))
        scores = pd.DataFrame({"error": predictor(model, heard)}, frequencies.index)
        errors = compute_item_errors(self.ages, frequencies, scores)
        gains = errors["baseline"] - errors["error"]
        return encode_items(errors.index, gains.where(gains.abs() >= _MIN_GAIN, 0))


class AcquisitionTarget(Target):
    """The months by which the learner's per-word surprisal lowers the error of the baseline regression."""

    name, label = "ages-of-acquisition", "Ages of acquisition (months of error saved)"
    block_name, shares_blocks = "blocks of words", True

    def __init__(self, ages: str | Path | pd.DataFrame) -> None:
        table = as_acquisition_ages(ages)
        table = table.assign(item=pd.factorize(table["item"])[0])
        self._probe = create_probe(_AcquisitionProbe(table, compute_fingerprint(table.to_csv())))

    def accepts_capabilities(self, capabilities: frozenset[str]) -> bool:
        return bool(capabilities & {"categorize", "predict"})

    def bind_task(self, task: Task, child: str, dataset: Dataset) -> Task:
        return replace(task, probes=(self._probe,), has_only_probes=True)

    def compute_block_scores(self, child: str, results: Sequence[ModelResult]) -> pd.Series:
        gains = pd.concat(map(decode_items, results))
        return gains.groupby(gains.index % BLOCK_COUNT).mean().reindex(range(BLOCK_COUNT))
