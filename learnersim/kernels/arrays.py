"""Small operations on arrays that many models use."""

from collections.abc import Iterator

import numpy as np

from learnersim.core.arrays import Array, Floats, Ints


def normalize_counts(counts: Array, axis: int = -1) -> Floats:
    """Divide `counts` by their sum along `axis`; a zero sum gives zeros."""
    totals = counts.sum(axis, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


def look_up_values(keys: Ints, values: Ints, query_keys: Ints, default: int | Ints) -> Ints:
    """Return the value of each of `query_keys`, or `default`. `keys` must be distinct."""
    if not len(keys):
        return np.zeros_like(query_keys) + default
    order = np.argsort(keys)
    nearest = order[np.searchsorted(keys[order], query_keys).clip(max=len(keys) - 1)]
    return np.where(keys[nearest] == query_keys, values[nearest], default)


def iterate_chunks(items: Array, width: int) -> Iterator[Array]:
    """Yield chunks of `items` such that a float table of `width` columns per chunk takes about 16 MB."""
    size = (1 << 21) // max(width, 1) + 1
    return (items[start : start + size] for start in range(0, len(items), size))


def fit_mixture(likelihoods: Floats, weights: Floats, start: Floats, steps: int) -> Floats:
    """Fit mixture proportions by `steps` of EM, from `likelihoods[item, class]` and item `weights`."""
    proportions, weights = start, weights / weights.sum()
    for _ in range(steps if len(weights) else 0):
        proportions = proportions * (weights / (likelihoods @ proportions) @ likelihoods)
    return proportions
