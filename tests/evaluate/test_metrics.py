from collections import Counter
from itertools import combinations
from math import isnan, log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from learnersim.evaluate import breakdown, metrics
from learnersim.evaluate.metric_specs import METRICS

TAGS = ("noun", "verb", "adjective", "adverb")
TOKEN_ROWS = st.lists(
    st.tuples(st.integers(-1, 5), st.integers(0, 6), st.integers(-1, 3)), min_size=1, max_size=40
)


def compute_scores(labels, words, gold, names=None):
    actual = metrics.compute_label_scores(
        *(np.array(a, np.int32) for a in (labels, words, gold)), TAGS, names
    )
    return {(s.metric, s.category) if s.category else s.metric: s.value for s in actual}


def compute_pair_fractions(items):
    pairs = [(a[0] == b[0], a[1] == b[1]) for a, b in combinations(items, 2)]
    hits, same_category_count, same_tag_count = (
        sum(c and t for c, t in pairs),
        sum(c for c, _ in pairs),
        sum(t for _, t in pairs),
    )
    return (
        hits / same_category_count if same_category_count else None,
        hits / same_tag_count if same_tag_count else None,
    )


@given(TOKEN_ROWS)
def test_information_metrics_equal_scikit_learn(rows):
    actual = compute_scores(*zip(*rows, strict=True))
    labels, gold = ([row[i] for row in rows if row[2] >= 0] for i in (0, 2))
    if len(set(gold)) < 2:
        assert "v_measure" not in actual
        return
    assert actual["v_measure"] == pytest.approx(sk.v_measure_score(gold, labels), abs=1e-9)
    information = sk.mutual_info_score
    nats = information(gold, gold) + information(labels, labels) - 2 * information(gold, labels)
    assert actual["vi"] == pytest.approx(nats / log(2), abs=1e-9)


@given(TOKEN_ROWS)
def test_counting_metrics_equal_brute_force(rows):
    actual = compute_scores(*zip(*rows, strict=True))
    scored = [row for row in rows if row[2] >= 0]
    labelled = [row for row in scored if row[0] >= 0]
    cells = Counter((label, tag) for label, _, tag in labelled)
    correct_count = sum(max(cells[label, tag] for tag in range(4)) for label in range(6))
    assert actual.get("many_to_one") == (correct_count / len(scored) if scored else None)
    assert actual["coverage"] == sum(row[0] >= 0 for row in rows) / len(rows)
    assert (actual.get("token_accuracy"), actual.get("token_completeness")) == compute_pair_fractions(
        [(r[0], r[2]) for r in labelled]
    )
    types = [
        (c, max(range(4), key=lambda t: labelled.count((c, w, t)))) for c, w in {row[:2] for row in labelled}
    ]
    assert (actual.get("type_accuracy"), actual.get("type_completeness")) == compute_pair_fractions(types)
    if scored:
        assert actual["one_to_one"] <= actual["many_to_one"]
        recalled = sum(actual[("mapped_recall", TAGS[tag])] for *_, tag in scored)
        assert recalled == pytest.approx(correct_count)


@given(TOKEN_ROWS, st.permutations([0, 1, 7, 80, 900, 2**31 - 1]))
def test_scores_are_invariant_to_renumbering(rows, numbers):
    labels, words, gold = map(np.array, zip(*rows, strict=True))
    other = np.array([*numbers, -1])[labels]
    assert compute_scores(other, words, gold) == compute_scores(labels, words, gold)
    assert breakdown.compute_word_type_scores(other, words, gold, TAGS) == breakdown.compute_word_type_scores(
        labels, words, gold, TAGS
    )


def test_one_to_one_is_greedy():
    # The best assignment would get 8 of 13; taking the largest cell first gets 5.
    assert (
        metrics.compute_one_to_one(metrics.Contingency(np.array([[5, 4], [4, 0]]), np.zeros(2, int)))
        == 5 / 13
    )


def test_uncategorised_tokens_are_wrong_and_never_a_category():
    actual = compute_scores([-1, -1, -1, 0], [0, 1, 2, 3], [0, 0, 0, 1])
    assert (actual["many_to_one"], actual["one_to_one"], actual["coverage"]) == (0.25, 0.25, 0.25)
    assert actual["v_measure"] == pytest.approx(1)
    assert "token_accuracy" not in actual


def test_pair_counts_of_a_large_corpus_do_not_overflow():
    half = np.repeat(np.array([0, 1], np.int32), 100_000)
    assert metrics.compute_pairwise_scores(
        metrics.build_contingency(np.zeros(len(half), np.int32), half)
    ) == (99_999 / 199_999, 1)


def test_named_categories_are_scored_by_name():
    labels, gold = [1, 1, 1, 0, -1, 0, 2], [0, 0, 1, 1, 0, -1, 2]
    actual = compute_scores(labels, range(7), gold, ["verb", "noun", "other"])
    assert actual["accuracy"] == 3 / 6
    assert [actual[metric, "noun"] for metric in ("precision", "recall", "f1")] == [2 / 3] * 3
    assert [actual[metric, "verb"] for metric in ("precision", "recall", "f1")] == [1, 1 / 2, 2 / 3]
    assert ("recall", "adjective") not in actual
    assert {key if isinstance(key, str) else key[0] for key in actual} <= METRICS.keys()


def test_undefined_metrics_are_absent():
    assert "accuracy" not in compute_scores([0, 1], [0, 1], [0, 1], ["N", "V"])
    uncategorised = compute_scores([-1, -1], [0, 1], [0, 1], ["noun"])
    assert uncategorised["recall", "noun"] == 0 and ("precision", "noun") not in uncategorised
    assert compute_scores([0, 1], [0, 1], [-1, -1]) == {"coverage": 1, "categories_used": 2}
    assert compute_scores([], [], []) == {}
    assert isnan(metrics.compute_accuracy(np.array([0]), np.array([-1])))


def test_group_is_scored_with_the_map_of_all_tokens():
    labels, gold = np.array([0, 0, 0, 0, -1]), np.array([0, 0, 0, 1, -1])
    groups = np.array(["a", "a", "a", "b", "c"])
    actual = {(g, m): v for g, m, v in breakdown.compute_group_scores(labels, groups, gold, TAGS, ["verb"])}
    assert (actual["a", "many_to_one"], actual["b", "many_to_one"]) == (1, 0)
    assert (actual["a", "accuracy"], actual["b", "accuracy"]) == (0, 1)
    assert actual["c", "coverage"] == 0 and ("c", "many_to_one") not in actual


def test_by_word_type_each_word_counts_once():
    labels, words, gold = np.array([[0, 0, 0, 1, 0, -1], [0, 0, 0, 0, 1, 2], [0, 0, 0, 0, 1, 1]])
    actual = {
        s.metric: s.value
        for s in breakdown.compute_word_type_scores(labels, words, gold, TAGS, ["noun", "verb"])
    }
    assert (actual["accuracy"], actual["coverage"]) == (1 / 3, 2 / 3)


def test_frequency_bands():
    bands = breakdown.assign_frequency_bands(np.array([0, 1, 9, 10, 999, 1000]))
    assert bands.tolist() == ["0", "1-9", "1-9", "10-99", "100-999", "1000+"]
