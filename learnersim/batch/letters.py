"""Encoding of words as rows of letter indices."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from learnersim.core.arrays import Ints

PADDING, UNKNOWN_LETTER = 0, 1
ALPHABET_SIZE = 128  # including PADDING and UNKNOWN_LETTER


def build_alphabet(forms: Sequence[str]) -> dict[str, int]:
    """Map the `ALPHABET_SIZE - 2` most frequent letters of `forms` to indices from 2."""
    frequent_letters = Counter("".join(forms)).most_common(ALPHABET_SIZE - 2)
    return {letter: index for index, (letter, _) in enumerate(frequent_letters, 2)}


def encode_letters(forms: Sequence[str], letters: dict[str, int], length: int) -> Ints:
    """Return the last `length` letter indices of each form, padded: shape [forms, length]."""
    table = np.full((len(forms), length), PADDING, np.int32)
    for row, form in zip(table, forms, strict=True):
        indices = [letters.get(letter, UNKNOWN_LETTER) for letter in form[-length:]] or [UNKNOWN_LETTER]
        row[: len(indices)] = indices
    return table
