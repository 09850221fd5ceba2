"""Estimate what sentence types add to `hmm` on real speech, paired by child and seed."""

import argparse
from pathlib import Path

import pandas as pd

import learnersim as ls
from analysis.common import HELD_OUT, MINTZ, RESULTS, read_child, write_table
from learnersim.analysis.statistics import estimate_mean
from learnersim.corpus import Corpus
from learnersim.evaluate.context import EvaluationContext
from learnersim.evaluate.metric_specs import compute_metrics
from learnersim.evaluate.scoring import Scorer

SEED_COUNT = 3
MIN_INPUT_TOKENS = 20_000
METRICS = {"v_measure": "V-measure", "many_to_one": "Many-to-one"}


def read_children(data: Path) -> dict[str, Corpus]:
    """Return the nine single children, and the children of collection.zip with enough input."""
    collection = ls.read(data / "collection.zip").children()
    return {name: read_child(data, name) for name in (*MINTZ, *HELD_OUT)} | {
        name: corpus
        for name, corpus in collection.items()
        if len(corpus.utterances.token_indices) >= MIN_INPUT_TOKENS
    }


def score_child(child: str, corpus: Corpus) -> pd.DataFrame:
    """Return the in-sample scores, as `learnersim tag` gives: a row per seed and metric."""
    scorer, rows = Scorer(corpus), []
    for seed in range(SEED_COUNT):
        for column, params in ("with_types", {}), ("without_types", {"sentence_types": "none"}):
            model = ls.model("hmm", seed=seed, **params).fit(corpus)
            scores = compute_metrics(EvaluationContext(model, scorer, None))
            rows += [(child, seed, s.metric, column, s.value) for s in scores if s.metric in METRICS]
    table = pd.DataFrame(rows, columns=["child", "seed", "metric", "column", "value"])
    return table.pivot(index=["child", "seed", "metric"], columns="column", values="value").reset_index()


def summarize_gains(scores: pd.DataFrame) -> pd.DataFrame:
    """Return each metric's mean paired difference, with a 95% t interval over children."""
    rows = []
    for metric, label in METRICS.items():
        pairs = scores[scores["metric"] == metric]
        gain = estimate_mean(pairs["with_types"] - pairs["without_types"], pairs["child"])
        rows.append(
            {
                "Metric": label,
                "Children": gain["children"],
                "Without types": f"{pairs['without_types'].mean():.3f}",
                "With types": f"{pairs['with_types'].mean():.3f}",
                "Gain (95% interval)": "{value:+.4f} ({low:+.4f} to {high:+.4f})".format(**gain),
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpus directory")
    children = read_children(parser.parse_args().data)
    scores = pd.concat(score_child(child, corpus) for child, corpus in children.items())
    scores.round(4).to_csv(RESULTS / "sentence-types.csv", index=False)
    write_table("results.md", "sentence-types", summarize_gains(scores))


if __name__ == "__main__":
    main()
