"""Agreement between a model's categories and gold tags, from arrays with an entry per token.

A label below zero is an uncategorised token, and a gold code below zero an unscored one. A measure that
is undefined for the input is NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan, nan
from typing import Any

import numpy as np
lazy import pandas as pd

from learnersim.core.arrays import Array, Ints
from learnersim.core.specs import Score


@dataclass(frozen=True)
class Contingency:
    """Scored tokens, counted by category and gold tag."""

    counts: Ints  # a row per category
    uncategorised: Ints  # per gold tag

    @cached_property
    def full(self) -> Ints:
        """The counts with the uncategorised tokens as one more class."""
        return np.vstack([self.counts, self.uncategorised])

    @cached_property
    def entropies(self) -> tuple[float, float, float]:
        """The entropy in bits of the categories, of the tags, and of both."""
        full = self.full
        return _compute_entropy(full.sum(axis=1)), _compute_entropy(full.sum(axis=0)), _compute_entropy(full)


def renumber_labels(labels: Ints) -> Ints:
    """Return the labels as 0, 1, 2... in order of first use, so that no result depends on their values."""
    numbers, mask = np.full(len(labels), -1, np.int64), labels >= 0
    numbers[mask] = pd.factorize(labels[mask])[0]
    return numbers


def build_contingency(labels: Ints, gold: Ints) -> Contingency:
    scored = gold >= 0
    counts = _count_cells(renumber_labels(labels[scored]) + 1, gold[scored], int(gold.max(initial=0)) + 1)
    return Contingency(counts[1:], counts[0])


def compute_many_to_one(table: Contingency) -> float:
    """Return the accuracy when each category is mapped to its most frequent tag."""
    return divide_or_nan(table.counts.max(axis=1).sum(), table.full.sum())


def compute_one_to_one(table: Contingency) -> float:
    """Return the accuracy when each tag is mapped to one category at most, largest cell first."""
    counts, correct_count = table.counts.copy(), 0
    for _ in range(min(counts.shape)):
        category, tag = divmod(int(counts.argmax()), counts.shape[1])
        correct_count += counts[category, tag]
        counts[category, :] = counts[:, tag] = 0
    return divide_or_nan(correct_count, table.full.sum())


def compute_v_measure(table: Contingency) -> float:
    """The harmonic mean of homogeneity and completeness; undefined with fewer than two gold tags."""
    categories, tags, joint = table.entropies
    return max(0.0, 2 - 2 * joint / (categories + tags)) if tags > 0 else nan


def compute_variation_of_information(table: Contingency) -> float:
    """H(tag | category) + H(category | tag), in bits."""
    categories, tags, joint = table.entropies
    return max(0.0, 2 * joint - categories - tags) if table.full.any() else nan


def compute_pairwise_scores(table: Contingency) -> tuple[float, float]:
    """Accuracy and completeness over the pairs of categorised items, as in Mintz (2003)."""
    counts = table.counts
    hits = _count_pairs(counts)
    return divide_or_nan(hits, _count_pairs(counts.sum(axis=1))), divide_or_nan(
        hits, _count_pairs(counts.sum(axis=0))
    )


def build_type_contingency(labels: Ints, gold: Ints, words: Ints) -> Contingency:
    """Each word once in each of its categories, with its most frequent tag there."""
    mask = (labels >= 0) & (gold >= 0)
    width = int(words.max(initial=0)) + 1
    items, tags = compute_group_mode(labels[mask].astype(np.int64) * width + words[mask], gold[mask])
    return build_contingency(items // width, tags)


def compute_group_mode(keys: Ints, values: Ints) -> tuple[Ints, Ints]:
    """Return the sorted distinct keys, and the mode of each one's non-negative values (lowest on a tie)."""
    width = int(values.max(initial=0)) + 1
    cells, counts = np.unique(keys.astype(np.int64) * width + values, return_counts=True)
    cell_keys, cell_values = np.divmod(cells, width)
    starts = np.flatnonzero(np.diff(cell_keys, prepend=cell_keys[:1] - 1))
    # One maximum selects the highest count, and then the lowest value.
    best = np.maximum.reduceat(counts * width + (width - 1 - cell_values), starts)
    return cell_keys[starts], width - 1 - best % width


def map_tags_by_majority(labels: Ints, gold: Ints) -> Ints:
    """Return each token's tag under the many-to-one map, or -1."""
    numbers = renumber_labels(labels)
    mask = (numbers >= 0) & (gold >= 0)
    categories, tags = compute_group_mode(numbers[mask], gold[mask])
    tag_by_number = np.full(int(numbers.max(initial=0)) + 2, -1)  # the last is for the uncategorised
    tag_by_number[categories] = tags
    return tag_by_number[numbers]


def map_tags_by_name(labels: Ints, category_names: Sequence[str], tag_names: Sequence[str]) -> Ints:
    """Return each token's tag by the name of its category, or -1."""
    codes = {name: code for code, name in enumerate(tag_names)}
    return np.array([*(codes.get(name, -1) for name in category_names), -1])[np.maximum(labels, -1)]


def compute_accuracy(predicted: Ints, gold: Ints) -> float:
    """Return the fraction of scored tokens whose predicted tag is the gold one."""
    scored = gold >= 0
    return divide_or_nan(np.count_nonzero(predicted[scored] == gold[scored]), np.count_nonzero(scored))


def compute_tag_scores(
    predicted: Ints, gold: Ints, tag_names: Sequence[str], prefix: str = ""
) -> list[Score]:
    """Precision, recall and their harmonic mean for each tag."""
    scored = gold >= 0
    predicted, gold = predicted[scored], gold[scored]
    hits, predicted_counts, gold_counts = (
        np.bincount(codes, minlength=len(tag_names))
        for codes in (gold[predicted == gold], predicted[predicted >= 0], gold)
    )
    return _list_tag_scores(hits, predicted_counts, gold_counts, tag_names, prefix)


def _compute_mapped_scores(table: Contingency, tag_names: Sequence[str]) -> list[Score]:
    """`compute_tag_scores` under the many-to-one map, without a pass over the tokens."""
    tags, tag_count = table.counts.argmax(axis=1), max(len(tag_names), table.counts.shape[1])
    hits = np.bincount(tags, table.counts.max(axis=1), tag_count)
    predicted_counts = np.bincount(tags, table.counts.sum(axis=1), tag_count)
    gold_counts = np.bincount(np.arange(table.counts.shape[1]), table.full.sum(axis=0), tag_count)
    return _list_tag_scores(hits, predicted_counts, gold_counts, tag_names, "mapped_")


def _list_tag_scores(
    hits: Array, predicted_counts: Array, gold_counts: Array, tag_names: Sequence[str], prefix: str
) -> list[Score]:
    rows = zip(tag_names, hits.tolist(), predicted_counts.tolist(), gold_counts.tolist(), strict=False)
    scores = []
    for name, hit, predicted_count, total in rows:
        scores += [
            Score(prefix + "precision", name, divide_or_nan(hit, predicted_count)),
            Score(prefix + "recall", name, divide_or_nan(hit, total)),
            Score(prefix + "f1", name, divide_or_nan(2 * hit, predicted_count + total) if total else nan),
        ]
    return scores


def compute_label_scores(
    labels: Ints,
    words: Ints,
    gold: Ints,
    tag_names: Sequence[str],
    category_names: Sequence[str] | None = None,
) -> list[Score]:
    """Return every defined metric of one labelling. `category_names` are compared with `tag_names`."""
    table = build_contingency(labels, gold)
    by_token, by_type = (
        compute_pairwise_scores(table),
        compute_pairwise_scores(build_type_contingency(labels, gold, words)),
    )
    overall = {
        "coverage": divide_or_nan(np.count_nonzero(labels >= 0), len(labels)),
        "categories_used": float(len(pd.unique(labels[labels >= 0]))) if len(labels) else nan,
        "many_to_one": compute_many_to_one(table),
        "one_to_one": compute_one_to_one(table),
        "v_measure": compute_v_measure(table),
        "vi": compute_variation_of_information(table),
        "token_accuracy": by_token[0],
        "token_completeness": by_token[1],
        "type_accuracy": by_type[0],
        "type_completeness": by_type[1],
    }
    scores = [Score(metric, "", value) for metric, value in overall.items()]
    if category_names and (shared := set(category_names) & set(tag_names)):
        predicted = map_tags_by_name(labels, category_names, tag_names)
        scores.append(Score("accuracy", "", compute_accuracy(predicted, gold)))
        scores += [
            score for score in compute_tag_scores(predicted, gold, tag_names) if score.category in shared
        ]
    scores += _compute_mapped_scores(table, tag_names)
    return [score for score in scores if not isnan(score.value)]


def divide_or_nan(numerator: Any, denominator: Any) -> float:
    return float(numerator / denominator) if denominator else nan


def _count_cells(rows: Ints, columns: Ints, width: int) -> Ints:
    height = int(rows.max(initial=0)) + 1
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def _count_pairs(counts: Ints) -> int:
    return int((counts * (counts - 1) // 2).sum())


def _compute_entropy(counts: Array) -> float:
    probabilities = counts[counts > 0] / counts.sum()
    return float(-(probabilities * np.log2(probabilities)).sum())
