"""Means over children, with 95% intervals from Student's t distribution.

Intervals are 95% Student's t intervals, clipped to the metric's range. Gaps and gains are paired. A share
is a ratio of two means, with its interval computed on the log scale. Children have equal weight, whatever
their amount of speech or number of seeds. No interval is corrected for multiple comparisons.

| Data | `interval` column | The units are |
|---|---|---|
| Several children | `children` | Children, each averaged over its seeds |
| One child, several seeds | `seeds` | Seeds: the interval says nothing of other children |
| One child and one seed, or identical scores | `none` | There is no interval |

With two or three children, intervals are wide. They assume roughly normal scores, so treat one near the
limit of a metric as approximate.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from learnersim.core.arrays import Floats

type Bounds = tuple[float, float]

CONFIDENCE_LEVEL = 0.95
UNBOUNDED = (-np.inf, np.inf)
ESTIMATE = ["value", "low", "high", "children", "seeds", "interval"]
#: Rows that differ in these columns are never averaged together.
POOLING_COLUMNS = ["language", "tagset"]
CONTROLS = ["scrambled", "untrained"]
BEATS_CONTROLS, DIFFERS_FROM_CONTROLS = "beats controls", "differs from controls"
NO_RESULT, UNTESTED, NO_CONTROL = "no result", "untested", "no control"
_TOLERANCE = 1e-12  # differences below this are rounding error


def split_groups(table: pd.DataFrame, by: Sequence[str]) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Return the key and the rows of each group, in order of appearance. NaN is a valid key."""
    grouped = table.groupby(list(by), sort=False, dropna=False, observed=True)
    return [(dict(zip(by, key, strict=True)), rows) for key, rows in grouped]


def compute_margin(standard_error: ArrayLike, unit_count: ArrayLike) -> Floats:
    """Return the half-width of a t interval; NaN if `unit_count` is below 2 or `standard_error` is 0."""
    quantile = stdtrit(np.asarray(unit_count, float) - 1, (1 + CONFIDENCE_LEVEL) / 2)
    return np.where(np.asarray(standard_error) > _TOLERANCE, quantile * standard_error, np.nan)


def _reduce_to_units(values: ArrayLike, children: ArrayLike) -> tuple[Floats, dict[str, Any]]:
    """Return the independent units (child means, or the seeds of a single child) and their counts."""
    codes, units = np.unique(np.asarray(children), return_inverse=True)[1], np.asarray(values, float)
    seed_counts = np.bincount(codes)
    counts = {"children": len(seed_counts), "seeds": int(seed_counts.max(initial=0))}
    return (np.bincount(codes, units) / seed_counts if len(seed_counts) > 1 else units), counts


def _compute_unit_margin(units: Floats) -> float:
    if len(units) < 2:
        return np.nan
    return float(compute_margin(units.std(ddof=1) / np.sqrt(len(units)), len(units)))


def _build_estimate(value: float, low: float, high: float, counts: dict[str, Any]) -> dict[str, Any]:
    interval = "none" if np.isnan(low) else "children" if counts["children"] > 1 else "seeds"
    return {"value": value, "low": low, "high": high, **counts, "interval": interval}


def estimate_mean(values: ArrayLike, children: ArrayLike, bounds: Bounds = UNBOUNDED) -> dict[str, Any]:
    """Estimate a mean over children. For a paired gap, pass the differences.

    Parameters
    ----------
    values : array-like
        One value per child and seed. Any NaN makes the estimate NaN.
    children : array-like
        The child of each value. Children have equal weight; with one child, the seeds are the units.
    bounds : (float, float)
        The range to which the interval is clipped.

    Returns
    -------
    dict
        The `ESTIMATE` columns. With one unit, or identical units, `low` and `high` are NaN.

    Examples
    --------
    >>> estimate = estimate_mean([0.5, 0.6, 0.7], ["Ann", "Bob", "Cal"])
    >>> print("{value:.2f} [{low:.2f}, {high:.2f}] over {interval}".format(**estimate))
    0.60 [0.35, 0.85] over children
    """
    units, counts = _reduce_to_units(values, children)
    mean, margin = float(units.mean()) if len(units) else np.nan, _compute_unit_margin(units)
    return _build_estimate(
        mean, np.maximum(mean - margin, bounds[0]), np.minimum(mean + margin, bounds[1]), counts
    )


def estimate_ratio(numerators: ArrayLike, denominators: ArrayLike, children: ArrayLike) -> dict[str, Any]:
    """Estimate the ratio of two paired means, with a t interval on the log scale (delta method).

    Parameters
    ----------
    numerators, denominators : array-like
        Paired non-negative values, one per child and seed.
    children : array-like
        The child of each pair.

    Returns
    -------
    dict
        The `ESTIMATE` columns. The ratio is NaN if the mean denominator is not positive, or if any
        value is negative.

    Examples
    --------
    >>> estimate = estimate_ratio([0.5, 0.6, 0.7], [0.6, 0.7, 0.7], ["Ann", "Bob", "Cal"])
    >>> print("{value:.2f} [{low:.2f}, {high:.2f}]".format(**estimate))
    0.90 [0.70, 1.16]
    """
    top, counts = _reduce_to_units(numerators, children)
    bottom, _ = _reduce_to_units(denominators, children)
    if not (len(top) and bottom.mean() > 0 and min(top.min(), bottom.min()) >= 0):
        return _build_estimate(np.nan, np.nan, np.nan, counts)
    ratio = float(top.mean() / bottom.mean())
    margin = _compute_unit_margin(top / top.mean() - bottom / bottom.mean()) if ratio > 0 else np.nan
    return _build_estimate(ratio, ratio * np.exp(-margin), ratio * np.exp(margin), counts)


def prefix_estimate(name: str, estimate: dict[str, Any]) -> dict[str, float]:
    """Return `estimate` under the keys `name`, `name_low` and `name_high`."""
    return {name: estimate["value"], f"{name}_low": estimate["low"], f"{name}_high": estimate["high"]}


def _extract_groups(
    table: pd.DataFrame, by: Sequence[str], columns: Sequence[str]
) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """Return the group keys, and per group the arrays of `columns`, `child` and the metric's `bounds`.

    Groups are split by `POOLING_COLUMNS` too. Arrays avoid the cost of one DataFrame per group.
    """
    keys = [*by, *(column for column in POOLING_COLUMNS if column in table and column not in by)]
    codes = table.groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    arrays = {column: table[column].to_numpy(float) for column in columns}
    arrays["child"] = pd.factorize(table["child"])[0]
    if pd.MultiIndex.from_arrays([codes, arrays["child"], table["seed"]]).has_duplicates:
        raise ValueError(f"A group of {keys} repeats a child and seed; select one checkpoint of one metric.")
    bounds = table.reindex(columns=["minimum", "maximum"]).to_numpy(float)
    bounds = np.where(np.isnan(bounds), UNBOUNDED, bounds)
    indices = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))[:-1]
    groups = [
        {name: array[index] for name, array in arrays.items()} | {"bounds": tuple(bounds[index[0]])}
        for index in indices
    ]
    return table[keys].iloc[[index[0] for index in indices]].reset_index(drop=True), groups


def compute_means(
    table: pd.DataFrame, by: Sequence[str], column: str = "value", bounds: Bounds | None = None
) -> pd.DataFrame:
    """Compute the mean of a column in each group, with its interval.

    Parameters
    ----------
    table : DataFrame
        One row per group, `child` and `seed`. Rows whose value is NaN are dropped.
    by : sequence of str
        The grouping columns. `language` and `tagset` are added if the table has them.
    column : str
        The column to average.
    bounds : (float, float), optional
        The range of the values. By default the table's `minimum` and `maximum` columns, if any.

    Returns
    -------
    DataFrame
        The grouping columns and the `ESTIMATE` columns.

    Examples
    --------
    >>> table = pd.DataFrame({"model": "hmm", "child": ["Ann", "Bob"], "seed": 0, "value": [0.5, 0.7]})
    >>> compute_means(table, ["model"], bounds=(0, 1))[["model", "value", "low", "high"]]
      model  value  low  high
    0   hmm    0.6  0.0   1.0
    """
    keys, groups = _extract_groups(table[table[column].notna()], by, [column])
    estimates = [estimate_mean(group[column], group["child"], bounds or group["bounds"]) for group in groups]
    return keys.join(pd.DataFrame(estimates, columns=ESTIMATE))


def get_bounds(metric_range: tuple[float | None, float | None]) -> Bounds:
    """Return a metric's range with infinities in place of None."""
    low, high = metric_range
    return -np.inf if low is None else low, np.inf if high is None else high


def widen_to_differences(bounds: Bounds) -> Bounds:
    """Return the range of the difference between two values within `bounds`."""
    return bounds[0] - bounds[1], bounds[1] - bounds[0]


def compute_control_gains(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Compute each group's mean, the means of its controls, and the paired gain over each control.

    Parameters
    ----------
    table : DataFrame
        As for `compute_means`, with the columns `value`, `scrambled` and `untrained`. The gain is the
        value minus the control, negated in rows whose optional column `direction` is -1. Where that is 0,
        neither direction is better, and a gain of either sign counts ("differs from controls").
    by : sequence of str
        The grouping columns.

    Returns
    -------
    DataFrame
        The columns of `compute_means`; per control, its mean and `gain_CONTROL` with `_low` and `_high`;
        and `verdict`. That is "beats controls" if the interval of every gain is above 0, "no result" if
        a gain is not positive or its interval includes 0, "untested" if a positive gain has no
        interval, and "no control" if no control has a score.

    Examples
    --------
    >>> scores = {"value": [0.5, 0.6], "scrambled": [0.1, 0.19], "untrained": [0.5, 0.55]}
    >>> table = pd.DataFrame({"model": "hmm", "child": ["Ann", "Bob"], "seed": 0, **scores})
    >>> compute_control_gains(table, ["model"])["verdict"].item()
    'no result'
    """
    table = table[table["value"].notna()]
    table = table.assign(direction=table.get("direction", 1), **table.reindex(columns=CONTROLS))
    keys, groups = _extract_groups(table, by, ["value", "direction", *CONTROLS])
    rows = []
    for group in groups:
        row, gains = estimate_mean(group["value"], group["child"], group["bounds"]), []
        direction = group["direction"][0]
        for control in CONTROLS:
            mask = ~np.isnan(group[control])
            differences = (direction or 1) * (group["value"] - group[control])
            gain = estimate_mean(
                differences[mask], group["child"][mask], widen_to_differences(group["bounds"])
            )
            row[control] = estimate_mean(group[control][mask], group["child"][mask])["value"]
            row |= prefix_estimate(f"gain_{control}", gain)
            gains += [gain] if mask.any() else []
        rows.append(row | {"verdict": _classify_gains(gains, is_directed=bool(direction))})
    gain_columns = [f"gain_{control}{suffix}" for control in CONTROLS for suffix in ("", "_low", "_high")]
    return keys.join(pd.DataFrame(rows, columns=[*ESTIMATE, *CONTROLS, *gain_columns, "verdict"]))


def _classify_gains(gains: list[dict[str, Any]], is_directed: bool) -> str:
    if not gains:
        return NO_CONTROL
    for gain in gains:
        size = gain["value"] if is_directed else abs(gain["value"])
        if size <= _TOLERANCE or gain["low"] <= 0 <= gain["high"]:
            return NO_RESULT
    if any(gain["interval"] == "none" for gain in gains):
        return UNTESTED
    return BEATS_CONTROLS if is_directed else DIFFERS_FROM_CONTROLS
