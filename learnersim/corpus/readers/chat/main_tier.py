"""The main tier: which tokens are heard as words, and how many %mor items each uses."""

import re
import unicodedata
from functools import lru_cache

from learnersim.core.utterance import split_text
from learnersim.core.words import normalize_word
from learnersim.corpus.builder import MAX_WORDS

UNTRANSCRIBED = ("xxx", "yyy", "www", "xx", "yy")
_ITEM_COUNT_MARK = "\x07"  # `resolve_scopes` writes token, this mark, and how many items the token uses

_BULLET = re.compile("\x15[^\x15\n]*\x15")
_IGNORED_CODE = re.compile(r"\[(?!/[/?-]*\]|e\]|:[^:=]|[xX×] ?\d{1,4} ?\])[^\[\]\n]*\]")
_SCOPE_TOKEN = re.compile(r"\[[^\[\]]*\]|\+<|[<>\[\]]|[^\s<>\[\]]+")
_NOT_A_WORD = re.compile(r"[&+#]|0(?!\d)|\([\d:.]*\)$")
_NON_SPOKEN_MARK = re.compile(r"[@$][^_]*|↫[^↫]*↫|[ˈˌːἩΫ]")
_OVERLAP_MARK = re.compile("[⌈⌉⌊⌋][1-9]?")
_OPENING_MARKS = '<‹“"«〔'


def strip_codes(text: str) -> str:
    """Remove bullets, commas, and the bracketed codes that change neither the words nor their tags."""
    if "\x15" in text:
        text = _BULLET.sub(" ", text)
    return _IGNORED_CODE.sub(" ", text).replace(",", " ").replace(_ITEM_COUNT_MARK, "")


@lru_cache(maxsize=1 << 14)
def get_spoken_form(token: str) -> str:
    """Return the word that a child hears, or "" if `token` is not a word."""
    token = (token if token.isascii() else _OVERLAP_MARK.sub("", token)).lstrip(_OPENING_MARKS)
    if not token.isalpha() or not token.isascii():
        if _NOT_A_WORD.match(token.rstrip(">›")):
            return ""
        token = "".join(filter(_is_word_character, _NON_SPOKEN_MARK.sub("", token).replace("–", "-")))
    word = normalize_word(token)
    return word if word not in UNTRANSCRIBED and any(map(str.isalnum, word)) else ""


def _is_word_character(character: str) -> bool:
    return character in "_-'’\u200c\u200d" or unicodedata.category(character)[0] in "LMN"


def parse_token(token: str) -> tuple[str, int, str]:
    """Return the spoken form of `token`, its number of %mor items, and its terminator."""
    token, _, item_counts = token.partition(_ITEM_COUNT_MARK)
    word = get_spoken_form(token)
    terminator = split_text(token[-1])[1] if token and not token[-1].isalnum() else ""
    return word, int(item_counts or bool(word)), terminator


def resolve_scopes(line: str) -> str | None:
    """Apply the retracings, replacements and repetitions of `line`. Return None if a `[` is not closed."""
    tokens: list[str] = []
    item_counts: dict[int, int] = {}
    group_starts: list[int] = []
    retraced: dict[int, int] = {}  # from start to stop
    repetitions: dict[int, tuple[int, int]] = {}  # from stop to (start, count)
    start = 0  # the last word or group is tokens[start:]
    for token in _SCOPE_TOKEN.findall(line):
        if token == "<":
            group_starts.append(len(tokens))
        elif token == ">":
            start = group_starts.pop() if group_starts else start
        elif token == "[":
            return None
        elif token.startswith("[:"):
            replacement_count = sum(map(bool, map(get_spoken_form, token[2:-1].split())))
            item_counts[len(tokens) - 1] = max(0, replacement_count - (len(tokens) - 1 - start))
        elif token[:2] in ("[x", "[X", "[×"):
            repetitions[len(tokens)] = start, int(token[2:-1])
        elif token.startswith("["):
            retraced[start] = len(tokens)
        elif token != "]":
            start = len(tokens)
            tokens.append(token)
    stop = 0
    for i, token in enumerate(tokens):
        if i in retraced:
            stop = max(stop, retraced[i])
        if i < stop or i in item_counts:
            tokens[i] = f"{token}{_ITEM_COUNT_MARK}{0 if i < stop else item_counts[i]}"
    return " ".join(_expand_repetitions(tokens, repetitions) if repetitions else tokens)


def _expand_repetitions(tokens: list[str], repetitions: dict[int, tuple[int, int]]) -> list[str]:
    """Repeat each word or group under `[x N]`. %mor lists it once, so the copies use no item."""
    expanded: list[str] = []
    offsets = []
    for stop, token in enumerate(tokens, 1):
        offsets.append(len(expanded))
        expanded.append(token)
        if stop in repetitions and len(expanded) <= 10 * MAX_WORDS:  # a longer utterance is skipped anyway
            start, count = repetitions[stop]
            forms = (
                original.partition(_ITEM_COUNT_MARK)[0]
                for original in expanded[offsets[min(start, stop - 1)] :]
            )
            copy = [f"{form}{_ITEM_COUNT_MARK}0" for form in forms if get_spoken_form(form)]
            expanded += copy * min(count - 1, MAX_WORDS // max(len(copy), 1) + 1)
    return expanded
