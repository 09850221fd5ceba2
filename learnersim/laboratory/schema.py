"""The keys of a design file.

A class of `vocabulary` is a number of generated words, or a list of your own. Both are shuffled among the
class's members for each seed. `{ count = 6, marker = "feminine" }` gives the generated words of that marker
the same last two letters; all others have their own.

- `X`, `X2`, `X1-3`: Each member of a class, one member, or a range. A class name starts with a capital.
- `the`: That word, in lower case. It is never reassigned.
- `X1|Y`: Each alternative.
- `(Q)`: With and without this slot.
- `?`, `!`: At the end: the terminator, by default a full stop.

A template produces every combination of its slots. A string that two templates produce is heard twice as
often.

- `grammar`, `withheld`: The familiarisation's templates, and the strings to remove from them.
- `exposure`: The number of sentences heard, in shuffled passes over the strings. By default one pass.
- `targets`, `foils`: The test items. Give both the same lengths and word frequencies, or those will cause
  an effect.
- `counterbalance`: Groups of members or classes whose words rotate between lists. Groups of three give
  three lists.
- `background`: A table with its own `grammar`, `withheld` and `exposure`, which is heard first, by the
  controls too.
- `language`: Learners that have not heard this language cannot do the task.
- `human`, `source`: `"positive"`, `"negative"` or `"no effect"`, and who found or predicts it. Without
  `human`, the effect is unscored.
- `reference`: For `"no effect"`: the directed effect that sets the equivalence bound.

The keys down to `language` can be set at the top of the file, before any table, and a condition overrides
them. A contrast is the first of its `conditions` minus the second, paired by seed, and takes the last three
keys. `title` and `description` appear in the report.

The limits are 200 generated words, 200 words in a class, 40 words in a template, 10,000 strings for one
key, an exposure of 100,000 sentences, 100 conditions and 100 contrasts. An error names the file, the key
and the cause.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

MAX_CLASS_SIZE = 200
MAX_CONDITIONS = 100
MAX_EXPOSURE = 100_000

type Direction = Literal["positive", "negative", "no effect"]

Templates = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Exposure = Annotated[int, Field(ge=1, le=MAX_EXPOSURE)]


class DesignSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class WordClassConfig(DesignSection):
    count: Annotated[int, Field(ge=1, le=MAX_CLASS_SIZE)] | None = None
    marker: str = ""
    words: Annotated[list[str], Field(min_length=1, max_length=MAX_CLASS_SIZE)] | None = None


def _wrap_word_class(value: Any) -> Any:
    return value if isinstance(value, dict) else {"words" if isinstance(value, list) else "count": value}


class PhaseConfig(DesignSection):
    grammar: Templates = []
    withheld: Templates = []
    exposure: Exposure | None = None


class ProcedureConfig(PhaseConfig):
    """The keys that a condition inherits from the top level of the file."""

    background: PhaseConfig | None = None
    targets: Templates = []
    foils: Templates = []
    counterbalance: list[list[str]] = []
    language: str = ""


class FindingConfig(DesignSection):
    """The human result. An effect without `human` is not scored."""

    human: Direction | None = None
    source: str = ""
    reference: str = ""


class ConditionConfig(ProcedureConfig, FindingConfig):
    pass


class ContrastConfig(FindingConfig):
    conditions: Annotated[list[str], Field(min_length=2, max_length=2)]


class DesignConfig(ProcedureConfig):
    title: str = ""
    description: str = ""
    vocabulary: dict[str, Annotated[WordClassConfig, BeforeValidator(_wrap_word_class)]] = {}
    conditions: Annotated[dict[str, ConditionConfig], Field(min_length=1, max_length=MAX_CONDITIONS)]
    contrasts: Annotated[dict[str, ContrastConfig], Field(max_length=MAX_CONDITIONS)] = {}
