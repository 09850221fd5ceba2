"""Validated calls of a plugin's `compute_surprisal` and `order_words`.

- `compute_surprisal(utterance, vocabulary_size)`. It receives: The words alone, perhaps none; no
  terminator, sentence type or age. It returns: Finite bits for each word, then for the end. You also get:
  `order_words`, `predict_next_words`, `generate_utterance`.
- `order_words(words)`. It receives: A list of 2 to 40 words, in a fixed order that is unrelated to the
  original. It returns: A list of the same words. You also get: `order_bags`.

For both methods:

- `vocabulary_size` counts the language's word types and the end. In any context, their probabilities must
  sum to 1. A method that omits the parameter must assume 50,000, which raises its perplexity on a smaller
  vocabulary.
- `predict_next_words` and `generate_utterance` choose among all the words heard. If your learner forgets
  words, give it a `vocabulary`: a collection of those that it holds.
- The derived `order_words` scores every order of up to 7 words, which takes up to 5,040 calls. Write your
  own as well if that is too slow.
"""

from collections.abc import Sequence
from inspect import signature
from itertools import pairwise
from typing import Any

import numpy as np

from learnersim.core.arrays import Floats
from learnersim.core.errors import LearnersimError
from learnersim.core.utterance import Utterance, is_ordered_collection
from learnersim.core.utterance_batch import UtteranceBatch

MIN_BITS = -1e-6  # a probability of 1, with rounding error


def accepts_vocabulary_size(plugin: Any) -> bool:
    return "vocabulary_size" in signature(plugin.compute_surprisal).parameters


def compute_plugin_surprisals(
    plugin: Any, name: str, utterances: UtteranceBatch, vocabulary_size: int
) -> Floats:
    """Pass only the words, since a terminator or a sentence type reveals what follows."""
    keywords = {"vocabulary_size": vocabulary_size} if accepts_vocabulary_size(plugin) else {}
    tokens = tuple(map(utterances.vocabulary.__getitem__, utterances.token_indices.tolist()))
    bits = np.empty(len(tokens) + len(utterances))
    for index, (start, stop) in enumerate(pairwise(utterances.offsets.tolist())):
        result = plugin.compute_surprisal(Utterance(tokens[start:stop]), **keywords)
        try:
            values = np.asarray(list(result) if is_ordered_collection(result) else None, float)
        except TypeError, ValueError:
            values = np.empty(0)
        if values.shape != (stop - start + 1,):
            raise LearnersimError(
                f"{name}.compute_surprisal returned {result!r:.60} for {' '.join(tokens[start:stop])!r:.60}; "
                f"expected {stop - start + 1} numbers: one per word, then one for the end."
            )
        bits[start + index : stop + index + 1] = values
    if len(invalid := np.flatnonzero(~(np.isfinite(bits) & (bits >= MIN_BITS)))):
        index = int(np.searchsorted(utterances.offsets + np.arange(len(utterances) + 1), invalid[0], "right"))
        text = " ".join(tokens[utterances.offsets[index - 1] : utterances.offsets[index]])
        raise LearnersimError(
            f"{name}.compute_surprisal returned {bits[invalid[0]]} for {text!r:.60}; expected finite, "
            "non-negative bits: -log2 of a probability above 0."
        )
    return bits.clip(0)


def order_plugin_bag(plugin: Any, name: str, bag: Sequence[str]) -> list[str]:
    if len(bag) < 2:
        return list(bag)
    result = plugin.order_words(list(bag))
    words = list(result) if is_ordered_collection(result) else []
    if not all(isinstance(word, str) for word in words) or sorted(words) != sorted(bag):
        raise LearnersimError(
            f"{name}.order_words returned {result!r:.60} for {list(bag)!r:.60}; "
            "expected a list of the same words."
        )
    return list(map(str, words))
