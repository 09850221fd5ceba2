"""`read_corpus`, exported as `learnersim.read`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from os import PathLike
from pathlib import Path

lazy import pandas as pd

from learnersim.core.errors import InputError, LearnersimError, create_unknown_name_error
from learnersim.core.languages import resolve_language
from learnersim.corpus.assembly import AgeRange, assemble_corpus
from learnersim.corpus.builder import SPEAKER_GROUPS, CorpusBuilder
from learnersim.corpus.corpus import Corpus
from learnersim.corpus.discovery import InputFile, find_input_files
from learnersim.corpus.identity import ChildOverrides, ChildTable, resolve_children
from learnersim.corpus.identity.overrides import normalize_path
from learnersim.corpus.loading import InputLoader, create_no_utterance_error
from learnersim.corpus.readers import get_skip_reason
from learnersim.corpus.recording import normalize_role
from learnersim.corpus.tags import SUFFIX
from learnersim.storage.hashing import hash_file

UNITS = ("word", "morpheme")
AGE_UNITS = ("days", "months")
_MAX_LISTED_PATHS = 6

type PathName = str | PathLike[str]


def read_corpus(
    paths: PathName | pd.DataFrame | Iterable[PathName | pd.DataFrame],
    *,
    speakers: str | Sequence[str] = "input",
    ages: AgeRange | None = None,
    child: str | Sequence[str] | None = None,
    unit: str = "word",
    child_pattern: str | None = None,
    child_table: ChildTable | None = None,
    language: PathName | None = None,
    age_unit: str | None = None,
) -> Corpus:
    """Read CHAT, CoNLL-U, tables, trees, word/TAG text or plain text.

    Parameters
    ----------
    paths : path, DataFrame or a list of them
        Files, directories or zips. A path may continue into a zip, as in `ud.zip/en_ewt-ud-dev.conllu`.
        A DataFrame is a token table or a childes-db table.
    speakers : str or list of str
        "input" (everyone but the target child), "all", "child", or a list of roles and codes.
    ages : (float, float), optional
        The minimum and maximum age in months, inclusive. None leaves a bound open.
    child : str or list of str, optional
        The names of the children to keep.
    unit : {"word", "morpheme"}
        "morpheme" splits words as the %mor tier does.
    child_pattern : str, optional
        A regular expression whose groups capture the child in each file's relative path.
    child_table : path, DataFrame or mapping, optional
        The child of each listed file or directory. A table has the columns `path` and `child`.
    language : str or path, optional
        An ISO 639 code or a language pack directory. It overrides the language that the files state.
    age_unit : {"days", "months"}, optional
        The unit of `target_child_age` in childes-db tables.

    Returns
    -------
    Corpus

    Raises
    ------
    LearnersimError
        If an option is invalid, a path yields no utterance, or the children are ambiguous.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"utterance": [1, 1, 2], "child": "Ann", "word": ["Good", "dog", "sit"]})
    >>> corpus = read_corpus(table)
    >>> list(corpus.children()), corpus[0].words
    (['Ann'], ('good', 'dog'))
    """
    inputs = _list_inputs(paths)
    validate_unit(unit)
    if age_unit is not None and age_unit not in AGE_UNITS:
        raise create_unknown_name_error("age_unit", str(age_unit), AGE_UNITS)
    if ages is not None and not _is_age_range(ages):
        raise LearnersimError(f"ages must be two numbers of months, such as (18, 30), not {ages!r}.")
    pack_source = (
        resolve_language(language if isinstance(language, str) else Path(language)) if language else ""
    )
    roots = [root for root, _ in inputs]
    overrides = ChildOverrides(_find_base_directory(roots))
    if child_pattern is not None:
        overrides.compile_pattern(child_pattern)
    if child_table is not None:
        overrides.load_table(child_table)

    builder = CorpusBuilder(speakers, unit, age_unit)
    loader = InputLoader(builder)
    for root, table in inputs:
        if table is None:
            loader.load_path(root)
        else:
            loader.load_dataframe(root, table)
    _validate_result(", ".join(map(str, roots[:_MAX_LISTED_PATHS])), builder)
    children = resolve_children(builder.recordings, overrides)
    for line_number, cause in overrides.list_unmatched_rows():
        builder.add_skipped(overrides.table_name, line_number, cause)
    if isinstance(child_table, str | PathLike):
        loader.checksums[overrides.table_name] = hash_file(overrides.table_name)
    stems = [root.resolve().stem for root in roots[:_MAX_LISTED_PATHS]]
    name = ", ".join(stems + ["..."] * (len(roots) > _MAX_LISTED_PATHS))
    corpus = replace(
        assemble_corpus(name, builder, children, ages, child, pack_source), checksums=loader.checksums
    )
    selections = [
        is_selected for speaker, is_selected in builder.speaker_selection.items() if speaker.is_target
    ]
    if all(selections):
        return corpus
    read_child_speech = partial(
        read_corpus,
        [root.absolute() if table is None else table for root, table in inputs],
        speakers="child",
        ages=ages,
        unit=unit,
        child_pattern=child_pattern,
        child_table=child_table,
        language=language,
        age_unit=age_unit,
    )
    return replace(corpus, child_speech_reader=read_child_speech)


def is_corpus_input(root: Path, file: Path) -> bool:
    """Return whether reading `root` includes `file`, or would once `file` is written."""
    root, file = root.resolve(), file.resolve()
    if file in (root, *root.parents):  # a path may continue into a zip
        return True
    if not root.is_dir():
        return False
    paths = {source.path.resolve() for source in find_input_files(root, lambda error: None)}
    suffixes = {path.suffix.lower() for path in paths}
    is_inside = file in paths or root in file.parents
    return is_inside and not get_skip_reason(InputFile(file, file, bytes, is_explicit=False), suffixes)


def validate_unit(unit: str) -> None:
    if unit not in UNITS:
        raise create_unknown_name_error("unit", unit, UNITS)


def _list_inputs(paths: object) -> list[tuple[Path, pd.DataFrame | None]]:
    """Return `(path, None)` for each path, and `(display name, table)` for each DataFrame."""
    is_single = isinstance(paths, str | PathLike) or hasattr(paths, "columns")
    items = list(paths) if isinstance(paths, Iterable) and not is_single else [paths]
    if not items or any(isinstance(item, str) and not item for item in items):
        raise LearnersimError("No corpus was given: expected a file, a directory, a zip or a DataFrame.")
    inputs: list[tuple[Path, pd.DataFrame | None]] = []
    for number, item in enumerate(items, 1):
        if isinstance(item, str | PathLike):
            inputs.append((Path(item).expanduser(), None))
        elif isinstance(item, pd.DataFrame):
            inputs.append((Path("DataFrame" if len(items) == 1 else f"DataFrame-{number}"), item))
        else:
            raise LearnersimError(f"paths must hold paths or pandas DataFrames, not {type(item).__name__}.")
    return inputs


def _find_base_directory(roots: Sequence[Path]) -> Path:
    """Return the deepest directory or zip that contains every input."""
    paths = [normalize_path(root) for root in roots]
    directories = [
        path.parent
        if path.suffix.lower() != ".zip" and (path.is_file() or path.suffix and not path.exists())
        else path
        for path in paths
    ]
    return Path(os.path.commonpath(directories))


def _is_age_range(ages: object) -> bool:
    return isinstance(ages, tuple | list) and len(ages) == 2 and all(isinstance(a, Real | None) for a in ages)


def _validate_result(location: str, builder: CorpusBuilder) -> None:
    """Raise InputError if the options select nothing, or do not apply to the input."""
    speaker_names = {name for speaker in builder.speaker_selection for name in speaker[:2] if name}
    if not any(builder.speaker_selection.values()):
        detail = (
            f"the speakers are {', '.join(sorted(speaker_names))}"
            if speaker_names
            else "it names no speakers"
        )
        requested = ", ".join(sorted(builder.requested_speakers))
        raise InputError(
            location, f"no utterance is left with speakers={requested!r}: {detail}; try speakers 'all'"
        )
    if not builder.columns["lengths"]:
        raise create_no_utterance_error(location, builder.skipped, "none has a word in it")
    if builder.requested_speakers.difference(SPEAKER_GROUPS):
        for name in sorted(builder.requested_speakers - set(map(normalize_role, speaker_names))):
            builder.add_skipped(location, None, f"no speaker has the role or code {name!r}")
    if builder.unit == "morpheme" and not builder.has_morphemes and SUFFIX not in builder.tag_names:
        raise InputError(location, "unit='morpheme' needs the %mor tier of CHAT, and the input has none")
    if builder.age_unit and not builder.has_childes_db_table:
        cause = "age_unit applies to the column target_child_age of childes-db tables, and the input has none"
        raise InputError(location, cause)
