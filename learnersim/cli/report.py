"""`learnersim report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from learnersim.cli.display import print_result, print_table
from learnersim.cli.options import drop_unset
from learnersim.core.errors import LearnersimError
from learnersim.storage.manifest import MANIFEST, read_run_manifest
lazy from learnersim import analysis
lazy from learnersim.analysis.loading import Runs
lazy from learnersim.experiment.run_directory import iterate_default_directories


def rebuild_report(
    directories: Annotated[list[Path], Argument(metavar="DIR...", help="Run directories.")],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="By default the run's directory, or a new one for several runs."),
    ] = None,
    ages: Annotated[
        Path | None, Option(metavar="FILE", help="Ages of acquisition (word, age_months) to compare with.")
    ] = None,
    ages_language: Annotated[
        str | None, Option(metavar="TEXT", help="The language to select in the table of --ages.")
    ] = None,
    ages_measure: Annotated[
        str | None, Option(metavar="TEXT", help="The measure to select there; by default produces.")
    ] = None,
    concreteness: Annotated[
        Path | None, Option(metavar="FILE", help="Concreteness ratings, a covariate for --ages.")
    ] = None,
) -> None:
    """Rebuild a run's report, or compare several runs."""
    if out and (out / MANIFEST).exists() and [out.resolve()] != [path.resolve() for path in directories]:
        raise LearnersimError(f"{out} holds a run and its own report. Choose another directory.")
    age_options = drop_unset(language=ages_language, measure=ages_measure, concreteness=concreteness)
    if age_options and not ages:
        raise LearnersimError("--ages-language, --ages-measure and --concreteness need --ages.")
    for directory in directories:
        read_run_manifest(directory)  # validates the directory before the slow imports
    age_table = analysis.read_acquisition_ages(ages, **age_options) if ages else None
    runs = analysis.load(directories)
    if out is None:
        new_directories = (path for path in iterate_default_directories("comparison") if not path.exists())
        out = directories[0] if len(directories) == 1 else next(new_directories)
    page_path = analysis.write_report(runs, out, ages=age_table)
    print_summary(runs)
    print_result(f"Report: {page_path}")


def print_summary(runs: Runs) -> None:
    results = analysis.load(runs)
    table = analysis.summary(results)
    if len(table):
        table["share"] = table["share"].map("{:.0%}".format, na_action="ignore")
        table = table.dropna(axis="columns", how="all")
        print_table(list(table.columns), table.itertuples(index=False))
    for note in analysis.list_summary_notes(results):
        print_result(note)
