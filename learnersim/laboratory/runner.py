"""Runs each learner through each condition of each design."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from learnersim.core.errors import LearnersimError
from learnersim.core.languages import get_language_name
from learnersim.core.params import Params, validate_params
from learnersim.core.seed_words import MissingSeedWordsError
from learnersim.laboratory.design import Condition, Design, list_designs, load_design, validate_language
from learnersim.laboratory.effects import compute_effects
from learnersim.laboratory.linking import measure_participant, select_measure
from learnersim.laboratory.stimuli import Stimuli, build_stimuli
from learnersim.laboratory.subjects import (
    Subject,
    load_snapshot_subjects,
    replay_run_subjects,
    resolve_subjects,
    train_corpus_subjects,
)
lazy from learnersim.laboratory.report import validate_output_directory, write_experiment_report

DEFAULT_SEED_COUNT = 12
MAX_SEED_COUNT = 1_000


class SessionOptions(Params):
    """`seed` is the first of `seeds` seeds."""

    seeds: int = Field(DEFAULT_SEED_COUNT, ge=2, le=MAX_SEED_COUNT)
    age: float | None = Field(None, ge=0)
    language: str = ""


@dataclass(frozen=True)
class Session:
    """The validated designs and the prepared learners of one call."""

    designs: list[Design]
    subjects: list[Subject]
    options: SessionOptions
    origin: dict[str, str]  # "corpus", "run" or "snapshot", with its name; empty if there is none
    notes: list[str]


def run_experiment(
    design: Any = None,
    learners: Any = None,
    *,
    corpus: Any = None,
    run: str | Path | None = None,
    snapshot: str | Path | None = None,
    out: str | Path | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Familiarize and test copies of each learner, and compare its effects with people's.

    Parameters
    ----------
    design : str, Path, Design or list of them, optional
        Built-in names or TOML files. By default, every built-in design.
    learners : list, dict or Agent, optional
        Names, plugins or trained learners, which are not modified. The keys of a dict name its learners.
        By default every online learner, or those of `run` or `snapshot`.
    corpus : Corpus, path or list of paths, optional
        Train the learners on each child's input first.
    run : path, optional
        Test the learners of this run directory.
    snapshot : path, optional
        Test the learners of this snapshot.
    out : path, optional
        A directory for the report.
    **settings
        `age` in months, for `corpus` or `run` (by default the last); `seeds` (12) and the first `seed`;
        the `language` that trained learners have heard; `budget` and model parameters; and with `corpus`,
        any scenario key.

    Returns
    -------
    DataFrame
        A row per experiment, condition and model: effect (in bits per test item; positive if the targets
        are preferred), effect_low and effect_high, the same for the scrambled and untrained controls, human,
        verdict, reason, measure, children, seeds and source.

    Examples
    --------
    >>> effects = run_experiment("gomez-2002", ["exchange"], seeds=2)
    >>> print(*effects.loc[2, ["condition", "effect", "verdict"]], sep="; ")
    24 middle words; 0.0; misses
    """
    if out:
        validate_output_directory(Path(out))
    session = prepare_session(
        design, learners, {"corpus": corpus, "run": run, "snapshot": snapshot}, settings
    )
    for note in session.notes:
        warnings.warn(note, stacklevel=2)
    effects, participants = run_session(session)
    if out:
        write_experiment_report(session, effects, participants, Path(out))
    return effects


def prepare_session(
    design: Any, learners: Any, origins: Mapping[str, Any], settings: Mapping[str, Any]
) -> Session:
    """Validate a request, and train its learners. `origins` has the keys corpus, run and snapshot."""
    designs = _load_designs(design)
    settings = {name: value for name, value in settings.items() if value is not None or name == "budget"}
    values = {name: value for name, value in settings.items() if name in SessionOptions.model_fields}
    if origins.get("corpus") is not None:
        values.pop("language", None)  # a reading option, which may be a directory
    options = validate_params(SessionOptions, values, "experiment")
    model_settings = {name: value for name, value in settings.items() if name not in values}
    kinds = [kind for kind, value in origins.items() if value is not None]
    if len(kinds) > 1:
        raise LearnersimError(f"Set only one of {' and '.join(kinds)}.")
    kind = next(iter(kinds), "")
    if options.age is not None and kind not in ("corpus", "run"):
        raise LearnersimError("age requires a corpus or a run.")
    ignored_names = [*model_settings, *["language"] * (kind == "run" and "language" in values)]
    if ignored_names and kind in ("run", "snapshot"):
        raise LearnersimError(f"{ignored_names[0]} cannot be set, since the {kind} has its own settings.")
    model_settings["seed"], language, notes = options.seed, validate_language(options.language), list[str]()
    match kind:
        case "corpus":
            subjects, notes = train_corpus_subjects(origins[kind], learners, options.age, model_settings)
        case "run":
            subjects, notes = replay_run_subjects(origins[kind], learners, options.age)
        case "snapshot":
            subjects = load_snapshot_subjects(origins[kind], learners, language)
        case _:
            subjects = resolve_subjects(learners, language, model_settings)
    return Session(designs, subjects, options, {key: _describe_origin(origins[key]) for key in kinds}, notes)


def _describe_origin(origin: Any) -> str:
    if isinstance(origin, list | tuple):
        return ", ".join(map(str, origin))
    return str(origin) if isinstance(origin, str | Path) else origin.name


def _load_designs(design: Any) -> list[Design]:
    sources = list_designs() if design is None else design if isinstance(design, list | tuple) else [design]
    if not all(isinstance(source, Design | str | Path) for source in sources):
        raise LearnersimError(f"design takes built-in names or TOML files, not {design!r:.60}.")
    designs = [source if isinstance(source, Design) else load_design(source) for source in sources]
    names = [item.name for item in designs]
    if not names or len(set(names)) < len(names):
        raise LearnersimError(f"The designs are named {names}; expected at least one, all different.")
    return designs


def run_session(
    session: Session, on_progress: Callable[[int, int], None] = lambda completed_count, total_count: None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of effects, and the scores of each participant."""
    total_count, completed_count = sum(len(design.conditions) for design in session.designs), 0
    effects, tables = list[dict[str, Any]](), []
    for design in session.designs:
        rows: list[dict[str, Any]] = []
        for name in design.conditions:
            rows += _run_condition(design, name, session.subjects, session.options)
            on_progress(completed_count := completed_count + 1, total_count)
        tables.append(pd.DataFrame(rows))
        effects += compute_effects(design, tables[-1])
    return pd.DataFrame(effects), pd.concat(tables, ignore_index=True)


def _run_condition(
    design: Design, name: str, subjects: Sequence[Subject], options: SessionOptions
) -> Iterator[dict[str, Any]]:
    condition, seed_count = design.conditions[name], options.seeds
    children = list(dict.fromkeys(subject.child for subject in subjects))
    for child_index, child in enumerate(children):
        for replication in range(seed_count):
            # Children are the units of an interval, so they must not share their stimuli.
            seed = options.seed + child_index * seed_count + replication
            lists = build_stimuli(design, condition, seed)
            for subject in (subject for subject in subjects if subject.child == child):
                keys = {"experiment": design.name, "condition": name, "model": subject.label, "child": child}
                for index, scores in enumerate(_test_subject(subject, replication, condition, lists)):
                    yield keys | {"seed": seed, "list": index} | scores


def _test_subject(
    subject: Subject, replication: int, condition: Condition, lists: Sequence[Stimuli]
) -> list[dict[str, Any]]:
    model = subject.get_model(replication)
    if not (measure := select_measure(model)):
        reason = "neither predicts nor categorises words"
    elif condition.language not in ("", subject.language):
        reason = f"not known to have heard {get_language_name(condition.language)}"
    else:
        try:
            return [measure_participant(model, item) | {"measure": measure, "reason": ""} for item in lists]
        except MissingSeedWordsError:
            reason = "no seed words in this language"
    scores = dict.fromkeys(("effect", "scrambled", "untrained"), np.nan)
    return [scores | {"has_response": False, "measure": measure, "reason": reason}]
