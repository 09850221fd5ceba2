"""The eviction policy: of SAMPLE_SIZE random traces, evict the one with the lowest retention score."""

from math import log

from learnersim.jit import compile_without_allocation
from learnersim.memory.hash_index import mix_hash

RULES = ("weakest", "oldest", "decay", "random")
WEAKEST, OLDEST, DECAY, RANDOM = range(len(RULES))
SAMPLE_SIZE = 8


@compile_without_allocation
def draw_index(seed: int, number: int, size: int) -> int:
    """Return the `number`-th random index below `size`. The counter `number` is the only state."""
    return ((mix_hash(mix_hash(seed) ^ number) >> 32) * size) >> 31


@compile_without_allocation
def compute_retention_score(rule: int, weight: float, age: int, span: int) -> float:
    """Return a trace's retention score; only the order of scores is meaningful.

    `weight` is positive: the count, or a measure that the table supplies. `age` is the number of tokens
    since the last use, and `span` is the budget, which sets the time scale.
    """
    if rule == WEAKEST:
        return weight / (age + span)
    if rule == OLDEST:
        return -float(age)
    if rule == DECAY:
        return log(weight) - age / span
    return 0.0
