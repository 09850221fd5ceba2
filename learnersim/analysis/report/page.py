"""Builds the sections, writes their figures and tables, and renders the page."""

import re
from base64 import b64encode
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from markupsafe import Markup
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg

from learnersim.analysis.figures.style import PNG_DPI, FigureFiles, render_figure
from learnersim.analysis.loading import Runs
from learnersim.analysis.predictions import load_predictions
from learnersim.analysis.report.section import ReportContext, ReportFigure, ReportTable, Section
from learnersim.analysis.report.sections import SECTIONS
from learnersim.analysis.results import Results
from learnersim.analysis.statistics import POOLING_COLUMNS
from learnersim.analysis.tables import find_numeric_columns, save_table
from learnersim.analysis.templating import TEMPLATES
from learnersim.experiment.process_pool import create_executor
from learnersim.storage.atomic_write import write_atomically

_PIXELS_PER_INCH = 132  # on screen

type FigureFutures = dict[str, Future[FigureFiles]]


def write_report(
    runs: Runs, folder: str | Path, ages: str | Path | pd.DataFrame | None = None, jobs: int = 1
) -> Path:
    """Write `report.html`, `figures/` and `tables/`.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts, except a DataFrame.
    folder : str or Path
        The output directory.
    ages : path or DataFrame, optional
        Children's ages of acquisition, with the columns `word` and `age_months`.
    jobs : int
        The number of processes that draw figures.

    Returns
    -------
    Path
        The path of `report.html`.

    Examples
    --------
    >>> write_report("my-run", "my-run").name  # doctest: +SKIP
    'report.html'
    """
    results, output_directory = load_predictions(runs), Path(folder)
    is_synthetic = bool(results.final["synthetic"].any())
    with create_executor(jobs) as executor:
        # All sections are built before any file is written, so invalid input leaves no partial report.
        sections, figures = _build_sections(ReportContext(results, ages), executor)
        tables = {name: table for s in sections.values() for name, table in s.tables.items() if table.rows}
        renderer = _SectionRenderer(output_directory / "tables", tables, figures, is_synthetic)
        bodies = {name: renderer.render_section(name, section, results) for name, section in sections.items()}
        for name, future in figures.items():
            future.result().save(output_directory / "figures" / _get_file_name(name))
    manifests = [run.manifest for run in results.runs.values()]
    page = TEMPLATES.get_template("page.html").render(
        titles={manifest["title"] for manifest in manifests},
        corpora=list(dict.fromkeys(manifest["corpus"]["name"] for manifest in manifests)),
        is_synthetic=is_synthetic,
        sections=sections,
        bodies=bodies,
    )
    write_atomically(output_directory / "report.html", page)
    return output_directory / "report.html"


def _build_sections(context: ReportContext, executor: Executor) -> tuple[dict[str, Section], FigureFutures]:
    """Return the sections and their figures. Workers draw one section's figures while the next is built."""
    sections, figures = {}, {}
    for module in SECTIONS:
        if section := module.build_section(context):
            sections[module.__name__.rpartition(".")[2]] = section
            for name, figure in section.figures.items():
                figures[name] = executor.submit(_draw_figure, figure)
    return sections, figures


def _draw_figure(figure: ReportFigure) -> FigureFiles:
    drawing = figure.plot(figure.table)
    # With one renderer for the layout and the PNG, each text is measured once.
    FigureCanvasAgg(drawing)
    drawing.set_dpi(PNG_DPI)
    return render_figure(drawing)


def _get_file_name(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")


@dataclass
class _SectionRenderer:
    """Provides the `table` and `figure` functions of section templates, and numbers their output."""

    table_directory: Path
    tables: dict[str, ReportTable]
    figures: FigureFutures
    is_synthetic: bool
    counts: dict[str, int] = field(default_factory=lambda: {"table": 0, "figure": 0})

    def render_section(self, name: str, section: Section, results: Results) -> Markup:
        units = results.final.groupby(["condition", *POOLING_COLUMNS])[["child", "seed"]].nunique()
        is_single_child = units["child"] == 1
        interval_note = _get_macro("interval_note")(
            over_children=not is_single_child.all(),
            over_seeds=(is_single_child & (units["seed"] > 1)).any(),
            has_single_units=(is_single_child & (units["seed"] == 1)).any(),
        )
        functions = {"table": self.render_table, "figure": self.render_figure}
        template = TEMPLATES.get_template(f"{name}.html")
        return Markup(template.render(section.values | functions, interval_note=interval_note))

    def render_table(self, name: str, caller: Callable[[], Markup]) -> str:
        """Save the table with its caption, and return its HTML."""
        if name not in self.tables:
            return ""
        self.counts["table"] += 1
        formatted = self.tables[name].format_rows()
        caption = caller().striptags() + " Synthetic speech." * self.is_synthetic
        save_table(self.tables[name].data, self.table_directory / name, caption, formatted)
        return _get_macro("table")(
            name, self.counts["table"], caption, formatted, find_numeric_columns(formatted)
        )

    def render_figure(self, name: str, caller: Callable[[], Markup]) -> str:
        """Wait until a figure is drawn, and return its HTML."""
        if name not in self.figures:
            return ""
        self.counts["figure"] += 1
        files = self.figures[name].result()
        return _get_macro("figure")(
            self.counts["figure"],
            caller().striptags(),
            png=b64encode(files.png).decode(),
            width=round(files.width_inches * _PIXELS_PER_INCH),
            file_name=_get_file_name(name),
        )


def _get_macro(name: str) -> Callable[..., Markup]:
    return getattr(TEMPLATES.get_template("macros.html").module, name)
