"""The wall time of one sweep with one job and with two, and whether their results are the same.

    python -m analysis.benchmark_sweep DATA [REPLICATIONS]

It needs two idle cores. The times are of the whole command, with start-up and the report.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from analysis.common import MINTZ, write_table

LEARNERSIM = [sys.executable, "-m", "learnersim"]


def main(data: Path, replications: str = "5") -> None:
    sweep = ["sweep", *(data / "mintz" / f"{name}.zip" for name in MINTZ), "--replications", replications]
    sweep += ["--vary", "budget=3000,10000"]
    seconds, tables = [], []
    with TemporaryDirectory() as temporary_directory:
        subprocess.run([*LEARNERSIM, "run", "--out", Path(temporary_directory, "compile")], check=True)
        for jobs in "12":
            start = time.perf_counter()
            subprocess.run(
                [*LEARNERSIM, *sweep, "--jobs", jobs, "--out", Path(temporary_directory, jobs)], check=True
            )
            seconds.append(time.perf_counter() - start)
            tables.append(Path(temporary_directory, jobs, "trajectory.csv").read_bytes())
    row = {
        "Sweep": f"six children, two budgets, {replications} seeds",
        "One job": f"{seconds[0]:.0f} s",
        "Two jobs": f"{seconds[1]:.0f} s",
        "Ratio": f"{seconds[0] / seconds[1]:.2f}",
        "Identical results": "yes" if tables[0] == tables[1] else "NO",
    }
    write_table("benchmarks.md", "sweep", pd.DataFrame([row]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
