"""Cross-validation and identification, on planted scores."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnersim.calibration.estimation import CHILDREN, SEEDS, GridScores
from learnersim.calibration.result import build_calibration
from learnersim.calibration.word_order import WordOrderTarget

BUDGETS = [{"budget": label} for label in ("100", "200", "400", "800", "none")]


def create_grid(values, conditions=BUDGETS, unit=CHILDREN, direction=1):
    """`values` is [condition, child] or [condition, child, block]. The controls score 0."""
    values = np.atleast_3d(np.asarray(values, float))
    return GridScores(np.stack([values, 0 * values, 0 * values]), conditions, unit, direction)


def add_noise(means, scale=0.05, seed=0):
    rng = np.random.default_rng(seed)
    return np.array(means)[:, None] + rng.normal(0, 3, 6) + rng.normal(0, scale, (len(means), 6))


@pytest.mark.parametrize(
    ("values", "best", "status"),
    [
        (add_noise([0, 1, 2, 1, 0]), "400", "identified"),
        (add_noise([0, 1, 2, 3, 4]), "none", "edge"),
        (add_noise([4, 3, 2, 1, 0]), "100", "edge"),
        (add_noise([0, 0, 0, 1.01, 1], 1e-9) + np.outer([0, 0, 0, 0.1, 0], [1, -1] * 3), "800", "edge"),
        (add_noise([0, 0, 0.01, 0, 0], 0) + np.outer([1, 2, 0, 3, 4], [1, -1] * 3), "400", "flat"),
        (add_noise([0, 1, 2])[[0, 1, 2, 2, 2]], "400", "not binding"),
        (add_noise([0])[[0] * 5], "100", "no effect"),
        ([[0], [1], [2], [1], [0]], "400", "untested"),
    ],
)
def test_the_status_follows_the_shape_of_the_fit(values, best, status):
    actual = create_grid(values).identify_parameter("budget")
    assert (actual["best"], actual["status"]) == (best, status)
    assert actual["identified"] == (status == "identified")


def test_a_categorical_parameter_has_no_edge():
    rules = [{"forgetting": name} for name in ("weakest", "oldest", "random")]
    assert create_grid(add_noise([2, 1, 0]), rules).identify_parameter("forgetting")["identified"]


def test_equal_scores_for_every_seed_are_one_observation():
    values = np.array([0, 1, 2, 1, 0])[:, None, None].repeat(4, axis=2)
    assert create_grid(values, unit=SEEDS).identify_parameter("budget")["status"] == "untested"


def test_a_lower_score_can_be_better():
    grid = create_grid(add_noise([2, 0, 1, 2, 3]), direction=-1)
    assert grid.identify_parameter("budget")["plausible"] == "200"
    assert set(grid.cross_validate()["condition"]) == {1}


@given(st.integers(0, 999), st.sampled_from([CHILDREN, "blocks"]), st.integers(2, 4))
def test_held_out_data_does_not_affect_its_own_condition(seed, unit, child_count):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(5, child_count, 3))
    changed = values.copy()
    changed[:, 0] += rng.normal(0, 9, (5, 3))
    if unit != CHILDREN:
        changed[:, :, 0] += rng.normal(0, 9, (5, child_count))
    expected, actual = (create_grid(v, unit=unit).cross_validate().iloc[0] for v in (values, changed))
    assert actual["condition"] == expected["condition"]
    assert actual["value"] == changed[int(actual["condition"]), 0, 0]


def test_a_flat_fit_is_rarely_identified_and_its_held_out_score_is_unbiased():
    grids = [create_grid(np.random.default_rng(seed).normal(size=(5, 6))) for seed in range(1_000)]
    assert np.mean([grid.identify_parameter("budget")["identified"] for grid in grids]) <= 0.05
    assert np.mean([grid.is_plausible[2] for grid in grids]) >= 0.94
    assert np.mean([grid.fits.max() for grid in grids]) > 0.4
    assert abs(np.mean([grid.cross_validate()["value"].mean() for grid in grids])) < 0.06


def compare_planted_learners(seed, advantage):
    labels = [f"budget={condition['budget']}" for condition in BUDGETS]
    index = pd.MultiIndex.from_product(
        [["first", "second"], labels, list("abcdef"), [0]], names=["model", "condition", "child", "block"]
    )
    means = np.add.outer([advantage, 0], [3, 5, 7, 5, 3])[..., None]
    values = means + np.random.default_rng(seed).normal(size=(2, 5, 6))
    scores = pd.DataFrame({"value": values.ravel(), "scrambled": 0.0, "untrained": 0.0}, index).reset_index()
    grids = dict.fromkeys(["first", "second"], dict(zip(labels, BUDGETS, strict=True)))
    return build_calibration(scores, grids, WordOrderTarget(), [], False)


def test_equal_learners_are_rarely_separated():
    winners = [compare_planted_learners(seed, advantage=0).differences["better"].item() for seed in range(60)]
    assert winners.count("") >= 53


def test_learners_are_compared_on_held_out_children():
    calibration = compare_planted_learners(0, advantage=-3)
    assert calibration.best == {"first": {"budget": 400}, "second": {"budget": 400}}
    assert calibration.comparison["model"].tolist() == ["second", "first"]
    assert set(calibration.comparison["verdict"]) == {"beats controls"}
    row = calibration.differences.iloc[0]
    assert row["better"] == "second" and row["low"] < row["difference"] < row["high"] < 0
