"""The models of a run with their parameters: learners, twins, comparison models and baselines."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from learnersim.config.scenario import ALL, AgentConfig, Scenario
from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.languages import Language
from learnersim.core.model import Model
from learnersim.core.params import MIN_BUDGET
from learnersim.core.registry import Kind, ModelSpec, get_model_spec, list_model_specs
from learnersim.core.seed_words import MissingSeedWordsError, localize_params
from learnersim.plugins.factory import resolve_model_spec
from learnersim.plugins.identity import build_identity

_METADATA_FIELDS = ("kind", "source", "supervision", "label", "color", "primary_metrics", "is_plugin")


@dataclass(frozen=True)
class ModelConfig:
    """One model of a run."""

    label: str  # the value of the `model` column
    spec: ModelSpec
    values: dict[str, Any]  # every parameter, validated
    share: float = 1.0  # the fraction of the agent's budget
    twin: str = ""
    baselines: list[str] = field(default_factory=list)
    is_rival: bool = False  # added only as a reference for prediction and word order

    @property
    def budget(self) -> int | None:
        return self.values.get("budget")

    @property
    def seed_words(self) -> dict[str, str]:
        return self.values.get("seed_words") or {}

    def build_model(self, **changes: Any) -> Any:
        """Return an untrained model, with `changes` to its parameters."""
        return self.spec.build_model(self.spec.validate_params(**self.values | changes))

    def create_replication(self, replication: int) -> ModelConfig:
        """Return a copy with the seed of that replication."""
        return replace(self, values=self.values | {"seed": self.values["seed"] + replication})

    def match_category_case(self, gold_names: Collection[str]) -> ModelConfig:
        """Return a copy in which a seed category such as `Noun` has the case of the gold tag `noun`."""
        seed_words = {
            word: name.lower() if name not in gold_names and name.lower() in gold_names else name
            for word, name in self.seed_words.items()
        }
        return replace(self, values=self.values | {"seed_words": seed_words}) if seed_words else self

    def build_identity(self) -> dict[str, Any]:
        """Return, as JSON, everything that determines what this model learns."""
        identity = {"name": self.spec.name, "params": build_identity(self.values), "share": self.share}
        return identity | self.spec.build_code_identity()

    def build_metadata(self) -> dict[str, Any]:
        """Return this model's entry in a manifest."""
        metadata = {name: getattr(self.spec, name) for name in _METADATA_FIELDS} | {
            "own": self.spec.is_original
        }
        roles = {"twin": self.twin, "baselines": self.baselines, "is_rival": self.is_rival}
        return self.build_identity() | metadata | roles


def resolve_agent_models(settings: AgentConfig, language: Language = "") -> list[ModelConfig]:
    """Return an agent's learners, with the default seed words of `language`."""
    learners = _resolve_learners(settings)
    _validate_params_are_used(settings, learners)
    return [_localize_learner(learner, settings, language) for learner in learners]


def resolve_models(
    scenario: Scenario, language: Language = "", skipped: dict[str, str] | None = None
) -> list[ModelConfig]:
    """Return each model of a run once, with the default seed words of `language`.

    A model that has no seed words in that language is omitted, and `skipped` gets the reason under its name.
    The result is empty if only baselines would remain.
    """
    configs = _resolve_localized_models(scenario, "", {})
    if not configs:
        raise LearnersimError("There is no model to run: name a learner, or a batch model to compare.")
    _validate_params_are_used(scenario, configs)
    if not language:
        return configs
    return _resolve_localized_models(scenario, language, {} if skipped is None else skipped)


def resolve_rival(name: str, scenario: Scenario, primary: ModelConfig) -> ModelConfig:
    """Return the built-in model `name`, with its default parameters and the budget of `primary`."""
    spec = get_model_spec(name)
    inherited = {"seed": scenario.seed, "budget": primary.values.get("budget", scenario.budget)}
    values = {key: value for key, value in inherited.items() if key in spec.params.model_fields}
    return ModelConfig(name, spec, dict(spec.validate_params(**values)), primary.share, is_rival=True)


def _resolve_localized_models(
    scenario: Scenario, language: Language, skipped: dict[str, str]
) -> list[ModelConfig]:
    """A twin or a baseline inherits the parameters that it has in common with its primary model."""
    learners: list[ModelConfig] = []
    batch_models: list[ModelConfig] = []

    def add_batch_model(spec: ModelSpec, primary: ModelConfig | None = None) -> str:
        values = _resolve_values(spec, scenario, primary.values if primary else {}, language)
        duplicates = [config for config in batch_models if config.spec.name == spec.name]
        for config in duplicates:
            if config.values == values:
                return config.label
        label = f"{spec.name} ({primary.label})" if duplicates and primary else spec.name
        batch_models.append(ModelConfig(label, spec, values))
        return label

    def add_unless_present(spec: ModelSpec) -> None:
        try:
            if spec.name not in {config.spec.name for config in batch_models}:
                add_batch_model(spec)
        except MissingSeedWordsError as error:
            skipped[spec.name] = str(error)

    for learner in _resolve_learners(scenario):
        try:
            learner = _localize_learner(learner, scenario, language)
        except MissingSeedWordsError as error:
            skipped[learner.label] = str(error)
            continue
        if (twin := learner.spec.twin) and (scenario.twins or twin in scenario.compare):
            learner = replace(learner, twin=add_batch_model(get_model_spec(twin), learner))
        learners.append(learner)
    for spec in _resolve_specs(scenario.compare, "batch"):
        if spec.kind == "online":
            raise LearnersimError(f"{spec.name} is an online learner: list it under learners, not compare.")
        add_unless_present(spec)
    primary_models = learners + [config for config in batch_models if config.spec.kind == "batch"]
    for name in scenario.baselines:
        if (spec := get_model_spec(name)).kind != "baseline":
            raise LearnersimError(f"{name} is not a baseline: list it under learners or compare.")
        inherited_names = set(spec.params.model_fields) - {"seed"}
        for config in primary_models:
            if inherited_names and all(config.values.get(key) for key in inherited_names):
                config.baselines.append(add_batch_model(spec, config))
        add_unless_present(spec)
    if duplicate := _find_duplicate([config.label for config in learners + batch_models]):
        raise LearnersimError(f"Two models of this run are named {duplicate}.")
    return learners + batch_models if primary_models else []


def _resolve_specs(models: list[Any], preferred_kind: Kind) -> list[ModelSpec]:
    if instance := next((model for model in models if isinstance(model, Model)), None):
        raise LearnersimError(
            f"List {instance.name!r} by name, not as a built model; params takes its settings."
        )
    specs = [resolve_model_spec(model, preferred_kind) for model in models]
    for spec in specs:
        if spec.is_plugin and spec.name in (ALL, "child", *list_model_specs()):
            raise LearnersimError(f"{spec.name!r} is a built-in name. Rename the plugin model.")
    checked_names = [spec.name for spec in specs if spec.is_plugin or preferred_kind == "online"]
    if duplicate := _find_duplicate(checked_names):
        raise LearnersimError(
            f"{duplicate} is listed twice. To compare two settings of one model, vary them."
        )
    return specs


def _resolve_learners(settings: AgentConfig) -> list[ModelConfig]:
    specs = _resolve_specs(settings.learners, "online")
    for spec in specs:
        if spec.kind != "online":
            raise LearnersimError(f"{spec.name} is not an online learner: list it under compare.")
    learners = [ModelConfig(spec.name, spec, _resolve_values(spec, settings, {}, "")) for spec in specs]
    learners = learners if settings.shares is None else _divide_budget(learners, settings)
    if growth := settings.growth:
        for learner in learners:
            if learner.budget is None and not learner.spec.is_plugin:
                raise LearnersimError(
                    f"growth needs a budget to grow to, and that of {learner.label} is none."
                )
            if learner.budget is not None and int(growth.start * learner.share) > learner.budget:
                raise LearnersimError(
                    f"growth.start ({growth.start}) is above the budget of {learner.label}."
                )
    return learners


def _localize_learner(learner: ModelConfig, settings: AgentConfig, language: Language) -> ModelConfig:
    """Budgets are divided before this, so a learner's budget is the same in every language."""
    if not language or not learner.seed_words:
        return learner
    seed_words = _resolve_values(learner.spec, settings, {}, language)["seed_words"]
    return replace(learner, values=learner.values | {"seed_words": seed_words})


def _resolve_values(
    spec: ModelSpec, settings: AgentConfig, inherited: Mapping[str, Any], language: Language
) -> dict[str, Any]:
    general = {"seed": settings.seed, "budget": settings.budget, **settings.params.get(ALL, {}), **inherited}
    values = {name: value for name, value in general.items() if name in spec.params.model_fields}
    params = spec.validate_params(**values | settings.params.get(spec.name, {}))
    return dict(localize_params(params, language, spec.name) if language else params)


def _divide_budget(learners: list[ModelConfig], settings: AgentConfig) -> list[ModelConfig]:
    if settings.budget is None:
        return learners
    if any("budget" in values for values in settings.params.values()):
        raise LearnersimError("With shares, the budget is one total: set no budget for a single learner.")
    budgeted_names = [learner.label for learner in learners if learner.budget is not None]
    weights = settings.shares if isinstance(settings.shares, dict) else dict.fromkeys(budgeted_names, 1.0)
    if unknown_names := [name for name in weights if name not in budgeted_names]:
        raise create_unknown_name_error("learner in shares", unknown_names[0], budgeted_names)
    if missing_names := [name for name in budgeted_names if name not in weights]:
        raise LearnersimError(f"shares gives {missing_names[0]} no share of the budget.")
    total_weight, configs = sum(weights.values()), []
    initial_budget = settings.growth.start if settings.growth else settings.budget
    for learner in learners:
        if weight := weights.get(learner.label):
            if initial_budget * weight / total_weight < MIN_BUDGET:
                raise LearnersimError(
                    f"The share of {learner.label} is below the minimum budget, {MIN_BUDGET}."
                )
            budget = int(settings.budget * weight / total_weight)
            learner = replace(
                learner, values=learner.values | {"budget": budget}, share=weight / total_weight
            )
        configs.append(learner)
    return configs


def _validate_params_are_used(settings: AgentConfig, configs: list[ModelConfig]) -> None:
    """A setting that applies to no model would be ignored silently."""
    model_names = {config.spec.name for config in configs}
    if unknown_names := [name for name in settings.params if name not in model_names | {ALL}]:
        raise create_unknown_name_error("model of this run", unknown_names[0], model_names)
    parameters = {name for config in configs for name in config.values}
    if unknown_names := [name for name in settings.params.get(ALL, {}) if name not in parameters]:
        raise create_unknown_name_error(
            "setting or parameter", unknown_names[0], parameters | set(type(settings).model_fields)
        )
    if settings.seeding and not any(config.seed_words for config in configs):
        raise LearnersimError("seeding is set, but no model of this run takes seed words.")


def _find_duplicate(names: list[str]) -> str | None:
    return next((name for name in names if names.count(name) > 1), None)
