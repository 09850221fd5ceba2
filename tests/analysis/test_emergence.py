"""Onsets over children, milestones and the order of categories."""

import os
from dataclasses import replace
from math import isnan
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import learnersim as ls
from learnersim import analysis
from learnersim.analysis.category_order import compare_onsets
from learnersim.analysis.emergence import summarize_onsets
from learnersim.analysis.order_finding import describe_category_order
from learnersim.analysis.report.sections.emergence import format_onset
from learnersim.evaluate import probes
from learnersim.evaluate.probes.emergence import compute_corrected_f1

LEARNER = {"model": "hmm", "kind": "online", "condition": "", "language": "", "tagset": "", "tags": "twelve"}
NOUNS_FIRST = (
    "Nouns emerged before verbs in hmm, relative to the controls (sign test over children, p ≤ 0.05)."
)
BATCH_CURVE = {"model": "batch-hmm", "values": [None, None, 0.5]}


def simulate_trajectory(rng, verb_delay, child_count=6):
    """Return noisy logistic F1 curves at 48 checkpoints; verbs need `verb_delay` times the input of nouns."""
    index = pd.MultiIndex.from_product(
        [[f"child{number}" for number in range(child_count)], ["noun", "verb"], range(1, 49)],
        names=["child", "category", "checkpoint"],
    )
    table = index.to_frame(index=False).assign(tokens=lambda rows: 30 * rows["checkpoint"] ** 2)
    midpoints = rng.normal(9, 0.5, (child_count, 1)) + rng.normal(0, 0.2, (child_count, 2))
    distances = np.log(table["tokens"]) - np.repeat(midpoints + np.log([1, verb_delay]), 48)
    values = 0.2 + 0.7 / (1 + np.exp(-2 * distances)) + rng.normal(0, 0.03, len(table))
    return table.assign(
        **LEARNER, seed=0, metric="f1", value=values, scrambled=0.2, age_months=np.nan, synthetic=False
    )


def select_checkpoints(trajectory, count):
    return trajectory[trajectory["checkpoint"] % (48 // count) == 0]


def find_order(trajectory):
    return compare_onsets(compute_corrected_f1(trajectory), "noun", "verb").iloc[0]


def scramble_corpus(corpus):
    """Return `corpus` with its tokens, and their tags, in random order."""
    order = np.random.default_rng(0).permutation(len(corpus.tag_codes))
    utterances = replace(corpus.utterances, token_indices=corpus.utterances.token_indices[order])
    return replace(
        corpus, utterances=utterances, tag_codes=corpus.tag_codes[order], heads=None, relations=None
    )


def test_equal_categories_get_an_order_in_at_most_5_percent_of_simulations():
    rng = np.random.default_rng(0)
    # Each simulation is a condition, so that one call tests them all.
    simulations = [simulate_trajectory(rng, 1).assign(condition=str(index)) for index in range(100)]
    scores = compute_corrected_f1(select_checkpoints(pd.concat(simulations), 12))
    tests = compare_onsets(scores, "noun", "verb").drop_duplicates("condition")
    assert len(tests) == 100 and tests["earlier"].ne("").mean() <= 0.05


@pytest.mark.parametrize(("verb_delay", "expected"), [(3, "noun"), (1 / 3, "verb")])
@pytest.mark.parametrize("checkpoint_count", [12, 24, 48])
def test_a_planted_order_is_found_on_each_grid(verb_delay, expected, checkpoint_count):
    trajectory = simulate_trajectory(np.random.default_rng(0), verb_delay)
    row = find_order(select_checkpoints(trajectory, checkpoint_count))
    assert (row["earlier"], row["p_value"]) == (expected, pytest.approx(1 / 32))


def test_seeds_do_not_count_as_children():
    trajectory = simulate_trajectory(np.random.default_rng(0), 5, child_count=5)
    row = find_order(pd.concat(trajectory.assign(seed=seed) for seed in range(4)))
    assert (row["earlier"], row["p_value"]) == ("", pytest.approx(1 / 16))


def test_curves_that_cross_have_no_order():
    trajectory = simulate_trajectory(np.random.default_rng(0), 5)
    is_noun = trajectory["category"] == "noun"
    trajectory.loc[is_noun, "value"] = trajectory["value"].clip(upper=0.7)
    trajectory.loc[trajectory["checkpoint"].ge(47) & ~is_noun, "value"] = 0.8
    row = find_order(trajectory)
    assert (row["earlier"], row["children_first"]) == ("", 6)


def test_one_child_cannot_move_the_median_onset():
    trajectory = simulate_trajectory(np.random.default_rng(0), 1, child_count=7).query("category == 'noun'")
    onsets = probes.emergence(trajectory)
    expected = summarize_onsets(onsets, ["category"]).iloc[0]
    assert expected["tokens_by"] == onsets["tokens_by"].median()
    assert (expected["tokens_low"], expected["tokens_high"]) == (
        onsets["tokens_after"].min(),
        onsets["tokens_by"].max(),
    )
    onsets.loc[onsets["tokens_by"].idxmax(), "tokens_by"] = np.inf
    actual = summarize_onsets(onsets, ["category"]).iloc[0]
    assert (actual["tokens_by"], actual["reached"]) == (expected["tokens_by"], 6) and isnan(actual["tokens"])


@pytest.mark.filterwarnings("ignore:.*seed word")
@pytest.mark.parametrize("source", ["synthetic", "eve"])
def test_nothing_emerges_from_a_scrambled_corpus(source):
    if source != "synthetic" and "LEARNERSIM_DATA" not in os.environ:
        pytest.skip("needs LEARNERSIM_DATA")
    corpus = (
        ls.synthetic(10_000)
        if source == "synthetic"
        else ls.read(Path(os.environ["LEARNERSIM_DATA"], "mintz/eve.zip"))
    )
    original, scrambled = (
        analysis.emergence(ls.simulate(speech, twins=False, checkpoints=2))
        for speech in (corpus, scramble_corpus(corpus))
    )
    assert {"hmm", "bootstrap"} <= set(original.loc[original["reached"] > 0, "model"])
    assert scrambled["model"].nunique() == 4 and set(scrambled["censoring"]) == {"right"}


def test_a_run_without_controls_says_so(tmp_path):
    run = ls.simulate(ls.synthetic(3_000), learners=["exchange"], twins=False, checkpoints=2, controls=False)
    assert set(analysis.emergence(run)["censoring"]) == {"unknown"}
    with pytest.raises(ls.LearnersimError, match="controls = true"):
        analysis.compare_categories(run, "noun", "verb")
    assert "without a scrambled control" in analysis.write_report(run, tmp_path).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("child_count", "verb_values", "expected"),
    [
        (
            6,
            [0.1, 0.1, 0.9],
            [NOUNS_FIRST],
        ),
        (6, [0.1, 0.9, 0.9], ["The data support no order of nouns and verbs in hmm."]),
        (5, [0.1, 0.1, 0.9], []),
    ],
)
def test_the_finding_states_only_a_supported_order(make_run, child_count, verb_values, expected):
    curves = [
        {"child": f"child{index}", "metric": "f1", "category": category, "values": values, "scrambled": 0.1}
        for index in range(child_count)
        for category, values in {"noun": [0.1, 0.9, 0.9], "verb": verb_values}.items()
    ]
    run = make_run(*curves)
    assert describe_category_order(analysis.load(run)) == expected
    assert set(expected) <= set(analysis.finding(run))
    table = analysis.compare_categories(run, "noun", "verb")
    bars = analysis.plot_category_order(table).axes[0].containers
    assert [bar.get_height() for bar in bars[0]] == table["first_earlier"].tolist()
    with pytest.raises(ls.LearnersimError, match="noun"):
        analysis.compare_categories(run, "nouns", "verb")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.1, 0.46, 0.5], "100 to 1,000"),
        ([0.1, 0.2, 0.5], "1,000 to 10,000"),
        ([0.46, 0.2, 0.5], "by 10,000"),
        ([0.5, 0.5, 0.5], "by 100"),
        ([0.5, 0.5, 0.2], "not by the end"),
    ],
)
def test_a_milestone_is_censored(make_run, values, expected):
    row = analysis.milestones(make_run({"values": values}, BATCH_CURVE)).iloc[0]
    assert format_onset(row) == expected and isnan(row["tokens"])


def test_a_milestone_between_close_checkpoints_has_a_point_estimate(make_run):
    grid = {"tokens": (100, 400, 625), "metric": "perplexity"}
    run = make_run({"values": [400, 200, 100]} | grid, BATCH_CURVE | {"values": [None, None, 95]} | grid)
    assert analysis.milestones(run, "perplexity").loc[0, ["tokens", "age_months"]].tolist() == [500, 21]


@pytest.mark.parametrize("values", [[0.5, 0.5, 0.2], [0.5, 0.5, None], [None, None, None]])
def test_a_low_or_undefined_final_score_misses_the_milestone(make_run, values):
    curves = [{"values": values}, {"values": [0.1] * 3, "metric": "coverage"}, BATCH_CURVE]
    run = make_run({"values": [0.5] * 3}, BATCH_CURVE, *(curve | {"child": "Bob"} for curve in curves))
    row = analysis.milestones(run, "v_measure").iloc[0]
    assert (row["reached"], row["cases"], row["censoring"]) == (1, 2, "right")
