import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnersim.memory.eviction import DECAY, OLDEST, WEAKEST, compute_retention_score, draw_index
from learnersim.memory.hash_index import MISSING, create_hash_index, find_slot, insert_key, remove_key

KEYS = range(1, 16)


@given(st.lists(st.sampled_from(KEYS), max_size=200))
def test_the_index_agrees_with_a_dict(toggled_keys):
    index, expected = create_hash_index(len(KEYS)), {}
    for slot, key in enumerate(toggled_keys):
        if expected.pop(key, None) is None:
            expected[key] = slot
            insert_key(index, key**9, slot)
        else:
            remove_key(index, key**9)
        assert [find_slot(index, key**9) for key in KEYS] == [expected.get(key, MISSING) for key in KEYS]


def test_draws_are_uniform_and_depend_on_the_seed():
    draws = [[draw_index(seed, number, 7) for number in range(7000)] for seed in (0, 1)]
    assert np.bincount(draws[0]) == pytest.approx([1000] * 7, rel=0.1)
    assert np.mean(np.equal(*draws)) == pytest.approx(1 / 7, abs=0.02)


@pytest.mark.parametrize(
    ("rule", "retains_frequent_trace"), [(WEAKEST, True), (DECAY, False), (OLDEST, False)]
)
def test_rules_rank_an_old_frequent_trace_against_a_new_rare_one(rule, retains_frequent_trace):
    assert (
        compute_retention_score(rule, 50, 1000, 100) > compute_retention_score(rule, 1, 0, 100)
    ) == retains_frequent_trace
