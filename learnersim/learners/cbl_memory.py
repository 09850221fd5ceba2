"""The memory of the chunk-based learner, and its compiled learning loop.

A cell is (0, 0, unit) or (0, left unit, right unit). A unit is a word or a chunk; a chunk of one word has
that word's id, so one trace holds its counts as a word and as a chunk.
"""

from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.jit import as_int64, compile_subroutine, compile_without_allocation
from learnersim.learners.sequence_learner import HASH_MULTIPLIER
from learnersim.memory.bigram_table import BOUNDARY_ID
from learnersim.memory.count_table import (
    LIMIT,
    SIZE,
    CountArrays,
    add_count,
    advance_clock,
    evict_cell,
    find_cell,
    select_victim,
)
from learnersim.memory.hash_index import MISSING

# The columns of ChunkMemory.fields. PROBABILITY is a word pair's term of the mean, or 0 if it has none.
WORD_COUNT, CHUNK_COUNT, JOIN_COUNT, PROBABILITY = range(4)
FIELD_COUNT = 4
NO_UNIT = 0
CELLS_PER_TOKEN = 4
MIN_JOIN_COUNT = 2  # from which a pair is joined whatever its probability
TOLERANCE = 1e-12  # for the rounding error of the running sum, when a probability equals the mean


class ChunkMemory(NamedTuple):
    cells: CountArrays
    fields: Floats  # [slot, column]
    mean_terms: Floats  # the sum and the number of the non-zero PROBABILITY fields


@compile_subroutine
def extend_chunk_id(chunk_id: int, word_id: int) -> int:
    """Return the id of a chunk with one more word. The mask makes Python's integers agree with int64."""
    return (chunk_id * HASH_MULTIPLIER + word_id) & (2**62 - 1)


@compile_without_allocation
def get_field(cells: CountArrays, fields: Floats, left: int, right: int, column: int) -> float:
    slot = find_cell(cells, as_int64(0), left, right)
    return 0.0 if slot == MISSING else fields[slot, column]


@compile_subroutine
def _set_probability(memory: ChunkMemory, slot: int, probability: float) -> None:
    previous = memory.fields[slot, PROBABILITY]
    memory.mean_terms[0] += probability - previous
    memory.mean_terms[1] += np.sign(probability) - np.sign(previous)
    memory.fields[slot, PROBABILITY] = probability


@compile_without_allocation
def shrink_memory(memory: ChunkMemory, limit: int) -> None:
    """Evict until at most `limit` traces are left."""
    cells, fields = memory.cells, memory.fields
    while cells.meta[SIZE] > limit:
        slot = select_victim(cells)
        _set_probability(memory, slot, 0.0)
        evict_cell(cells, slot)
        for column in range(FIELD_COUNT):  # as the last cell has moved into `slot`
            fields[slot, column] = fields[cells.meta[SIZE], column]
            fields[cells.meta[SIZE], column] = 0


@compile_subroutine
def _increment_field(memory: ChunkMemory, left: int, right: int, column: int) -> int:
    cells, fields, zero = memory.cells, memory.fields, as_int64(0)
    if find_cell(cells, zero, left, right) == MISSING:
        shrink_memory(memory, cells.meta[LIMIT] - 1)
    slot = add_count(cells, zero, left, right, 1.0)
    fields[slot, column] += 1
    cells.weights[slot] = max(fields[slot, WORD_COUNT], fields[slot, CHUNK_COUNT])
    return slot


@compile_subroutine
def _decide_join(memory: ChunkMemory, previous: int, word: int, word_count: float) -> bool:
    """Count a word pair, and return whether it continues a chunk."""
    slot = _increment_field(memory, previous, word, WORD_COUNT)
    # A pair's count can exceed its word's after an eviction.
    probability = min(memory.fields[slot, WORD_COUNT] / word_count, 1.0)
    if word_count > 1:
        _set_probability(memory, slot, probability)
    if probability >= memory.mean_terms[0] / max(memory.mean_terms[1], 1.0) - TOLERANCE:
        memory.fields[slot, JOIN_COUNT] += 1
        return True
    return memory.fields[slot, JOIN_COUNT] >= MIN_JOIN_COUNT


@compile_without_allocation
def learn_chunks(memory: ChunkMemory, ids: Ints, offsets: Ints) -> None:
    """Cut each utterance into chunks, and count its words, chunks and their pairs."""
    for utterance in range(len(offsets) - 1):
        start, stop = offsets[utterance], offsets[utterance + 1]
        previous_chunk, chunk = as_int64(BOUNDARY_ID), ids[start]
        for position in range(start, stop + 1):
            if position < stop:
                advance_clock(memory.cells)
                word = ids[position]
                word_count = memory.fields[_increment_field(memory, NO_UNIT, word, WORD_COUNT), WORD_COUNT]
                if position == start:
                    continue
                if _decide_join(memory, ids[position - 1], word, word_count):
                    chunk = extend_chunk_id(chunk, word)
                    continue
            _increment_field(memory, NO_UNIT, chunk, CHUNK_COUNT)
            _increment_field(memory, previous_chunk, chunk, CHUNK_COUNT)
            previous_chunk, chunk = chunk, ids[min(position, stop - 1)]
