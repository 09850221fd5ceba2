"""The execution of one task, in the current process."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from math import nan
from operator import call
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from learnersim.config.models import ModelConfig
from learnersim.core.errors import LearnersimError
from learnersim.core.model import Model
from learnersim.core.utterance_batch import MAX_CACHED_TOKENS, UtteranceBatch
from learnersim.evaluate.context import EvaluationContext
from learnersim.evaluate.scoring import Scorer
from learnersim.experiment.prediction_plan import needs_later_speech
from learnersim.experiment.recorder import Position, Recorder, build_probe_table, run_probe
from learnersim.experiment.task import ModelResult, Task, TaskResult
from learnersim.simulation.agent import Agent
from learnersim.simulation.clock import EventPriority, ScheduledEvent, Timeline
from learnersim.simulation.controls import scramble_tokens
from learnersim.simulation.dataset import Dataset
from learnersim.simulation.processes import Events
from learnersim.simulation.seeding import get_seed_words_at

_call_cached = lru_cache(8)(call)


class Measurement(NamedTuple):
    """A checkpoint, a probe or a step of progressive validation, with its time."""

    time: float
    position: Position
    probe_index: int | None = None  # None unless it is a probe
    is_progressive: bool = False

    def record_model(self, recorder: Recorder, model: Model[Any]) -> None:
        if self.is_progressive:
            recorder.record_utterance(model, self.position.utterances)
        elif self.probe_index is None:
            recorder.record_checkpoint(model, self.position)
        else:
            recorder.record_probe(self.probe_index, model, self.position)


def run_task(task: Task, dataset: Dataset) -> TaskResult:
    """Return an exception as a result too, so that the other tasks continue."""
    try:
        for config in task.models:
            config.build_model()  # imports the model's libraries, so that the thread limit applies to them
        # The number of threads in a matrix product can change its last digits.
        with threadpool_limits(1):
            return TaskResult(tuple(_run_models(task, dataset)))
    except Exception as error:
        # A compiled function wraps a KeyboardInterrupt in another exception.
        if isinstance(_get_root_cause(error), KeyboardInterrupt):
            raise KeyboardInterrupt from None
        return TaskResult.from_exception(error)


def _run_models(task: Task, dataset: Dataset) -> list[ModelResult]:
    match task.kind, task.control:
        case "child", _:
            return _run_child_task(task, dataset)
        case "online", "untrained":
            return _run_untrained_task(task, dataset)
        case "online", _:
            return _run_online_task(task, dataset)
    return _run_batch_task(task, dataset)


def _get_root_cause(error: BaseException) -> BaseException:
    cause = error.__cause__ or error.__context__
    return _get_root_cause(cause) if cause else error


def _run_online_task(task: Task, dataset: Dataset) -> list[ModelResult]:
    agent = Agent.from_models(task.models, task.development)
    recorded_learners = list(zip(_create_recorders(task, dataset), agent.learners.values(), strict=True))

    def measure_learners(measurements: list[Measurement], agent: Agent) -> Events:
        for measurement in measurements:
            priority = EventPriority.CHECKPOINT if measurement.probe_index is None else EventPriority.PROBE
            yield ScheduledEvent(agent.clock, measurement.time, priority)
            for recorder, learner in recorded_learners:
                measurement.record_model(recorder, learner)

    processes = [process.function for process in task.processes]
    processes.append(partial(measure_learners, _schedule_measurements(task, dataset)))
    agent.hear_all(_get_training_data(task, dataset), processes)
    return [recorder.build_result(learner) for recorder, learner in recorded_learners]


def _run_untrained_task(task: Task, dataset: Dataset) -> list[ModelResult]:
    """The learner changes only when seed words become active, so only then is it scored again."""
    (config,), (recorder,) = task.models, _create_recorders(task, dataset)
    learner, is_scored = config.build_model(), False
    for measurement in _schedule_measurements(task, dataset):
        seed_words = get_seed_words_at(measurement.time, config.seed_words, task.development)
        if seed_words != learner.seed_words:
            learner.know(seed_words)
            is_scored = False
        is_checkpoint = measurement.probe_index is None and not measurement.is_progressive
        # A plugin metric may read the input so far or the age, which do change.
        if is_checkpoint and is_scored and not task.metrics and not task.progressive_interval:
            recorder.repeat_checkpoint(measurement.position)
        else:
            measurement.record_model(recorder, learner)
            is_scored |= is_checkpoint
    return [recorder.build_result(learner)]


def _run_batch_task(task: Task, dataset: Dataset) -> list[ModelResult]:
    """Fit a new model on the input up to each time at which there is a measurement."""
    (config,), (recorder,) = task.models, _create_recorders(task, dataset)
    training_data = _get_training_data(task, dataset)
    measurements_by_time = defaultdict(list)
    for measurement in _schedule_measurements(task, dataset):
        measurements_by_time[measurement.time].append(measurement)
    for time, measurements in measurements_by_time.items():
        position = measurements[0].position
        is_complete = position.utterances == len(training_data)
        seed_words = get_seed_words_at(time, config.seed_words, task.development)
        try:
            model = _fit_model(
                config,
                training_data
                if is_complete
                else _derive_batch(_slice_prefix, training_data, position.utterances),
                seed_words,
            )
        except LearnersimError as error:
            if is_complete:
                raise
            recorder.warnings.append(f"has no fit at some early checkpoints: {error}")
            continue
        for measurement in measurements:
            measurement.record_model(recorder, model)
    return [recorder.build_result(model)]


def _run_child_task(task: Task, dataset: Dataset) -> list[ModelResult]:
    """Run the probes that involve no model on the child's own speech up to each age."""
    rows: list[tuple[Any, ...]] = []
    warnings = []
    for probe_index, probe in enumerate(task.probes):
        row_count = len(rows)
        for age in np.unique(probe.ages or dataset.checkpoints.ages[list(task.batch_checkpoints)]).tolist():
            if corpus := dataset.get_child_corpus_until(age):
                context = EvaluationContext(
                    None,
                    None,
                    age_months=age,
                    seed=task.seed,
                    child_corpus=corpus,
                    language=dataset.pack_source,
                )
                position = Position(-1, len(corpus), len(corpus.utterances.token_indices), age)
                rows += run_probe(task, probe_index, context, position)
        if len(rows) == row_count:
            warnings.append(f"has no speech that the {probe.name} probe can measure.")
    return [ModelResult(pd.DataFrame(), pd.DataFrame(), build_probe_table(rows), warnings=tuple(warnings))]


def _create_recorders(task: Task, dataset: Dataset) -> list[Recorder]:
    scorer = Scorer(dataset.test_set, dataset.training_data)
    return [Recorder(config, task, dataset, scorer) for config in task.models]


def _get_training_data(task: Task, dataset: Dataset) -> UtteranceBatch:
    if task.control != "scrambled":
        return dataset.training_data
    return _derive_batch(scramble_tokens, dataset.training_data, task.seed, dataset.pretraining_count)


def _slice_prefix(utterances: UtteranceBatch, utterance_count: int) -> UtteranceBatch:
    return utterances[:utterance_count]


def _derive_batch(
    function: Callable[..., UtteranceBatch], source: UtteranceBatch, *args: int
) -> UtteranceBatch:
    """Return `function(source, *args)`. Tasks share the result, and thus the values cached per batch."""
    is_cached = len(source.token_indices) <= MAX_CACHED_TOKENS
    return _call_cached(function, source, *args) if is_cached else function(source, *args)


def _fit_model(config: ModelConfig, utterances: UtteranceBatch, seed_words: dict[str, str]) -> Model[Any]:
    if config.seed_words and not seed_words:
        raise LearnersimError("no seed word is active by then.")
    return config.build_model(**{"seed_words": seed_words} if seed_words else {}).fit(utterances)


def _schedule_measurements(task: Task, dataset: Dataset) -> list[Measurement]:
    """Return the task's measurements in order of time, with a checkpoint before simultaneous probes."""
    checkpoints, timeline = dataset.checkpoints, Timeline(dataset.training_data)

    def create_measurement(time: float, checkpoint: int, age: float) -> Measurement:
        count = timeline.count_utterances(time)
        return Measurement(time, Position(checkpoint, count, int(dataset.training_data.offsets[count]), age))

    times_and_ages = zip(checkpoints.times.tolist(), checkpoints.ages.tolist(), strict=True)
    at_checkpoints = [
        create_measurement(time, index, age) for index, (time, age) in enumerate(times_and_ages)
    ]
    at_batch_checkpoints = [at_checkpoints[index] for index in task.batch_checkpoints]
    scored_checkpoints = at_batch_checkpoints if task.kind == "batch" else at_checkpoints
    measurements = [] if task.has_only_probes else list(scored_checkpoints)
    for probe_index, probe in enumerate(task.probes):
        ages = [age for age in set(probe.ages or ()) if timeline.contains_age(age)]
        at_ages = [create_measurement(timeline.get_time_at_age(age), -1, age) for age in ages]
        is_frequent = probe.spec.at_every_checkpoint and task.kind == "online"
        selected = (
            at_ages if probe.ages is not None else at_checkpoints if is_frequent else at_batch_checkpoints
        )
        last_age = dataset.samples.last_test_age if probe.ages is None and needs_later_speech(probe) else None
        # The last test precedes the child's last recordings, so that they can be its targets.
        if last_age and (time := timeline.get_time_at_age(last_age)) < timeline.end:
            selected = [m for m in selected if m.time < time] + [create_measurement(time, -1, last_age)]
        measurements += [measurement._replace(probe_index=probe_index) for measurement in selected]
    if task.progressive_interval:
        times = timeline.list_times_before()[dataset.pretraining_count :: task.progressive_interval].tolist()
        measurements += [create_measurement(time, -1, nan)._replace(is_progressive=True) for time in times]
    return sorted(measurements, key=lambda measurement: measurement.time)
