"""Censored onsets of categories and words."""

from math import inf, isnan, nan
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from learnersim.evaluate import probes
from learnersim.evaluate.probes.onsets import estimate_onsets

TOKENS = [100, 400, 625, 900]


def build_curve(values, **columns):
    defaults = {"model": "hmm", "metric": "mapped_f1", "category": "noun", "scrambled": 0.0}
    curve = {"tokens": TOKENS, "age_months": [18, 19, 21, 22], "value": values}
    return pd.DataFrame(curve | defaults | columns)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 1, 1, 1], ["left", 0, 100, nan, nan]),
        ([0, 1, 1, 1], ["interval", 100, 400, nan, nan]),
        ([0, 0, 1, 1], ["interval", 400, 625, 500, 20]),
        ([0, 1, 0, 1], ["interval", 100, 900, nan, nan]),
        ([1, 0, 1, 1], ["left", 0, 625, nan, nan]),
        ([0, 0, 1, 0], ["right", 400, inf, nan, nan]),
        ([0, 0, 0, 0], ["right", 900, inf, nan, nan]),
    ],
)
def test_an_onset_has_a_point_estimate_only_between_narrow_bounds(values, expected):
    row = probes.emergence(build_curve(values)[::-1]).iloc[0]
    actual = row[["censoring", "tokens_after", "tokens_by", "tokens", "age_months"]].tolist()
    assert actual == pytest.approx(expected, nan_ok=True)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 47), st.sets(st.integers(0, 47), max_size=3))
def test_bounds_from_6_and_48_checkpoints_overlap(onset_index, flipped_indices):
    indices = np.arange(48)
    reached = (indices >= onset_index) ^ np.isin(indices, list(flipped_indices))
    fine = pd.DataFrame({"tokens": (indices + 1) ** 2, "age_months": nan, "reached": reached})
    onsets = estimate_onsets(pd.concat([fine.assign(grid=48), fine[7::8].assign(grid=6)]), ["grid"])
    assert onsets["tokens_after"].max() < onsets["tokens_by"].min()
    assert not onsets["tokens"].max() > 2 * onsets["tokens"].min()


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        ({"scrambled": 0.5}, "left"),
        ({"scrambled": 0.7}, "right"),
        ({"scrambled": 0.1, "untrained": 0.7}, "right"),
        ({"scrambled": nan, "untrained": 0.0}, "unknown"),
    ],
)
def test_a_category_is_scored_against_the_better_control(controls, expected):
    assert probes.emergence(build_curve(0.8, **controls))["censoring"].item() == expected


def test_a_trajectory_without_controls_has_no_onset():
    onsets = probes.emergence(build_curve([0, 0, 1, 1]).drop(columns="scrambled"))
    assert onsets[["tokens", "tokens_by", "order"]].isna().all(axis=None)
    assert probes.emergence(build_curve(1)[:0]).empty


@pytest.mark.parametrize(
    ("metric", "value", "control", "expected"),
    [
        ("v_measure", 0.41, 0.4, "right"),
        ("v_measure", 0.6, 0.4, "left"),
        ("perplexity", 105, 100, "right"),
        ("perplexity", 90, 100, "left"),
    ],
)
def test_no_category_emerges_unless_the_whole_model_beats_its_controls(metric, value, control, expected):
    overall = build_curve(value, metric=metric, category="", scrambled=control, untrained=control)
    assert probes.emergence(pd.concat([build_curve(0.9), overall]))["censoring"].item() == expected


def test_named_categories_are_scored_by_name_and_ordered_by_their_bounds():
    curves = {"noun": [0, 1, 1, 1], "verb": [0, 0, 1, 1], "adverb": [0, 1, 0, 1], "wh": [0, 0, 0, 0]}
    parts = [build_curve(values, category=name, metric="f1") for name, values in curves.items()]
    onsets = probes.emergence(pd.concat([*parts, build_curve(1)])).set_index("category")
    assert onsets["order"].fillna(0).to_dict() == {"noun": 1, "verb": 2, "adverb": 1, "wh": 0}
    assert set(onsets["measure"]) == {"f1"}


def test_a_word_has_an_onset_once_it_is_heard_and_stays_correct():
    sample = SimpleNamespace(
        vocabulary=["ball", "eat", "cup", "go", "unheard", "uh"],
        token_indices=np.arange(6),
        word_counts=np.array([[1, 1, 0, 1, 0, 1], [2, 1, 1, 1, 0, 1], [3, 1, 1, 1, 0, 1]]),
        token_counts=np.array([16, 25, 30]),
        ages=np.array([18.0, 19, 20]),
    )
    series = SimpleNamespace(
        sample=sample,
        checkpoints=[0, 1, 2],
        labels=np.array([[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 1, 0], [1, 0, 1, -1, 1, 0]]),
        names=["verb", "noun"],
        named=True,
        seed_words=["ball"],
        gold=np.array([0, 1, 0, 1, 0, -1]),
        gold_names=["noun", "verb"],
    )
    columns = ["word", "gold", "seed_word", "frequency", "tokens_after", "tokens_by", "tokens"]
    assert probes.word_ages(series)[columns].fillna(-1).to_numpy().tolist() == [
        ["ball", "noun", True, 3, 0, 16, -1],
        ["eat", "verb", False, 1, 0, 30, -1],
        ["cup", "noun", False, 1, 16, 25, 20],
        ["go", "verb", False, 1, 0, inf, -1],
    ]


def test_the_partial_correlation_removes_frequency():
    frequency, noise, residual = np.random.default_rng(0).normal(size=(3, 300))
    tokens, child_ages = np.round(3 * (noise - 2 * frequency)), residual - 2 * frequency
    words = [f"w{index}" for index in range(300)]
    ages = pd.DataFrame({"word": words, "age_months": child_ages})
    onsets = pd.DataFrame({"word": words, "frequency": frequency, "seed_word": False})
    onsets["tokens_by"] = np.where(tokens > 8, inf, tokens)
    actual = probes.age_correlation(onsets, ages)
    matrix = spearmanr(np.column_stack([np.minimum(tokens, 9), child_ages, frequency])).statistic
    inverse = np.linalg.inv(matrix)
    assert actual["spearman"] == pytest.approx(matrix[0, 1]) and actual["spearman"] > 0.7
    assert actual["partial"] == pytest.approx(-inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1]))
    assert actual["p_value"] > 0.05 and actual["never_stable"] == np.sum(tokens > 8)
    for degenerate in (onsets[:0], onsets[:3], onsets.assign(tokens_by=5.0), onsets.assign(seed_word=True)):
        actual = probes.age_correlation(degenerate, ages)
        assert isnan(actual["partial"]) and isnan(actual["p_value"])
