"""Print the accuracy, stability and sensitivity to seed words of `bootstrap` and `semantic`."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import learnersim as ls
from analysis.common import HELD_OUT, MINTZ, read_child, write_table
from analysis.quality import score_children
from learnersim.corpus import Corpus

NOUNS_AND_VERBS = [f"{metric} {tag}" for tag in ("noun", "verb") for metric in ("precision", "recall")]
METRICS = {"bootstrap": ["accuracy"], "semantic": NOUNS_AND_VERBS}
CURVE_METRICS = {"bootstrap": "accuracy", "semantic": "f1"}
CHECKPOINT_COUNT, MIN_TOKENS, SEED_SET_COUNT = 40, 2_000, 20
CANDIDATES_PER_SEED_WORD, MIN_CANDIDATES = 4, 50


def compute_largest_drops(corpus: Corpus) -> pd.Series:
    """Return how far each held-out curve falls below its earlier peak, after `MIN_TOKENS` words."""
    run = ls.simulate(
        corpus,
        learners=list(METRICS),
        twins=False,
        baselines=[],
        controls=False,
        checkpoints=CHECKPOINT_COUNT,
    )
    rows = run.trajectory[run.trajectory["tokens"] >= MIN_TOKENS]
    rows = rows[rows["metric"] == rows["model"].map(CURVE_METRICS)].fillna({"category": ""})
    curves = rows.sort_values("checkpoint").groupby(["model", "category"])["value"]
    return curves.agg(lambda values: (values.cummax() - values).max())


def list_frequent_words(corpora: Sequence[Corpus], scheme: str) -> dict[str, list[str]]:
    """Return each tag's words, most frequent first: those in every corpus, with that tag 80% of the time."""
    tag_counts, word_counts = Counter[tuple[str, str]](), Counter[str]()
    for corpus in corpora:
        gold, utterances = corpus.gold(scheme), corpus.utterances
        words = np.array(utterances.vocabulary)[utterances.token_indices].tolist()
        word_counts.update(words)
        tag_counts.update(zip(words, np.array([*gold.names, ""])[gold.codes].tolist(), strict=True))
    shared_words = set.intersection(*(set(corpus.utterances.vocabulary) for corpus in corpora))
    words_by_tag: dict[str, list[str]] = {}
    for (word, tag), count in tag_counts.most_common():
        if word in shared_words and count >= 0.8 * word_counts[word]:
            words_by_tag.setdefault(tag, []).append(word)
    return words_by_tag


def score_random_seed_sets(data: Path, children: Sequence[str], name: str) -> pd.DataFrame:
    """Return a row per random seed set, with as many frequent words of each category as the default has."""
    scheme = "seven" if name == "bootstrap" else "twelve"
    words_by_tag = list_frequent_words([read_child(data, child) for child in children], scheme)
    sizes, rng, rows = Counter(ls.model(name).params.seed_words.values()), np.random.default_rng(0), []
    for _ in range(SEED_SET_COUNT):
        seed_words: dict[str, str] = {}
        for tag, size in sizes.items():
            candidates = words_by_tag[tag][: max(MIN_CANDIDATES, CANDIDATES_PER_SEED_WORD * size)]
            seed_words |= dict.fromkeys(rng.permutation(candidates)[:size].tolist(), tag)
        rows.append(score_children(data, children, name, 1, seed_words=seed_words)[METRICS[name]])
    return pd.concat(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of corpora")
    parser.add_argument(
        "--held-out", action="store_true", help="use Adam, Abe and Shem, not Mintz's children"
    )
    arguments = parser.parse_args()
    data, children = arguments.data, HELD_OUT if arguments.held_out else MINTZ
    for name, metrics in METRICS.items():
        rows = {model: score_children(data, children, model, 3).mean() for model in (name, f"batch-{name}")}
        print(pd.DataFrame(rows).T[metrics].round(3), end="\n\n", flush=True)
    drops = {child: compute_largest_drops(read_child(data, child)) for child in children}
    print(
        "Largest drop below an earlier peak", pd.DataFrame(drops).round(3), sep="\n", end="\n\n", flush=True
    )
    tables = {}
    for name in METRICS:
        scores = score_random_seed_sets(data, children, name).agg(["mean", "min"]).round(3)
        print(f"{name}, {SEED_SET_COUNT} random seed sets", scores, sep="\n", end="\n\n", flush=True)
        tables[f"`{name}`"] = scores.T.set_axis(["Mean", "Worst"], axis="columns")
    if not arguments.held_out:
        write_table("results.md", "seed-sets", pd.concat(tables, names=["Model", "Measure"]).reset_index())


if __name__ == "__main__":
    main()
