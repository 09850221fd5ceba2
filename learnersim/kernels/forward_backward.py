"""Expected counts, labels and samples of a hidden Markov model.

`transitions[T, K + 1, K + 1]` runs from row to column, with state K as the utterance boundary. A trigram
model has `transitions[T, K + 1, K + 1, K + 1]`. `emissions[E, V, K]` holds p(word | state). T and E are 1 or
the number of sentence types. Neither table need sum to 1. Word -1 is unseen, and has emission weight 1.
An utterance of probability zero adds no counts, and its labels are -1.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numba
import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that ThreadpoolController finds it)
from threadpoolctl import ThreadpoolController

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.sentence_types import SENTENCE_TYPES
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.trellis import (
    add_emissions,
    run_backward_pass,
    run_forward_pass,
    select_best_states,
    trace_back,
)

BLOCK_TOKENS = 1024  # so that a block stays in the processor's cache
PARTITION_COUNT = 2  # independent of the thread count, so that sums round identically
MIN_PARALLEL_BLOCKS = 20  # blocks
MAX_CELLS = 250_000_000  # of one block's trellis


class Counts(NamedTuple):
    transitions: Floats
    emissions: Floats
    log_likelihood: float


class _Block(NamedTuple):
    rows: Ints  # the utterances
    tokens: Ints  # [position, row]
    words: Ints
    tables: Ints
    sentence_type: int
    weights: Floats


class Trellis:
    """Utterances grouped into blocks of equal length and sentence type, for repeated passes.

    `weights` is each utterance's multiplicity. For a trigram model, `tables` selects the transition table out
    of each token, instead of the sentence type.
    """

    def __init__(
        self, words: Ints, offsets: Ints, types: Ints, weights: Any = None, tables: Ints | None = None
    ) -> None:
        lengths, words = np.diff(offsets), np.asarray(words, np.int32)
        weights = np.ones(len(lengths)) if weights is None else np.asarray(weights, np.float64)
        self._tables_per_token = tables is not None
        tables = np.asarray(np.repeat(types, lengths) if tables is None else tables, np.int32)
        self._token_count, self._utterance_count, self._max_word = (
            len(words),
            len(lengths),
            words.max(initial=-1),
        )
        self._max_type, self._max_table = np.max(types, initial=0), tables.max(initial=0)
        self._blocks = []
        for rows in _group_utterances(lengths, types):
            tokens = offsets[rows] + np.arange(lengths[rows[0]])[:, None]
            block = _Block(rows, tokens, words[tokens], tables[tokens], int(types[rows[0]]), weights[rows])
            self._blocks.append(block)

    @classmethod
    def from_utterances(cls, utterances: UtteranceBatch, by_type: bool = False) -> Trellis:
        """Build a trellis of the distinct `utterances`, weighted by frequency. Per-type tables need
        `by_type`.
        """
        distinct, inverse_indices = utterances.deduplicate_utterances(by_type)
        return cls(
            distinct.token_indices,
            distinct.offsets,
            distinct.sentence_types * by_type,
            np.bincount(inverse_indices),
        )

    def compute_expected_counts(self, transitions: Floats, emissions: Floats) -> Counts:
        """Return the expected counts, shaped as `transitions` and `emissions`, and the log likelihood."""
        transition_tensor, emissions = self._validate_tables(transitions, emissions)

        def count_blocks(blocks: Sequence[_Block]) -> Counts:
            transition_gradient, emission_counts, likelihood = (
                np.zeros(transition_tensor.shape),
                np.zeros(emissions.shape),
                0.0,
            )
            for block in blocks:
                arguments = _get_kernel_arguments(block, transition_tensor, emissions)
                alpha, scales = run_forward_pass(*arguments, False)
                run_backward_pass(*arguments, alpha, scales, block.weights, transition_gradient)
                add_emissions(block.words, alpha, emission_counts[block.sentence_type % len(emission_counts)])
                likelihood += float(_sum_log_scales(scales) @ block.weights)
            return Counts(transition_gradient, emission_counts, likelihood)

        (transition_gradient, emission_counts, likelihood), *others = self._map_partitions(count_blocks)
        for other in others:
            transition_gradient += other.transitions
            emission_counts += other.emissions
            likelihood += other.log_likelihood
        return Counts(
            (transition_gradient * transition_tensor).reshape(transitions.shape), emission_counts, likelihood
        )

    def compute_log_likelihoods(self, transitions: Floats, emissions: Floats) -> Floats:
        """Return each utterance's unweighted log probability."""
        transition_tensor, emissions = self._validate_tables(transitions, emissions)
        values = np.zeros(self._utterance_count)

        def process_blocks(blocks: Sequence[_Block]) -> None:
            for block in blocks:
                values[block.rows] = _sum_log_scales(
                    run_forward_pass(*_get_kernel_arguments(block, transition_tensor, emissions), False)[1]
                )

        self._map_partitions(process_blocks)
        return values

    def compute_posterior_labels(self, transitions: Floats, emissions: Floats) -> Ints:
        """Return each token's state of highest posterior probability."""
        transition_tensor, emissions = self._validate_tables(transitions, emissions)
        unused = np.zeros(transition_tensor.shape)  # never read, so threads may share it

        def label_block(block: _Block, labels: Ints) -> None:
            arguments = _get_kernel_arguments(block, transition_tensor, emissions)
            alpha, scales = run_forward_pass(*arguments, False)
            run_backward_pass(*arguments, alpha, scales, block.weights, unused)
            select_best_states(alpha, labels)

        return self._collect_labels(label_block)

    def decode_paths(
        self, transitions: Floats, emissions: Floats, rng: np.random.Generator | None = None
    ) -> Ints:
        """Return each utterance's Viterbi path or, if `rng` is given, a path sampled from its posterior."""
        transition_tensor, emissions = self._validate_tables(transitions, emissions)
        draws = np.full(self._token_count, -1.0) if rng is None else rng.random(self._token_count)

        def label_block(block: _Block, labels: Ints) -> None:
            arguments = _get_kernel_arguments(block, transition_tensor, emissions)
            trace_back(
                arguments[1],
                transition_tensor,
                run_forward_pass(*arguments, rng is None)[0],
                draws[block.tokens],
                labels,
            )

        return self._collect_labels(label_block)

    def _collect_labels(self, label_block: Callable[[_Block, Ints], None]) -> Ints:
        labels = np.empty(self._token_count, np.int32)

        def process_blocks(blocks: Sequence[_Block]) -> None:
            for block in blocks:
                values = np.full(block.words.shape, -1, np.int32)
                label_block(block, values)
                labels[block.tokens] = values

        self._map_partitions(process_blocks)
        return labels

    def _map_partitions[Result](self, function: Callable[[Sequence[_Block]], Result]) -> list[Result]:
        with _get_threadpool_controller().limit(limits=1, user_api="blas"):
            if len(self._blocks) < MIN_PARALLEL_BLOCKS:
                return [function(self._blocks)]
            threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined, unused-ignore]
            with ThreadPoolExecutor(min(PARTITION_COUNT, threads)) as pool:
                return list(
                    pool.map(
                        function,
                        [self._blocks[partition::PARTITION_COUNT] for partition in range(PARTITION_COUNT)],
                    )
                )

    def _validate_tables(self, transitions: Floats, emissions: Floats) -> tuple[Floats, Floats]:
        """Check the tables' shapes, since kernels have no bounds checks, and return them contiguous."""
        table_count, words, states = emissions.shape
        if set(transitions.shape[1:]) != {states + 1} or words <= self._max_word:
            raise ValueError(
                f"Shapes {transitions.shape} and {emissions.shape} do not match each other "
                f"or the word index {self._max_word}."
            )
        if 1 < table_count <= self._max_type or 1 < len(transitions) <= self._max_table:
            raise ValueError(f"No table for sentence type {self._max_type} or table index {self._max_table}.")
        if self._tables_per_token and transitions.ndim == 3:
            raise ValueError("Only a trigram model can have a table per token.")
        max_length = max((len(block.words) for block in self._blocks), default=0)
        if max_length * transitions[0, 0].size * (transitions.ndim == 4) + max_length * states > MAX_CELLS:
            raise LearnersimError(
                f"An utterance of {max_length:,} words is too long for {states} states. Split it."
            )
        transition_tensor = np.ascontiguousarray(transitions, np.float64)
        transition_tensor = transition_tensor.reshape(len(transition_tensor), -1, states + 1, states + 1)
        return transition_tensor, np.ascontiguousarray(emissions, np.float64)


def _group_utterances(lengths: Ints, types: Ints) -> Iterator[Ints]:
    order = np.lexsort((types, lengths))
    changes = np.diff(lengths[order], prepend=0) | np.diff(types[order], prepend=-1)
    for start, stop in pairwise([*np.flatnonzero(changes).tolist(), len(order)]):
        if length := lengths[order[start]]:
            rows = max(1, BLOCK_TOKENS // length)
            for first in range(start, stop, rows):
                yield order[first : min(first + rows, stop)]


def _get_kernel_arguments(
    block: _Block, transition_tensor: Floats, emissions: Floats
) -> tuple[Ints, Ints, Floats, Floats]:
    tables = block.tables if len(transition_tensor) > 1 else np.zeros_like(block.tables)
    return block.words, tables, transition_tensor, emissions[block.sentence_type % len(emissions)]


def _sum_log_scales(scales: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(scales).sum(0)


@cache
def _get_threadpool_controller() -> ThreadpoolController:
    return ThreadpoolController()


def count_tables(sentence_types: str) -> tuple[int, int]:
    """Return the numbers of transition and emission tables for the parameter `sentence_types`."""
    return (
        len(SENTENCE_TYPES) if sentence_types in ("transitions", "both") else 1,
        len(SENTENCE_TYPES) if sentence_types in ("emissions", "both") else 1,
    )


def compute_posterior_labels(
    words: Ints, offsets: Ints, types: Ints, transitions: Floats, emissions: Floats
) -> Ints:
    return Trellis(words, offsets, types).compute_posterior_labels(transitions, emissions)
