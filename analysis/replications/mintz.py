"""Frequent frames on Mintz's six children, against chance and in Wang & Mintz's small memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import learnersim as ls
from analysis.common import MINTZ, Replication, read_child
from learnersim.evaluate.metrics import build_contingency, build_type_contingency, compute_pairwise_scores

PAPER = "Mintz (2003), as rerun by Yatbaz et al. (2016)"
# Token accuracy, and that of their random baseline.
PUBLISHED = {
    "anne": (0.969, 0.391),
    "aran": (0.953, 0.417),
    "eve": (0.973, 0.494),
    "naomi": (0.950, 0.486),
    "nina": (0.962, 0.478),
    "peter": (0.947, 0.460),
}
SHUFFLES = 10


def score_tokens(corpus: ls.Corpus, model: str = "batch-frames", **params: object) -> tuple[float, float]:
    """Pairwise accuracy and completeness by token, with Mintz's labels."""
    labels = ls.model(model, **params).fit(corpus).label(corpus)
    return compute_pairwise_scores(build_contingency(labels, corpus.gold("mintz").codes))


def score_shuffled_labels(labels: np.ndarray, gold: np.ndarray) -> list[float]:
    """Token accuracy when the categorised tokens are shuffled among the frames."""
    framed, rng = labels >= 0, np.random.default_rng(0)
    return [
        compute_pairwise_scores(build_contingency(rng.permutation(labels[framed]), gold[framed]))[0]
        for _ in range(SHUFFLES)
    ]


def iterate_rows(data: Path) -> Iterator[Replication]:
    by_type, completeness = [], []
    for name, (published, published_chance) in PUBLISHED.items():
        corpus = read_child(data, name)
        labels, gold = ls.model("batch-frames").fit(corpus).label(corpus), corpus.gold("mintz").codes
        accuracy, complete = compute_pairwise_scores(build_contingency(labels, gold))
        completeness.append(complete)
        by_type.append(
            compute_pairwise_scores(build_type_contingency(labels, gold, corpus.utterances.token_indices))[0]
        )
        yield Replication(
            PAPER,
            f"{name.title()}, `batch-frames`, token accuracy",
            f"{published:.3f}",
            [accuracy],
            f"Chance, by shuffling tokens among frames: {np.mean(score_shuffled_labels(labels, gold)):.2f} "
            f"(published: {published_chance:.2f}).",
        )
    over_children = "The spread is over children."
    yield Replication(PAPER, "Six children, type accuracy", "0.880", by_type, over_children)
    yield Replication(PAPER, "Six children, token completeness", "0.070", completeness, over_children)
    yield Replication(
        "Wang & Mintz (2008)",
        "Six children, `frames` with `frame_memory=150`, final token accuracy",
        "like the batch method",
        [score_tokens(read_child(data, name), "frames", frame_memory=150)[0] for name in MINTZ],
        over_children,
    )
