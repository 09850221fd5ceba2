"""The sections of a scenario. docs/scenarios.md explains each."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from learnersim.config.paths import NAME_OR_PATH, PathField, PluginField
from learnersim.core.errors import create_unknown_name_error
from learnersim.core.params import MIN_BUDGET, NoneFromText, Seed
from learnersim.core.specs import MetricSpec, ProbeSpec
from learnersim.core.word_ages import read_word_ages
from learnersim.core.words import normalize_word

MAX_CHECKPOINTS = 1_000


def parse_list(value: Any) -> Any:
    """Accept comma-separated text, or a single item, for a list."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float | MetricSpec | ProbeSpec) or callable(value) else value


def _parse_paths(value: Any) -> Any:
    paths = [value] if isinstance(value, str | Path) else value
    if isinstance(paths, list | tuple) and "" in paths:
        raise ValueError("a path is empty")  # Path("") is the working directory
    return paths


def _parse_speakers(value: Any) -> Any:
    return value if value in ("input", "all", "child") else parse_list(value)


def _parse_age_range(value: Any) -> Any:
    """Accept text such as "18-30", or "18-" for an open end."""
    if not isinstance(value, str):
        return value
    if value.count("-") != 1:
        raise ValueError("expected two ages in months, such as 18-30")
    return [bound.strip() or None for bound in value.split("-")]


def _validate_age_range(bounds: tuple[Any, Any]) -> tuple[Any, Any]:
    if None not in bounds and bounds[0] > bounds[1]:
        raise ValueError("the first age must not be above the second")
    return bounds


def _parse_switch(value: Any) -> Any:
    """A process is false, true (its defaults), or a table of settings."""
    return {"false": None, "none": None, "true": {}}.get(str(value).lower(), value)


def _load_ages(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {normalize_word(str(word)): age for word, age in value.items()}
    return read_word_ages(value) if isinstance(value, str | Path) else value


def _convert_path_to_text(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


Listed = BeforeValidator(parse_list)
Switch = BeforeValidator(_parse_switch)
_ParsedRange, _OrderedRange = BeforeValidator(_parse_age_range), AfterValidator(_validate_age_range)
_CheckpointLimit = Field(min_length=1, max_length=MAX_CHECKPOINTS)
_Sorted = AfterValidator(lambda values: sorted(set(values)))

Count = Annotated[int, Field(ge=1)]
Age = Annotated[float, Field(ge=0, le=2400)]
AgeRange = Annotated[tuple[Age, Age], _ParsedRange, _OrderedRange]
OpenAgeRange = Annotated[tuple[Age | None, Age | None], _ParsedRange, _OrderedRange]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Paths = Annotated[list[Path], BeforeValidator(_parse_paths), PathField(keyword_pattern="")]
NameOrPath = Annotated[str | None, BeforeValidator(_convert_path_to_text), NAME_OR_PATH]
PluginList = Annotated[list[Any], Listed, PluginField()]
Speakers = Annotated[str | list[str], BeforeValidator(_parse_speakers)]


class ConfigSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise create_unknown_name_error("setting", key, cls.model_fields)
        return values

    def _require_exactly_one(self, first: str, second: str) -> Self:
        if (getattr(self, first) is None) == (getattr(self, second) is None):
            raise ValueError(f"give either {first} or {second}")
        return self


class SyntheticConfig(ConfigSection):
    words: Annotated[int, Field(ge=100, le=100_000_000)] = 80_000
    children: Annotated[int, Field(ge=1, le=1_000)] = 1
    seed: Seed = 0


class CorpusConfig(ConfigSection):
    """The arguments of `read_corpus`. Without paths, the corpus is synthetic."""

    paths: Paths = []
    speakers: Speakers = "input"
    ages: Annotated[OpenAgeRange | None, NoneFromText] = None
    child: Annotated[list[str] | None, Listed] = None
    unit: Literal["word", "morpheme"] = "word"
    child_pattern: str | None = None
    child_table: Annotated[Path | None, NoneFromText, PathField()] = None
    language: NameOrPath = None
    age_unit: str | None = None
    synthetic: SyntheticConfig = SyntheticConfig()


class PoolConfig(ConfigSection):
    """The arguments of `pool_children`."""

    words_per_day: Annotated[Annotated[float, Field(gt=0)] | None, NoneFromText] = None
    seed: Seed = 0


class PretrainingConfig(ConfigSection):
    """The corpus of the other children, by default the scenario's, and the most words to take from it."""

    paths: Paths = []
    words: Annotated[Count | None, NoneFromText] = None


class CheckpointConfig(ConfigSection):
    """Checkpoints after these word counts, or at these ages in months."""

    words: Annotated[Annotated[list[Count], _CheckpointLimit, _Sorted] | None, Listed] = None
    ages: Annotated[Annotated[list[Age], _CheckpointLimit, _Sorted] | None, Listed] = None

    @model_validator(mode="after")
    def _validate_alternatives(self) -> Self:
        return self._require_exactly_one("words", "ages")


class HeldOutConfig(ConfigSection):
    share: Annotated[float, Field(gt=0, le=0.9)] = 0.1
    utterances: Count = 2_500
    seed: Seed = 0


class GrowthConfig(ConfigSection):
    """The budget rises in equal steps from `start`, between two ages or over the first `words`."""

    start: Annotated[int, Field(ge=MIN_BUDGET)]
    ages: AgeRange | None = None
    words: Count | None = None
    steps: Annotated[int, Field(ge=1, le=10_000)] = 10

    @model_validator(mode="after")
    def _validate_alternatives(self) -> Self:
        return self._require_exactly_one("ages", "words")


class SleepConfig(ConfigSection):
    """A sleep event between any two recorded ages, or after every `words`."""

    forget: Fraction = 0.0
    consolidate: bool = True
    words: Count | None = None


class ProgressiveConfig(ConfigSection):
    """Progressive validation, on every utterance whose index is a multiple of `interval`."""

    interval: Count = 1


class SeedingConfig(ConfigSection):
    """How many of its seed words a model gets, the fraction with a wrong category, and the age of each."""

    count: Annotated[Count | None, NoneFromText] = None
    wrong: Annotated[float, Field(ge=0, le=1)] = 0.0
    ages: Annotated[dict[str, Age] | None, BeforeValidator(_load_ages), NoneFromText, PathField()] = None


class AttentionConfig(ConfigSection):
    miss: Fraction = 0.0  # of utterances
    mishear: Fraction = 0.0  # of words


class ChangeConfig(ConfigSection):
    """From `age`, or after `words`, the input comes from other speakers or from another corpus."""

    age: Age | None = None
    words: Count | None = None
    paths: Paths = []
    speakers: Speakers | None = None

    @model_validator(mode="after")
    def _validate_alternatives(self) -> Self:
        if not self.paths and self.speakers is None:
            raise ValueError("give the new paths, the new speakers, or both")
        return self._require_exactly_one("age", "words")


class ProbeConfig(BaseModel):
    """A probe and its ages. Any further key is a setting of that probe."""

    model_config = ConfigDict(extra="allow", frozen=True)

    name: Annotated[Any, PluginField()]  # a built-in name, or a plugin
    ages: Annotated[list[Age] | None, Listed] = None  # None: at each batch checkpoint

    @model_validator(mode="before")
    @classmethod
    def _wrap_name(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping | ProbeConfig) else {"name": value}


class DevelopmentConfig(ConfigSection):
    """The processes that act on the learners."""

    seed: Seed = 0
    growth: Annotated[GrowthConfig | None, Switch] = None
    sleep: Annotated[SleepConfig | None, Switch] = None
    seeding: Annotated[SeedingConfig | None, Switch] = None

    def list_age_dependent_settings(self) -> list[str]:
        """Return the settings that require a corpus with ages."""
        requirements = {
            "growth.ages": self.growth and self.growth.ages,
            "sleep without sleep.words": self.sleep and not self.sleep.words,
            "seeding.ages": self.seeding and self.seeding.ages is not None,
        }
        return [name for name, is_set in requirements.items() if is_set]
