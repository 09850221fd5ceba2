"""Reading a scenario from a TOML file, a script or a manifest, and writing it for a manifest."""

import re
import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from learnersim.config.paths import PathMapper
from learnersim.config.scenario import Scenario, map_setting_paths
from learnersim.config.schema import ConfigSection, ProbeConfig
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.files import read_text
from learnersim.core.params import validate_params
from learnersim.core.specs import MetricSpec, ProbeSpec
from learnersim.plugins.identity import convert_to_json
from learnersim.plugins.loader import execute_file, get_address
from learnersim.storage.manifest import MANIFEST, read_recorded_scenario


def load_scenario(path: str | Path) -> Scenario:
    """Read a scenario. Relative paths in it are resolved against the file's directory.

    Parameters
    ----------
    path : str or Path
        A TOML file, a script that sets the variable `scenario`, or a run's manifest or directory.

    Returns
    -------
    Scenario

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     _ = Path(directory, "small.toml").write_text("budget = 500")
    ...     load_scenario(Path(directory, "small.toml")).budget
    500
    """
    path = get_scenario_path(path)
    values = _READERS.get(path.suffix.lower(), _read_toml)(path)
    if not values:
        raise InputError(path, "the scenario is empty")
    if not isinstance(values, Mapping):
        raise InputError(path, f"the scenario is damaged: expected a table, not {type(values).__name__}")
    try:
        return _validate_scenario(values, partial(_resolve_path, path.absolute().parent))
    except InputError:
        raise
    except LearnersimError as error:
        raise InputError(path, str(error)) from error


def get_scenario_path(path: str | Path) -> Path:
    """Return the manifest of a run directory, or else `path`."""
    return Path(path) / MANIFEST if Path(path).is_dir() else Path(path)


def map_scenario_paths(scenario: Scenario, map_path: PathMapper) -> Scenario:
    """Return a copy of `scenario` with `map_path` applied to every path in it."""
    return _validate_scenario(_convert_sections(scenario.get_explicit_values()), map_path)


def resolve_scenario_paths(scenario: Scenario) -> Scenario:
    """Return a copy with absolute paths, as in a manifest, so that a rerun has the same fingerprint."""
    resolved = map_scenario_paths(scenario, partial(_resolve_path, Path.cwd()))
    # Messages about a corpus use its path as the user wrote it.
    corpus = resolved.corpus.model_copy(update={"paths": scenario.corpus.paths})
    return resolved.model_copy(update={"corpus": corpus})


def describe_scenario(scenario: Scenario) -> dict[str, Any]:
    """Return every setting as JSON with absolute paths, in the form that `load_scenario` reads."""
    values = map_setting_paths(_convert_sections(scenario), partial(_resolve_path, Path.cwd()))
    return convert_to_json(_replace_specs(values))


def _validate_scenario(values: Mapping[str, Any], map_path: PathMapper) -> Scenario:
    return validate_params(Scenario, values, "scenario", context={"map_path": map_path})


def _resolve_path(directory: Path, path: Path) -> Path:
    return directory / path.expanduser()


def _convert_sections(value: Any) -> Any:
    """Return sections as dicts. Unlike `model_dump`, this leaves plugins and their parameters unchanged."""
    if isinstance(value, ConfigSection | ProbeConfig) or type(value) is dict:
        return {name: _convert_sections(item) for name, item in dict(value).items()}
    return list(map(_convert_sections, value)) if type(value) is list else value


def _replace_specs(value: Any) -> Any:
    """Return each spec and each callable dataclass as its address; JSON would list its fields."""
    if isinstance(value, MetricSpec | ProbeSpec) or callable(value):
        return get_address(value)
    if type(value) is dict:
        return {name: _replace_specs(item) for name, item in value.items()}
    return list(map(_replace_specs, value)) if type(value) is list else value


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text := read_text(path))
    except tomllib.TOMLDecodeError as error:
        hint = "; write a path with / or in single quotes" if re.search(r'"[^"\n]*\\', text) else ""
        raise InputError(path, f"this is not valid TOML: {error}{hint}") from error


def _read_script(path: Path) -> dict[str, Any]:
    scenario = getattr(execute_file(path), "scenario", None)
    if not isinstance(scenario, Scenario | Mapping):
        raise InputError(path, "a scenario script must set `scenario = learnersim.scenario(...)`")
    return _convert_sections(scenario if isinstance(scenario, Scenario) else dict(scenario))


_READERS = {".py": _read_script, ".json": read_recorded_scenario}
