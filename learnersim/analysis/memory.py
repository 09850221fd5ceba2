"""The memory that each learner uses, and the budget that it needs."""

import numpy as np
import pandas as pd

from learnersim.analysis.comparison import TARGET, against_batch
from learnersim.analysis.loading import Runs, load
from learnersim.analysis.statistics import POOLING_COLUMNS, split_groups

_LEARNER_COLUMNS = ["model", "condition", "budget", *POOLING_COLUMNS]


def memory_used(runs: Runs) -> pd.DataFrame:
    """Compute each learner's memory use, as means over children.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.

    Returns
    -------
    DataFrame
        The most `traces` held at a checkpoint, the traces `forgotten`, and the `tokens` heard.
        `traces` is NaN for a learner that reports none.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> memory_used(build_example_trajectory().assign(metric="traces", value=900))["traces"].tolist()
    [900.0]
    """
    table = load(runs).trajectory
    table = table[table["kind"] == "online"]
    counts = {name: table["value"].where(table["metric"] == name) for name in ("traces", "forgotten")}
    table = table[[*_LEARNER_COLUMNS, "child", "seed", "tokens"]].assign(**counts)
    peaks = table.groupby([*_LEARNER_COLUMNS, "child", "seed"], sort=False, dropna=False).max()
    by_child = peaks.groupby([*_LEARNER_COLUMNS, "child"], sort=False, dropna=False).mean()
    return by_child.groupby(_LEARNER_COLUMNS, sort=False, dropna=False).mean().reset_index()


def memory_needed(runs: Runs, metric: str | None = None, target: float = TARGET) -> pd.DataFrame:
    """Find the smallest budget tried from which a learner's mean share of the batch score stays at a target.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts, with several budgets.
    metric : str, optional
        By default all primary metrics of the learner must reach the target.
    target : float
        The required share.

    Returns
    -------
    DataFrame
        `needed` is infinite if only an unlimited budget suffices, and NaN if none does. `smallest` is the
        smallest budget tried, and `condition` holds the other settings.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> memory_needed(build_example_trajectory(budgets=(100, None)))["needed"].tolist()
    [inf]
    """
    results = load(runs)
    table = against_batch(results, metric)
    table = table[table["share"].notna()]
    other_settings = table["condition"].map(results.get_labels_without("budget"))
    table = table.assign(condition=other_settings, budget=table["budget"].fillna(np.inf))
    by, rows = ["model", "condition", "tags", "categories", *POOLING_COLUMNS], []
    for key, group in split_groups(table, by):
        lowest_shares = group.groupby("budget")["share"].min()[::-1]
        sufficient_budgets = lowest_shares.index[(lowest_shares >= target).cummin().to_numpy()]
        if len(lowest_shares) > 1:
            rows.append(key | {"smallest": lowest_shares.index[-1], "needed": sufficient_budgets.min()})
    return pd.DataFrame(rows, columns=[*by, "smallest", "needed"])
