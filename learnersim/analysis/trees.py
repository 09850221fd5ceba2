"""The tree of a model that builds one, as a table."""

import numpy as np
import pandas as pd

from learnersim.analysis.loading import Runs
from learnersim.analysis.predictions import add_series_columns, find_series, load_predictions
from learnersim.core.errors import LearnersimError
from learnersim.evaluate.breakdown import compute_mode_by_word

ROOT = -1  # the parent of the root


def tree(
    runs: Runs, model: str, child: str | None = None, condition: str | None = None, seed: int | None = None
) -> pd.DataFrame:
    """Return the final tree of a model that builds one.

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
        The input of `plot_dendrogram`: one row per `node`, with its `parent` and `height`. Leaves come
        first, in the model's order, each with its `word` and its most frequent held-out `gold` tag.

    Examples
    --------
    >>> import learnersim as ls
    >>> run = ls.simulate(ls.synthetic(2_000), learners=[], compare=["redington"], checkpoints=1)
    >>> int((tree(run, "redington")["parent"] == ROOT).sum())
    1
    """
    results = load_predictions(runs)
    series = find_series(results, model=model, child=child, condition=condition, seed=seed)
    if series.linkage is None or not series.leaves:
        raise LearnersimError(f"{model} builds no tree.")
    leaves, merge_count = series.leaves, len(series.linkage)
    parents = np.full(len(leaves) + merge_count, ROOT)
    parents[series.linkage[:, :2].astype(int)] = len(leaves) + np.arange(merge_count)[:, None]
    sample, names = series.sample, [*series.gold_names, ""]
    codes = zip(
        np.unique(sample.token_indices), compute_mode_by_word(series.gold, sample.token_indices), strict=True
    )
    gold = {sample.vocabulary[word]: names[code] for word, code in codes}
    if any(" " in leaf for leaf in leaves):  # the leaves are classes of words, which have no one tag
        gold = {}
    nodes = {
        "node": np.arange(len(parents)),
        "parent": parents,
        "height": np.concatenate([np.zeros(len(leaves)), series.linkage[:, 2]]),
        "word": [*leaves, *[""] * merge_count],
        "gold": [*(gold.get(word, "") for word in leaves), *[""] * merge_count],
    }
    return add_series_columns(pd.DataFrame(nodes), results, series)
