"""`learnersim calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from learnersim.cli import options
from learnersim.cli.display import (
    create_compilation_notifier,
    open_progress_bar,
    print_message,
    print_result,
    print_skipped,
    print_table,
)
from learnersim.core.errors import LearnersimError
from learnersim.experiment.errors import RunCompleteError
lazy from learnersim.calibration.report import format_comparison, list_findings
lazy from learnersim.calibration.run import create_target, plan_calibration, run_calibration
lazy from learnersim.evaluate.probes.acquisition_ages import read_acquisition_ages


def calibrate_learners(
    corpus: options.CorpusPaths,
    model: Annotated[
        str | None,
        Option(metavar="A,B", help="Online learners, by name or as file.py:Class; hmm by default."),
    ] = None,
    target: Annotated[
        str,
        Option(metavar="NAME", help="word-order, word-order-accuracy, ages-of-acquisition or file.py:name."),
    ] = "word-order",
    vary: Annotated[
        list[str] | None, Option(metavar="NAME=V1,V2", help="The values to try. May be repeated.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="NAME=VALUE", help="Set MODEL.PARAM, a PARAM of all models, or a scenario key."
        ),
    ] = None,
    scenario: Annotated[Path | None, Option(metavar="FILE", help="A scenario. Options override it.")] = None,
    seed: options.Seed = None,
    replications: Annotated[
        int | None, Option(metavar="N", help="The number of seeds: by default 8 for word-order, else 1.")
    ] = None,
    acquisition_ages: Annotated[
        Path | None, Option(metavar="FILE", help="The table for the target ages-of-acquisition.")
    ] = None,
    ages_language: Annotated[
        str | None, Option(metavar="NAME", help="The language to keep in that table.")
    ] = None,
    ages_measure: Annotated[
        str | None, Option(metavar="NAME", help="produces (the default) or understands.")
    ] = None,
    concreteness: Annotated[
        Path | None, Option(metavar="FILE", help="Ratings for the baseline regression.")
    ] = None,
    speakers: options.Speakers = None,
    ages: options.Ages = None,
    child: options.Child = None,
    child_pattern: options.ChildPattern = None,
    child_table: options.ChildTable = None,
    language: options.Language = None,
    age_unit: options.AgeUnit = None,
    unit: options.Unit = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Processes to use; by default one per core.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The output directory; by default a new one in runs/.")
    ] = None,
) -> None:
    """Choose parameters by their fit to children, and compare learners on held-out children."""
    if jobs is not None and scheduler:
        raise LearnersimError("Give either --jobs or --scheduler.")
    age_options = options.drop_unset(language=ages_language, measure=ages_measure, concreteness=concreteness)
    if age_options and not acquisition_ages:
        raise LearnersimError("--ages-language, --ages-measure and --concreteness need --acquisition-ages.")
    overrides: dict[str, Any] = options.drop_unset(
        learners=model,
        vary=options.parse_assignments(vary, "--vary") or None,
        seed=seed,
        replications=replications,
        speakers=speakers,
        ages=ages,
        child=child,
        child_pattern=child_pattern,
        child_table=child_table,
        language=language,
        age_unit=age_unit,
        unit=unit,
    )
    overrides |= options.parse_assignments(settings, "--set")
    age_table = read_acquisition_ages(acquisition_ages, **age_options) if acquisition_ages else None
    resolved_target = create_target(target, age_table)
    plan = plan_calibration(corpus, resolved_target, scenario, overrides)
    try:
        with open_progress_bar("Calibrating") as on_progress:
            calibration, directory = run_calibration(
                plan,
                resolved_target,
                out,
                -1 if jobs is None else jobs,
                scheduler,
                use_default_directory=True,
                on_progress=on_progress,
                on_compilation=create_compilation_notifier(),
            )
    except RunCompleteError as error:
        print_message(error)
        return
    except KeyboardInterrupt:
        print_message("Interrupted. The same command resumes, and keeps the completed tasks.")
        raise typer.Exit(130) from None
    print_skipped(plan.corpora[0].skipped)
    for note in calibration.notes:
        print_message(f"Note: {note}")
    print_result(calibration.label)
    comparison = format_comparison(calibration)
    print_table(list(comparison), comparison.to_numpy().tolist())
    print_result("\n".join(["", *list_findings(calibration)]))
    print_result(f"Report: {Path(directory or '', 'report.html')}")
