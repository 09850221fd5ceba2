"""The order in which a child hears the recordings."""

from collections.abc import Sequence
from functools import cache
from math import isnan

from learnersim.corpus.discovery import compute_natural_key
from learnersim.corpus.recording import DAYS_PER_MONTH, Recording


def sort_recordings(recordings: Sequence[Recording], indices: Sequence[int]) -> list[int]:
    """Sort one child's `indices` into `recordings` by age, then date, then path.

    A recording without an age is positioned by its date if possible, and otherwise after the preceding file.
    """
    get_path_key = cache(compute_natural_key)
    indices = sorted(indices, key=lambda index: get_path_key(recordings[index].path))
    selected = [recordings[index] for index in indices]
    birth_dates = sorted(birth for r in selected if not isnan(birth := r.date - r.age * DAYS_PER_MONTH))
    has_all_dates = not any(isnan(recording.date) for recording in selected)
    keys, age = {}, -1.0
    for index, recording in zip(indices, selected, strict=True):
        if not isnan(recording.age):
            age = recording.age
        elif birth_dates and not isnan(recording.date):
            age = (recording.date - birth_dates[len(birth_dates) // 2]) / DAYS_PER_MONTH
        keys[index] = age, recording.date if has_all_dates else 0
    return sorted(indices, key=keys.__getitem__)
