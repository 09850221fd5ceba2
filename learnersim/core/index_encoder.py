"""Encoding of strings as integer indices."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from learnersim.core.arrays import Ints


class IndexEncoder(dict[Any, int]):
    """Assigns the next index to each new key."""

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return self[key]


def encode_sequences(
    sequences: Sequence[Sequence[str]], convert: Callable[[str], str], encoder: IndexEncoder
) -> tuple[Ints, Ints]:
    """Return the flat indices in `encoder` of the converted tokens, and each sequence's length.

    `convert` is called once per distinct token. A token that it converts to "" is dropped.
    """
    lengths, tokens = np.fromiter(map(len, sequences), np.int64, len(sequences)), IndexEncoder()
    codes = np.fromiter(map(tokens.__getitem__, chain.from_iterable(sequences)), np.int32, lengths.sum())
    indices = np.array([encoder[form] if form else -1 for form in map(convert, tokens)], np.int32)[codes]
    dropped = np.flatnonzero(indices < 0)
    lengths -= np.bincount(lengths.cumsum().searchsorted(dropped, "right"), minlength=len(lengths))
    return np.delete(indices, dropped), lengths
