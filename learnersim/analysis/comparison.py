"""Final scores, and online learners against their batch twins and their controls.

**Share and gap.** The share is the online mean over the batch mean. Where less is better, as with
perplexity, it is the inverse, so 100% is always par. The gap is how much better the twin does. It is the
sum of `forgetting`, which the learner regains with no budget, and `hearing_once`, which is the rest. The
split needs a condition or a second run that differs only in having budget `none`; otherwise both parts are
empty.

**Undefined scores**, such as the precision of a category that is never used, are left out of means and
areas, and the finding names each headline whose final mean lacks a child or seed.

The `scrambled` control is the same model after the same tokens in random order. The `untrained` control is
the learner with no input. A gain is the score minus the control's, paired by child and seed, and negated
where lower is better.

`verdict` is one of:

- `beats controls`: The interval of every gain is above 0. For a metric with no better direction, `differs
  from controls`.
- `no result`: A gain is not positive, or its interval includes 0. The finding lists these.
- `untested`: The gains are positive, but one has no interval. Add children or seeds.
- `see F1`: Precision and recall are judged together, since a learner that knows only its seed words has a
  precision of 1.
- `no control`: No control has a score.
"""

from typing import Any

import numpy as np
import pandas as pd

from learnersim.analysis.formatting import format_measure
from learnersim.analysis.loading import Runs, load, prepare_table
from learnersim.analysis.metadata import select_brief_rows
from learnersim.analysis.results import MEASURE, PAIRING_COLUMNS, Results
from learnersim.analysis.statistics import (
    CONTROLS,
    NO_CONTROL,
    POOLING_COLUMNS,
    compute_control_gains,
    compute_means,
    estimate_mean,
    estimate_ratio,
    get_bounds,
    prefix_estimate,
    split_groups,
    widen_to_differences,
)

TARGET = 0.9  # the fraction of the batch score that counts as reaching it
PROBE_MEASURE = ["model", "kind", "condition", *POOLING_COLUMNS, "probe", "metric", "category"]
_ESTIMATE_NAMES = ["online", "batch", "share", "gap", "forgetting", "hearing_once"]


def compute_share(online: Any, batch: Any, direction: int) -> Any:
    """Return `online / batch`, or its inverse if `direction` is -1, so that 1 always means equal."""
    numerator, denominator = (online, batch)[::direction]
    return numerator / np.where(denominator > 0, denominator, np.nan)


def select_metric(table: pd.DataFrame, metric: str | None) -> pd.DataFrame:
    """Return the rows of `metric`, or for None the rows of each model's primary metrics."""
    return table[table["headline"] if metric is None else table["metric"] == metric]


def select_twin_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Return the batch models' scores, with the column names by which they join their learners' rows."""
    batch = table.loc[table["kind"] == "batch", [*PAIRING_COLUMNS, "condition", "model", "value"]]
    return batch.rename(columns={"model": "twin", "value": "batch"})


def sort_for_display(table: pd.DataFrame) -> pd.DataFrame:
    """Sort by language, model and condition in order of appearance, with coverage after other metrics."""
    columns = ["category", "tags", "condition", "model", "tagset", "language"]
    ranks = [pd.factorize(table[column])[0] for column in columns if column in table]
    return table.iloc[np.lexsort([(table["metric"] == "coverage").to_numpy(), *ranks])].reset_index(drop=True)


def final_scores(runs: Runs) -> pd.DataFrame:
    """Compute every model's mean for every metric at the end of the input.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.

    Returns
    -------
    DataFrame
        One row per model, condition, language and measure, with `value`, `low` and `high`.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> final_scores(build_example_trajectory())["value"].round(2).tolist()
    [0.52, 0.61]
    """
    return compute_means(load(runs).final, [*MEASURE, "headline"])


def paired_with_batch(runs: Runs, metric: str | None = None) -> pd.DataFrame:
    """Pair each learner with its twin, wherever both were scored on the same tokens.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.
    metric : str, optional
        By default each learner's primary metrics.

    Returns
    -------
    DataFrame
        One row per learner, child, seed and checkpoint, with `online` and `batch`. `unlimited` is the
        learner's score with no budget, if some condition differs only in that.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> paired_with_batch(build_example_trajectory()).loc[0, ["online", "batch"]].tolist()
    [0.3, 0.4]
    """
    results = load(runs)
    pairs = _join_twins(results, results.trajectory, metric)
    return pairs[pairs["batch"].notna()].reset_index(drop=True)


def _join_twins(results: Results, table: pd.DataFrame, metric: str | None) -> pd.DataFrame:
    online = select_metric(table[table["kind"] == "online"], metric)
    other_settings = online["condition"].map(results.get_labels_without("budget")).astype("str")
    online, keys = online.assign(other_settings=other_settings), [*PAIRING_COLUMNS, "other_settings", "model"]
    unlimited = online.loc[online["budget"].isna(), [*keys, "value"]].drop_duplicates(keys)
    pairs = online.merge(select_twin_scores(table), how="left", validate="m:1")
    pairs = pairs.merge(unlimited.rename(columns={"value": "unlimited"}), how="left", validate="m:1")
    columns = [*MEASURE, "twin", "child", "seed", "checkpoint", "tokens", "age_months"]
    return pairs.rename(columns={"value": "online"})[[*columns, "online", "batch", "unlimited"]]


def against_batch(runs: Runs, metric: str | None = None) -> pd.DataFrame:
    """Compare each learner with its twin at the end of the input.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.
    metric : str, optional
        By default each learner's primary metrics.

    Returns
    -------
    DataFrame
        The means `online` and `batch`, their ratio `share`, and the `gap` by which the twin is better.
        The gap is the sum of `forgetting` (the learner's gain with no budget) and `hearing_once` (the
        remainder). Each estimate has `_low` and `_high` columns.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> against_batch(build_example_trajectory())[["model", "share", "gap", "gap_low", "gap_high"]].round(3)
      model  share   gap  gap_low  gap_high
    0   hmm  0.852  0.09    0.065     0.115
    """
    results = load(runs)
    if ("against_batch", metric) not in results.cache:  # the finding, the summary and a table all use it
        pairs = split_groups(_join_twins(results, results.final, metric), [*MEASURE, "twin"])
        rows = [key | _compare_with_twin(results, key["metric"], group) for key, group in pairs]
        estimates = [name + suffix for name in _ESTIMATE_NAMES for suffix in ("", "_low", "_high")]
        table = pd.DataFrame(rows, columns=[*MEASURE, "twin", *estimates, "children", "seeds", "interval"])
        results.cache["against_batch", metric] = sort_for_display(table)
    return results.cache["against_batch", metric].copy()


def _compare_with_twin(results: Results, metric: str, pairs: pd.DataFrame) -> dict[str, Any]:
    if pairs["batch"].notna().any():  # both means are then over the same children and seeds
        pairs = pairs[pairs["batch"].notna()]
    online, batch, unlimited = (pairs[column].to_numpy() for column in ("online", "batch", "unlimited"))
    children, direction = pairs["child"].to_numpy(), results.get_direction(metric)
    bounds = get_bounds(results.get_metric_spec(metric).range)
    gaps = {"gap": batch - online, "forgetting": unlimited - online, "hearing_once": batch - unlimited}
    numerators, denominators = (online, batch)[::direction]
    estimates = {
        "online": estimate_mean(online, children, bounds),
        "batch": estimate_mean(batch, children, bounds),
        "share": estimate_ratio(numerators, denominators, children),
    } | {
        name: estimate_mean(direction * gap, children, widen_to_differences(bounds))
        for name, gap in gaps.items()
    }
    row = {key: value for name in estimates for key, value in prefix_estimate(name, estimates[name]).items()}
    intervals = [estimate["interval"] for estimate in estimates.values() if estimate["interval"] != "none"]
    counts = {name: estimates["online"][name] for name in ("children", "seeds")}
    return row | counts | {"interval": intervals[0] if intervals else "none"}


def compare_with_controls(runs: Runs, metric: str | None = None) -> pd.DataFrame:
    """Compare each model's final score with its scrambled and untrained controls, paired by child.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.
    metric : str, optional
        By default each model's primary metrics.

    Returns
    -------
    DataFrame
        The means `value`, `scrambled` and `untrained`; `gain_scrambled` and `gain_untrained`, with `_low`
        and `_high` columns; and the `verdict`: "beats controls", "no result", "untested" or "no control".
        Precision and recall are judged together, by their F1 ("see F1").

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> compare_with_controls(build_example_trajectory())[["model", "gain_scrambled", "verdict"]]
           model  gain_scrambled         verdict
    0        hmm            0.32  beats controls
    1  batch-hmm             NaN      no control
    """
    results = load(runs)
    if ("controls", metric) not in results.cache:
        final = results.final[results.final["kind"] != "baseline"]
        is_brief = final.index.isin(select_brief_rows(final).index)
        scores = final[final["headline"] | is_brief] if metric is None else select_metric(final, metric)
        table = sort_for_display(compute_control_gains(scores, MEASURE))
        # A control that labels only its seed words has a precision of 1, and one that labels every
        # token has a recall of 1, so neither metric can be judged alone.
        is_one_sided = table["metric"].isin(["precision", "recall"]) & table["verdict"].ne(NO_CONTROL)
        results.cache["controls", metric] = table.assign(
            verdict=table["verdict"].mask(is_one_sided, "see F1")
        )
    return results.cache["controls", metric].copy()


def summarize_probes(runs: Runs) -> pd.DataFrame:
    """Compute each probe's mean at its last administration, beside the controls.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts, or a run's `probes` table.

    Returns
    -------
    DataFrame
        One row per model and measure, with the columns of `compare_with_controls`.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> probes = build_example_trajectory().query("model == 'hmm'").assign(probe="mine", metric="score")
    >>> summarize_probes(probes)[["metric", "value", "scrambled", "verdict"]]
      metric  value  scrambled                verdict
    0  score   0.52        0.2  differs from controls
    """
    probes = prepare_table(runs) if isinstance(runs, pd.DataFrame) else load(runs).probes
    ordered = probes.reset_index(drop=True).sort_values(["tokens", "age_months"], kind="stable")
    last = ordered.drop_duplicates([*PROBE_MEASURE, "child", "seed"], keep="last").sort_index()
    return compute_control_gains(last, PROBE_MEASURE)


def area_under_curve(runs: Runs, metric: str | None = None) -> pd.DataFrame:
    """Compute each learner's mean score while it learns: the area over words heard, divided by its width.

    The area spans the first checkpoint to the last, so compare only runs with the same checkpoints.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.
    metric : str, optional
        By default each learner's primary metrics.

    Returns
    -------
    DataFrame
        One row per learner and measure, with `value`, `low` and `high`.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> area_under_curve(build_example_trajectory())["value"].round(2).tolist()
    [0.46]
    """
    table = select_metric(load(runs).trajectory, metric)
    keys = [*MEASURE, "child", "seed", "minimum", "maximum"]
    table = table[table["kind"] == "online"].sort_values("checkpoint", kind="stable")
    steps = table.groupby(keys, sort=False, dropna=False)[["tokens", "value"]].diff()
    trapezoids = table[keys].assign(
        width=steps["tokens"], area=steps["tokens"] * (table["value"] - steps["value"] / 2)
    )
    totals = trapezoids.groupby(keys, sort=False, dropna=False).sum().reset_index()
    return compute_means(totals.assign(value=totals["area"] / totals["width"]), MEASURE)


def summary(runs: Runs) -> pd.DataFrame:
    """Build the short table of final scores: each learner beside its twin, then the other batch models.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.

    Returns
    -------
    DataFrame
        `model`, `measure`, `online`, `batch` and `share`. `condition`, `tags` and the controls appear if
        they have values, and `language` and `tagset` if they differ between rows.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> summary(build_example_trajectory()).round(2)
      model    measure    tags  online  batch  share  scrambled  untrained
    0   hmm  V-measure  twelve    0.52   0.61   0.85        0.2        0.1
    """
    results = load(runs)
    learners, means = against_batch(results), compare_with_controls(results)
    keys = ["model", "condition", *POOLING_COLUMNS]
    twins = pd.MultiIndex.from_frame(learners.loc[learners["batch"].notna(), ["twin", *keys[1:]]])
    primary = results.final.loc[results.final["headline"], ["model", "tags", "metric"]].drop_duplicates()
    means = means.merge(primary.astype(means.dtypes[primary.columns]))  # without the added F1 rows
    is_other_batch_model = means["kind"].eq("batch") & ~pd.MultiIndex.from_frame(means[keys]).isin(twins)
    learners = learners.astype(means.dtypes[MEASURE]).merge(means[[*MEASURE, *CONTROLS]], how="left")
    rows = learners.to_dict("records") + means[is_other_batch_model].rename(
        columns={"value": "batch"}
    ).to_dict("records")
    table = pd.DataFrame(
        [
            row | {"measure": format_measure(row, results.get_metric_spec(row["metric"]).label)}
            for row in rows
        ],
        columns=[*keys, "measure", "tags", "online", "batch", "share", *CONTROLS],
    )
    unused = [column for column in ("condition", "tags") if not table[column].any()]
    unused += [column for column in POOLING_COLUMNS if table[column].nunique() < 2]
    return table.drop(columns=unused + [column for column in CONTROLS if table[column].isna().all()])
