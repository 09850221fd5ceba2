"""Which of several runs are pooled, and which become separate conditions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from learnersim.experiment.run import Run
from learnersim.storage.hashing import compute_fingerprint

# These select the children and the seeds, or do not affect the scores.
_IGNORED_SETTINGS = (
    "title",
    "seed",
    "replications",
    "predictions",
    "corpus.paths",
    "corpus.child",
    "corpus.synthetic.children",
)
_MAX_LABEL_SETTINGS = 2


def format_condition_label(settings: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def format_setting_value(value: Any) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def assign_run_conditions(runs: Mapping[str, Run]) -> dict[str, dict[str, str]]:
    """Return the settings that label each run: none, the few that differ, or else `run` with its name."""
    pools: list[list[str]] = []
    for name, run in runs.items():
        candidates = (pool for pool in pools if all(_can_pool(run, runs[other]) for other in pool))
        if pool := next(candidates, None):
            pool.append(name)
        else:
            pools.append([name])
    if len(pools) == 1:
        return {name: {} for name in runs}
    differences = find_differing_settings([runs[pool[0]] for pool in pools])
    samples = {frozenset().union(*(_get_sample_keys(runs[name]) for name in pool)) for pool in pools}
    use_settings = (
        len(samples) == 1
        and len(differences[0]) <= _MAX_LABEL_SETTINGS
        and len(set(map(format_condition_label, differences))) == len(pools)
        and all(value.replace(".", "").isalnum() for settings in differences for value in settings.values())
        and not any(run.manifest["varied"] for run in runs.values())
    )
    return {
        name: settings if use_settings else {"run": "+".join(pool)}
        for pool, settings in zip(pools, differences, strict=True)
        for name in pool
    }


def find_differing_settings(runs: Sequence[Run]) -> list[dict[str, str]]:
    """Return each run's values of the settings that are not equal in all `runs`."""
    run_settings = [_collect_settings(run) for run in runs]
    names = dict.fromkeys(name for settings in run_settings for name in settings)
    differing = [name for name in names if len({settings.get(name) for settings in run_settings}) > 1]
    return [{name: settings.get(name, "default") for name in differing} for settings in run_settings]


def _can_pool(first: Run, second: Run) -> bool:
    shared_children = first.manifest["children"].keys() & second.manifest["children"].keys()
    mismatches = _get_sample_keys(first) ^ _get_sample_keys(second)
    return shared_children.isdisjoint(child for child, _ in mismatches) and _collect_settings(
        first
    ) == _collect_settings(second)


def _get_sample_keys(run: Run) -> set[tuple[str, str]]:
    return {(series.child, series.sample.fingerprint) for series in run.series}


def _collect_settings(run: Run) -> dict[str, str]:
    manifest = run.manifest
    settings = {
        name: value
        for name, value in _flatten_settings(manifest["scenario"])
        if name not in _IGNORED_SETTINGS
    }
    for label, metadata in next(iter(manifest["models"].values())).items():
        # A source file or seed word file can change while its path stays the same.
        contents = {"code": metadata.get("code"), "seed_words": metadata["params"].get("seed_words")}
        settings |= {
            f"{label}.{name}": compute_fingerprint(str(value)) for name, value in contents.items() if value
        }
    implicit_settings = {
        "synthetic": manifest["corpus"]["synthetic"],
        "corpus.unit": manifest["corpus"]["summary"]["unit"],
        "learnersim": manifest["versions"].get("learnersim"),
    }
    return settings | dict(_flatten_settings(implicit_settings))


def _flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten_settings(value, f"{prefix}{name}.")
        else:
            yield prefix + name, format_setting_value(value)
