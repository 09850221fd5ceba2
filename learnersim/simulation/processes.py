"""The developmental processes that act on an agent's learners. Each is a SimPy process.

Time is the child's age in months. Each utterance of a recording takes one tick after the recording's age,
and a recording without an age follows the one before it. If a corpus has no ages, time is the number of
words heard, and a process that needs ages is refused. Every process is off until a scenario sets it.
`--vary sleep=false,true` switches one off and on; so too for `growth` and `seeding`.

- `growth`. Keys: `start`; `ages = [from, to]` or `words`; `steps` (10). What it does: The budget rises from
  `start` to `budget` in equal steps.
- `shares`. Keys: `"equal"`, or a weight per learner. What it does: `budget` and `growth.start` are totals,
  divided among the learners.
- `sleep`. Keys: `forget` (0), `consolidate` (true), `words`. What it does: Between two recorded ages, or
  after every `words`, each learner loses a share of its traces by its forgetting rule, and then reorganises
  the rest.
- `seeding`. Keys: `count`, `wrong` (0), `ages`. What it does: Draws `count` of a model's seed words, the
  categories taking turns, and gives the share `wrong` another category. `ages` is a table with `word` and
  `age_months`: a word arrives at its earliest age there, and never if it is not listed. Batch models and
  baselines get the words known at their checkpoint.
- `attention`. Keys: `miss`, `mishear`. What it does: The chance of missing an utterance, and of taking a
  word for a random one heard earlier.
- `shuffle`. Keys: `true`. What it does: The utterances come in random order, while the ages run on.
- `[[changes]]`. Keys: `age` or `words`; `speakers`, `paths`. What it does: From then on the child hears
  other speakers of its own corpus, or the first child's input in `paths`, with ages shifted to start at the
  change. The held-out sample covers every period.
- `[[probes]]`. Keys: `name`, `ages`, and the probe's settings. What it does: A probe of each learner and
  batch model at those ages, by default at the batch checkpoints.

`attention`, `shuffle` and `changes` shape what the caregiver says, so batch models get the same speech. The
held-out sample is never misheard. Each use of chance has a random stream of its own: adding a learner, a
checkpoint or a probe changes no other number, unless the learners share a budget.

Events at one instant happen in this order:

1. the speech up to that instant;
2. the budget's growth;
3. seed words;
4. sleep;
5. your own processes;
6. the checkpoint;
7. probes.

So an event at 24 months comes before a recording made at exactly 24 months.
"""

import pickle
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from inspect import getclosurevars, isfunction, isgeneratorfunction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import simpy

from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.params import MIN_BUDGET
from learnersim.plugins import loader
from learnersim.plugins.identity import build_identity
from learnersim.simulation.clock import EventPriority, ScheduledEvent
from learnersim.simulation.seeding import build_seed_schedule, get_seed_words_at

if TYPE_CHECKING:
    from learnersim.simulation.agent import Agent

type Events = Generator[simpy.Event]


def grow_budget(agent: Agent) -> Events:
    if not (growth := agent.development.growth):
        return
    fractions = np.arange(1, growth.steps + 1) / growth.steps
    if growth.ages:
        first, last = growth.ages
        times = [agent.timeline.get_time_at_age(first + (last - first) * fraction) for fraction in fractions]
    else:
        times = [agent.timeline.get_time_after_words(round((growth.words or 0) * f)) for f in fractions]
    for event in _schedule_events(agent, times, EventPriority.GROWTH, include_start=True):
        yield event
        step_count = sum(time <= agent.clock.now for time in times)
        for model in agent.models:
            if model.budget is not None:
                start = max(MIN_BUDGET, int(growth.start * model.share))
                agent.learners[model.label].resize(
                    start + (model.budget - start) * step_count // growth.steps
                )


def deliver_seed_words(agent: Agent) -> Events:
    seeded_models = [model for model in agent.models if model.seed_words and agent.development.seeding]
    schedules = [build_seed_schedule(model.seed_words, agent.development) for model in seeded_models]
    times = [time for schedule in schedules for time, _ in schedule.values()]
    for event in _schedule_events(agent, times, EventPriority.SEED_WORDS, include_start=True):
        yield event
        for model in seeded_models:
            active_seed_words = get_seed_words_at(agent.clock.now, model.seed_words, agent.development)
            if active_seed_words != agent.learners[model.label].seed_words:
                agent.learners[model.label].know(active_seed_words)


def apply_sleep(agent: Agent) -> Events:
    if not (sleep := agent.development.sleep):
        return
    timeline = agent.timeline
    if sleep.words:
        periods = np.append(timeline.token_offset, timeline.token_counts) // sleep.words
        times = timeline.times[np.diff(periods) > 0]
    else:
        times = np.unique(timeline.ages)
    for event in _schedule_events(agent, times.tolist(), EventPriority.SLEEP):
        yield event
        for learner in agent.learners.values():
            learner.sleep(sleep.forget, sleep.consolidate)


def _schedule_events(
    agent: Agent, times: Iterable[float], priority: EventPriority, include_start: bool = False
) -> Events:
    """Yield an event for each of `times` within the timeline, so that a resumed agent repeats none."""
    timeline = agent.timeline
    if include_start and timeline.is_initial:
        yield ScheduledEvent(agent.clock, timeline.start, priority)
    for time in sorted(set(times)):
        if timeline.start < time <= timeline.end:
            yield ScheduledEvent(agent.clock, time, priority)


PROCESSES = (grow_budget, deliver_seed_words, apply_sleep)


@dataclass(frozen=True)
class PluginProcess:
    """A user's process, which is pickled by value for workers that cannot read its file."""

    function: Any
    identity: tuple[Any, ...]  # its name, a checksum of its code, and its closure's values

    def __reduce__(self) -> tuple[Any, ...]:
        return _deserialize_process, (loader.serialize_object(self.function), self.identity)


def load_process(function: Any) -> PluginProcess:
    """Return the process for a generator function, or for the address "file.py:function"."""
    if isinstance(function, str):
        file, _, name = function.rpartition(":")
        if not file.endswith(".py"):
            raise LearnersimError(f'processes: expected "file.py:function"; got {function!r}.')
        if not hasattr(module := loader.execute_file(Path(file)), name):
            raise InputError(file, f"it defines no function named {name!r}")
        function = getattr(module, name)
    if not isgeneratorfunction(function) or not isfunction(function):
        raise LearnersimError(
            f"processes: expected a generator function that yields events; got {function!r}."
        )
    bound_values = build_identity([getclosurevars(function).nonlocals, function.__defaults__])
    return PluginProcess(function, (function.__qualname__, loader.compute_checksum(function), bound_values))


def _deserialize_process(payload: bytes, identity: tuple[Any, ...]) -> PluginProcess:
    return PluginProcess(pickle.loads(payload), identity)
