"""The results of a run, and the directory that holds them.

The run directory is at format 2. Format 1 is also read, and an unknown number is refused.

Every CSV file is UTF-8 with a header row, and an empty cell means "none". Text that a spreadsheet would run
as a formula gets a leading apostrophe, which `ls.load_run` and `ls.read` remove. In R or pandas, switch off
the usual markers of missing values, since *NA* and *null* are words: `read.csv(file, na.strings = "")`.

Without `--out`, a run takes a new directory under `runs/`. It never writes into a directory that holds
anything else. Results move into place only when all are written, and `manifest.json` comes last.

| File | What it holds |
|---|---|
| `manifest.json` | What was run, and on what. `learnersim run --scenario DIR/manifest.json` reruns it. |
| `trajectory.csv` | Every score at every checkpoint. |
| `lexicons.csv` | Each category's 15 commonest words at the batch checkpoints, for up to 1,000 categories. |
| `probes.csv` | The probes' results. |
| `predictions.npz` | The held-out tokens, and each model's category for them at each checkpoint. |
| `predictions.csv` | The same as a table, with `--predictions`. |
| `corpus.csv` | The token table of a corpus that was given in memory, to rerun from. |
| `child-speech.csv` | The own utterances of its children, if the run read them in addition. |
| `inputs/` | Copies of the other files that the scenario names, to rerun from. |
| `report.html`, `figures/`, `tables/` | The report. `learnersim report DIR` rebuilds it. |
| `unfinished/` | Only while a run is going, is interrupted or has failed tasks: what it resumes from. |

The predictions, `corpus.csv` and `child-speech.csv` hold speech from the corpus, so its licence applies to
them.

The trajectory, the lexicons and the probes share these columns, and end with a column for each varied name
that has none yet.

- `child`, `model`, `seed`.
- `kind`: `online`, `batch` or `baseline`; `child` for a probe of the child's own speech.
- `condition`: The varied settings, such as `budget=500, unit=word`. A model that they do not affect is
  repeated in each.
- `checkpoint`: From 0. It is -1 for a probe at a set age.
- `utterances`, `tokens`: What has been heard so far. Held-out and missed utterances do not count.
- `age_months`: The age at the last utterance heard, or the age set for a checkpoint or a probe.
- `language`, `tagset`: The child's language code and the tagset of its transcripts, such as `eng` and
  `mor`. Empty if unknown.

Each table has further columns:

- Trajectory: `budget` (a learner's full budget; empty if unlimited, and for batch models), `categories`
  (the number asked for), `tags` (the scheme scored on), `twin` (a learner's batch twin), `metric`,
  `category` (empty for all tokens), `value`, `scrambled`, `untrained`.
- Lexicons: `category`, `size` (its number of words), `word`, `count`.
- Probes: `probe`, `metric`, `category`, `value`, `scrambled`, `untrained`, `text` (a result that is text;
  `value` is then empty).

A learner also logs `traces`, `forgotten` and `capacity`, the budget in force at that checkpoint.

`ls.load_run` adds the newer columns to a format 1 run: `tagset` from the corpus summary, and the others
empty. The files are not changed. Its manifest reruns with today's models and defaults, and a warning lists
what differs.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import nan
from pathlib import Path
from typing import Any

import pandas as pd

from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.notebook import format_summary_html
from learnersim.corpus import Corpus
from learnersim.experiment.file_transfer import INPUTS_DIRECTORY, read_files, write_files
from learnersim.experiment.predictions import PredictionSeries, deserialize_series, serialize_series
from learnersim.simulation.controls import CONTROL_NAMES
from learnersim.storage.archive import load_archive, save_archive
from learnersim.storage.atomic_write import write_atomically
from learnersim.storage.csv_writer import read_csv, write_csv
from learnersim.storage.manifest import MANIFEST, read_run_manifest

CORPUS_FILE = "corpus.csv"
CHILD_SPEECH_FILE = "child-speech.csv"
_KEY_COLUMNS = {
    "child": "str",
    "model": "str",
    "kind": "str",
    "condition": "str",
    "seed": "int64",
    "checkpoint": "int64",
    "utterances": "int64",
    "tokens": "int64",
    "age_months": "float64",
}
_SETTING_COLUMNS = {"budget": "float64", "categories": "float64", "tags": "str", "twin": "str"}
_SCORE_COLUMNS = {"metric": "str", "category": "str"} | dict.fromkeys(("value", *CONTROL_NAMES), "float64")
_LEXICON_COLUMNS = {"category": "str", "size": "int64", "word": "str", "count": "float64"}
_CHILD_COLUMNS = {"language": "str", "tagset": "str"}
#: Each table's columns and their types. Any further column is a varied setting, as text.
TABLES = {
    "trajectory": _KEY_COLUMNS | _SETTING_COLUMNS | _SCORE_COLUMNS | _CHILD_COLUMNS,
    "lexicons": _KEY_COLUMNS | _LEXICON_COLUMNS | _CHILD_COLUMNS,
    "probes": _KEY_COLUMNS | {"probe": "str"} | _SCORE_COLUMNS | {"text": "str"} | _CHILD_COLUMNS,
}
_DISPLAYED_METRICS = ("v_measure", "many_to_one", "accuracy", "coverage", "perplexity", "word_perplexity")
# The columns that format 1 lacks.
_COLUMN_DEFAULTS = {"language": "", "tagset": "", "text": ""} | dict.fromkeys(CONTROL_NAMES, nan)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The results of one run or sweep. Missing text is "", and a missing number is NaN.

    Attributes
    ----------
    manifest : dict
        What was run, and on what.
    trajectory : DataFrame
        Every score at every checkpoint, beside those of the controls.
    lexicons : DataFrame
        Each category's most frequent words, at the batch checkpoints.
    probes : DataFrame
        The probes' results.

    Examples
    --------
    >>> import learnersim as ls
    >>> ls.simulate(ls.synthetic(500), learners=["frames"], twins=False, baselines=[], checkpoints=2)
    <Run: 1 children, 1 models, 1 conditions, 1 seeds>
    """

    manifest: dict[str, Any]
    trajectory: pd.DataFrame
    lexicons: pd.DataFrame
    probes: pd.DataFrame
    series: list[PredictionSeries]
    corpus: Corpus | None = None  # a corpus that was given in memory, which `save` exports for reruns
    files: dict[str, bytes] = field(default_factory=dict)  # the other files for reruns, by relative path
    child_speech: Corpus | None = None  # the own utterances of the children of `corpus`, if they were read

    def __repr__(self) -> str:
        counts = self.trajectory[["child", "model", "condition", "seed"]].nunique()
        return "<Run: {} children, {} models, {} conditions, {} seeds>".format(*counts)

    def _repr_html_(self) -> str:
        keys = ["child", "condition", "seed"]
        last = self.trajectory.groupby(keys)["checkpoint"].transform("max")
        final = self.trajectory[(self.trajectory["checkpoint"] == last) & (self.trajectory["category"] == "")]
        final = final[final["metric"].isin(_DISPLAYED_METRICS)]
        scores = final.pivot_table("value", [*keys, "model", "tokens"], "metric", sort=False).reset_index()
        tables = {
            "Final held-out scores. For means and intervals, call learnersim.analysis.summary(run).": scores,
            "Notes": pd.DataFrame({"note": self.manifest["notes"]}),
            "Failures": pd.DataFrame(self.manifest["failures"]).filter(["child", "model", "error"]),
        }
        return format_summary_html(repr(self)[1:-1], tables)

    def select(self, **where: Any) -> list[PredictionSeries]:
        """Select the predictions of some models, as arrays.

        Parameters
        ----------
        **where
            The required child, model, kind, condition or seed.

        Returns
        -------
        list of PredictionSeries
        """
        return [s for s in self.series if all(getattr(s, key) == value for key, value in where.items())]

    def predictions(self, checkpoint: int | None = None, **where: Any) -> pd.DataFrame:
        """Build the table of predictions.

        Parameters
        ----------
        checkpoint : int, optional
            -1 is the last. By default, all.
        **where
            As in `select`.

        Returns
        -------
        DataFrame
            A row per held-out token, model and checkpoint.
        """
        selected = [
            series for series in self.select(**where) if checkpoint in (None, -1, *series.checkpoints)
        ]
        if not selected:
            raise LearnersimError(f"This run has no predictions for {where | {'checkpoint': checkpoint}}.")
        return pd.concat([series.build_table(checkpoint) for series in selected], ignore_index=True)

    def save(self, directory: str | Path) -> None:
        """Write the results, without a report.

        Parameters
        ----------
        directory : str or Path
            Created if necessary. No existing file is replaced.
        """
        directory = Path(directory)
        if (directory / MANIFEST).exists():
            raise LearnersimError(f"{directory} already holds a run. Choose another directory.")
        names = [
            *(f"{name}.csv" for name in TABLES),
            CORPUS_FILE,
            CHILD_SPEECH_FILE,
            "predictions.csv",
            "predictions.npz",
        ]
        for name in names + [INPUTS_DIRECTORY] * (INPUTS_DIRECTORY in {Path(f).parts[0] for f in self.files}):
            if (directory / name).exists():
                raise LearnersimError(f"{directory} already holds {name}. Choose another directory.")
        directory.mkdir(parents=True, exist_ok=True)
        for name in TABLES:
            write_csv(getattr(self, name), directory / f"{name}.csv")
        save_archive(directory / "predictions.npz", "predictions", serialize_series(self.series))
        write_files(self.files, directory)
        if self.corpus:
            write_csv(self.corpus.to_table(), directory / CORPUS_FILE)
        if self.child_speech:
            write_csv(self.child_speech.to_table(), directory / CHILD_SPEECH_FILE)
        if self.manifest["scenario"]["predictions"]:
            write_csv(self.predictions(), directory / "predictions.csv")
        # Written last: a directory that has a manifest is complete.
        write_atomically(directory / MANIFEST, json.dumps(self.manifest, indent=1, ensure_ascii=False) + "\n")


def load_run(directory: str | Path) -> Run:
    """Load a saved run of any format. No code in the directory is executed.

    Parameters
    ----------
    directory : str or Path

    Returns
    -------
    Run

    Examples
    --------
    >>> import tempfile
    >>> import learnersim as ls
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     ls.simulate(ls.synthetic(500), learners=["frames"], checkpoints=2).save(directory)
    ...     load_run(directory).manifest["format"]
    2
    """
    directory = Path(directory)
    manifest = read_run_manifest(directory)
    tables = {name: _load_table(directory, name, manifest.get("varied", [])) for name in TABLES}
    all_series = deserialize_series(load_archive(directory / "predictions.npz", "predictions"))
    _check_complete(directory / "trajectory.csv", tables["trajectory"], all_series)
    files: dict[str, bytes] = {}
    for name in [INPUTS_DIRECTORY] * bool(manifest.get("files")) + [CORPUS_FILE, CHILD_SPEECH_FILE]:
        if (directory / name).exists():
            files |= read_files(directory / name)
    run = Run(manifest, **tables, series=all_series, files=files)
    return _migrate_format_1(run) if manifest["format"] == 1 else run


def _migrate_format_1(run: Run) -> Run:
    """Add each child's tagset, from the corpus summary. `manifest["format"]` stays 1, as a record."""
    tagsets = {
        row["child"]: "+".join(row["tagsets"]) for row in run.manifest["corpus"]["summary"]["children"]
    }
    children = {
        child: metadata | {"language": "", "tagset": tagsets.get(child, "")}
        for child, metadata in run.manifest["children"].items()
    }
    tables = {name: getattr(run, name) for name in TABLES}
    return replace(
        run,
        manifest=run.manifest | {"children": children, "files": {}, "skipped_models": []},
        **{
            name: table.assign(tagset=table["child"].map(tagsets).fillna("").astype("str"))
            for name, table in tables.items()
        },
    )


def _check_complete(path: Path, trajectory: pd.DataFrame, all_series: Sequence[PredictionSeries]) -> None:
    """A copy that is truncated at a line end still parses, and would give a report on fewer children."""
    key_columns = ["child", "model", "condition", "seed", "checkpoint"]
    keys = set(trajectory[key_columns].drop_duplicates().itertuples(index=False, name=None))
    for series in all_series:
        series_key = series.child, series.model, series.condition, series.seed
        if any((*series_key, checkpoint) not in keys for checkpoint in series.checkpoints):
            raise InputError(
                path, f"it may be cut off: scores of {series.model} for {series.child} are missing"
            )


def _load_table(directory: Path, name: str, varied: list[str]) -> pd.DataFrame:
    path, dtypes = directory / f"{name}.csv", dict.fromkeys(varied, "str") | TABLES[name]
    table = read_csv(path, [column for column, dtype in dtypes.items() if dtype == "str"])
    try:
        return convert_table_types(table, name)
    except (KeyError, ValueError) as error:
        raise InputError(path, f"this is not a run's table, or it is damaged ({error})") from error


def convert_table_types(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return `table` with the columns and types of TABLES[name], followed by any others as text."""
    dtypes = TABLES[name] | {column: "str" for column in table if column not in TABLES[name]}
    defaults = {column: value for column, value in _COLUMN_DEFAULTS.items() if column not in table}
    return table.assign(**defaults)[list(dtypes)].astype(dtypes)
