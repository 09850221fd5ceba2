"""Whether one category emerges before another: an exact test, paired by child.

1. At each of the `thresholds` (0.2 to 0.8), a category's `lead` is how much longer its corrected F1 is at
   or above the threshold than the other's. For rising curves this is the difference in restricted mean
   onset, so a category that never emerges counts as later. Time is the square root of the fraction of the
   input heard.
2. Each child has one vote: the sign of the mean lead over thresholds and seeds.
3. The votes get one exact two-sided sign test, `p_value`, so more thresholds do not raise the error rate.
4. `earlier` names a category if p ≤ 0.05 and no single threshold shows a significant opposite order.

Six children who all agree give p = 1/32, and five can never give an order. Each learner and condition is a
separate test, with no correction for their number. The report states an order of nouns and verbs only when
`earlier` does. `scenarios/nouns-before-verbs.toml` runs this comparison.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr

from learnersim.analysis.emergence import LEARNER_COLUMNS, SIGNIFICANCE_LEVEL, select_online_scores
from learnersim.analysis.loading import Runs, load
from learnersim.analysis.statistics import split_groups
from learnersim.core.arrays import Floats
from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.evaluate.probes.emergence import compute_corrected_f1

THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_TOLERANCE = 1e-9  # a smaller lead is a tie
_COLUMNS = [
    *LEARNER_COLUMNS,
    *("first", "second", "threshold", "first_earlier", "second_earlier", "undecided", "lead", "children"),
    *("children_first", "children_second", "p_value", "earlier", "synthetic"),
]


def compare_categories(
    runs: Runs, first: str = "noun", second: str = "verb", thresholds: Sequence[float] = THRESHOLDS
) -> pd.DataFrame:
    """Test whether one gold category emerges before another in each learner.

    A category's lead at a threshold is how much longer it is at or above it than the other category: the
    difference in restricted mean onset, which is defined for censored onsets too. Each child has one vote,
    the sign of the mean lead over thresholds and seeds. The votes get a single two-sided sign test, so the
    number of thresholds does not inflate the error rate.

    Parameters
    ----------
    runs : Run, path or list
        Runs with scrambled controls.
    first, second : str
        Two gold categories.
    thresholds : sequence of float
        Values of (F1 - control) / (1 - control) at which to compare the onsets.

    Returns
    -------
    DataFrame
        A row per learner and threshold, counting the children with `first_earlier`, `second_earlier` and
        `undecided`, and the first category's mean `lead`, from -1 to 1.
        The test is the same in all rows of a learner: the votes `children_first` and
        `children_second`, `p_value`, and `earlier`. That is the earlier category, or "" if `p_value` is
        above 0.05 or the opposite order is significant at some threshold.

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(3_000), learners=["exchange"], twins=False, checkpoints=3)
    >>> compare_categories(run, "noun", "verb").loc[0, "earlier"]  # one child supports no order
    ''
    """
    scores = compute_corrected_f1(select_online_scores(load(runs)))
    if scores["corrected"].isna().all():
        raise LearnersimError(
            "compare_categories needs an online learner, gold tags and a scrambled control. "
            "Run the scenario on a tagged corpus with controls = true."
        )
    for category in (first, second):
        if category not in (categories := scores["category"].unique().tolist()):
            raise create_unknown_name_error("category", category, categories)
    if first == second:
        raise LearnersimError(f"first and second must be different categories; both are {first!r}.")
    if not len(thresholds) or not all(0 < threshold <= 1 for threshold in thresholds):
        raise LearnersimError(
            f"thresholds must be one or more values above 0 and at most 1; got {thresholds!r}."
        )
    return compare_onsets(scores, first, second, thresholds)


def compare_onsets(
    scores: pd.DataFrame, first: str, second: str, thresholds: Sequence[float] = THRESHOLDS
) -> pd.DataFrame:
    """Return the table of `compare_categories` from `scores`, a result of `compute_corrected_f1`."""
    keys = [*LEARNER_COLUMNS, "child", "seed"]
    scores = scores.dropna(subset="corrected")
    curves = (
        scores.loc[scores["category"] == name, [*keys, "tokens", "corrected"]] for name in (first, second)
    )
    pairs = pd.merge(*curves, on=[*keys, "tokens"], suffixes=("_first", "_second")).sort_values("tokens")
    constants = {"first": first, "second": second, "synthetic": bool(scores["synthetic"].any())}
    levels, tables = np.unique(thresholds), []
    for key, rows in split_groups(pairs, LEARNER_COLUMNS):
        leads = [
            np.mean([_compute_leads(curve, levels) for _, curve in child_rows.groupby("seed")], axis=0)
            for _, child_rows in rows.groupby("child")
        ]
        tables.append(
            _test_order(np.array(leads), first, second).assign(threshold=levels, **key, **constants)
        )
    return pd.concat(tables, ignore_index=True)[_COLUMNS] if tables else pd.DataFrame(columns=_COLUMNS)


def _compute_leads(curve: pd.DataFrame, thresholds: Floats) -> Floats:
    """Return, per threshold, how much longer the first category is at or above it than the second.

    Time is the square root of the fraction of the input, on which the default checkpoints are equidistant.
    """
    first, second = (
        curve[f"corrected_{name}"].to_numpy()[:, None] >= thresholds for name in ("first", "second")
    )
    tokens = curve["tokens"].to_numpy(float)
    return np.asarray(np.trapezoid(first.astype(float) - second, np.sqrt(tokens / tokens[-1]), axis=0))


def _run_sign_test(leads: Floats) -> tuple[int, int, float]:
    """Return the numbers of positive and of negative `leads`, and the exact two-sided p-value."""
    positive_count, negative_count = int((leads > _TOLERANCE).sum()), int((leads < -_TOLERANCE).sum())
    tail = bdtr(min(positive_count, negative_count), positive_count + negative_count, 0.5)
    return positive_count, negative_count, min(1.0, 2 * float(tail))


def _test_order(leads: Floats, first: str, second: str) -> pd.DataFrame:
    """Return a row per threshold for `leads`, an array [child, threshold]."""
    table = pd.DataFrame(map(_run_sign_test, leads.T), columns=["first_earlier", "second_earlier", "p_value"])
    first_votes, second_votes, p_value = _run_sign_test(leads.mean(axis=1))
    is_opposite = (table["first_earlier"] > table["second_earlier"]) != (first_votes > second_votes)
    is_contradicted = (is_opposite & (table["p_value"] <= SIGNIFICANCE_LEVEL)).any()
    leader = first if first_votes > second_votes else second
    return table.assign(
        undecided=len(leads) - table["first_earlier"] - table["second_earlier"],
        lead=leads.mean(axis=0),
        children=len(leads),
        children_first=first_votes,
        children_second=second_votes,
        p_value=p_value,
        earlier=leader if p_value <= SIGNIFICANCE_LEVEL and not is_contradicted else "",
    )
