"""A class-bigram language model: its estimation from labelled tokens, and a sparse forward pass."""

from math import log
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.jit import compile_without_allocation

SMOOTHING = 0.5
_MIN_SCALE = 1e-200  # a product of probabilities is moved to the log domain before it underflows


class ClassBigramModel(NamedTuple):
    """The last class is the utterance boundary, and the last word is the unknown word."""

    transitions: Floats  # [class, next class]
    word_offsets: Ints  # a word's entries in `classes` and `emissions`
    classes: Ints
    emissions: Floats  # p(word | class), where it is not zero

    @classmethod
    def from_tokens(cls, words: Ints, offsets: Ints, classes: Ints, word_count: int) -> ClassBigramModel:
        """Count a model from each token's word and class. The classes are 0, 1, 2... with none unused."""
        size = int(classes.max()) + 1
        transitions, cells = np.full((size + 1, size + 1), SMOOTHING), np.zeros((word_count, size))
        _count_tokens(words, offsets, classes, transitions, cells)
        transitions[size, size] = 0  # no utterance is empty
        transitions /= transitions.sum(axis=1, keepdims=True)
        cells[-1] += SMOOTHING
        entries = np.flatnonzero(cells.ravel() > 0)
        entry_classes, counts = entries % size, cells.ravel()[entries]
        word_offsets = np.searchsorted(entries, np.arange(word_count + 1) * size)
        emissions = counts / np.bincount(entry_classes, counts)[entry_classes]
        return cls(transitions, word_offsets, entry_classes, emissions)

    def compute_log_probability(self, words: Ints, offsets: Ints) -> float:
        """Return the log probability of the utterances, summed over all class sequences."""
        return _run_forward_pass(*self, words, offsets, np.empty((2, len(self.transitions))))


@compile_without_allocation
def _count_tokens(words: Ints, offsets: Ints, classes: Ints, transitions: Floats, cells: Floats) -> None:
    boundary = len(transitions) - 1
    for utterance in range(len(offsets) - 1):
        previous = boundary
        for token in range(offsets[utterance], offsets[utterance + 1]):
            transitions[previous, classes[token]] += 1
            cells[words[token], classes[token]] += 1
            previous = classes[token]
        transitions[previous, boundary] += 1


@compile_without_allocation
def _run_forward_pass(
    transitions: Floats,
    word_offsets: Ints,
    classes: Ints,
    emissions: Floats,
    words: Ints,
    offsets: Ints,
    forward: Floats,
) -> float:
    """`forward` is scratch: its two rows alternate, with a column per class of the token's word."""
    log_probability, scale, boundary = 0.0, 1.0, len(transitions) - 1
    for utterance in range(len(offsets) - 1):
        row = previous_start = previous_width = 0
        total = 1.0
        for token in range(offsets[utterance], offsets[utterance + 1]):
            start = word_offsets[words[token]]
            width = word_offsets[words[token] + 1] - start
            previous_total, total = total, 0.0
            for j in range(width):
                target = classes[start + j]
                mass = 0.0 if previous_width else transitions[boundary, target]
                for i in range(previous_width):
                    mass += forward[row, i] * transitions[classes[previous_start + i], target]
                forward[1 - row, j] = mass * emissions[start + j] / previous_total
                total += forward[1 - row, j]
            row, previous_start, previous_width = 1 - row, start, width
            scale *= total
            if scale < _MIN_SCALE:
                log_probability, scale = log_probability + log(scale), 1.0
        mass = 0.0
        for i in range(previous_width):
            mass += forward[row, i] * transitions[classes[previous_start + i], boundary]
        scale *= mass / total
    return log_probability + log(scale)
