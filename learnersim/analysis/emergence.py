"""Censored onsets over children: of categories, and of a learner's approach to its batch counterpart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr

from learnersim.analysis.comparison import (
    TARGET,
    compute_share,
    select_metric,
    select_twin_scores,
    sort_for_display,
)
from learnersim.analysis.loading import Runs, load
from learnersim.analysis.results import MEASURE, Results
from learnersim.analysis.statistics import split_groups
from learnersim.core.arrays import Floats
from learnersim.evaluate import probes
from learnersim.evaluate.probes.emergence import DEFAULT_THRESHOLD
from learnersim.evaluate.probes.onsets import (
    BOUND_COLUMNS,
    TIME_COLUMNS,
    add_point_estimates,
    estimate_onsets,
)

SIGNIFICANCE_LEVEL = 0.05
#: Children are pooled only within a group of these columns.
LEARNER_COLUMNS = ["model", "condition", "language", "tagset", "tags"]
_INTERVAL_COLUMNS = [f"{column}_{end}" for column in TIME_COLUMNS for end in ("low", "high")]


def select_online_scores(results: Results) -> pd.DataFrame:
    return results.trajectory[results.trajectory["kind"] == "online"]


def emergence(runs: Runs, threshold: float = DEFAULT_THRESHOLD) -> pd.DataFrame:
    """Estimate the median onset over children of each gold category, relative to the controls.

    Parameters
    ----------
    runs : Run, path or list
        The runs to analyze.
    threshold : float
        The required (F1 - control) / (1 - control).

    Returns
    -------
    DataFrame
        A row per learner and category, sorted by upper bound, with the columns of `summarize_onsets`.

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(5_000), learners=["exchange"], twins=False, checkpoints=1)
    >>> emergence(run).query("category == 'noun'")["tokens"].isna().item()  # one checkpoint: a bound only
    True
    """
    scores = select_online_scores(load(runs))
    onsets = probes.emergence(scores, threshold)
    medians = summarize_onsets(onsets, [*LEARNER_COLUMNS, "measure", "category"])
    medians = medians.sort_values(["tokens_by", "tokens_after"]).astype(dict.fromkeys(LEARNER_COLUMNS, "str"))
    return scores[LEARNER_COLUMNS].drop_duplicates().merge(medians)


def milestones_by_child(runs: Runs, metric: str | None = None, target: float = TARGET) -> pd.DataFrame:
    """Estimate when each learner reaches `target` of its twin's final score for good, per child and seed.

    Parameters
    ----------
    runs : Run, path or list
        The runs to analyze.
    metric : str, optional
        The metric; by default, each model's primary ones. An undefined score is below the target.
    target : float
        The required fraction of the twin's final score.

    Returns
    -------
    DataFrame
        The bounds `tokens_after` and `tokens_by`, their ages, `censoring`, and the point estimates `tokens`
        and `age_months`, which are NaN unless the bounds are within a factor of two.
    """
    results = load(runs)
    scores, keys = select_metric(results.trajectory, metric), [*MEASURE, "child", "seed"]
    checkpoint_columns = ["model", "condition", "child", "seed", "checkpoint", *TIME_COLUMNS]
    checkpoints = select_online_scores(results)[checkpoint_columns].drop_duplicates()
    curves = _find_batch_scores(results, scores).merge(checkpoints)
    curves = curves.merge(scores[[*keys, "checkpoint", "value"]], how="left").assign(reached=False)
    for name, rows in curves.groupby("metric"):
        shares = compute_share(rows["value"], rows["batch"], results.get_direction(str(name)))
        curves.loc[rows.index, "reached"] = shares >= target
    return curves[keys].drop_duplicates().merge(estimate_onsets(curves, keys))


def _find_batch_scores(results: Results, scores: pd.DataFrame) -> pd.DataFrame:
    """Return the twin's final score per learner, child and seed, even if the learner's own is undefined."""
    final, learner_columns = results.final, ["model", "condition", "tags"]
    cases = final[final["kind"] == "online"].drop_duplicates([*learner_columns, "child", "seed"])
    measures = scores[[*learner_columns, "metric", "category"]].drop_duplicates()
    pairs = (
        cases.drop(columns=["metric", "category", "sample"]).merge(measures).merge(select_twin_scores(final))
    )
    return pairs.loc[pairs["batch"] > 0, [*MEASURE, "child", "seed", "batch"]]


def milestones(runs: Runs, metric: str | None = None, target: float = TARGET) -> pd.DataFrame:
    """Estimate the median over children of `milestones_by_child`.

    Parameters
    ----------
    runs, metric, target
        As in `milestones_by_child`.

    Returns
    -------
    DataFrame
        A row per learner and metric, with the columns of `summarize_onsets`.
    """
    return sort_for_display(summarize_onsets(milestones_by_child(runs, metric, target), MEASURE))


def summarize_onsets(onsets: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Return bounds on the median onset in each group of `keys`: over seeds first, then over children.

    `*_after` and `*_by` are the medians of the bounds. `tokens` and `age_months` need an onset in all
    `cases` and bounds within a factor of two. `*_low` and `*_high` are a distribution-free 95% interval for
    the median, which needs six children, or six seeds of one child.
    """
    rows = []
    for key, group in split_groups(onsets, keys):
        group = group[group["censoring"] != "unknown"] if group["tokens_by"].notna().any() else group
        bounds, children = group[BOUND_COLUMNS].to_numpy(float), group["child"].to_numpy(str)
        by_child = [bounds[children == child] for child in np.unique(children)]
        seed_count = max(map(len, by_child))
        units = np.array([_compute_median_bounds(part) for part in by_child]) if len(by_child) > 1 else bounds
        rows.append(
            key
            | {"reached": int(np.isfinite(group["tokens_by"]).sum()), "cases": len(group)}
            | dict(zip(BOUND_COLUMNS, _compute_median_bounds(units), strict=True))
            | dict(zip(_INTERVAL_COLUMNS, _compute_median_interval(units), strict=True))
            | {"children": len(by_child), "seeds": seed_count}
            | {"interval": "children" if len(by_child) > 1 else "seeds" if seed_count > 1 else "none"}
        )
    numeric_columns = [*BOUND_COLUMNS, *_INTERVAL_COLUMNS]
    columns = [*keys, "reached", "cases", *numeric_columns, "children", "seeds", "interval"]
    table = add_point_estimates(
        pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(numeric_columns, float))
    )
    table.loc[table["reached"] < table["cases"], list(TIME_COLUMNS)] = np.nan
    return table


def _compute_median_bounds(bounds: Floats) -> Floats:
    """Return the median of each of BOUND_COLUMNS; with an even row count, the outer of the middle values."""
    return _select_order_statistics(bounds, (len(bounds) - 1) // 2)


def _compute_median_interval(bounds: Floats) -> Floats:
    cumulative_probabilities = bdtr(np.arange(len(bounds)), len(bounds), 0.5)
    index = int(np.count_nonzero(cumulative_probabilities < SIGNIFICANCE_LEVEL / 2)) - 1
    return _select_order_statistics(bounds, index) if index >= 0 else np.full(bounds.shape[1], np.nan)


def _select_order_statistics(bounds: Floats, index: int) -> Floats:
    """Return the `index`-th smallest lower bounds and the `index`-th largest upper bounds."""
    ordered = np.sort(bounds, axis=0)
    is_lower = [column.endswith("_after") for column in BOUND_COLUMNS]
    return np.where(
        np.isnan(bounds).any(axis=0), np.nan, np.where(is_lower, ordered[index], ordered[-1 - index])
    )
