"""Which children enter a mean, and how the groups that are never pooled are labelled.

- **Means** never mix models, conditions, budgets, tag schemes, numbers of categories, languages or tagsets
  (such as old and UD %mor). A format 1 run does not record its language, so do not join such runs across
  languages.
- **A child with fewer than 1,000 words of input**, not counting pretraining, is left out of means and
  listed in the finding; with a DataFrame, a warning lists it. If no child has that much, all are kept and
  the finding says that the scores are unreliable.
- **Pairs** need the same child, seed, amount of input, scored tokens, tag scheme and number of categories.
  Ordered and shuffled input can be paired; words and morphemes cannot. Perplexity is estimated from a
  sample of the input, so it is paired only if the input and its order are the same. Two models that each
  find their own number of categories can be paired, so check `categories_used`.
- **A mean curve** covers the whole range, and its `children` column, shown above each panel, counts the
  children behind each point. Scores are interpolated linearly in age or in the logarithm of words heard.
- **Over words**, a mean curve is the plain mean where most children have data. Elsewhere it follows the
  mean change of the children that have data, so it does not jump when one child's input ends. Its end can
  therefore differ from the final mean, and its band is a jackknife over children.
- **Over age**, it is the plain mean, in a new `segment` wherever the set of children changes. Figures do
  not join segments.
- **Several runs** are pooled, as more children or seeds, only if their settings agree and any child's name
  that they share has the same speech. Any other run becomes a condition, labelled by what differs
  (`budget=500`) or by its directory (`run=first`). A run given twice counts once.

`analysis.load(runs)` does this joining. Its `trajectory`, `headlines`, `final` and `probes` are the tables
to filter and plot. They omit the `excluded_children`, and have columns with each model's colour and each
metric's label and range, including those of your own models and metrics.
"""

from collections.abc import Iterable, Mapping
from math import inf
from typing import Any

import pandas as pd

from learnersim.experiment.checks import MIN_INPUT_TOKENS


def subtract_pretraining(sizes: pd.Series, manifests: Iterable[Mapping[str, Any]]) -> pd.Series:
    """Return `sizes`, the words heard by child, without pretraining, which adds no held-out token."""
    for manifest in manifests:
        varied_keys = {name.partition(".")[0] for name in manifest["varied"]}
        if manifest["scenario"].get("pretraining") or "pretraining" in varied_keys:
            children = manifest["children"].items()
            own_sizes = {child: entry["tokens"] - entry["pretraining_tokens"] for child, entry in children}
            sizes = sizes.clip(
                upper=[own_sizes.get(child, inf) for child in sizes.index.get_level_values("child")]
            )
    return sizes.astype(int)


def find_excluded_children(
    table: pd.DataFrame, manifests: Iterable[Mapping[str, Any]] = ()
) -> dict[tuple[str, str], int]:
    """Return the input size of each `(condition, child)` that is left out of means.

    A child is excluded if its largest input in any condition is below `MIN_INPUT_TOKENS`, so that all
    conditions of a sweep average the same children. A condition with only such children keeps them.
    """
    table = table[table["kind"] != "child"]  # these rows count words said
    sizes = subtract_pretraining(table.groupby(["condition", "child"], sort=False)["tokens"].max(), manifests)
    is_sufficient = sizes.groupby("child").transform("max") >= MIN_INPUT_TOKENS
    return sizes[~is_sufficient & is_sufficient.groupby("condition").transform("any")].to_dict()


def drop_children(table: pd.DataFrame, keys: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Return `table` without the rows of the `(condition, child)` pairs in `keys`."""
    if not (keys := list(keys)):
        return table
    return table[~pd.MultiIndex.from_frame(table[["condition", "child"]]).isin(keys)].reset_index(drop=True)


def build_group_labels(groups: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Label each `(language, tagset)` by what distinguishes it from the others; a single group gets ""."""
    groups = list(dict.fromkeys(groups))
    languages = [language for language, _ in groups]
    labels = {}
    for language, tagset in groups:
        parts = [language or "unknown language"] if len(set(languages)) > 1 else []
        if languages.count(language) > 1:
            parts.append(f"{tagset} tags" if tagset else "untagged")
        labels[language, tagset] = ", ".join(parts)
    return labels


def add_group_labels(table: pd.DataFrame, labels: Mapping[tuple[str, str], str]) -> pd.DataFrame:
    """Add the column `group_label`, given the result of `build_group_labels`."""
    keys = zip(table["language"].tolist(), table["tagset"].tolist(), strict=True)
    return table.assign(group_label=pd.array([labels.get(key, "") for key in keys], "str"))
