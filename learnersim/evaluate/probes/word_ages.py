"""When each held-out word is categorized correctly, and the rank correlation with ages of acquisition."""

from math import nan, sqrt
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
lazy from scipy.special import stdtr

from learnersim.core.arrays import Array, Floats
from learnersim.evaluate.breakdown import compute_mode_by_word, predict_tags
from learnersim.evaluate.probes.acquisition_ages import as_acquisition_ages
from learnersim.evaluate.probes.onsets import estimate_onsets

if TYPE_CHECKING:
    from learnersim.experiment.predictions import PredictionSeries

_EPSILON = 1e-12


def compute_word_correctness(series: PredictionSeries) -> Array:
    """Return, per checkpoint and held-out word, whether it was heard and most tokens are correct."""
    sample, gold = series.sample, series.gold
    words, word_count = sample.token_indices[gold >= 0], len(sample.vocabulary)
    token_counts = np.bincount(words, minlength=word_count)
    names = series.names if series.named else None
    rows = []
    for checkpoint, labels in zip(series.checkpoints, series.labels, strict=True):
        is_correct = (predict_tags(labels, gold, series.gold_names, names) == gold)[gold >= 0]
        correct_counts = np.bincount(words[is_correct], minlength=word_count)
        rows.append((2 * correct_counts > token_counts) & (sample.word_counts[checkpoint] > 0))
    return np.array(rows)


def word_ages(track: PredictionSeries) -> pd.DataFrame:
    """Estimate when most held-out tokens of each word are categorized correctly for good.

    Parameters
    ----------
    track : PredictionSeries
        One of `run.select(...)`, or of its `controls`.

    Returns
    -------
    DataFrame
        A row per scored held-out word that occurs in the input, with its `frequency` there and the onset
        columns of `emergence`.
    """
    sample, gold, checkpoints = track.sample, track.gold, list(track.checkpoints)
    words = sample.token_indices[gold >= 0]
    scored = np.unique(words)
    forms = np.array(sample.vocabulary, object)[scored]
    curves = pd.DataFrame(
        {
            "word": np.tile(forms, len(checkpoints)),
            "tokens": np.repeat(sample.token_counts[checkpoints], len(scored)),
            "age_months": np.repeat(sample.ages[checkpoints], len(scored)),
            "reached": compute_word_correctness(track)[:, scored].ravel(),
        }
    )
    table = pd.DataFrame(
        {
            "word": forms,
            "gold": np.array(track.gold_names, object)[compute_mode_by_word(gold[gold >= 0], words)],
            "seed_word": np.isin(forms, list(track.seed_words)),
            "frequency": sample.word_counts[-1, scored],
        }
    )
    return table[table["frequency"] > 0].merge(estimate_onsets(curves, ["word"]))


def age_correlation(ages: pd.DataFrame, acquisition: str | Path | pd.DataFrame) -> dict[str, float]:
    """Correlate a model's word onsets with children's ages of acquisition, by rank.

    This has no control for lexical category, so a model that learns nothing can correlate too.
    `analysis.word_acquisition` is the controlled test.

    Parameters
    ----------
    ages : DataFrame
        A result of `word_ages`. Words are ranked by upper bound; seed words are excluded.
    acquisition : path or DataFrame
        A table of `word` and `age_months`. A word with several rows has its earliest age.

    Returns
    -------
    dict
        The counts `words` and `never_stable`, `spearman`, and `partial` (controlling for frequency) with
        its two-sided `p_value`.
    """
    child_ages = as_acquisition_ages(acquisition).groupby("word")["age_months"].min()
    onsets = ages["tokens_by" if "tokens_by" in ages else "tokens"].replace(np.inf, nan)
    table = ages.assign(onset=onsets, child_age=ages["word"].map(child_ages))
    table = table[table["child_age"].notna() & ~table["seed_word"]]
    ranks = table[["onset", "child_age", "frequency"]].astype(float).rank(na_option="bottom")
    model_ranks, child_ranks, frequency_ranks = (ranks - ranks.mean()).to_numpy().T
    residuals = (_compute_residuals(values, frequency_ranks) for values in (model_ranks, child_ranks))
    degrees_of_freedom = len(table) - 3
    partial = _compute_cosine(*residuals) if degrees_of_freedom >= 1 else nan
    statistic = abs(partial) * sqrt(max(degrees_of_freedom, 0) / max(1 - partial**2, _EPSILON))
    return {
        "words": len(table),
        "never_stable": int(table["onset"].isna().sum()),
        "spearman": _compute_cosine(model_ranks, child_ranks) if degrees_of_freedom >= 0 else nan,
        "partial": partial,
        "p_value": float(2 * stdtr(degrees_of_freedom, -statistic)),
    }


def _compute_residuals(values: Floats, covariate: Floats) -> Floats:
    """Return the residuals of centered `values` after regression on the centered `covariate`."""
    return values - covariate * (covariate @ values) / max(float(covariate @ covariate), _EPSILON)


def _compute_cosine(first: Floats, second: Floats) -> float:
    squared_norms = float(first @ first), float(second @ second)
    if min(squared_norms) <= _EPSILON:
        return nan
    return float(first @ second) / sqrt(squared_norms[0] * squared_norms[1])
