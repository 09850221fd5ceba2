"""A bounded table of words and of adjacent word pairs, with each word linked to its pairs.

Both arrays are dense: the last row moves into the slot of an evicted one. Word 0 is the utterance boundary,
which is built in and is not a trace.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.sentence_types import SENTENCE_TYPES
from learnersim.jit import compile_subroutine, compile_without_allocation
from learnersim.memory.eviction import SAMPLE_SIZE, compute_retention_score, draw_index
from learnersim.memory.hash_index import (
    MISSING,
    create_hash_index,
    find_slot,
    insert_key,
    mix_hash,
    remove_key,
)

BOUNDARY_ID = 1
HISTORY_LENGTH = 8
# `last_used` is a value of the CLOCK, which counts words heard. A word's class is reassigned when its count
# reaches `next_update_count`. A pair's `word[end]` is the slot of its first or second word. `head`, `next`
# and `previous` form a linked list of the pairs that have the same word at that end.
WORD = np.dtype(
    [
        ("id", "i8"),
        ("count", "i8"),
        ("last_used", "i8"),
        ("next_update_count", "i8"),
        ("category", "i4"),
        ("head", "i4", 2),
    ],
    align=True,
)
PAIR = np.dtype(
    [
        ("last_used", "i8"),
        ("count", "i4"),
        ("weight", "i4"),
        ("word", "i4", 2),
        ("category", "i2", 2),  # of each end, for a learner whose words have several
        ("history", "i2", HISTORY_LENGTH),  # of such a learner: 1 + each recent class before it, or 0
        ("next", "i4", 2),
        ("previous", "i4", 2),
        ("by_type", "i4", len(SENTENCE_TYPES)),
    ],
    align=True,
)
# The key of each field in a snapshot.
_WORD_KEYS = {
    "id": "word_id",
    "count": "word_count",
    "last_used": "word_last",
    "next_update_count": "word_due",
    "category": "word_category",
}
_PAIR_KEYS = {
    "word": "pair_word",
    "count": "pair_count",
    "last_used": "pair_last",
    "weight": "pair_weight",
    "by_type": "pair_by_type",
}
WORDS, PAIRS, CLOCK, FORGOTTEN, DRAW_COUNT = range(5)


class BigramTable(NamedTuple):
    words: Array
    pairs: Array
    payload: Floats  # float32 [word, column]: a learner's further state; zero for a new word
    word_index: Ints
    pair_index: Ints
    counters: Ints  # indexed by WORDS, PAIRS, CLOCK, FORGOTTEN and DRAW_COUNT


def create_bigram_table(capacity: int, state: Mapping[str, Array], payload_width: int = 0) -> BigramTable:
    """Allocate `capacity` traces, and load `state`, the output of `export_table`."""
    words, pairs = np.zeros(capacity + 1, WORD), np.zeros(capacity, PAIR)
    for rows, keys in ((words, _WORD_KEYS), (pairs, _PAIR_KEYS)):
        for field, key in keys.items():
            rows[field][: len(state[key])] = state[key]
    payload = np.zeros((capacity + 1, payload_width), np.float32)
    if "word_payload" in state:
        payload[: len(state["word_payload"])] = state["word_payload"]
    indexes = create_hash_index(capacity + 1), create_hash_index(capacity)
    memory = BigramTable(words, pairs, payload, *indexes, np.array(state["tally"], np.int64))
    _rebuild_indexes(memory)
    return memory


def export_table(memory: BigramTable) -> dict[str, Array]:
    """Return views of the traces, without the indexes and linked lists."""
    word_count, pair_count = memory.counters[WORDS], memory.counters[PAIRS]
    return {
        "tally": memory.counters,
        **{key: memory.words[field][:word_count] for field, key in _WORD_KEYS.items()},
        **{key: memory.pairs[field][:pair_count] for field, key in _PAIR_KEYS.items()},
        **({"word_payload": memory.payload[:word_count]} if memory.payload.size else {}),
    }


def create_empty_state(boundary_category: int) -> dict[str, Array]:
    words = np.zeros(1, WORD)
    words["id"], words["category"] = BOUNDARY_ID, boundary_category
    counters = np.zeros(DRAW_COUNT + 1, np.int64)
    counters[WORDS] = 1
    index = create_hash_index(0)
    return export_table(BigramTable(words, np.zeros(0, PAIR), np.zeros((1, 0)), index, index, counters))


@compile_subroutine
def count_traces(memory: BigramTable) -> int:
    return memory.counters[WORDS] - 1 + memory.counters[PAIRS]


@compile_subroutine
def hash_pair(first_id: int, second_id: int) -> int:
    return mix_hash(first_id) ^ second_id


@compile_subroutine
def add_word(memory: BigramTable, word_id: int, category: int) -> int:
    slot = memory.counters[WORDS]
    memory.counters[WORDS] += 1
    word = memory.words[slot]
    word["id"], word["category"], word["last_used"] = word_id, category, memory.counters[CLOCK]
    word["count"] = word["next_update_count"] = 0
    word["head"][0] = word["head"][1] = MISSING
    for column in range(memory.payload.shape[1]):
        memory.payload[slot, column] = 0
    insert_key(memory.word_index, word_id, slot)
    return slot


@compile_subroutine
def _get_pair_key(memory: BigramTable, slot: int) -> int:
    ends = memory.pairs[slot]["word"]
    return hash_pair(memory.words[ends[0]]["id"], memory.words[ends[1]]["id"])


@compile_subroutine
def _link_pair(memory: BigramTable, slot: int) -> None:
    pair = memory.pairs[slot]
    for end in range(2):
        head = memory.words[pair["word"][end]]["head"]
        pair["previous"][end], pair["next"][end] = MISSING, head[end]
        if head[end] != MISSING:
            memory.pairs[head[end]]["previous"][end] = slot
        head[end] = slot
    insert_key(memory.pair_index, _get_pair_key(memory, slot), slot)


@compile_subroutine
def _unlink_pair(memory: BigramTable, slot: int) -> None:
    pair = memory.pairs[slot]
    for end in range(2):
        before, after = pair["previous"][end], pair["next"][end]
        if before == MISSING:
            memory.words[pair["word"][end]]["head"][end] = after
        else:
            memory.pairs[before]["next"][end] = after
        if after != MISSING:
            memory.pairs[after]["previous"][end] = before


@compile_subroutine
def add_pair(memory: BigramTable, first: int, second: int) -> int:
    slot = memory.counters[PAIRS]
    memory.counters[PAIRS] += 1
    pair = memory.pairs[slot]
    pair["word"][0], pair["word"][1] = first, second
    pair["count"] = pair["weight"] = 0
    for sentence_type in range(len(pair["by_type"])):
        pair["by_type"][sentence_type] = 0
    for index in range(HISTORY_LENGTH):
        pair["history"][index] = 0
    _link_pair(memory, slot)
    return slot


@compile_subroutine
def drop_pair(memory: BigramTable, slot: int) -> None:
    _unlink_pair(memory, slot)
    remove_key(memory.pair_index, _get_pair_key(memory, slot))
    memory.counters[FORGOTTEN] += 1
    memory.counters[PAIRS] -= 1
    last = memory.counters[PAIRS]
    if slot != last:
        _unlink_pair(memory, last)
        memory.pairs[slot] = memory.pairs[last]
        _link_pair(memory, slot)


@compile_subroutine
def drop_word(memory: BigramTable, slot: int) -> None:
    """Evict a word that is in no pair."""
    remove_key(memory.word_index, memory.words[slot]["id"])
    memory.counters[FORGOTTEN] += 1
    memory.counters[WORDS] -= 1
    if slot != memory.counters[WORDS]:
        memory.words[slot] = memory.words[memory.counters[WORDS]]
        for column in range(memory.payload.shape[1]):
            memory.payload[slot, column] = memory.payload[memory.counters[WORDS], column]
        insert_key(memory.word_index, memory.words[slot]["id"], slot)
        for end in range(2):
            pair = memory.words[slot]["head"][end]
            while pair != MISSING:
                memory.pairs[pair]["word"][end] = slot
                pair = memory.pairs[pair]["next"][end]


@compile_without_allocation
def _rebuild_indexes(memory: BigramTable) -> None:
    for slot in range(memory.counters[WORDS]):
        memory.words[slot]["head"][0] = memory.words[slot]["head"][1] = MISSING
        insert_key(memory.word_index, memory.words[slot]["id"], slot)
    for slot in range(memory.counters[PAIRS]):
        _link_pair(memory, slot)


@compile_subroutine
def select_victim(memory: BigramTable, rule: int, seed: int, span: int, pinned_ids: tuple[int, int]) -> int:
    """Return the trace to evict: a pair's slot, or minus a word's. Only a word without pairs qualifies."""
    words, pairs, counters = memory.words, memory.pairs, memory.counters
    victim, lowest_score, sample_count = 0, np.inf, 0
    while sample_count < SAMPLE_SIZE or lowest_score == np.inf:
        sample_count += 1
        counters[DRAW_COUNT] += 1
        slot = draw_index(seed, counters[DRAW_COUNT], count_traces(memory)) - (counters[WORDS] - 1)
        if slot >= 0:
            count, last = pairs[slot]["count"], pairs[slot]["last_used"]
        else:
            word = words[-slot]
            if max(word["head"][0], word["head"][1]) != MISSING or word["id"] in pinned_ids:
                continue
            count, last = word["count"], word["last_used"]
        score = compute_retention_score(rule, count, counters[CLOCK] - last, span)
        if score < lowest_score:
            victim, lowest_score = slot, score
    return victim


@compile_without_allocation
def look_up_categories(words: Array, word_index: Ints, ids: Ints, out: Ints) -> None:
    """Fill `out` with the category of each word id, or MISSING."""
    for token in range(len(ids)):
        slot = find_slot(word_index, ids[token])
        out[token] = MISSING if slot == MISSING else words[slot]["category"]
