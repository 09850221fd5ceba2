"""`learnersim run` and `learnersim sweep`. They differ only in the default number of processes."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from learnersim.cli import options
from learnersim.cli.display import (
    create_compilation_notifier,
    open_progress_bar,
    print_message,
    print_result,
    print_skipped,
)
from learnersim.cli.report import print_summary
from learnersim.core.errors import LearnersimError
from learnersim.experiment.errors import RunCompleteError
lazy from learnersim.api import run_scenario
lazy from learnersim.experiment.results import ScenarioResult, describe_failures

MAX_PRINTED_MESSAGES = 8


def run_simulation(
    context: typer.Context,
    corpus: Annotated[
        list[str] | None,
        Argument(metavar="[CORPUS]...", help="Files, directories or zips. Without one, a synthetic corpus."),
    ] = None,
    scenario: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file, a script or a manifest. Options override it.")
    ] = None,
    learners: Annotated[
        str | None, Option(metavar="A,B", help="Online learners, by name or as file.py:Class.")
    ] = None,
    compare: Annotated[
        str | None,
        Option(metavar="A,B", help="Further batch models, by name or as file.py:Class; none fits no twins."),
    ] = None,
    budget: options.Budget = None,
    seed: options.Seed = None,
    seed_words: options.SeedWords = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="NAME=VALUE", help="Set MODEL.PARAM, a PARAM of all models, or a scenario key."
        ),
    ] = None,
    vary: Annotated[
        list[str] | None, Option(metavar="NAME=V1,V2", help="Run each value. The names are those of --set.")
    ] = None,
    replications: Annotated[int | None, Option(metavar="N", help="The number of seeds.")] = None,
    speakers: options.Speakers = None,
    ages: options.Ages = None,
    child: options.Child = None,
    child_pattern: options.ChildPattern = None,
    child_table: options.ChildTable = None,
    language: options.Language = None,
    age_unit: options.AgeUnit = None,
    unit: options.Unit = None,
    pool: Annotated[
        bool, Option("--pool", help="Simulate one composite child, who hears all the input in order of age.")
    ] = False,
    tags: options.Tags = None,
    metrics: Annotated[str | None, Option(metavar="A,B", help="Further metrics, as file.py:name.")] = None,
    probes: Annotated[
        str | None, Option(metavar="A,B", help="Probes, such as nonce, ordering or file.py:name.")
    ] = None,
    predictions: Annotated[
        bool, Option("--predictions", help="Also write each held-out token's category at each checkpoint.")
    ] = False,
    jobs: Annotated[
        int | None,
        Option(
            metavar="N", help="Processes to use: by default one per core; for run at most 4, or 1 if pooled."
        ),
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run directory; by default a new one in runs/.")
    ] = None,
) -> None:
    if jobs is not None and scheduler:
        raise LearnersimError("Give either --jobs or --scheduler.")
    if jobs == 0:
        raise LearnersimError("--jobs takes 1 or more, or -1 for one per core.")
    overrides: dict[str, Any] = options.drop_unset(
        paths=corpus or None,
        learners=learners,
        budget=budget,
        seed=seed,
        seed_words=seed_words,
        replications=replications,
        speakers=speakers,
        ages=ages,
        child=child,
        child_pattern=child_pattern,
        child_table=child_table,
        language=language,
        age_unit=age_unit,
        unit=unit,
        pool=pool or None,
        tags=tags,
        metrics=metrics,
        probes=probes and [{"name": name.strip()} for name in probes.split(",") if name.strip()],
        predictions=predictions or None,
    )
    if compare is not None:
        overrides |= {"compare": [], "twins": False} if compare in ("none", "") else {"compare": compare}
    overrides |= options.parse_assignments(settings, "--set")
    if varied := options.parse_assignments(vary, "--vary"):
        overrides["vary"] = varied
    is_sweep = context.info_name == "sweep"
    try:
        with open_progress_bar("Simulating") as on_progress:
            result = run_scenario(
                scenario,
                overrides,
                output_directory=out,
                use_default_directory=True,
                jobs=jobs or (-1 if is_sweep else None),
                scheduler=scheduler,
                on_progress=on_progress,
                on_compilation=create_compilation_notifier(),
            )
    except RunCompleteError as error:
        if not is_sweep:
            raise
        print_message(error)
        return
    except KeyboardInterrupt:
        print_message("Interrupted. The same command resumes, and keeps the completed tasks.")
        raise typer.Exit(130) from None
    _print_outcome(result)


def _print_outcome(result: ScenarioResult) -> None:
    run, directory, corpus, report_input = result
    print_skipped(corpus.skipped)
    _print_first_messages("Note", run.manifest["notes"])
    children = run.manifest["children"]
    token_count = sum(child["tokens"] for child in children.values())
    subject = next(iter(children)) if len(children) == 1 else f"{len(children)} children"
    corpus_name = "Synthetic corpus" if corpus.synthetic else corpus.name
    print_result(f"{corpus_name}: {subject}, {token_count:,} words heard")
    print_summary(report_input)
    print_result(f"Report: {Path(directory or '', 'report.html')}")
    if failures := run.manifest["failures"]:
        _print_first_messages("Error", describe_failures(failures))
        print_message("The other results are saved. The same command retries the failed tasks.")
        raise typer.Exit(1)


def _print_first_messages(prefix: str, messages: list[str]) -> None:
    for message in messages[:MAX_PRINTED_MESSAGES]:
        print_message(f"{prefix}: {message}")
    if len(messages) > MAX_PRINTED_MESSAGES:
        print_message(f"{len(messages) - MAX_PRINTED_MESSAGES} more are listed in manifest.json.")
