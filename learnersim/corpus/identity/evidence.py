"""The evidence of identity in one recording, and its summary for a group of recordings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from math import isnan, nan
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from learnersim.core.errors import InputError
from learnersim.corpus.identity.names import (
    find_root_directory,
    is_age_code,
    is_named_after,
    is_same_name,
    is_similar_name,
    normalize_name,
    split_stem,
)
from learnersim.corpus.recording import DAYS_PER_MONTH, Grouping, Recording

NAME, CODE, SEX, BIRTH_DATE, CORPUS = "name", "speaker code", "sex", "birth date", "corpus name"
# Headers often repeat the previous session's age, so birth dates conflict only beyond this many days.
BIRTH_CONFLICT_DAYS = 45
_PRECISE_TOLERANCE_DAYS = 4
_MONTHLY_TOLERANCE_DAYS = 31
_MAX_EXAMPLES = 4


class Evidence(NamedTuple):
    """The normalized evidence of one recording."""

    recording_index: int
    recording: Recording
    directory: Path
    root_directory: Path  # the nearest ancestor that could be named after the child
    stem: tuple[str, ...]  # empty if the stem is not evidence
    has_age_stem: bool
    name: str
    code: str  # "" for the uninformative code CHI
    corpus: str
    birth_date: float
    birth_tolerance: int  # in days; 0 for a stated date


def extract_evidence(recording_index: int, recording: Recording, directory: Path) -> Evidence:
    """Normalize the metadata of `recording`, whose absolute parent path is `directory`."""
    name = normalize_name(recording.name)
    stem = split_stem(recording.path.stem) if recording.grouping is Grouping.EVIDENCE else ()
    root_directory = find_root_directory(directory, recording.date)
    if is_named_after(parent := root_directory.parent, name):
        root_directory = parent
    birth_date = recording.date - recording.age * DAYS_PER_MONTH
    tolerance = _PRECISE_TOLERANCE_DAYS if recording.has_age_in_days else _MONTHLY_TOLERANCE_DAYS
    if abs(birth_date - recording.birth_date) > BIRTH_CONFLICT_DAYS:
        birth_date = nan  # the header contradicts itself
    elif not isnan(recording.birth_date):
        birth_date, tolerance = recording.birth_date, 0
    return Evidence(
        recording_index,
        recording,
        directory,
        root_directory,
        stem,
        bool(stem) and is_age_code(stem[0], recording.age),
        name,
        "" if recording.code == "CHI" else recording.code.lower(),
        normalize_name(recording.corpus),
        birth_date,
        tolerance,
    )


def group_by[T, K](items: Iterable[T], get_key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[get_key(item)].append(item)
    return dict(groups)


def get_mode(counts: Counter[str]) -> str:
    return max(counts, key=counts.__getitem__, default="")


@dataclass(eq=False)
class Group:
    """Recordings that may be of one child. Attributes are majority values, so one typo changes nothing."""

    members: Sequence[Evidence]
    key: tuple[str, ...] = ()  # the stem tokens that separate the group from others in its directory
    is_directory_default: bool = False  # whether the group is its whole directory, apart from outliers

    @cached_property
    def names(self) -> Counter[str]:
        return Counter(member.name for member in self.members if member.name)

    @cached_property
    def codes(self) -> Counter[str]:
        return Counter(member.code for member in self.members if member.code)

    @cached_property
    def sexes(self) -> Counter[str]:
        return Counter(member.recording.sex for member in self.members if member.recording.sex)

    @cached_property
    def corpora(self) -> Counter[str]:
        return Counter(member.corpus for member in self.members if member.corpus)

    @cached_property
    def ages(self) -> list[float]:
        return sorted(age for member in self.members if not isnan(age := member.recording.age))

    @cached_property
    def dated_members(self) -> list[Evidence]:
        return [member for member in self.members if not isnan(member.birth_date)]

    @cached_property
    def birth_date(self) -> float:
        return median_low([member.birth_date for member in self.dated_members] or [nan])

    @cached_property
    def birth_tolerance(self) -> int:
        return median_low([member.birth_tolerance for member in self.dated_members] or [0])

    @cached_property
    def birth_outliers(self) -> list[Evidence]:
        return [m for m in self.dated_members if abs(m.birth_date - self.birth_date) > BIRTH_CONFLICT_DAYS]

    @property
    def has_reliable_birth_date(self) -> bool:
        """Whether the birth date is stated, or implied by several recordings."""
        return len(self.dated_members) - len(self.birth_outliers) > 1 or self.birth_tolerance == 0

    @cached_property
    def has_shared_birth_date(self) -> bool:
        """Whether several recordings have a birth date, and at least 80% of those have the same one."""
        match_count = sum(
            abs(m.birth_date - self.birth_date) <= max(m.birth_tolerance, self.birth_tolerance)
            for m in self.dated_members
        )
        return match_count > 1 and match_count >= 0.8 * len(self.dated_members)

    @cached_property
    def name(self) -> str:
        return get_mode(self.names)

    @property
    def stem_label(self) -> str:
        """`key` as text: `01a`, `lab-anne`."""
        return "".join(
            f"-{token}" if token.isalpha() == previous.isalpha() and previous else token
            for previous, token in pairwise(("", *self.key))
        )

    @property
    def directory(self) -> Path:
        return self.members[0].directory

    @cached_property
    def root_directory(self) -> Path:
        return min({member.root_directory for member in self.members}, key=lambda path: len(path.parts))

    @cached_property
    def stem_prefix(self) -> str:
        """The first stem token, if all members share it and it is not an age."""
        tokens = {m.stem[0] if m.stem and not m.has_age_stem else "" for m in self.members}
        return tokens.pop() if len(tokens) == 1 else ""

    @cached_property
    def path_name(self) -> str:
        """The header name that the root directory or the stem prefix repeats, or ""."""
        matches = (
            name
            for name, _ in self.names.most_common()
            if is_named_after(self.root_directory, name) or is_similar_name(self.stem_prefix, name)
        )
        return next(matches, "")


def merge_groups(groups: Sequence[Group]) -> Group:
    """Return the union of `groups`, with the key of the largest that has one."""
    largest = max(groups, key=lambda group: len(group.members))
    members = [member for group in groups for member in group.members]
    key = largest.key or next((group.key for group in groups if group.key), ())
    return Group(members, key, largest.is_directory_default)


def find_agreements(first: Group, second: Group) -> set[str]:
    """Return the attributes whose equal values suggest that two groups are one child."""
    agreements = set()
    if first.name and second.name and is_same_name(first.name, second.name):
        agreements.add(NAME)
    if abs(first.birth_date - second.birth_date) <= max(first.birth_tolerance, second.birth_tolerance):
        agreements.add(BIRTH_DATE)
    return agreements


def find_conflicts(first: Group, second: Group) -> set[str]:
    """Return the attributes that both groups have, with incompatible values."""
    conflicts = set()
    if first.name and second.name:
        if not is_same_name(first.name, second.name):
            conflicts.add(NAME)
    elif first.codes and second.codes and get_mode(first.codes) != get_mode(second.codes):
        conflicts.add(CODE)
    if first.sexes and second.sexes and get_mode(first.sexes) != get_mode(second.sexes):
        conflicts.add(SEX)
    if first.corpora and second.corpora and not is_same_name(*(get_mode(g.corpora) for g in (first, second))):
        conflicts.add(CORPUS)
    if abs(first.birth_date - second.birth_date) > BIRTH_CONFLICT_DAYS:
        conflicts.add(BIRTH_DATE)
    return conflicts


def find_hard_conflicts(first: Group, second: Group) -> set[str]:
    """Return the conflicts of sex and birth date that one mistyped recording date cannot explain."""
    is_reliable = first.has_reliable_birth_date and second.has_reliable_birth_date
    return find_conflicts(first, second) & ({SEX, BIRTH_DATE} if is_reliable else {SEX})


def have_disjoint_ages(first: Group, second: Group) -> bool:
    if not first.ages or not second.ages:
        return False
    return first.ages[-1] < second.ages[0] or second.ages[-1] < first.ages[0]


def _format_member(member: Evidence) -> str:
    recording = member.recording
    values = [recording.name, recording.sex]
    if not isnan(recording.age):
        values.append(f"{recording.age:g} months")
    if member.birth_date >= 1:
        values.append(f"born {date.fromordinal(round(member.birth_date))}")
    return f"{recording.path.name} ({', '.join(filter(None, values)) or 'no child metadata'})"


def create_ambiguity_error(conflict: str, members: Sequence[Evidence]) -> InputError:
    """Return the error for a `conflict` that the evidence does not settle, with examples and the remedy."""
    variants = group_by(members, lambda m: (m.name, m.recording.sex, str(m.birth_date // 90), m.stem[:1]))
    examples = [variant[0] for variant in variants.values()]
    if len(examples) > _MAX_EXAMPLES:
        examples = examples[: _MAX_EXAMPLES // 2] + examples[-_MAX_EXAMPLES // 2 :]
    return InputError(
        members[0].recording.path.parent,
        f"cannot determine the children: {conflict}, as in {', '.join(map(_format_member, examples))}. "
        "Set child_pattern (--child-pattern), a regular expression whose group captures the child in the "
        "relative path, or child_table (--child-table), a table with the columns path and child.",
    )
