"""Developmental curves: each child's, and their mean over the whole range."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from learnersim.analysis.loading import prepare_table
from learnersim.analysis.results import MEASURE
from learnersim.analysis.statistics import ESTIMATE, compute_margin
from learnersim.core.arrays import Array, Floats
from learnersim.core.errors import LearnersimError, create_unknown_name_error

#: The arrays of one curve: the x column, `value`, `low`, `high`, `children`, `seeds` and `segment`.
type Curve = dict[str, Array]

AXES = ("tokens", "age_months")
MEAN = ""  # the `child` of a mean curve
_MAX_POINTS = 1_000  # the largest number of checkpoints of one child


class _Series(NamedTuple):
    """The curve of one unit: a seed of one child, or a child's mean over seeds."""

    x_values: Floats
    values: Floats


def mean_curves(table: pd.DataFrame, x: str = "tokens") -> pd.DataFrame:
    """Compute each child's curve for every measure, and the mean curve of several children.

    Scores are interpolated linearly in age, or in the logarithm of words heard, and never extrapolated.
    Over words, the mean is the plain mean where most children have data; elsewhere it follows the mean
    change of the children that have data, so it does not jump when a child's input ends. Over age,
    children start learning at different points and their changes are not comparable: the mean is the
    plain mean, and a new `segment` starts wherever the set of children changes.

    Parameters
    ----------
    table : DataFrame
        A trajectory, or part of one.
    x : {"tokens", "age_months"}
        The horizontal axis.

    Returns
    -------
    DataFrame
        One row per point. `child` is empty for a mean, and `children` counts the children with data at
        that point. Only points of one `segment` may be joined by a line.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> curves = mean_curves(build_example_trajectory())
    >>> curves.query("model == 'hmm' and child == ''")["value"].round(2).tolist()
    [0.32, 0.42, 0.52]
    """
    parts = []
    for key, curves in iterate_curves(prepare_table(table), x):
        for child, curve in curves.items():
            interval = np.where(np.isnan(curve["low"]), "none", "children" if child == MEAN else "seeds")
            parts.append(pd.DataFrame({**key, "child": child, **curve, "interval": interval}))
    empty = pd.DataFrame(columns=[*MEASURE, "child", x, *ESTIMATE, "segment"])
    return pd.concat(parts, ignore_index=True) if parts else empty


def iterate_curves(
    table: pd.DataFrame, x: str, column: str = "value"
) -> Iterator[tuple[dict[str, Any], dict[str, Curve]]]:
    """Yield each measure's key and its curves of `column` by child. `table` is from `prepare_table`."""
    if x not in AXES:
        raise create_unknown_name_error("axis", x, AXES)
    by = [name for name in [*MEASURE, "probe"] if name in table]
    is_valid = (table[x].to_numpy() > 0) & ~np.isnan(table[column].to_numpy())
    # Arrays avoid the cost of one DataFrame per measure.
    names = [*by, "child", "seed", "checkpoint", "minimum", "maximum", x, column]
    arrays = {name: table[name].to_numpy()[is_valid] for name in names}
    codes = pd.factorize(pd.Series(zip(*(arrays[name].astype(str) for name in by), strict=True)))[0]
    for code in range(codes.max(initial=-1) + 1):
        rows = {name: array[codes == code] for name, array in arrays.items()}
        key = {name: rows[name][0] for name in by}
        curves = {child: _average_series(seeds, x) for child, seeds in _split_series(rows, x, column).items()}
        for curve in curves.values():
            curve |= {"seeds": curve["children"], "children": np.ones_like(curve["children"])}
        if len(curves) > 1:
            mean = _average_series([_Series(curve[x], curve["value"]) for curve in curves.values()], x)
            seed_count = max(curve["seeds"].max() for curve in curves.values())
            curves[MEAN] = mean | {"seeds": np.full_like(mean["children"], seed_count)}
        bounds = np.fmax(rows["minimum"][0], -np.inf), np.fmin(rows["maximum"][0], np.inf)
        for curve in curves.values():
            curve |= {name: curve[name].clip(*bounds) for name in ("value", "low", "high")}
        yield key, curves


def _split_series(rows: dict[str, Array], x: str, column: str) -> dict[str, list[_Series]]:
    checkpoints, x_values, values = (rows[name].astype(float) for name in ("checkpoint", x, column))
    unit_indices: dict[tuple[str, int], list[int]] = {}
    for index, unit in enumerate(zip(rows["child"].tolist(), rows["seed"].tolist(), strict=True)):
        unit_indices.setdefault(unit, []).append(index)
    series: dict[str, list[_Series]] = {}
    for (child, _), indices in unit_indices.items():
        if len(set(checkpoints[indices])) < len(indices):
            raise LearnersimError("This table repeats a checkpoint. Join runs with learnersim.analysis.load.")
        # Of several checkpoints at one age, the last holds the learner's final state at that age.
        descending = np.array(indices)[np.argsort(-checkpoints[indices])]
        distinct, first_indices = np.unique(x_values[descending], return_index=True)
        series.setdefault(child, []).append(_Series(distinct, values[descending][first_indices]))
    return series


def _average_series(units: list[_Series], x: str) -> Curve:
    if len(units) == 1:
        grid, values = units[0]
        bounds = dict.fromkeys(["low", "high"], np.full(len(grid), np.nan))
        counts = {"children": np.ones(len(grid), int), "segment": np.zeros(len(grid), int)}
        return {x: grid, "value": values, **bounds, **counts}
    grid = np.unique(np.concatenate([unit.x_values for unit in units]))
    grid = grid[np.linspace(0, len(grid) - 1, min(len(grid), _MAX_POINTS)).round().astype(int)]
    ends = np.array([unit.x_values[[0, -1]] for unit in units])
    if x != "tokens":  # a point on each side of a break, so that the segments cover the whole range
        ends = np.append(ends, np.nextafter(ends, [-np.inf, np.inf]).clip(grid[0], grid[-1]))
    grid = np.union1d(grid, ends)
    scale = np.log if x == "tokens" else np.asarray
    matrix = np.array([np.interp(scale(grid), scale(u.x_values), u.values, np.nan, np.nan) for u in units])
    has_data = ~np.isnan(matrix).all(axis=0)
    grid, matrix = grid[has_data], matrix[:, has_data]
    is_present = ~np.isnan(matrix)
    if x == "tokens":
        breaks = ~(is_present[:, 1:] & is_present[:, :-1]).any(axis=0)
    else:
        breaks = (is_present[:, 1:] != is_present[:, :-1]).any(axis=0)
    blocks = np.split(matrix, np.flatnonzero(breaks) + 1, axis=1)
    value, margin = np.hstack([_chain_means(block) for block in blocks])
    counts = {"children": is_present.sum(axis=0), "segment": np.append(0, breaks.cumsum())}
    return {x: grid, "value": value, "low": value - margin, "high": value + margin, **counts}


def _chain_means(matrix: Floats) -> Floats:
    """Return the chained mean and its margin at each column of a unit-by-point matrix, with NaN if absent.

    The margin is from a jackknife over units, which equals the t interval where no unit is absent.
    """
    matrix = matrix[~np.isnan(matrix).all(axis=1)]
    counts = (~np.isnan(matrix)).sum(axis=0)
    anchor = len(counts) - 1 - counts[::-1].argmax()
    # Column 0 is the level at the anchor, and the other columns are the changes between points.
    terms = np.column_stack([matrix[:, anchor], np.diff(matrix)])
    weights, terms = ~np.isnan(terms), np.nan_to_num(terms)
    full = terms.sum(axis=0) / weights.sum(axis=0)
    remaining = weights.sum(axis=0) - weights
    means = np.vstack([full, np.where(remaining, (terms.sum(axis=0) - terms) / remaining.clip(1), full)])
    levels = means.cumsum(axis=1)
    curves = levels - levels[:, [anchor]] + means[:, [0]]
    standard_error = np.sqrt((len(matrix) - 1) * curves[1:].var(axis=0))
    return np.array([curves[0], compute_margin(standard_error, counts)])
