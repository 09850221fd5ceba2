"""Assembly of a Corpus from a CorpusBuilder: children separated, ordered by age, and filtered."""

from collections import Counter
from collections.abc import Sequence
from math import inf, isnan
from pathlib import Path

import numpy as np

from learnersim.core.arrays import Array, Ints
from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.index_encoder import IndexEncoder
from learnersim.core.languages import UNDETERMINED, Language, infer_language, load_language_pack
from learnersim.core.sentence_types import classify_sentences
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.corpus.builder import CorpusBuilder
from learnersim.corpus.corpus import Corpus
from learnersim.corpus.identity import ChildIdentity
from learnersim.corpus.ordering import sort_recordings
from learnersim.corpus.ragged import gather_indices
from learnersim.corpus.recording import Recording
from learnersim.corpus.tags import SUFFIX, TAGSETS, infer_tagsets

type AgeRange = tuple[float | None, float | None]


def assemble_corpus(
    name: str,
    builder: CorpusBuilder,
    children: Sequence[ChildIdentity],
    ages: AgeRange | None,
    child: str | Sequence[str] | None,
    language: Language,
) -> Corpus:
    """Build the corpus of `children`, restricted to `ages` and `child`. `language` overrides the files'."""
    get_column = builder.get_column
    has_input = np.bincount(get_column("recordings"), minlength=len(builder.recordings)) > 0
    without_input = [
        identity.name for identity in children if not has_input[identity.recording_indices].any()
    ]
    if child is not None:
        children = _select_children([child] if isinstance(child, str) else child, children, without_input)
    child_names = {
        index: identity.name
        for identity in children
        for index in sort_recordings(builder.recordings, identity.recording_indices)
        if has_input[index]
    }
    order = list(child_names) if ages is None else _filter_by_age(name, builder, list(child_names), ages)
    recordings, names = [builder.recordings[i] for i in order], [child_names[i] for i in order]

    # `ranks` maps each selected utterance to its recording's position in `order`.
    rank_by_recording = np.full(len(builder.recordings), len(order))
    rank_by_recording[order] = np.arange(len(order))
    ranks = rank_by_recording[get_column("recordings")]
    rows = np.argsort(ranks, kind="stable")[: np.count_nonzero(ranks < len(order))]
    ranks = ranks[rows]
    tokens = gather_indices(get_column("lengths"), rows)
    lengths, terminators = get_column("lengths")[rows], get_column("terminators")[rows]
    words, vocabulary = get_column("words")[tokens], list(builder.vocabulary)
    tag_codes, tag_names = _sort_tags(get_column("tags")[tokens], builder.tag_names)

    recording_ids = _assign_recording_ids(recordings, names)
    child_ids = np.array(list(map(IndexEncoder().__getitem__, names)))
    child_by_id = child_ids[np.unique(recording_ids, return_index=True)[1]]
    inferred = infer_tagsets(tag_codes, tag_names, np.repeat(recording_ids[ranks], lengths), child_by_id)
    tagsets = [
        TAGSETS.index(recording.tagset) if recording.tagset else tagset
        for recording, tagset in zip(recordings, inferred[recording_ids], strict=True)
    ]
    directory = language if isinstance(language, Path) else None
    if language:
        pack = load_language_pack(language)
        languages = np.array([pack.code if pack else language] * len(order), object)[ranks]
    else:
        token_counts = np.bincount(child_ids[ranks], lengths).astype(np.intp)
        languages = _fill_languages(recordings, child_ids, vocabulary, words, token_counts)[ranks]
    pack_sources = np.full(len(rows), directory, object) if directory else languages
    sentence_types = classify_sentences(vocabulary, words, lengths, terminators, pack_sources)
    speaker_codes, roles, is_target = np.array(list(builder.speakers), object).T
    speaker_indices = get_column("speakers")[rows]
    has_heads = get_column("heads").max() >= 0
    relation_names, shapes = np.array(list(builder.relation_names), object), builder.tree_shapes
    utterance_ages = np.array([recording.age for recording in recordings])[ranks]
    return Corpus(
        name=name,
        utterances=UtteranceBatch.from_arrays(
            vocabulary, words, lengths, terminators, sentence_types, utterance_ages
        ),
        child=np.array(names, object)[ranks],
        recordings=recording_ids[ranks],
        transcripts=np.array([str(recording.path) for recording in recordings], object)[ranks],
        speakers=speaker_codes[speaker_indices],
        roles=roles[speaker_indices],
        is_target=is_target.astype(bool)[speaker_indices],
        tagsets=np.array(tagsets, np.int8)[ranks],
        languages=languages,
        language_directory=directory,
        tag_codes=tag_codes,
        tag_names=tag_names,
        heads=get_column("heads")[tokens] if has_heads else None,
        relations=relation_names[get_column("relations")[tokens]] if has_heads else None,
        tree_shapes=np.fromiter(map(shapes.get, rows.tolist()), object, len(rows)) if shapes else None,
        unit="morpheme" if SUFFIX in tag_names else builder.unit,
        empty_utterance_count=builder.empty_utterance_count,
        skipped=tuple(builder.skipped),
        ignored_files=dict(builder.ignored_files.most_common()),
        child_evidence={identity.name: identity.evidence for identity in children},
        children_without_input=tuple(without_input) if child is None else (),
    )


def _fill_languages(
    recordings: Sequence[Recording], child_ids: Ints, vocabulary: list[str], words: Ints, token_counts: Ints
) -> Array:
    """Return each recording's language; if unstated, the most frequent one of its child."""
    languages = np.array([recording.language for recording in recordings], object)
    words_by_child = np.split(words, np.cumsum(token_counts))
    for child_id in np.unique(child_ids[languages == ""]).tolist():
        mask = child_ids == child_id
        if stated := Counter(filter(None, languages[mask])):
            languages[mask & (languages == "")] = stated.most_common(1)[0][0]
            continue
        counts = np.bincount(words_by_child[child_id], minlength=len(vocabulary))
        if infer_language(vocabulary, counts) == UNDETERMINED:
            languages[mask] = UNDETERMINED
    return languages


def _sort_tags(tag_codes: Ints, encoder: IndexEncoder) -> tuple[Ints, tuple[str, ...]]:
    """Re-encode the used tags alphabetically, so that every format gives the same codes."""
    counts = np.bincount(tag_codes, minlength=len(encoder))
    names = tuple(sorted(name for name, code in encoder.items() if counts[code] or not name))
    new_codes = np.zeros(len(encoder), np.int32)
    new_codes[[encoder[name] for name in names]] = np.arange(len(names))
    return new_codes[tag_codes], names


def _assign_recording_ids(recordings: Sequence[Recording], child_names: Sequence[str]) -> Ints:
    """Give a child's files of one age the same ID. A file without an age has its own."""
    keys = [
        (name, recording.label, recording.path if isnan(recording.age) else recording.age)
        for recording, name in zip(recordings, child_names, strict=True)
    ]
    return np.cumsum([0, *map(tuple.__ne__, keys, keys[1:], strict=False)], dtype=np.int32)


def _select_children(
    requested_names: Sequence[str], children: Sequence[ChildIdentity], without_input: Sequence[str]
) -> list[ChildIdentity]:
    if not requested_names:
        raise LearnersimError("child is an empty list; expected at least one name.")
    names, selected = {identity.name for identity in children}, set()
    for name in requested_names:
        matches = {name} & names or {other for other in names if other.casefold() == name.casefold()}
        if not matches:
            raise create_unknown_name_error("child", name, names)
        if matches.issubset(without_input):
            raise LearnersimError(f"Child {name!r} has no utterance by the selected speakers.")
        selected |= matches
    return [identity for identity in children if identity.name in selected]


def _filter_by_age(name: str, builder: CorpusBuilder, order: list[int], ages: AgeRange) -> list[int]:
    min_age, max_age = 0 if ages[0] is None else ages[0], inf if ages[1] is None else ages[1]
    recordings = builder.recordings
    selected = [index for index in order if min_age <= recordings[index].age <= max_age]
    if not selected:
        present = [recordings[index].age for index in order if not isnan(recordings[index].age)]
        detail = f"its ages run from {min(present):g} to {max(present):g}" if present else "it has no ages"
        raise LearnersimError(f"{name}: no utterance is from {min_age:g} to {max_age:g} months; {detail}.")
    for file in dict.fromkeys(recordings[index].file for index in order if isnan(recordings[index].age)):
        builder.add_skipped(file, None, "the ages option excludes speech without an age")
    return selected
