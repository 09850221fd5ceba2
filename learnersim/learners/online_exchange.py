"""The compiled steps of the pair learners: store each pair of words, and keep each word in its best class.

A learner with more state writes its own loop like `update_state`. To observe evictions, it calls
`select_trace` and `evict_trace` while `is_full`, before `observe_pair`. An eviction changes slots.
"""

from typing import NamedTuple

from learnersim.core.arrays import Ints
from learnersim.jit import as_int64, compile_subroutine, compile_without_allocation
from learnersim.kernels import exchange
from learnersim.kernels.class_prior import ClassPrior, update_class_prior
from learnersim.kernels.exchange import ClassPairs, move_word, scale_count
from learnersim.memory import bigram_table
from learnersim.memory.bigram_table import (
    BOUNDARY_ID,
    CLOCK,
    PAIRS,
    WORDS,
    BigramTable,
    count_traces,
    hash_pair,
)
from learnersim.memory.hash_index import MISSING, find_slot


class ExchangeState(NamedTuple):
    memory: BigramTable
    table: ClassPairs  # a cache, as is the prior: `rebuild_caches` derives both from `memory`
    prior: ClassPrior
    limit: int
    rule: int
    seed: int
    exponent: float
    weights: Ints  # `scale_count` of each small count
    growth: float


@compile_subroutine
def _add_pair_weight(state: ExchangeState, slot: int, weight: int) -> None:
    words, ends = state.memory.words, state.memory.pairs[slot]["word"]
    first, second = as_int64(words[ends[0]]["category"]), as_int64(words[ends[1]]["category"])
    exchange.add_pair(state.table, first, second, as_int64(weight))


@compile_without_allocation
def rebuild_caches(state: ExchangeState) -> None:
    memory = state.memory
    for slot in range(1, memory.counters[WORDS]):
        update_class_prior(state.prior, memory.words[slot]["id"], memory.words[slot]["category"], 1)
    for slot in range(memory.counters[PAIRS]):
        _add_pair_weight(state, slot, memory.pairs[slot]["weight"])


@compile_subroutine
def is_full(state: ExchangeState, first_id: int, second_id: int) -> bool:
    """Return whether a trace must be evicted before this pair can be stored."""
    memory = state.memory
    free_slots = state.limit - count_traces(memory)
    if free_slots >= 2 or find_slot(memory.pair_index, hash_pair(first_id, second_id)) != MISSING:
        return False
    return free_slots < 1 + (find_slot(memory.word_index, second_id) == MISSING)


@compile_subroutine
def select_trace(state: ExchangeState, first_id: int, second_id: int) -> int:
    """Return the next trace to evict, other than these two words: a pair's slot, or minus a word's."""
    return bigram_table.select_victim(
        state.memory, state.rule, state.seed, state.limit, (first_id, second_id)
    )


@compile_subroutine
def evict_trace(state: ExchangeState, slot: int) -> None:
    if slot >= 0:
        _add_pair_weight(state, slot, -state.memory.pairs[slot]["weight"])
    remove_trace(state, slot)


@compile_subroutine
def remove_trace(state: ExchangeState, slot: int) -> None:
    """Evict a trace without updating `table`."""
    memory = state.memory
    if slot >= 0:
        bigram_table.drop_pair(memory, slot)
    else:
        update_class_prior(state.prior, memory.words[-slot]["id"], memory.words[-slot]["category"], -1)
        bigram_table.drop_word(memory, -slot)


@compile_without_allocation
def shrink_table(state: ExchangeState, limit: int) -> None:
    while count_traces(state.memory) > limit:
        evict_trace(state, select_trace(state, BOUNDARY_ID, BOUNDARY_ID))


@compile_without_allocation
def reassign_all_classes(state: ExchangeState) -> None:
    for slot in range(1, state.memory.counters[WORDS]):
        reassign_class(state, slot)


@compile_subroutine
def reassign_class(state: ExchangeState, slot: int) -> None:
    """Move a word to the class that best fits its stored pairs, which `table.neighbours` then holds."""
    words, pairs, table = state.memory.words, state.memory.pairs, state.table
    word, loops = words[slot], 0
    for side in range(2):
        for c in range(table.neighbours.shape[1]):
            table.neighbours[side, c] = 0
        link = word["head"][1 - side]
        while link != MISSING:
            pair = pairs[link]
            if pair["word"][side] == slot:
                loops = pair["weight"]
            else:
                table.neighbours[side, words[pair["word"][side]]["category"]] += pair["weight"]
            link = pair["next"][1 - side]
    for k in range(len(table.gains)):
        table.gains[k] = 0.0
    word["category"] = move_word(table, state.prior, word["id"], word["category"], loops)


@compile_subroutine
def _insert_pair(state: ExchangeState, first_id: int, second_id: int) -> int:
    memory = state.memory
    is_new = find_slot(memory.word_index, second_id) == MISSING
    while count_traces(memory) + 1 + is_new > state.limit:
        evict_trace(state, select_trace(state, first_id, second_id))
    if is_new:
        bigram_table.add_word(memory, second_id, 0)
        update_class_prior(state.prior, second_id, 0, 1)
    return bigram_table.add_pair(
        memory, find_slot(memory.word_index, first_id), find_slot(memory.word_index, second_id)
    )


@compile_subroutine
def store_pair(state: ExchangeState, first_id: int, second_id: int, sentence_type: int) -> int:
    """Count one occurrence of a pair, whose first word is in memory, and return the pair's slot."""
    memory = state.memory
    memory.counters[CLOCK] += second_id != BOUNDARY_ID
    slot = find_slot(memory.pair_index, hash_pair(first_id, second_id))
    if slot == MISSING:
        slot = _insert_pair(state, first_id, second_id)
    pair = memory.pairs[slot]
    second = memory.words[pair["word"][1]]
    pair["last_used"] = second["last_used"] = memory.counters[CLOCK]
    pair["count"] += 1
    pair["by_type"][sentence_type] += 1
    second["count"] += 1
    return slot


@compile_subroutine
def get_weight(state: ExchangeState, count: int) -> int:
    return (
        state.weights[count] if count < len(state.weights) else scale_count(as_int64(count), state.exponent)
    )


@compile_subroutine
def observe_pair(state: ExchangeState, first_id: int, second_id: int, sentence_type: int) -> int:
    """Call `store_pair`, and update the pair's weight in `table`."""
    slot = store_pair(state, first_id, second_id, sentence_type)
    pair = state.memory.pairs[slot]
    weight = get_weight(state, pair["count"])
    if weight > pair["weight"]:
        _add_pair_weight(state, slot, weight - pair["weight"])
        pair["weight"] = weight
    return slot


@compile_subroutine
def is_due(state: ExchangeState, slot: int, end: int) -> bool:
    """Return whether to reassign a word of the pair just observed; if so, schedule its next update.

    The second word is due when it is new. The first, whose two pairs are both stored, is due by its count.
    """
    word = state.memory.words[state.memory.pairs[slot]["word"][end]]
    if word["id"] == BOUNDARY_ID or end == 1:
        return word["id"] != BOUNDARY_ID and word["count"] == 1
    if word["count"] < word["next_update_count"]:
        return False
    word["next_update_count"] = word["count"] + 1 + int(word["count"] * state.growth)
    return True


@compile_without_allocation
def update_state(state: ExchangeState, ids: Ints, offsets: Ints, sentence_types: Ints) -> None:
    for utterance in range(len(sentence_types)):
        first_id, stop = BOUNDARY_ID, offsets[utterance + 1]
        for position in range(offsets[utterance], stop + 1):
            second_id = ids[position] if position < stop else BOUNDARY_ID
            slot = observe_pair(state, first_id, second_id, sentence_types[utterance])
            for end in range(1, -1, -1):
                if is_due(state, slot, end):
                    reassign_class(state, state.memory.pairs[slot]["word"][end])
            first_id = second_id
