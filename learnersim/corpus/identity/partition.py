"""Partition of one directory's recordings into children.

A directory is one child unless its evidence conflicts. If it does, the file stems are split one token at a
time until no part conflicts. Parts are merged again if their headers show that the stems number sessions.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

from learnersim.corpus.identity.evidence import (
    BIRTH_DATE,
    CODE,
    CORPUS,
    NAME,
    SEX,
    Evidence,
    Group,
    create_ambiguity_error,
    find_agreements,
    find_conflicts,
    find_hard_conflicts,
    get_mode,
    group_by,
    have_disjoint_ages,
    merge_groups,
)
from learnersim.corpus.identity.names import (
    MIN_FUZZY_LENGTH,
    count_common_characters,
    is_named_after,
    is_same_name,
    is_session_word,
    is_spelling_variant,
    normalize_name,
)

MIN_CONFLICT_FRACTION = 0.2  # a rarer value is treated as a typo, unless other evidence conflicts too
_MIN_BIRTH_CONFLICT_FRACTION = 0.4  # recording dates are mistyped more often than other headers
_MAX_TYPO_SAMPLE_SIZE = 5  # in a larger group, a conflicting fraction is more than one typo
_MIN_COHORT_SIZE = 5
_MIN_AGE_SEQUENCE_LENGTH = 10
_DAYS_PER_YEAR = 365.25


def partition_directory(members: Sequence[Evidence]) -> list[Group]:
    """Return a group per child of one directory. Raise InputError if the evidence is ambiguous."""
    directory = Group(members, is_directory_default=True)
    if _has_conflict(directory) or _has_identifier_prefixes(directory):
        return _merge_sessions(_merge_similar_stems(_split_by_stem(directory, 0)))
    _validate_age_sequence(directory)
    return _separate_outliers(directory)


def _split_by_stem(group: Group, depth: int) -> list[Group]:
    if all(len(member.stem) <= depth for member in group.members):
        return [Group([member], member.stem) for member in group.members]
    parts = group_by(group.members, lambda member: member.stem[: depth + 1])
    if len(parts) == 1:
        return _split_by_stem(group, depth + 1)
    groups = []
    for key, members in parts.items():
        part = Group(members, key)
        groups += _split_by_stem(part, depth + 1) if _has_conflict(part) else _separate_outliers(part)
    return groups


def _compute_minority_fraction(counts: Counter[str], is_equal: Callable[[str, str], bool]) -> float:
    mode = get_mode(counts)
    return sum(count for value, count in counts.items() if not is_equal(value, mode)) / max(counts.total(), 1)


def _is_identified_by_path(group: Group) -> bool:
    """Return whether the stems or the directory name indicate a single child."""
    return (
        bool(group.path_name)
        or is_named_after(group.root_directory, group.stem_prefix)
        or 2 * sum(member.has_age_stem for member in group.members) > len(group.members)
    )


def _has_conflict(group: Group) -> bool:
    """Return whether the headers of `group` indicate several children."""
    if len(group.members) == 1:
        return False
    return _has_name_conflict(group) or _has_birth_conflict(group) or _has_sex_conflict(group)


def _has_name_conflict(group: Group) -> bool:
    minority_fraction = max(
        _compute_minority_fraction(group.names, is_spelling_variant),
        _compute_minority_fraction(group.corpora, is_same_name),
        0 if group.names else _compute_minority_fraction(group.codes, str.__eq__),
    )
    if minority_fraction < MIN_CONFLICT_FRACTION:
        return False
    by_name = group_by(group.members, lambda member: member.name or member.code)
    parts = [Group(members) for name, members in by_name.items() if name]
    if sum(is_spelling_variant(part.name, part.stem_prefix) for part in parts if part.name) > 1:
        return True  # each name has its own stem
    if group.path_name and len(parts) <= 2:
        return False
    if not group.has_shared_birth_date:
        return True
    # Twins are recorded at the same ages; a renamed child is not.
    return any(set(first.ages) & set(second.ages) for first, second in combinations(parts, 2))


def _has_birth_conflict(group: Group) -> bool:
    outliers = group.birth_outliers
    if not outliers:
        return False
    fraction = len(outliers) / len(group.dated_members)
    is_identified = _is_identified_by_path(group)
    if group.birth_tolerance == 0 and all(member.birth_tolerance == 0 for member in outliers):
        has_other_evidence = is_identified or group.key or group.names
        return fraction >= (_MIN_BIRTH_CONFLICT_FRACTION if has_other_evidence else MIN_CONFLICT_FRACTION)
    if fraction < _MIN_BIRTH_CONFLICT_FRACTION:
        is_second_cluster = len(outliers) > 2 and Group(outliers).has_shared_birth_date
        if is_second_cluster and fraction >= MIN_CONFLICT_FRACTION and not (is_identified or group.names):
            raise create_ambiguity_error("dates and ages imply two birth dates", group.dated_members)
        return False
    if len(group.sexes) > 1 and not group.key:
        return True
    if is_identified or group.key and len(outliers) <= 2:
        return False
    gap = abs(outliers[0].birth_date - group.birth_date)
    is_year_typo = abs(gap - _DAYS_PER_YEAR * round(gap / _DAYS_PER_YEAR)) < 5
    if len(group.dated_members) == 2 and is_year_typo and len(set(group.ages)) > 1:
        conflict = "the implied birth dates differ by whole years, which may be a mistyped date"
        raise create_ambiguity_error(conflict, group.dated_members)
    return True


def _has_sex_conflict(group: Group) -> bool:
    fraction = _compute_minority_fraction(group.sexes, str.__eq__)
    if fraction < MIN_CONFLICT_FRACTION:
        return False
    if len(group.names) > 1:
        return True
    is_grouped_by_path = bool(group.key) or _is_identified_by_path(group)
    signals = [group.has_shared_birth_date, is_grouped_by_path, group.names.total() > 1]
    if (
        sum(signals) > 1
        or any(signals)
        and fraction <= 1 / 3
        and group.sexes.total() <= _MAX_TYPO_SAMPLE_SIZE
    ):
        return False
    if group.has_shared_birth_date:
        raise create_ambiguity_error("the birth date is the same and the sex differs", group.members)
    next_tokens = {"".join(member.stem[len(group.key) :][:1]) for member in group.members}
    if group.key and all(
        token.isalpha() and token[1:] and not is_session_word(token) for token in next_tokens
    ):
        return True  # the key is a study's name, as in lab-anne and lab-aran
    if is_grouped_by_path and not group.birth_outliers and (not group.key or group.sexes.total() < 4):
        raise create_ambiguity_error("the paths indicate one child and the sex differs", group.members)
    return True


def _has_identifier_prefixes(directory: Group) -> bool:
    """Return whether the stems are an identifier and a session number, as in `amy1`, `amy2`, `tom1`."""
    numbered = [
        member
        for member in directory.members
        if len(member.stem) > 1 and member.stem[0].isalpha() and not is_session_word(member.stem[0])
    ]
    series = [Group(members) for members in group_by(numbered, lambda member: member.stem[0]).values()]
    if len(series) < 2 or len(numbered) < 0.8 * len(directory.members):
        return False
    if any(is_named_after(directory.root_directory, name) for name in directory.names):
        return False
    if any(find_conflicts(first, second) for first, second in pairwise(series)):
        return True
    directory_prefix = normalize_name(directory.root_directory.name)[:MIN_FUZZY_LENGTH]
    if 2 * sum(member.stem[0][:MIN_FUZZY_LENGTH] == directory_prefix for member in numbered) > len(numbered):
        return False  # the directory is the child's, as in Conor/conor1 and Conor/conorsr1
    if all(part.names for part in series):
        return False
    if not directory.has_shared_birth_date:
        return True
    long_series = [part for part in series if len(part.ages) > 1]
    if not directory.names and not all(have_disjoint_ages(*pair) for pair in combinations(long_series, 2)):
        raise create_ambiguity_error("the file stems differ and the birth date is the same", numbered)
    return False


def _validate_age_sequence(directory: Group) -> None:
    """Reject many files with no identifying header whose ages do not resemble one child's sessions."""
    if directory.names or directory.codes or directory.has_shared_birth_date:
        return
    members = [member for member in directory.members if member.stem and member.recording.age > 0]
    position = 1 if directory.stem_prefix else 0
    ages = list({member.stem[position : position + 1]: member.recording.age for member in members}.values())
    if len(ages) < _MIN_AGE_SEQUENCE_LENGTH or _is_identified_by_path(directory):
        return
    decrease_count = sum(later < earlier for earlier, later in pairwise(ages))
    if max(ages) - min(ages) < 1 or decrease_count > 0.3 * len(ages):
        conflict = "no header identifies a child, and the ages do not increase with the file names"
        raise create_ambiguity_error(conflict, members)


def _separate_outliers(group: Group) -> list[Group]:
    """Separate the few recordings of another child, such as a sibling, from the majority of `group`."""
    if len(group.members) == 1:
        return [group]
    variants = [Group(part) for part in group_by(group.members, lambda m: (m.name, m.code)).values()]
    majority = max(variants, key=lambda variant: (bool(variant.names), len(variant.members)))
    outliers = [v for v in variants if v is not majority and _is_another_child(v, majority, group)]
    excluded = {member.recording_index for outlier in outliers for member in outlier.members}
    for member in group.birth_outliers:
        if member.recording_index not in excluded and SEX in find_conflicts(
            outlier := Group([member]), group
        ):
            outliers.append(outlier)
            excluded.add(member.recording_index)
    if not outliers or len(excluded) == len(group.members):
        return [group]
    remainder = [member for member in group.members if member.recording_index not in excluded]
    return [Group(remainder, group.key, group.is_directory_default), *_cluster_by_headers(outliers)]


def _is_another_child(variant: Group, majority: Group, group: Group) -> bool:
    conflicts, agreements = find_conflicts(variant, majority), find_agreements(variant, majority)
    if NAME in agreements or NAME in conflicts and is_spelling_variant(variant.name, majority.name):
        return False
    has_other_code = get_mode(variant.codes) != get_mode(majority.codes)
    if conflicts & {SEX, BIRTH_DATE}:
        return NAME in conflicts or has_other_code
    return bool(conflicts & {NAME, CODE}) and BIRTH_DATE not in agreements and not group.path_name


def _merge_matching(groups: Sequence[Group], is_match: Callable[[Group, Group], bool]) -> list[Group]:
    """Merge each group into the first earlier cluster that it matches."""
    clusters: list[Group] = []
    for group in groups:
        index = next((i for i, cluster in enumerate(clusters) if is_match(cluster, group)), None)
        if index is None:
            clusters.append(group)
        else:
            clusters[index] = merge_groups([clusters[index], group])
    return clusters


def _have_matching_headers(first: Group, second: Group) -> bool:
    return bool(find_agreements(first, second)) and not find_conflicts(first, second)


def _cluster_by_headers(groups: Sequence[Group]) -> list[Group]:
    def is_match(first: Group, second: Group) -> bool:
        if not _have_matching_headers(first, second):
            return False
        # Two series of files with one birth date may be twins, so they need the same name too.
        is_series_pair = all(len(g.members) > 1 and g.stem_label.isalpha() for g in (first, second))
        return not is_series_pair or NAME in find_agreements(first, second)

    return _merge_matching(groups, is_match)


def _merge_similar_stems(groups: Sequence[Group]) -> list[Group]:
    """Merge stems such as `david` and `davkath` if a name or a birth date confirms the match."""

    def is_match(first: Group, second: Group) -> bool:
        if len(first.key) != 1 or len(second.key) != 1 or not first.key[0].isalpha():
            return False
        is_similar = count_common_characters(first.key[0], second.key[0]) >= MIN_FUZZY_LENGTH
        return is_similar and _have_matching_headers(first, second)

    return _merge_matching(groups, is_match)


def _merge_sessions(groups: Sequence[Group]) -> list[Group]:
    """Merge groups by their headers, unless most stems are distinct children, among whom namesakes occur."""
    clusters = _cluster_by_headers(groups)
    if 2 * len(clusters) > len(groups):
        return list(groups) if len(clusters) >= _MIN_COHORT_SIZE else clusters
    # The stems number sessions, so an unmatched file belongs to one of the children, if it is compatible.
    children = [cluster for cluster in clusters if len(cluster.members) > 1]
    for single in (cluster for cluster in clusters if len(cluster.members) == 1):
        matches = [i for i, child in enumerate(children) if _is_compatible(child, single)]
        if len(matches) > 1:
            examples = [*single.members, *(children[i].members[0] for i in matches)]
            raise create_ambiguity_error("one file is compatible with several children", examples)
        if matches:
            children[matches[0]] = merge_groups([children[matches[0]], single])
        else:
            children.append(single)
    return children


def _is_compatible(child: Group, single: Group) -> bool:
    if NAME in find_agreements(child, single):
        return not find_hard_conflicts(child, single) and CORPUS not in find_conflicts(child, single)
    return not find_conflicts(child, single)
