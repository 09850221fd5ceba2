"""The words of the synthetic corpus, with their inflections and frequencies."""

import re
import tomllib
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from learnersim.core.arrays import Floats
from learnersim.core.files import DATA

PSEUDOWORD_FRACTION = 0.04  # of the tokens of a class that has pseudowords
_ONSETS = ["bl", "br", "dr", "fl", "fr", "gl", "gr", "kl", "pl", "sk", "sn", "sp", "tr", "v", "z", "zw"]
_VOWELS = ["a", "e", "i", "o", "u", "oo"]
_MIDDLES = ["b", "d", "f", "g", "l", "m", "n", "v", "z"]
_ENDINGS = ["ack", "eld", "imp", "ond", "ust", "erk", "int", "olf", "arn", "isk", "ump", "elt", "oft", "urd"]
_FEATURES = {"s": "3S", "ed": "PAST", "ing": "PRESP"}


class LexicalEntry(NamedTuple):
    word: str
    mor_item: str  # as on a %mor tier


@cache
def _load_word_classes() -> dict[str, Any]:
    return tomllib.loads((DATA / "synthetic" / "words.toml").read_text(encoding="utf-8"))


@cache
def _generate_pseudowords() -> dict[str, list[str]]:
    words = list(map("".join, product(_ONSETS, _VOWELS, _MIDDLES, _ENDINGS)))
    permuted_words = (words[i * 7919 % len(words)] for i in range(len(words)))  # a prime stride permutes
    return {
        name: [next(permuted_words) for _ in range(size)]
        for name, size in _load_word_classes()["invented"].items()
    }


def is_open_class(slot: str) -> bool:
    return slot.partition("+")[0] in _load_word_classes()["invented"]


@cache
def list_slot_entries(slot: str) -> tuple[list[LexicalEntry], Floats]:
    """Return the entries for a slot such as `eat+ing`, and their cumulative Zipfian probabilities."""
    name, _, ending = slot.partition("+")
    tag, *real_words = _load_word_classes()["classes"][name].split()
    pseudowords = _generate_pseudowords().get(name, [])
    weights = 1 / np.arange(1.5, len(real_words) + 1)
    pseudoword_weights = 1 / (np.arange(len(pseudowords)) + len(pseudowords) / 100)
    pseudoword_weights *= PSEUDOWORD_FRACTION * weights.sum() / (pseudoword_weights.sum() or 1)
    weights = np.concatenate([weights, pseudoword_weights])
    entries = [_create_entry(word, tag, ending) for word in real_words + pseudowords]
    return entries, np.cumsum(weights) / weights.sum()


def _create_entry(listed_form: str, tag: str, ending: str) -> LexicalEntry:
    stem, _, irregular = listed_form.partition("/")
    if ending in ("", "base"):
        return LexicalEntry(stem, f"{tag}|" + re.sub("(n't|'.+)", _format_clitic, stem))
    feature = "PL" if tag == "n" else _FEATURES[ending]
    if irregular and feature in ("PL", "PAST"):
        return LexicalEntry(irregular, f"{tag}|{stem}&{feature}")
    return LexicalEntry(_inflect_stem(stem, ending), f"{'part' if ending == 'ing' else tag}|{stem}-{feature}")


def _format_clitic(match: re.Match[str]) -> str:
    tag = "neg" if match[0] == "n't" else "pro" if match.string == "let's" else "cop"
    return f"~{tag}|{match[0]}"


def _inflect_stem(stem: str, ending: str) -> str:
    if ending != "ing" and re.search("[^aeiou]y$", stem):
        return stem[:-1] + ("ies" if ending == "s" else "ied")
    if ending == "s":
        sibilant = re.search("(s|x|ch|sh|[dgt]o)$", stem)
        return "has" if stem == "have" else stem + ("es" if sibilant else "s")
    if re.fullmatch("(forg|[^aeiou]*)[aeiou][^aeiouwxy]", stem):
        return stem + stem[-1] + ending
    if ending == "ing" and stem.endswith(("ee", "ie")):
        return re.sub("ie$", "y", stem) + ending
    return stem.removesuffix("e") + ending
