"""Time `compute_surprisal` against nltk.lm. Run as `python -m analysis.benchmark_surprisal DATA`."""

import sys
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd
from nltk.lm import KneserNeyInterpolated
from nltk.lm.preprocessing import pad_both_ends, padded_everygram_pipeline

import learnersim as ls
from analysis.common import format_params, measure_cpu_seconds, read_child, write_table
from learnersim.core.utterance_batch import UtteranceBatch

MODELS = (("hmm", {}), ("exchange", {}), ("online-ngram", {}), ("ngram", {"order": 2}), ("ngram", {}))
TEST_UTTERANCES = 500  # nltk takes milliseconds per word


def score_with_nltk(model: KneserNeyInterpolated, sentences: Sequence[list[str]]) -> list[float]:
    pairs = (pair for words in sentences for pair in pairwise(pad_both_ends(words, n=2)))
    return [-model.logscore(word, [previous]) for previous, word in pairs]


def score_in_one_call(model: Any, sentences: Sequence[list[str]]) -> Any:
    """Convert the lists too, so that both sides start from the same input."""
    return model.compute_surprisal(UtteranceBatch.from_utterances(sentences))


def score_each_utterance(model: Any, sentences: Sequence[list[str]]) -> list[Any]:
    return list(map(model.compute_surprisal, sentences))


def main(data: Path) -> None:
    sentences = [list(utterance) for utterance in read_child(data, "eve")]
    training_data, test_data = sentences[:-TEST_UTTERANCES], sentences[-TEST_UTTERANCES:]
    reference = KneserNeyInterpolated(2, discount=0.75)
    reference.fit(*padded_everygram_pipeline(2, training_data))
    reference_seconds = measure_cpu_seconds(partial(score_with_nltk, reference, test_data), 2)
    rows = []
    for name, params in MODELS:
        model = ls.model(name, **params).fit(training_data)
        for calls, function in (("one", score_in_one_call), ("one per utterance", score_each_utterance)):
            seconds = measure_cpu_seconds(partial(function, model, test_data))
            times = f"{1000 * seconds:.1f}", f"{1000 * reference_seconds:,.0f}"
            rows.append(
                (f"`{name}`", format_params(params), calls, *times, f"{reference_seconds / seconds:,.0f}x")
            )
    columns = ["Model", "Parameters", "Calls", "Milliseconds", "nltk's milliseconds", "Speed"]
    write_table("benchmarks.md", "surprisal", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
