from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnersim.jit import compile_without_allocation
from learnersim.memory import count_table
from learnersim.memory.count_table import COLUMN, NEXT, OWNER, CountTable
from learnersim.memory.eviction import RULES
from learnersim.memory.hash_index import MISSING

# Subroutines need a compiled entry point, since their hashes rely on 64-bit overflow.
add_count, get_count, find_row_start, evict_cell, find_cell = (
    compile_without_allocation(getattr(count_table, name))
    for name in ("add_count", "get_count", "find_row_start", "evict_cell", "find_cell")
)
cell_keys = st.tuples(st.integers(0, 3), st.integers(-1, 1), st.integers(OWNER, 4))


def add_cells(table, cells):
    for start, stop in table.iterate_chunks(np.arange(len(cells) + 1), 1):
        for cell in cells[start:stop]:
            count_table.advance_clock(table.cells)
            add_count(table.cells, *cell, 1.0)
    return table


def read_validated_cells(table):
    """Return the cells as a dict, and assert that the indexes and row links reach exactly those."""
    cells = {
        (a, b, c): count
        for a, b, c, count in zip(*(part.tolist() for part in table.get_columns()), strict=True)
    }
    assert len(cells) == len(table) == np.count_nonzero(table.cells.cell_index[:, 0])
    assert all(get_count(table.cells, *key) == count for key, count in cells.items())
    rows, linked_keys = {key[:2] for key in cells}, []
    assert len(rows) == np.count_nonzero(table.cells.row_index[:, 0])
    for row in rows:
        slot = find_row_start(table.cells, *row)
        while slot != MISSING:
            linked_keys.append((*row, table.cells.keys[slot, COLUMN]))
            slot = table.cells.keys[slot, NEXT]
    assert sorted(linked_keys) == sorted(cells)
    return cells


@given(st.lists(cell_keys, max_size=100))
def test_an_unlimited_table_is_a_counter(cells):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(count_table, "FIRST_CAPACITY", 2)
        assert read_validated_cells(add_cells(CountTable(None, "weakest", 0), cells)) == Counter(cells)


@given(st.lists(cell_keys, min_size=30, max_size=100), st.integers(1, 12), st.sampled_from(RULES))
def test_a_bounded_table_accounts_for_every_cell(cells, budget, rule):
    table, inserted_count, current = CountTable(budget, rule, 0), 0, {}
    for cell in cells:
        previous, current = current, read_validated_cells(add_cells(table, [cell]))
        inserted_count += cell not in previous
        assert current[cell] == previous.get(cell, 0) + 1
        assert all(count == previous[key] for key, count in current.items() if key != cell)
    assert len(table.cells.counts) == budget
    assert table.get_diagnostics() == {"traces": len(current), "forgotten": inserted_count - len(current)}


@given(st.lists(cell_keys, min_size=40, max_size=100), st.integers(0, 40))
def test_restoring_and_growing_change_nothing(cells, split_index):
    uninterrupted = add_cells(CountTable(15, "weakest", 3), cells)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(count_table, "FIRST_CAPACITY", 2)
        resumed = CountTable(None, "random", 0)
        resumed.import_state(add_cells(CountTable(15, "weakest", 3), cells[:split_index]).export_state())
        add_cells(resumed, cells[split_index:])
    np.testing.assert_equal(resumed.export_state(), uninterrupted.export_state())


def test_a_row_is_evicted_with_its_owner():
    table = add_cells(
        CountTable(None, "weakest", 0), [(1, 1, 5), (2, 2, 5), (1, 1, OWNER), (1, 1, 6), (2, 2, 6)]
    )
    evict_cell(table.cells, find_cell(table.cells, 1, 1, OWNER))
    evict_cell(table.cells, find_cell(table.cells, 2, 2, 6))
    assert read_validated_cells(table) == {(2, 2, 5): 1}


@pytest.mark.parametrize(
    ("rule", "retained"), [("weakest", "strong"), ("decay", "strong"), ("oldest", "recent")]
)
def test_shrinking_follows_the_rule(rule, retained):
    groups = {"strong": [(0, 0, i) for i in range(50)], "recent": [(1, 0, i) for i in range(50)]}
    table = add_cells(CountTable(100, rule, 0), groups["strong"] * 10 + groups["recent"])
    table.set_limit(60)
    assert len(table) == len(table.cells.counts) == 60
    assert len(read_validated_cells(table).keys() & set(groups[retained])) >= 45
    table.set_limit(0)
    table.set_limit(None)
    assert len(read_validated_cells(add_cells(table, groups["strong"] + groups["recent"]))) == 100
