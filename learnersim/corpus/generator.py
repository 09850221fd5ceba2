"""The synthetic corpus: generated child-directed speech, for use without a download.

`ls.synthetic(words=80_000, seed=0, children=1)` is invented speech from a small English grammar, with ages
from 12 to 36 months, tags, trees and dependencies. Its words are Zipfian, inflected and often ambiguous,
with a tail of invented ones. Utterances lengthen with age, and each recording has its topics. It is far
more regular than real speech, so use it for trials and not as evidence.
"""

from itertools import chain
from numbers import Integral
from random import Random
from typing import Any

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.index_encoder import IndexEncoder
from learnersim.core.sentence_types import classify_sentences
from learnersim.core.utterance import TERMINATORS
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.corpus.corpus import SYNTHETIC, Corpus
from learnersim.corpus.grammar import SentenceTemplate, create_one_word_template, sample_template
from learnersim.corpus.lexicon import LexicalEntry, is_open_class, list_slot_entries
from learnersim.corpus.ragged import compute_offsets, gather_indices
from learnersim.corpus.readers.chat.mor_tier import get_part_of_speech, split_morphemes
from learnersim.corpus.reading import validate_unit
from learnersim.corpus.tags import TAGSETS

MAX_SYNTHETIC_WORDS = 50_000_000
FIRST_AGE, LAST_AGE = 12.0, 36.0
_MAX_TEMPLATES = 6000
_MAX_RECORDINGS = 48  # per child
_UTTERANCES_PER_RECORDING = 300
_TOPIC_COUNT, _TOPIC_PROBABILITY = 6, 0.15  # each recording oversamples a few words of each open class
_SPEAKER_PROBABILITIES = {("MOT", "Mother"): 0.7, ("FAT", "Father"): 0.25, ("GRA", "Grandmother"): 0.05}


def generate_corpus(words: int = 80_000, seed: int = 0, children: int = 1, unit: str = "word") -> Corpus:
    """Generate a corpus from a small English grammar.

    Parameters
    ----------
    words : int
        The exact number of words, divided evenly among the children.
    seed : int
        The random seed.
    children : int
        The number of children.
    unit : {"word", "morpheme"}
        The token unit.

    Returns
    -------
    Corpus
        With ages and %mor tags; with trees and dependencies too if `unit` is "word".

    Examples
    --------
    >>> generate_corpus(words=100)  # doctest: +ELLIPSIS
    <Corpus synthetic: ... utterances, 100 words>
    """
    validate_unit(unit)
    if not all(isinstance(n, Integral) for n in (words, seed, children)) or seed < 0:
        raise LearnersimError(
            f"The synthetic corpus needs integers with seed >= 0; got {words=}, {children=}, {seed=}."
        )
    if not 1 <= children <= words <= MAX_SYNTHETIC_WORDS:
        raise LearnersimError(
            f"The synthetic corpus needs 1 <= children <= words <= {MAX_SYNTHETIC_WORDS:,}; "
            f"got {words=}, {children=}."
        )
    rng, grammar_rng = np.random.default_rng(seed), Random(int(seed))
    templates = [
        create_one_word_template(),
        *(sample_template(grammar_rng) for _ in range(min(words // 4 + 1, _MAX_TEMPLATES))),
    ]
    template_lengths = np.array([len(template.slots) for template in templates])
    indices_by_child = [
        _sample_template_indices(template_lengths, (words + i) // children, rng) for i in range(children)
    ]
    template_indices = np.concatenate(indices_by_child)
    lengths = template_lengths[template_indices]
    slot_positions = gather_indices(template_lengths, template_indices)
    recordings, ages = _assign_recordings(list(map(len, indices_by_child)))

    slot_encoder = IndexEncoder()
    template_slots = [slot_encoder[slot] for template in templates for slot in template.slots]
    slots = np.array(template_slots, np.int16)[slot_positions]
    lexicon, entry_indices = _fill_slots(list(slot_encoder), slots, np.repeat(recordings, lengths), rng)
    forms, tags = IndexEncoder(), IndexEncoder({"": 0})
    parts = [_split_entry(entry, unit) for entry in lexicon]
    encoded_units = np.array([(forms[form], tags[tag]) for form, tag in chain.from_iterable(parts)], np.int32)
    sizes = np.array(list(map(len, parts)))
    tokens, tag_codes = (column[gather_indices(sizes, entry_indices)] for column in encoded_units.T)
    lengths = np.add.reduceat(sizes[entry_indices], compute_offsets(lengths))

    template_terminators = np.array([TERMINATORS.index(template.terminator) for template in templates])
    terminators = template_terminators[template_indices]
    sentence_types = classify_sentences(list(forms), tokens, lengths, terminators)
    names = [SYNTHETIC] if children == 1 else [f"{SYNTHETIC}-{i + 1}" for i in range(children)]
    speakers = np.array(list(_SPEAKER_PROBABILITIES), object)[
        rng.choice(len(_SPEAKER_PROBABILITIES), len(template_indices), p=[*_SPEAKER_PROBABILITIES.values()])
    ]
    return Corpus(
        name=SYNTHETIC,
        utterances=UtteranceBatch.from_arrays(
            list(forms), tokens, lengths, terminators, sentence_types, ages
        ),
        child=np.repeat(np.array(names, object), list(map(len, indices_by_child))),
        recordings=recordings,
        speakers=speakers[:, 0],
        roles=speakers[:, 1],
        tagsets=np.full(len(template_indices), TAGSETS.index("mor"), np.int8),
        languages=np.full(len(template_indices), "eng", object),
        tag_codes=tag_codes,
        tag_names=tuple(tags),
        unit=unit,
        **(_build_syntax_columns(templates, template_indices, slot_positions) if unit == "word" else {}),
    )


def _sample_template_indices(lengths: Ints, words: int, rng: np.random.Generator) -> Ints:
    """Sample templates that total `words` tokens: shorter ones early on, and one-word ones as padding."""
    draws = int(words / lengths.mean()) + 1
    first, second = rng.integers(len(lengths), size=(2, 2 * draws))
    prefer_shorter = rng.random(2 * draws) < 0.7 - 0.6 * np.arange(2 * draws) / draws
    template_indices = np.where(prefer_shorter & (lengths[second] < lengths[first]), second, first)
    template_indices = template_indices[np.cumsum(lengths[template_indices]) <= words]
    return np.concatenate([template_indices, np.zeros(words - lengths[template_indices].sum(), int)])


def _assign_recordings(sizes: list[int]) -> tuple[Ints, Floats]:
    """Return each utterance's recording index and age; `sizes` has each child's utterance count."""
    recordings, ages = [], []
    for child, size in enumerate(sizes):
        count = min(size, int(np.clip(size // _UTTERANCES_PER_RECORDING, 5, _MAX_RECORDINGS)))
        recording_indices = np.arange(size) * count // size
        recordings.append(recording_indices + child * _MAX_RECORDINGS)
        ages.append(np.linspace(FIRST_AGE, LAST_AGE, count).round(2)[recording_indices])
    _, consecutive_indices = np.unique(np.concatenate(recordings), return_inverse=True)
    return consecutive_indices.astype(np.int32), np.concatenate(ages)


def _fill_slots(
    names: list[str], slots: Ints, recordings: Ints, rng: np.random.Generator
) -> tuple[list[LexicalEntry], Ints]:
    """Sample a word per slot; return the sampled entries and each token's index into them."""
    lexicon: list[LexicalEntry] = []
    entry_indices = np.empty(len(slots), np.int32)
    topics = rng.random((recordings.max() + 1, _TOPIC_COUNT))
    for slot_index, name in enumerate(names):
        tokens = np.flatnonzero(slots == slot_index)
        draws = rng.random(len(tokens))
        if is_open_class(name):
            topical = topics[recordings[tokens], rng.integers(_TOPIC_COUNT, size=len(tokens))]
            draws = np.where(rng.random(len(tokens)) < _TOPIC_PROBABILITY, topical, draws)
        candidates, cumulative = list_slot_entries(name)
        ranks = np.searchsorted(cumulative[:-1], draws)
        is_used = np.bincount(ranks) > 0
        entry_indices[tokens] = len(lexicon) + (np.cumsum(is_used) - 1)[ranks]
        lexicon += [candidates[rank] for rank in np.flatnonzero(is_used).tolist()]
    return lexicon, entry_indices


def _split_entry(entry: LexicalEntry, unit: str) -> list[tuple[str, str]]:
    if unit == "morpheme":
        return split_morphemes(entry.mor_item, entry.word)
    return [(entry.word, get_part_of_speech(entry.mor_item) or "")]


def _build_syntax_columns(
    templates: list[SentenceTemplate], template_indices: Ints, slot_positions: Ints
) -> dict[str, Any]:
    tags = {
        slot: get_part_of_speech(list_slot_entries(slot)[0][0].mor_item)
        for slot in {s for template in templates for s in template.slots}
    }
    shapes = ((tuple(map(tags.get, template.slots)), tuple(template.spans)) for template in templates)
    heads = np.array([head for template in templates for head in template.heads], np.int32)
    relations = np.array([name for template in templates for name in template.relations], object)
    return {
        "heads": heads[slot_positions],
        "relations": relations[slot_positions],
        "tree_shapes": np.fromiter(shapes, object, len(templates))[template_indices],
    }
