"""From a scenario to a run: `simulate` for Python, and `run_scenario`, which the command line shares."""

import shlex
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

# Lazy, so that an invalid scenario is reported before numba, pandas and matplotlib load.
lazy import pandas as pd

from learnersim.config.loader import get_scenario_path, load_scenario
from learnersim.config.models import resolve_models
from learnersim.config.scenario import Scenario
from learnersim.core.errors import LearnersimError
from learnersim.core.notebook import create_progress_callback
from learnersim.corpus import Corpus, read_corpus
from learnersim.simulation.corpus_cache import CorpusCache, get_reading_options, validate_corpus_names
from learnersim.storage.manifest import MANIFEST, read_manifest
lazy from learnersim.analysis import loading, report
lazy from learnersim.experiment.cluster import connect_scheduler
lazy from learnersim.experiment.executors import execute_plan
lazy from learnersim.experiment.manifest import compare_manifests
lazy from learnersim.experiment.notes import Note
lazy from learnersim.experiment.plan import ExperimentPlan
lazy from learnersim.experiment.planner import build_plan
lazy from learnersim.experiment.process_pool import (
    create_executor,
    get_default_job_count,
    preload_modules,
    resolve_job_count,
)
lazy from learnersim.experiment.results import ScenarioResult, collect_results, list_warnings
lazy from learnersim.experiment.run import Run
lazy from learnersim.experiment.run_directory import lock_run_directory

_TASK_MODULES = "learnersim.experiment.executors", "learnersim.jit", "scipy.linalg"
_REPORT_MODULES = "learnersim.analysis.report", "matplotlib.figure", "matplotlib.backends.backend_pdf"


def simulate(
    corpus: Any = None,
    *,
    scenario: Scenario | str | Path | None = None,
    out: str | Path | None = None,
    jobs: int = 1,
    scheduler: Any = None,
    **settings: Any,
) -> Run:
    """Train an agent on each child's input, and score it beside its controls, batch models and baselines.

    Parameters
    ----------
    corpus : Corpus, DataFrame, path or list of paths, optional
        A DataFrame is a token table. By default the scenario's corpus, or else the synthetic one.
    scenario : Scenario or path, optional
        A scenario, its file, or a run's directory or manifest.
    out : path, optional
        A directory for the results and the report. The same call resumes an interrupted run there.
    jobs : int
        The number of processes; -1 is one per core.
    scheduler : Dask client or str, optional
        The cluster to run on, or its scheduler's address.
    **settings
        Scenario keys and model parameters, which override `scenario`.

    Returns
    -------
    Run

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(1_000), learners=["frames"], checkpoints=2)
    >>> run.trajectory["model"].unique().tolist()
    ['frames', 'batch-frames', 'chance', 'commonest', 'seeds-only']
    """
    if isinstance(corpus, Scenario):
        corpus, scenario = None, corpus
    if not isinstance(scenario, Scenario | str | Path | None):
        raise LearnersimError("scenario takes a file, or what learnersim.scenario(...) returns.")
    corpus = list(corpus) if isinstance(corpus, Iterator) else corpus  # a glob, which may match nothing
    if isinstance(corpus, Corpus | pd.DataFrame | list | tuple) and not len(corpus):
        raise LearnersimError("The corpus is empty. Leave it out for the synthetic corpus.")
    is_table = any(
        isinstance(item, pd.DataFrame) for item in (corpus if isinstance(corpus, list) else [corpus])
    )
    memory_corpus = corpus if isinstance(corpus, Corpus) else None
    if is_table:
        memory_corpus = read_corpus(
            corpus, **get_reading_options(_load_base(scenario).apply_overrides(settings).corpus)
        )
        settings["corpus"] = {}  # its options have been applied
    elif isinstance(corpus, dict):
        settings["corpus"] = corpus
    elif corpus is not None:
        settings["corpus.paths"] = corpus if memory_corpus is None else []
    output_directory = Path(out) if out else None
    run = run_scenario(
        scenario,
        settings,
        memory_corpus,
        output_directory=output_directory,
        jobs=jobs,
        scheduler=scheduler,
        on_progress=create_progress_callback("Simulating"),
    ).run
    for message in list_warnings(run.manifest):
        warnings.warn(message, stacklevel=2)
    return run


def run_scenario(
    source: Scenario | str | Path | None,
    overrides: Mapping[str, Any],
    memory_corpus: Corpus | None = None,
    *,
    output_directory: Path | None = None,
    use_default_directory: bool = False,
    jobs: int | None = 1,
    scheduler: Any = None,
    on_progress: Callable[[int, int], None] = lambda completed_count, total_count: None,
    on_compilation: Callable[[], None] = lambda: None,
) -> ScenarioResult:
    """Plan and execute `source` with `overrides`, and save it with a report if there is a directory.

    `use_default_directory` selects a new directory under runs/ if `output_directory` is None.
    `jobs=None` selects the default of `learnersim run`.
    `on_compilation` is called whenever a kernel is missing from the cache.
    """
    base = _load_base(source)
    if scheduler:
        jobs = 1
    elif jobs is None:
        # Each worker would hold a copy of the whole pooled corpus.
        conditions = base.apply_overrides(overrides).list_conditions()
        jobs = 1 if any(condition.scenario.pool for condition in conditions) else get_default_job_count()
    plan = _plan_scenario(source, base, overrides, memory_corpus, jobs)
    jobs = resolve_job_count(jobs)
    is_saved = output_directory or use_default_directory
    lock = lock_run_directory(output_directory, plan.name, plan.fingerprint) if is_saved else nullcontext()
    step_count = len(plan.tasks) + 1  # the last step is the report
    with connect_scheduler(scheduler) as client, lock as directory:
        results = execute_plan(
            plan, directory, jobs, client, lambda count: on_progress(count, step_count), on_compilation
        )
        if directory:
            preload_modules(jobs, *_REPORT_MODULES)
        manifest_path = (directory.path / MANIFEST).as_posix() if directory else MANIFEST
        run = collect_results(plan, results, shlex.join(["learnersim", "run", "--scenario", manifest_path]))
        del results  # frees memory for the report
        report_input = None
        if directory:
            is_complete = not run.manifest["failures"]
            with (
                directory.commit_results(is_complete) as staging_directory,
                create_executor(jobs) as executor,
            ):
                future = executor.submit(run.save, staging_directory)
                report_input = loading.load(run)
                report.write_report(report_input, staging_directory, jobs=jobs)
                future.result()
        on_progress(step_count, step_count)
    return ScenarioResult(run, directory.path if directory else None, plan.corpora[0], report_input)


def _load_base(source: Scenario | str | Path | None) -> Scenario:
    return load_scenario(source) if isinstance(source, str | Path) else source or Scenario()


def _plan_scenario(
    source: Scenario | str | Path | None,
    base: Scenario,
    overrides: Mapping[str, Any],
    memory_corpus: Corpus | None,
    jobs: int,
) -> ExperimentPlan:
    scenario = base.apply_overrides(overrides)
    variants = [condition.scenario for condition in scenario.list_conditions()]
    for variant in variants:
        resolve_models(variant)
    validate_corpus_names(variants)
    # Reading files leaves the workers time to import the report's modules too.
    report_modules = _REPORT_MODULES if scenario.corpus.paths else ()
    preload_modules(jobs, *_TASK_MODULES, *report_modules)
    corpus_cache = CorpusCache(memory_corpus)
    plan = build_plan(scenario, corpus_cache)
    if not isinstance(source, str | Path) or (path := get_scenario_path(source)).suffix.lower() != ".json":
        return plan
    # Overrides would mask a changed input, so the comparison uses only those that locate the corpus.
    locations = {
        key: value for key, value in overrides.items() if key.rpartition(".")[2] in ("paths", "corpus")
    }
    try:
        recorded_plan = (
            plan if locations == overrides else build_plan(base.apply_overrides(locations), corpus_cache)
        )
        notes = compare_manifests(read_manifest(path), recorded_plan, path)
    except LearnersimError as error:
        notes = [Note(f"The numbers may differ from those of {path}, whose own settings now fail: {error}")]
    return replace(plan, notes=(*notes, *plan.notes))
