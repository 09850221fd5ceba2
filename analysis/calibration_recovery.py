"""Whether calibration recovers the budget of a learner from the utterances that it generates.

Usage: python -m analysis.calibration_recovery DATA [MODEL]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import learnersim as ls
from analysis.common import DOCS, HELD_OUT, MINTZ, RESULTS, read_child, write_table
from learnersim.analysis.figures.layout import create_axes, get_figure
from learnersim.analysis.figures.style import apply_theme, format_short_count
from learnersim.calibration.word_order import WordOrderTarget, compute_order_gains
from learnersim.core.model import Model
from learnersim.core.utterance_batch import UtteranceSource, as_utterance_batch

BUDGETS = (250, 500, 1_000, 2_000, 4_000)
INPUT_UTTERANCES, GENERATED_UTTERANCES = 5_000, 300
FIRST_GENERATOR_SEED = 1_000  # the fitted learners have the seeds from 0


def generate_speech(corpus: ls.Corpus, model: str, budget: int, seed: int) -> list[list[str]]:
    generator = ls.model(model, budget=budget, seed=seed).fit(corpus)
    first_seed = seed * GENERATED_UTTERANCES
    return [generator.generate_utterance(first_seed + index) for index in range(GENERATED_UTTERANCES)]


def train_learners(corpus: UtteranceSource, model: str, budget: int) -> list[Model]:
    seeds = range(WordOrderTarget.replications)
    return [ls.model(model, budget=budget, seed=seed).fit(corpus) for seed in seeds]


def compute_fit(learners: list[Model], speech: list[list[str]]) -> float:
    """Return the score that `calibrate_parameters` computes, from learners that simulations can share."""
    target = WordOrderTarget()
    utterances = as_utterance_batch([words for words in speech if 2 <= len(words) <= target.max_length])
    return target.combine_seeds(np.array([compute_order_gains(m, utterances) for m in learners])).mean()


@apply_theme
def plot_recovery(table: pd.DataFrame):
    """Plot the number of simulations for each true and recovered budget."""
    counts = pd.crosstab(table["recovered"], table["true"]).reindex(BUDGETS, columns=BUDGETS, fill_value=0)
    ax = create_axes(None, height=2.9)
    ax.imshow(counts, cmap="Blues", origin="lower", vmin=0, vmax=2 * counts.max(axis=None))
    for (row, column), count in counts.stack().items():
        ax.text(BUDGETS.index(column), BUDGETS.index(row), count or "", ha="center", va="center")
    ticks = range(len(BUDGETS)), list(map(format_short_count, BUDGETS))
    ax.set_xticks(*ticks)
    ax.set_yticks(*ticks)
    ax.set(xlabel="True budget", ylabel="Recovered budget", title="Number of simulations")
    ax.grid(False)
    return get_figure(ax)


def main(data: Path, model: str = "hmm") -> None:
    rows = []
    for child in (*HELD_OUT, *MINTZ):
        corpus = read_child(data, child)[:INPUT_UTTERANCES]
        learners = {budget: train_learners(corpus, model, budget) for budget in BUDGETS}
        for budget in BUDGETS:
            speech = generate_speech(corpus, model, budget, FIRST_GENERATOR_SEED + len(rows))
            fits = pd.Series({candidate: compute_fit(learners[candidate], speech) for candidate in BUDGETS})
            rows.append({"child": child, "true": budget, "recovered": int(fits.idxmax())})
            print(rows[-1], flush=True)
    table = pd.DataFrame(rows)
    table.to_csv(RESULTS / f"calibration-recovery-{model}.csv", index=False)
    steps = (table["recovered"].map(BUDGETS.index) - table["true"].map(BUDGETS.index)).abs()
    counts = pd.DataFrame({"Simulations": 1, "Exact": steps == 0, "Within one step": steps <= 1})
    summary = pd.concat([counts.groupby(table["true"]).sum(), counts.sum().to_frame("All").T])
    print(summary)
    if model == "hmm":
        write_table("results.md", "recovery", summary.reset_index(names="True budget"))
        plot_recovery(table).savefig(DOCS / "images" / "calibration-recovery.png", dpi=160)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
