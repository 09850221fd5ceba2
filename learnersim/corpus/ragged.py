"""Ragged arrays: segments of different lengths, concatenated in one flat array."""

import numpy as np

from learnersim.core.arrays import Array, Ints


def compute_offsets(lengths: Array) -> Ints:
    """Return the start index of each segment."""
    return np.cumsum(lengths) - lengths


def gather_indices(lengths: Ints, segments: Ints) -> Ints:
    """Return the flat indices of the elements of `segments`, in that order."""
    selected_lengths = lengths[segments]
    indices = np.repeat(
        compute_offsets(lengths)[segments] - compute_offsets(selected_lengths), selected_lengths
    )
    indices += np.arange(len(indices))
    return indices
