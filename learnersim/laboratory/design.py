"""A validated design: its vocabulary, each condition's strings, and the human results."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from learnersim.core.errors import InputError, LearnersimError, create_unknown_name_error
from learnersim.core.files import DATA, read_text
from learnersim.core.languages import find_language_code
from learnersim.core.params import validate_params
from learnersim.laboratory.expansion import (
    CLASS_NAME,
    RoleString,
    expand_templates,
    list_roles,
    validate_word,
)
from learnersim.laboratory.schema import (
    ConditionConfig,
    ContrastConfig,
    DesignConfig,
    FindingConfig,
    PhaseConfig,
    ProcedureConfig,
    WordClassConfig,
)

DESIGNS_DIRECTORY = DATA / "experiments"
MAX_GENERATED_WORDS = 200  # the number of distinct endings


@dataclass(frozen=True)
class Phase:
    """`exposure` sentences, drawn from `strings` in shuffled passes."""

    strings: list[RoleString]
    exposure: int


@dataclass(frozen=True)
class Condition:
    background: Phase
    familiarization: Phase
    targets: list[RoleString]
    foils: list[RoleString]
    rotations: list[dict[str, str]]  # per counterbalanced list: the role whose word each role takes
    language: str


@dataclass(frozen=True)
class Design:
    """An experiment. `load_design` returns one."""

    name: str
    title: str
    description: str
    text: str  # the content of the file
    vocabulary: dict[str, WordClassConfig]
    conditions: dict[str, Condition]
    contrasts: dict[str, ContrastConfig]
    findings: dict[str, FindingConfig]  # of each condition, then each contrast


def list_designs() -> list[str]:
    """List the names of the built-in designs.

    Returns
    -------
    list of str

    Examples
    --------
    >>> "gomez-2002" in list_designs()
    True
    """
    return sorted(path.stem for path in DESIGNS_DIRECTORY.glob("*.toml"))


def load_design(source: str | Path) -> Design:
    """Read, validate and expand a design.

    Parameters
    ----------
    source : str or Path
        A built-in name, or a TOML file.

    Returns
    -------
    Design

    Examples
    --------
    >>> len(load_design("gomez-2002").conditions["24 middle words"].familiarization.strings)
    72
    """
    path = DESIGNS_DIRECTORY / f"{source}.toml" if source in list_designs() else Path(source).expanduser()
    if not path.exists() and not path.suffix and len(path.parts) < 2:
        raise create_unknown_name_error("experiment", str(source), list_designs())
    text = read_text(path)
    try:
        return _build_design(path.stem, text, validate_params(DesignConfig, tomllib.loads(text), "design"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(path, f"this is not valid TOML: {error}") from error
    except LearnersimError as error:
        raise InputError(path, str(error).removeprefix("design.")) from error


def validate_language(language: str) -> str:
    """Return the ISO 639-3 code of a code or a language name; "" stays ""."""
    if language and not find_language_code(language):
        raise LearnersimError(f"Unknown language {language!r}; expected an ISO 639 code such as 'fra'.")
    return language and find_language_code(language)


@contextmanager
def _prefix_errors(key: str) -> Iterator[None]:
    try:
        yield
    except LearnersimError as error:
        raise LearnersimError(f"{key}: {error}") from None


def _build_design(name: str, text: str, config: DesignConfig) -> Design:
    vocabulary = _validate_vocabulary(config.vocabulary)
    config = config.model_copy(update={"vocabulary": vocabulary})
    sizes = {key: word_class.count or len(word_class.words or ()) for key, word_class in vocabulary.items()}
    conditions = {key: _build_condition(config, key, sizes) for key in config.conditions}
    for key, contrast in config.contrasts.items():
        with _prefix_errors(f"contrasts.{key}"):
            if key in conditions:
                raise LearnersimError("a condition has the same name.")
            for operand in contrast.conditions:
                if operand not in conditions:
                    raise create_unknown_name_error("condition", operand, conditions)
    findings: dict[str, FindingConfig] = {**config.conditions, **config.contrasts}
    for key, finding in findings.items():
        _validate_finding(f"{'conditions' if key in conditions else 'contrasts'}.{key}", finding, findings)
    return Design(
        name,
        config.title or name,
        config.description,
        text,
        vocabulary,
        conditions,
        config.contrasts,
        findings,
    )


def _validate_vocabulary(vocabulary: Mapping[str, WordClassConfig]) -> dict[str, WordClassConfig]:
    """Return `vocabulary` with its listed words normalized."""
    normalized: dict[str, WordClassConfig] = {}
    listed_words: set[str] = set()
    for name, word_class in vocabulary.items():
        with _prefix_errors(f"vocabulary.{name}"):
            if not CLASS_NAME.fullmatch(name):
                raise LearnersimError("a class name has only the letters A to Z, and starts with a capital.")
            if bool(word_class.count) == bool(word_class.words) or (word_class.words and word_class.marker):
                raise LearnersimError("set either count, with an optional marker, or words.")
            words = list(map(validate_word, word_class.words or ()))
            for word in words:
                if word in listed_words:
                    raise LearnersimError(f"the word {word!r} is listed twice.")
                listed_words.add(word)
        normalized[name] = word_class.model_copy(update={"words": words})
    if (count := sum(word_class.count or 0 for word_class in vocabulary.values())) > MAX_GENERATED_WORDS:
        raise LearnersimError(f"vocabulary: {count:,} generated words; the limit is {MAX_GENERATED_WORDS}.")
    return normalized


def _validate_finding(key: str, finding: FindingConfig, findings: Mapping[str, FindingConfig]) -> None:
    if finding.human and not finding.source.strip():
        raise LearnersimError(f"{key}.source: required if human is set; name a study or your hypothesis.")
    directed_names = [name for name, other in findings.items() if other.human in ("positive", "negative")]
    if finding.human == "no effect" and finding.reference not in directed_names:
        raise LearnersimError(
            f'{key}.reference: human = "no effect" requires a directed effect, which sets '
            f"the equivalence bound (got {finding.reference!r}; expected one of {directed_names})."
        )
    if finding.human != "no effect" and finding.reference:
        raise LearnersimError(f'{key}.reference: applies only if human = "no effect".')


def _build_condition(design: DesignConfig, name: str, class_sizes: Mapping[str, int]) -> Condition:
    stated = design.conditions[name]
    inherited_keys = design.model_fields_set & (set(ProcedureConfig.model_fields) - stated.model_fields_set)
    config: ConditionConfig = stated.model_copy(update={key: getattr(design, key) for key in inherited_keys})

    classes_by_word = {word: key for key, item in design.vocabulary.items() for word in item.words or ()}

    def get_key_path(key: str) -> str:
        return key if key.partition(".")[0] in inherited_keys else f"conditions.{name}.{key}"

    def expand_key(key: str, templates: list[str]) -> list[RoleString]:
        with _prefix_errors(get_key_path(key)):
            if not templates:
                raise LearnersimError("expected at least 1 template.")
            strings = expand_templates(templates, class_sizes)
            # Such a literal would bypass the assignment of words to roles.
            if words := classes_by_word.keys() & chain.from_iterable(strings):
                raise LearnersimError(
                    f"{min(words)!r} is a member of {classes_by_word[min(words)]}, whose words are shuffled "
                    "for each participant; use the class, or remove the word from it."
                )
            return strings

    def build_phase(prefix: str, phase: PhaseConfig) -> Phase:
        strings = expand_key(f"{prefix}grammar", phase.grammar)
        withheld = set(expand_key(f"{prefix}withheld", phase.withheld) if phase.withheld else ())
        with _prefix_errors(get_key_path(f"{prefix}withheld")):
            if absent := withheld.difference(strings):
                raise LearnersimError(f"{' '.join(min(absent))!r} is not a string of the grammar.")
            if not (strings := [string for string in strings if string not in withheld]):
                raise LearnersimError("every string of the grammar is withheld.")
        return Phase(strings, phase.exposure or len(strings))

    background = build_phase("background.", config.background) if config.background else Phase([], 0)
    familiarization = build_phase("", config)
    targets, foils = expand_key("targets", config.targets), expand_key("foils", config.foils)
    if shared := set(targets).intersection(foils):
        raise LearnersimError(f"{get_key_path('foils')}: {' '.join(min(shared))!r} is also a target.")
    with _prefix_errors(get_key_path("counterbalance")):
        rotations = _build_rotations(config.counterbalance, class_sizes)
    with _prefix_errors(get_key_path("language")):
        language = validate_language(config.language)
    return Condition(background, familiarization, targets, foils, rotations, language)


def _build_rotations(groups: list[list[str]], class_sizes: Mapping[str, int]) -> list[dict[str, str]]:
    """In list k, each item of a group takes the words of the item k positions after it."""
    list_count = len(groups[0]) if groups else 1
    rotations: list[dict[str, str]] = [{} for _ in range(list_count)]
    for group in groups:
        roles = [list_roles(item, class_sizes) for item in group]
        if len(group) < 2 or len(group) != list_count or len(set(map(len, roles))) != 1:
            raise LearnersimError(
                f"{group} is invalid: all groups need the same number of items, at least 2, and the items "
                "of a group the same number of words."
            )
        for cycle in zip(*roles, strict=True):
            for index, role in enumerate(cycle):
                if role in rotations[0]:
                    raise LearnersimError(f"{role} is listed twice.")
                for shift, rotation in enumerate(rotations):
                    rotation[role] = cycle[(index + shift) % list_count]
    return rotations
