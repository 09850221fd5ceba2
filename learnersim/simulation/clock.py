"""The developmental clock. Time is the child's age in months or, without ages, the token count."""

from dataclasses import dataclass
from enum import IntEnum
from math import inf
from typing import Any

import numpy as np
import simpy

from learnersim.core.arrays import Floats
from learnersim.core.errors import LearnersimError
from learnersim.core.utterance_batch import UtteranceBatch

# The duration of one utterance. A power of two keeps every sum of times exact.
TICK = 2.0**-32


class EventPriority(IntEnum):
    """The order of simultaneous events. All follow the utterances up to that time."""

    GROWTH = -3
    SEED_WORDS = -2
    SLEEP = -1
    PLUGIN = 1  # SimPy's default priority for a timeout
    CHECKPOINT = 2
    PROBE = 3
    CAREGIVER = 4


class ScheduledEvent(simpy.Timeout):
    """A timeout at an absolute `time`, ordered by `priority` among simultaneous events."""

    def __init__(self, clock: Clock, time: float, priority: EventPriority) -> None:
        self.priority = simpy.events.EventPriority(priority)
        super().__init__(clock, max(0.0, time - clock.now))


class Clock(simpy.Environment):
    """A SimPy environment that applies the priority of a ScheduledEvent."""

    def schedule(
        self, event: simpy.Event, priority: simpy.events.EventPriority = simpy.events.NORMAL, delay: float = 0
    ) -> None:
        super().schedule(event, event.priority if isinstance(event, ScheduledEvent) else priority, delay)


@dataclass
class AgentProgress:
    """The clock's state and the amount of input so far."""

    time: float | None = None  # None before the first utterance
    has_ages: bool = False
    utterance_count: int = 0
    token_count: int = 0


def round_to_tick(months: Any) -> Any:
    return np.round(np.divide(months, TICK)) * TICK


def create_missing_ages_error(setting: str, input_name: str = "this speech") -> LearnersimError:
    return LearnersimError(f"{setting} needs the child's ages, and {input_name} has none.")


class Timeline:
    """The time of each of `utterances`, which follow the input that `progress` counts."""

    def __init__(self, utterances: UtteranceBatch, progress: AgentProgress | None = None) -> None:
        progress = progress or AgentProgress()
        stated_ages = utterances.ages[~np.isnan(utterances.ages)]
        self.is_initial = progress.time is None
        if progress.time is None:
            self.has_ages = bool(len(stated_ages))
            self.start = float(round_to_tick(stated_ages[0])) if self.has_ages else 0.0
        else:
            self.has_ages, self.start = progress.has_ages, progress.time
        self.token_offset = progress.token_count
        self.token_counts = progress.token_count + utterances.offsets[1:]
        #: Each utterance's age, made non-decreasing, with missing ages filled from the previous one.
        self.ages: Floats = np.fmax.accumulate(np.fmax(round_to_tick(utterances.ages), self.start))
        if self.has_ages:
            ticks = np.arange(len(utterances)) * TICK
            self.times = np.maximum.accumulate(self.ages - ticks) + ticks + TICK
        else:
            self.times = self.token_counts.astype(float)
        self.end = float(self.times[-1])

    def get_time_at_age(self, months: float) -> float:
        if not self.has_ages:
            raise create_missing_ages_error("An event at a set age")
        return float(round_to_tick(months))

    def get_time_after_words(self, word_count: float) -> float:
        """Return the time of the utterance that reaches `word_count`; -inf or inf if it is out of range."""
        if word_count <= self.token_offset:
            return -inf
        index = np.searchsorted(self.token_counts, word_count)
        return float(self.times[index]) if index < len(self.times) else inf

    def list_times_before(self) -> Floats:
        """Return a time per utterance that follows all earlier utterances and the events between them."""
        return self.times - (TICK if self.has_ages else 0.5)

    def contains_age(self, months: float) -> bool:
        """Return whether the child reaches this age after the first utterance and before the last."""
        return self.start < self.get_time_at_age(months) <= self.end

    def count_utterances(self, time: float) -> int:
        """Return the number of utterances up to and including `time`."""
        return int(np.searchsorted(self.times, time, "right"))
