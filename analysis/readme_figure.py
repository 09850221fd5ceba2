"""Draws docs/development.png from the held-out children: python -m analysis.readme_figure DATA"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import learnersim as ls
from analysis.common import DOCS, HELD_OUT
from learnersim import analysis
from learnersim.analysis.metadata import select_brief_rows
from learnersim.experiment.run import Run


def run_simulation(data: Path) -> Run:
    return ls.simulate(
        [data / "more" / f"{name}.zip" for name in HELD_OUT], checkpoints=48, batch_checkpoints=12
    )


def draw_figure(run: Run) -> Figure:
    """The report's first figure, with F1 in place of precision and recall so that it fits six panels."""
    return analysis.plot_development(select_brief_rows(analysis.load(run).trajectory))


if __name__ == "__main__":
    run = run_simulation(Path(sys.argv[1]))
    draw_figure(run).savefig(DOCS / "development.png", dpi=200)
    print(*analysis.finding(run), sep="\n")
