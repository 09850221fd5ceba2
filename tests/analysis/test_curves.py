import numpy as np
import pandas as pd
import pytest

from learnersim import LearnersimError
from learnersim.analysis import mean_curves

LATER_CHILD = {"child": "Bob", "tokens": (500, 5_000, 50_000), "ages": (20, 30, 40)}


def compute_mean(run, x="tokens"):
    return mean_curves(run.trajectory, x).query("child == ''")


def test_the_mean_over_words_covers_the_whole_range_without_jumps(make_run):
    mean = compute_mean(make_run({"values": [0.2] * 3}, {"values": [0.8] * 3, **LATER_CHILD}))
    assert mean["tokens"].tolist() == [100, 500, 1_000, 5_000, 10_000, 50_000]
    assert mean["children"].tolist() == [1, 2, 2, 2, 2, 1]
    assert mean["value"].tolist() == pytest.approx([0.5] * 6)
    assert mean["low"].isna().tolist() == (mean["children"] == 1).tolist()


def test_the_mean_follows_the_change_of_the_remaining_children(make_run):
    longer = {"child": "Bob", "tokens": (100, 10_000, 100_000), "values": [0.6, 0.8, 0.9]}
    mean = compute_mean(make_run({"values": [0.2, 0.3, 0.4]}, longer))
    assert mean["value"].tolist() == pytest.approx([0.4, 0.5, 0.6, 0.7])


def test_the_mean_over_age_breaks_where_the_children_change(make_run):
    mean = compute_mean(make_run({"values": [0.2] * 3}, {"values": [0.8] * 3, **LATER_CHILD}), "age_months")
    segments = mean.groupby("segment").agg(
        start=("age_months", "min"),
        stop=("age_months", "max"),
        low=("value", "min"),
        high=("value", "max"),
        children=("children", "max"),
    )
    assert np.allclose(segments, [[12, 20, 0.2, 0.2, 1], [20, 24, 0.5, 0.5, 2], [24, 40, 0.8, 0.8, 1]])


def test_the_band_covers_the_mean_after_children_drop_out():
    index = pd.MultiIndex.from_product(
        [range(300), range(6), range(3)], names=["model", "child", "checkpoint"]
    )
    table, rng = index.to_frame(index=False), np.random.default_rng(0)
    truth = np.array([0.3, 0.45, 0.5])
    values = truth + rng.normal(0, 0.05, (1_800, 1)) + rng.normal(0, 0.02, (1_800, 3))
    table = table.assign(
        value=values.ravel(), tokens=1_000 * 10 ** table["checkpoint"], seed=0, kind="online", metric="f1"
    )
    table = table.query("checkpoint < 2 or child < 4").astype({"model": str, "child": str})
    mean = mean_curves(table).query("child == '' and tokens > 1_000")
    expected = np.where(mean["children"] == 6, truth[1], truth[2])
    coverage = (mean["low"].le(expected) & mean["high"].ge(expected)).groupby(mean["children"]).mean()
    assert coverage[6] == pytest.approx(0.95, abs=0.03)
    assert 0.93 <= coverage[4] < 1  # conservative: the degrees of freedom are those of the remaining children


def test_words_are_interpolated_on_a_logarithmic_scale(make_run):
    sparse = {"child": "Bob", "tokens": (100, 10_000), "ages": (12, 24), "values": [0.0, 0.8]}
    assert compute_mean(make_run({"values": [0.0] * 3}, sparse))["value"].tolist() == pytest.approx(
        [0, 0.2, 0.4]
    )


def test_an_age_with_several_checkpoints_takes_the_last(make_run):
    table = mean_curves(make_run({"values": [0.1, 0.2, 0.3], "ages": (12, 12, 24)}).trajectory, "age_months")
    assert table["value"].tolist() == [0.2, 0.3]


@pytest.mark.parametrize("difference", [{"tags": "upos"}, {"language": "fra"}, {"tagset": "ud"}])
def test_children_with_other_tags_or_another_language_are_not_averaged(make_run, difference):
    assert compute_mean(
        make_run({"values": [0.2] * 3}, {"values": [0.8] * 3, "child": "Bob", **difference})
    ).empty


def test_concatenated_trajectories_are_rejected(make_run):
    table = make_run({"values": [0.2] * 3}).trajectory
    with pytest.raises(LearnersimError, match="repeats a checkpoint"):
        mean_curves(pd.concat([table, table]))
