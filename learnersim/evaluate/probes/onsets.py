"""Interval-censored onsets: the input after which a criterion holds, as far as the checkpoints show.

An *onset* is the amount of input from which a criterion holds until the end. Checkpoints give only bounds
on it.

The columns are:

- `tokens_after`: The last checkpoint before the criterion first holds, or 0.
- `tokens_by`: The first checkpoint after it last fails, or `inf`.
- `censoring`: `left`: it holds at the first checkpoint. `interval`. `right`: it fails at the last.
  `unknown`: no control was run.
- `tokens`: The geometric mean of the bounds if they are within a factor of two, else empty.
- `age_months_after`, `age_months_by`, `age_months`: The same in the child's age.

A curve that fluctuates around the threshold gets wide bounds. If one grid of checkpoints contains another,
their bounds overlap, so their point estimates agree within a factor of two. More checkpoints can narrow the
bounds.

These functions return onsets:

- `probes.emergence(trajectory, threshold=0.5)`. Criterion: A gold category's corrected F1 is at least
  `threshold`. A row per: Child, seed, model and category.
- `analysis.emergence(runs, threshold=0.5)`. Criterion: The same. A row per: Learner and category.
- `analysis.milestones_by_child(runs, metric, target=0.9)`. Criterion: A learner has `target` of its twin's
  final score. An undefined score fails. A row per: Child, seed, learner and metric.
- `analysis.milestones(runs, metric, target=0.9)`. Criterion: The same. A row per: Learner and metric.
- `probes.word_ages(run.select(...)[0])`. Criterion: A word has been heard, and over half of its held-out
  tokens are correct. A row per: Held-out word.

`probes` is `learnersim.evaluate.probes`. The rows per learner give bounds on the **median**, over seeds and
then over children, so one child cannot move them far. `reached` of the `cases` have an onset, and a point
estimate needs all of them. `tokens_low` and `tokens_high` are a distribution-free 95% interval for the
median; it needs six children, or six seeds of one child.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

#: A point estimate needs `tokens_by / tokens_after` to be at most this.
MAX_BOUND_RATIO = 2
TIME_COLUMNS = ("tokens", "age_months")
BOUND_COLUMNS = [f"{column}_{bound}" for column in TIME_COLUMNS for bound in ("after", "by")]
ONSET_COLUMNS = [*TIME_COLUMNS, *BOUND_COLUMNS, "censoring"]


def estimate_onsets(curves: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Return ONSET_COLUMNS for each group of `curves`, which has TIME_COLUMNS and a boolean `reached`.

    The lower bound is the last checkpoint before the first success (0 if there is none). The upper bound is
    the first checkpoint after the last failure (infinite if there is none). A fluctuating curve therefore
    gets wide bounds, and the bounds from a checkpoint grid overlap those from any refinement of it.
    """
    curves = curves.sort_values("tokens", kind="stable", ignore_index=True)
    group_ids = curves.groupby(list(keys), dropna=False, sort=False).ngroup()
    reached = curves["reached"].astype(bool)
    is_before = ~reached.groupby(group_ids).cummax()
    is_stable = reached[::-1].groupby(group_ids).cummin()[::-1]
    onsets = curves.loc[~group_ids.duplicated(), list(keys)].reset_index(drop=True)
    for column in TIME_COLUMNS:
        times = curves[column].astype(float)
        lower = times.where(is_before, 0).groupby(group_ids).max(skipna=False)
        upper = times.where(is_stable, np.inf).groupby(group_ids).min(skipna=False)
        has_times = times.notna().groupby(group_ids).any()
        onsets[f"{column}_after"], onsets[f"{column}_by"] = lower.where(has_times), upper.where(has_times)
    return add_point_estimates(onsets)[[*keys, *ONSET_COLUMNS]]


def add_point_estimates(onsets: pd.DataFrame) -> pd.DataFrame:
    """Add `censoring`, and `tokens` and `age_months` where the bounds are within MAX_BOUND_RATIO."""
    lower, upper = onsets["tokens_after"], onsets["tokens_by"]
    is_narrow = upper <= MAX_BOUND_RATIO * lower
    censoring = np.select(
        [upper.isna(), upper == np.inf, lower == 0], ["unknown", "right", "left"], "interval"
    )
    return onsets.assign(
        tokens=np.sqrt((lower * upper).where(is_narrow)),
        age_months=((onsets["age_months_after"] + onsets["age_months_by"]) / 2).where(is_narrow),
        censoring=pd.array(censoring, "str"),
    )
