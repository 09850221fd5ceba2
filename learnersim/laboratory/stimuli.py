"""One participant's stimuli: words assigned to roles, and sentences in a random order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np

from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.laboratory.design import Condition, Design, Phase
from learnersim.laboratory.expansion import RoleString
from learnersim.laboratory.schema import WordClassConfig
from learnersim.simulation.controls import scramble_tokens
from learnersim.simulation.random_streams import create_rng

_SYLLABLES = list(map("".join, product("bcdfghjklmnpqrstvwxz", "aeiou")))
_STEMS = list(map("".join, product(_SYLLABLES, repeat=2)))
_ENDINGS = _SYLLABLES + [syllable[::-1] for syllable in _SYLLABLES]


@dataclass(frozen=True)
class Stimuli:
    background: UtteranceBatch
    familiarization: UtteranceBatch
    scrambled: UtteranceBatch  # the familiarization of the scrambled control
    test_items: UtteranceBatch  # the targets, then the foils
    target_count: int


def assign_words(vocabulary: Mapping[str, WordClassConfig], seed: int) -> dict[str, str]:
    """Return a word for each role. Generated words share their last two letters only within a marker."""
    rng = create_rng(seed, "laboratory words")
    count = sum(word_class.count or 0 for word_class in vocabulary.values())
    stems = (_STEMS[index] for index in rng.choice(len(_STEMS), count, replace=False))
    endings = (_ENDINGS[index] for index in rng.permutation(len(_ENDINGS)))
    markers = {marker: next(endings) for marker in sorted({c.marker for c in vocabulary.values()} - {""})}
    words_by_role = {}
    for name, word_class in vocabulary.items():
        words = word_class.words or [
            next(stems) + (markers.get(word_class.marker) or next(endings))
            for _ in range(word_class.count or 0)
        ]
        for number, index in enumerate(rng.permutation(len(words)), 1):
            words_by_role[f"{name}{number}"] = words[index]
    return words_by_role


def build_stimuli(design: Design, condition: Condition, seed: int) -> list[Stimuli]:
    """Return the stimuli of each counterbalanced list. The lists differ only in the words of the roles."""
    assignment, lists = assign_words(design.vocabulary, seed), []
    for rotation in condition.rotations:
        words = {role: assignment[rotation.get(role, role)] for role in assignment}
        background = _sample_phase(condition.background, words, create_rng(seed, "laboratory background"))
        sentences = _sample_phase(condition.familiarization, words, create_rng(seed, "laboratory order"))
        test_items = _spell_strings(condition.targets + condition.foils, words)
        lists.append(
            Stimuli(
                background, sentences, scramble_tokens(sentences, seed), test_items, len(condition.targets)
            )
        )
    return lists


def _spell_strings(strings: Sequence[RoleString], words: Mapping[str, str]) -> UtteranceBatch:
    return UtteranceBatch.from_utterances([words.get(item, item) for item in string] for string in strings)


def _sample_phase(phase: Phase, words: Mapping[str, str], rng: np.random.Generator) -> UtteranceBatch:
    sentences = _spell_strings(phase.strings, words)
    if not phase.exposure:
        return sentences
    passes = np.tile(np.arange(len(sentences)), (ceil(phase.exposure / len(sentences)), 1))
    return sentences[rng.permuted(passes, axis=1).ravel()[: phase.exposure]]
