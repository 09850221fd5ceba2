"""Whether a learner predicts children's ages of acquisition beyond frequency and beyond its controls.

- `word_acquisition(runs, ages, predictor)`: A row per learner, child and seed.
- `summarize_word_acquisition(runs, ages, predictor)`: A row per learner: the table that `learnersim report
  --ages FILE` adds.
- `evaluate_word_acquisition(learner, corpus, ages, predictor, seed)`: One result without a run. It trains
  the learner and its controls.

The columns are:

- `baseline`: The error without a predictor.
- `error`, `scrambled`, `untrained`: The error with the predictor from the learner, or from a control.
- `gain_baseline`, `gain_scrambled`, `gain_untrained`: That error minus `error`, with a 95% interval in
  `_low` and `_high`.
- `verdict`: `beats controls` if all three intervals are above 0; else `no result`, `no control` or `too few
  words`.

Intervals are Student's t over words, not children: all children are tested on the same ages. They are
approximate, because leave-one-out errors are not independent.

`predictor` is one of:

- `category_surprisal` (default). Per word: Mean −log₂ Σ p(b|previous word) p(c|b) p(word|c) over its
  tokens, counted from the learner's final labels of the input. Available: Every word heard, any learner, no
  tags needed.
- `surprisal`. Per word: Mean `compute_surprisal` over its tokens. Available: `evaluate_word_acquisition`,
  for a learner that predicts words.
- `accuracy`. Per word: The share of the input during which it is categorised correctly. Available: Held-out
  words of a tagged run; the default for format 1.

Frequency is counted in the learner's input. A word that does not occur there is left out, as is a lexical
category with fewer than 12 items. Unlike in the paper, a prediction is limited to the range of the other
items' ages.

`probes.age_correlation(probes.word_ages(series), ages)` gives plain rank correlations, `spearman` and
`partial` (without frequency). It has no control: a labelling that learns nothing can correlate as well as a
learner.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from learnersim.analysis.emergence import LEARNER_COLUMNS
from learnersim.analysis.loading import Runs
from learnersim.analysis.predictions import load_predictions
from learnersim.analysis.statistics import (
    BEATS_CONTROLS,
    CONTROLS,
    NO_CONTROL,
    NO_RESULT,
    compute_margin,
    split_groups,
)
from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.learner import Learner
from learnersim.core.utterance_batch import UtteranceSource, as_utterance_batch
from learnersim.evaluate.probes.acquisition_ages import as_acquisition_ages
from learnersim.evaluate.probes.age_regression import compute_item_errors
from learnersim.evaluate.probes.word_ages import compute_word_correctness
from learnersim.evaluate.probes.word_scores import PREDICTORS
from learnersim.experiment.predictions import PredictionSeries
from learnersim.simulation.controls import scramble_tokens

type Ages = str | Path | pd.DataFrame

TOO_FEW_WORDS = "too few words"
#: The smallest gain, in months, that is not rounding error.
_MIN_GAIN = 1e-4
_REFERENCES = ["baseline", *CONTROLS]
_SERIES_COLUMNS = [*LEARNER_COLUMNS, "predictor", "child", "seed"]


def word_acquisition(runs: Runs, ages: Ages, predictor: str | None = None) -> pd.DataFrame:
    """Test each learner against children's ages of acquisition, per child and seed.

    The ages are regressed on lexical category, log frequency in the child's input and, optionally,
    concreteness, with and without a per-word predictor from the learner (Portelance et al. 2023).

    Parameters
    ----------
    runs : Run, path or list
        The runs to analyze.
    ages : path or DataFrame
        A table of `word` and `age_months`, or a result of `read_acquisition_ages`.
    predictor : {"category_surprisal", "accuracy"}, optional
        The word's mean surprisal under the learner's final categories, for every word heard; or the
        fraction of the input during which it is categorized correctly, for held-out words only. The
        default is the first, or the second for a format 1 run.

    Returns
    -------
    DataFrame
        The number of `words`, and mean absolute leave-one-out errors in months: `error` with the learner's
        predictor, `baseline` without one, and `scrambled` and `untrained` with the controls'. Their `gain_*`
        columns are those minus `error`, with 95% intervals over words (`_low`, `_high`).
        `verdict` is "beats controls" only if all three intervals are above 0.
    """
    rows = [key | summarize_errors(errors) for key, errors in _compute_run_errors(runs, ages, predictor)]
    return pd.DataFrame(rows)


def summarize_word_acquisition(runs: Runs, ages: Ages, predictor: str | None = None) -> pd.DataFrame:
    """Return `word_acquisition` with one row per learner.

    Each word's errors are averaged over children and seeds. The intervals stay over words: all children
    are tested on the same ages, so their results are not independent.

    Parameters
    ----------
    runs, ages, predictor
        As in `word_acquisition`.

    Returns
    -------
    DataFrame
        The columns of `word_acquisition`, with the count `children` in place of `child` and `seed`.
    """
    keys, tables = zip(*_compute_run_errors(runs, ages, predictor), strict=True)
    rows = []
    for key, members in split_groups(pd.DataFrame(keys), _SERIES_COLUMNS[:-2]):
        errors = pd.concat([tables[index] for index in members.index]).groupby(level=0).mean(skipna=False)
        rows.append(key | {"children": members["child"].nunique()} | summarize_errors(errors))
    return pd.DataFrame(rows)


def evaluate_word_acquisition(
    learner: Learner[Any],
    corpus: UtteranceSource,
    ages: Ages,
    predictor: str = "category_surprisal",
    seed: int = 0,
) -> dict[str, Any]:
    """Train copies of `learner` and of its controls on `corpus`, and apply the test of `word_acquisition`.

    Parameters
    ----------
    learner : Learner
        An online learner from `ls.model`. Only its parameters are used.
    corpus : Corpus or list of utterances
        The input, as one stream. It needs no tags.
    ages : path or DataFrame
        As in `word_acquisition`.
    predictor : {"category_surprisal", "surprisal"}
        "surprisal" is the learner's own `compute_surprisal`.
    seed : int
        The seed of the scrambling.

    Returns
    -------
    dict
        One row of `word_acquisition`, from `words` on.

    Examples
    --------
    >>> import learnersim as ls
    >>> corpus = ls.synthetic(3_000)
    >>> words = corpus.utterances.vocabulary
    >>> ages = pd.DataFrame({"word": words, "age_months": 30 - np.log(corpus.utterances.counts)})
    >>> evaluate_word_acquisition(ls.model("exchange"), corpus, ages)["verdict"]
    'no result'
    """
    if predictor not in PREDICTORS:
        raise create_unknown_name_error("predictor", predictor, PREDICTORS)
    if not isinstance(learner, Learner):
        raise LearnersimError(f"learner must be an online learner from ls.model(...); got {learner!r}.")
    ages, utterances = as_acquisition_ages(ages), as_utterance_batch(corpus)
    if not len(utterances):
        raise LearnersimError("corpus has 0 utterances; expected at least 1.")
    inputs = {
        "error": utterances,
        "scrambled": scramble_tokens(utterances, seed),
        "untrained": utterances[:0],
    }
    scores = {
        name: PREDICTORS[predictor](learner.clone().fit(training_data), utterances)
        for name, training_data in inputs.items()
    }
    frequencies = pd.Series(utterances.counts, list(utterances.vocabulary))
    return summarize_errors(compute_item_errors(ages, frequencies, pd.DataFrame(scores, frequencies.index)))


def _compute_run_errors(
    runs: Runs, ages: Ages, predictor: str | None
) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Return the key and the item errors of each online learner, child and seed."""
    if predictor not in (choices := (None, "category_surprisal", "accuracy")):
        raise create_unknown_name_error("predictor", str(predictor), choices[1:])
    results, ages, parts = load_predictions(runs), as_acquisition_ages(ages), []
    for series in results.series:
        name = predictor or ("category_surprisal" if series.word_scores else "accuracy")
        if series.kind != "online" or not (series.tags if name == "accuracy" else name in series.word_scores):
            continue
        key = {column: getattr(series, column) for column in ("model", "condition", "tags", "child", "seed")}
        key |= results.get_child_group(series.child, series.condition) | {"predictor": name}
        errors = compute_item_errors(ages, *_collect_word_scores(series, name))
        parts.append(({column: key[column] for column in _SERIES_COLUMNS}, errors))
    if not parts:
        raise LearnersimError(
            "Ages of acquisition need an online learner with stored word scores (any run after format 1), "
            "or, for predictor='accuracy', a corpus with gold tags."
        )
    return parts


def _collect_word_scores(series: PredictionSeries, predictor: str) -> tuple[pd.Series, pd.DataFrame]:
    """Return the input frequency of each word, and `predictor` for the learner and each of its controls."""
    sample, members = series.sample, {"error": series, **series.controls}
    if predictor != "accuracy":
        scores = {name: member.word_scores[predictor].astype(float) for name, member in members.items()}
        return pd.Series(sample.input_counts, sample.input_vocabulary), pd.DataFrame(
            scores, sample.input_vocabulary
        )
    scores = {}
    for name, member in members.items():
        widths = np.diff(sample.token_counts[member.checkpoints], prepend=0)
        scores[name] = widths @ compute_word_correctness(member) / widths.sum()
    scored = np.unique(sample.token_indices[series.gold >= 0])
    return pd.Series(sample.word_counts[-1], sample.vocabulary), pd.DataFrame(scores, sample.vocabulary).iloc[
        scored
    ]


def summarize_errors(item_errors: pd.DataFrame) -> dict[str, Any]:
    """Return the mean errors, the paired gains and the verdict for a result of `compute_item_errors`."""
    errors = item_errors.reindex(columns=["error", *_REFERENCES])
    row: dict[str, Any] = {"words": len(errors), **errors.mean().to_dict()}
    for name in _REFERENCES:
        gains = errors[name] - errors["error"]
        margin = 0.0 if gains.abs().max() < _MIN_GAIN else float(compute_margin(gains.sem(), len(gains)))
        gain = 0.0 if margin == 0 else gains.mean()
        row |= {f"gain_{name}": gain, f"gain_{name}_low": gain - margin, f"gain_{name}_high": gain + margin}
    return row | {"verdict": _classify_gains(row)}


def _classify_gains(row: Mapping[str, Any]) -> str:
    if not row["words"]:
        return TOO_FEW_WORDS
    if any(row[f"gain_{name}_low"] <= 0 for name in _REFERENCES):
        return NO_RESULT
    return NO_CONTROL if np.isnan(row["scrambled"]) else BEATS_CONTROLS
