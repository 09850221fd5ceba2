"""Floors on the mean scores over the six children of Mintz (2003)."""

import pytest

import learnersim as ls
from analysis.common import MINTZ, read_child
from analysis.quality import score_children


@pytest.mark.parametrize(
    ("name", "params", "floors"),
    [
        ("exchange", {}, {"v_measure": 0.59, "many_to_one": 0.82}),
        ("exchange", {"categories": 12}, {"v_measure": 0.55}),
        ("exchange", {"budget": 3000}, {"v_measure": 0.55}),
        ("hmm", {}, {"v_measure": 0.585}),
        ("hmm", {"categories": 12}, {"v_measure": 0.54}),
        ("hmm", {"budget": 3000}, {"v_measure": 0.54}),
        ("batch-exchange", {}, {"v_measure": 0.61}),
        ("bootstrap", {}, {"accuracy": 0.79}),
        (
            "semantic",
            {},
            {"precision noun": 0.85, "recall noun": 0.68, "precision verb": 0.85, "recall verb": 0.68},
        ),
    ],
)
def test_scores_on_real_speech(data, name, params, floors):
    means = score_children(data, MINTZ, name, seeds=1, **params).mean()
    assert {metric: means[metric] for metric, floor in floors.items() if not means[metric] >= floor} == {}


def test_a_beginner_already_keeps_classes_apart(data):
    first = read_child(data, "eve")[:100]
    assert ls.model("exchange").fit(first).lexicon()["category"].nunique() > 30
