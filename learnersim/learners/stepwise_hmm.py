"""A hidden Markov model trained by stepwise EM, with its counts in a bounded count table."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.catalog.hmm import StepwiseHmmParams
from learnersim.core.learner import Evidence
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import compute_word_id
from learnersim.jit import compile_kernel, compile_subroutine
from learnersim.kernels.arrays import normalize_counts
from learnersim.kernels.forward_backward import compute_posterior_labels, count_tables
from learnersim.kernels.trellis import run_backward_pass, run_forward_pass
from learnersim.learners.count_learner import CountLearner, break_ties
from learnersim.memory.count_table import (
    COLUMN,
    FIRST,
    LIMIT,
    NEXT,
    SECOND,
    SEED,
    SIZE,
    CountArrays,
    add_count,
    advance_clock,
    evict_cell,
    find_cell,
    find_row_start,
    select_victim,
)
from learnersim.memory.eviction import draw_index
from learnersim.memory.hash_index import MISSING

# A trace is (word, EMISSION, state) or (state, sentence type, next state).
EMISSION = -1
VOCABULARY_SIZE = 1_000  # assumed by smoothing, since the true size is unknown to an online learner
STEPS, WEIGHT, CARRY = range(3)  # of HmmCounts.progress
RESCALE_THRESHOLD = 1e30
EXPLAINED_STATES = 5
EXPLAINED_NEIGHBORS = 3  # per state and side
_DRAWS = 1 << 20


class HmmCounts(NamedTuple):
    """Decaying all stored counts would be slow, so new counts get an increasing WEIGHT instead."""

    transition_counts: Floats  # [type, state, next state]: a copy of the transition traces
    emission_totals: Floats  # each state's emission traces, summed
    progress: Floats
    transition_prior: float
    emission_prior: float
    step_power: float
    resolution: float


@compile_kernel
def _compute_tables(
    cells: CountArrays, model: HmmCounts, words: Ints, table_index: int, jitter: float
) -> tuple[Floats, Floats]:
    """Return one sentence type's transition probabilities, and the emission probabilities of `words`."""
    states, weight = len(model.emission_totals), model.progress[WEIGHT]
    transitions, emissions = np.empty((1, 1, states + 1, states + 1)), np.empty((len(words), states))
    alpha, beta = model.transition_prior * weight, model.emission_prior * weight
    for state in range(states + 1):
        scale = 1 / (model.transition_counts[table_index, state].sum() + (states + 1) * alpha)
        for next_state in range(states + 1):
            transitions[0, 0, state, next_state] = (
                model.transition_counts[table_index, state, next_state] + alpha
            ) * scale
    for position, word in enumerate(words):
        for state in range(states):
            noise = draw_index(cells.meta[SEED] ^ word, state, _DRAWS) / _DRAWS
            emissions[position, state] = beta * (1 + jitter * (2 * noise - 1))
        slot = find_row_start(cells, word, EMISSION)
        while slot != MISSING:
            emissions[position, cells.keys[slot, COLUMN]] += cells.counts[slot]
            slot = cells.keys[slot, NEXT]
        for state in range(states):
            emissions[position, state] /= max(model.emission_totals[state], 0.0) + VOCABULARY_SIZE * beta
    return transitions, emissions


@compile_subroutine
def _update_totals(model: HmmCounts, first: int, second: int, column: int, change: float) -> None:
    if second == EMISSION:
        model.emission_totals[column] += change
    else:
        model.transition_counts[second, first, column] += change


@compile_subroutine
def _add_trace(
    cells: CountArrays, model: HmmCounts, first: int, second: int, column: int, count: float
) -> None:
    if cells.meta[SIZE] >= cells.meta[LIMIT] and find_cell(cells, first, second, column) == MISSING:
        slot = select_victim(cells)
        key = cells.keys[slot]
        _update_totals(model, key[FIRST], key[SECOND], key[COLUMN], -cells.counts[slot])
        evict_cell(cells, slot)
    amount = count * model.progress[WEIGHT]
    add_count(cells, first, second, column, amount)
    _update_totals(model, first, second, column, amount)


@compile_subroutine
def _add_row(cells: CountArrays, model: HmmCounts, first: int, second: int, counts: Floats) -> None:
    """Accumulate counts below `resolution`; the cell at which their sum reaches it receives the sum."""
    carry = model.progress[CARRY]
    for column, count in enumerate(counts):
        if count < model.resolution:
            carry += count
            if carry < model.resolution:
                continue
            carry, count = carry - model.resolution, model.resolution
        if count > 0:
            _add_trace(cells, model, first, second, column, count)
    model.progress[CARRY] = carry


@compile_subroutine
def _finish_step(cells: CountArrays, model: HmmCounts) -> None:
    progress = model.progress
    step_size, next_step_size = (
        (progress[STEPS] + 2) ** -model.step_power,
        (progress[STEPS] + 3) ** -model.step_power,
    )
    progress[STEPS] += 1
    progress[WEIGHT] *= next_step_size / (step_size * (1 - next_step_size))


@compile_subroutine
def _rescale_values(values: Floats) -> None:
    for i in range(len(values)):
        values[i] /= RESCALE_THRESHOLD


@compile_kernel
def _update_state(
    cells: CountArrays, model: HmmCounts, ids: Ints, offsets: Ints, table_indices: Ints, jitter: float
) -> None:
    for utterance, table_index in enumerate(table_indices):
        words = ids[offsets[utterance] : offsets[utterance + 1]]
        transitions, emissions = _compute_tables(cells, model, words, table_index, jitter)
        rows, tables = np.zeros((len(words), 1), np.int32), np.zeros((len(words), 1), np.int32)
        for position in range(len(words)):
            rows[position, 0] = position
        expected_transitions = np.zeros(transitions.shape)
        alpha, scales = run_forward_pass(rows, tables, transitions, emissions, np.bool_(False))  # type: ignore[arg-type]
        run_backward_pass(
            rows, tables, transitions, emissions, alpha, scales, np.ones(1), expected_transitions
        )
        for position, word in enumerate(words):
            advance_clock(cells)
            _add_row(cells, model, word, EMISSION, alpha[position, 0, 0, :-1])
        for state in range(len(model.emission_totals) + 1):
            for next_state in range(len(model.emission_totals) + 1):
                expected_transitions[0, 0, state, next_state] *= transitions[0, 0, state, next_state]
            _add_row(cells, model, state, table_index, expected_transitions[0, 0, state])
        _finish_step(cells, model)
        if model.progress[WEIGHT] > RESCALE_THRESHOLD:
            for values in (
                cells.counts,
                cells.weights,
                model.transition_counts.reshape(-1),
                model.emission_totals,
            ):
                _rescale_values(values)
            model.progress[WEIGHT] /= RESCALE_THRESHOLD


class StepwiseHmm(CountLearner[StepwiseHmmParams]):
    @property
    def cues(self) -> frozenset[str]:
        return frozenset() if self.params.sentence_types == "none" else frozenset({"sentence_types"})

    def _initialize_state(self) -> None:
        super()._initialize_state()
        params, width = self.params, self.params.categories + 1
        self._model = HmmCounts(
            np.zeros((count_tables(params.sentence_types)[0], width, width)),
            np.zeros(params.categories),
            np.array([0.0, 1.0, 0.0]),
            params.transition_prior,
            params.emission_prior,
            params.step_power,
            params.resolution,
        )

    def _update_state(self, utterances: UtteranceBatch) -> None:
        ids, table_indices = (
            utterances.ids,
            utterances.sentence_types.astype(np.int64) % len(self._model.transition_counts),
        )
        max_new_traces = utterances.lengths * self.params.categories + self._model.transition_counts[0].size
        for start, stop in self.table.iterate_chunks(np.append(0, np.cumsum(max_new_traces)), 1):
            _update_state(
                self.table.cells,
                self._model,
                ids,
                utterances.offsets[start:],
                table_indices[start:stop],
                self.params.jitter,
            )

    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        cells, model, ids = self.table.cells, self._model, utterances.form_ids
        transitions = np.array(
            [
                _compute_tables(cells, model, ids[:0], k, 0.0)[0][0, 0]
                for k in range(len(model.transition_counts))
            ]
        )
        emissions = _compute_tables(cells, model, ids, 0, 0.0)[1][None]
        return compute_posterior_labels(
            utterances.token_indices, utterances.offsets, utterances.sentence_types, transitions, emissions
        )

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        ids, offsets, posteriors = utterances.ids, utterances.offsets, []
        for index, sentence_type in enumerate(utterances.sentence_types.tolist()):
            words = ids[offsets[index] : offsets[index + 1]]
            table_index = sentence_type % len(self._model.transition_counts)
            transitions, emissions = _compute_tables(self.table.cells, self._model, words, table_index, 0.0)
            rows = np.arange(len(words), dtype=np.int32).reshape(-1, 1)
            arguments = rows, np.zeros_like(rows), transitions, emissions
            alpha, scales = run_forward_pass(*arguments, False)
            run_backward_pass(*arguments, alpha, scales, np.ones(1), np.zeros(transitions.shape))
            posteriors.append(normalize_counts(alpha[:, 0, 0, :-1]))
        return break_ties(np.concatenate(posteriors), self._compute_labels(utterances))

    def _list_evidence(self, word: str) -> Iterable[Evidence]:
        """List the word's states and their top neighbour states, with the word's expected counts."""
        states, counts = self.table.get_row(compute_word_id(word), EMISSION)
        counts = counts / self._model.progress[WEIGHT]
        transitions = self._model.transition_counts.sum(axis=0).clip(0)
        names = [*(f"[{state}]" for state in range(self.params.categories)), "#"]
        for index in np.lexsort((states, -counts))[:EXPLAINED_STATES]:
            state, rows = int(states[index]), []
            for pattern, neighbor_counts in ("{} _", transitions[:, state]), ("_ {}", transitions[state]):
                expected_counts = counts[index] * normalize_counts(neighbor_counts)
                neighbors = np.argsort(-expected_counts, kind="stable")[:EXPLAINED_NEIGHBORS]
                rows += [
                    (pattern.format(names[n]), expected_counts[n]) for n in neighbors if expected_counts[n]
                ]
            for context, count in rows or [("", counts[index])]:
                yield Evidence(state, counts[index] / counts.sum(), context, count, count)

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        words, second, states, counts = self.table.get_columns()
        is_emission, weight = second == EMISSION, self._model.progress[WEIGHT]
        columns = states[is_emission], words[is_emission], counts[is_emission] / weight
        return zip(*(column.tolist() for column in columns), strict=True)

    def _set_capacity(self, limit: int | None) -> None:
        initial_size = len(self.table)
        super()._set_capacity(limit)
        if len(self.table) < initial_size:
            first, second, column, counts = self.table.get_columns()
            is_transition, is_emission = second != EMISSION, second == EMISSION
            self._model.transition_counts[:] = 0
            self._model.transition_counts[
                second[is_transition], first[is_transition], column[is_transition]
            ] = counts[is_transition]
            self._model.emission_totals[:] = np.bincount(
                column[is_emission], counts[is_emission], len(self._model.emission_totals)
            )

    def _export_state(self) -> Mapping[str, Array]:
        model = self._model
        return {
            **super()._export_state(),
            "moved": model.transition_counts,
            "sizes": model.emission_totals,
            "progress": model.progress,
        }

    def _import_state(self, state: Mapping[str, Array]) -> None:
        super()._import_state(state)
        self._model = self._model._replace(
            transition_counts=state["moved"], emission_totals=state["sizes"], progress=state["progress"]
        )
