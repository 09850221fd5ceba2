"""The points in a child's input at which models are scored.

| TOML | Command line | Checkpoints |
|---|---|---|
| `checkpoints = 12` | `--set checkpoints=12` | Twelve. |
| `checkpoints.words = [1000, 5000]` | `--set checkpoints.words=1000,5000` | After these numbers of words. |
| `checkpoints.ages = [24, 30]` | `--set checkpoints.ages=24,30` | At these ages in months. |

The end of the input is always a checkpoint too. In Python, write `checkpoints={"words": [1000, 5000]}`. A
bare list, such as `checkpoints = [24, 30]`, means ages if its largest value is at most 72, and word counts
if it is at least 500. Any other bare list is refused.
"""

from dataclasses import dataclass

import numpy as np

from learnersim.config.schema import CheckpointConfig
from learnersim.core.arrays import Floats, Ints
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.simulation.clock import Timeline


@dataclass(frozen=True)
class Checkpoints:
    """Each array has one element per checkpoint. The last checkpoint is the end of the input."""

    utterance_counts: Ints  # strictly increasing
    times: Floats
    ages: Floats

    def __len__(self) -> int:
        return len(self.times)

    def select_evenly(self, count: int) -> tuple[int, ...]:
        """Return the indices of at most `count` evenly spaced checkpoints, including the last."""
        return tuple(np.unique((len(self) * np.arange(1, count + 1) - 1) // count).tolist())


def build_checkpoints(
    utterances: UtteranceBatch, config: int | CheckpointConfig, pretraining_count: int = 0
) -> Checkpoints:
    """Omit a listed age or word count that is out of range, or that adds no input to the previous one.

    Of a number of checkpoints, the first follows any pretraining, and the others cover the remaining input.
    """
    timeline = Timeline(utterances)
    if isinstance(config, int):
        if pretraining_count and config > 1:
            counts = compute_checkpoint_indices(utterances[pretraining_count:], config - 1)
            counts = pretraining_count + np.append(0, counts)
        else:
            counts = compute_checkpoint_indices(utterances, config)
        return Checkpoints(counts, timeline.times[counts - 1], utterances.ages[counts - 1])
    if config.ages:
        ages = [age for age in config.ages if timeline.contains_age(age)]
        times = [*map(timeline.get_time_at_age, ages), timeline.end]
    else:
        times = [*map(timeline.get_time_after_words, config.words or ()), timeline.end]
        times = np.minimum(times, timeline.end).tolist()
    counts, indices = np.unique(list(map(timeline.count_utterances, times)), return_index=True)
    checkpoint_ages = (
        np.append(ages, utterances.ages[-1])[indices] if config.ages else utterances.ages[counts - 1]
    )
    return Checkpoints(counts, np.array(times)[indices], checkpoint_ages)


def compute_checkpoint_indices(utterances: UtteranceBatch, count: int) -> Ints:
    """Return each checkpoint's utterance count. The spacing is quadratic, as learning is fastest early."""
    count = min(count, len(utterances))
    steps = np.arange(1, count + 1)
    indices = np.searchsorted(utterances.offsets, len(utterances.token_indices) * steps**2 / count**2)
    return np.clip(np.maximum.accumulate(indices - steps), 0, len(utterances) - count) + steps
