"""Parameter types. The same name means the same thing in every model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.languages import ENGLISH, PACKS_DIRECTORY, SEED_WORDS_FILE, SEMANTIC_SEEDS_FILE
from learnersim.core.seed_words import read_seed_words
from learnersim.core.words import normalize_word

DEFAULT_BUDGET = 10_000
MIN_BUDGET = 20
MAX_BUDGET = 50_000_000
MAX_CATEGORIES = 1_000
# `localize_params` replaces these defaults by the file of the same name in the pack of another language.
DEFAULT_SEED_WORDS = PACKS_DIRECTORY / ENGLISH / SEED_WORDS_FILE
SEMANTIC_SEED_WORDS = PACKS_DIRECTORY / ENGLISH / SEMANTIC_SEEDS_FILE


def _parse_none(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip().lower() in ("none", "unlimited") else value


def _load_seed_words(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {normalize_word(str(word)): category for word, category in value.items()}
    return read_seed_words(value) if isinstance(value, str | Path) else value


def list_seed_categories(seed_words: Mapping[str, str]) -> list[str]:
    """Return the category names of a seeded model, in index order."""
    return sorted(set(seed_words.values()))


NoneFromText = BeforeValidator(_parse_none)
OptionalFile = Annotated[Path | None, NoneFromText]
Budget = Annotated[
    Annotated[int, Field(ge=MIN_BUDGET, le=MAX_BUDGET)] | None,
    NoneFromText,
    Field(description="The most traces kept at once; none forgets nothing."),
]
Categories = Annotated[int, Field(ge=1, le=MAX_CATEGORIES, description="The number of categories.")]
Iterations = Annotated[int, Field(ge=0, description="The most passes over the speech.")]
Restarts = Annotated[int, Field(ge=1, description="Starts to try; the best by the model's own fit is kept.")]
Seed = Annotated[int, Field(ge=0, lt=2**63, description="The random seed.")]
SeedWords = Annotated[
    dict[str, str],
    BeforeValidator(_load_seed_words),
    Field(description="Words known in advance: a table with the columns word and category, or a mapping."),
]
Forgetting = Annotated[
    Literal["weakest", "oldest", "decay", "random"],
    Field(description="Which trace goes when memory is full."),
]
SentenceTypeUse = Annotated[
    Literal["none", "transitions", "emissions", "both"],
    Field(description="The tables that are kept per sentence type."),
]


class Params(BaseModel):
    """A model's settings. `learnersim models` shows a subclass's docstring and field descriptions."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True, allow_inf_nan=False)

    seed: Seed = 0


class OptionallySeeded(Params):
    """With `seed_words`, `categories` is unused and set to None, because runs are compared by its value."""

    seed_words: Annotated[SeedWords | None, NoneFromText] = Field(
        None, description="Words known in advance: a table with the columns word and category, or a mapping."
    )
    categories: Annotated[Categories | None, NoneFromText] = Field(
        45, description="The number of categories, if there are no seed words."
    )

    @field_validator("categories")
    @classmethod
    def _validate_categories(cls, categories: int | None, info: ValidationInfo) -> int | None:
        if info.data.get("seed_words"):
            return None
        if categories is None:
            raise ValueError("must be an integer if seed_words is not set")
        return categories


class LearnerParams(Params):
    budget: Budget = DEFAULT_BUDGET
    forgetting: Forgetting = "weakest"


def validate_params[Schema: BaseModel](
    schema: type[Schema], values: Mapping[str, Any], owner: str, context: Any = None
) -> Schema:
    """Validate `values` against `schema`; raise a LearnersimError that names `owner` and the first error."""
    for name in values:
        if name not in schema.model_fields and schema.model_config.get("extra") != "allow":
            raise create_unknown_name_error(f"{owner} parameter", name, schema.model_fields)
    try:
        return schema.model_validate(values, context=context)
    except ValidationError as error:
        first_error = error.errors()[0]
        cause = first_error.get("ctx", {}).get("error")
        if isinstance(cause, LearnersimError):
            raise cause from None
        key_path = ".".join(map(str, (owner, *first_error["loc"])))
        input_text = (
            f" (got {first_error['input']!r})"
            if first_error["loc"] and first_error["type"] != "missing"
            else ""
        )
        raise LearnersimError(f"{key_path}: {cause or first_error['msg']}{input_text}.") from None
