"""Forward-backward for `hmm`, straight from its counts, over only the states that each word can take."""

from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.words import ENDING_CODES
from learnersim.jit import as_int64, compile_subroutine, compile_without_allocation
from learnersim.kernels.class_prior import add_log_prior, apply_softmax
from learnersim.kernels.exchange import LEFT, RIGHT
from learnersim.learners.hmm_state import CANDIDATE, CONFIRMED, POOLED, SHARE, TYPE_COUNT, HmmState
from learnersim.memory.hash_index import MISSING, find_slot

SMOOTHING = 0.1  # the weight added to each pooled transition
TYPE_BACK_OFF = 50.0  # the weight of the pooled transitions in those of one sentence type


class Trellis(NamedTuple):
    """Scratch for one utterance, and caches for one call of `decode_utterances`.

    The first and last rows are boundaries; a row uses `widths[row]` columns.
    """

    widths: Ints
    states: Ints
    emissions: Floats
    alpha: Floats
    beta: Floats  # once a row is complete, multiplied by its emissions
    transitions: Floats  # [sentence type, direction, source state, target state], filled on first use
    has_transitions: Array  # [sentence type, direction, source state]
    unknown_emissions: Floats  # [cache index, state]: an unknown word's depend only on its ending
    cached_endings: Ints  # [cache index], or -1


def create_trellis(length: int, state_count: int, token_count: int) -> Trellis:
    """Return a trellis for `token_count` tokens in utterances of up to `length`."""
    shape, cache_size = (length + 2, state_count), min(token_count, ENDING_CODES)
    return Trellis(
        np.empty(length + 2, np.int64),
        np.empty(shape, np.int64),
        np.empty(shape),
        np.empty(shape),
        np.empty(shape),
        np.empty((TYPE_COUNT, 2, state_count + 1, state_count + 1)),
        np.zeros((TYPE_COUNT, 2, state_count + 1), bool),
        np.empty((cache_size, state_count)),
        np.full(cache_size, -1),
    )


@compile_subroutine
def _list_states(state: HmmState, trellis: Trellis, word_id: int, row: int) -> int:
    """Fill a row with a word's possible states and their relative emissions, and return their number."""
    memory, states, emissions = state.exchange.memory, trellis.states[row], trellis.emissions[row]
    slot = find_slot(memory.word_index, word_id)
    if slot == MISSING:
        ending = word_id % ENDING_CODES
        index = ending % len(trellis.cached_endings)
        cached = trellis.unknown_emissions[index]
        if trellis.cached_endings[index] != ending:
            trellis.cached_endings[index] = ending
            for k in range(len(cached)):
                cached[k] = 0.0
            add_log_prior(state.exchange.prior, word_id, cached)
            apply_softmax(state.exchange.prior, cached)
            for k in range(len(cached)):
                cached[k] /= state.totals[POOLED, LEFT, k] + 1  # Bayes' rule
        for k in range(len(cached)):
            states[k], emissions[k] = k, cached[k]
        return len(cached)
    states[0] = memory.words[slot]["category"]
    if not memory.payload[slot, CONFIRMED]:
        return 1
    states[1], share = int(memory.payload[slot, CANDIDATE]), state.ambiguity * memory.payload[slot, SHARE]
    emissions[0] = (1 - share) / (state.totals[POOLED, LEFT, states[0]] + 1)
    emissions[1] = share / (state.totals[POOLED, LEFT, states[1]] + 1)
    return 2


@compile_subroutine
def _compute_transition(state: HmmState, sentence_type: int, first: int, second: int) -> float:
    counts, totals = state.counts, state.totals
    probability = (counts[POOLED, LEFT, first, second] + SMOOTHING) / (
        totals[POOLED, RIGHT, first] + SMOOTHING * totals.shape[2]
    )
    type_total = totals[sentence_type, RIGHT, first]
    if state.transition_weight:
        probability = (counts[sentence_type, LEFT, first, second] + TYPE_BACK_OFF * probability) / (
            type_total + TYPE_BACK_OFF
        )
    if state.transition_weight or state.emission_weight:
        probability *= (type_total + 1) / (totals[POOLED, RIGHT, first] + POOLED)
    return probability


@compile_subroutine
def _propagate_mass(state: HmmState, trellis: Trellis, sentence_type: int, source_row: int, row: int) -> None:
    """Fill `row` of alpha from the row before it, or of beta from the row after it."""
    direction = as_int64(source_row > row)
    values = trellis.beta if direction else trellis.alpha
    out, width = values[row], trellis.widths[row]
    for j in range(width):
        out[j] = 0.0
    for i in range(trellis.widths[source_row]):
        source, mass = trellis.states[source_row, i], values[source_row, i]
        transitions = trellis.transitions[sentence_type, direction, source]
        if not trellis.has_transitions[sentence_type, direction, source]:
            trellis.has_transitions[sentence_type, direction, source] = True
            for target in range(len(transitions)):
                first, second = (target, source) if direction else (source, target)
                transitions[target] = _compute_transition(state, sentence_type, first, second)
        if width > 2:  # an unknown word has every state, in order, so this loop is vectorized
            for j in range(width):
                out[j] += mass * transitions[j]
        else:
            for j in range(width):
                out[j] += mass * transitions[trellis.states[row, j]]


@compile_subroutine
def _run_forward_pass(state: HmmState, trellis: Trellis, ids: Ints, sentence_type: int) -> None:
    widths, states, emissions, alpha, beta = trellis[:5]
    for row in (0, len(ids) + 1):
        states[row, 0], widths[row] = len(state.categories), 1
        alpha[row, 0] = beta[row, 0] = 1.0
    for row in range(1, len(ids) + 1):
        width = widths[row] = _list_states(state, trellis, ids[row - 1], row)
        if width == 1:  # the usual case: nothing to infer
            alpha[row, 0] = beta[row, 0] = 1.0
            continue
        _propagate_mass(state, trellis, sentence_type, row - 1, row)
        total = 0.0
        for j in range(width):
            alpha[row, j] *= emissions[row, j]
            total += alpha[row, j]
        for j in range(width):
            alpha[row, j] /= total


@compile_without_allocation
def decode_utterances(
    state: HmmState,
    trellis: Trellis,
    ids: Ints,
    offsets: Ints,
    sentence_types: Ints,
    labels: Ints,
    posteriors: Floats,
) -> None:
    """Fill `labels` with each token's most probable category.

    `posteriors` is zero, with a column per category, and either a row per token or one row of scratch.
    """
    widths, states, emissions, alpha, beta = trellis[:5]
    for utterance in range(len(sentence_types)):
        start, stop = offsets[utterance], offsets[utterance + 1]
        sentence_type = as_int64(sentence_types[utterance])
        _run_forward_pass(state, trellis, ids[start:stop], sentence_type)
        for row in range(stop - start, 0, -1):
            total, out = 0.0, posteriors[min(start + row - 1, len(posteriors) - 1)]
            if widths[row] == 1:
                labels[start + row - 1] = state.categories[states[row, 0]]
                out[labels[start + row - 1]] = 1.0
                continue
            _propagate_mass(state, trellis, sentence_type, row + 1, row)
            for i in range(widths[row]):
                total += alpha[row, i] * beta[row, i]
            for category in range(len(out)):
                out[category] = 0.0
            best = state.categories[states[row, 0]]
            for i in range(widths[row]):
                beta[row, i] /= total
                category = state.categories[states[row, i]]
                out[category] += alpha[row, i] * beta[row, i]
                beta[row, i] *= emissions[row, i]
                best = category if out[category] > out[best] else best
            labels[start + row - 1] = best
