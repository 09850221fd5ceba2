"""What the seed set teaches: its categories, counted by context, by word class and by ending.

A context is the neighbor on one side. Its own counts back off to those of its category once it is in the
seed set, so contexts generalize from words to categories as the seed set grows. Each stored pair counts once.
All counts are integers that `rebuild_counts` derives from the table.
"""

from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.model import UNCATEGORISED
from learnersim.core.words import ENDING_CODES
from learnersim.jit import as_int64, compile_subroutine, compile_without_allocation
from learnersim.memory.bigram_table import PAIRS, WORDS, BigramTable
from learnersim.memory.hash_index import MISSING

# A word's payload: its category in the seed set plus 1 (0 if none), the number of updates of its belief,
# its belief, and the seed words that it is the left neighbor of, then the right, by category.
MEMBERSHIP, UPDATE_COUNT, BELIEF = range(3)
BOUNDARY_ROW, TOTAL_ROW = -2, -1
SMOOTHING = 3.0  # pseudo-counts of the next, more general distribution


class SeedCounts(NamedTuple):
    by_context: Ints  # [side, the neighbor's MEMBERSHIP | BOUNDARY_ROW | TOTAL_ROW, category]
    by_class: Ints  # [class | TOTAL_ROW, category]
    by_ending: Ints  # [ending, category]


def get_payload_width(category_count: int) -> int:
    return BELIEF + 3 * category_count


def create_seed_counts(class_count: int, category_count: int) -> SeedCounts:
    shapes = (2, category_count + 3), (class_count + 1,), (ENDING_CODES,)
    return SeedCounts(*(np.zeros((*shape, category_count), np.int32) for shape in shapes))


@compile_subroutine
def get_seed_category(payload: Floats, slot: int) -> int:
    """Return a word's category in the seed set, or UNCATEGORISED."""
    return int(payload[slot, MEMBERSHIP]) - 1


@compile_subroutine
def count_pair(counts: SeedCounts, payload: Floats, ends: Ints, sign: int) -> None:
    """Add a pair of word slots to the counts, or with `sign` -1 subtract it."""
    for side in range(2):
        neighbor, category = ends[side], get_seed_category(payload, ends[1 - side])
        if category != UNCATEGORISED:
            payload[neighbor, BELIEF + (1 + side) * counts.by_class.shape[1] + category] += sign
            row = int(payload[neighbor, MEMBERSHIP]) if neighbor else BOUNDARY_ROW
            counts.by_context[side, row, category] += sign
            counts.by_context[side, TOTAL_ROW, category] += sign


@compile_subroutine
def count_word(counts: SeedCounts, memory: BigramTable, slot: int, sign: int) -> None:
    """Add a word's class and ending to the counts, or with `sign` -1 subtract them."""
    word, category = memory.words[slot], get_seed_category(memory.payload, slot)
    if category != UNCATEGORISED:
        counts.by_class[word["category"], category] += sign
        counts.by_class[TOTAL_ROW, category] += sign
        counts.by_ending[word["id"] % ENDING_CODES, category] += sign


@compile_subroutine
def set_seed_category(counts: SeedCounts, memory: BigramTable, slot: int, category: int) -> None:
    """Add a word to the seed set, move it to another category, or with UNCATEGORISED remove it."""
    for sign in range(-1, 2, 2):
        count_word(counts, memory, slot, sign)
        for end in range(2):
            link = memory.words[slot]["head"][end]
            while link != MISSING:
                pair = memory.pairs[link]
                if end == 0 or pair["word"][0] != slot:  # a pair with itself is in both lists
                    count_pair(counts, memory.payload, pair["word"], sign)
                link = pair["next"][end]
        memory.payload[slot, MEMBERSHIP] = category + 1


@compile_without_allocation
def _count_table(counts: SeedCounts, memory: BigramTable) -> None:
    for slot in range(1, memory.counters[WORDS]):
        count_word(counts, memory, slot, as_int64(1))
    for slot in range(memory.counters[PAIRS]):
        count_pair(counts, memory.payload, memory.pairs[slot]["word"], as_int64(1))


def rebuild_counts(counts: SeedCounts, memory: BigramTable) -> None:
    for table in (*counts, memory.payload[: memory.counters[WORDS], BELIEF + counts.by_class.shape[1] :]):
        table[...] = 0
    _count_table(counts, memory)


@compile_without_allocation
def add_context_weights(
    counts: SeedCounts, payload: Floats, neighbor: int, side: int, weight: float, scores: Floats
) -> None:
    """Add to `scores` `weight` times log p(category | neighbor) / p(category). `side` 0 is the left."""
    category_count = len(scores)
    row, start = (
        int(payload[neighbor, MEMBERSHIP]) if neighbor else BOUNDARY_ROW,
        BELIEF + (1 + side) * category_count,
    )
    word_total, row_total, total = SMOOTHING, SMOOTHING, 0.0
    for category in range(category_count):
        word_total += payload[neighbor, start + category]
        row_total += counts.by_context[side, row, category]
        total += counts.by_context[side, TOTAL_ROW, category] + 0.5
    row_scale, word_scale = total / row_total, total / word_total
    prior_ratio = SMOOTHING / row_total
    for category in range(category_count):  # each ratio is a probability over the marginal one
        inverse_count = 1 / (counts.by_context[side, TOTAL_ROW, category] + 0.5)
        row_ratio = counts.by_context[side, row, category] * row_scale * inverse_count + prior_ratio
        ratio = payload[neighbor, start + category] * word_scale * inverse_count
        scores[category] += weight * np.log(np.float32(ratio + SMOOTHING / word_total * row_ratio + 0.02))
