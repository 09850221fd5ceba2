"""Annotated hierarchies against plain clustering. Run as `python -m analysis.hierarchies DATA`."""

import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import betaln

import learnersim as ls
from analysis import xbar
from analysis.common import DOCS, read_child, write_table
from learnersim.analysis import save_figure
from learnersim.analysis.figures.hierarchy import plot_hierarchy
from learnersim.batch.hierarchy.evidence import Evidence, collect_evidence
from learnersim.batch.hierarchy.hierarchy import fit_hierarchy
from learnersim.batch.hierarchy.likelihood import MISSING, Scorer
from learnersim.batch.hierarchy.search import build_agglomerative_tree
from learnersim.core.catalog.grammar import HierarchyParams
from learnersim.evaluate.dendrograms import compute_dendrogram_purity
from learnersim.storage.atomic_write import write_atomically

CONTENT = ("noun", "verb", "adjective", "adverb")
WORDS, HELD_OUT_FRACTION, SEEDS = 100, 0.2, 5


def select_content_words(corpus: ls.Corpus) -> dict[str, str]:
    """The most frequent words whose usual gold tag is a content tag, with that tag."""
    codes, names = corpus.gold()
    tags = defaultdict(Counter)
    for word, code in zip(corpus.utterances.token_indices.tolist(), codes.tolist(), strict=True):
        tags[word][names[code] if code >= 0 else ""] += 1
    modal_tags = {
        form: tags[word].most_common(1)[0][0] for word, form in enumerate(corpus.utterances.vocabulary)
    }
    return dict([(form, tag) for form, tag in modal_tags.items() if tag in CONTENT][:WORDS])


def compute_block_likelihood(relations: np.ndarray, classes: np.ndarray, prior: float) -> float:
    """The log likelihood of the relations with one rate per pair of classes."""
    members = np.eye(classes.max() + 1)[classes]
    ones, zeros = (
        np.einsum("ia,ijr,jb->abr", members, relations == v, members, optimize=True) for v in (1, 0)
    )
    return float((betaln(ones + prior, zeros + prior) - betaln(prior, prior)).sum())


def list_flat_cuts(parents: np.ndarray) -> list[np.ndarray]:
    """The classes at each stage of an agglomerative tree, whose nodes are numbered as they were merged."""
    nodes = np.arange(len(parents) // 2 + 1)
    cuts = []
    for merged in range(len(nodes), len(parents)):
        nodes = np.where(parents[nodes] == merged, merged, nodes)
        cuts.append(np.unique(nodes, return_inverse=True)[1])
    return cuts


def compare_methods(evidence: Evidence, tags: list[str]) -> list[tuple[str, float, float]]:
    """Fit each tree without `HELD_OUT_FRACTION` of the relation cells, and score it on those cells."""
    params, full = HierarchyParams(), evidence.relations
    hidden = np.random.default_rng(0).random(full.shape) < HELD_OUT_FRACTION
    observed = np.where(hidden, MISSING, full)
    start = time.process_time()
    tree = fit_hierarchy(replace(evidence, relations=observed), params)
    seconds = time.process_time() - start
    plain = build_agglomerative_tree(evidence.features, observed)

    def compute_held_out_bits(likelihood) -> float:
        return (likelihood(observed) - likelihood(full)) / np.log(2) / hidden.sum() * 1000

    def score_annotated(parents: np.ndarray, stops: np.ndarray) -> float:
        return compute_held_out_bits(
            lambda cells: Scorer(evidence.features, cells, params.prior).propose_tree(parents, stops)
        )

    def score_flat(classes: np.ndarray) -> float:
        return compute_held_out_bits(lambda cells: compute_block_likelihood(cells, classes, params.prior))

    cuts = list_flat_cuts(plain[0])
    best_cut = max(cuts, key=lambda classes: compute_block_likelihood(observed, classes, params.prior))
    purity = compute_dendrogram_purity(plain[0], tags)
    print(f"The search took {seconds:.0f} CPU seconds.")
    return [
        (
            "`hierarchy`",
            compute_dendrogram_purity(tree.parents, tags),
            score_annotated(tree.parents, tree.stops),
        ),
        ("Clustering, annotated", purity, score_annotated(*plain)),
        ("Clustering, best flat cut", purity, score_flat(best_cut)),
        (
            "One class",
            compute_dendrogram_purity(np.append(np.full(len(tags), len(tags)), -1), tags),
            score_flat(cuts[-1]),
        ),
    ]


def build_corpus_table(data: Path) -> pd.DataFrame:
    rows = []
    for name, directory in (("eve", "mintz"), ("adam", "more")):
        corpus = read_child(data, name)
        tags = select_content_words(corpus)
        for source, path in (("adjacency", None), ("dependencies", data / directory / f"{name}.zip")):
            evidence = collect_evidence(
                corpus.utterances, HierarchyParams(vocabulary=list(tags), dependencies=path)
            )
            for method, purity, loss in compare_methods(evidence, list(tags.values())):
                rows.append((f"{name.title()}, {source}", method, f"{purity:.2f} / {loss:.0f}"))
    table = pd.DataFrame(rows, columns=["Speech and relations", "method", "cell"])
    return table.pivot_table("cell", table.columns[0], "method", "first", sort=False).reset_index()


def build_xbar_table() -> pd.DataFrame:
    rows = []
    for fraction in (1, 0.8):
        recovered_counts = []
        for seed in range(SEEDS):
            with TemporaryDirectory() as directory:
                params = HierarchyParams(seed=seed, **xbar.create_params(Path(directory), fraction, seed))
                tree = fit_hierarchy(collect_evidence(ls.synthetic(words=100).utterances, params), params)
                if fraction == 1 and seed == 0:
                    png = save_figure(plot_hierarchy(tree), Path(directory) / "figure")
                    write_atomically(DOCS / "images" / "hierarchy.png", png)
            recovered_counts.append(
                [
                    xbar.count_recovered_classes(tree, xbar.CLASSES),
                    xbar.count_recovered_classes(tree, xbar.VERB_SUBCLASSES),
                ]
            )
        rows.append(
            (f"{fraction:.0%}", *(", ".join(map(str, item)) for item in np.transpose(recovered_counts)))
        )
    return pd.DataFrame(rows, columns=["Pairs given", "Major classes, of 6", "Verb subclasses, of 3"])


if __name__ == "__main__":
    write_table("results.md", "forty-words", build_xbar_table())
    write_table("results.md", "real-words", build_corpus_table(Path(sys.argv[1])))
