"""Time reading CHAT with tags against pylangacq. Run as `python -m analysis.benchmark_reading DATA`."""

import sys
import warnings
from functools import partial
from pathlib import Path

import pandas as pd
import pylangacq

import learnersim as ls
from analysis.common import MINTZ, measure_cpu_seconds, write_table

REPEATS = 3
INPUTS = {
    "The six children (older %mor)": [f"mintz/{name}.zip" for name in MINTZ],
    "Brown (today's %mor)": ["current/brown.zip"],
}


def read_with_learnersim(paths: list[Path]) -> int:
    return len(ls.read(paths, speakers="all").tag_codes)


def read_with_pylangacq(paths: list[Path]) -> int:
    """Lenient, since the strict mode refuses these files, and on one thread, as ours is."""
    return sum(len(pylangacq.CHAT.from_zip(path, strict=False, parallel=False).tokens()) for path in paths)


def main(data: Path) -> None:
    warnings.filterwarnings("ignore", "mor/word misalignment")  # printing them would slow pylangacq
    rows = []
    for name, files in INPUTS.items():
        paths = [data / file for file in files]
        our_time, their_time = (
            measure_cpu_seconds(partial(reader, paths), REPEATS)
            for reader in (read_with_learnersim, read_with_pylangacq)
        )
        times = f"{our_time:.2f}", f"{their_time:.2f}", f"{their_time / our_time:.1f}x"
        rows.append((name, f"{read_with_learnersim(paths):,}", *times))
    columns = ["Input", "Words", "Seconds", "pylangacq's seconds", "Speed"]
    write_table("benchmarks.md", "reading", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
