"""A simulated child: learners that receive the same utterances, on one developmental clock."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import simpy

from learnersim.config.models import ModelConfig, resolve_agent_models
from learnersim.config.scenario import AgentConfig
from learnersim.config.schema import DevelopmentConfig
from learnersim.core.errors import LearnersimError
from learnersim.core.languages import Language
from learnersim.core.learner import QUEUE_LENGTH, Learner
from learnersim.core.params import validate_params
from learnersim.core.seed_words import get_stated_language
from learnersim.core.utterance import Utterance, UtteranceLike, as_utterance
from learnersim.core.utterance_batch import UtteranceBatch, UtteranceSource, as_utterance_batch
from learnersim.simulation.clock import (
    AgentProgress,
    Clock,
    EventPriority,
    ScheduledEvent,
    Timeline,
    create_missing_ages_error,
)
from learnersim.simulation.processes import PROCESSES, Events
from learnersim.simulation.snapshot import Snapshot, load_snapshot, save_snapshot

type Process = Callable[[Agent], Events]


class Agent:
    """A simulated child, without scoring.

    Parameters
    ----------
    learners : list, optional
        Names, "file.py:Class" addresses or classes. By default, those of a scenario.
    **settings
        The scenario keys budget, seed, params, shares, growth, sleep and seeding.

    Examples
    --------
    >>> agent = Agent(["frames"], budget=100)
    >>> agent.hear("you see the ball")
    >>> agent
    <Agent: frames; 4 words heard>
    """

    clock: Clock
    timeline: Timeline
    _config: AgentConfig | None = None  # None if the models were resolved elsewhere

    def __init__(self, learners: Any = None, **settings: Any) -> None:
        values = settings if learners is None else {"learners": learners, **settings}
        config = validate_params(AgentConfig, values, "agent")
        self._initialize_state(resolve_agent_models(config), config.get_development_config())
        self._config = config

    @classmethod
    def from_models(cls, models: Sequence[ModelConfig], development: DevelopmentConfig) -> Self:
        """Create an agent from configurations that are already resolved."""
        agent = cls.__new__(cls)
        agent._initialize_state(models, development)
        return agent

    def _initialize_state(self, models: Sequence[ModelConfig], development: DevelopmentConfig) -> None:
        self.models, self.development = list(models), development
        self._learners: dict[str, Learner[Any]] = {model.label: model.build_model() for model in models}
        self._progress = AgentProgress()
        self._queue: list[Utterance] = []
        self._is_running = False

    def __repr__(self) -> str:
        return f"<Agent: {', '.join(self.learners)}; {self.progress.token_count:,} words heard>"

    @property
    def learners(self) -> dict[str, Learner[Any]]:
        """The learners, by name."""
        self._flush_queue()
        return self._learners

    @property
    def progress(self) -> AgentProgress:
        """The time, and the `utterance_count` and `token_count` of the input so far."""
        self._flush_queue()
        return self._progress

    def categorize(self, utterance: UtteranceLike) -> dict[str, list[Any]]:
        """Categorize an utterance, without learning from it.

        Parameters
        ----------
        utterance : str, list of str or Utterance

        Returns
        -------
        dict
            For each learner, a category per word.
        """
        return {label: learner.categorize(utterance) for label, learner in self.learners.items()}

    def hear(self, utterance: UtteranceLike) -> None:
        """Learn from one utterance. Inside a process, it is extra input that does not advance the clock.

        Parameters
        ----------
        utterance : str, list of str or Utterance
        """
        if self._is_running:
            for learner in self._learners.values():
                learner.hear(utterance)
            return
        self._queue.append(as_utterance(utterance))
        if len(self._queue) >= 8 * QUEUE_LENGTH:
            self._flush_queue()

    def _flush_queue(self) -> None:
        if self._queue:
            queue, self._queue = self._queue, []
            self.hear_all(queue)

    def hear_all(self, corpus: UtteranceSource, processes: Sequence[Process] = ()) -> Self:
        """Learn from each utterance in turn, while the developmental processes run.

        Parameters
        ----------
        corpus : Corpus, DataFrame or list of utterances
        processes : list of generator functions
            Each takes the agent and yields SimPy events.

        Returns
        -------
        Agent
            This agent.
        """
        if self._is_running:
            raise LearnersimError("A process cannot call agent.hear_all; call agent.hear for each utterance.")
        progress, utterances = self.progress, as_utterance_batch(corpus)
        if not len(utterances):
            return self
        if progress.time is None:
            self._localize_seed_words(get_stated_language(corpus))
        self.timeline = Timeline(utterances, progress)
        if not self.timeline.has_ages and (settings := self.development.list_age_dependent_settings()):
            raise create_missing_ages_error(settings[0])
        progress.has_ages = self.timeline.has_ages
        self.clock = Clock(self.timeline.start)
        self._is_running = True
        try:
            for process in (*PROCESSES, *processes):
                self.clock.process(process(self))
            self.clock.run(self.clock.process(self._deliver_utterances(utterances)))
        finally:
            self._is_running = False
        return self

    def _localize_seed_words(self, language: Language) -> None:
        """Replace each learner whose default seed words are those of another language."""
        if self._config and language:
            for index, model in enumerate(resolve_agent_models(self._config, language)):
                if model.seed_words != self.models[index].seed_words:
                    self.models[index], self._learners[model.label] = model, model.build_model()

    def _deliver_utterances(self, utterances: UtteranceBatch) -> Events:
        """Run last at each time, and pass all utterances up to the next event as one block."""
        timeline, progress, start = self.timeline, self._progress, 0
        yield ScheduledEvent(self.clock, timeline.start, EventPriority.CAREGIVER)
        while start < len(utterances):
            next_time = min(self.clock.peek(), timeline.end)
            stop = timeline.count_utterances(next_time)
            if stop > start:
                block = utterances if stop - start == len(utterances) else utterances[start:stop]
                for learner in self._learners.values():
                    learner.hear_all(block)
                progress.utterance_count += len(block)
                progress.token_count += len(block.token_indices)
                progress.time, start = float(timeline.times[stop - 1]), stop
            yield ScheduledEvent(self.clock, next_time, EventPriority.CAREGIVER)

    def at(self, *, age: float | None = None, words: int | None = None) -> simpy.Event:
        """Create an event for a process to yield.

        Parameters
        ----------
        age : float, optional
            The event occurs at this age, in months.
        words : int, optional
            The event occurs after the utterance that reaches this word count.

        Returns
        -------
        simpy.Event
        """
        if age is not None and words is None:
            return ScheduledEvent(self.clock, self.timeline.get_time_at_age(age), EventPriority.PLUGIN)
        if words is not None and age is None:
            return ScheduledEvent(self.clock, self.timeline.get_time_after_words(words), EventPriority.PLUGIN)
        raise LearnersimError(f"agent.at takes either age or words; got age={age}, words={words}.")

    def save(self, path: str | Path) -> None:
        """Write a snapshot, from which `Agent.load` resumes exactly.

        Parameters
        ----------
        path : str or Path
        """
        if self._is_running:
            raise LearnersimError(
                "A process cannot call agent.save; call it between calls of agent.hear_all."
            )
        states = [learner.state() for learner in self.learners.values()]
        save_snapshot(Path(path), Snapshot(self.models, self.development, self.progress, states))

    @classmethod
    def load(cls, path: str | Path, own: Sequence[Any] = ()) -> Self:
        """Restore an agent from a snapshot.

        Parameters
        ----------
        path : str or Path
        own : list of classes
            The classes of its plugin learners, since a snapshot contains no code.

        Returns
        -------
        Agent
        """
        snapshot = load_snapshot(Path(path), own)
        agent = cls.from_models(snapshot.models, snapshot.development)
        agent._progress = snapshot.progress
        for learner, state in zip(agent._learners.values(), snapshot.states, strict=True):
            learner.restore(state)
        return agent
