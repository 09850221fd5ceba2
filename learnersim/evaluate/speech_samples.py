"""The utterances on which every model of one child is tested for prediction and word order."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.perplexity import subsample_utterances

HELD_OUT_WORDS = 10_000
CHILD_WORDS = 3_000
WINDOW_MONTHS = 1.0  # the child's utterances "of that age" span this long from the next recording

type Words = tuple[str, ...]


class SpeechSamples:
    """`child` is the child's own speech, and `is_child_heard` whether `training` includes it."""

    def __init__(
        self,
        training: UtteranceBatch,
        held_out: UtteranceBatch,
        child: UtteranceBatch | None = None,
        is_child_heard: bool = False,
    ) -> None:
        self.training, self.held_out, self.is_child_heard = training, held_out, is_child_heard
        self.child = training[:0] if child is None else child
        self._cache: dict[Hashable, Any] = {}

    def memoize[Value](self, function: Callable[..., Value], *arguments: Hashable) -> Value:
        """Return `function(*arguments)`, computed once for all models and checkpoints."""
        if (key := (function, *arguments)) not in self._cache:
            self._cache[key] = function(*arguments)
        return self._cache[key]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Every word of the child's input."""
        return frozenset(self.training.vocabulary + self.held_out.vocabulary)

    @cached_property
    def child_vocabulary(self) -> frozenset[str]:
        """Every word of the child's input or own speech."""
        return self.vocabulary.union(self.child.vocabulary)

    @cached_property
    def held_out_sample(self) -> UtteranceBatch:
        return subsample_utterances(self.held_out, HELD_OUT_WORDS)

    @cached_property
    def child_sample(self) -> UtteranceBatch:
        """The child's utterances of all ages; none if the models hear them."""
        return self.child[:0] if self.is_child_heard else subsample_utterances(self.child, CHILD_WORDS)

    @cached_property
    def _first_indices(self) -> dict[Words, int]:
        utterances = list_word_tuples(self.training)
        return dict(zip(reversed(utterances), reversed(range(len(utterances))), strict=True))

    def select_heard(self, targets: Iterable[Words], utterance_count: int) -> set[Words]:
        """Return those of `targets` that occur in the first `utterance_count` training utterances."""
        return {w for w in targets if self._first_indices.get(w, utterance_count) < utterance_count}

    def select_child_targets(self, utterance_count: int, max_length: int, count: int) -> UtteranceBatch:
        """Return the child's utterances that follow the first `utterance_count` training utterances.

        They are from later recordings only: within one, an adult often repeats what the child has said.
        """
        last_age = np.fmax.reduce(self.training.ages[:utterance_count], initial=-np.inf)
        mask = _is_orderable(self.child, max_length) & (self.child.ages > last_age)
        mask &= self.child.ages <= self.child.ages[mask].min(initial=np.inf) + WINDOW_MONTHS
        return self.child[_select_evenly(np.flatnonzero(mask), count)]

    def select_held_out_targets(self, max_length: int, count: int) -> UtteranceBatch:
        return self.held_out[_select_evenly(np.flatnonzero(_is_orderable(self.held_out, max_length)), count)]

    @cached_property
    def last_test_age(self) -> float | None:
        """The age at which the last window of `select_child_targets` starts; None if no input precedes it."""
        first_age = np.fmin.reduce(self.training.ages, initial=np.inf)
        ages = self.child.ages[(self.child.lengths > 1) & (self.child.ages > first_age)]
        return float(ages[ages >= ages.max() - WINDOW_MONTHS].min()) if len(ages) else None


def list_word_tuples(utterances: UtteranceBatch) -> list[Words]:
    """Return each utterance's words, without its terminator or sentence type."""
    tokens = tuple(map(utterances.vocabulary.__getitem__, utterances.token_indices.tolist()))
    return [tokens[start:stop] for start, stop in pairwise(utterances.offsets.tolist())]


def _is_orderable(utterances: UtteranceBatch, max_length: int) -> Any:
    return (utterances.lengths >= 2) & (utterances.lengths <= max_length)


def _select_evenly(indices: Ints, count: int) -> Ints:
    return indices if len(indices) <= count else indices[np.arange(count) * len(indices) // count]
