"""The metadata that readers report for recordings and speakers."""

from enum import Enum, auto
from math import nan
from pathlib import Path
from typing import NamedTuple

DAYS_PER_MONTH = 30.4375
TARGET_ROLE = "target_child"


class Grouping(Enum):
    """What identifies the child of a recording."""

    EVIDENCE = auto()  # headers, file stem and directory, as weighed by the identity resolver
    IDENTIFIER = auto()  # `child_id`, or `name` and `corpus`, which have no alternative spellings
    FILE = auto()
    DIRECTORY = auto()


class Recording(NamedTuple):
    """The metadata of consecutive utterances of one file. Dates are proleptic Gregorian ordinals."""

    file: Path
    grouping: Grouping
    name: str = ""  # of the target child, as are `code`, `sex`, `age` and `birth_date`
    code: str = ""  # "" if the file lists no target child
    sex: str = ""
    age: float = nan  # in months
    has_age_in_days: bool = False
    birth_date: float = nan
    date: float = nan
    corpus: str = ""
    child_id: str = ""  # a database key, which takes precedence over `name`
    section: str = ""  # the original path of a transcript within a concatenated file
    label: str = ""  # separates recordings of the same age
    tagset: str = ""
    language: str = ""

    @property
    def path(self) -> Path:
        """`file`, extended by `section`."""
        return self.file / self.section if self.section else self.file


class Speaker(NamedTuple):
    code: str
    role: str
    is_target: bool


UNKNOWN_SPEAKER = Speaker("", "", False)


def normalize_role(role: str) -> str:
    return role.lower().replace(" ", "_")


def infer_speaker(code: str, role: str) -> Speaker:
    """Create a Speaker for a format that has no list of participants."""
    key = normalize_role(role)
    return Speaker(code, role, key == TARGET_ROLE or code.upper() == "CHI" and key in ("", "child"))


def format_path(path: object) -> str:
    """Return `path` as valid Unicode. A file name may hold arbitrary bytes."""
    return str(path).encode(errors="replace").decode()
