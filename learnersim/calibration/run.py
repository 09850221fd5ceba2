"""From a corpus, a grid and a target to a Calibration."""

import json
import warnings
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from learnersim.calibration.acquisition import AcquisitionTarget
from learnersim.calibration.report import write_calibration
from learnersim.calibration.result import Calibration, build_calibration
from learnersim.calibration.sweep import bind_plan, collect_scores, list_grids
from learnersim.calibration.target import FunctionTarget, Target
from learnersim.calibration.word_order import OrderAccuracyTarget, WordOrderTarget
from learnersim.config.loader import load_scenario
from learnersim.config.scenario import Scenario
from learnersim.config.schema import CorpusConfig
from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.utterance_batch import as_utterance_batch
from learnersim.corpus import Corpus, read_corpus
from learnersim.experiment.cluster import connect_scheduler
from learnersim.experiment.executors import execute_plan
from learnersim.experiment.file_transfer import write_files
from learnersim.experiment.manifest import build_manifest
from learnersim.experiment.notes import Note
from learnersim.experiment.plan import ExperimentPlan
from learnersim.experiment.planner import build_plan
from learnersim.experiment.process_pool import resolve_job_count
from learnersim.experiment.run_directory import lock_run_directory
from learnersim.plugins.loader import is_plugin
from learnersim.simulation.corpus_cache import CorpusCache, get_reading_options
from learnersim.storage.atomic_write import write_atomically
from learnersim.storage.manifest import MANIFEST

_ORDER_TARGETS = {target.name: target for target in (WordOrderTarget, OrderAccuracyTarget)}
#: A calibration measures only its target, and only of online learners.
_FIXED_SETTINGS = {
    "twins": False,
    "compare": [],
    "baselines": [],
    "rivals": [],
    "progressive": None,
    "metrics": [],
    "probes": [],
    "checkpoints": 1,
    "batch_checkpoints": 1,
}
#: These settings select the data or the learners, so the scores of their values are not comparable.
_INVARIANT_SETTINGS = {
    "corpus",
    "learners",
    "tags",
    "held_out",
    "controls",
    "pool",
    *CorpusConfig.model_fields,
}


def calibrate_parameters(
    corpus: Any = None,
    *,
    learner: Any = None,
    target: Any = WordOrderTarget.name,
    vary: Mapping[str, Any] | None = None,
    productions: Any = None,
    acquisition_ages: str | Path | pd.DataFrame | None = None,
    scenario: Scenario | str | Path | None = None,
    out: str | Path | None = None,
    jobs: int = 1,
    scheduler: Any = None,
    **settings: Any,
) -> Calibration:
    """Choose parameters by their fit to a target, and compare learners on held-out children.

    Parameters
    ----------
    corpus : Corpus, DataFrame, path or list of paths
        The input. For a word-order target it also supplies the children's own utterances.
    learner : str, class or list
        Online learners, as in a scenario's `learners`. By default the scenario's, or else "hmm".
    target : str or callable
        "word-order", "word-order-accuracy", "ages-of-acquisition", or a metric in any form that a scenario's
        `metrics` takes. Higher is better, unless the metric has `better="lower"`.
    vary : dict
        The values to try for each parameter or setting, as in a scenario's `vary`.
    productions : dict, Corpus or list of utterances, optional
        Utterances to fit in place of the children's own: by child, or a list if there is one child.
    acquisition_ages : path or DataFrame, optional
        For "ages-of-acquisition": a table of ages, or a result of `analysis.read_acquisition_ages`.
    scenario, out, jobs, scheduler, **settings
        As in `simulate`. The same call resumes an interrupted calibration in `out`.

    Returns
    -------
    Calibration

    Examples
    --------
    >>> import learnersim as ls
    >>> corpus, speech = ls.synthetic(2_000), list(ls.synthetic(300, seed=1))
    >>> calibration = calibrate_parameters(
    ...     corpus, learner="exchange", vary={"budget": [100, 5_000]}, productions=speech, replications=1
    ... )
    >>> calibration.best, calibration.parameters["status"].item()
    ({'exchange': {'budget': 5000}}, 'edge')
    """
    settings |= {name: value for name, value in [("learners", learner), ("vary", vary)] if value is not None}
    resolved_target = create_target(target, acquisition_ages)
    plan = plan_calibration(corpus, resolved_target, scenario, settings, productions)
    calibration, _ = run_calibration(plan, resolved_target, Path(out) if out else None, jobs, scheduler)
    for message in calibration.notes:
        warnings.warn(message, stacklevel=2)
    return calibration


def create_target(target: Any, acquisition_ages: str | Path | pd.DataFrame | None) -> Target:
    """Return the target for a built-in name or a user's metric."""
    if target == AcquisitionTarget.name:
        if acquisition_ages is None:
            raise LearnersimError(f"target={target!r} needs a table: acquisition_ages or --acquisition-ages.")
        return AcquisitionTarget(acquisition_ages)
    if acquisition_ages is not None:
        raise LearnersimError(f"A table of ages applies only to target={AcquisitionTarget.name!r}.")
    if is_plugin(target):
        return FunctionTarget(target)
    if target not in _ORDER_TARGETS:
        raise create_unknown_name_error("target", target, [*_ORDER_TARGETS, AcquisitionTarget.name])
    return _ORDER_TARGETS[target]()


def plan_calibration(
    corpus: Any,
    target: Target,
    source: Scenario | str | Path | None,
    settings: Mapping[str, Any],
    productions: Any = None,
) -> ExperimentPlan:
    """Read the corpus, and return the plan of a sweep whose tasks measure `target`."""
    scenario = _build_scenario(target, source, settings)
    if isinstance(corpus, pd.DataFrame):
        corpus = read_corpus(corpus, **get_reading_options(scenario.corpus))
        scenario = scenario.update_values({"corpus": {}})
    if corpus is not None:
        if isinstance(corpus, Corpus | list | tuple) and not len(corpus):
            raise LearnersimError("The corpus is empty.")
        scenario = scenario.update_values({"corpus.paths": [] if isinstance(corpus, Corpus) else corpus})
    memory_corpus = corpus if isinstance(corpus, Corpus) else None
    if not isinstance(target, WordOrderTarget):
        if productions is not None:
            raise LearnersimError(f"productions applies only to the targets {', '.join(_ORDER_TARGETS)}.")
        return bind_plan(build_plan(scenario, CorpusCache(memory_corpus)), target)
    own_speech: Mapping[str, Any] = {}
    if productions is None and memory_corpus and (is_target := memory_corpus.is_target) is not None:
        if is_target.all():
            raise LearnersimError("The corpus has only the children's own speech; use speakers='all'.")
        if is_target.any():
            own_speech, memory_corpus = memory_corpus[is_target].children(), memory_corpus[~is_target]
    cache = CorpusCache(memory_corpus)
    plan = build_plan(scenario, cache)
    config = plan.scenario.corpus
    inputs = {child: part.utterances for child, part in cache.load_children(config, scenario.pool).items()}
    if productions is not None:
        own_speech = _group_productions(productions, list(inputs))
    elif scenario.pool:
        raise LearnersimError(f"pool leaves no real child to fit {target.name} to; use pretraining instead.")
    elif not own_speech:
        own_speech = cache.load_child_speech(config)
    batches = {child: as_utterance_batch(speech) for child, speech in own_speech.items()}
    notes = target.select_utterances(inputs, batches)
    if scenario.replications < target.replications:
        count = target.replications
        notes.append(Note(f"With fewer than {count} replications, {target.name} favours larger budgets."))
    return bind_plan(replace(plan, notes=(*plan.notes, *notes)), target)


def _build_scenario(
    target: Target, source: Scenario | str | Path | None, settings: Mapping[str, Any]
) -> Scenario:
    base = load_scenario(source) if isinstance(source, str | Path) else source or Scenario()
    defaults = {"learners": ["hmm"], "replications": target.replications}
    defaults = {name: value for name, value in defaults.items() if name not in base.model_fields_set}
    scenario = base.apply_overrides(defaults | dict(settings))
    for name in settings:
        if name.split(".")[0] in _FIXED_SETTINGS:
            raise LearnersimError(f"{name} does not apply to a calibration, which measures only its target.")
    for name in scenario.vary:
        if name.split(".")[0] in {*_INVARIANT_SETTINGS, *_FIXED_SETTINGS}:
            raise LearnersimError(
                f"vary: {name} is not a parameter of a learner, so it cannot be calibrated."
            )
    return scenario.update_values(_FIXED_SETTINGS | target.get_settings())


def _group_productions(productions: Any, children: list[str]) -> Mapping[str, Any]:
    """Return a user's `productions` by child."""
    if isinstance(productions, Corpus) and len(children) + len(productions.children()) > 2:
        productions = productions.children()
    if not isinstance(productions, Mapping):
        if len(children) > 1:
            raise LearnersimError(
                f"The corpus has {len(children)} children; give productions as a dict by child."
            )
        return {children[0]: productions}
    if unknown_names := [name for name in productions if name not in children]:
        raise create_unknown_name_error("child in productions", unknown_names[0], children)
    return productions


def run_calibration(
    plan: ExperimentPlan,
    target: Target,
    output_directory: Path | None,
    jobs: int = 1,
    scheduler: Any = None,
    *,
    use_default_directory: bool = False,
    on_progress: Callable[[int, int], None] = lambda completed_count, total_count: None,
    on_compilation: Callable[[], None] = lambda: None,
) -> tuple[Calibration, Path | None]:
    """Execute a result of `plan_calibration`. Return the calibration, and its directory if it is saved."""
    jobs = 1 if scheduler else resolve_job_count(jobs)
    is_saved = output_directory or use_default_directory
    name = f"{plan.name} calibration"
    lock = lock_run_directory(output_directory, name, plan.fingerprint) if is_saved else nullcontext()
    notes = [*(skipped.create_note() for skipped in plan.skipped_models), *plan.notes]
    if len(languages := {plan.get_dataset(spec).language for spec in plan.result_specs} - {""}) > 1:
        notes.append(
            Note(f"One value is fitted to children of several languages: {', '.join(sorted(languages))}.")
        )
    with connect_scheduler(scheduler) as client, lock as directory:
        results = execute_plan(
            plan, directory, jobs, client, lambda count: on_progress(count, len(plan.tasks)), on_compilation
        )
        scores = collect_scores(plan, results, target)
        calibration = build_calibration(scores, list_grids(plan), target, notes, plan.corpora[0].synthetic)
        if directory:
            record = {"target": target.name, "label": target.label, "unit": calibration.unit}
            manifest = build_manifest(plan) | {"calibration": record | {"best": calibration.best}}
            with directory.commit_results(is_complete=True) as staging_directory:
                write_calibration(calibration, staging_directory, plan.name)
                write_files(plan.stored_files.contents, staging_directory)
                text = json.dumps(manifest | {"notes": calibration.notes}, indent=1, ensure_ascii=False)
                write_atomically(staging_directory / MANIFEST, text + "\n")
    return calibration, directory.path if directory else None
