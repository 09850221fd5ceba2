"""The compiled learning loop of `hmm`."""

from learnersim.core.arrays import Ints
from learnersim.jit import as_int64, compile_subroutine, compile_without_allocation
from learnersim.kernels.class_prior import add_log_prior, update_class_prior
from learnersim.kernels.exchange import add_likelihood_gains, add_word_counts, select_best_class
from learnersim.learners.hmm_ambiguity import observe_token, revise_candidate
from learnersim.learners.hmm_state import (
    CANDIDATE,
    CONFIRMED,
    POOLED,
    SHARE,
    TYPE_COUNT,
    HmmState,
    add_type_weight,
    count_pair,
    get_table,
    get_type_count,
)
from learnersim.learners.online_exchange import (
    get_weight,
    is_due,
    is_full,
    remove_trace,
    select_trace,
    store_pair,
)
from learnersim.memory.bigram_table import BOUNDARY_ID, PAIRS, WORDS, count_traces, hash_pair
from learnersim.memory.hash_index import MISSING, find_slot


@compile_subroutine
def _assign_pair_ends(state: HmmState, slot: int, use_candidate: bool, recount: bool) -> None:
    """Give a word's end of each of its pairs its state, or its candidate where `scratch` prefers that."""
    memory = state.exchange.memory
    for side in range(2):
        link = memory.words[slot]["head"][1 - side]
        while link != MISSING:
            pair, k = memory.pairs[link], memory.words[slot]["category"]
            if use_candidate and pair["word"][side] != slot and state.scratch[side, pair["category"][side]]:
                k = as_int64(memory.payload[slot, CANDIDATE])
            if k != pair["category"][1 - side]:
                if recount:
                    count_pair(state, link, -1)
                pair["category"][1 - side] = k
                if recount:
                    count_pair(state, link, 1)
            link = pair["next"][1 - side]


@compile_subroutine
def _gather_neighbours(state: HmmState, slot: int) -> int:
    """Fill `neighbours` and `loops` for a word, and return a bit mask of the tables that it occurs in."""
    memory, mask = state.exchange.memory, 1 << POOLED
    for index in range(POOLED + 1):
        state.loops[index] = 0
        for side in range(2):
            for c in range(state.neighbours.shape[2]):
                state.neighbours[index, side, c] = 0
    for side in range(2):
        link = memory.words[slot]["head"][1 - side]
        while link != MISSING:
            pair = memory.pairs[link]
            is_loop, context = pair["word"][side] == slot, pair["category"][side]
            for sentence_type in range(TYPE_COUNT):
                count = get_type_count(state, link, sentence_type)
                if count:
                    mask |= 1 << sentence_type
                    weight = get_weight(state.exchange, count)
                    for index in (sentence_type, int(POOLED)):
                        if not is_loop:
                            state.neighbours[index, side, context] += weight
                        elif side == 0:
                            state.loops[index] += weight
            link = pair["next"][1 - side]
    return mask


@compile_subroutine
def reassign_word(state: HmmState, slot: int) -> bool:
    """Move a word to its best state, revise its second state, and return whether the first changed."""
    memory, prior, gains = state.exchange.memory, state.exchange.prior, state.exchange.table.gains
    word, current = memory.words[slot], as_int64(memory.words[slot]["category"])
    if memory.payload[slot, CONFIRMED]:
        _assign_pair_ends(state, slot, False, True)
    mask = _gather_neighbours(state, slot)
    update_class_prior(prior, word["id"], current, -1)
    for k in range(len(gains)):
        gains[k] = 0.0
    add_log_prior(prior, word["id"], gains)
    # The objective interpolates the pooled likelihood with that of each sentence type's own table.
    per_type = 0.0, -state.emission_weight, state.transition_weight
    pooled = 1.0, 1 - per_type[1], 1 - per_type[2]
    for index in range(POOLED + 1):
        if mask >> index & 1:
            table = get_table(state, index)
            add_word_counts(table, current, state.loops[index], -1)
            add_likelihood_gains(table, state.loops[index], pooled if index == POOLED else per_type)
    best = word["category"] = select_best_class(gains, current)
    if state.ambiguity:
        revise_candidate(state, slot, current)
    update_class_prior(prior, word["id"], best, 1)
    for index in range(POOLED + 1):
        if mask >> index & 1:
            add_word_counts(get_table(state, index), best, state.loops[index], 1)
    if best != current:
        _assign_pair_ends(state, slot, False, False)
    if memory.payload[slot, CONFIRMED]:
        _assign_pair_ends(state, slot, True, True)
    return best != current


@compile_subroutine
def _evict_trace(state: HmmState, first_id: int, second_id: int) -> None:
    slot = select_trace(state.exchange, first_id, second_id)
    if slot >= 0:
        count_pair(state, slot, -1)
    remove_trace(state.exchange, slot)


@compile_without_allocation
def shrink_table(state: HmmState, limit: int) -> None:
    while count_traces(state.exchange.memory) > limit:
        _evict_trace(state, BOUNDARY_ID, BOUNDARY_ID)


@compile_without_allocation
def rebuild_caches(state: HmmState) -> None:
    memory = state.exchange.memory
    for slot in range(1, memory.counters[WORDS]):
        word = memory.words[slot]
        update_class_prior(state.exchange.prior, word["id"], as_int64(word["category"]), 1)
    for slot in range(memory.counters[PAIRS]):
        memory.pairs[slot]["weight"] = 0
        count_pair(state, slot, 1)


@compile_without_allocation
def reassign_all_words(state: HmmState) -> int:
    """Return the number of words whose state changed."""
    change_count = 0
    for slot in range(1, state.exchange.memory.counters[WORDS]):
        change_count += reassign_word(state, slot)
    return change_count


@compile_subroutine
def _record_history(history: Ints, left_state: int) -> None:
    """Keep the most recent distinct states before a pair, newest first."""
    value = left_state + 1
    for index in range(len(history)):
        history[index], value = value, as_int64(history[index])
        if value == left_state + 1 or value == 0:
            break


@compile_subroutine
def _observe_pair(state: HmmState, first_id: int, second_id: int, sentence_type: int) -> int:
    while is_full(state.exchange, first_id, second_id):
        _evict_trace(state, first_id, second_id)
    slot = store_pair(state.exchange, first_id, second_id, sentence_type)
    memory = state.exchange.memory
    pair = memory.pairs[slot]
    if pair["count"] == 1:
        for end in range(2):
            pair["category"][end] = memory.words[pair["word"][end]]["category"]
    index = sentence_type if state.transition_weight or state.emission_weight else 0
    count = get_type_count(state, slot, index)
    increase = get_weight(state.exchange, count) - (count > 1) * get_weight(state.exchange, count - 1)
    if increase:
        add_type_weight(state, slot, index, increase)
    return slot


@compile_without_allocation
def update_state(state: HmmState, ids: Ints, offsets: Ints, sentence_types: Ints) -> None:
    memory = state.exchange.memory
    for utterance in range(len(sentence_types)):
        first_id, stop, left_state = BOUNDARY_ID, offsets[utterance + 1], 0
        for position in range(offsets[utterance], stop + 1):
            second_id = ids[position] if position < stop else BOUNDARY_ID
            slot = _observe_pair(state, first_id, second_id, as_int64(sentence_types[utterance]))
            pair = memory.pairs[slot]
            if memory.payload[pair["word"][0], SHARE]:
                observe_token(state, as_int64(pair["word"][0]), left_state, as_int64(pair["category"][1]))
            for end in range(1, -1, -1):
                if is_due(state.exchange, slot, end):
                    reassign_word(state, as_int64(pair["word"][end]))
            if first_id != BOUNDARY_ID:
                _record_history(pair["history"], left_state)
            first_id, left_state = second_id, as_int64(pair["category"][0])


@compile_without_allocation
def replay_tokens(state: HmmState, ids: Ints, offsets: Ints) -> None:
    """Collect evidence for candidate states from utterances whose pairs are all stored, counting nothing."""
    memory = state.exchange.memory
    for utterance in range(len(offsets) - 1):
        first_id, stop, left_state = BOUNDARY_ID, offsets[utterance + 1], 0
        for position in range(offsets[utterance], stop + 1):
            second_id = ids[position] if position < stop else BOUNDARY_ID
            pair = memory.pairs[find_slot(memory.pair_index, hash_pair(first_id, second_id))]
            if memory.payload[pair["word"][0], SHARE]:
                observe_token(state, as_int64(pair["word"][0]), left_state, as_int64(pair["category"][1]))
            if first_id != BOUNDARY_ID:
                _record_history(pair["history"], left_state)
            first_id, left_state = second_id, as_int64(pair["category"][0])
