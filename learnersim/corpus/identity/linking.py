"""Linking of the groups that one child has in several directories, such as one per age or per task."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, pairwise, product
from pathlib import Path

from learnersim.corpus.identity.evidence import (
    BIRTH_DATE,
    CODE,
    NAME,
    SEX,
    Group,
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
    is_session_word,
    is_similar_name,
)
from learnersim.corpus.identity.partition import MIN_CONFLICT_FRACTION

_MAX_DIRECTORY_DISTANCE = 2  # levels up to the common ancestor
_MIN_SEX_MATCHES = 8  # unrelated children match this often with probability 1/256

type GroupPair = tuple[Group, Group]


class _Clusters:
    """Disjoint sets of groups."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._cluster_of = {group: [group] for group in groups}

    def link_groups(self, first: Group, second: Group) -> None:
        """Join two clusters, unless that would join groups that one directory separates."""
        target, source = self._cluster_of[first], self._cluster_of[second]
        if {group.directory for group in target}.isdisjoint(group.directory for group in source):
            target += source
            self._cluster_of |= dict.fromkeys(source, target)

    def list_clusters(self) -> list[list[Group]]:
        return list({id(cluster): cluster for cluster in self._cluster_of.values()}.values())


def link_directories(directories: Sequence[Sequence[Group]]) -> list[Group]:
    """Return a group per child, given the groups of each directory."""
    groups = [group for directory in directories for group in directory]
    clusters = _Clusters(groups)
    pairs = []
    for corpus_directories in group_by(directories, _get_scope).values():
        cohorts = [directory for directory in corpus_directories if not directory[0].is_directory_default]
        others = [directory for directory in corpus_directories if directory[0].is_directory_default]
        for first, second in (*combinations(cohorts, 2), *product(cohorts, others)):
            if _are_nearby(first[0].directory, second[0].directory):
                pairs += _match_stems(first, second) or _match_names(first, second)
        pairs += _match_periods([group for directory in others for group in directory])
    for first_group, second_group in (*pairs, *_match_root_directories(groups)):
        clusters.link_groups(first_group, second_group)
    return [merge_groups(cluster) if len(cluster) > 1 else cluster[0] for cluster in clusters.list_clusters()]


@lru_cache(maxsize=1024)
def _find_archive(directory: Path) -> Path | None:
    return next((path for path in (directory, *directory.parents) if path.suffix.lower() == ".zip"), None)


def _get_scope(groups: Sequence[Group]) -> tuple[Path | None, str]:
    """Return the zip and the corpus name of a directory. No child spans two of either."""
    return _find_archive(groups[0].directory), get_mode(sum((group.corpora for group in groups), Counter()))


def _are_nearby(first: Path, second: Path) -> bool:
    pairs = zip(first.parts, second.parts, strict=False)
    common_depth = next(
        (i for i, (a, b) in enumerate(pairs) if a != b), min(len(first.parts), len(second.parts))
    )
    return max(len(first.parts), len(second.parts)) - common_depth <= _MAX_DIRECTORY_DISTANCE


def _get_stem_key(group: Group) -> str:
    if group.members[0].has_age_stem or is_session_word(group.stem_prefix) and len(group.key) < 2:
        return ""
    return "-".join(group.key) or group.stem_prefix


def _pair_by_stem(first: Sequence[Group], second: Sequence[Group]) -> list[GroupPair]:
    """Pair equal stem keys, and keys that differ by a suffix of the directory, as in `amy` and `amyst`."""
    first_by_key, second_by_key = ({_get_stem_key(g): g for g in groups} for groups in (first, second))
    pairs = [(g, second_by_key[key]) for key, g in first_by_key.items() if key and key in second_by_key]
    by_suffixes: dict[tuple[str, str], list[GroupPair]] = {}
    first_keys = [key for key in first_by_key if key not in second_by_key]
    for first_key, second_key in product(first_keys, [k for k in second_by_key if k not in first_by_key]):
        if first_key[:2] == second_key[:2] and (length := count_common_characters(first_key, second_key)) > 1:
            suffixes = first_key[length:], second_key[length:]
            if "".join(suffixes).replace("-", "").isalpha():
                by_suffixes.setdefault(suffixes, []).append(
                    (first_by_key[first_key], second_by_key[second_key])
                )
    suffix_pairs = max(by_suffixes.values(), key=len, default=[])
    return pairs + suffix_pairs if len(suffix_pairs) >= max(2, min(len(first), len(second)) / 2) else pairs


def _has_stem_conflict(first: Group, second: Group) -> bool:
    conflicts = find_conflicts(first, second)
    names_a_child = any(is_similar_name(_get_stem_key(g), g.name) for g in (first, second))
    if NAME in conflicts and not names_a_child and not is_similar_name(first.name, second.name):
        return BIRTH_DATE not in find_agreements(first, second)
    # With the same stem and the same name, a different sex is a typo.
    excused = {SEX} if NAME in find_agreements(first, second) else set()
    return CODE in conflicts or bool(find_hard_conflicts(first, second) - excused)


def _match_stems(first: Sequence[Group], second: Sequence[Group]) -> list[GroupPair]:
    """Return the pairs with the same stem, unless the two directories number different children."""
    pairs = _pair_by_stem(first, second)
    compatible = [pair for pair in pairs if not _has_stem_conflict(*pair)]
    confirmed = [pair for pair in compatible if find_agreements(*pair)]
    if len(pairs) - len(compatible) > MIN_CONFLICT_FRACTION * len(pairs):
        return confirmed
    if len(compatible) >= _MIN_SEX_MATCHES:  # the stems identify children, so a lone sex conflict is a typo
        compatible += [pair for pair in pairs if pair not in compatible and find_conflicts(*pair) == {SEX}]
    birth_conflict_count = sum(BIRTH_DATE in find_conflicts(*pair) for pair in compatible)
    if birth_conflict_count <= len(confirmed):
        return compatible
    # The dates conflict. They may be dates of transcription, if the sexes or the stems rule out chance.
    sexes = Counter(get_mode(a.sexes) for a, b in compatible if a.sexes and b.sexes)
    has_sex_evidence = len(sexes) > 1 and sexes.total() >= _MIN_SEX_MATCHES
    keys = [_get_stem_key(group) for group, _ in compatible]
    has_name_stems = all(key.isalpha() and len(key) >= MIN_FUZZY_LENGTH for key in keys)
    return compatible if has_sex_evidence or has_name_stems else confirmed


def _match_names(first: Sequence[Group], second: Sequence[Group]) -> list[GroupPair]:
    """Return the pairs with unambiguously matching headers, if the directories hold the same children."""
    pairs = [pair for pair in product(first, second) if find_agreements(*pair) and not find_conflicts(*pair)]
    match_counts = Counter(group for pair in pairs for group in pair)
    pairs = [(a, b) for a, b in pairs if match_counts[a] == match_counts[b] == 1]
    if 2 * len(pairs) >= min(len(first), len(second)):
        return pairs
    return [pair for pair in pairs if len(find_agreements(*pair)) > 1]


def _match_periods(groups: Sequence[Group]) -> list[GroupPair]:
    """Match sibling directories of one child each, by name or, if all of them agree, by birth date."""
    pairs = []
    for siblings in group_by(groups, lambda group: group.directory.parent).values():
        nameless = [group for group in siblings if not group.name]
        nameless.sort(key=lambda group: group.ages[:1])
        neighbors = list(pairwise(nameless))
        if all(find_agreements(*p) and not find_conflicts(*p) and have_disjoint_ages(*p) for p in neighbors):
            pairs += neighbors
        for name, namesakes in group_by(siblings, lambda group: group.name.partition("_")[0]).items():
            pairs += [pair for pair in combinations(namesakes, 2) if name and _are_one_child(*pair)]
    return pairs


def _are_one_child(first: Group, second: Group) -> bool:
    if find_conflicts(first, second):
        return False
    has_stem_match = first.stem_prefix == second.stem_prefix and is_similar_name(
        first.stem_prefix, first.name
    )
    return BIRTH_DATE in find_agreements(first, second) or has_stem_match or have_disjoint_ages(first, second)


def _match_root_directories(groups: Sequence[Group]) -> list[GroupPair]:
    """Match the subdirectories of one child's directory, such as `Eve/2yr` and `Eve/3yr`."""
    pairs = []
    for candidates in group_by(groups, lambda group: group.root_directory).values():
        defaults = [group for group in candidates if group.is_directory_default]
        if len(candidates) > 2 * len(defaults):
            continue  # the directories hold many children, so a lone file is not the same child by default
        children: list[Group] = []
        for group in sorted(defaults, key=lambda group: (not group.names, -len(group.members))):
            child = next((child for child in children if _share_root_directory(child, group)), None)
            if child is None:
                children.append(group)
            else:
                pairs.append((child, group))
    return pairs


def _share_root_directory(first: Group, second: Group) -> bool:
    if find_hard_conflicts(first, second):
        return False
    conflicts = find_conflicts(first, second) - {BIRTH_DATE}
    prefixes = {prefix for g in (first, second) if (prefix := _get_stem_key(g)).isalpha() and prefix[1:]}
    is_named_directory = is_named_after(first.root_directory, first.name)
    if len(prefixes) > 1 and not find_agreements(first, second) and not is_named_directory:
        return False
    return not conflicts or is_named_directory and BIRTH_DATE not in find_conflicts(first, second)
