"""The state of `hmm`: counts of state pairs per sentence type, and a second state for ambiguous words.

A word's or a pair's `category` field holds a hidden state. `categories` groups the states for output.
"""

from typing import NamedTuple

from learnersim.core.arrays import Floats, Ints
from learnersim.core.sentence_types import SENTENCE_TYPES
from learnersim.jit import as_int64, compile_subroutine
from learnersim.kernels.exchange import ClassPairs
from learnersim.learners.online_exchange import ExchangeState, get_weight

TYPE_COUNT = len(SENTENCE_TYPES)
POOLED = TYPE_COUNT  # the index of the table that sums the sentence types
# Columns of a word's payload. If SHARE is above 0, the word has a CANDIDATE second state, which it uses once
# CONFIRMED. The other columns are moments of the evidence for it from its tokens' left and right neighbours.
CANDIDATE, SHARE, CONFIRMED, TOKENS, LEFT_SUM, RIGHT_SUM, LEFT_SQUARES, RIGHT_SQUARES, PRODUCTS = range(9)
PAYLOAD_WIDTH = PRODUCTS + 1


class HmmState(NamedTuple):
    exchange: ExchangeState  # its `table` is a view of the POOLED arrays
    counts: Ints  # [table, side, c, k], as in ClassPairs; a cache
    totals: Ints  # [table, side, k]; a cache
    neighbours: Ints  # [table, side, c], of the word being moved
    loops: Ints  # [table]: that word's pairs with itself
    scratch: Floats  # [4, 2 * (K + 1)]
    categories: Ints  # [k]: each state's category
    transition_weight: float  # of p(next state, type | state) in the objective; 0 if it is off
    emission_weight: float  # of p(type | state)
    ambiguity: float


@compile_subroutine
def get_table(state: HmmState, index: int) -> ClassPairs:
    pooled = state.exchange.table
    return ClassPairs(
        state.counts[index], state.totals[index], state.neighbours[index], pooled.gains, pooled.x_log_x
    )


@compile_subroutine
def get_type_count(state: HmmState, slot: int, sentence_type: int) -> int:
    """Return a pair's count in one sentence type. If types are off, type 0 has the whole count."""
    pair = state.exchange.memory.pairs[slot]
    if state.transition_weight or state.emission_weight:
        return as_int64(pair["by_type"][sentence_type])
    return as_int64(pair["count"]) if sentence_type == 0 else 0


@compile_subroutine
def add_type_weight(state: HmmState, slot: int, sentence_type: int, weight: int) -> None:
    pair = state.exchange.memory.pairs[slot]
    first, second = pair["category"][0], pair["category"][1]
    pair["weight"] += weight
    for index in (sentence_type, int(POOLED)):
        state.counts[index, 0, first, second] += weight
        state.counts[index, 1, second, first] += weight
        state.totals[index, 0, second] += weight
        state.totals[index, 1, first] += weight


@compile_subroutine
def count_pair(state: HmmState, slot: int, sign: int) -> None:
    """Add a stored pair to the tables under the states of its ends, or with sign -1 remove it."""
    for sentence_type in range(TYPE_COUNT):
        count = get_type_count(state, slot, sentence_type)
        if count:
            add_type_weight(state, slot, sentence_type, sign * get_weight(state.exchange, count))
