"""Computes surprisal under a LanguageModel.

The sentence type is hidden: each component's probability is updated after each word. Where the pairs record
the class before them, a component is also reweighted by the class two words back.
"""

from math import log2

from learnersim.core.arrays import Floats, Ints
from learnersim.core.sentence_types import SHORT, SHORT_LENGTH
from learnersim.jit import as_int64, compile_subroutine, compile_without_allocation
from learnersim.learners.bigram_language_model import POOLED, LanguageModel
from learnersim.memory.bigram_table import BOUNDARY_ID, hash_pair
from learnersim.memory.hash_index import MISSING, find_slot

POOLED_SHARE = 0.2  # of a sentence type's back-off; the classes have the rest


@compile_subroutine
def _add_probabilities(
    model: LanguageModel,
    first: int,
    k: int,
    counts: Floats,
    shares: tuple[float, float, float],
    vocabulary_size: int,
    out: Floats,
) -> None:
    """Add to `out` each component's weighted probability, after `first`, of some words of class k.

    `counts` are their discounted pairs. `shares` are their share of the class, their number and the weight.
    """
    transitions, pooled = model.transitions[model.classes[first]], 0.0
    class_share, word_count, weight = shares
    for component in range(POOLED, -1, -1):
        lower = transitions[k, component] * class_share
        if vocabulary_size < len(model.classes):  # no word is unknown
            lower *= (k != len(transitions) - 1) / (1 - transitions[-1, component])
        lower += model.uniform_share * (word_count / vocabulary_size - lower)
        if component != POOLED:
            lower += POOLED_SHARE * (pooled - lower)
        count = counts[component] + model.back_off[first, component] * lower
        probability = count / model.totals[first, component]
        out[component] += weight * probability
        pooled = probability if component == POOLED else pooled


@compile_subroutine
def _fill_normalizers(
    model: LanguageModel, context: int, first: int, vocabulary_size: int, out: Floats
) -> None:
    """Set `out` to each component's total after it is reweighted by the class trigrams of `context`."""
    trigrams = model.trigrams
    for component in range(POOLED + 1):
        out[component] = 1.0
    for entry in range(trigrams.starts[context], trigrams.starts[context + 1]):
        k = trigrams.classes[entry]
        counts, shares = (
            trigrams.class_counts[trigrams.class_rows[first, k]],
            (1.0, model.class_sizes[k], trigrams.weights[entry]),
        )
        _add_probabilities(model, first, k, counts, shares, vocabulary_size, out)


@compile_subroutine
def _fill_probabilities(
    model: LanguageModel, context: int, first: int, second: int, pair: int, vocabulary_size: int, out: Floats
) -> None:
    """Set `out` to each component's probability of `second`, times its normalizer."""
    trigrams, unknown_word, k, weight = model.trigrams, len(model.classes) - 1, model.classes[second], 1.0
    for entry in range(trigrams.starts[context], trigrams.starts[context + 1]):
        weight += trigrams.weights[entry] * (trigrams.classes[entry] == k)
    share = 1 / max(vocabulary_size - unknown_word, 1) if second == unknown_word else model.emissions[second]
    for component in range(POOLED + 1):
        out[component] = 0.0
    counts = trigrams.class_counts[0] if pair == MISSING else model.pair_counts[pair]
    _add_probabilities(model, first, k, counts, (share, 1.0, weight), vocabulary_size, out)


@compile_without_allocation
def fill_surprisals(
    model: LanguageModel,
    word_index: Ints,
    pair_index: Ints,
    ids: Ints,
    offsets: Ints,
    vocabulary_size: int,
    scratch: Floats,
    out: Floats,
) -> None:
    """Fill `out` with each utterance's bits: one per word, then one for its end. `scratch` has 4 rows."""
    posterior, of_word, of_end, normalizers = scratch[0], scratch[1], scratch[2], scratch[3]
    size = len(model.transitions)
    boundary = find_slot(word_index, BOUNDARY_ID)
    for utterance in range(len(offsets) - 1):
        for component in range(POOLED + 1):
            posterior[component] = model.component_prior[component]
        start, stop = offsets[utterance], offsets[utterance + 1]
        first, first_id = boundary, as_int64(BOUNDARY_ID)
        context = model.classes[boundary] * (size + 1)
        for position in range(start, stop + 1):
            second_id = ids[position] if position < stop else BOUNDARY_ID
            second = find_slot(word_index, second_id)
            second = len(model.classes) - 1 if second == MISSING else second
            pair = find_slot(pair_index, hash_pair(first_id, second_id))
            _fill_probabilities(model, context, first, second, pair, vocabulary_size, of_word)
            _fill_normalizers(model, context, first, vocabulary_size, normalizers)
            length, total = position - start, 0.0
            if length <= SHORT_LENGTH:
                pair = find_slot(pair_index, hash_pair(first_id, BOUNDARY_ID))
                _fill_probabilities(model, context, first, boundary, pair, vocabulary_size, of_end)
            for component in range(POOLED + 1):
                of_word[component] /= normalizers[component]
                # The type "short" is defined by its length, and the other types are longer.
                if component == SHORT and length >= SHORT_LENGTH:
                    of_word[component] = position == stop
                elif component != POOLED and length <= (0 if component == SHORT else SHORT_LENGTH):
                    of_word[component] *= (position < stop) / max(
                        1 - of_end[component] / normalizers[component], 1e-300
                    )
                posterior[component] *= of_word[component]
                total += posterior[component]
            for component in range(POOLED + 1):
                posterior[component] /= total
            posterior[POOLED] = max(posterior[POOLED], 1e-200)  # no underflow in a long utterance
            out[position + utterance] = -log2(total)
            context = context % size * size + model.classes[second]
            first, first_id = second, second_id
