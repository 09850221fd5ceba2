"""Sentence types from what a child can hear: the terminator (for prosody), the length and wh-words."""

from collections.abc import Collection, Sequence

import numpy as np

from learnersim.core.arrays import Array, Ints
from learnersim.core.languages import Language, load_language_pack

TERMINATORS = ("", ".", "?", "!")
SENTENCE_TYPES = ("declarative", "question", "wh-question", "exclamation", "short")
DECLARATIVE, QUESTION, WH_QUESTION, EXCLAMATION, SHORT = range(len(SENTENCE_TYPES))
SHORT_LENGTH = 2


def load_wh_words(language: Language) -> frozenset[str]:
    """Return the wh-words of `language`; empty if it has no pack."""
    pack = load_language_pack(language)
    return pack.wh_words if pack else frozenset()


ENGLISH_WH_WORDS = load_wh_words("")


def is_wh_word(word: str, wh_words: Collection[str]) -> bool:
    """Return whether `wh_words` has `word`, or its first part (as in "what's" and "how_about")."""
    return word in wh_words or word.partition("'")[0].partition("_")[0] in wh_words


def classify_sentence(
    words: Sequence[str], terminator: str, wh_words: Collection[str] = ENGLISH_WH_WORDS
) -> int:
    """Return the index of an utterance's type in SENTENCE_TYPES."""
    if len(words) <= SHORT_LENGTH:
        return SHORT
    if terminator == "?":
        return WH_QUESTION if is_wh_word(words[0], wh_words) or is_wh_word(words[1], wh_words) else QUESTION
    return EXCLAMATION if terminator == "!" else DECLARATIVE


def classify_sentences(
    vocabulary: Sequence[str],
    token_indices: Ints,
    lengths: Ints,
    terminators: Ints,
    languages: Array | None = None,
) -> Ints:
    """Apply `classify_sentence` to flat arrays. `languages` has a Language per utterance; None is English."""
    sentence_types = np.array([DECLARATIVE, DECLARATIVE, QUESTION, EXCLAMATION], np.int8)[terminators]
    sentence_types[lengths <= SHORT_LENGTH] = SHORT
    questions = np.flatnonzero(sentence_types == QUESTION)
    offsets = np.cumsum(lengths) - lengths
    question_languages = np.full(len(questions), "", object) if languages is None else languages[questions]
    for language in set(question_languages):
        wh_words = load_wh_words(language)
        is_wh = np.array([is_wh_word(word, wh_words) for word in vocabulary], bool)
        rows = questions[question_languages == language]
        starts = offsets[rows]
        sentence_types[rows[is_wh[token_indices[starts]] | is_wh[token_indices[starts + 1]]]] = WH_QUESTION
    return sentence_types
