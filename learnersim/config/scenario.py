"""A complete description of an experiment, and the conditions that it varies.

An unknown key or name is an error that gives the nearest valid one. A setting stated on the command line is
no longer varied. `title` is the report's heading and the name of the default directory. A Python script
that sets the variable `scenario` also works with `--scenario`. Write a language pack in the scenario's
directory as `./pack`. A corpus in memory is used as it is, so a scenario that filters the corpus or varies
its unit needs a path.

Models are compared on equal terms:

- The held-out sample is the same for every model and replication.
- A batch model is fitted afresh on exactly the speech that the learners have heard by that checkpoint.
- A twin or a baseline takes every parameter that it shares with its learner, unless you set its own. Where
  two learners differ, each gets a copy, labelled like `seeds-only (semantic)`.
- Seed words that you do not set come from the child's language pack. Without a pack, a model that needs
  them is skipped for that child, with a note.

Of n checkpoints, checkpoint i comes after (i/n)² of the words. The batch checkpoints are evenly chosen from
them, and include the last. `--compare none` turns the twins off. A model runs once for all the conditions
that do not affect it.

A user's process is a generator function of the agent. It yields `agent.at(age=...)`, `agent.at(words=...)`
or any event of the SimPy environment `agent.clock`. Batch models do not hear what it adds. After loading a
snapshot, pass processes to each call, as `agent.hear_all(corpus, [process])`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from learnersim.config.overrides import assign_value, flatten_tables, label_values
from learnersim.config.paths import PathField, PathMapper, PluginField, map_parameter_paths, map_section_paths
from learnersim.config.schema import (
    MAX_CHECKPOINTS,
    AttentionConfig,
    ChangeConfig,
    CheckpointConfig,
    ConfigSection,
    CorpusConfig,
    DevelopmentConfig,
    HeldOutConfig,
    Listed,
    NameOrPath,
    PluginList,
    PoolConfig,
    PretrainingConfig,
    ProbeConfig,
    ProgressiveConfig,
    Switch,
    parse_list,
)
from learnersim.core.errors import LearnersimError
from learnersim.core.params import DEFAULT_BUDGET, Budget, NoneFromText, validate_params
from learnersim.core.registry import list_model_specs
from learnersim.evaluate.probe_specs import PROBES

MAX_CONDITIONS = 10_000
ALL = "all"  # in `params`: every model that has the parameter
# A bare list of checkpoints is ages or word counts if its largest value makes the other reading implausible.
MAX_BARE_AGE, MIN_BARE_WORDS = 72, 500
Values = Annotated[list[Any], Listed, Field(min_length=1)]
CheckpointCount = Annotated[int, Field(ge=1, le=MAX_CHECKPOINTS)]
_INVARIANT_KEYS = ("seed", "replications", "vary", "title", "predictions")


def _wrap_corpus_paths(value: Any) -> Any:
    return {"paths": value} if isinstance(value, str | Path | list | tuple) else value


class AgentConfig(DevelopmentConfig):
    """An agent's learners and their development. A learner is a name, "file.py:Class" or a class."""

    learners: PluginList = ["frames", "hmm", "bootstrap", "semantic"]
    budget: Budget = DEFAULT_BUDGET
    shares: Annotated[Literal["equal"] | dict[str, Annotated[float, Field(gt=0)]] | None, NoneFromText] = None
    params: dict[str, dict[str, Any]] = {}

    def get_development_config(self) -> DevelopmentConfig:
        return DevelopmentConfig(**{name: getattr(self, name) for name in DevelopmentConfig.model_fields})


class InputConfig(ConfigSection):
    """The settings that determine a child's training data, test data and checkpoints."""

    corpus: Annotated[CorpusConfig, BeforeValidator(_wrap_corpus_paths), PathField("")] = CorpusConfig()
    tags: NameOrPath = None
    checkpoints: int | CheckpointConfig = 24
    held_out: HeldOutConfig = HeldOutConfig()
    shuffle: bool = False
    attention: AttentionConfig = AttentionConfig()
    changes: list[ChangeConfig] = []
    pool: Annotated[PoolConfig | None, Switch] = None
    pretraining: Annotated[PretrainingConfig | None, Switch] = None


class Scenario(InputConfig, AgentConfig):
    """An immutable experiment description. `create_scenario` and `load_scenario` return one."""

    title: str = ""
    twins: bool = True
    controls: bool = True
    compare: PluginList = []
    baselines: Annotated[list[str], Listed] = ["chance", "commonest", "seeds-only"]
    rivals: Annotated[list[Literal["ngram", "online-ngram", "cbl"]] | None, Listed] = None
    metrics: PluginList = []
    progressive: Annotated[ProgressiveConfig | None, Switch] = None
    batch_checkpoints: CheckpointCount = 4
    probes: Annotated[list[ProbeConfig], Listed, PluginField()] = []
    processes: PluginList = []
    replications: Annotated[int, Field(ge=1, le=10_000)] = 1
    vary: Annotated[dict[str, Values], BeforeValidator(flatten_tables)] = {}
    predictions: bool = False

    @model_validator(mode="before")
    @classmethod
    def _resolve_paths(cls, values: Any, info: ValidationInfo) -> Any:
        """Apply the validation context's `map_path` before any validator reads a file."""
        return map_setting_paths(values, info.context["map_path"]) if info.context else values

    @field_validator("checkpoints", mode="before")
    @classmethod
    def _parse_checkpoints(cls, value: Any) -> Any:
        if isinstance(value, list | tuple | range | np.ndarray) or (isinstance(value, str) and "," in value):
            items = TypeAdapter(Annotated[list[float], Listed, Field(min_length=1)]).validate_python(value)
            if MAX_BARE_AGE < max(items) < MIN_BARE_WORDS:
                raise ValueError(
                    "the unit of this list is ambiguous; set checkpoints.words or checkpoints.ages"
                )
            value = {"ages" if max(items) <= MAX_BARE_AGE else "words": items}
        # Validating against the union would report the error of the wrong alternative.
        if isinstance(value, Mapping | CheckpointConfig):
            return CheckpointConfig.model_validate(value)
        return TypeAdapter(CheckpointCount).validate_python(value)

    def get_explicit_values(self) -> dict[str, Any]:
        """Return the settings that were stated, as opposed to defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def update_values(self, settings: Mapping[str, Any]) -> Scenario:
        """Return a copy with `settings`: each a key, `section.key`, `model.parameter` or a parameter."""
        values = self.get_explicit_values()
        for name, value in settings.items():
            values = assign_value(values, _get_key_path(name), value, name)
        return validate_params(Scenario, values, "scenario")

    def apply_overrides(self, settings: Mapping[str, Any]) -> Scenario:
        """As `update_values`, but also drop the varied and per-model values that `settings` supersede."""
        new_vary = validate_params(Scenario, {"vary": settings.get("vary", {})}, "scenario").vary
        names = [*settings, *new_vary]
        key_paths, general_names = list(map(_get_key_path, names)), set(map(get_general_parameter, names))

        def is_superseded(name: str) -> bool:
            key_path = _get_key_path(name)
            if key_path[0] == "checkpoints":
                return any(path[0] == "checkpoints" for path in key_paths)
            return key_path in key_paths or (key_path[0] == "params" and key_path[-1] in general_names)

        params = {
            model: {name: value for name, value in values.items() if name not in general_names}
            for model, values in self.params.items()
        }
        vary = {name: values for name, values in self.vary.items() if not is_superseded(name)}
        return self.update_values({"params": params, **settings, "vary": vary | new_vary})

    def list_conditions(self) -> list[Condition]:
        """Return every combination of the varied values."""
        if invariant_keys := [name for name in self.vary if name in _INVARIANT_KEYS]:
            hint = " For several seeds, set replications." if invariant_keys[0] == "seed" else ""
            raise LearnersimError(f"{invariant_keys[0]} cannot be varied.{hint}")
        if (count := prod(map(len, self.vary.values()))) > MAX_CONDITIONS:
            raise LearnersimError(f"vary gives {count:,} conditions; the limit is {MAX_CONDITIONS:,}.")
        choices = [label_values(name, values).items() for name, values in self.vary.items()]
        return [
            Condition(
                {name: label for name, (label, _) in zip(self.vary, choice, strict=True)},
                self.update_values({name: value for name, (_, value) in zip(self.vary, choice, strict=True)}),
            )
            for choice in product(*choices)
        ]


@dataclass(frozen=True)
class Condition:
    """One combination of varied values: the label of each, and the scenario that has them."""

    values: dict[str, str]
    scenario: Scenario

    @property
    def label(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.values.items())


def create_scenario(**settings: Any) -> Scenario:
    """Create a validated scenario.

    Parameters
    ----------
    **settings
        The keys of a scenario file.

    Returns
    -------
    Scenario

    Examples
    --------
    >>> create_scenario(learners=["frames"], checkpoints={"words": [5000, 1000]}).checkpoints.words
    [1000, 5000]
    """
    return validate_params(Scenario, settings, "scenario")


def get_general_parameter(name: str) -> str | None:
    """Return the parameter that the setting `name` gives to every model, or None if it sets none."""
    key_path = _get_key_path(name)
    return key_path[-1] if key_path[:-1] == ["params", ALL] or key_path in (["budget"], ["seed"]) else None


def map_setting_paths(settings: Mapping[str, Any], map_path: PathMapper) -> dict[str, Any]:
    """Return unvalidated scenario settings with `map_path` applied to every path in them."""
    values = map_section_paths(Scenario, settings, map_path)
    if isinstance(params := values.get("params"), Mapping):
        values["params"] = {
            model: map_parameter_paths(_list_model_schemas(model), model_values, map_path)
            for model, model_values in params.items()
        }
    if isinstance(probes := values.get("probes"), list):
        values["probes"] = [map_parameter_paths(_list_probe_schemas(p), p, map_path) for p in probes]
    if isinstance(vary := flatten_tables(values.get("vary")), Mapping):
        values["vary"] = {
            name: [_map_varied_value(name, value, map_path) for value in parse_list(items)]
            if isinstance(items, list | tuple | str)
            else items
            for name, items in vary.items()
        }
    return values


def _map_varied_value(name: str, value: Any, map_path: PathMapper) -> Any:
    key_path = _get_key_path(name)
    for key in reversed(key_path):
        value = [value] if key.isdecimal() else {key: value}
    value = map_setting_paths(value, map_path)
    for key in key_path:
        value = value[0] if key.isdecimal() else value[key]
    return value


def _list_model_schemas(model: str) -> list[Any]:
    return [spec.params for name, spec in list_model_specs().items() if model in (name, ALL)]


def _list_probe_schemas(probe: Any) -> list[Any]:
    """A varied setting, such as `probes.0.stimuli`, comes without its probe's name."""
    names = [probe["name"]] if isinstance(probe, Mapping) and "name" in probe else list(PROBES)
    return [spec.params for name, spec in PROBES.items() if name in names]


def _get_key_path(name: str) -> list[str]:
    keys = name.split(".")
    if keys[0] in Scenario.model_fields:
        return keys
    if keys[0] in CorpusConfig.model_fields:
        return ["corpus", *keys]
    return ["params", *keys] if len(keys) > 1 else ["params", ALL, name]
