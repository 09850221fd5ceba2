"""Rerun the replications, all or the named ones, and rebuild their table in the docs."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

import pandas as pd

from analysis import replications
from analysis.common import RESULTS, format_mean_and_sd, write_table

PAPERS = [module.name for module in pkgutil.iter_modules(replications.__path__)]


def get_result_path(paper: str) -> Path:
    return RESULTS / f"replication-{paper}.csv"


def run_replication(paper: str, data: Path) -> None:
    rows = import_module(f"{replications.__name__}.{paper}").iterate_rows(data)
    table = pd.DataFrame(
        [(row.paper, row.setting, row.published, format_mean_and_sd(row.measured), row.note) for row in rows],
        columns=["Paper", "Setting", "Published", "Ours", "Note"],
    )
    table.to_csv(get_result_path(paper), index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpus directory")
    parser.add_argument("papers", nargs="*", help=f"any of: {', '.join(PAPERS)}")
    arguments = parser.parse_args()
    for paper in arguments.papers or PAPERS:
        run_replication(paper, arguments.data)
    tables = [pd.read_csv(file, dtype=str) for file in map(get_result_path, PAPERS) if file.exists()]
    write_table("replications.md", "replications", pd.concat(tables))


if __name__ == "__main__":
    main()
