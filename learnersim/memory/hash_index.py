"""A hash index from non-zero 64-bit keys to slots, in one array: a row is (key, slot), and key 0 is free."""

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.jit import compile_without_allocation

MISSING = -1


def create_hash_index(capacity: int) -> Ints:
    """Return an empty index for `capacity` keys. A load factor of at most 0.5 keeps probing short."""
    return np.zeros((1 << (2 * capacity).bit_length(), 2), np.int64)


@compile_without_allocation
def mix_hash(value: int) -> int:
    """Return a non-negative hash (the SplitMix64 finaliser). `mix_hash(a) ^ b` combines two keys."""
    mixed = np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@compile_without_allocation
def _get_initial_bucket(index: Ints, key: int) -> int:
    product = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    return np.int64(product) & (len(index) - 1)  # type: ignore[return-value]


@compile_without_allocation
def _find_bucket(index: Ints, key: int) -> int:
    row = _get_initial_bucket(index, key)
    while index[row, 0] != key and index[row, 0] != 0:
        row = (row + 1) & (len(index) - 1)
    return row


@compile_without_allocation
def find_slot(index: Ints, key: int) -> int:
    """Return the key's slot, or MISSING."""
    row = _find_bucket(index, key)
    return index[row, 1] if index[row, 0] != 0 else MISSING


@compile_without_allocation
def insert_key(index: Ints, key: int, slot: int) -> None:
    """Insert `key`, or update its slot."""
    row = _find_bucket(index, key)
    index[row, 0] = key
    index[row, 1] = slot


@compile_without_allocation
def remove_key(index: Ints, key: int) -> None:
    """Remove `key`, which must be present, by backward-shift deletion, which needs no tombstones."""
    mask = len(index) - 1
    empty_row = _find_bucket(index, key)
    row = (empty_row + 1) & mask
    while index[row, 0] != 0:
        if (row - _get_initial_bucket(index, index[row, 0])) & mask >= (row - empty_row) & mask:
            index[empty_row, 0] = index[row, 0]
            index[empty_row, 1] = index[row, 1]
            empty_row = row
        row = (row + 1) & mask
    index[empty_row, 0] = 0
    index[empty_row, 1] = 0
