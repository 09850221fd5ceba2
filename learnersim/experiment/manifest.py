"""The manifest of a plan, and how it differs from the manifest that is being rerun.

The keys of `manifest.json` are:

- `format`, `versions`: The format's number, and the versions of Python, learnersim and its numerical
  libraries.
- `title`, `command`: The question, and the command that reruns it.
- `scenario`: Every key, with defaults filled in and absolute paths. On another machine, name the corpus on
  the command line.
- `files`: For each named file, the path of its copy in `inputs/`.
- `varied`, `conditions`: The varied names, and each condition's values.
- `models`: For each condition and model: all parameters, the twin, the baselines and the source to cite.
- `seed_words`, `skipped_models`: Each language's seed words; and each model that a child lacks seed words
  for, with the reason.
- `metrics`: Each metric's label, range, direction, colour and source.
- `corpus`: Its name, the SHA-256 of each file, and its summary with what was skipped.
- `children`: Each child's language, tagset, input size, pretraining size and held-out size, with hashes of
  its speech and gold tags, in the first condition.
- `fingerprint`: A hash of the speech, the gold tags, the settings, the named files and the plugins' code.
- `notes`, `failures`: Such as seed words that never occur; and each failed task with its error.

`inputs/` holds the seed files, tag maps, stimuli, child table, language pack and plugin source files that
the scenario names. The corpus is not copied. Move the directory, name the corpus, and it gives the same
tables. Name a pretraining corpus too, with `--set pretraining.paths=PATH`.

A rerun warns if the speech, the gold tags, a default, a file or the version of learnersim differs from the
manifest's, and says which. It makes this check with the recorded settings, so an option that overrides them
does not hide a change.

- **A rerun executes the plugins in `inputs/`.** `ls.load_run` and `learnersim report` never do.
- A file or directory over 50 MB is not copied, and a note says so. It is read from its original path.
- Only a plugin in a top-level file reruns from its copy. One in a package must be importable, and one
  defined in a script or a notebook needs that script or notebook. A plugin's own file parameter is copied
  if it is a `Path`.
"""

import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from learnersim.config.loader import describe_scenario
from learnersim.config.measures import describe_metrics
from learnersim.corpus import Corpus
from learnersim.experiment.notes import Note, format_items
from learnersim.experiment.plan import ExperimentPlan
from learnersim.experiment.run import CHILD_SPEECH_FILE, CORPUS_FILE
from learnersim.plugins.identity import convert_to_json
from learnersim.simulation.dataset import Dataset
from learnersim.storage.manifest import FORMAT

LIBRARIES = ("learnersim", "numba", "numpy", "pandas", "scikit-learn", "scipy", "simpy")

type Manifest = Mapping[str, Any]


def build_manifest(plan: ExperimentPlan) -> dict[str, Any]:
    """Return every key that is known before the tasks run."""
    models: dict[str, dict[str, Any]] = {}
    children: dict[str, dict[str, Any]] = {}
    seed_words: dict[str, dict[str, Any]] = {}
    for spec in plan.result_specs:
        dataset = plan.get_dataset(spec)
        children.setdefault(spec.child, _describe_child(dataset))
        if model := spec.model:
            if model.label not in models.setdefault(spec.condition.label, {}):
                models[spec.condition.label][model.label] = model.build_metadata()
            if model.seed_words:
                seed_words.setdefault(dataset.language, {}).setdefault(model.label, model.seed_words)
    metrics = {metric.name: metric for task in plan.tasks.values() for metric in task.metrics}
    probes = {probe.name: probe for task in plan.tasks.values() for probe in task.probes}
    scenario = describe_scenario(plan.scenario)
    if plan.memory_corpus is not None:
        scenario["corpus"] = _describe_exported_corpus(plan.memory_corpus)
        if plan.memory_child_speech:
            scenario["corpus"] |= {"paths": [CORPUS_FILE, CHILD_SPEECH_FILE], "speakers": "input"}
    return convert_to_json(
        {
            "format": FORMAT,
            "title": plan.scenario.title,
            "fingerprint": plan.fingerprint,
            "scenario": scenario,
            "files": plan.stored_files.locations,
            "varied": list(plan.scenario.vary),
            "conditions": {spec.condition.label: spec.condition.values for spec in plan.result_specs},
            "models": models,
            "seed_words": seed_words,
            "skipped_models": [skipped._asdict() for skipped in plan.skipped_models],
            "metrics": describe_metrics(list(metrics.values()), list(probes.values())),
            "corpus": {
                "name": plan.corpora[0].name,
                "synthetic": any(corpus.synthetic for corpus in plan.corpora),
                "tagged": plan.corpora[0].tagged,
                "checksums": {path: digest for c in plan.corpora for path, digest in c.checksums.items()},
                "summary": plan.corpora[0].summary(),
            },
            "children": children,
            "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        }
    )


def _describe_child(dataset: Dataset) -> dict[str, Any]:
    return {
        "utterances": len(dataset.training_data),
        "tokens": len(dataset.training_data.token_indices),
        "pretraining_tokens": int(dataset.training_data.offsets[dataset.pretraining_count]),
        "held_out_tokens": len(dataset.test_set.utterances.token_indices),
        "fingerprint": dataset.sample.fingerprint,
        "gold_fingerprint": dataset.gold_fingerprint,
        "language": dataset.language,
        "tagset": dataset.tagset,
    }


def _describe_exported_corpus(corpus: Corpus) -> dict[str, Any]:
    language = {"language": corpus.language_directory} if corpus.language_directory else {}
    return {"paths": [CORPUS_FILE], "speakers": "all", **language}


def compare_manifests(recorded: Manifest, plan: ExperimentPlan, path: Path) -> list[Note]:
    """Return a note if `plan`, built from the scenario in `recorded`, may give other numbers."""
    recorded_version = recorded.get("versions", {}).get("learnersim")
    is_same_code = recorded["format"] == FORMAT and recorded_version == version("learnersim")
    is_same_plan = recorded.get("fingerprint") == plan.fingerprint
    if is_same_code and is_same_plan:
        return []
    current = build_manifest(plan)
    differences = [*_compare_children(recorded, current), *_compare_models(recorded, current)]
    if recorded["format"] == 1:
        speech = "" if any(_compare_children(recorded, current)) else "the speech is the same; "
        differences.append(
            f"{speech}it is a format 1 run (learnersim {recorded_version}), whose gold tags and named files "
            "cannot be compared, and models have changed since (see the changelog)"
        )
    elif not is_same_code:
        differences.append(f"it was written by learnersim {recorded_version}, not {version('learnersim')}")
    causes = (
        "; ".join(dict.fromkeys(differences)) or "a named file, a plugin or the child's own speech differs"
    )
    return [Note(f"The numbers may differ from those of {path}: {causes}.")]


def _compare_children(recorded: Manifest, current: Manifest) -> Iterator[str]:
    old, new = recorded.get("children", {}), current["children"]
    if missing := [child for child in old if child not in new]:
        yield f"the corpus no longer has {format_items(missing)}"
    if added := [child for child in new if child not in old]:
        yield f"the corpus now has {format_items(added)}"
    shared = [child for child in old if child in new]
    for key, subject in ("fingerprint", "speech"), ("gold_fingerprint", "gold"), ("language", "language"):
        if changed := [child for child in shared if old[child].get(key, "") not in ("", new[child][key])]:
            yield f"the {subject} of {format_items(changed)} differs"
        shared = [child for child in shared if child not in changed]


def _compare_models(recorded: Manifest, current: Manifest) -> Iterator[str]:
    for condition, old_models in recorded.get("models", {}).items():
        for label, old in old_models.items():
            if (new := current["models"].get(condition, {}).get(label)) is None:
                yield f"{label} is no longer run" + f" for {condition}" * bool(condition)
                continue
            if old.get("code") != new.get("code"):
                yield f"the code of {label} differs"
            for name, value in old["params"].items():
                new_value = new["params"].get(name)
                if value != new_value and str(value) not in recorded.get("files", {}):
                    is_scalar = not isinstance(value, dict | list)
                    yield f"{label}.{name} " + (
                        f"was {value}, and is {new_value}" if is_scalar else "differs"
                    )
