"""Pool English corpora, and print the scores on minimal pairs, or the peak memory of a run.

python -m analysis.pooled_input CORPUS... [--pairs zorro.zip] [--words 5000000]
"""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import learnersim as ls
from analysis.common import write_table
from learnersim.evaluate.probes.pair_files import read_minimal_pairs
from learnersim.simulation.controls import scramble_tokens

BUDGET = 100_000


def print_scores(paths: list[Path], pairs_path: Path) -> None:
    corpus = ls.pool_children(ls.read(paths))
    print(f"{len(corpus.tag_codes):,} words: {corpus.child_evidence['pooled']}")
    pairs, utterances = read_minimal_pairs(pairs_path), corpus.utterances
    models = {
        "hmm": ls.model("hmm", budget=BUDGET).fit(utterances),
        "ngram": ls.model("ngram").fit(utterances),
        "hmm scrambled": ls.model("hmm", budget=BUDGET).fit(scramble_tokens(utterances, 0)),
        "hmm untrained": ls.model("hmm", budget=BUDGET),
    }
    scores = {
        name: ls.score_minimal_pairs(model, pairs).set_index("paradigm") for name, model in models.items()
    }
    table = pd.DataFrame({name: score["accuracy"] for name, score in scores.items()})
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())
    row = {"Pairs": pairs_path.stem, "Words heard": f"{len(corpus.tag_codes):,}"}
    write_table("results.md", "minimal-pairs", pd.DataFrame([row | table.loc["mean"].round(3).to_dict()]))


def write_enlarged_corpus(paths: list[Path], word_count: int, directory: Path) -> None:
    """Write token tables of `word_count` words. Copies are reordered, so that few are duplicates."""
    corpus, rng = ls.pool_children(ls.read(paths)), np.random.default_rng(0)
    for copy_index, start in enumerate(range(0, word_count, len(corpus.tag_codes))):
        copy = corpus[np.lexsort((rng.random(len(corpus)), corpus.recordings))]
        copy = copy[copy.utterances.offsets[:-1] < word_count - start]
        copy = replace(copy, child=np.full(len(copy), f"copy-{copy_index}", object))
        copy.to_table().to_csv(directory / f"copy-{copy_index}.csv", index=False)


def print_peak_memory(paths: list[Path], word_count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        (input_directory := Path(name, "input")).mkdir()
        # The run inherits this process's peak memory, so a worker reads the corpus.
        with ProcessPoolExecutor(1) as executor:
            executor.submit(write_enlarged_corpus, paths, word_count, input_directory).result()
        arguments = ["-m", "learnersim", "run", str(input_directory), "--pool", "--out", f"{name}/run"]
        _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.executable, [sys.executable, *arguments]), 0)
    if status:
        sys.exit("The run failed.")
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    print(f"Peak resident memory: {gigabytes:.2f} GB; CPU time: {usage.ru_utime + usage.ru_stime:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="CORPUS")
    parser.add_argument("--pairs", type=Path, help="score these minimal pairs")
    parser.add_argument("--words", type=int, help="measure a default run on this many words")
    arguments = parser.parse_args()
    if arguments.words:
        print_peak_memory(arguments.paths, arguments.words)
    if arguments.pairs:
        print_scores(arguments.paths, arguments.pairs)


if __name__ == "__main__":
    main()
