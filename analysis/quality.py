"""Score the online learners and their twins, and rebuild those tables in the docs."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import learnersim as ls
from analysis.common import (
    HELD_OUT,
    MINTZ,
    format_mean_and_sd,
    format_params,
    get_child_path,
    read_child,
    write_table,
)
from learnersim.core.registry import get_model_spec

SEEDS = 5
HMM_TWIN = get_model_spec("hmm").twin
Setting = tuple[str, dict[str, Any]]
CLASSES: list[Setting] = [
    *((name, params) for params in ({}, {"budget": None}, {"budget": 3000}) for name in ("exchange", "hmm")),
    *((name, {}) for name in dict.fromkeys(["batch-exchange", HMM_TWIN, "batch-hmm"])),
    ("stepwise-hmm", {}),
    *((name, {"categories": 12}) for name in ("exchange", "hmm", "batch-exchange", HMM_TWIN)),
]
CUES: list[Setting] = [
    ("hmm", {}),
    *(("hmm", {"sentence_types": use}) for use in ("none", "emissions", "both")),
    ("hmm", {"ambiguity": 0}),
    ("hmm", {"endings": 0}),
    ("hmm", {"size_prior": 0}),
    ("hmm", {"count_exponent": 1}),
    *(("hmm", {"forgetting": rule}) for rule in ("oldest", "decay", "random")),
]
HEADLINE_METRICS = {"exchange": "v_measure", "hmm": "v_measure", "bootstrap": "accuracy"}
METRIC_LABELS = {"v_measure": "V-measure", "accuracy": "Accuracy"}
UNNAMED = {"v_measure": "V-measure", "many_to_one": "Many-to-one"}
NOUNS_AND_VERBS = {
    f"{metric} {category}": f"{category.title()} {metric}"
    for category in ("noun", "verb")
    for metric in ("precision", "recall")
}
TABLES: dict[str, tuple[list[Setting], dict[str, str]]] = {
    "classes": (CLASSES, UNNAMED),
    "cues": (CUES, UNNAMED),
    "named": (
        [(name, {}) for name in ("bootstrap", "batch-bootstrap", "identity-frames", "seeds-only")],
        {"accuracy": "Accuracy", "coverage": "Coverage"},
    ),
    "nouns and verbs": ([("semantic", {}), ("batch-semantic", {})], NOUNS_AND_VERBS),
}


def score_model_by_metric(model: Any, corpus: Any, tags: str | None = None) -> pd.Series:
    """Return the scores by metric; a per-category score is indexed like "recall noun"."""
    table = ls.score(model, corpus, tags)
    return table["value"].set_axis((table["metric"] + " " + table["category"].fillna("")).str.strip())


def score_children(data: Path, children: Sequence[str], name: str, seeds: int, **params: Any) -> pd.DataFrame:
    """Return a row per seed: the mean over `children` of in-sample scores, as `learnersim tag` gives."""
    corpora = [read_child(data, item) for item in children]
    return pd.DataFrame(
        pd.DataFrame(
            score_model_by_metric(ls.model(name, seed=seed, **params).fit(c), c) for c in corpora
        ).mean()
        for seed in range(seeds)
    )


def build_held_out_table(data: Path, children: Sequence[str]) -> pd.DataFrame:
    """Score each learner and its twin on the held-out sample of a run, after all the input."""
    run = ls.simulate(
        [get_child_path(data, name) for name in children],
        learners=list(HEADLINE_METRICS),
        baselines=[],
        replications=SEEDS,
        checkpoints=1,
        batch_checkpoints=1,
        controls=False,
    )
    trajectory = run.trajectory
    final = trajectory[trajectory["tokens"] == trajectory.groupby("child")["tokens"].transform("max")]
    means = final.groupby(["model", "metric", "seed"])["value"].mean()
    rows = [
        [
            f"`{name}`",
            METRIC_LABELS[metric],
            *(format_mean_and_sd(means[model, metric]) for model in (name, get_model_spec(name).twin)),
        ]
        for name, metric in HEADLINE_METRICS.items()
    ]
    return pd.DataFrame(rows, columns=["Learner", "Measure", "Online", "Its batch twin"])


def build_in_sample_table(data: Path, children: Sequence[str], title: str) -> pd.DataFrame:
    settings, metrics = TABLES[title]
    rows = []
    for name, params in settings:
        means = score_children(data, children, name, SEEDS, **params)
        rows.append([f"`{name}`", format_params(params), *(format_mean_and_sd(means[m]) for m in metrics)])
    return pd.DataFrame(rows, columns=["Model", "Setting", *metrics.values()])


def main() -> None:
    titles = ["held-out", *TABLES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpus directory")
    parser.add_argument("tables", nargs="*", choices=titles, help="rebuild only these tables")
    parser.add_argument("--development", action="store_true", help="print the six Mintz children's instead")
    arguments = parser.parse_args()
    children = MINTZ if arguments.development else HELD_OUT
    for title in arguments.tables or titles:
        if title == "held-out":
            table = build_held_out_table(arguments.data, children)
        else:
            table = build_in_sample_table(arguments.data, children, title)
        if arguments.development:
            print(table.to_string(index=False))
        else:
            write_table("results.md", title, table)
            if title == "held-out":
                write_table("../README.md", title, table)


if __name__ == "__main__":
    main()
