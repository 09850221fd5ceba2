"""Arguments and options that several commands share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from learnersim.core.errors import LearnersimError
lazy from learnersim.corpus.reading import is_corpus_input

CorpusPaths = Annotated[
    list[str],
    Argument(metavar="CORPUS...", help="Files, directories or zips of CHAT, CoNLL-U, tables, trees or text."),
]
Speakers = Annotated[
    str | None,
    Option(
        metavar="WHO", help="input (the default: all but the target child), all, child, or roles and codes."
    ),
]
Ages = Annotated[str | None, Option(metavar="FROM-TO", help="Keep these ages in months, such as 18-30.")]
Child = Annotated[str | None, Option(metavar="NAMES", help="Keep these children.")]
Unit = Annotated[str | None, Option(metavar="word|morpheme", help="Morphemes come from the %mor tier.")]
ChildPattern = Annotated[
    str | None, Option(metavar="REGEX", help="Identify each file's child by this match on its relative path.")
]
ChildTable = Annotated[Path | None, Option(metavar="FILE", help="A table with the columns path and child.")]
Language = Annotated[
    str | None, Option(metavar="CODE|DIR", help="A language code, such as fra, or a language pack directory.")
]
AgeUnit = Annotated[str | None, Option(metavar="days|months", help="The unit of a childes-db table's ages.")]
Tags = Annotated[
    str | None, Option(metavar="SCHEME", help="The gold tags: twelve, seven, mintz, upos, raw or a file.")
]
Budget = Annotated[
    str | None, Option(metavar="N", help="The traces that a learner may keep (10000 by default), or none.")
]
Seed = Annotated[int | None, Option(metavar="N", help="The random seed (0 by default).")]
SeedWords = Annotated[Path | None, Option(metavar="FILE", help="A table with the columns word and category.")]
OutFile = Annotated[Path, Option("--out", metavar="FILE", help="The file to write.")]
Parameters = Annotated[
    list[str] | None, Option("--set", metavar="PARAM=VALUE", help="Set a parameter. May be repeated.")
]


def parse_assignments(arguments: list[str] | None, option: str) -> dict[str, str]:
    """Parse the NAME=VALUE `arguments` of a repeated `option`."""
    values: dict[str, str] = {}
    for argument in arguments or ():
        name, separator, value = (part.strip() for part in argument.partition("="))
        if not name or not separator:
            raise LearnersimError(f"{option} takes NAME=VALUE, not {argument!r}.")
        if name in values:
            raise LearnersimError(f"{option} names {name} twice.")
        values[name] = value
    return values


def collect_model_values(model_name: str, parameters: list[str] | None, **options: Any) -> dict[str, Any]:
    """Merge `options` with the --set `parameters`, whose names may have the prefix `model_name`."""
    assignments = parse_assignments(parameters, "--set").items()
    return drop_unset(**options) | {name.removeprefix(f"{model_name}."): value for name, value in assignments}


def drop_unset(**options: Any) -> dict[str, Any]:
    """Return the options that are not None."""
    return {name: value for name, value in options.items() if value is not None}


def validate_output_path(
    output_path: Path, corpus_paths: Sequence[str], other_inputs: Sequence[str] = ()
) -> None:
    """Raise an error if `output_path` cannot be written, or would replace or become an input."""
    if output_path.is_dir():
        raise LearnersimError(f"{output_path} is a directory. --out takes the name of a file.")
    directory = next((parent for parent in output_path.parents if parent.exists()), output_path.parent)
    if directory.is_file() or not os.access(directory, os.W_OK):
        reason = "a file" if directory.is_file() else "read-only"
        raise LearnersimError(f"{output_path} cannot be written, because {directory} is {reason}.")
    if output_path.suffix.lower() in (".cha", ".conllu", ".zip"):  # as when a wildcard follows --out
        raise LearnersimError(f"{output_path} is named like a corpus. Choose another file for --out.")
    if any(path and is_corpus_input(Path(path).expanduser(), output_path) for path in corpus_paths):
        state = "is an input of this command" if output_path.exists() else "would become part of the corpus"
        raise LearnersimError(f"{output_path} {state}. Choose a file outside the corpus for --out.")
    if not output_path.exists():
        return
    if any(Path(path).exists() and output_path.samefile(path) for path in other_inputs):
        raise LearnersimError(f"{output_path} is an input of this command. Choose another file for --out.")
    if os.path.samestat(output_path.stat(), os.fstat(1)):
        raise LearnersimError(f"{output_path} is the standard output. --out takes the name of a file.")
