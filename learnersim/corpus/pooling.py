"""One composite child from the input of many children.

The child `pooled` hears the recordings in order of age. Recordings of equal age stay whole, in an order
that `pool.seed` (0) sets. The held-out sample is drawn from the pooled recordings and is never heard. With
`pool`, measures of the child's own speech use all the children's; the result of `ls.pool_children` holds
only the speech that was read. A pooled run has one child, so it gives no interval over children.

- A transcript that occurs twice: Keeps one version: one in the main tagset if there is one, and then the
  longer.
- Speech without an age: Omits it. If no speech has an age, the recordings come in random order.
- An age above 216 months among children's: Omits it, as a header error such as `28;` for 28 months.
- Several tagsets: Hears all the speech, and scores only the tagset with the most tagged words.
- Several languages: Refuses.

Each of these is reported: as a warning and in `pooled.notes` in Python, and in the notes of a run's
manifest. `pooled.skipped` names each omitted transcript.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from learnersim.core.arrays import Array, Ints
from learnersim.core.errors import LearnersimError
from learnersim.corpus.concatenation import concatenate_corpora
from learnersim.corpus.corpus import SYNTHETIC, Corpus, Skipped
from learnersim.corpus.duplicates import TranscriptIndex, build_transcript_index
from learnersim.corpus.exposure import MAX_AGE_MONTHS, apply_exposure_clock
from learnersim.corpus.tags import TAGSETS

POOLED_CHILD = "pooled"


def pool_children(
    corpus: Corpus | Sequence[Corpus], words_per_day: float | None = None, seed: int = 0
) -> Corpus:
    """Make one composite child, who hears every child's recordings once, in order of age.

    Duplicate transcripts and speech without an age are omitted, and only the most frequent tagset is kept.
    Each such change raises a warning and is stored in the result's `notes`.

    Parameters
    ----------
    corpus : Corpus or list of Corpus
        The children, all of one language.
    words_per_day : float, optional
        If given, the age starts at that of the first recording and advances by one day per this many words.
        By default each recording keeps its own age.
    seed : int
        It orders the recordings of equal age.

    Returns
    -------
    Corpus
        One child, named "pooled". `skipped` lists the omitted transcripts.

    Examples
    --------
    >>> import learnersim as ls, pandas as pd
    >>> columns = {"child": ["Ann", "Bob"], "age_months": [30, 20], "word": ["late", "early"]}
    >>> pooled = pool_children(ls.read(pd.DataFrame(columns | {"utterance": [1, 2]})))
    >>> list(pooled.children()), [utterance.words for utterance in pooled]
    (['pooled'], [('early',), ('late',)])
    """
    corpora = corpus if isinstance(corpus, list | tuple) else [corpus]
    if not all(isinstance(item, Corpus) for item in corpora) or not sum(map(len, corpora)):
        raise LearnersimError(
            "pool_children takes a non-empty Corpus from learnersim.read, or a list of them."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise LearnersimError(f"seed must be an integer of at least 0, not {seed!r}.")
    pooled = build_pooled_corpus(concatenate_corpora(corpora), seed)
    if words_per_day is not None:
        pooled = apply_exposure_clock(pooled, words_per_day)
    for note in pooled.notes:
        warnings.warn(note, stacklevel=2)
    return pooled


def build_pooled_corpus(corpus: Corpus, seed: int) -> Corpus:
    """As `pool_children` with the recorded ages, and without raising the warnings."""
    _validate_language(corpus)
    index = build_transcript_index(corpus)
    ages = corpus.utterances.ages[index.starts]
    has_age = ~np.isnan(ages)
    # Among children's ages, an adult's is a header error, such as "28;" for 28 months.
    is_candidate = next(mask for mask in (ages <= MAX_AGE_MONTHS, has_age, ~has_age) if mask.any())
    tagset = _find_main_tagset(corpus, index.expand_to_utterances(is_candidate))
    is_tagged = np.add.reduceat(_count_tags(corpus), index.starts) > 0
    originals = index.find_duplicates(is_candidate, is_tagged & (corpus.tagsets[index.starts] == tagset))
    is_retained = is_candidate.copy()
    is_retained[list(originals)] = False

    rows = sort_by_age(corpus, np.flatnonzero(index.expand_to_utterances(is_retained)), seed)
    pooled = corpus[rows]
    child = f"{SYNTHETIC}-{POOLED_CHILD}" if corpus.synthetic else POOLED_CHILD
    exclusions = {
        "without an age": ~is_candidate & ~has_age,
        f"with an age above {MAX_AGE_MONTHS} months": ~is_candidate & has_age,
    }
    notes, skipped = _describe_omissions(corpus, index, exclusions, originals)
    if not has_age.any():
        notes.append("No speech has an age, so the pooled recordings are in random order.")
    pooled = replace(
        pooled,
        child_speech_reader=None,
        child=np.array([child], object).repeat(len(pooled)),
        recordings=np.cumsum(np.r_[False, np.diff(pooled.recordings) != 0], dtype=np.int32),
        child_evidence={child: f"the input of {len(set(pooled.child)):,} children, pooled"},
        children_without_input=(),
        skipped=(*corpus.skipped, *skipped),
        notes=(*corpus.notes, *notes),
    )
    return _retain_tagset(pooled, tagset)


def sort_by_age(corpus: Corpus, rows: Ints, seed: int) -> Ints:
    """Sort the utterance indices `rows` by age. Recordings of equal age are whole, and in random order."""
    _, first_rows, recordings = np.unique(corpus.recordings[rows], return_index=True, return_inverse=True)
    # Drawing in order of name makes the result independent of the order of the paths.
    by_child = np.argsort(corpus.child[rows[first_rows]], kind="stable")
    tie_breakers = np.empty(len(by_child))
    tie_breakers[by_child] = np.random.default_rng(seed).random(len(by_child))
    return rows[np.lexsort((tie_breakers[recordings], np.nan_to_num(corpus.utterances.ages[rows])))]


def _validate_language(corpus: Corpus) -> None:
    children = dict(zip(corpus.languages, corpus.child, strict=True))
    children.pop("", None)  # a sample that is too small to classify
    if len(children) > 1:
        examples = ", ".join(f"{code} (such as {child})" for code, child in children.items())
        raise LearnersimError(
            f"Cannot pool several languages: {examples}. Select the children of one language, or, if "
            "all the speech is in one language, state it with the language option."
        )


def _count_tags(corpus: Corpus) -> Ints:
    """Return the number of tagged tokens in each utterance."""
    return np.add.reduceat(corpus.tag_codes > 0, corpus.utterances.offsets[:-1], dtype=np.int32)


def _find_main_tagset(corpus: Corpus, mask: Array) -> int:
    return int(np.bincount(corpus.tagsets[mask], _count_tags(corpus)[mask]).argmax())


def _retain_tagset(corpus: Corpus, tagset: int) -> Corpus:
    """Remove the tags of every other tagset, since tagsets draw the same categories differently."""
    is_other = corpus.tagsets != tagset
    tag_codes = np.where(np.repeat(is_other, corpus.utterances.lengths), 0, corpus.tag_codes)
    notes = corpus.notes
    if removed_count := np.count_nonzero(corpus.tag_codes) - np.count_nonzero(tag_codes):
        names = (*TAGSETS, "unknown")
        others = ", ".join(
            names[index] for index in np.unique(corpus.tagsets[is_other & (_count_tags(corpus) > 0)])
        )
        notes += (
            f"The pooled input is scored on the tagset {names[tagset]} alone: {removed_count:,} words "
            f"tagged in {others} are heard and not scored.",
        )
    used_codes = np.union1d(tag_codes, [0])
    return replace(
        corpus,
        tag_codes=np.searchsorted(used_codes, tag_codes).astype(np.int32),
        tag_names=tuple(corpus.tag_names[code] for code in used_codes),
        tagsets=np.full_like(corpus.tagsets, tagset),
        notes=notes,
    )


def _describe_omissions(
    corpus: Corpus, index: TranscriptIndex, exclusions: dict[str, Array], originals: dict[int, int]
) -> tuple[list[str], list[Skipped]]:
    """Return a note per cause of omission, and an entry per omitted transcript."""
    names = (corpus.child if corpus.transcripts is None else corpus.transcripts)[index.starts]
    omitted = {cause: np.flatnonzero(mask).tolist() for cause, mask in exclusions.items()}
    skipped = [
        Skipped(names[i], None, f"pooling omits speech {cause}")
        for cause, indices in omitted.items()
        for i in indices
    ]
    skipped += [
        Skipped(names[i], None, f"the same speech as {names[original]}, which is pooled")
        for i, original in sorted(originals.items())
    ]
    omitted["as duplicates"] = list(originals)
    notes = [
        f"Pooling omitted {len(indices):,} of {len(names):,} transcripts "
        f"({index.token_counts[indices].sum():,} words) {cause}."
        for cause, indices in omitted.items()
        if indices
    ]
    return notes, skipped
