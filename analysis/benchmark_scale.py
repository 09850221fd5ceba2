"""Time and memory of each step on half a million words of CHAT, and on ten copies of them.

    python -m analysis.benchmark_scale DATA [STEP...]

Each measurement is a process of its own on one core, after compilation, and includes its start-up.
Naming steps measures only those, and leaves the docs alone.
"""

import os
import re
import subprocess
import sys
import zipfile
from itertools import product
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory

import pandas as pd

import learnersim as ls
from analysis.common import MINTZ, write_table
from learnersim.storage.atomic_write import write_atomically

COPIES = 10
ZIPS = [*(f"mintz/{name}.zip" for name in MINTZ), "more/shem.zip"]
_READ = "import sys, learnersim as ls; corpus = ls.read(sys.argv[1]); "
_CLI = ["-m", "learnersim"]
STEPS = {
    "read": ["-c", _READ, "{one}"],
    "hear": ["-c", _READ + "agent = ls.Agent()\nfor u in corpus: agent.hear(u)\nagent.learners", "{one}"],
    "fit": ["-c", _READ + "ls.model('batch-exchange').fit(corpus)", "{one}"],
    "tag": [*_CLI, "tag", "{one}", "--model", "hmm", "--out", "{out}/tags.csv"],
    "run, one child": [*_CLI, "run", "{one}", "--out", "{out}/one"],
    "run, many children": [*_CLI, "run", "{many}", "--out", "{out}/many"],
    "report, many children": [*_CLI, "report", "{out}/many"],
    "sweep of 3 budgets": [
        *_CLI,
        "sweep",
        "{one}",
        "--vary=budget=1000,10000,none",
        "--jobs=1",
        "--out={out}/sweep",
    ],
}


def write_corpora(data: Path, directory: Path, copies: int) -> dict[str, Path]:
    """Write `copies` of the transcripts twice: as separate children, and renamed as one child."""
    paths = {name: directory / name for name in ("one", "many", "out")}
    for copy, name in product(ascii_lowercase[:copies], ZIPS):
        with zipfile.ZipFile(data / name) as archive:
            for member in filter(lambda member: member.endswith(".cha"), archive.namelist()):
                text = make_words_unique(archive.read(member), copy.encode())
                renamed = re.sub(rb"(\w+) \w+ Target_Child", rb"\1 Sam Target_Child", text)
                renamed = re.sub(rb"(@ID:\t[^|]*\|)[^|]*", rb"\1all", renamed)
                write_atomically(paths["many"] / copy / member, text)
                write_atomically(paths["one"] / f"{copy}-{member.replace('/', '-')}", renamed)
    return paths


def make_words_unique(text: bytes, letter: bytes) -> bytes:
    """Prefix long words with `letter`, because duplicate utterances are processed only once."""
    long_word = re.compile(rb"(?<=[ \t])(?=[a-z]{7,} )")
    return re.sub(rb"(?m)^\*.*", lambda line: long_word.sub(letter, line[0]), text)


def measure_process(arguments: list[str]) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
    command = [sys.executable, *arguments]
    process = subprocess.Popen(command, env=os.environ | threads, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )


def main(data: Path, selected: list[str]) -> None:
    rows = []
    with TemporaryDirectory() as temporary_directory:
        measure_process([*_CLI, "run", "--out", f"{temporary_directory}/compile"])
        sizes = [
            write_corpora(data, Path(temporary_directory, str(copies)), copies) for copies in (1, COPIES)
        ]
        words = len(ls.read(sizes[0]["one"]).utterances.token_indices)
        for step in selected or STEPS:
            (small, _), (large, peak) = (
                measure_process([a.format(**paths) for a in STEPS[step]]) for paths in sizes
            )
            rows.append([step, f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}", f"{peak:,.0f}"])
            print(*rows[-1], sep="\t", flush=True)
    times = [f"CPU seconds, {count:,} words" for count in (words, words * COPIES)]
    if not selected:
        write_table(
            "benchmarks.md", "scale", pd.DataFrame(rows, columns=["Step", *times, "Ratio", "Peak MB"])
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
