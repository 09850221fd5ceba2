"""Tables from the held-out predictions: score breakdowns, the confusion matrix and word paths."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from learnersim.analysis.loading import Runs, load
from learnersim.analysis.results import Results
from learnersim.analysis.statistics import POOLING_COLUMNS, compute_means
from learnersim.core.arrays import Array, Ints
from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.words import normalize_word
from learnersim.evaluate import breakdown as scoring
from learnersim.evaluate.metrics import compute_group_mode
from learnersim.experiment.predictions import PredictionSeries

BREAKDOWNS = ("utterance", "seed_word", "frequency", "sentence_type", "word_type")
UNCATEGORIZED = "(none)"
_KEY_COLUMNS = ["child", "seed", "model", "kind", "condition", "tags"]
_EXAMPLE_WORD_COUNT = 4


def get_key_columns(series: PredictionSeries) -> dict[str, Any]:
    return {column: getattr(series, column) for column in _KEY_COLUMNS}


def load_predictions(runs: Runs) -> Results:
    """Call `load`, and raise if the input has no predictions."""
    results = load(runs)
    if not results.runs:
        raise LearnersimError("runs is a DataFrame, which has no predictions; pass a Run or a run directory.")
    return results


def add_series_columns(table: pd.DataFrame, results: Results, series: PredictionSeries) -> pd.DataFrame:
    """Add the columns that identify `series` and give its color."""
    columns = get_key_columns(series) | {"synthetic": results.is_synthetic(series)}
    return table.assign(**columns, color=results.model_table["color"].get(series.model, ""))


def _get_named_categories(series: PredictionSeries) -> list[str] | None:
    return series.names if series.named else None


def _assign_groups(tokens: pd.DataFrame, by: str) -> Array:
    if by == "utterance":
        return np.where(tokens["repeated"], "repeated", "novel")
    if by == "seed_word":
        return np.where(tokens["seed_word"], "seed", "other")
    if by == "frequency":
        return scoring.assign_frequency_bands(tokens["heard"].to_numpy())
    return tokens["sentence_type"].to_numpy(str)


def _score_groups(
    series: PredictionSeries, tokens: pd.DataFrame, labels: Ints, by: str
) -> list[tuple[Any, str, float]]:
    gold = series.gold, series.gold_names, _get_named_categories(series)
    if by == "word_type":
        scores = scoring.compute_word_type_scores(labels, series.sample.token_indices, *gold)
        return [("all", score.metric, score.value) for score in scores if not score.category]
    if by == "seed_word" and not series.seed_words:
        return []
    return scoring.compute_group_scores(labels, _assign_groups(tokens, by), *gold)


def breakdown_by_child(runs: Runs, by: str | Sequence[str] = BREAKDOWNS) -> pd.DataFrame:
    """Compute final scores on subsets of the held-out tokens, per child and seed.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts, except a DataFrame.
    by : str or sequence of str
        Any of "utterance", "seed_word", "frequency", "sentence_type" and "word_type".

    Returns
    -------
    DataFrame
        One row per model, child, seed, `group` and `metric`. The metric `tokens` is the size of the group.

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(2_000), learners=[], compare=["redington"], checkpoints=1)
    >>> sorted(set(breakdown_by_child(run, "utterance")["group"]))
    ['novel', 'repeated']
    """
    split_names = [by] if isinstance(by, str) else by
    for split in split_names:
        if split not in BREAKDOWNS:
            raise create_unknown_name_error("breakdown", split, BREAKDOWNS)
    results, rows = load_predictions(runs), []
    for series in results.series:
        tokens = series.build_table(-1)
        key = (get_key_columns(series) | results.get_child_group(series.child, series.condition)).values()
        rows += [
            (*key, split, *row)
            for split in split_names
            for row in _score_groups(series, tokens, series.labels[-1], split)
        ]
    return pd.DataFrame(rows, columns=[*_KEY_COLUMNS, *POOLING_COLUMNS, "by", "group", "metric", "value"])


def breakdown(runs: Runs, by: str | Sequence[str] = BREAKDOWNS) -> pd.DataFrame:
    """Compute the means of `breakdown_by_child` over children.

    Parameters
    ----------
    runs, by
        As for `breakdown_by_child`.

    Returns
    -------
    DataFrame
        One row per model, `group` and `metric`, with `value`, `low` and `high`.

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(2_000), learners=[], compare=["redington"], checkpoints=1)
    >>> breakdown(run, "word_type")["group"].unique().tolist()
    ['all']
    """
    results = load_predictions(runs)
    table = results.add_spec_columns(breakdown_by_child(results, by))
    table["minimum"] = table["minimum"].mask(table["metric"] == "tokens", 0)
    return compute_means(table, [*_KEY_COLUMNS[2:], "by", "group", "metric"])


def find_series(results: Results, **filters: Any) -> PredictionSeries:
    """Return the first series with the given model, child, condition or seed; None matches any value."""
    tracks = results.series if filters.get("child") is None else results.all_series
    for key, value in filters.items():
        valid = {getattr(series, key) for series in tracks}
        if value is not None and value not in valid:
            raise create_unknown_name_error(key, str(value), map(str, valid))
        tracks = [series for series in tracks if value in (None, getattr(series, key))]
    return tracks[0]


def _build_category_labels(series: PredictionSeries, labels: Ints) -> dict[int, str]:
    """Map each category to its name or, if it has none, to its most frequent word and its number."""
    is_labeled = labels >= 0
    categories, words = compute_group_mode(labels[is_labeled], series.sample.token_indices[is_labeled])
    return {-1: UNCATEGORIZED} | {
        category: series.names[category] if series.names else f"{series.sample.vocabulary[word]} ({category})"
        for category, word in zip(categories.tolist(), words.tolist(), strict=True)
    }


def confusion(
    runs: Runs, model: str, child: str | None = None, condition: str | None = None, seed: int | None = None
) -> pd.DataFrame:
    """Count a model's held-out tokens by final category and gold tag.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts, except a DataFrame.
    model : str
        The model's label.
    child, condition, seed : optional
        By default the first of each.

    Returns
    -------
    DataFrame
        The input of `plot_confusion`: one row per `category` and `gold` tag, with its `count`.

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(2_000), learners=[], compare=["redington"], checkpoints=1)
    >>> "noun" in set(confusion(run, "redington")["gold"])
    True
    """
    results = load_predictions(runs)
    series = find_series(results, model=model, child=child, condition=condition, seed=seed)
    scored = series.gold >= 0
    if not scored.any():
        raise LearnersimError(f"A confusion matrix needs gold tags, and {series.child} has none.")
    names = _build_category_labels(series, series.labels[-1])
    cells, counts = np.unique(
        np.column_stack([series.labels[-1], series.gold])[scored], axis=0, return_counts=True
    )
    table = {"category": [names[c] for c in cells[:, 0]], "gold": [series.gold_names[g] for g in cells[:, 1]]}
    return add_series_columns(pd.DataFrame(table | {"count": counts}), results, series)


def word_paths(
    runs: Runs,
    model: str,
    words: Sequence[str] | None = None,
    child: str | None = None,
    condition: str | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Follow words through a model's categories, checkpoint by checkpoint.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts, except a DataFrame.
    model : str
        The model's label.
    words : sequence of str, optional
        Held-out words. By default a few frequent words of different tags that are not seed words.
    child, condition, seed : optional
        By default the first of each.

    Returns
    -------
    DataFrame
        The input of `plot_word_paths`: each word's most frequent `category` at each checkpoint, and the
        gold `tag` to which that category then maps.

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(2_000), learners=[], compare=["redington"], checkpoints=1)
    >>> word_paths(run, "redington", ["the"])["word"].tolist()
    ['the']
    """
    results = load_predictions(runs)
    series = find_series(results, model=model, child=child, condition=condition, seed=seed)
    sample, rows = series.sample, []
    held_out = {sample.vocabulary[word]: word for word in np.unique(sample.token_indices).tolist()}
    selected_words = (
        _select_example_words(series) if words is None else [normalize_word(word) for word in words]
    )
    if absent := [word for word in selected_words if word not in held_out]:
        raise LearnersimError(f"{absent[0]!r} is not among the held-out words of {series.child}.")
    names: dict[int, str] = {}
    for labels in series.labels:  # a category has its latest name at every checkpoint
        names |= _build_category_labels(series, labels)
    for checkpoint, labels in zip(series.checkpoints, series.labels, strict=True):
        tags = scoring.predict_tags(labels, series.gold, series.gold_names, _get_named_categories(series))
        for word in selected_words:
            indices = np.flatnonzero((sample.token_indices == held_out[word]) & (labels >= 0))
            token = (
                indices[labels[indices] == np.bincount(labels[indices]).argmax()][0] if len(indices) else None
            )
            category, tag = (-1, -1) if token is None else (labels[token], tags[token])
            position = checkpoint, sample.token_counts[checkpoint], sample.ages[checkpoint]
            rows.append((*position, word, names[category], [*series.gold_names, UNCATEGORIZED][tag]))
    table = pd.DataFrame(rows, columns=["checkpoint", "tokens", "age_months", "word", "category", "tag"])
    return add_series_columns(table, results, series)


def _select_example_words(series: PredictionSeries) -> list[str]:
    """Return the tenth most frequent unambiguous word of each large tag; the top words rarely move."""
    sample, seeds = series.sample, set(series.seed_words)
    distinct = np.unique(sample.token_indices)
    tags = scoring.compute_mode_by_word(series.gold, sample.token_indices)
    main_tag = tags[np.searchsorted(distinct, sample.token_indices)]
    excluded_words = seeds | {
        sample.vocabulary[word] for word in np.unique(sample.token_indices[series.gold != main_tag])
    }
    by_tag: dict[int, list[str]] = {}
    for index in np.argsort(-sample.word_counts[-1, distinct], kind="stable").tolist():
        if (form := sample.vocabulary[distinct[index]]) not in excluded_words:
            by_tag.setdefault(int(tags[index]), []).append(form)
    untagged = by_tag.pop(-1, [])
    largest = sorted(by_tag.values(), key=len, reverse=True)[:_EXAMPLE_WORD_COUNT]
    return [forms[:10][-1] for forms in largest] or (untagged[9::10] or untagged)[:_EXAMPLE_WORD_COUNT]
