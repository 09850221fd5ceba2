"""The production task of the chunk-based learner, on nine English children."""

from collections import Counter
from collections.abc import Iterator
from math import factorial, prod
from pathlib import Path

import pandas as pd

import learnersim as ls
from analysis.common import HELD_OUT, MINTZ, Replication, get_child_path

PAPER = "McCauley & Christiansen (2019)"


def score_productions(corpus: ls.Corpus) -> pd.Series:
    """Reproduce each child utterance of two words or more, having heard all earlier speech of everyone."""
    learner, rows = ls.model("cbl", budget=None), []
    for index, (utterance, is_target) in enumerate(zip(corpus, corpus.is_target, strict=True)):
        if is_target and len(utterance) > 1:
            chunks = learner.split_into_chunks(utterance)
            # A new seed per utterance makes the ties independent, like the paper's mean over runs.
            is_correct = tuple(learner.reproduce_utterance(utterance, seed=index)) == utterance.words
            chance = prod(map(factorial, Counter(chunks).values())) / factorial(len(chunks))
            rows.append((is_correct, chance, len(utterance)))
        learner.hear(utterance)
    return pd.DataFrame(rows, columns=["accuracy", "chance", "length"]).mean()


def iterate_rows(data: Path) -> Iterator[Replication]:
    paths = {name.title(): get_child_path(data, name) for name in (*MINTZ, *HELD_OUT)}
    scores = pd.DataFrame(
        {name: score_productions(ls.read(p, speakers="all")) for name, p in paths.items()}
    ).T
    accuracy = scores["accuracy"]
    note = (
        f"The paper has 43 children. The spread is over children, from {accuracy.min():.2f} "
        f"({accuracy.idxmin()}) to {accuracy.max():.2f} ({accuracy.idxmax()}), and follows their mean "
        f"utterance length (r = {accuracy.corr(scores['length']):.2f}). Mintz's six children score "
        f"{accuracy.iloc[: len(MINTZ)].mean():.3f}. A random order of the same chunks scores "
        f"{scores['chance'].mean():.3f}."
    )
    setting = "Nine English children, `cbl` with no budget, utterances reproduced from their chunks"
    yield Replication(PAPER, setting, "0.585", accuracy.tolist(), note)
