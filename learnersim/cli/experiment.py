"""`learnersim experiment`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from learnersim.cli import options
from learnersim.cli.display import (
    open_progress_bar,
    print_message,
    print_result,
    print_table,
    report_compilation,
)
lazy from learnersim.experiment.run_directory import iterate_default_directories
lazy from learnersim.laboratory.design import list_designs, load_design
lazy from learnersim.laboratory.effects import CANNOT_DO, INCONCLUSIVE, MATCHES, MISSES, UNSCORED
lazy from learnersim.laboratory.report import (
    select_main_effects,
    validate_output_directory,
    write_experiment_report,
)
lazy from learnersim.laboratory.runner import prepare_session, run_session


def run_experiments(
    designs: Annotated[
        list[str] | None,
        Argument(
            metavar="[NAME | FILE]...", help="Built-in designs or TOML files. By default, all built-in."
        ),
    ] = None,
    learners: Annotated[
        str | None,
        Option(metavar="A,B", help="By name or as file.py:Class. By default, every online learner."),
    ] = None,
    corpus: Annotated[
        list[str] | None, Option(metavar="PATH", help="Train the learners on this first. May be repeated.")
    ] = None,
    run: Annotated[Path | None, Option(metavar="DIR", help="Test the learners of this run.")] = None,
    age: Annotated[
        float | None, Option(metavar="MONTHS", help="The age in --corpus or --run; by default the last.")
    ] = None,
    snapshot: Annotated[
        Path | None, Option(metavar="FILE", help="Test the learners of this snapshot.")
    ] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="The language of --snapshot or --corpus, such as fra.")
    ] = None,
    seeds: Annotated[
        int | None, Option(metavar="N", help="Participants per list and condition (12 by default).")
    ] = None,
    seed: options.Seed = None,
    budget: options.Budget = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="NAME=VALUE", help="Set MODEL.PARAM, a PARAM, or with --corpus a scenario key."
        ),
    ] = None,
    is_listing: Annotated[bool, Option("--list", help="List the built-in designs, and exit.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The report's directory; by default a new one in runs/.")
    ] = None,
) -> None:
    """Test learners in familiarisation experiments, and compare them with people."""
    if is_listing:
        rows = [(d.name, d.title, ", ".join(d.findings)) for d in map(load_design, list_designs())]
        print_table(["name", "study", "effects"], rows)
        return
    if out:
        validate_output_directory(out)
    values = options.drop_unset(age=age, language=language, seeds=seeds, seed=seed, budget=budget)
    values |= options.parse_assignments(settings, "--set")
    origins = {"corpus": corpus or None, "run": run, "snapshot": snapshot}
    with report_compilation(), open_progress_bar("Testing") as on_progress:
        session = prepare_session(designs or None, learners, origins, values)
        for note in session.notes:
            print_message(f"Note: {note}")
        effects, participants = run_session(session, on_progress)
    directory = out or next(path for path in iterate_default_directories("experiment") if not path.exists())
    page = write_experiment_report(session, effects, participants, directory)
    for key, group in select_main_effects(effects).groupby(["experiment", "condition", "human"], sort=False):
        print_result("{}, {} (people: {})".format(*(value or "not scored" for value in key)))
        for verdict in (MATCHES, MISSES, INCONCLUSIVE, CANNOT_DO, UNSCORED):
            rows = group[group["verdict"] == verdict]
            cells = rows["model"] + ("" if verdict == CANNOT_DO else rows["effect"].map(" {:+.2f}".format))
            if len(rows):
                print_result(f"  {verdict}: {', '.join(cells)}")
    print_result(f"Effects are in bits per item. Report: {page}")
