"""Johnson's finding that EM makes classes of even size, and variational Bayes makes peaked ones."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import learnersim as ls
from analysis.common import Replication, read_child
from learnersim.core.arrays import Ints
from learnersim.evaluate.metrics import build_contingency, compute_one_to_one

PAPER = "Johnson (2007)"
SEEDS = range(3)
LARGEST = 10
MODEL = {
    "categories": 50,
    "start": "random",
    "sentence_types": "none",
    "emission_prior": 0.1,
    "iterations": 1000,
}
SETTING = "Eve, 50 categories, 1,000 iterations"
OTHER_DATA = "The paper uses the WSJ, 20 times the size, with 45 tags."


def compute_largest_class_fraction(labels: Ints) -> float:
    """Return the fraction of tokens in the `LARGEST` largest classes."""
    return float(np.sort(np.bincount(labels))[-LARGEST:].sum() / len(labels))


def iterate_rows(data: Path) -> Iterator[Replication]:
    corpus = read_child(data, "eve")
    gold = corpus.gold("raw").codes
    size_fractions, matches = {}, {}
    for inference in ("em", "vb"):
        models = (ls.model("batch-hmm", inference=inference, seed=seed, **MODEL) for seed in SEEDS)
        labelings = [model.fit(corpus).label(corpus)[gold >= 0] for model in models]
        size_fractions[inference] = [compute_largest_class_fraction(labels) for labels in labelings]
        matches[inference] = [
            compute_one_to_one(build_contingency(labels, gold[gold >= 0])) for labels in labelings
        ]

    def format_verdict(values: dict[str, list[float]]) -> str:
        return (
            "Replicates: VB is above EM." if min(values["vb"]) > max(values["em"]) else "Does not replicate."
        )

    sizes, match = (
        f"share of words in the {LARGEST} largest classes",
        "one-to-one on the transcripts' own tags",
    )
    gold_note = f"The transcripts' own tags have {compute_largest_class_fraction(gold[gold >= 0]):.3f}."
    yield Replication(PAPER, f"{SETTING}, EM; {sizes}", "flat", size_fractions["em"], gold_note)
    yield Replication(
        PAPER,
        f"{SETTING}, VB; {sizes}",
        "peaked, like real tags",
        size_fractions["vb"],
        format_verdict(size_fractions),
    )
    yield Replication(PAPER, f"{SETTING}, EM; {match}", "0.40", matches["em"], OTHER_DATA)
    yield Replication(PAPER, f"{SETTING}, VB; {match}", "0.47", matches["vb"], format_verdict(matches))
