"""The four settings of Schuler's talk, on Pearl and Sprouse's trees for Eve's input."""

from collections.abc import Iterator
from pathlib import Path

import learnersim as ls
from analysis.common import Replication
from learnersim.evaluate.brackets import build_right_branching, compute_bracket_scores

PAPER = "Schuler (2017)"
ITERATIONS, RESTARTS = 250, 3
PUBLISHED_PARAMS = {"start": "random", "repeats": True, "ending_cue": 0, "voters": 1, "samples": 1}
SETTINGS = {  # depth and categories: F1, NP recall and NP identification
    (1, 15): (0.616, 0.819, 0.574),
    (1, 30): (0.684, 0.801, 0.631),
    (1, 45): (0.595, 0.771, 0.608),
    (2, 15): (0.562, 0.863, 0.631),
}
TOLERANCE = 0.05


def score_parses(corpus: ls.Corpus, **params: object) -> dict[str, float]:
    return compute_bracket_scores(ls.model("pcfg", **params).fit(corpus).parse(corpus), corpus.trees)


def iterate_rows(data: Path) -> Iterator[Replication]:
    corpus = ls.read(data / "treebank" / "eve-original.zip")
    baseline = compute_bracket_scores(
        [build_right_branching(utterance.words) for utterance in corpus], corpus.trees
    )
    note = f"NP recall {baseline['np_recall']:.3f} (published: 0.642)."
    yield Replication(PAPER, "Eve, right-branching, bracket F1", "0.763", [baseline["f1"]], note)
    for (depth, categories), (f1, recall, identification) in SETTINGS.items():
        params = PUBLISHED_PARAMS | {"iterations": ITERATIONS, "restarts": RESTARTS, "terminators": True}
        scores = score_parses(corpus, depth=depth, categories=categories, **params)
        note = (
            f"NP recall {scores['np_recall']:.3f} (published: {recall}), NP identification "
            f"{scores['np_identification']:.3f} ({identification}). The most likely of {RESTARTS} chains of "
            f"{ITERATIONS} iterations, for one seed; the talk ran at least 750."
        )
        if abs(scores["f1"] - f1) > TOLERANCE:
            note += f" Does not replicate within {TOLERANCE}."
        setting = f"Eve, `pcfg` as published, depth {depth}, {categories} categories, bracket F1"
        yield Replication(PAPER, setting, str(f1), [scores["f1"]], note)
