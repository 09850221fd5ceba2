"""A clock on which the child's age follows the number of words heard.

By default each recording keeps its age. With `--set pool.words_per_day=7000`, or `words_per_day=7000` in
Python, the age starts at that of the first recording and advances one day per 7,000 words. Ages then say
how long a child would need to hear this much, and `sleep` occurs daily.

No speech is repeated or dropped to fit the rate. Recordings are usually too thin: two million words last
under ten months at that rate, so the child hears speech that was addressed to much older children. If the
clock departs from the recorded ages by over a month, a note says from when and by how much.
"""

from dataclasses import replace
from math import inf
from numbers import Real

import numpy as np

from learnersim.core.arrays import Floats
from learnersim.core.errors import LearnersimError
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.corpus.corpus import Corpus
from learnersim.corpus.recording import DAYS_PER_MONTH

MAX_AGE_MONTHS = 216  # 18 years
AGE_TOLERANCE_MONTHS = 1


def apply_exposure_clock(corpus: Corpus, words_per_day: float) -> Corpus:
    """Advance the age of one child's `corpus` by a day per `words_per_day` words, from its first age."""
    if not isinstance(words_per_day, Real) or not 0 < words_per_day < inf:
        raise LearnersimError(f"words_per_day must be a positive number, not {words_per_day!r}.")
    utterances = corpus.utterances
    if np.isnan(utterances.ages).any():
        raise LearnersimError("words_per_day starts from the first recorded age, and no speech has an age.")
    days = utterances.offsets[:-1] // words_per_day
    ages = utterances.ages[0] + days / DAYS_PER_MONTH
    if ages[-1] > MAX_AGE_MONTHS:
        raise LearnersimError(
            f"At words_per_day={words_per_day:g}, {utterances.offsets[-1]:,} words last until the age of "
            f"{ages[-1]:,.0f} months; the limit is {MAX_AGE_MONTHS}. Raise words_per_day."
        )
    is_start = (np.diff(days) != 0) | (np.diff(corpus.recordings) != 0)
    return replace(
        corpus,
        utterances=replace(utterances, ages=ages),
        child_speech_reader=None,  # it would give the recorded ages
        recordings=np.cumsum(np.r_[False, is_start], dtype=np.int32),
        notes=(*corpus.notes, *_describe_mismatch(utterances, ages, words_per_day)),
    )


def _describe_mismatch(recorded: UtteranceBatch, ages: Floats, words_per_day: float) -> list[str]:
    """Return a note for each direction in which the clock's `ages` depart from the recorded ones."""
    lags = recorded.ages - ages
    rate = f"words_per_day={words_per_day:g}"
    outcome = (
        f"The input ends at {ages[-1]:.1f} months, and its last recording is from {recorded.ages[-1]:.1f}."
    )
    notes = []
    if lags.max() > AGE_TOLERANCE_MONTHS:
        onset = ages[np.argmax(lags > AGE_TOLERANCE_MONTHS)]
        mean_rate = recorded.offsets[-1] / (np.ptp(recorded.ages) * DAYS_PER_MONTH)
        notes.append(
            f"The recordings are too thin for {rate} (they average {mean_rate:,.0f} words a day), and no "
            f"speech is repeated: from the age of {onset:.1f} months, the child hears speech recorded up to "
            f"{lags.max():.1f} months later. {outcome}"
        )
    if lags.min() < -AGE_TOLERANCE_MONTHS:
        notes.append(
            f"The recordings are too dense for {rate}, and no speech is dropped: the child hears speech "
            f"recorded up to {-lags.min():.1f} months earlier. {outcome}"
        )
    return notes
