"""Normalization and hashing of word forms."""

import unicodedata
from functools import lru_cache
from hashlib import blake2b
from zlib import crc32

ENDING_LETTERS = 2
ENDING_CODES = 1 << 12


def normalize_word(word: str) -> str:
    """Return `word` in lower case and Unicode NFC, with ASCII apostrophes."""
    return unicodedata.normalize("NFC", word).replace("İ", "i").lower().replace("’", "'")


@lru_cache(maxsize=1 << 16)
def compute_word_id(form: str) -> int:
    """Return a stable, positive 64-bit hash of a form.

    `id % ENDING_CODES` depends on the last letters alone, so kernels get the suffix without strings.
    """
    word_hash = int.from_bytes(blake2b(form.encode(), digest_size=8).digest(), "little") >> 14
    ending_hash = crc32(form[-ENDING_LETTERS:].encode()) % ENDING_CODES
    return (word_hash + 1) * ENDING_CODES + ending_hash
