"""Run every model on the held-out children and on English EWT, and rebuild the leaderboard in the docs.

Each fit has a process of its own, on one core. Memory is measured as on Linux and macOS.
"""

import argparse
import os
import resource
import sys
import time
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd

import learnersim as ls
from analysis.common import HELD_OUT, RESULTS, format_mean_and_sd, write_table
from analysis.quality import score_model_by_metric
from learnersim.core.registry import list_model_specs

RUNS = RESULTS / "leaderboard.csv"
SEEDS = 3
SLOW = {"feature-hmm", "hierarchy", "mim", "neural-hmm", "pcfg", "prototypes", "srn"}  # one seed each
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
WARM_UP_UTTERANCES = 200  # utterances, fitted first so that loading kernels is not timed
Task = tuple[str, str, Path, int, Path]  # model, table, corpus, seed, the corpus directory


def get_supervision_params(name: str, path: Path, data: Path) -> dict[str, Any]:
    """The models that need a dictionary get a full one, from the tags of the corpus itself."""
    if name == "projection":
        sources = [data / "ud.zip" / f"{language}_gsd-ud-dev.conllu" for language in ("de", "es")]
        return {"method": "related", "sources": sources, "dictionary": path}
    return {"dictionary": path} if name in ("dictionary-hmm", "lda") else {}


def run_task(task: Task) -> dict[str, Any]:
    name, table, path, seed, data = task
    corpus, params = ls.read(path), get_supervision_params(name, path, data) | {"seed": seed}
    if name not in SLOW:
        ls.model(name, **params).fit(corpus[:WARM_UP_UTTERANCES]).label(corpus[:WARM_UP_UTTERANCES])
    start = time.process_time()
    model = ls.model(name, **params).fit(corpus)
    labels = model.label(corpus)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    scores = score_model_by_metric(model, corpus, "twelve")[["v_measure", "many_to_one", "coverage"]]
    row = {"model": name, "table": table, "corpus": path.stem, "seed": seed}
    return row | {"used": len(set(labels[labels >= 0])), **scores, "seconds": seconds, "megabytes": peak}


def summarize_runs(runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name in runs.groupby("model")["v_measure"].mean().sort_values(ascending=False).index:
        model_runs, spec = runs[runs["model"] == name], list_model_specs()[name]
        rows.append(
            {
                "Model": f"`{name}`",
                "V-measure": format_mean_and_sd(model_runs["v_measure"]),
                "Many-to-one": format_mean_and_sd(model_runs["many_to_one"]),
                "Coverage": f"{model_runs['coverage'].mean():.2f}",
                "Categories": f"{model_runs['used'].mean():.0f}",
                "Seconds": f"{model_runs['seconds'].mean():.2f}",
                "Peak MB": f"{model_runs['megabytes'].max():.0f}",
                "Incremental": "yes" if spec.kind == "online" else "no",
                "Supervision": spec.supervision,
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpus directory")
    parser.add_argument("models", nargs="*", help="rerun only these, and keep the stored rows of the rest")
    parser.add_argument("--corpus", type=Path, action="append", help="print a table for this corpus instead")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    data, names = arguments.data, arguments.models or list(list_model_specs())
    corpora = [("children", data / "more" / f"{name}.zip") for name in HELD_OUT]
    corpora.append(("ewt", data / "ud.zip" / "en_ewt-ud-dev.conllu"))
    if arguments.corpus:
        corpora = [("own", path) for path in arguments.corpus]
    tasks = [
        (name, table, path, seed, data)
        for name in names
        for table, path in corpora
        for seed in range(1 if name in SLOW else SEEDS)
    ]
    os.environ.update(dict.fromkeys(THREADS, "1"))
    with get_context("spawn").Pool(arguments.jobs, maxtasksperchild=1) as pool:
        runs = pd.DataFrame(pool.map(run_task, tasks, chunksize=1)).round(4)
    if arguments.corpus:
        print(summarize_runs(runs).to_string(index=False))
        return
    if RUNS.exists():
        stored = pd.read_csv(RUNS)
        runs = pd.concat([stored[stored["model"].isin(list_model_specs().keys() - set(names))], runs])
    runs.sort_values(["model", "corpus", "seed"]).to_csv(RUNS, index=False)
    for table, part in runs.groupby("table"):
        write_table("results.md", str(table), summarize_runs(part))


if __name__ == "__main__":
    main()
