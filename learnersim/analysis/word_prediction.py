"""Word perplexity and the probes of prediction and word order, as tables."""

import pandas as pd

from learnersim.analysis.comparison import PROBE_MEASURE
from learnersim.analysis.loading import Runs, load
from learnersim.analysis.results import Results
from learnersim.analysis.statistics import CONTROLS, compute_control_gains
from learnersim.evaluate.prediction_specs import PREDICTION_PROBES

PERPLEXITY_METRICS = ("word_perplexity", "child_word_perplexity")
#: A probe's metric PREFIX_NAME is shown as the column NAME beside PREFIX_accuracy.
COMPANION_NAMES = ("chance", "corrected", "coverage", "count")
#: Each metric of a model's determiners, and the same statistic of the child's.
_CHILD_METRICS = {f"productivity_{name}": f"productivity_child_{name}" for name in ("overlap", "bias")}
_UNIT_COLUMNS = ["child", "seed", "tokens", "age_months"]
_GAIN_LABELS = {
    ("word_perplexity", ""): "Word perplexity: Reduction (%)",
    ("ordering_accuracy", "novel"): "Child’s word order, novel: Gain (points)",
    ("input_ordering_accuracy", "novel"): "Held-out word order, novel: Gain (points)",
}


def select_prediction_scores(results: Results) -> pd.DataFrame:
    """Return each model's scores over time, with the columns of COMPANION_NAMES and `child_value`."""
    trajectory, probes = results.trajectory, results.probes
    perplexities = trajectory[trajectory["metric"].isin(PERPLEXITY_METRICS)].assign(probe="")
    probes = probes[probes["probe"].isin(PREDICTION_PROBES) & probes["value"].notna()]
    keys = [*PROBE_MEASURE, *_UNIT_COLUMNS]
    probes = probes.drop_duplicates(keys)
    names = probes["metric"].unique()
    accuracy_names = [name for name in names if name.endswith("_accuracy")]
    scores = probes[probes["metric"].isin([*accuracy_names, *_CHILD_METRICS])]
    sources = {
        column: {name.removesuffix("accuracy") + column: name for name in accuracy_names}
        for column in COMPANION_NAMES
    } | {"child_value": {child_name: name for name, child_name in _CHILD_METRICS.items()}}
    for column, targets in sources.items():
        rows = probes.loc[probes["metric"].isin(targets), [*keys, "value"]].rename(columns={"value": column})
        scores = scores.merge(rows.assign(metric=rows["metric"].replace(targets)), "left", keys)
    table = pd.concat([perplexities, scores], ignore_index=True).assign(tags="", categories=float("nan"))
    # A probe at a set age has no checkpoint, so the rank of its position is used as one.
    return table.assign(checkpoint=table.groupby(["tokens", "age_months"], dropna=False).ngroup())


def summarize_prediction(runs: Runs) -> pd.DataFrame:
    """Compute each model's last scores for prediction and word order, beside chance and the controls.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.

    Returns
    -------
    DataFrame
        One row per model and measure, with the columns of `compare_with_controls`, and the means `chance`,
        `corrected` (for chance), `coverage`, `count` and `child_value` (the child's own overlap or bias).

    Examples
    --------
    >>> import learnersim as ls
    >>> table = summarize_prediction(ls.simulate(ls.synthetic(2_000), learners=["hmm"], checkpoints=1))
    >>> table.query("metric == 'word_perplexity'")["model"].tolist()
    ['hmm', 'batch-hmm', 'ngram']
    """
    return summarize_scores(select_prediction_scores(load(runs)))


def summarize_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """As `summarize_prediction`, for the result of `select_prediction_scores`."""
    ordered = scores.sort_values(["tokens", "age_months"], kind="stable")
    last = ordered.drop_duplicates([*PROBE_MEASURE, "child", "seed"], keep="last").sort_index()
    child_means = last.groupby([*PROBE_MEASURE, "child"])[[*COMPANION_NAMES, "child_value"]].mean()
    return compute_control_gains(last, PROBE_MEASURE).join(
        child_means.groupby(PROBE_MEASURE).mean(), PROBE_MEASURE
    )


def compute_category_gains(runs: Runs) -> pd.DataFrame:
    """Compute what categories add to stored word pairs, in a run that varies the parameter `prediction`.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts, with the values "both" and "pairs" of `prediction`.

    Returns
    -------
    DataFrame
        A row per learner, child, seed, checkpoint and measure, as in a trajectory. `value` is the gain of
        "both" over "pairs": the fall in word perplexity in percent, or the rise in the accuracy of word
        order on novel utterances in percentage points. `condition` holds the other varied settings.

    Examples
    --------
    >>> import learnersim as ls
    >>> settings = {"learners": ["hmm"], "checkpoints": 1, "vary": {"prediction": ["both", "pairs"]}}
    >>> compute_category_gains(ls.simulate(ls.synthetic(2_000), **settings))["metric"].tolist()
    ['word_perplexity', 'input_ordering_accuracy']
    """
    results = load(runs)
    scores = select_prediction_scores(results).query("kind == 'online'")
    modes = {key: metadata.get("params", {}).get("prediction") for key, metadata in results.models.items()}
    scores = scores.assign(
        mode=list(map(modes.get, zip(scores["condition"], scores["model"], strict=True))),
        condition=scores["condition"].replace(results.get_labels_without("prediction")),
        metric_label=list(map(_GAIN_LABELS.get, zip(scores["metric"], scores["category"], strict=True))),
    ).dropna(subset="metric_label")
    keys = [*PROBE_MEASURE, *_UNIT_COLUMNS]
    pairs = scores.loc[scores["mode"] == "pairs", [*keys, "value"]].rename(columns={"value": "pairs"})
    table = scores[scores["mode"] == "both"].rename(columns={"value": "both"}).merge(pairs, on=keys)
    gains = (table["both"] - table["pairs"]).where(table["direction"] > 0, 1 - table["both"] / table["pairs"])
    unset_columns = dict.fromkeys([*CONTROLS, "minimum", "maximum"], float("nan"))
    table = table.drop(columns=["mode", *COMPANION_NAMES, "child_value"])
    return table.assign(value=100 * gains, direction=1.0, category="", **unset_columns)
