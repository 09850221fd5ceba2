"""Frames of words against frames of morphemes, in Turkish."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import learnersim as ls
from analysis.common import Replication
from analysis.replications.mintz import score_shuffled_labels
from learnersim.evaluate.metrics import build_contingency, compute_pairwise_scores

PAPER = "Moran et al. (2018)"
PUBLISHED = {"word": "unreliable", "morpheme": "highly accurate"}


def iterate_rows(data: Path) -> Iterator[Replication]:
    for unit, published in PUBLISHED.items():
        corpus = ls.read(data / "more" / "ekin-turkish.zip", unit=unit)
        # An utterance with no %mor has no morphemes, so both units leave it out.
        corpus = corpus[np.add.reduceat(corpus.tag_codes, corpus.utterances.offsets[:-1]) > 0]
        labels, (gold, names) = ls.model("batch-frames").fit(corpus).label(corpus), corpus.gold("mintz")
        note = f"Chance is {np.mean(score_shuffled_labels(labels, gold)):.2f}."
        if unit == "morpheme":
            stems = gold != names.index("affix")
            note += (
                f" All affixes count as one category; stems alone score "
                f"{compute_pairwise_scores(build_contingency(labels[stems], gold[stems]))[0]:.2f}, against "
                f"{np.mean(score_shuffled_labels(labels[stems], gold[stems])):.2f} by chance. "
                "Affixes are %mor's glosses, and pairs are pooled where the paper averages over frames."
            )
        accuracy = compute_pairwise_scores(build_contingency(labels, gold))[0]
        yield Replication(
            PAPER, f"Turkish (Ekin), 45 {unit} frames, token accuracy", published, [accuracy], note
        )
