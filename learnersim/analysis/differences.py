"""Differences between two models, or between the conditions of one model."""

import pandas as pd

from learnersim.analysis.comparison import select_metric, sort_for_display
from learnersim.analysis.loading import Runs, load
from learnersim.analysis.metadata import METRIC_COLUMNS, MODEL_COLUMNS
from learnersim.analysis.results import MEASURE, PAIRING_COLUMNS, Results
from learnersim.analysis.statistics import POOLING_COLUMNS, compute_means
from learnersim.core.errors import LearnersimError, create_unknown_name_error

_SIDE_COLUMNS = ["model", "condition"]
_KEY_COLUMNS = [
    *_SIDE_COLUMNS,
    "reference_model",
    "reference_condition",
    "categories",
    "tags",
    *POOLING_COLUMNS,
    "metric",
    "category",
]


def paired_differences(
    runs: Runs, model: str | tuple[str, str], reference: str | tuple[str, str], metric: str | None = None
) -> pd.DataFrame:
    """Compute the final score of `model` minus that of `reference`, paired by child and seed.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.
    model, reference : str or (str, str)
        A model, or a model and a condition. Two models without conditions are compared in each condition.
    metric : str, optional
        By default the primary metrics of `model`.

    Returns
    -------
    DataFrame
        The mean difference (`value`, `low`, `high`), and `children_higher`, for whom it is positive.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> table = paired_differences(build_example_trajectory(), "batch-hmm", "hmm")
    >>> table[["value", "children_higher"]]
       value  children_higher
    0   0.09                3
    """
    results = load(runs)
    pairs = pair_scores(select_metric(_select_side(results, model), metric), _select_side(results, reference))
    if isinstance(model, str) and isinstance(reference, str):
        pairs = pairs[pairs["condition"] == pairs["reference_condition"]]
    if pairs.empty:
        raise LearnersimError(
            f"{model} and {reference} cannot be paired: they were never scored by the same metric on "
            "the same tokens, with the same tags, number of categories and seed."
        )
    return average_differences(pairs)


def condition_differences(runs: Runs, metric: str | None = None) -> pd.DataFrame:
    """Compute each model's final score in a condition minus its score in the first comparable condition.

    Conditions that change the scored tokens, the tags or the number of categories are not paired.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.
    metric : str, optional
        By default each model's primary metrics.

    Returns
    -------
    DataFrame
        The columns of `paired_differences`.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> table = condition_differences(build_example_trajectory(budgets=(100, None)))
    >>> table[["condition", "reference_condition", "value"]]
         condition reference_condition  value
    0  budget=none          budget=100   0.05
    """
    results = load(runs)
    table = select_metric(results.final[results.final["kind"] != "baseline"], metric)
    pairs = pair_scores(table, table, "model")
    ranks = {label: index for index, label in enumerate(results.conditions)}
    pairs = pairs.assign(rank=pairs["reference_condition"].map(ranks))
    first_rank = pairs.groupby([*_SIDE_COLUMNS, "tags", *POOLING_COLUMNS])["rank"].transform("min")
    pairs = pairs[(pairs["rank"] == first_rank) & (pairs["condition"] != pairs["reference_condition"])]
    # A batch model that the varied settings do not affect was fitted once, so it has no differences.
    is_affected = pairs["value"].ne(0).groupby(pairs["model"]).transform("any")
    return average_differences(pairs[(pairs["kind"] == "online") | is_affected])


def score_by_setting(runs: Runs, name: str = "budget", metric: str | None = None) -> pd.DataFrame:
    """Compute each model's final mean at each value of a varied setting.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.
    name : str
        The varied setting.
    metric : str, optional
        By default each model's primary metrics.

    Returns
    -------
    DataFrame
        The input of `plot_setting`. `setting` holds the value of `name`, and `condition` the other settings.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> table = score_by_setting(build_example_trajectory(budgets=(100, None)))
    >>> table.query("model == 'hmm'")["setting"].tolist()
    ['100', 'none']
    """
    results = load(runs)
    if name not in results.varied:
        raise LearnersimError(f"{name} is not varied here. Varied: {', '.join(results.varied) or 'nothing'}.")
    keys = [*MEASURE, "twin", "synthetic", "group_label", *MODEL_COLUMNS, *METRIC_COLUMNS]
    table = compute_means(select_metric(results.final, metric), keys)
    settings = {label: values.get(name, "default") for label, values in results.conditions.items()}
    conditions = table["condition"]
    return table.assign(
        varied=name,
        setting=conditions.map(settings),
        condition=conditions.map(results.get_labels_without(name)),
    )


def _select_side(results: Results, side: str | tuple[str, str]) -> pd.DataFrame:
    table = results.final
    for column, name in zip(_SIDE_COLUMNS, [side] if isinstance(side, str) else side, strict=False):
        if name not in set(table[column]):
            raise create_unknown_name_error(column, name, set(table[column]))
        table = table[table[column] == name]
    return table


def pair_scores(table: pd.DataFrame, reference: pd.DataFrame, *further_keys: str) -> pd.DataFrame:
    """Join the rows that agree on `PAIRING_COLUMNS` and `further_keys`; `value` becomes their difference."""
    names = {column: f"reference_{column}" for column in [*_SIDE_COLUMNS, "value"]}
    keys = [*PAIRING_COLUMNS, *further_keys]
    pairs = table.merge(reference[keys].join(reference[list(names)].rename(columns=names)), on=keys)
    width = pairs["maximum"] - pairs["minimum"]
    return pairs.assign(value=pairs["value"] - pairs["reference_value"], minimum=-width, maximum=width)


def average_differences(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the means of `pair_scores`, with the number of children whose difference is positive."""
    by_child = pairs.groupby([*_KEY_COLUMNS, "child"], dropna=False)["value"].mean()
    higher = (by_child > 0).groupby(_KEY_COLUMNS, dropna=False).sum().rename("children_higher").reset_index()
    table = compute_means(pairs, _KEY_COLUMNS)
    return sort_for_display(table.merge(higher) if len(table) else table.assign(children_higher=0))
