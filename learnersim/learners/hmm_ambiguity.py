"""How `hmm` finds a word's second state.

Stored pairs propose a candidate. Whole tokens confirm it: if a word has two uses, the left and the right
neighbour of a token agree about which one it is. Without that test, most second states are spurious.
"""

from math import log, sqrt

from learnersim.core.arrays import Floats
from learnersim.jit import as_int64, compile_subroutine
from learnersim.kernels.exchange import LEFT, RIGHT
from learnersim.learners.hmm_state import (
    CANDIDATE,
    CONFIRMED,
    LEFT_SQUARES,
    LEFT_SUM,
    POOLED,
    PRODUCTS,
    RIGHT_SQUARES,
    RIGHT_SUM,
    SHARE,
    TOKENS,
    HmmState,
)

SMOOTHING = 5.0  # the weight of a uniform distribution in a state's distribution of neighbours
MIN_WEIGHT = 60  # of a word's pairs
MIN_OTHER_WEIGHT = 0.15  # of the rest of its category, relative to the word's own
MIN_SHARE = 0.3
MIN_TOKENS = 15
MIN_CORRELATION = 0.2
STANDARD_ERRORS = 1.5  # by which the correlation must exceed its minimum
HYSTERESIS = 1.3  # the factor by which a new candidate must beat the current one
MIN_PAIR_ODDS = 2.0  # for a stored pair to be counted under the second state


@compile_subroutine
def _compute_context_probability(state: HmmState, side: int, context: int, k: int) -> float:
    """Return p(the neighbour on `side` is in state `context` | state k)."""
    count = state.counts[POOLED, side, context, k] + SMOOTHING / state.totals.shape[2]
    return count / (state.totals[POOLED, side, k] + SMOOTHING)


@compile_subroutine
def _fill_category_profile(state: HmmState, category: int) -> float:
    """Set `scratch[side]` to a category's distribution of neighbours, and return its total weight."""
    size, weight = state.totals.shape[2], 0.0
    for side in range(2):
        total = SMOOTHING
        for c in range(size):
            state.scratch[side, c] = SMOOTHING / size
        for k in range(size - 1):
            if state.categories[k] == category:
                total += state.totals[POOLED, side, k]
                for c in range(size):
                    state.scratch[side, c] += state.counts[POOLED, 1 - side, k, c]
        for c in range(size):
            state.scratch[side, c] /= total
        weight += total - SMOOTHING
    return weight


@compile_subroutine
def _fit_mixture(state: HmmState, k: int, total: int) -> tuple[float, float]:
    """Fit the word's neighbours as a mixture of its category and state k. Return k's share and the gain."""
    neighbours, ratios, weights = state.neighbours[POOLED], state.scratch[2], state.scratch[3]
    context_count = 0
    for side in range(2):
        for c in range(neighbours.shape[1]):
            if neighbours[side, c]:
                ratios[context_count] = (
                    _compute_context_probability(state, side, c, k) / state.scratch[side, c]
                )
                weights[context_count] = neighbours[side, c]
                context_count += 1
    share, gain = 0.35, 0.0
    for _ in range(2):
        expected = 0.0
        for i in range(context_count):
            expected += weights[i] * share * ratios[i] / (share * ratios[i] + 1 - share)
        share = expected / total
        if share < 0.6 * MIN_SHARE:
            return share, gain
    for i in range(context_count):
        gain += weights[i] * log(share * ratios[i] + 1 - share)
    return share, gain


@compile_subroutine
def _do_neighbours_agree(payload: Floats) -> bool:
    count = float(payload[TOKENS])
    if count < MIN_TOKENS:
        return False
    covariance = count * payload[PRODUCTS] - payload[LEFT_SUM] * payload[RIGHT_SUM]
    left = count * payload[LEFT_SQUARES] - payload[LEFT_SUM] ** 2
    right = count * payload[RIGHT_SQUARES] - payload[RIGHT_SUM] ** 2
    threshold = MIN_CORRELATION + STANDARD_ERRORS / sqrt(count)
    return covariance > threshold * sqrt(max(left * right, 1e-6))


@compile_subroutine
def revise_candidate(state: HmmState, slot: int, previous_state: int) -> None:
    """Revise the second state of the word in `neighbours`, whose pairs are out of the tables.

    If it is confirmed, `scratch[side, c]` is then 1 for each context that prefers it, and otherwise 0.
    """
    payload, categories = state.exchange.memory.payload[slot], state.categories
    category = categories[state.exchange.memory.words[slot]["category"]]
    previous = int(payload[CANDIDATE]) if payload[SHARE] and categories[previous_state] == category else -1
    total, best, best_share, best_gain = 0, -1, 0.0, 0.0
    for c in range(state.neighbours.shape[2]):
        total += state.neighbours[POOLED, LEFT, c] + state.neighbours[POOLED, RIGHT, c]
    if total >= MIN_WEIGHT and _fill_category_profile(state, category) > MIN_OTHER_WEIGHT * total:
        for k in range(len(categories)):
            if categories[k] != category:
                share, gain = _fit_mixture(state, k, total)
                gain *= HYSTERESIS if k == previous else 1.0
                if gain > best_gain:
                    best, best_share, best_gain = k, share, gain
    if min(best, previous) < 0 or categories[best] != categories[previous]:
        for column in range(len(payload)):
            payload[column] = 0
    if best >= 0:
        payload[CANDIDATE], payload[SHARE] = best, best_share
        payload[CONFIRMED] = best_share > MIN_SHARE and _do_neighbours_agree(payload)
        for side in range(2):
            for c in range(state.neighbours.shape[2]):
                odds = _compute_context_probability(state, side, c, best) / state.scratch[side, c]
                state.scratch[side, c] = odds * best_share > MIN_PAIR_ODDS * (1 - best_share)


@compile_subroutine
def _compute_preference(state: HmmState, side: int, context: int, candidate: int, primary: int) -> float:
    """Return the tanh of the log likelihood ratio of the candidate state to the primary one."""
    ratio = _compute_context_probability(state, side, context, candidate)
    ratio /= _compute_context_probability(state, side, context, primary)
    return (ratio * ratio - 1) / (ratio * ratio + 1)


@compile_subroutine
def observe_token(state: HmmState, slot: int, left_state: int, right_state: int) -> None:
    """Record the evidence of one token's two neighbours for the word's candidate state."""
    payload = state.exchange.memory.payload[slot]
    candidate, primary = int(payload[CANDIDATE]), as_int64(state.exchange.memory.words[slot]["category"])
    left = _compute_preference(state, LEFT, left_state, candidate, primary)
    right = _compute_preference(state, RIGHT, right_state, candidate, primary)
    payload[TOKENS] += 1
    payload[LEFT_SUM] += left
    payload[RIGHT_SUM] += right
    payload[LEFT_SQUARES] += left * left
    payload[RIGHT_SQUARES] += right * right
    payload[PRODUCTS] += left * right
