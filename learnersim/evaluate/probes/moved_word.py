"""Whether a model prefers an utterance to a copy with one word moved, after Chrupała & Alishahi (2010).

Each held-out utterance with two distinct words is paired with a copy in which one random word has moved.
The pairs are scored like minimal pairs, by total surprisal.
"""

from typing import TYPE_CHECKING

import numpy as np

from learnersim.core.specs import Score
from learnersim.core.utterance import Utterance
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.speech_samples import Words, list_word_tuples
from learnersim.evaluate.surprisal import compute_utterance_bits, count_vocabulary, score_preferences

if TYPE_CHECKING:
    from learnersim.evaluate.context import EvaluationContext


def move_word(words: Words, rng: np.random.Generator) -> Words:
    """Return a different sequence, with one random word moved. `words` needs two distinct words."""
    moved = list(words)
    while tuple(moved) == words:
        source, destination = rng.integers(len(words), size=2).tolist()
        moved.insert(destination, moved.pop(source))
    return tuple(moved)


def _build_pairs(held_out: UtteranceBatch, seed: int) -> tuple[list[Words], UtteranceBatch]:
    rng = np.random.default_rng(seed)
    originals = [words for words in list_word_tuples(held_out) if len(set(words)) > 1]
    pairs = (Utterance(item) for words in originals for item in (words, move_word(words, rng)))
    return originals, UtteranceBatch.from_validated(pairs)


def run_moved_word_probe(context: EvaluationContext) -> list[Score]:
    """Return the accuracy on all held-out utterances, and on those that the model has not heard."""
    samples, model = context.samples, context.model
    originals, pairs = samples.memoize(_build_pairs, samples.held_out_sample, context.seed)
    if not originals:
        return []
    bits = compute_utterance_bits(model, pairs, count_vocabulary(model, samples.vocabulary))
    hits = score_preferences(bits[::2], bits[1::2])
    heard = samples.select_heard(originals, context.utterance_count)
    subsets = {"": hits, "novel": hits[[words not in heard for words in originals]]}
    return [
        Score(f"moved_word_{name}", category, value)
        for category, values in subsets.items()
        if len(values)
        for name, value in (("accuracy", values.mean()), ("chance", 0.5), ("count", len(values)))
    ]
