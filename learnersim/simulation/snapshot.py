"""An agent in a file, as arrays and JSON.

A snapshot is a compressed NumPy `.npz` file, read with pickles switched off, so loading one runs no code.
Its array `json` holds UTF-8 JSON, in which `{"$ array": "a0"}` stands for the array `a0`. `predictions.npz`
is packed in the same way.

```text
{"format": 2, "kind": "snapshot", "content": {
  "development": {"seed", "growth", "sleep", "seeding"},
  "life": {"time", "aged", "utterances", "tokens"},
  "learners": [{"name", "params", "share", "state": {name: array}}]}}
```
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from learnersim.config.models import ModelConfig
from learnersim.config.schema import DevelopmentConfig
from learnersim.core.arrays import Array
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.params import validate_params
from learnersim.core.registry import ModelSpec, get_model_spec
from learnersim.plugins.factory import create_plugin_spec
from learnersim.plugins.identity import build_identity, convert_to_json
from learnersim.simulation.clock import AgentProgress
from learnersim.storage.archive import export_fields, import_fields, load_archive, save_archive

_PROGRESS_KEYS = {
    "time": "time",
    "has_ages": "aged",
    "utterance_count": "utterances",
    "token_count": "tokens",
}


@dataclass(frozen=True)
class Snapshot:
    models: list[ModelConfig]
    development: DevelopmentConfig
    progress: AgentProgress
    states: list[dict[str, Array]]


def save_snapshot(path: Path, snapshot: Snapshot) -> None:
    for model in snapshot.models:
        if build_identity(model.values) != convert_to_json(model.values):
            raise LearnersimError(f"{model.label} cannot be saved: one of its parameters is not plain data.")
    learners = zip(snapshot.models, snapshot.states, strict=True)
    content = {
        "development": snapshot.development.model_dump(mode="json"),
        "life": export_fields(snapshot.progress, _PROGRESS_KEYS),
        "learners": [model.build_identity() | {"state": state} for model, state in learners],
    }
    save_archive(path, "snapshot", content)


def load_snapshot(path: Path, plugins: Sequence[Any]) -> Snapshot:
    content = load_archive(path, "snapshot")
    plugin_specs = {spec.name: spec for spec in map(create_plugin_spec, plugins)}
    try:
        return Snapshot(
            [_import_model(path, learner, plugin_specs) for learner in content["learners"]],
            validate_params(DevelopmentConfig, content["development"], "snapshot"),
            AgentProgress(**import_fields(content["life"], _PROGRESS_KEYS)),
            [learner["state"] for learner in content["learners"]],
        )
    except (KeyError, TypeError) as error:
        raise InputError(path, "this snapshot is damaged") from error


def _import_model(path: Path, learner: dict[str, Any], plugin_specs: Mapping[str, ModelSpec]) -> ModelConfig:
    name, is_plugin = learner["name"], "code" in learner
    if is_plugin and name not in plugin_specs:
        raise InputError(path, f"it contains a plugin learner; load it with own=[{name}]")
    spec = plugin_specs[name] if is_plugin else get_model_spec(name)
    return ModelConfig(name, spec, dict(spec.validate_params(**learner["params"])), learner["share"])
