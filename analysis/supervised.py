"""Measure the taggers that need a dictionary or another language, each beside its baseline."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import learnersim as ls
from analysis.common import HELD_OUT, MINTZ, get_child_path, read_child, write_table
from learnersim.core.arrays import Ints
from learnersim.corpus import Corpus
from learnersim.evaluate.metrics import compute_accuracy, map_tags_by_name

Row = tuple[str, str, str, float]  # task, corpus, method, accuracy
GOLDWATER = {
    "inference": "gibbs",
    "order": 3,
    "annealing": True,
    "transition_prior": 0.003,
    "emission_prior": 1,
}
PLAIN = {"start": "uniform", "similarity": 0}
TRIGRAMS = PLAIN | {"order": 3}
DICTIONARY_MODELS = {
    "dictionary-hmm": ("dictionary-hmm", {}),
    "plain EM": ("dictionary-hmm", PLAIN),
    "plain EM, marginals": ("dictionary-hmm", PLAIN | {"marginals": True}),
    "trigram EM": ("dictionary-hmm", TRIGRAMS),
    "trigram EM, contextual": ("dictionary-hmm", TRIGRAMS | {"contextual": True}),
    "trigram EM, sequential": ("dictionary-hmm", TRIGRAMS | {"start": "unambiguous", "sequential": True}),
    "trigram EM, filtered": ("dictionary-hmm", TRIGRAMS | {"min_share": 0.1}),
    "Gibbs, 200 sweeps": ("dictionary-hmm", GOLDWATER | {"iterations": 200}),
    "lda": ("lda", {}),
}
LANGUAGE_PAIRS = (("en", "de"), ("en", "es"), ("de", "en"), ("es", "en"))


def score_labels(labels: Ints, names: list[str], corpus: Corpus) -> float:
    gold = corpus.gold("twelve")
    scored = gold.codes >= 0
    return compute_accuracy(map_tags_by_name(labels, names, gold.names)[scored], gold.codes[scored])


def score_dictionary_taggers(data: Path) -> Iterator[Row]:
    """The dictionary is complete: it lists every tag that a word bears in that child's input."""
    for name in MINTZ + HELD_OUT:
        corpus = read_child(data, name)
        task = "The six tuning children" if name in MINTZ else "Adam, Abe and Shem"
        for method, (kind, settings) in DICTIONARY_MODELS.items():
            model = ls.model(kind, dictionary=get_child_path(data, name), **settings).fit(corpus)
            yield task, name, method, score_labels(model.label(corpus), model.category_names, corpus)
            if method == "dictionary-hmm":
                choices = model.get_allowed_categories(corpus.utterances.vocabulary).sum(1)[
                    corpus.utterances.token_indices
                ]
                probability = np.mean(1 / choices[corpus.gold("twelve").codes >= 0])
                yield task, name, "random among the word's tags", float(probability)


def score_projection(data: Path) -> Iterator[Row]:
    for pair in LANGUAGE_PAIRS:
        source, target = (data / "ud.zip" / f"{language}_pud-ud-test.conllu" for language in pair)
        corpus = ls.read(target)
        model = ls.model("projection", sources=source).fit(corpus)
        for method, labels in {"projection": model.label(corpus), "copied tags": model.copied}.items():
            yield (
                "parallel text",
                " to ".join(pair),
                method,
                score_labels(labels, model.category_names, corpus),
            )


def write_tables(table: pd.DataFrame) -> None:
    """Dictionaries get a column per group of children, and parallel text one per pair of languages."""
    parallel = table["task"] == "parallel text"
    for name, part, columns in (
        ("dictionary", table[~parallel], "task"),
        ("parallel", table[parallel], "corpus"),
    ):
        wide = part.pivot_table("accuracy", "method", columns, sort=False).map("{:.3f}".format)
        write_table("results.md", name, wide.reset_index(names="Method"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpus directory")
    data = parser.parse_args().data
    rows = [*score_dictionary_taggers(data), *score_projection(data)]
    write_tables(pd.DataFrame(rows, columns=["task", "corpus", "method", "accuracy"]))


if __name__ == "__main__":
    main()
