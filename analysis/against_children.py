"""The table of every online learner against children, in docs/children.md.

Usage: python -m analysis.against_children DATA BENCHMARKS
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import learnersim as ls
from analysis.common import HELD_OUT, RESULTS, get_child_path, write_table
from learnersim.analysis import read_acquisition_ages
from learnersim.analysis.acquisition import summarize_errors
from learnersim.analysis.formatting import format_estimate, format_score
from learnersim.analysis.statistics import BEATS_CONTROLS, CONTROLS, compute_control_gains
from learnersim.core.model import Model
from learnersim.core.registry import list_model_specs
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.probes.age_regression import compute_item_errors
from learnersim.evaluate.probes.pair_files import MinimalPairs, read_minimal_pairs
from learnersim.evaluate.probes.productivity import run_productivity_probe
from learnersim.evaluate.probes.word_scores import PREDICTORS
from learnersim.evaluate.speech_samples import SpeechSamples
from learnersim.laboratory import summarize_experiments
from learnersim.simulation.controls import scramble_tokens

INPUT_WORDS = 50_000  # per child
ORDER_UTTERANCES, DETERMINER_UTTERANCES = 500, 3_000
CANNOT = "cannot"
MEASURES = {
    "word_order": "Word order",
    "determiner_accuracy": "Determiners",
    "minimal_pairs": "Minimal pairs",
}


@dataclass(frozen=True)
class ChildData:
    heard: UtteranceBatch
    later_speech: ls.Corpus  # the child's own, from the recordings after `heard`


def load_child(data: Path, name: str) -> ChildData:
    corpus = ls.read(get_child_path(data, name), speakers="all")
    heard = corpus[~corpus.is_target].utterances
    heard = heard[heard.offsets[1:] <= INPUT_WORDS]
    later_speech = corpus[corpus.is_target & (corpus.utterances.ages > heard.ages[-1])]
    return ChildData(heard, later_speech[:DETERMINER_UTTERANCES])


def iterate_scores(model: Model[Any], child: ChildData, pairs: MinimalPairs) -> Iterator[tuple[str, float]]:
    speech = child.later_speech.utterances
    if "order" in model.capabilities:
        targets = speech[(speech.lengths >= 2) & (speech.lengths <= 5)][:ORDER_UTTERANCES]
        yield "word_order", ls.score_word_order(model, targets)["accuracy"].iloc[0]
    if "predict" in model.capabilities:
        yield "minimal_pairs", ls.score_minimal_pairs(model, pairs)["accuracy"].mean()
        samples = SpeechSamples(child.heard, child.heard[:0], speech)
        context = ls.EvaluationContext(model, None, child_corpus=child.later_speech, samples=samples)
        for metric, _, value in run_productivity_probe(context):
            yield metric.replace("productivity", "determiner"), value


def measure_learner(
    name: str, children: dict[str, ChildData], ages: pd.DataFrame, pairs: MinimalPairs
) -> tuple[list[dict[str, Any]], str]:
    """Return the rows of a learner's scores, and its cell for the ages of acquisition."""
    rows, item_errors = [], []
    capabilities = list_model_specs()[name].capabilities
    predictor = PREDICTORS["category_surprisal" if "categorize" in capabilities else "surprisal"]
    for child_name, child in children.items():
        heard = child.heard
        inputs = {"value": heard, "scrambled": scramble_tokens(heard, 0), "untrained": heard[:0]}
        models = {column: ls.model(name).fit(utterances) for column, utterances in inputs.items()}
        scores = pd.DataFrame(
            {key: dict(iterate_scores(model, child, pairs)) for key, model in models.items()}
        )
        key = {"model": name, "child": child_name, "seed": 0}
        rows += [key | {"metric": metric, **row} for metric, row in scores.to_dict("index").items()]
        if capabilities & {"categorize", "predict"}:
            frequencies = pd.Series(heard.counts, list(heard.vocabulary))
            predictors = pd.DataFrame(
                {key: predictor(m, heard) for key, m in models.items()}, frequencies.index
            )
            item_errors.append(
                compute_item_errors(ages, frequencies, predictors.rename(columns={"value": "error"}))
            )
    if not item_errors:
        return rows, CANNOT
    summary = summarize_errors(pd.concat(item_errors).groupby(level=0).mean())
    gains = {control: summary["baseline"] - summary[control] for control in CONTROLS}
    return rows, format_cell(gains | {"value": summary["gain_baseline"], "verdict": summary["verdict"]})


def format_cell(row: dict[str, Any]) -> str:
    """Format a score, in bold if it beats its controls, and then the controls."""
    value = format_score(row["value"])
    controls = ", ".join(format_score(row[control]) for control in CONTROLS)
    return f"{f'**{value}**' if row['verdict'] == BEATS_CONTROLS else value} ({controls})"


def build_determiner_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the overlap and bias of each learner's choices, below the children's."""
    rows = {}
    for row in scores[scores["metric"].str.endswith(("overlap", "bias"))].to_dict("records"):
        column = row["metric"].rpartition("_")[2].capitalize()
        is_child = "child" in row["metric"]
        cells = rows.setdefault("The children" if is_child else f"`{row['model']}`", {})
        cells[column] = format_estimate(row) if is_child else format_cell(row | {"verdict": ""})
    return pd.DataFrame({"The children": rows["The children"], **rows}).T.reset_index(names="Speaker")


def main(data: Path, benchmarks: Path) -> None:
    children = {name: load_child(data, name) for name in HELD_OUT}
    ages_path, ratings_path = benchmarks / "aoa" / "portelance-2023.csv", benchmarks / "concreteness.csv"
    ages = read_acquisition_ages(ages_path, "English (American)", concreteness=ratings_path)
    pairs = read_minimal_pairs(benchmarks / "zorro.zip", None)
    names = [name for name, spec in list_model_specs().items() if spec.kind == "online"]
    results = {name: measure_learner(name, children, ages, pairs) for name in names}
    child_scores = pd.DataFrame(row for rows, _ in results.values() for row in rows)
    child_scores.to_csv(RESULTS / "against-children.csv", index=False, float_format="%.4f")
    scores = compute_control_gains(child_scores, ["model", "metric"])
    cells = {(row["model"], row["metric"]): format_cell(row) for row in scores.to_dict("records")}
    experiments = summarize_experiments(ls.run_experiment(None, names)).set_index("model")["summary"]
    table = pd.DataFrame(
        {"Learner": f"`{name}`"}
        | {label: cells.get((name, metric), CANNOT) for metric, label in MEASURES.items()}
        | {"Ages of acquisition": results[name][1]}
        | {"Experiments": CANNOT if experiments[name].startswith(CANNOT) else experiments[name]}
        for name in names
    )
    write_table("children.md", "learners", table)
    write_table("children.md", "determiners", build_determiner_table(scores))
    print(scores.groupby("metric")["value"].mean(), f"{time.process_time():.0f} CPU seconds", sep="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
