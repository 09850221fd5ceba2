"""The measurements of one model during a task. None of them changes the model."""

from collections import Counter
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from learnersim.config.models import ModelConfig
from learnersim.core.arrays import Ints
from learnersim.core.learner import Learner
from learnersim.core.model import Model
from learnersim.core.specs import Score
from learnersim.evaluate.context import EvaluationContext
from learnersim.evaluate.metric_specs import compute_metrics
from learnersim.evaluate.prediction_specs import GENERATION
from learnersim.evaluate.probes.word_scores import compute_word_scores
from learnersim.evaluate.progressive import ProgressiveScores
from learnersim.evaluate.scoring import SEVEN, Scorer, select_tag_scheme
from learnersim.experiment.predictions import Predictions
from learnersim.experiment.task import ModelResult, Task
from learnersim.simulation.dataset import Dataset
from learnersim.simulation.held_out import get_scheme_name

MAX_LEXICON_WORDS = 15
MAX_LEXICON_CATEGORIES = 1_000


class Position(NamedTuple):
    """A point in the input. The field names are columns of every table."""

    checkpoint: int  # -1 for a probe at a set age
    utterances: int
    tokens: int
    age_months: float


class Recorder:
    """A control is measured like its model: every context holds the real input, never the scrambled one."""

    def __init__(self, config: ModelConfig, task: Task, dataset: Dataset, scorer: Scorer) -> None:
        self._config, self._task, self._dataset, self._scorer = config, task, dataset, scorer
        self._tags = dataset.test_set.scheme
        self._category_numbers: dict[str, int] = {}
        self._scores: dict[Position, list[Score]] = {}
        self._labels: list[Ints] = []
        self._lexicon_rows: list[tuple[Any, ...]] = []
        self._probe_rows: list[tuple[Any, ...]] = []
        self._progressive: ProgressiveScores | None = None
        self.warnings: list[str] = []

    def record_checkpoint(self, model: Model[Any], position: Position) -> None:
        context = self._create_context(model, position, any(m.uses_child_corpus for m in self._task.metrics))
        can_categorize = "categorize" in model.capabilities
        if can_categorize:
            self._labels.append(self._renumber_labels(context.labels, model))
        scores = compute_metrics(context, self._task.metrics)
        if self._progressive:
            scores += self._progressive.close_window(model, self._tags or "")
        if isinstance(model, Learner) and self._task.control != "untrained":
            capacity = {} if model.budget is None else {"capacity": model.budget}
            scores += [Score(name, "", value) for name, value in (model.get_diagnostics() | capacity).items()]
        self._scores[position] = scores
        has_lexicon = can_categorize and self._task.kind != "baseline" and not self._task.control
        if has_lexicon and position.checkpoint in self._task.batch_checkpoints:
            self._record_lexicon(model, position)

    def repeat_checkpoint(self, position: Position) -> None:
        """Record the previous checkpoint's results again, for a model that has not changed."""
        self._scores[position] = next(reversed(self._scores.values()))
        self._labels += self._labels[-1:]

    def record_utterance(self, model: Model[Any], index: int) -> None:
        """Record the predictions for the next training utterance; the next checkpoint scores them."""
        if self._progressive is None:
            scorer = Scorer(self._dataset.training_set or self._dataset.training_data)
            self._progressive = ProgressiveScores(scorer, self._dataset.samples.vocabulary)
        self._progressive.score_utterance(model, index)

    def record_probe(self, probe_index: int, model: Model[Any], position: Position) -> None:
        if self._task.control and self._task.probes[probe_index].name == GENERATION.name:
            return  # text has no control
        context = self._create_context(model, position, self._task.probes[probe_index].spec.uses_child_corpus)
        self._probe_rows += run_probe(self._task, probe_index, context, position)

    def _create_context(
        self, model: Model[Any], position: Position, uses_child_corpus: bool
    ) -> EvaluationContext:
        # A twin that has only some of its seed words yet is still scored on its learner's scheme.
        if self._tags is None and model.named and set(self._config.seed_words.values()) == SEVEN:
            self._tags = "seven"
        self._tags = select_tag_scheme(model, self._tags)
        return EvaluationContext(
            model,
            self._scorer,
            self._tags,
            utterances=self._dataset.training_data,
            utterance_count=position.utterances,
            age_months=position.age_months,
            seed=self._task.seed,
            language=self._dataset.pack_source,
            child_corpus=self._dataset.get_child_corpus_until(position.age_months)
            if uses_child_corpus
            else None,
            samples=self._dataset.samples,
        )

    def _renumber_labels(self, labels: Ints, model: Model[Any]) -> Ints:
        """Give each category name one number across checkpoints, which the model itself may not do."""
        if (names := model.category_names) is None:
            return labels
        numbers = [
            self._category_numbers.setdefault(str(name), len(self._category_numbers)) for name in names
        ]
        return np.array([*numbers, -1])[labels]

    def _record_lexicon(self, model: Model[Any], position: Position) -> None:
        table = model.lexicon()
        categories = list(map(str, table["category"].tolist()))
        sizes = dict(Counter(categories).most_common(MAX_LEXICON_CATEGORIES))
        recorded_counts = dict.fromkeys(sizes, 0)
        for category, word, count in zip(
            categories, table["word"].tolist(), table["count"].tolist(), strict=True
        ):
            if recorded_counts.get(category, MAX_LEXICON_WORDS) < MAX_LEXICON_WORDS:
                recorded_counts[category] += 1
                self._lexicon_rows.append((*position, category, sizes[category], word, count))

    def build_result(self, model: Model[Any]) -> ModelResult:
        """Return all that was recorded. `model` is the state at the end of the input."""
        score_rows = [(*position, *score) for position, scores in self._scores.items() for score in scores]
        lexicon_columns = [*Position._fields, "category", "size", "word", "count"]
        return ModelResult(
            trajectory=pd.DataFrame(score_rows, columns=[*Position._fields, *Score._fields]),
            lexicons=pd.DataFrame(self._lexicon_rows, columns=lexicon_columns),
            probes=build_probe_table(self._probe_rows),
            tags=get_scheme_name(self._tags or "") if self._scorer.tagged else "",
            predictions=self._build_predictions(model) if self._labels else None,
            warnings=tuple(self.warnings),
        )

    def _build_predictions(self, model: Any) -> Predictions:
        labels, linkage = np.array(self._labels), getattr(model, "linkage", None)
        is_online = self._task.kind == "online"
        return Predictions(
            checkpoints=[position.checkpoint for position in self._scores],
            labels=labels.astype(np.min_scalar_type(-2 - int(labels.max(initial=0)))),
            names=list(self._category_numbers) or None,
            named=bool(model.named),
            linkage=None if linkage is None else np.asarray(linkage),
            leaves=None if linkage is None else list(model.leaves),
            word_scores=compute_word_scores(model, self._dataset.training_data) if is_online else {},
        )


def run_probe(
    task: Task, probe_index: int, context: EvaluationContext, position: Position
) -> list[tuple[Any, ...]]:
    """Return rows for `build_probe_table`. A result that is text has the value NaN."""
    probe = task.probes[probe_index]
    return [
        (*position, probe_index, probe.name, metric, category)
        + ((nan, value) if isinstance(value, str) else (value, ""))
        for metric, category, value in probe.compute_scores(context)
    ]


def build_probe_table(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*Position._fields, "probe_index", "probe", *Score._fields, "text"])
