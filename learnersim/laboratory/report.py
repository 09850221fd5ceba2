"""The report of a set of experiments: a page, tables as CSV and LaTeX, and a figure.

`--out` must be a new or empty directory, or an earlier experiment report, which it replaces.

| File | Content |
|---|---|
| `report.html` | Learners by effects, with verdicts, intervals, controls and sources. |
| `tables/` | `verdicts`, `summary` and `effects`, as CSV and LaTeX. |
| `figures/` | `effects`, as PDF and PNG. |
| `participants.csv` | The scores of each seed and list. |
| `experiment.json` | The designs, seeds and parameters. |
"""

import json
from base64 import b64encode
from collections.abc import Callable
from importlib.metadata import version
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import ChoiceLoader, PackageLoader
from markupsafe import Markup

from learnersim.analysis.figures.style import save_figure
from learnersim.analysis.formatting import MISSING, format_estimate
from learnersim.analysis.tables import find_numeric_columns, save_table
from learnersim.analysis.templating import TEMPLATES
from learnersim.config.models import ModelConfig
from learnersim.core.errors import LearnersimError
from learnersim.laboratory.effects import CANNOT_DO, NO_GAIN, summarize_experiments
from learnersim.laboratory.figure import MAX_PANELS, plot_effects
from learnersim.plugins.identity import build_identity
from learnersim.storage.atomic_write import write_atomically
from learnersim.storage.csv_writer import write_csv

if TYPE_CHECKING:
    from learnersim.laboratory.runner import Session

RECORD_FILE = "experiment.json"
_PIXELS_PER_INCH = 132
_TEMPLATES = TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader("learnersim.laboratory"), *filter(None, [TEMPLATES.loader])])
)


def validate_output_directory(directory: Path) -> None:
    """Raise an error unless `directory` is new, empty or an earlier experiment report."""
    existing = next(path for path in (directory, *directory.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise LearnersimError(f"{existing} is a file; expected a directory for the report.")
    if existing == directory and any(directory.iterdir()) and not (directory / RECORD_FILE).is_file():
        raise LearnersimError(
            f"{directory} is not empty, and is no experiment report. Choose a new directory."
        )


def select_main_effects(effects: pd.DataFrame) -> pd.DataFrame:
    """Return the effects that have a human result, and all those of an experiment that has none."""
    is_scored = effects["human"] != ""
    return effects[is_scored | ~is_scored.groupby(effects["experiment"]).transform("any")]


def build_verdict_table(
    effects: pd.DataFrame, format_cell: Callable[[Any], str] = itemgetter("verdict")
) -> pd.DataFrame:
    """Return a row per main effect, and a column per learner."""
    rows: dict[tuple[str, str], dict[Any, str]] = {}
    for row in select_main_effects(effects).to_dict("records"):
        cells = {
            "Experiment": row["experiment"],
            "Effect": row["condition"],
            "People": row["human"] or MISSING,
        }
        # The trailing space keeps a learner named like one of the first columns apart from it.
        column = row["model"] + " " * (row["model"] in cells)
        rows.setdefault((row["experiment"], row["condition"]), cells)[column] = format_cell(row)
    return pd.DataFrame(list(rows.values()))


def _collect_unable_learners(effects: pd.DataFrame) -> dict[str, list[str]]:
    """Return the learners that can do no task at all, by the reason for their first."""
    is_unable = (effects["verdict"] == CANNOT_DO).groupby(effects["model"]).transform("all")
    first_rows = effects[is_unable].drop_duplicates("model")
    return {str(reason): rows["model"].tolist() for reason, rows in first_rows.groupby("reason", sort=False)}


def _format_marked_estimate(row: Any) -> str:
    return format_estimate(row, "effect") + " *" * row["reason"].startswith(NO_GAIN)


def _format_effects(effects: pd.DataFrame) -> pd.DataFrame:
    """List the learners of each effect together."""
    order = effects.groupby(["experiment", "condition"], sort=False).ngroup().argsort(kind="stable")
    return pd.DataFrame(
        {
            "Experiment": row["experiment"],
            "Condition": row["condition"],
            "Learner": row["model"],
            "Measure": row["measure"] or MISSING,
            **{
                name.capitalize(): format_estimate(row, name) for name in ("effect", "scrambled", "untrained")
            },
            "Verdict": row["verdict"],
            "Reason": row["reason"],
        }
        for row in effects.iloc[order].to_dict("records")
    )


def _build_record(session: Session) -> dict[str, Any]:
    learners = [
        {"label": subject.label, "child": subject.child, "language": subject.language}
        | (
            subject.source.build_identity()
            if isinstance(subject.source, ModelConfig)
            else {"name": subject.source.name, "params": build_identity(dict(subject.source.params))}
        )
        for subject in session.subjects
    ]
    return {
        "learnersim": version("learnersim"),
        **session.options.model_dump(),
        **session.origin,
        "notes": session.notes,
        "learners": learners,
        "designs": {design.name: design.text for design in session.designs},
    }


def _write_figure(effects: pd.DataFrame, path: Path) -> dict[str, Any] | None:
    if (effects["verdict"] == CANNOT_DO).all():
        for suffix in (".png", ".pdf"):  # of an earlier report
            path.with_suffix(suffix).unlink(missing_ok=True)
        return None
    figure = plot_effects(effects)
    png = b64encode(save_figure(figure, path)).decode()
    return {"png": png, "width": round(figure.get_figwidth() * _PIXELS_PER_INCH), "file_name": path.name}


def write_experiment_report(
    session: Session, effects: pd.DataFrame, participants: pd.DataFrame, directory: Path
) -> Path:
    """Write the report into `directory`, and return the path of its page."""
    write_atomically(
        directory / RECORD_FILE, json.dumps(_build_record(session), indent=1, ensure_ascii=False)
    )
    write_csv(participants, directory / "participants.csv")
    unable_learners, summary = _collect_unable_learners(effects), summarize_experiments(effects)
    # The page and the LaTeX tables name these learners once, in a caption; the CSV files have their rows.
    able = effects[~effects["model"].isin(list(chain.from_iterable(unable_learners.values())))]
    able = effects if able.empty else able
    headers = ["Learner", "Matches", "Misses", "Inconclusive", "Cannot do the task"]
    tables = {
        "verdicts": (build_verdict_table(effects), build_verdict_table(able)),
        "summary": (summary, summary.iloc[:, : len(headers)].set_axis(headers, axis=1)),
        "effects": (effects, _format_effects(able)),
    }

    def save_captioned_table(name: str, caller: Any) -> Markup:
        save_table(tables[name][0], directory / "tables" / name, caller().striptags(), tables[name][1])
        return Markup(caller())

    page = _TEMPLATES.get_template("experiments.html").render(
        session=session,
        children=[child for child in dict.fromkeys(subject.child for subject in session.subjects) if child],
        fresh_count=sum(isinstance(subject.source, ModelConfig) for subject in session.subjects),
        tables={name: formatted for name, (_, formatted) in tables.items()},
        image=_write_figure(select_main_effects(effects), directory / "figures" / "effects"),
        estimates=build_verdict_table(able, _format_marked_estimate),
        unable_learners=unable_learners,
        max_panels=MAX_PANELS,
        save_table=save_captioned_table,
        find_numeric_columns=find_numeric_columns,
    )
    write_atomically(directory / "report.html", page)
    return directory / "report.html"
