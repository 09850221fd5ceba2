"""Many utterances as flat arrays: all that a model ever receives."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import isnan
from typing import Any, Protocol

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.index_encoder import IndexEncoder, encode_sequences
from learnersim.core.sentence_types import SENTENCE_TYPES, TERMINATORS, classify_sentences
from learnersim.core.token_table import convert_token_table
from learnersim.core.utterance import (
    Utterance,
    UtteranceLike,
    as_utterance,
    encode_text,
    encode_word_lists,
    is_ordered_collection,
)
from learnersim.core.words import compute_word_id

MAX_CACHED_TOKENS = 500_000  # what is derived from a larger batch is recomputed, to bound peak memory
_MIN_BULK_SIZE = 50  # fewer utterances are converted faster one at a time


@dataclass(frozen=True, eq=False, repr=False)
class UtteranceBatch:
    """Non-empty utterances in the order heard.

    `vocabulary` holds exactly the words that occur, by descending count and then alphabetically, so a slice
    carries no information about the other utterances.

    Examples
    --------
    >>> batch = UtteranceBatch.from_utterances(["the dog", "the cat"])
    >>> batch.vocabulary, batch.token_indices.tolist(), str(next(iter(batch[1:])))
    (('the', 'cat', 'dog'), [0, 2, 0, 1], 'the cat')
    """

    vocabulary: tuple[str, ...]
    token_indices: Ints  # int32 per token: an index into vocabulary
    offsets: Ints  # int64: utterance u is token_indices[offsets[u]:offsets[u + 1]]
    terminators: Ints  # int8 per utterance: an index into TERMINATORS
    sentence_types: Ints  # int8 per utterance: an index into SENTENCE_TYPES
    ages: Floats  # float64 per utterance, in months; NaN if unknown

    @classmethod
    def from_arrays(
        cls, forms: Sequence[str], words: Any, lengths: Any, terminators: Any, types: Any, ages: Any
    ) -> UtteranceBatch:
        """Create a batch. `words` indexes the distinct `forms`, which may be unordered or unused."""
        words = np.asarray(words, np.int32)
        counts = np.bincount(words, minlength=len(forms))
        alphabetical = np.array(sorted(np.flatnonzero(counts).tolist(), key=forms.__getitem__), np.int64)
        order = alphabetical[np.argsort(-counts[alphabetical], kind="stable")]
        rank = np.empty(len(forms), np.int32)
        rank[order] = np.arange(len(order))
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(
            tuple(map(forms.__getitem__, order.tolist())),
            rank[words],
            offsets,
            np.array(terminators, np.int8),
            np.array(types, np.int8),
            np.array(ages, np.float64),
        )

    @classmethod
    def from_utterances(cls, utterances: Iterable[UtteranceLike]) -> UtteranceBatch:
        """Create a batch from the non-empty items of `utterances`."""
        items: list[Any] = list(utterances)
        item_types = set(map(type, items))
        if len(items) >= _MIN_BULK_SIZE and (item_types == {str} or item_types <= {list, tuple}):
            with suppress(TypeError):  # `as_utterance` then names the invalid item
                encoder, encode = IndexEncoder(), encode_text if str in item_types else encode_word_lists
                words, lengths, terminators = encode(items, encoder)
                forms, terminators, lengths = list(encoder), terminators[lengths > 0], lengths[lengths > 0]
                types = classify_sentences(forms, words, lengths, terminators)
                return cls.from_arrays(forms, words, lengths, terminators, types, np.full(len(types), np.nan))
        return cls.from_validated(map(as_utterance, items))

    @classmethod
    def from_validated(cls, utterances: Iterable[Utterance]) -> UtteranceBatch:
        """As `from_utterances`, for results of `as_utterance`."""
        items = [utterance for utterance in utterances if utterance.words]
        if len(items) == 1:
            return cls._from_utterance(items[0])
        sentences = [utterance.words for utterance in items]
        words, lengths = encode_sequences(sentences, str, encoder := IndexEncoder())
        return cls.from_arrays(
            list(encoder),
            words,
            lengths,
            [TERMINATORS.index(utterance.terminator) for utterance in items],
            [SENTENCE_TYPES.index(utterance.sentence_type) for utterance in items],
            [utterance.age_months for utterance in items],
        )

    @classmethod
    def _from_utterance(cls, utterance: Utterance) -> UtteranceBatch:
        """For one utterance, the array operations of `from_arrays` cost more than labelling does."""
        words = utterance.words
        vocabulary = sorted(set(words))
        if len(vocabulary) < len(words):
            vocabulary.sort(key=Counter(words).__getitem__, reverse=True)
        index = {form: number for number, form in enumerate(vocabulary)}
        return cls(
            tuple(vocabulary),
            np.array([index[word] for word in words], np.int32),
            np.array((0, len(words)), np.int64),
            np.array((TERMINATORS.index(utterance.terminator),), np.int8),
            np.array((SENTENCE_TYPES.index(utterance.sentence_type),), np.int8),
            np.array((utterance.age_months,), np.float64),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<UtteranceBatch: {len(self):,} utterances, {len(self.token_indices):,} words>"

    def __iter__(self) -> Iterator[Utterance]:
        tokens = tuple(map(self.vocabulary.__getitem__, self.token_indices.tolist()))
        columns = pairwise(self.offsets.tolist()), self.terminators.tolist(), self.sentence_types.tolist()
        for (start, stop), terminator, type_index, age in zip(*columns, self.ages.tolist(), strict=True):
            yield Utterance(
                tokens[start:stop],
                TERMINATORS[terminator],
                SENTENCE_TYPES[type_index],
                None if isnan(age) else age,
            )

    def __getitem__(self, selection: Any) -> UtteranceBatch:
        """Return the utterances selected by a slice, a mask or an array of indices."""
        return UtteranceBatch.from_arrays(
            self.vocabulary,
            self.token_indices[self.find_token_positions(selection)],
            self.lengths[selection],
            self.terminators[selection],
            self.sentence_types[selection],
            self.ages[selection],
        )

    def find_token_positions(self, selection: Any) -> Ints:
        """Return the positions in `token_indices` of the tokens of `self[selection]`."""
        starts, lengths = self.offsets[:-1][selection], self.lengths[selection]
        return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())

    @cached_property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def counts(self) -> Ints:
        """The token count of each word in `vocabulary`."""
        return np.bincount(self.token_indices, minlength=len(self.vocabulary))

    @cached_property
    def form_ids(self) -> Ints:
        return np.fromiter(map(compute_word_id, self.vocabulary), np.int64, len(self.vocabulary))

    @property
    def ids(self) -> Ints:
        """Each token's word id. Online learners use these, as `token_indices` depend on later utterances."""
        return self.form_ids[self.token_indices]

    def encode(self, index: Mapping[str, int]) -> Ints:
        """Return each token's index in another vocabulary, or -1."""
        return np.array([index.get(form, -1) for form in self.vocabulary], np.int32)[self.token_indices]

    def deduplicate_utterances(self, by_type: bool = False) -> tuple[UtteranceBatch, Ints]:
        """Return the distinct utterances, in the same vocabulary, and each utterance's index among them."""
        raw, width = self.token_indices.tobytes(), self.token_indices.itemsize
        keys: Iterable[Any] = (raw[a:b] for a, b in pairwise((self.offsets * width).tolist()))
        if by_type:
            keys = zip(keys, self.sentence_types.tolist(), strict=True)
        indices_by_key: dict[Any, int] = {}
        inverse = np.array([indices_by_key.setdefault(key, len(indices_by_key)) for key in keys], np.int64)
        first = np.unique(inverse, return_index=True)[1]
        offsets = np.concatenate([[0], np.cumsum(self.lengths[first])])
        words = self.token_indices[self.find_token_positions(first)]
        columns = self.terminators[first], self.sentence_types[first], self.ages[first]
        return UtteranceBatch(self.vocabulary, words, offsets, *columns), inverse


def concatenate_batches(batches: Sequence[UtteranceBatch]) -> UtteranceBatch:
    """Return the utterances of one or more batches, in order, as one batch."""
    if len(batches) == 1:
        return batches[0]
    forms = list(dict.fromkeys(form for batch in batches for form in batch.vocabulary))
    index = {form: number for number, form in enumerate(forms)}
    columns = [(b.encode(index), b.lengths, b.terminators, b.sentence_types, b.ages) for b in batches]
    return UtteranceBatch.from_arrays(forms, *map(np.concatenate, zip(*columns, strict=True)))


class HasUtterances(Protocol):
    @property
    def utterances(self) -> UtteranceBatch: ...


UtteranceSource = UtteranceBatch | HasUtterances | Iterable[UtteranceLike]


def as_utterance_batch(source: UtteranceSource) -> UtteranceBatch:
    """Return the utterances of a corpus, a token-table DataFrame or a list, without gold annotation."""
    if isinstance(source, UtteranceBatch):
        return source
    if type(source) is list:
        return UtteranceBatch.from_utterances(source)
    if hasattr(source, "columns"):
        return UtteranceBatch.from_arrays(*convert_token_table(source))
    if hasattr(source, "utterances"):
        return source.utterances
    if isinstance(source, Utterance) or not is_ordered_collection(source):
        raise LearnersimError(
            f"Expected a corpus, a token table or a list of utterances, not {type(source).__name__}. "
            "To load a file, use learnersim.read."
        )
    return UtteranceBatch.from_utterances(source)
