"""The compiled passes behind `forward_backward`, over one block of equally long utterances.

`words[position, row]` holds the block, so a step of a bigram model is one matrix product over its rows.
`tables[position, row]` picks the transitions out of that token, from `transitions[table, earlier, from, to]`.
A bigram model has one `earlier` state and one table per block. The last state is the utterance boundary.
"""

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.jit import compile_kernel, compile_without_allocation

TIE_TOLERANCE = (
    1 + 1e-9
)  # rounding differs with the size of a block, and must not decide between equal states


@compile_kernel
def run_forward_pass(
    words: Ints, tables: Ints, transitions: Floats, emissions: Floats, maximize: bool
) -> tuple[Floats, Floats]:
    """Return `alpha[position, row, earlier, state]`, normalised to sum to 1, and the scale factors.

    The last scale is that of the closing boundary. With `maximize`, paths are maximised instead of summed.
    """
    length, rows = words.shape
    groups, width = transitions.shape[1:3]
    end = width - 1
    alpha, scales = np.empty((length, rows, groups, width)), np.zeros((length + 1, rows))
    flat = alpha.reshape(length, rows, groups * width)
    alpha[0] = 0.0
    for row in range(rows):
        for state in range(end):
            alpha[0, row, groups - 1, state] = transitions[tables[0, row], groups - 1, end, state]
    for position in range(length):
        if position and groups == 1 and not maximize:
            np.dot(flat[position - 1], transitions[tables[0, 0], 0], flat[position])
        elif position:
            _propagate_forward(
                alpha[position - 1], tables[position - 1], transitions, maximize, alpha[position]
            )
        _apply_emissions(alpha[position], words[position], emissions, scales[position])
    for row in range(rows):
        table, total = tables[length - 1, row], 0.0
        for group in range(groups):
            for state in range(end):
                total += alpha[length - 1, row, group, state] * transitions[table, group, state, end]
        scales[length, row] = total
    return alpha, scales


@compile_without_allocation
def _propagate_forward(
    before: Floats, tables: Ints, transitions: Floats, maximize: bool, after: Floats
) -> None:
    rows, groups, width = before.shape
    after[:] = 0.0
    for row in range(rows):
        for group in range(groups):
            for state in range(width - 1):
                mass = before[row, group, state]
                if mass > 0:
                    outgoing, target = transitions[tables[row], group, state], after[row, state % groups]
                    for to in range(width):
                        path = mass * outgoing[to]
                        target[to] = max(target[to], path) if maximize else target[to] + path


@compile_without_allocation
def _apply_emissions(alpha: Floats, words: Ints, emissions: Floats, scales: Floats) -> None:
    rows, groups, width = alpha.shape
    for row in range(rows):
        word, total = words[row], 0.0
        for group in range(groups):
            alpha[row, group, width - 1] = 0.0
            for state in range(width - 1):
                if word >= 0:
                    alpha[row, group, state] *= emissions[word, state]
                total += alpha[row, group, state]
        scales[row] = total
        factor = 1 / total if total > 0 else 0.0
        for group in range(groups):
            for state in range(width):
                alpha[row, group, state] *= factor


@compile_kernel
def run_backward_pass(
    words: Ints,
    tables: Ints,
    transitions: Floats,
    emissions: Floats,
    alpha: Floats,
    scales: Floats,
    weights: Floats,
    transition_gradient: Floats,
) -> None:
    """Overwrite `alpha` with posteriors times each row's weight, and add to `transition_gradient`.

    `transition_gradient * transitions` are the expected counts. A row of probability 0 becomes zeros.
    """
    length, rows, groups, width = alpha.shape
    end, flat = width - 1, alpha.reshape(length, rows, groups * width)
    beta, buffer = np.zeros((rows, groups, width)), np.empty((rows, groups, width))
    product = np.empty((width, width))
    for row in range(rows):
        if scales[length, row] > 0:
            table, weight = tables[length - 1, row], weights[row] / scales[length, row]
            for group in range(groups):
                for state in range(end):
                    beta[row, group, state] = weight * transitions[table, group, state, end]
                    transition_gradient[table, group, state, end] += (
                        weight * alpha[length - 1, row, group, state]
                    )
    for position in range(length - 1, -1, -1):
        _update_posteriors(alpha[position], beta, words[position], emissions, scales[position])
        if position and groups == 1:
            table, next_beta = tables[0, 0], beta.reshape(rows, width)
            np.dot(next_beta, transitions[table, 0].T, buffer.reshape(rows, width))
            np.dot(flat[position - 1].T, next_beta, product)
            for state in range(end):
                for to in range(end):
                    transition_gradient[table, 0, state, to] += product[state, to]
        elif position:
            _propagate_backward(
                alpha[position - 1], tables[position - 1], transitions, beta, buffer, transition_gradient
            )
        beta, buffer = buffer, beta
    for row in range(rows):
        for state in range(end):
            transition_gradient[tables[0, row], groups - 1, end, state] += buffer[row, groups - 1, state]


@compile_without_allocation
def _update_posteriors(alpha: Floats, beta: Floats, words: Ints, emissions: Floats, scales: Floats) -> None:
    """Multiply one position's `alpha` by `beta`, then multiply `beta` by that position's emissions."""
    rows, groups, width = alpha.shape
    for row in range(rows):
        word, factor = words[row], 1 / scales[row] if scales[row] > 0 else 0.0
        for group in range(groups):
            beta[row, group, width - 1] = 0.0
            for state in range(width - 1):
                value = beta[row, group, state]
                alpha[row, group, state] *= value
                beta[row, group, state] = value * factor * (emissions[word, state] if word >= 0 else 1.0)


@compile_without_allocation
def _propagate_backward(
    alpha: Floats,
    tables: Ints,
    transitions: Floats,
    next_beta: Floats,
    beta: Floats,
    transition_gradient: Floats,
) -> None:
    rows, groups, width = alpha.shape
    for row in range(rows):
        table = tables[row]
        for group in range(groups):
            for state in range(width):
                mass, total = alpha[row, group, state], 0.0
                if mass > 0:
                    for to in range(width - 1):
                        total += transitions[table, group, state, to] * next_beta[row, state, to]
                        transition_gradient[table, group, state, to] += mass * next_beta[row, state, to]
                beta[row, group, state] = total


@compile_without_allocation
def add_emissions(words: Ints, posteriors: Floats, counts: Floats) -> None:
    length, rows, groups, width = posteriors.shape
    for position in range(length):
        for row in range(rows):
            word = words[position, row]
            if word >= 0:
                for group in range(groups):
                    for state in range(width - 1):
                        counts[word, state] += posteriors[position, row, group, state]


@compile_without_allocation
def choose_index(weights: Floats, draw: float) -> int:
    """Return the argmax of `weights` or, for `draw` in [0, 1), a sampled index; -1 if all are zero."""
    selected, maximum, total = -1, 0.0, 0.0
    for index in range(len(weights)):
        total += weights[index]
        if weights[index] > maximum * TIE_TOLERANCE:
            selected, maximum = index, weights[index]
    if draw >= 0:
        total *= draw
        for index in range(len(weights)):
            total -= weights[index]
            if total < 0:
                return index
    return selected


@compile_kernel
def select_best_states(posteriors: Floats, labels: Ints) -> None:
    length, rows, groups, width = posteriors.shape
    weights = np.empty(width)
    for position in range(length):
        for row in range(rows):
            weights[:] = 0.0
            for group in range(groups):
                for state in range(width):
                    weights[state] += posteriors[position, row, group, state]
            labels[position, row] = choose_index(weights, -1.0)


@compile_kernel
def trace_back(tables: Ints, transitions: Floats, alpha: Floats, draws: Floats, labels: Ints) -> None:
    """Write one path per row to `labels`: the Viterbi path where `draws` are negative, else a sample."""
    length, rows, groups, width = alpha.shape
    weights = np.empty(groups * width)
    for row in range(rows):
        next_state, fixed = width - 1, -1
        for position in range(length - 1, -1, -1):
            table = tables[position, row]
            for group in range(groups):
                for state in range(width):
                    mass = alpha[position, row, group, state] * transitions[table, group, state, next_state]
                    weights[group * width + state] = mass if fixed < 0 or state == fixed else 0.0
            selected = choose_index(weights, draws[position, row])
            if selected < 0:
                break
            next_state = labels[position, row] = selected % width
            if groups > 1:
                fixed = selected // width
