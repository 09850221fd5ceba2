"""One utterance, and the validation of what a user passes as one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.index_encoder import IndexEncoder, encode_sequences
from learnersim.core.sentence_types import SENTENCE_TYPES, TERMINATORS, classify_sentence
from learnersim.core.words import normalize_word

# Each script's terminators, as one of TERMINATORS: full-width, Arabic, Urdu and Devanagari.
_TERMINATOR_FORMS = dict(zip(".?!。？！؟۔।", ".?!.?!?..", strict=True))
_PUNCTUATION = "".join(_TERMINATOR_FORMS) + ',;:"“”„«»()[]¿¡…，、،؛'
_FINAL_TERMINATOR = re.compile(rf"([{''.join(_TERMINATOR_FORMS)}])[\"”»')\s]*$")
_ENDING_LENGTH = 16  # the characters that are searched for it


@dataclass(frozen=True, slots=True)
class Utterance:
    """A sequence of words with its prosody and the child's age. It has no gold annotation.

    Parameters
    ----------
    words : tuple of str
        In lower case.
    terminator : {"", ".", "?", "!"}
    sentence_type : {"declarative", "question", "wh-question", "exclamation", "short"}
    age_months : float, optional

    Examples
    --------
    >>> utterance = Utterance(("is", "it", "here"), "?", "question")
    >>> len(utterance), utterance[0], str(utterance)
    (3, 'is', 'is it here?')
    """

    words: tuple[str, ...]
    terminator: str = ""
    sentence_type: str = SENTENCE_TYPES[0]
    age_months: float | None = None

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __getitem__(self, index: Any) -> Any:
        return self.words[index]

    def __str__(self) -> str:
        return " ".join(self.words) + self.terminator


UtteranceLike = Utterance | str | Sequence[str]


def split_text(text: str) -> tuple[tuple[str, ...], str]:
    """Return the words and the terminator of one line of plain text."""
    return tuple(filter(None, map(_clean_token, text.split()))), _find_terminator(text[-_ENDING_LENGTH:])


def encode_text(lines: Sequence[str], encoder: IndexEncoder) -> tuple[Ints, Ints, Ints]:
    """Apply `split_text` to many lines. Return the token indices, lengths and terminator indices."""
    token_indices, lengths = encode_sequences(list(map(str.split, lines)), _clean_token, encoder)
    terminators = [0 if line[-1:].isalnum() else _find_terminator_index(line) for line in lines]
    return token_indices, lengths, np.array(terminators, np.int8)


def encode_word_lists(lists: Sequence[list[str]], encoder: IndexEncoder) -> tuple[Ints, Ints, Ints]:
    """As `encode_text`, for lists of words. Raises TypeError for an item that is not a string."""
    token_indices, lengths = encode_sequences(lists, _convert_word, encoder)
    codes = np.array([TERMINATORS.index(form) if form in TERMINATORS else 0 for form in encoder], np.int8)
    terminators, ends = np.zeros(len(lists), np.int8), lengths.cumsum() - 1
    terminators[lengths > 0] = codes[token_indices[ends[lengths > 0]]]
    return np.delete(token_indices, ends[terminators > 0]), lengths - (terminators > 0), terminators


@lru_cache(maxsize=1 << 16)
def _clean_token(token: str) -> str:
    """Return the word in a token of plain text, or "" if it is only punctuation."""
    _validate_encoding(token)
    word = normalize_word(token).strip(_PUNCTUATION)
    return word if word.strip("-–—") else ""


def _find_terminator(ending: str) -> str:
    match = _FINAL_TERMINATOR.search(ending)
    return _TERMINATOR_FORMS[match[1]] if match else ""


def _find_terminator_index(line: str) -> int:
    return TERMINATORS.index(_TERMINATOR_FORMS.get(line[-1:]) or _find_terminator(line[-_ENDING_LENGTH:]))


def as_utterance(value: UtteranceLike) -> Utterance:
    """Return a valid `Utterance`, or raise `LearnersimError`.

    A string is split as plain text. Each item of a list is one word, except a final terminator.

    Examples
    --------
    >>> as_utterance("Where is it?")
    Utterance(words=('where', 'is', 'it'), terminator='?', sentence_type='wh-question', age_months=None)
    """
    if isinstance(value, Utterance):
        return _validate_utterance(value)
    if isinstance(value, str):
        words, terminator = split_text(value)
    else:
        if type(value) is not list and not is_ordered_collection(value):
            raise _create_type_error(value)
        try:
            words, terminator = tuple(map(_convert_word, value)), ""
        except TypeError:
            raise _create_type_error(value) from None
        if words and words[-1] in TERMINATORS:
            words, terminator = words[:-1], words[-1]
    return Utterance(words, terminator, SENTENCE_TYPES[classify_sentence(words, terminator)])


def is_ordered_collection(value: Any) -> bool:
    """Return whether iterating over `value` yields its items in order, and not keys, columns or bytes."""
    is_excluded = isinstance(value, str | bytes | bytearray | Mapping | Set) or hasattr(value, "columns")
    return isinstance(value, Iterable) and not is_excluded


@lru_cache(maxsize=1 << 16)
def _convert_word(word: str) -> str:
    form = normalize_word(word)
    if len(parts := form.split()) != 1:
        raise LearnersimError(
            f"Each item of an utterance must be one word, but {word!r:.60} has {len(parts)}. "
            "For several utterances, use hear_all or fit."
        )
    _validate_encoding(form)
    return parts[0]


def _validate_utterance(utterance: Utterance) -> Utterance:
    """A corpus can have a word with a space in it, so an explicit `Utterance` can too."""
    words, age = utterance.words, utterance.age_months
    if type(words) is not tuple and is_ordered_collection(words):
        return _validate_utterance(replace(utterance, words=tuple(words)))
    try:
        if type(words) is not tuple or "" in words:
            raise TypeError
        _validate_encoding("".join(words))
    except TypeError:
        raise LearnersimError(
            f"Utterance.words={words!r:.60}; expected a tuple of non-empty strings."
        ) from None
    if utterance.terminator not in TERMINATORS:
        raise LearnersimError(
            f"Utterance.terminator={utterance.terminator!r}; expected one of {TERMINATORS}."
        )
    if utterance.sentence_type not in SENTENCE_TYPES:
        raise LearnersimError(
            f"Utterance.sentence_type={utterance.sentence_type!r}; expected one of {SENTENCE_TYPES}."
        )
    if age is not None and (not isinstance(age, (float, Real)) or age < 0 or age == inf):
        raise LearnersimError(f"Utterance.age_months={age!r}; expected None or a finite number from 0.")
    return utterance


def _validate_encoding(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise LearnersimError(f"{text!r:.60} is not valid Unicode: it has a surrogate code point.") from None


def _create_type_error(value: Any) -> LearnersimError:
    return LearnersimError(
        f"An utterance is a string or a list of words, not {value!r:.60}. For a whole corpus, use fit."
    )
