"""A sparse table of counts within a budget. Each cell is one trace.

A row's key is two integers, such as the words of a frame, and a cell's key adds a column. Word ids are at
least ENDING_CODES, so smaller numbers can encode categories and sentinels. The cells occupy slots 0 to SIZE,
and an eviction moves the last one into the freed slot: `add_count`, `reserve_slots` and `evict_cell`
invalidate slot numbers.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.jit import compile_subroutine, compile_without_allocation
from learnersim.memory.eviction import RULES, SAMPLE_SIZE, compute_retention_score, draw_index
from learnersim.memory.hash_index import (
    MISSING,
    create_hash_index,
    find_slot,
    insert_key,
    mix_hash,
    remove_key,
)

FIRST, SECOND, COLUMN, USED, NEXT, PREVIOUS = range(6)  # columns of CountArrays.keys
SIZE, CLOCK, FORGOTTEN, DRAWS, LIMIT, RULE, SEED = range(7)  # indices of CountArrays.meta
#: The column of a row's header cell. Evicting that cell evicts the whole row.
OWNER = -1
UNLIMITED = 2**62
FIRST_CAPACITY = 1 << 14


class CountArrays(NamedTuple):
    """The arrays of a CountTable, as kernels receive them."""

    keys: Ints  # per slot: its key, the clock at its last use, and the adjacent slots in its row
    counts: Floats
    weights: Floats  # for eviction. `add_count` sets it to the count; a learner may overwrite it
    cell_index: Ints
    row_index: Ints  # the newest cell of each row
    meta: Ints


@compile_subroutine
def _hash_row(first: int, second: int) -> int:
    return mix_hash(mix_hash(first) ^ second)


@compile_subroutine
def _hash_cell(row_key: int, column: int) -> int:
    return mix_hash(row_key ^ column)


@compile_subroutine
def advance_clock(cells: CountArrays) -> None:
    """Increase the age of every trace by 1."""
    cells.meta[CLOCK] += 1


@compile_subroutine
def find_cell(cells: CountArrays, first: int, second: int, column: int) -> int:
    """Return the cell's slot, or MISSING."""
    return find_slot(cells.cell_index, _hash_cell(_hash_row(first, second), column))


@compile_subroutine
def get_count(cells: CountArrays, first: int, second: int, column: int) -> float:
    slot = find_cell(cells, first, second, column)
    return 0.0 if slot == MISSING else cells.counts[slot]


@compile_subroutine
def find_row_start(cells: CountArrays, first: int, second: int) -> int:
    """Return the slot of the row's newest cell. `cells.keys[slot, NEXT]` is the next older, or MISSING."""
    return find_slot(cells.row_index, _hash_row(first, second))


@compile_subroutine
def find_row_maximum(cells: CountArrays, start: int) -> tuple[int, float]:
    """Return the slot of the maximum count in the row at `start` (the oldest on a tie), and the sum."""
    best_slot, total, slot = start, 0.0, start
    while slot != MISSING:
        total += cells.counts[slot]
        if cells.counts[slot] >= cells.counts[best_slot]:
            best_slot = slot
        slot = cells.keys[slot, NEXT]
    return best_slot, total


@compile_without_allocation
def _find_row_maxima(cells: CountArrays, slots: Ints, totals: Floats) -> None:
    for row in range(len(slots)):
        slots[row], totals[row] = find_row_maximum(cells, slots[row])


@compile_subroutine
def _link_cell(cells: CountArrays, slot: int) -> None:
    """Point the hash indexes and the adjacent cells of its row to the cell in `slot`."""
    keys = cells.keys
    row_key = _hash_row(keys[slot, FIRST], keys[slot, SECOND])
    insert_key(cells.cell_index, _hash_cell(row_key, keys[slot, COLUMN]), slot)
    if keys[slot, PREVIOUS] == MISSING:
        insert_key(cells.row_index, row_key, slot)
    else:
        keys[keys[slot, PREVIOUS], NEXT] = slot
    if keys[slot, NEXT] != MISSING:
        keys[keys[slot, NEXT], PREVIOUS] = slot


@compile_subroutine
def _remove_cell(cells: CountArrays, slot: int) -> None:
    keys = cells.keys
    row_key = _hash_row(keys[slot, FIRST], keys[slot, SECOND])
    previous_slot, next_slot = keys[slot, PREVIOUS], keys[slot, NEXT]
    remove_key(cells.cell_index, _hash_cell(row_key, keys[slot, COLUMN]))
    if next_slot != MISSING:
        keys[next_slot, PREVIOUS] = previous_slot
    if previous_slot != MISSING:
        keys[previous_slot, NEXT] = next_slot
    elif next_slot != MISSING:
        insert_key(cells.row_index, row_key, next_slot)
    else:
        remove_key(cells.row_index, row_key)
    cells.meta[FORGOTTEN] += 1
    cells.meta[SIZE] -= 1
    last = cells.meta[SIZE]
    if slot != last:
        for field in range(keys.shape[1]):
            keys[slot, field] = keys[last, field]
        cells.counts[slot] = cells.counts[last]
        cells.weights[slot] = cells.weights[last]
        _link_cell(cells, slot)


@compile_subroutine
def evict_cell(cells: CountArrays, slot: int) -> None:
    """Remove the cell in `slot`, and its whole row if its column is OWNER."""
    first, second, column = cells.keys[slot, FIRST], cells.keys[slot, SECOND], cells.keys[slot, COLUMN]
    while slot != MISSING:
        _remove_cell(cells, slot)
        slot = find_row_start(cells, first, second) if column == OWNER else MISSING


@compile_subroutine
def select_victim(cells: CountArrays) -> int:
    """Return the slot to evict: the lowest retention score among SAMPLE_SIZE random slots."""
    meta = cells.meta
    victim, min_score = 0, np.inf
    for _ in range(SAMPLE_SIZE):
        slot = draw_index(meta[SEED], meta[DRAWS], meta[SIZE])
        meta[DRAWS] += 1
        score = compute_retention_score(
            meta[RULE], cells.weights[slot], meta[CLOCK] - cells.keys[slot, USED], meta[SIZE]
        )
        if score < min_score:
            victim, min_score = slot, score
    return victim


@compile_subroutine
def reserve_slots(cells: CountArrays, required_count: int) -> None:
    """Evict until `required_count` more cells fit, or the table is empty."""
    while cells.meta[SIZE] > 0 and cells.meta[SIZE] + required_count > cells.meta[LIMIT]:
        evict_cell(cells, select_victim(cells))


@compile_subroutine
def add_count(cells: CountArrays, first: int, second: int, column: int, amount: float) -> int:
    """Add a positive amount to a cell and return its slot. Inserting a cell may evict others."""
    keys = cells.keys
    slot = find_cell(cells, first, second, column)
    if slot == MISSING:
        reserve_slots(cells, 1)
        slot = cells.meta[SIZE]
        cells.meta[SIZE] += 1
        keys[slot, FIRST], keys[slot, SECOND], keys[slot, COLUMN] = first, second, column
        keys[slot, PREVIOUS], keys[slot, NEXT] = MISSING, find_row_start(cells, first, second)
        cells.counts[slot] = 0.0
        _link_cell(cells, slot)
    keys[slot, USED] = cells.meta[CLOCK]
    cells.counts[slot] += amount
    cells.weights[slot] = cells.counts[slot]
    return slot


@compile_without_allocation
def _evict_excess_cells(cells: CountArrays) -> None:
    reserve_slots(cells, 0)


@compile_without_allocation
def _index_cells(cells: CountArrays) -> None:
    for slot in range(cells.meta[SIZE]):
        _link_cell(cells, slot)


class CountTable:
    """Owns the arrays, which grow by doubling up to `budget` slots."""

    def __init__(self, budget: int | None, forgetting: str, seed: int) -> None:
        meta = np.array([0, 0, 0, 0, budget or UNLIMITED, RULES.index(forgetting), seed], np.int64)
        self._allocate_arrays(np.empty((0, PREVIOUS + 1), np.int64), np.empty(0), np.empty(0), meta)

    def _allocate_arrays(
        self, keys: Ints, counts: Floats, weights: Floats, meta: Ints, spare_slots: int = 0
    ) -> None:
        capacity = min(int(meta[LIMIT]), max(FIRST_CAPACITY, 2 * len(keys), len(keys) + spare_slots))
        padding = (0, capacity - len(keys))
        arrays = np.pad(keys, (padding, (0, 0))), np.pad(counts, padding), np.pad(weights, padding)
        self.cells = CountArrays(
            *arrays, create_hash_index(capacity), create_hash_index(capacity), np.array(meta)
        )
        if len(keys):
            _index_cells(self.cells)

    def __len__(self) -> int:
        return int(self.cells.meta[SIZE])

    @property
    def clock(self) -> int:
        return int(self.cells.meta[CLOCK])

    def get_columns(self) -> tuple[Ints, Ints, Ints, Floats]:
        """Return views of each cell's first, second, column and count."""
        keys = self.cells.keys[: len(self)]
        return keys[:, FIRST], keys[:, SECOND], keys[:, COLUMN], self.cells.counts[: len(self)]

    def get_row(self, first: int, second: int) -> tuple[Ints, Floats]:
        """Return the columns and counts of one row, by a linear scan: for queries on a few tokens."""
        firsts, seconds, columns, counts = self.get_columns()
        slots = np.flatnonzero((firsts == first) & (seconds == second))
        return columns[slots], counts[slots]

    def find_row_maxima(self) -> tuple[Ints, Floats]:
        """Return `find_row_maximum` of every row, as an array of slots and one of sums."""
        slots = np.flatnonzero(self.cells.keys[: len(self), PREVIOUS] == MISSING)
        totals = np.empty(len(slots))
        _find_row_maxima(self.cells, slots, totals)
        return slots, totals

    def iterate_chunks(self, offsets: Ints, cells_per_token: int) -> Iterator[tuple[int, int]]:
        """Yield utterance ranges (start, stop) for a kernel that adds `cells_per_token` cells at most.

        Kernels cannot grow the arrays, so all updates use this loop, and read `cells` again for
        each range. Utterance u spans offsets[u] to offsets[u + 1].
        """
        start, end = 0, len(offsets) - 1
        while start < end:
            capacity, stop = len(self.cells.counts), end
            if capacity < self.cells.meta[LIMIT]:
                free_slots, required_slots = (
                    capacity - len(self),
                    cells_per_token * int(offsets[start + 1] - offsets[start]),
                )
                if free_slots < max(required_slots, capacity // 4):
                    self.import_state(self.export_state(), required_slots)
                    continue
                stop = (
                    int(np.searchsorted(offsets, offsets[start] + free_slots // cells_per_token, "right")) - 1
                )
            yield start, stop
            start = stop

    def set_limit(self, limit: int | None) -> None:
        """Keep at most `limit` cells from now on."""
        self.cells.meta[LIMIT] = UNLIMITED if limit is None else limit
        _evict_excess_cells(self.cells)
        self.import_state(self.export_state())

    def get_diagnostics(self) -> dict[str, float]:
        return {"traces": len(self), "forgotten": int(self.cells.meta[FORGOTTEN])}

    def export_state(self) -> dict[str, Array]:
        """Return views of the arrays that `import_state` needs. The hash indexes are rebuilt."""
        keys, counts, weights = (array[: len(self)] for array in self.cells[:3])
        return {"keys": keys, "counts": counts, "worths": weights, "meta": self.cells.meta}

    def import_state(self, state: Mapping[str, Array], spare_slots: int = 0) -> None:
        self._allocate_arrays(state["keys"], state["counts"], state["worths"], state["meta"], spare_slots)
