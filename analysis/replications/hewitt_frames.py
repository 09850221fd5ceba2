"""Hewitt et al.'s experiment 1: identity frames from 86 seed words, in 25 folds of 220,000 words."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import learnersim as ls
from analysis.common import HELD_OUT, Replication
from learnersim.evaluate.metrics import compute_accuracy, map_tags_by_name

PAPER = "Hewitt et al., experiment 1"
WORDS = 220_000
FOLDS = 25


def compute_fold_accuracies(corpus: ls.Corpus, name: str, **params: object) -> tuple[list[float], float]:
    """Each fold's accuracy, and the mean accuracy on words that are not seed words."""
    folds, overall, on_others = np.arange(len(corpus)) * FOLDS // len(corpus), [], []
    for fold in range(FOLDS):
        model, test = ls.model(name, **params).fit(corpus.utterances[folds != fold]), corpus[folds == fold]
        gold, names = test.gold("seven")
        predicted = map_tags_by_name(model.label(test), model.category_names, names)
        others = np.array([form not in model.params.seed_words for form in test.utterances.vocabulary])[
            test.utterances.token_indices
        ]
        overall.append(compute_accuracy(predicted, gold))
        on_others.append(compute_accuracy(predicted[others], gold[others]))
    return overall, float(np.mean(on_others))


def iterate_rows(data: Path) -> Iterator[Replication]:
    corpus = ls.read([data / "more" / f"{name}.zip" for name in HELD_OUT])
    utterance_count = round(len(corpus) * WORDS / len(corpus.utterances.token_indices))
    corpus = corpus[np.unique(np.linspace(0, len(corpus) - 1, utterance_count).astype(int))]
    word_count = round(len(corpus.utterances.token_indices), -3)
    setting = f"Adam, Abe and Shem, {word_count:,} words, {FOLDS} folds, accuracy of"
    accuracies, on_others = compute_fold_accuracies(corpus, "identity-frames", budget=None)
    note = (
        f"On words other than seed words: {on_others:.2f}. The poster states neither its children nor its "
        "thresholds; ours were chosen on the six children of Mintz."
    )
    yield Replication(PAPER, f"{setting} `identity-frames`, no budget", "0.624", accuracies, note)
    accuracies, on_others = compute_fold_accuracies(corpus, "identity-frames")
    note = f"The poster has no budget. On words other than seed words: {on_others:.2f}."
    yield Replication(PAPER, "The same with 10,000 traces", "0.624", accuracies, note)
    yield Replication(
        PAPER, "The same, seed words alone", "0.205", compute_fold_accuracies(corpus, "seeds-only")[0]
    )
