"""The base class of the hidden Markov models, with count and estimation functions."""

from collections.abc import Sequence

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.model import BatchModel
from learnersim.core.params import Params
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.arrays import normalize_counts
from learnersim.kernels.forward_backward import Trellis

EPSILON = 1e-12  # added to counts, so that every utterance has a positive probability
MAX_TABLE_CELLS = 60_000_000
Tables = tuple[Floats, Floats]  # transitions and emissions, shaped as in kernels.forward_backward


class HiddenMarkovModel[P: Params](BatchModel[P]):
    """A subclass's `_fit_parameters` sets the two tables."""

    transitions: Floats
    emissions: Floats

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        word_indices = np.empty(len(utterances.vocabulary), np.int64)
        word_indices[utterances.token_indices] = words
        emissions = self.emissions[:, word_indices]
        if unseen := np.flatnonzero(word_indices < 0).tolist():
            emissions[:, unseen] = self._compute_unseen_emissions(
                [utterances.vocabulary[word] for word in unseen]
            )
        return self._decode_utterances(utterances, word_indices, emissions)

    def _decode_utterances(self, utterances: UtteranceBatch, word_indices: Ints, emissions: Floats) -> Ints:
        """Return a state per token. `word_indices` and `emissions` follow `utterances.vocabulary`."""
        return self._decode_trellis(
            Trellis(utterances.token_indices, utterances.offsets, utterances.sentence_types),
            self.transitions,
            emissions,
        )

    def _decode_trellis(self, trellis: Trellis, transitions: Floats, emissions: Floats) -> Ints:
        if getattr(self.params, "decoding", None) == "viterbi":
            return trellis.decode_paths(transitions, emissions)
        return trellis.compute_posterior_labels(transitions, emissions)

    def _compute_unseen_emissions(self, forms: Sequence[str]) -> Floats:
        """Return each state's total probability of the rarest training words (Good-Turing)."""
        counts = self.utterances.counts
        return self.emissions[:, np.searchsorted(-counts, -counts[-1]) :].sum(1, keepdims=True) + EPSILON


def check_size(name: str, *shapes: Sequence[int]) -> None:
    cells = max(np.prod(shape, dtype=float) for shape in shapes)
    if cells > MAX_TABLE_CELLS:
        raise LearnersimError(
            f"{name} would need a table of {cells:,.0f} cells, and the limit is {MAX_TABLE_CELLS:,}. "
            "Use fewer categories, a lower order or a smaller corpus."
        )


def estimate_tables(
    counts: Sequence[Floats], alpha: float = EPSILON, beta: float | Floats = EPSILON
) -> Tables:
    """Normalise (transition, emission) `counts`, with pseudocounts `alpha` and `beta`."""
    return normalize_counts(counts[0] + alpha), normalize_counts(counts[1] + beta, axis=1)


def find_padded_positions(utterances: UtteranceBatch, order: int) -> Ints:
    """Return each token's index with `order - 1` boundaries before each utterance and one after."""
    return (
        np.arange(len(utterances.token_indices))
        + np.repeat(np.arange(len(utterances)) * order, utterances.lengths)
        + order
        - 1
    )


def pad_labels(utterances: UtteranceBatch, labels: Ints, states: int, order: int) -> Ints:
    sequence = np.full(len(labels) + order * len(utterances), states, np.int32)
    sequence[find_padded_positions(utterances, order)] = labels
    return sequence


def count_transitions(
    utterances: UtteranceBatch, labels: Ints, states: int, order: int, tables: int = 1
) -> Floats:
    """Count label n-grams of length `order`, with boundaries; n-grams that contain -1 are skipped."""
    sequence, ngram_counts = pad_labels(utterances, labels, states, order), utterances.lengths + 1
    starts = np.arange(ngram_counts.sum()) + np.repeat(np.arange(len(utterances)) * (order - 1), ngram_counts)
    cells, is_complete = (
        np.repeat(utterances.sentence_types.astype(np.int64) % tables, ngram_counts),
        np.ones(len(starts), bool),
    )
    for shift in range(order):
        cells = cells * (states + 1) + sequence[starts + shift]
        is_complete &= sequence[starts + shift] >= 0
    return _count_cells(cells[is_complete], (tables, *[states + 1] * order))


def count_emissions(utterances: UtteranceBatch, labels: Ints, states: int, tables: int = 1) -> Floats:
    """Count each (word, label) pair; tokens labelled -1 are skipped."""
    rows = (
        np.repeat(utterances.sentence_types.astype(np.int64) % tables, utterances.lengths)
        * len(utterances.vocabulary)
        + utterances.token_indices
    )
    return _count_cells((rows * states + labels)[labels >= 0], (tables, len(utterances.vocabulary), states))


def _count_cells(cells: Ints, shape: tuple[int, ...]) -> Floats:
    return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape).astype(float)
