"""Corpora, timing and table output for the analysis scripts."""

import gc
import re
import time
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

import learnersim as ls
from learnersim.corpus import Corpus

DOCS = Path(__file__).parents[1] / "docs"
RESULTS = Path(__file__).parent / "results"
MINTZ = ("anne", "aran", "eve", "naomi", "nina", "peter")  # defaults were tuned on these
HELD_OUT = ("adam", "abe", "shem")  # and never on these


@dataclass(frozen=True)
class Replication:
    paper: str
    setting: str  # the data, the model and the measure
    published: str  # the figure, or the finding in a few words
    measured: Sequence[float]  # a value per seed or fold
    note: str = ""  # the reason for a difference, and plainly so if the result does not replicate


def get_child_path(data: Path, name: str) -> Path:
    return data / ("mintz" if name in MINTZ else "more") / f"{name}.zip"


@cache
def read_child(data: Path, name: str) -> Corpus:
    return ls.read(get_child_path(data, name))


@cache
def read_pooled_corpus(data: Path) -> Corpus:
    """The six children of Mintz (2003) as one stream."""
    return ls.read([data / "mintz" / f"{name}.zip" for name in MINTZ])


def measure_cpu_seconds(function: Callable[[], object], repeats: int = 5) -> float:
    """Return the minimum CPU time of `repeats` calls, which excludes compilation in the first."""
    return min(timeit.repeat(function, "gc.enable()", time.process_time, repeats, 1, {"gc": gc}))


def format_mean_and_sd(values: Sequence[float], digits: int = 3) -> str:
    """Format the mean of `values`, with the standard deviation if there are several."""
    series = pd.Series(values, dtype=float)
    return f"{series.mean():.{digits}f}" + (f" ± {series.std():.{digits}f}" if len(series) > 1 else "")


def format_params(params: dict[str, object]) -> str:
    return ", ".join(f"`{name}={value}`".lower() for name, value in params.items()) or "default"


def write_table(page: str, name: str, table: pd.DataFrame) -> None:
    """Write `table` between the `<!-- name -->` and `<!-- /name -->` markers of `page` in docs/."""
    rows = [table.columns, ["---"] * table.shape[1], *table.fillna("").to_numpy()]
    text = "".join("| " + " | ".join(map(str, row)) + " |\n" for row in rows)
    path = DOCS / page
    markers = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    updated, count = markers.subn(lambda match: match[1] + text + match[2], path.read_text(encoding="utf-8"))
    print(text)
    if count != 1:
        raise ValueError(f"{path} has {count} pairs of markers named {name!r}; expected 1.")
    path.write_text(updated, encoding="utf-8")
