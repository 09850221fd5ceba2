"""Time the models beside brown-clustering and hmmlearn, and rebuild that table in the docs.

Run as `python -m analysis.benchmark_models DATA`, with NUMBA_NUM_THREADS=1 and nothing else running.
"""

import sys
from collections.abc import Callable, Iterator
from math import nan
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from brown_clustering import BigramCorpus, BrownClustering
from hmmlearn.hmm import CategoricalHMM
from threadpoolctl import threadpool_limits

import learnersim as ls
from analysis.common import measure_cpu_seconds, read_pooled_corpus, write_table
from analysis.replications.schuler import PUBLISHED_PARAMS
from learnersim.core.utterance_batch import UtteranceBatch

Row = tuple[
    str, str, str, float, float
]  # task, input, reference, learnersim's seconds, the reference's seconds
AGENT_LEARNERS = ("frames", "hmm", "bootstrap", "semantic")
STEP_COUNT = 2_000
WARM_UP_UTTERANCES = 500


def measure_iteration(fit: Callable[[int], object], iterations: int) -> float:
    """Return the CPU seconds of one iteration of `fit(iteration_count)`, without set-up or compilation."""
    fixed_seconds = measure_cpu_seconds(lambda: fit(1), 2)
    return (measure_cpu_seconds(lambda: fit(1 + iterations), 1) - fixed_seconds) / iterations


def measure_hmmlearn_iteration(utterances: UtteranceBatch, states: int) -> float:
    def fit_hmm(count: int) -> object:
        hmm = CategoricalHMM(
            states, n_iter=count, tol=-float("inf"), implementation="scaling", random_state=0
        )
        return hmm.fit(utterances.token_indices[:, None], utterances.lengths)

    return measure_iteration(fit_hmm, 2)


def measure_model_iteration(name: str, utterances: UtteranceBatch, **params: object) -> float:
    return measure_iteration(lambda count: ls.model(name, iterations=count, **params).fit(utterances), 20)


def compare_with_brown_clustering(utterances: UtteranceBatch) -> Iterator[Row]:
    """Both libraries get the same lists of strings, so both times include encoding them."""
    word_lists = [list(utterance) for utterance in utterances]

    def fit_reference(sentences: list[list[str]]) -> object:
        return BrownClustering(BigramCorpus(sentences, alpha=0.001), 45).train()

    fit_reference(word_lists[:WARM_UP_UTTERANCES])
    reference_seconds = measure_cpu_seconds(lambda: fit_reference(word_lists), 1)
    for name in ("exchange", "batch-exchange", "brown"):
        seconds = measure_cpu_seconds(
            lambda name=name: ls.model(name).fit(word_lists).categorize("the end"), 3
        )
        yield f"`{name}`: `fit`", "lists of strings", "brown-clustering", seconds, reference_seconds
    seconds = measure_cpu_seconds(lambda: ls.model("exchange").fit(utterances).categorize("the end"), 3)
    yield "`exchange`: `fit`", "word indices", "", seconds, nan


def compare_with_hmmlearn(utterances: UtteranceBatch) -> Iterator[Row]:
    """Both libraries get the same word indices."""
    reference_seconds = {states: measure_hmmlearn_iteration(utterances, states) for states in (12, 45)}
    plain_em = {"inference": "em", "start": "random", "sentence_types": "none"}
    for states, reference in reference_seconds.items():
        seconds = measure_model_iteration("batch-hmm", utterances, categories=states, **plain_em)
        task = f"`batch-hmm`: an EM iteration, {states} states"
        yield task, "word indices", f"hmmlearn, {states} states", seconds, reference
    seconds = measure_cpu_seconds(lambda: ls.Agent().hear_all(utterances), 3)
    yield "The agent: `hear_all`", "word indices", "hmmlearn, 45 states", seconds, reference_seconds[45]


def measure_online_steps(batch: UtteranceBatch) -> Iterator[Row]:
    """Time `categorize` and then `hear`, after 60,000 words, beside hmmlearn's `predict` alone."""
    history, test = batch[:15_000], batch[15_000 : 15_000 + STEP_COUNT]
    reference = CategoricalHMM(45, n_iter=1, implementation="scaling", random_state=0)
    reference.fit(test.token_indices[:, None], test.lengths)
    sequences, utterances = np.split(test.token_indices[:, None], test.offsets[1:-1]), list(test)
    reference_seconds = measure_cpu_seconds(lambda: list(map(reference.predict, sequences)), 3)
    for name in ("exchange", *AGENT_LEARNERS):
        learner = ls.model(name).fit(history)
        seconds = measure_cpu_seconds(lambda m=learner: [(m.categorize(u), m.hear(u)) for u in utterances], 3)
        task = f"`{name}`: {STEP_COUNT:,} times `categorize` and `hear`"
        yield task, "utterances", "hmmlearn's `predict`", seconds, reference_seconds


def measure_hear_loops(batch: UtteranceBatch) -> Iterator[Row]:
    """These have no reference, since neither library learns from one utterance at a time."""
    utterances = list(batch)

    def hear_each(learners: list) -> None:
        for utterance in utterances:
            for learner in learners:
                learner.hear(utterance)
        for learner in learners:
            learner.categorize("the end")  # flushes queued utterances

    for task, run_loop in {
        "The agent: a loop of `hear`": lambda: hear_each([ls.Agent()]),
        "Its four learners: a loop of `hear` on each": lambda: hear_each([*map(ls.model, AGENT_LEARNERS)]),
    }.items():
        yield task, "utterances", "", measure_cpu_seconds(run_loop, 3), nan


def measure_pcfg(utterances: UtteranceBatch) -> Iterator[Row]:
    reference = measure_hmmlearn_iteration(utterances, 45)
    for depth in (1, 2, 3):
        seconds = measure_model_iteration("pcfg", utterances, **PUBLISHED_PARAMS, depth=depth, restarts=1)
        task = f"`pcfg` on Eve: an iteration at depth {depth}"
        yield task, "word indices", "hmmlearn on Eve, 45 states", seconds, reference


def measure_cost_growth(utterances: UtteranceBatch) -> float:
    """Return the cost of an agent's fifth pass over `utterances` divided by the cost of its first."""
    agent = ls.Agent()
    seconds = [measure_cpu_seconds(lambda: agent.hear_all(utterances), 1) for _ in range(5)]
    return seconds[-1] / seconds[0]


def format_row(row: Row) -> list[str]:
    task, input_format, reference, seconds, reference_seconds = row
    comparison = (
        [f"{reference_seconds:.2f}", f"{reference_seconds / seconds:.1f}x"] if reference else ["", ""]
    )
    return [task, input_format, f"{seconds:.3f}", reference, *comparison]


def main(data: Path) -> None:
    utterances = read_pooled_corpus(data).utterances
    numba.set_num_threads(1)
    with threadpool_limits(1):
        rows = [
            *compare_with_brown_clustering(utterances),
            *compare_with_hmmlearn(utterances),
            *measure_online_steps(utterances),
            *measure_hear_loops(utterances),
            *measure_pcfg(ls.read(data / "treebank" / "eve.trees").utterances),
        ]
        print(f"The fifth pass costs {measure_cost_growth(utterances):.2f} of the first.")
    columns = ["Task", "Input", "Seconds", "Reference", "Its seconds", "Speed"]
    write_table("benchmarks.md", "models", pd.DataFrame(map(format_row, rows), columns=columns))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
