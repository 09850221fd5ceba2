"""A model chooses "a" or "the" wherever the child used one, after Vázquez Martínez & Yang.

Wherever the child has said *a*, *an* or *the* before a singular noun, the model samples an article in
proportion to the probability of the whole utterance, after Vázquez Martínez & Yang. Overlap is the share of
nouns that occur with both articles, and bias the share of phrases with their noun's favoured one. Both are
given for the child too. Random choices give a high overlap, so read it with `productivity_accuracy`: how
often the more probable article is the child's. Its chance level is that of always choosing the child's
commoner article. An untrained learner prefers the indefinite article, which has two forms.

Without tags, a word after an article counts as a noun if it ends the utterance. The probe is for English
only: it needs two articles that can precede any singular noun, and in French, German or Spanish the noun's
gender selects the article.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.model import Model
from learnersim.core.specs import Score
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.probes.overlap import DEFINITE, INDEFINITE, find_determiner_nouns, measure_overlap
from learnersim.evaluate.surprisal import compute_utterance_bits, count_vocabulary, score_preferences

if TYPE_CHECKING:
    from learnersim.evaluate.context import EvaluationContext


def compute_determiner_bits(
    model: Model[Any], utterances: UtteranceBatch, positions: Ints, vocabulary_size: int
) -> tuple[Floats, Floats]:
    """Return the surprisal of the utterance with "a" or "an", and with "the", at each token position."""
    rows = np.searchsorted(utterances.offsets, positions, "right") - 1
    sources, lengths = utterances.find_token_positions(rows), utterances.lengths[rows]
    forms = list(dict.fromkeys([*utterances.vocabulary, *INDEFINITE, *DEFINITE]))
    is_site = sources == np.repeat(positions, lengths)
    columns = lengths, utterances.terminators[rows], utterances.sentence_types[rows], utterances.ages[rows]

    def compute_bits(determiners: tuple[str, ...]) -> Floats:
        tokens = (np.where(is_site, forms.index(d), utterances.token_indices[sources]) for d in determiners)
        batches = (UtteranceBatch.from_arrays(forms, words, *columns) for words in tokens)
        bits = np.array([compute_utterance_bits(model, batch, vocabulary_size) for batch in batches])
        return -np.logaddexp2.reduce(-bits)

    return compute_bits(INDEFINITE), compute_bits(DEFINITE)


def run_productivity_probe(context: EvaluationContext) -> list[Score]:
    """Return the overlap and bias of the model's sampled choices and of the child's, on her speech so far."""
    corpus, model = context.child_corpus, context.model
    positions, is_definite = find_determiner_nouns(corpus)
    if not len(positions):
        return []
    size = count_vocabulary(model, context.samples.child_vocabulary.union(INDEFINITE, DEFINITE))
    indefinite, definite = compute_determiner_bits(model, corpus.utterances, positions - 1, size)
    probabilities = np.exp2(-definite - np.logaddexp2(-definite, -indefinite))
    choices = np.random.default_rng(context.seed).random(len(positions)) < probabilities
    nouns, prefers_definite = (
        corpus.utterances.token_indices[positions],
        score_preferences(definite, indefinite),
    )
    of_model, of_child = measure_overlap(nouns, choices), measure_overlap(nouns, is_definite)
    values = {
        "overlap": of_model.overlap,
        "bias": of_model.bias,
        "child_overlap": of_child.overlap,
        "child_bias": of_child.bias,
        "accuracy": np.where(is_definite, prefers_definite, 1 - prefers_definite).mean(),
        "chance": max(is_definite.mean(), 1 - is_definite.mean()),
        "count": len(positions),
    }
    return [Score(f"productivity_{name}", "", float(value)) for name, value in values.items()]
