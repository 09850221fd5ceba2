"""The identity resolver: from recordings to uniquely named children, with the evidence for each."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from learnersim.corpus.identity.evidence import (
    BIRTH_DATE,
    CODE,
    NAME,
    SEX,
    Evidence,
    Group,
    extract_evidence,
    get_mode,
    group_by,
)
from learnersim.corpus.identity.linking import link_directories
from learnersim.corpus.identity.names import get_display_name, is_named_after, is_spelling_variant
from learnersim.corpus.identity.overrides import ChildOverrides, normalize_path
from learnersim.corpus.identity.partition import partition_directory
from learnersim.corpus.recording import Grouping, Recording


class ChildIdentity(NamedTuple):
    """A resolved child."""

    name: str
    recording_indices: list[int]
    evidence: str  # what the decision rests on, for `corpus show`


class _Child(NamedTuple):
    name: str  # not yet unique
    group: Group
    location: Path
    evidence: str
    is_explicit: bool = False


def resolve_children(recordings: Sequence[Recording], overrides: ChildOverrides) -> list[ChildIdentity]:
    """Return the children in order of their first recording. Raise InputError if they are ambiguous."""
    get_directory = cache(normalize_path)
    explicit: dict[str, list[Evidence]] = {}
    option_names: dict[str, set[str]] = {}
    remaining = []
    for index, recording in enumerate(recordings):
        member = extract_evidence(index, recording, get_directory(recording.path.parent))
        if override := overrides.find_child(recording):
            explicit.setdefault(override[0], []).append(member)
            option_names.setdefault(override[0], set()).add(override[1])
        else:
            remaining.append(member)
    children = [
        _Child(name, Group(members), members[0].directory, ", ".join(sorted(option_names[name])), True)
        for name, members in explicit.items()
    ]
    children += _resolve_implicit_children(remaining)
    identities = [
        ChildIdentity(name, sorted(member.recording_index for member in child.group.members), child.evidence)
        for name, child in zip(_make_names_unique(children), children, strict=True)
    ]
    return sorted(identities, key=lambda identity: identity.recording_indices[0])


def _resolve_implicit_children(members: Sequence[Evidence]) -> list[_Child]:
    by_grouping = group_by(members, lambda member: member.recording.grouping)
    children = []
    for part in group_by(by_grouping.pop(Grouping.IDENTIFIER, []), _get_identifier).values():
        name = unicodedata.normalize("NFC", part[0].recording.name)
        children.append(_Child(name, Group(part), part[0].root_directory, "identifier in the file"))
    for file, part in group_by(by_grouping.pop(Grouping.FILE, []), lambda m: m.recording.file).items():
        children.append(_Child(get_display_name(file), Group(part), normalize_path(file), "file"))
    directories = group_by((m for part in by_grouping.values() for m in part), lambda m: m.directory)
    for group in link_directories(list(map(partition_directory, directories.values()))):
        location = _find_location(group)
        children.append(_Child(_select_name(group, location), group, location, _describe_evidence(group)))
    return children


def _get_identifier(member: Evidence) -> tuple[Path, str, str]:
    recording = member.recording
    return (
        member.root_directory,
        recording.child_id or unicodedata.normalize("NFC", recording.name),
        member.corpus,
    )


def _find_location(group: Group) -> Path:
    return Path(os.path.commonpath({member.root_directory for member in group.members}))


def _select_name(group: Group, location: Path) -> str:
    """Return the header name, preferring one that the path repeats; else the stem key or the directory."""
    if name := group.path_name or group.name:
        return get_mode(Counter(member.recording.name for member in group.members if member.name == name))
    if group.is_directory_default and not group.key:
        return get_display_name(location)
    key = group.stem_label or get_mode(group.codes).upper() or group.members[0].recording.path.stem
    if directories := [
        m.directory for m in group.members if key.isalpha() and is_named_after(m.directory, key)
    ]:
        return get_display_name(directories[0])
    return key if key.replace("-", "").isalpha() and len(key) > 1 else f"{get_display_name(location)}-{key}"


def _describe_evidence(group: Group) -> str:
    """Return the supporting attributes with their file counts, and the conflicts that were overruled."""
    name, dated_count = group.path_name or group.name, len(group.dated_members)
    name_count = sum(count for other, count in group.names.items() if is_spelling_variant(other, name))
    counts = {
        NAME: (name_count, group.names.total()),
        CODE: (max(group.codes.values(), default=0), group.codes.total()),
        BIRTH_DATE: (dated_count - len(group.birth_outliers), dated_count),
        SEX: (max(group.sexes.values(), default=0), group.sexes.total()),
    }
    parts = ["directory"] * group.is_directory_default + [f"file stem {group.stem_label!r}"] * bool(group.key)
    parts += [
        f"{attribute} ({match_count} of {total_count} agree)" if match_count < total_count else attribute
        for attribute, (match_count, total_count) in counts.items()
        if total_count
    ]
    text = ", ".join(parts)
    if (directory_count := len({member.directory for member in group.members})) > 1:
        text += f"; {directory_count} directories"
    transcripts = [m.recording for m in group.members if m.stem and not m.recording.section]
    if missing_count := sum(not recording.code for recording in transcripts):
        text += f"; no target child in {missing_count} of {len(transcripts)} files"
    return text


def _make_names_unique(children: Sequence[_Child]) -> list[str]:
    """Qualify namesakes by corpus name, path or file stem: `Adam (brown)`, `Adam (vanhouten)`."""
    names = [child.name for child in children]
    for name, indices in group_by(range(len(children)), names.__getitem__).items():
        if len(indices) == 1:
            continue
        namesakes = [children[index] for index in indices]
        corpora = [get_mode(child.group.corpora) for child in namesakes]
        keys = [child.group.stem_label for child in namesakes]
        candidates = [
            corpora,
            [key if key != name.casefold() else "" for key in keys],
            *zip(*(reversed(child.location.parts) for child in namesakes), strict=False),
            [child.group.directory.name for child in namesakes],
            [f"{corpus} {key}".strip() for corpus, key in zip(corpora, keys, strict=True)],
            [str(number) for number in range(1, len(indices) + 1)],
        ]
        qualifiers = next(
            values
            for values in candidates
            if len(set(values) - {"", name}) == len(indices) or values is candidates[-1]
        )
        for index, qualifier in zip(indices, qualifiers, strict=True):
            if not children[index].is_explicit:
                names[index] = f"{name} ({qualifier})"
    return names
