"""Comparison of children's names, and classification of directory names and file stems."""

import re
import unicodedata
from datetime import date
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from math import isnan
from pathlib import Path

MIN_FUZZY_LENGTH = 3
_MIN_SIMILARITY = 0.75
_PLACEHOLDER_NAMES = {"child", "target_child", "target", "chi", "baby", "unknown", "unidentified"}
_TIME_UNIT = (
    r"(y|yrs?|years?|m|mos?|months?|wks?|weeks?|ages?|sessions?|visits?|waves?|times?|stages?|tapes?)"
)
_SETTING = (
    r"early|earlier|middle|late|later|home|lab|school|extra|diary|transcripts?|chat?|audio|video|recordings?"
    r"|(free_?)?play|toys?|books?|reading|story|meals?|breakfast|lunch|dinner|snack|bath|bedtime"
    r"|mother|father|interviews?|sample|part|day"
)
_SESSION_DIRECTORY = re.compile(
    rf"[\d;._ -]+{_TIME_UNIT}([ _-]?old)?|{_TIME_UNIT}(?<!^[my])[\d;._ -]+|\d+;[\d.]*|\d+y\d+m?"
    rf"|0[a-z]{{3,}}|{_SETTING}"
)
_SESSION_WORD = re.compile(f"{_TIME_UNIT}|{_SETTING}")


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Remove case and accents, and join the parts with `_`. A placeholder such as `Child` becomes ""."""
    letters = (c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    key = "_".join(re.findall(r"[^\W_]+", "".join(letters)))
    return "" if key in _PLACEHOLDER_NAMES else key


@lru_cache(maxsize=1 << 14)
def is_same_name(first: str, second: str) -> bool:
    """Return whether two normalized names are equal, apart from a surname that only one has."""
    shorter, longer = sorted((first, second), key=len)
    return shorter.replace("_", "") == longer.replace("_", "") or longer.startswith(shorter + "_")


@lru_cache(maxsize=4096)
def is_spelling_variant(first: str, second: str) -> bool:
    """Return whether two normalized names are the same, or differ by one inserted letter."""
    shorter, longer = sorted((first, second), key=len)
    deletions = (longer[:i] + longer[i + 1 :] for i, letter in enumerate(longer) if letter.isalpha())
    return is_same_name(first, second) or len(shorter) >= MIN_FUZZY_LENGTH and shorter in deletions


@lru_cache(maxsize=4096)
def is_similar_name(first: str, second: str) -> bool:
    """Return whether two normalized names are similar enough to confirm a match on other evidence."""
    if not first or not second:
        return False
    if is_same_name(first, second):
        return True
    digits = {re.sub(r"\D", "", name) for name in (first, second)} - {""}
    if min(len(first), len(second)) < MIN_FUZZY_LENGTH or len(digits) > 1:
        return False
    return SequenceMatcher(None, first, second).ratio() >= _MIN_SIMILARITY


def count_common_characters(first: str, second: str) -> int:
    """Return the length of the common prefix of two strings."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, first, second, strict=False)))


def get_display_name(path: Path) -> str:
    """Return the last component of `path` without an alphabetic suffix such as `.zip`."""
    return (path.stem if path.suffix[1:].isalpha() else path.name) or "child"


@lru_cache(maxsize=4096)
def is_named_after(directory: Path, name: str) -> bool:
    return bool(name) and is_similar_name(normalize_name(get_display_name(directory)), name)


@lru_cache(maxsize=1024)
def _skip_session_directories(directory: Path, year: int) -> Path:
    name = directory.name.lower()
    is_session = _SESSION_DIRECTORY.fullmatch(name) or re.fullmatch(rf"{year}([_-]\d\d)*", name)
    return _skip_session_directories(directory.parent, year) if is_session else directory


def find_root_directory(directory: Path, recording_date: float) -> Path:
    """Return the nearest directory that is not named for an age, a setting or the recording's year."""
    year = -1 if isnan(recording_date) else date.fromordinal(int(recording_date)).year
    return _skip_session_directories(directory, year)


def split_stem(stem: str) -> tuple[str, ...]:
    """Split a file stem into its runs of letters and of digits: `Amy20b` gives `amy`, `20`, `b`."""
    return tuple(re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFC", stem).casefold()))


def is_session_word(token: str) -> bool:
    """Return whether a stem token names a time or a setting, such as `visit` or `play`."""
    return bool(_SESSION_WORD.fullmatch(token))


def is_age_code(token: str, age: float) -> bool:
    """Return whether a stem token is `age` in TalkBank's YYMMDD notation."""
    return (
        len(token) in (5, 6)
        and token.isdecimal()
        and 0 <= age - (12 * int(token[:-4]) + int(token[-4:-2])) < 1.5
    )
