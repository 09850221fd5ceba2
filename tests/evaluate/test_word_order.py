from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.evaluate.probes.moved_word import move_word
from learnersim.evaluate.probes.ordering import compute_order_chance

SEQUENCES = st.lists(st.sampled_from("abcd"), min_size=2, max_size=5).map(tuple)


class IdentityOrderer:
    """Returns a bag as given, so it scores 1 if the target's order leaks."""

    def hear(self, utterance):
        pass

    def order_words(self, words):
        return list(words)


@given(SEQUENCES)
def test_chance_is_the_fraction_of_matching_permutations(words):
    assert compute_order_chance(words) == pytest.approx(np.mean([p == words for p in permutations(words)]))


@given(SEQUENCES.filter(lambda words: len(set(words)) > 1), st.integers(0, 99))
def test_exactly_one_word_is_moved(words, seed):
    moved = move_word(words, np.random.default_rng(seed))
    assert moved != words and sorted(moved) == sorted(words)
    remainders = [{w[:i] + w[i + 1 :] for i in range(len(w))} for w in (words, moved)]
    assert remainders[0] & remainders[1]


def test_a_model_cannot_see_the_target_order():
    table = ls.score_word_order(IdentityOrderer(), list(map(list, permutations("abc"))))
    assert table.loc[0, ["accuracy", "corrected"]].tolist() == pytest.approx([1 / 6, 0])


def test_scores_are_split_by_length_and_novelty():
    heard = ["a b c", "a b"]
    table = ls.score_word_order(ls.model("ngram").fit(heard), ["a b", "b a", "a b c", "a", "a " * 6], heard)
    scores = table.set_index(["subset", "length"])[["accuracy", "utterance_count"]]
    assert dict(zip(scores.index, scores.to_numpy().tolist(), strict=True)) == {
        ("all", "all"): [2 / 3, 3],
        ("all", "2"): [0.5, 2],
        ("all", "3"): [1, 1],
        ("novel", "all"): [0, 1],
        ("novel", "2"): [0, 1],
    }


def test_no_target_gives_an_empty_table():
    assert ls.score_word_order(ls.model("ngram").fit(["a b"]), ["a"]).empty
