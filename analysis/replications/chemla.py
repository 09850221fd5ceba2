"""Frames against front, back and recursive contexts, in English and French."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from analysis.common import MINTZ, Replication, read_child
from analysis.replications.mintz import score_tokens

PAPER = "Chemla et al. (2009)"
NOISY_TAGS = " Lyon's automatic tags have many errors; those of frequent words, such as *tu*, are corrected."
ALTERNATIVES = {
    "front contexts": {"context": "front"},
    "back contexts": {"context": "back"},
    "recursive frames": {"recursive": True},
}


def iterate_rows(data: Path) -> Iterator[Replication]:
    languages = {
        "English (six children)": [read_child(data, name) for name in MINTZ],
        "French (Lyon, two children)": list(read_child(data, "lyon-french").children().values()),
    }
    for language, children in languages.items():
        frames = np.array([score_tokens(corpus)[0] for corpus in children])
        setting = f"{language}, 45 frames, token accuracy"
        note = "The spread is over children." + (NOISY_TAGS if language.startswith("French") else "")
        yield Replication(PAPER, setting, "the best context", frames.tolist(), note)
        for alternative, params in ALTERNATIVES.items():
            accuracies = [score_tokens(corpus, **params)[0] for corpus in children]
            wins = np.count_nonzero(frames > accuracies)
            verdict = "" if np.mean(accuracies) < frames.mean() else "Does not replicate. "
            note = f"{verdict}Frames are better for {wins} of {len(accuracies)} children."
            yield Replication(PAPER, f"{language}, 45 {alternative}", "below frames", accuracies, note)
