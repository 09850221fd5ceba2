"""Frank et al.'s Bayesian HMM on Eve, with and without sentence types."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import learnersim as ls
from analysis.common import Replication, read_child
from learnersim.corpus import Corpus
from learnersim.evaluate.metrics import build_contingency, compute_v_measure

PAPER = "Frank et al. (2013)"
SEEDS = range(5)
MODEL = {
    "inference": "gibbs",
    "start": "random",
    "order": 3,
    "categories": 20,
    "emission_prior": 0.1,
    "infer_priors": "per-category",
    "iterations": 1000,
}
SETTING = "Eve, trigram Gibbs, 20 categories, 1,000 sweeps, V-measure within each sentence type"


def score_within_types(corpus: Corpus, **settings: object) -> float:
    """The paper scores each sentence type apart. This is the mean of those scores, weighted by words."""
    utterances, gold = corpus.utterances, corpus.gold().codes
    labels = ls.model("batch-hmm", **MODEL, **settings).fit(utterances).label(utterances)
    types = np.repeat(utterances.sentence_types, utterances.lengths)
    parts = [(types == kind) & (gold >= 0) for kind in np.unique(types)]
    scores = [compute_v_measure(build_contingency(labels[part], gold[part])) for part in parts]
    return float(np.average(scores, weights=[part.sum() for part in parts]))


def iterate_rows(data: Path) -> Iterator[Replication]:
    without_types, with_types = (
        np.array(
            [score_within_types(read_child(data, "eve"), sentence_types=use, seed=seed) for seed in SEEDS]
        )
        for use in ("none", "transitions")
    )
    gain, error = (
        (with_types - without_types).mean(),
        np.sqrt((with_types.var(ddof=1) + without_types.var(ddof=1)) / len(SEEDS)),
    )
    verdict = (
        "Replicates" if gain > 2 * error else "Does not replicate" if gain < -2 * error else "No clear gain"
    )
    yield Replication(PAPER, f"{SETTING}; no types", "the baseline", without_types.tolist())
    yield Replication(
        PAPER,
        f"{SETTING}; transitions per type",
        "equal to the baseline or better",
        with_types.tolist(),
        f"{verdict}: the difference is {gain:+.3f}, with a standard error of {error:.3f}. "
        "Our sentence types and tags differ from the paper's.",
    )
