"""The wall time of `learnersim run` with default options, beside that of another checkout.

    python -m analysis.benchmark_run DATA OTHER_CHECKOUT [REPEATS]

It needs idle cores. The checkouts take turns, and each time is the minimum over the repeats. The first run
has an empty kernel cache and is timed once; the other runs use the cache that it leaves.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

from analysis.common import write_table

CHECKOUT = Path(__file__).parents[1]


class Timing(NamedTuple):
    wall_seconds: float
    cpu_seconds: float  # of the command and its workers; 0 on Windows


def time_run(checkout: Path, corpus_paths: list[Path], cache_directory: Path) -> Timing:
    """Time the whole command, with start-up and the report."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(cache_directory)}
    with TemporaryDirectory() as working_directory:
        command = [sys.executable, "-m", "learnersim", "run", *corpus_paths]
        start, before = time.perf_counter(), os.times()
        subprocess.run(command, cwd=working_directory, env=environment, stdout=subprocess.DEVNULL, check=True)
        wall_seconds, after = time.perf_counter() - start, os.times()
    user_seconds = after.children_user - before.children_user
    return Timing(wall_seconds, user_seconds + after.children_system - before.children_system)


def main(data: Path, other_checkout: Path, repeats: int = 2) -> None:
    checkouts = {"other": other_checkout.resolve(), "this": CHECKOUT}
    cases = [
        ("Synthetic corpus, first run", [], 1),
        ("Synthetic corpus", [], repeats),
        ("Six children", [data.resolve() / "mintz"], repeats),
    ]
    rows = []
    with TemporaryDirectory() as cache_directory:
        for label, corpus_paths, repeat_count in cases:
            timings = [
                [
                    time_run(path, corpus_paths, Path(cache_directory, name))
                    for name, path in checkouts.items()
                ]
                for _ in range(repeat_count)
            ]
            other, this = map(min, zip(*timings, strict=True))
            rows.append((label, *other, *this, other.wall_seconds / this.wall_seconds))
    columns = ["Run", "Before, wall (s)", "Before, CPU (s)", "Now, wall (s)", "Now, CPU (s)", "Speed-up"]
    write_table("benchmarks.md", "run", pd.DataFrame(rows, columns=columns).round(2))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
