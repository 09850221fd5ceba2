"""From a scenario to a plan. Everything that can be validated is validated here, before any task starts."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from learnersim.config.loader import map_scenario_paths, resolve_scenario_paths
from learnersim.config.measures import ResolvedProbe, resolve_metrics, resolve_probes
from learnersim.config.models import ModelConfig, resolve_models
from learnersim.config.scenario import Condition, InputConfig, Scenario
from learnersim.config.schema import AttentionConfig, DevelopmentConfig
from learnersim.core.errors import LearnersimError
from learnersim.core.languages import STIMULI_FILE, describe_missing_file, find_pack_file, migrate_data_path
from learnersim.core.specs import MetricSpec
from learnersim.evaluate.prediction_specs import MINIMAL_PAIRS
from learnersim.evaluate.probes.pair_files import read_minimal_pairs
from learnersim.experiment import prediction_plan
from learnersim.experiment.checks import (
    MIN_INPUT_TOKENS,
    check_schedule,
    check_seed_words,
    check_varied_settings,
)
from learnersim.experiment.file_transfer import (
    MAX_STORED_BYTES,
    collect_stored_files,
    find_paths,
    read_file_tree,
)
from learnersim.experiment.notes import Note, format_notes
from learnersim.experiment.plan import ExperimentPlan, ResultSource, ResultSpec, SkippedModel
from learnersim.experiment.task import Task
from learnersim.plugins.loader import is_plugin, list_source_files
from learnersim.simulation.corpus_cache import CorpusCache
from learnersim.simulation.dataset import Dataset, build_dataset
from learnersim.simulation.processes import PluginProcess, load_process

MAX_CURVES = 200_000


def build_plan(scenario: Scenario, corpus_cache: CorpusCache | None = None) -> ExperimentPlan:
    """Read the corpora and return the plan. `corpus_cache` may hold a corpus in memory."""
    return _PlanBuilder(resolve_scenario_paths(scenario), corpus_cache or CorpusCache()).build_plan()


class _PlanBuilder:
    def __init__(self, scenario: Scenario, corpus_cache: CorpusCache) -> None:
        self._scenario, self._corpus_cache = scenario, corpus_cache
        self._datasets: dict[str, Dataset] = {}
        self._dataset_keys: dict[str, str] = {}
        self._skipped_models: list[SkippedModel] = []
        self._notes = list(check_varied_settings(scenario))
        self._fingerprint_file = cache(lambda path: read_file_tree(path).compute_fingerprint())
        self._validate_pairs = cache(read_minimal_pairs)

    def build_plan(self) -> ExperimentPlan:
        conditions = self._scenario.list_conditions()
        model_count = sum(len(resolve_models(condition.scenario)) for condition in conditions)
        result_specs: list[ResultSpec] = []
        for condition in conditions:
            child_count = len(
                self._corpus_cache.load_children(condition.scenario.corpus, condition.scenario.pool)
            )
            if (curve_count := child_count * self._scenario.replications * model_count) > MAX_CURVES:
                raise LearnersimError(f"This sweep has {curve_count:,} curves; the limit is {MAX_CURVES:,}.")
            result_specs += self._plan_condition(condition)
        if not result_specs:
            notes = [*map(SkippedModel.create_note, self._skipped_models), *self._notes]
            raise LearnersimError(" ".join(format_notes(notes)))
        first = conditions[0].scenario  # its corpus describes the run, so it is listed in its pooled form
        corpora = [
            self._corpus_cache.load_corpus(first.corpus, first.pool),
            *self._corpus_cache.list_corpora()[1:],
        ]
        pack_directories = [corpus.language_directory for corpus in corpora if corpus.language_directory]
        stored_files = collect_stored_files(_list_named_files(self._scenario, conditions) + pack_directories)
        self._notes += [
            Note(f"{path} is over {MAX_STORED_BYTES:,} bytes, so the run directory holds no copy of it.")
            for path in stored_files.oversized
        ]
        return ExperimentPlan(
            self._scenario,
            tuple(corpora),
            self._corpus_cache.memory_corpus,
            self._datasets,
            tuple(result_specs),
            stored_files,
            tuple(dict.fromkeys(self._skipped_models)),
            tuple(dict.fromkeys(self._notes)),
            self._corpus_cache.get_memory_child_speech(),
        )

    def _plan_condition(self, condition: Condition) -> Iterator[ResultSpec]:
        scenario = condition.scenario
        metrics, probes = tuple(resolve_metrics(scenario)), resolve_probes(scenario)
        processes = tuple(map(load_process, scenario.processes))

        @cache
        def localize_models(language: str | Path) -> tuple[list[ModelConfig], dict[str, str]]:
            reasons: dict[str, str] = {}
            models = resolve_models(scenario, language, reasons)
            return models + prediction_plan.list_rivals(scenario, models, probes), reasons

        for probe in probes:
            if probe.name == MINIMAL_PAIRS.name:
                self._validate_pairs(**probe.settings)
        is_first_child = True
        for child, corpus in self._corpus_cache.load_children(scenario.corpus, scenario.pool).items():
            self._notes += map(Note, corpus.notes)
            if len(corpus) < 2:
                template = "Skipped {children}: one utterance cannot be both heard and held out."
                self._notes.append(Note(template, child))
                continue
            models, reasons = localize_models(language := corpus.get_pack_source())
            self._skipped_models += [SkippedModel(name, child, reason) for name, reason in reasons.items()]
            if models:
                child_probes = list(self._localize_probes(probes, language, child))
                self._notes += prediction_plan.check_probe_capabilities(probes, models)
                if not probes and prediction_plan.list_ordering_models(models):
                    child_probes = prediction_plan.list_default_probes(includes_generation=is_first_child)
                yield from self._plan_child(child, condition, models, metrics, child_probes, processes)
                is_first_child = False

    def _localize_probes(
        self, probes: Sequence[ResolvedProbe], language: str | Path, child: str
    ) -> Iterator[ResolvedProbe]:
        """Give a built-in probe the stimuli of the child's language, unless the scenario names others."""
        for probe in probes:
            if probe.spec.is_plugin or "stimuli" not in probe.settings:
                yield probe
            elif stimuli := probe.settings["stimuli"] or find_pack_file(language, STIMULI_FILE):
                yield replace(probe, settings=probe.settings | {"stimuli": migrate_data_path(stimuli)})
            else:
                reason = describe_missing_file(language, STIMULI_FILE)
                self._notes.append(Note(f"Skipped the {probe.name} probe for {{children}}: {reason}.", child))

    def _plan_child(
        self,
        child: str,
        condition: Condition,
        models: Sequence[ModelConfig],
        metrics: tuple[MetricSpec, ...],
        probes: Sequence[ResolvedProbe],
        processes: tuple[PluginProcess, ...],
    ) -> Iterator[ResultSpec]:
        scenario = condition.scenario
        other_specs = [probe.spec for probe in probes if not prediction_plan.is_prediction_probe(probe)]
        requires_child_corpus = any(
            [m.uses_child_corpus for m in metrics] + [s.uses_child_corpus for s in other_specs]
        )
        uses_child_corpus = requires_child_corpus or bool(prediction_plan.list_ordering_models(models))
        model_probes = tuple(probe for probe in probes if probe.spec.subject == "model")
        child_probes = tuple(probe for probe in probes if probe.spec.subject == "child")
        for replication in range(scenario.replications):
            seed = scenario.seed + replication
            dataset = self._load_dataset(child, scenario, seed, uses_child_corpus)
            if (
                requires_child_corpus
                and not scenario.corpus.paths
                and not self._corpus_cache.load_child_speech(scenario.corpus)
            ):
                raise LearnersimError(
                    "A probe or metric reads the child's own speech, so name a real corpus by path."
                )
            adapted_probes, notes = prediction_plan.adapt_probes(model_probes, dataset, scenario, child)
            self._notes += notes if scenario.probes else []
            batch_checkpoints = dataset.checkpoints.select_evenly(scenario.batch_checkpoints)
            base_task = Task(dataset_key=dataset.fingerprint, seed=seed, batch_checkpoints=batch_checkpoints)
            replicas = [
                model.create_replication(replication).match_category_case(dataset.test_set.gold_names)
                for model in models
            ]
            for group in _group_models(replicas, bool(processes)):
                is_learner = group[0].spec.kind == "online" and not group[0].is_rival
                # A default probe is not worth a twin's further fits.
                is_probed = bool(scenario.probes) or group[0].label not in {model.twin for model in models}
                task = replace(
                    base_task,
                    models=group,
                    development=_select_development(scenario, group, seed),
                    processes=processes if is_learner else (),
                    metrics=metrics,
                    probes=prediction_plan.select_task_probes(adapted_probes, group) if is_probed else (),
                    progressive_interval=scenario.progressive.interval
                    if scenario.progressive and is_learner
                    else None,
                )
                task = self._add_file_fingerprints(task)
                has_controls = scenario.controls and (
                    is_learner or (scenario.probes and not group[0].is_rival)
                )
                for index in range(len(group)):
                    controls = self._plan_controls(task, index) if has_controls else {}
                    yield ResultSpec(child, condition, ResultSource(task, index), controls)
            if replication == 0:
                self._notes += check_schedule(child, dataset, scenario)
                if not self._is_left_out_of_means(dataset, scenario):  # it would lack most seed words
                    self._notes += check_seed_words(child, dataset, scenario, replicas)
                if child_probes:
                    task = self._add_file_fingerprints(replace(base_task, probes=child_probes))
                    yield ResultSpec(child, condition, ResultSource(task, 0))

    def _is_left_out_of_means(self, dataset: Dataset, scenario: Scenario) -> bool:
        children = self._corpus_cache.load_children(scenario.corpus, scenario.pool).values()
        largest_size = max(len(corpus.utterances.token_indices) for corpus in children)
        size = int(dataset.training_data.lengths[dataset.pretraining_count :].sum())
        return len(children) > 1 and size < MIN_INPUT_TOKENS <= largest_size * (1 - scenario.held_out.share)

    def _plan_controls(self, task: Task, model_index: int) -> dict[str, ResultSource]:
        """An online learner gets both controls, and a batch model the scrambled one if it is probed."""
        controls = {}
        if task.kind == "online" or task.probes:
            controls["scrambled"] = ResultSource(replace(task, control="scrambled"), model_index)
        if task.kind == "online":
            models = (task.models[model_index],)
            # Growth, sleep and plugin processes have no memory to act on.
            development = task.development.model_copy(update={"growth": None, "sleep": None})
            task = replace(task, control="untrained", models=models, development=development, processes=())
            controls["untrained"] = ResultSource(task, 0)
        return controls

    def _add_file_fingerprints(self, task: Task) -> Task:
        paths = find_paths(
            [model.values for model in task.models] + [probe.settings for probe in task.probes]
        )
        return replace(task, file_fingerprints={path: self._fingerprint_file(path) for path in paths})

    def _load_dataset(self, child: str, scenario: Scenario, seed: int, uses_child_corpus: bool) -> Dataset:
        is_random = scenario.shuffle or scenario.attention != AttentionConfig()
        config = scenario.model_dump_json(include=set(InputConfig.model_fields))
        options = uses_child_corpus, bool(scenario.progressive)
        request = json.dumps([child, config, seed if is_random else None, options])
        if request not in self._dataset_keys:
            dataset = build_dataset(child, scenario, seed, self._corpus_cache, *options)
            self._dataset_keys[request] = dataset.fingerprint
            self._datasets.setdefault(dataset.fingerprint, dataset)
        return self._datasets[self._dataset_keys[request]]


def _group_models(models: Sequence[ModelConfig], has_processes: bool) -> list[tuple[ModelConfig, ...]]:
    """Return each task's models: one, except that a plugin process acts on all the learners together."""
    learners = tuple(
        model for model in models if has_processes and model.spec.kind == "online" and not model.is_rival
    )
    return [learners] * bool(learners) + [(model,) for model in models[len(learners) :]]


def _select_development(scenario: Scenario, models: Sequence[ModelConfig], seed: int) -> DevelopmentConfig:
    """Return only the settings that affect `models`, so that other conditions can share their task."""
    seeding = scenario.seeding if any(model.seed_words for model in models) else None
    development = (
        scenario.get_development_config() if models[0].spec.kind == "online" else DevelopmentConfig()
    )
    return development.model_copy(update={"seed": seed, "seeding": seeding})


def _list_named_files(scenario: Scenario, conditions: Sequence[Condition]) -> list[Path]:
    """Return the files that a rerun needs beside the corpora, with the source files of plugins."""
    paths: list[Path] = []

    def record_path(path: Path) -> Path:
        paths.append(path)
        return path

    map_scenario_paths(scenario, record_path)
    corpus_paths: set[Path] = set()
    plugins: dict[str | int, object] = {}
    for variant in (scenario, *(condition.scenario for condition in conditions)):
        corpus_paths.update(variant.corpus.paths, *(change.paths for change in variant.changes))
        corpus_paths.update(variant.pretraining.paths if variant.pretraining else ())
        names = [*variant.learners, *variant.compare, *variant.metrics, *variant.processes]
        names += [probe.name for probe in variant.probes]
        plugins |= {name if isinstance(name, str) else id(name): name for name in names if is_plugin(name)}
    paths += [path for plugin in plugins.values() for path in list_source_files(plugin)]
    return [path for path in paths if path not in corpus_paths]
