"""Gutman et al.'s labelling of phrases from a few known nouns and verbs, on the Lyon corpus."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import learnersim as ls
from analysis.common import Replication, read_child
from analysis.replications.brusini import build_seed_words
from learnersim.evaluate.metrics import build_contingency, compute_many_to_one, divide_or_nan

PAPER = "Gutman et al. (2015)"
FOLDS = 10
SIZES = [(6, 2), (12, 4), (24, 8), (36, 12)]  # nouns and verbs
NOMINAL, VERBAL, OTHER = 0, 1, 2  # the first two are also the model's numbers for noun and verb
PRECISION, RECALL, TOLERANCE = 0.75, 0.6, 0.1  # with the smallest seed set, as Dickson reports them
DIFFERENCES = "Our phrases are cut at function words, not by prosody, and their tags are automatic."


def classify_gold_phrases(corpus: ls.Corpus, offsets: np.ndarray) -> np.ndarray:
    """A phrase with a verb is verbal; else one with a noun is nominal."""
    codes, names = corpus.gold()
    tags = np.array([*names, ""])[codes]
    verbal = np.logical_or.reduceat(np.isin(tags, ["verb", "auxiliary"]), offsets[:-1])
    nominal = np.logical_or.reduceat(tags == "noun", offsets[:-1])
    return np.select([verbal, nominal], [VERBAL, NOMINAL], OTHER)


def label_held_out_phrases(corpus: ls.Corpus, **params: object) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each fold, the labels and the kinds of its phrases."""
    folds, results = np.arange(len(corpus)) * FOLDS // len(corpus), []
    for fold in range(FOLDS):
        test = corpus[folds == fold]
        offsets, labels = (
            ls.model("phrase-bayes", **params).fit(corpus.utterances[folds != fold]).phrase_labels(test)
        )
        results.append((labels, classify_gold_phrases(test, offsets)))
    return results


def iterate_rows(data: Path) -> Iterator[Replication]:
    corpus = read_child(data, "lyon-french")
    setting = f"Lyon, `phrase-bayes`, {FOLDS} folds"
    folds = label_held_out_phrases(corpus)
    purity = [compute_many_to_one(build_contingency(*fold)) for fold in folds]
    probability = np.mean([np.bincount(kinds) / len(kinds) for _, kinds in folds], axis=0)
    note = (
        f"The kinds are nominal, verbal and other; one category scores {probability.max():.2f}. {DIFFERENCES}"
    )
    yield Replication(PAPER, f"{setting}, no seed words, 45 categories, purity", "high", purity, note)

    by_size = [label_held_out_phrases(corpus, seed_words=build_seed_words(*size)) for size in SIZES]
    for kind, name in ((NOMINAL, "nominal"), (VERBAL, "verbal")):
        # [size, fold, precision or recall]
        scores = np.array(
            [[compute_precision_recall(a == kind, b == kind) for a, b in folds] for folds in by_size]
        )
        (precision, recall), *larger = scores.mean(axis=1)
        growth = ", ".join(
            f"{n}/{v}: {p:.2f} and {r:.2f}" for (n, v), (p, r) in zip(SIZES[1:], larger, strict=True)
        )
        note = (
            f"Recall {recall:.2f} (published: about {RECALL}). Chance precision: {probability[kind]:.2f}. "
            f"Precision and recall with {growth}."
        )
        if below_chance := np.count_nonzero(scores[0, :, 0] < probability[kind]):
            note += f" With 6/2, precision falls below chance in {below_chance} of the folds."
        if max(abs(precision - PRECISION), abs(recall - RECALL)) > TOLERANCE:
            is_higher = precision >= PRECISION and recall >= RECALL
            verdict = "Above the published figures" if is_higher else f"Does not replicate within {TOLERANCE}"
            note += f" {verdict}. {DIFFERENCES}"
        yield Replication(
            PAPER,
            f"{setting}, seed nouns/verbs 6/2, precision on {name} phrases",
            f"about {PRECISION}, for both kinds",
            scores[0, :, 0].tolist(),
            note,
        )


def compute_precision_recall(predicted: np.ndarray, expected: np.ndarray) -> tuple[float, float]:
    hits = np.count_nonzero(predicted & expected)
    return divide_or_nan(hits, predicted.sum()), divide_or_nan(hits, expected.sum())
