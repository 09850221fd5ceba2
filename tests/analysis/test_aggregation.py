"""Which rows enter a mean, for runs, joined runs and DataFrames."""

import io

import pandas as pd
import pytest

import learnersim as ls
from learnersim import LearnersimError, analysis

TINY_CHILD = {"child": "stray", "tokens": (20, 60, 172), "values": [0.0, 0.1, 0.2]}
TABLE_FUNCTIONS = [
    analysis.final_scores,
    analysis.against_batch,
    analysis.compare_with_controls,
    analysis.area_under_curve,
    analysis.memory_used,
    analysis.summary,
]


def test_a_child_with_too_little_input_is_left_out_and_listed(make_run):
    run = make_run({"values": [0.2, 0.5, 0.76]}, TINY_CHILD)
    assert analysis.final_scores(run)[["value", "children"]].iloc[0].tolist() == [0.76, 1]
    assert "fewer than 1,000 words of input: stray (172)." in analysis.finding(run)[-1]
    for compute_table in (analysis.mean_curves, analysis.final_scores):
        with pytest.warns(UserWarning, match="stray"):
            assert compute_table(run.trajectory)["value"].iloc[-1] == 0.76


def test_only_children_with_too_little_input_are_kept_and_flagged(make_run):
    run = make_run(TINY_CHILD, TINY_CHILD | {"child": "other"})
    assert analysis.final_scores(run)["children"].item() == 2
    assert "unreliable" in analysis.finding(run)[-1]


def test_the_report_of_a_tiny_corpus_is_written(tmp_path):
    run = ls.simulate(ls.synthetic(600, children=2), learners=["frames"], checkpoints=2)
    assert "unreliable" in analysis.write_report(run, tmp_path).read_text(encoding="utf-8")


@pytest.mark.parametrize("difference", [{"language": "fra"}, {"tagset": "ud"}])
@pytest.mark.parametrize("source", ["run", "joined runs", "table"])
def test_languages_and_tagsets_are_never_pooled(make_run, difference, source):
    curves = [{"values": [0.2] * 3}, {"values": [0.8] * 3, "child": "Bob", **difference}]
    runs = {
        "run": make_run(*curves),
        "joined runs": list(map(make_run, curves)),
        "table": make_run(*curves).trajectory,
    }
    results = analysis.load(runs[source])
    for compute_table in TABLE_FUNCTIONS:
        assert compute_table(results)[next(iter(difference))].is_unique
        assert len(compute_table(results)) == 2
    text = " ".join(analysis.finding(results))
    assert "0.200" in text and "0.800" in text and "0.500" not in text


@pytest.mark.parametrize("compute_table", TABLE_FUNCTIONS)
def test_a_trajectory_read_by_pandas_gives_the_tables_of_its_run(run, compute_table):
    table = pd.read_csv(io.StringIO(run.trajectory.to_csv(index=False)))
    pd.testing.assert_frame_equal(compute_table(table), compute_table(run))


def test_unsuitable_tables_are_rejected(run):
    with pytest.raises(LearnersimError, match="has no predictions"):
        analysis.confusion(run.trajectory, "frames")
    with pytest.raises(LearnersimError, match=r"lacks the columns \['tokens'\]"):
        analysis.summary(run.trajectory.drop(columns="tokens"))
    with pytest.raises(LearnersimError, match="repeats a checkpoint"):
        analysis.summary(pd.concat([run.trajectory] * 2))


def test_skipped_models_are_stated(make_run):
    run = make_run({"values": [0.2] * 3})
    reason = "no language pack for tur"
    run.manifest["skipped_models"] = [
        {"model": name, "child": "Ann", "reason": reason} for name in ("a", "b")
    ]
    assert analysis.finding(run)[-1] == "Not run for Ann: a and b (no language pack for tur)."
