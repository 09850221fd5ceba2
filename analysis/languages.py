"""Seeded learners in each shipped language. Run as `python -m analysis.languages DATA`."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import learnersim as ls
from analysis.common import format_mean_and_sd, write_table
from learnersim.corpus import Corpus
from learnersim.simulation.controls import scramble_tokens

SEED_COUNT = 3
CHILD_CORPORA = ("more/lyon-french.zip", "more/ornat-spanish.zip", "more/shem.zip")
UD_LANGUAGES = ("deu", "eng")


def read_samples(data: Path) -> Iterator[tuple[str, Corpus]]:
    for path in CHILD_CORPORA:
        yield from ls.read(data / path).children().items()
    treebanks = ls.read(data / "ud.zip")
    for code in UD_LANGUAGES:
        yield "UD (written)", treebanks[treebanks.languages == code]


def compute_held_out_scores(name: str, corpus: Corpus, seed: int = 0, scrambled: bool = False) -> pd.Series:
    """Score model `name` on every tenth utterance, after fitting it on the others."""
    is_test = np.arange(len(corpus)) % 10 == 9
    training, test = corpus[~is_test], corpus[is_test]
    if scrambled:
        training = replace(training, utterances=scramble_tokens(training.utterances, seed))
    model = ls.model(name, seed=seed).fit(training)
    table = ls.score(model, test)
    scores = table.set_index(["metric", "category"])["value"].sort_index()
    gold = test.gold(table.attrs["tags"])
    mask = (gold.codes >= 0) & (test.utterances.encode(dict.fromkeys(model.params.seed_words, 0)) < 0)
    predicted = np.array(model.name_categories(model.label(test)[mask]), object)
    scores["non_seed_accuracy", ""] = np.mean(predicted == np.array(gold.names, object)[gold.codes[mask]])
    return scores


def build_rows(sample_name: str, corpus: Corpus) -> tuple[dict[str, str], dict[str, str]]:
    """Return the rows of the `bootstrap` table and of the `semantic` table for one sample."""
    baseline = compute_held_out_scores("seeds-only", corpus)
    bootstrap, control, semantic = (
        pd.DataFrame([compute_held_out_scores(name, corpus, seed, scrambled) for seed in range(SEED_COUNT)])
        for name, scrambled in (("bootstrap", False), ("bootstrap", True), ("semantic", False))
    )
    keys = {"Language": corpus.language, "Input": sample_name, "Tokens": f"{len(corpus.tag_codes):,}"}
    bootstrap_row = {
        "Seed words alone": f"{baseline['accuracy', '']:.2f}",
        "`bootstrap`": format_mean_and_sd(bootstrap["accuracy", ""], 2),
        "Non-seed tokens": format_mean_and_sd(bootstrap["non_seed_accuracy", ""], 2),
        "Non-seed, scrambled": format_mean_and_sd(control["non_seed_accuracy", ""], 2),
    }
    semantic_row = {
        f"{category.title()} {metric}": format_mean_and_sd(semantic[metric, category], 2)
        for category in ("noun", "verb")
        for metric in ("precision", "recall")
    }
    return keys | bootstrap_row, keys | semantic_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rows = [build_rows(*sample) for sample in read_samples(parser.parse_args().data)]
    for name, table_rows in zip(("bootstrap", "semantic"), zip(*rows, strict=True), strict=True):
        write_table("results.md", name, pd.DataFrame(table_rows))


if __name__ == "__main__":
    main()
