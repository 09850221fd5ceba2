import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from learnersim.analysis import against_batch
from learnersim.analysis.statistics import compute_control_gains, compute_means, estimate_mean, estimate_ratio

SIMULATION_COUNT = 2_500  # the standard error of a coverage of 95% is 0.44 points
DESIGNS = [(2, 1), (3, 1), (6, 1), (10, 1), (3, 4), (1, 2), (1, 3), (1, 6), (1, 10)]  # children, seeds


def build_table(values_by_child):
    rows = [
        ("m", f"c{child}", seed, value)
        for child, values in enumerate(values_by_child)
        for seed, value in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=["model", "child", "seed", "value"])


def estimate_children(values_by_child, **options):
    return compute_means(build_table(values_by_child), ["model"], **options).iloc[0]


def simulate_scores(rng, child_count, seed_count):
    """Return paired online and batch scores with means 0.54 and 0.6. A single child is fixed at those."""
    shape = SIMULATION_COUNT, child_count, seed_count
    level, child_gap = 0.6, 0.0
    if child_count > 1:
        level, child_gap = rng.beta(24, 16, (*shape[:2], 1)), rng.normal(0, 0.02, (*shape[:2], 1))
    online, batch = 0.9 * level + child_gap + rng.normal(0, 0.015, shape), level + rng.normal(0, 0.01, shape)
    return online.reshape(SIMULATION_COUNT, -1), batch.reshape(SIMULATION_COUNT, -1)


def measure_coverage(child_count, seed_count):
    children, hits = np.repeat(np.arange(child_count), seed_count), []
    for online, batch in zip(
        *simulate_scores(np.random.default_rng(0), child_count, seed_count), strict=True
    ):
        estimates = {
            0.54: estimate_mean(online, children, (0, 1)),
            0.06: estimate_mean(batch - online, children, (-1, 1)),
            0.9: estimate_ratio(online, batch, children),
        }
        hits.append([estimate["low"] <= truth <= estimate["high"] for truth, estimate in estimates.items()])
    return np.mean(hits, axis=0)


@pytest.mark.parametrize(("child_count", "seed_count"), DESIGNS)
def test_means_gaps_and_ratios_have_nominal_coverage(child_count, seed_count):
    assert measure_coverage(child_count, seed_count) == pytest.approx([0.95] * 3, abs=0.02)


@pytest.mark.parametrize("unit", ["children", "seeds"])
def test_the_interval_agrees_with_scipy(unit):
    values = np.random.default_rng(1).normal(size=5)
    actual = estimate_children(values[:, None] if unit == "children" else [values])
    assert actual["interval"] == unit
    assert [actual["low"], actual["high"]] == pytest.approx(
        list(stats.ttest_1samp(values, 0).confidence_interval())
    )


def test_against_batch_reports_the_paired_interval_and_the_log_scale_ratio(make_run):
    online, batch = np.array([0.50, 0.62, 0.71]), np.array([0.55, 0.63, 0.76])
    curves = [
        {"model": model, "child": str(child), "values": [None, None, value]}
        for model, values in [("hmm", online), ("batch-hmm", batch)]
        for child, value in enumerate(values)
    ]
    row = against_batch(make_run(*curves)).iloc[0]
    assert [row["gap_low"], row["gap_high"]] == pytest.approx(
        list(stats.ttest_rel(batch, online).confidence_interval())
    )
    log_interval = stats.ttest_1samp(np.log(online / batch), 0).confidence_interval()
    assert [row["share_low"], row["share_high"]] == pytest.approx(np.exp(log_interval), abs=0.01)
    assert row["share_low"] * row["share_high"] == pytest.approx(row["share"] ** 2)


def test_intervals_stay_within_the_range_of_the_metric(make_run):
    run = make_run({"values": [0.1] * 3}, {"values": [0.9] * 3, "child": "Bob"})
    assert against_batch(run)[["online_low", "online_high"]].iloc[0].tolist() == [0, 1]


def test_more_seeds_do_not_count_as_more_children():
    few, many = (estimate_children([[value] * count for value in (0.1, 0.4, 0.5, 0.9)]) for count in (1, 20))
    assert [many["low"], many["high"]] == pytest.approx([few["low"], few["high"]])


@given(st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=3), min_size=2, max_size=4))
def test_children_have_equal_weight(values_by_child):
    actual = estimate_children(values_by_child, bounds=(0, 1))
    assert actual["value"] == pytest.approx(np.mean([np.mean(values) for values in values_by_child]))
    assert actual["interval"] == "none" or 0 <= actual["low"] <= actual["value"] <= actual["high"] <= 1


@pytest.mark.parametrize("values", [[0.1], [0.1] * 3])
def test_one_value_or_a_deterministic_model_has_no_interval(values):
    actual = estimate_children([values])
    assert (actual["value"], actual["interval"]) == (pytest.approx(0.1), "none")
    assert np.isnan(actual["low"])


def test_checkpoints_are_never_units():
    with pytest.raises(ValueError, match="one checkpoint"):
        compute_means(pd.concat([build_table([[0.1]]), build_table([[0.2]])]), ["model"])


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"scrambled": [0.1, 0.21, 0.3], "untrained": 0.0}, "beats controls"),
        ({"scrambled": [0.1, 0.21, 0.3], "untrained": [0.5, 0.6, 0.7]}, "no result"),
        ({"scrambled": [0.49, 0.5, 0.69]}, "no result"),
        ({"scrambled": [0.8, 0.91, 1.0]}, "no result"),
        ({"scrambled": [0.8, 0.91, 1.0], "direction": -1}, "beats controls"),
        ({"scrambled": [0.8, 0.91, 1.0], "direction": 0}, "differs from controls"),
        ({"scrambled": [0.1, np.nan, np.nan]}, "untested"),
        ({}, "no control"),
    ],
)
def test_control_verdicts(columns, expected):
    table = build_table([[0.5], [0.6], [0.7]]).assign(**columns)
    assert compute_control_gains(table, ["model"])["verdict"].item() == expected


def test_a_model_equal_to_its_control_rarely_beats_it():
    rng, index = (
        np.random.default_rng(0),
        pd.MultiIndex.from_product([range(1_000), range(3)], names=["model", "child"]),
    )
    table = index.to_frame(index=False).assign(
        seed=0, value=rng.normal(size=3_000), scrambled=rng.normal(size=3_000)
    )
    assert 0.01 < compute_control_gains(table, ["model"])["verdict"].eq("beats controls").mean() < 0.04
