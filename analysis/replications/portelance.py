"""Ages of acquisition from frequency, lexical category and concreteness, with and without a learner."""

import os
from collections.abc import Iterator
from pathlib import Path

import learnersim as ls
from analysis.common import MINTZ, Replication
from learnersim.analysis import evaluate_word_acquisition, read_acquisition_ages

PAPER = "Portelance et al. (2023)"
#: Per variety: the corpus files, and the published errors without and with LSTM surprisal.
VARIETIES = {
    "English (American)": ([f"mintz/{name}.zip" for name in MINTZ], 2.00, 2.01),
    "French (French)": (["more/lyon-french.zip"], 2.30, 2.46),
    "Spanish (European)": (["more/ornat-spanish.zip"], 2.48, 2.49),
}


def iterate_rows(data_directory: Path) -> Iterator[Replication]:
    benchmarks = Path(os.environ.get("LEARNERSIM_BENCHMARKS", data_directory.parent / "benchmarks"))
    for language, (files, published_baseline, published_lstm) in VARIETIES.items():
        corpus = ls.read([data_directory / file for file in files])
        ages = read_acquisition_ages(
            benchmarks / "aoa" / "portelance-2023.csv", language, concreteness=benchmarks / "concreteness.csv"
        )
        results = {
            predictor: evaluate_word_acquisition(ls.model("hmm"), corpus, ages, predictor)
            for predictor in ("category_surprisal", "surprisal")
        }
        baseline = results["surprisal"]
        yield Replication(
            PAPER,
            f"{language}, frequency and concreteness by category, error in months",
            f"{published_baseline:.2f}",
            [baseline["baseline"]],
            f"The {baseline['words']} items that have a rating and occur in our "
            f"{len(corpus.utterances.token_indices):,} words, from which frequency is counted.",
        )
        for predictor, result in results.items():
            yield Replication(
                PAPER,
                f"{language}, with the {predictor.replace('_', ' ')} of `hmm`",
                f"{published_lstm:.2f} (LSTM): no gain",
                [result["error"]],
                "Gain over the baseline {gain_baseline:.3f} "
                "[{gain_baseline_low:.3f}, {gain_baseline_high:.3f}]; "
                "scrambled {scrambled:.3f}, untrained {untrained:.3f}: {verdict}.".format(**result),
            )
