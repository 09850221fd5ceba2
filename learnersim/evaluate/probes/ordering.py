"""Rebuilding utterances from bags of their words, after Chang, Lieven & Tomasello (2008).

The model gets an utterance's words in an order that depends only on their hashes. Only an exact match
counts (Chang, Lieven & Tomasello 2008). The targets are the child's utterances of two words or more in the
month that starts with the next recording. The recording in progress is left out, because adults often
repeat what the child has just said. So the last test comes before the child's last month of recordings,
with `checkpoint` -1. `ordering_age` is the targets' mean age. With `shuffle`, or in a sweep over it, the
targets are held-out input, since the learner has heard later recordings.

`category` is empty for all targets, or names a subset: `3 words`, `novel` (not in the input so far), or
`novel, 3 words`. Chance is the probability that a random order is right, and the corrected score is
(accuracy − chance) / (1 − chance). Older children say longer utterances, so raw accuracy can fall with age:
compare ages within one length.

`procedure = "chunks"` is the task of McCauley & Christiansen (2019), for `cbl` only. The bag holds the
longest stored chunks of the target, so it reveals part of the order, and chance is computed over chunks.
Its categories start with `chunks`. In a run, `cbl` does not learn from the child's utterances as it does in
the paper.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from math import factorial, nan, prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from learnersim.core.errors import LearnersimError
from learnersim.core.model import Model
from learnersim.core.prediction import MAX_BAG_WORDS, sort_bag
from learnersim.core.specs import Score
from learnersim.core.utterance import Utterance
from learnersim.core.utterance_batch import UtteranceBatch, UtteranceSource, as_utterance_batch
from learnersim.evaluate.speech_samples import Words, list_word_tuples
from learnersim.plugins.factory import as_model

if TYPE_CHECKING:
    from learnersim.evaluate.context import EvaluationContext

DEFAULT_MAX_LENGTH = 5


class OrderScore(NamedTuple):
    """The result for one subset of the utterances."""

    subset: str  # "all" or "novel"
    length: str  # "all", or a number of words
    accuracy: float
    chance: float
    corrected: float
    utterance_count: int


def score_word_order(
    learner: Any,
    utterances: UtteranceSource,
    heard: UtteranceSource | None = None,
    max_length: int = DEFAULT_MAX_LENGTH,
) -> pd.DataFrame:
    """Score a trained model on rebuilding utterances from their words. Only an exact match counts.

    Parameters
    ----------
    learner : Model or a trained plugin object
    utterances : Corpus or list of utterances
        The targets, such as `learnersim.read(path, speakers="child")`.
    heard : Corpus or list of utterances, optional
        The training data. With it, the targets that it lacks are also scored apart, as "novel".
    max_length : int
        Targets of 2 to this many words are scored.

    Returns
    -------
    DataFrame
        The columns subset ("all" or "novel"), length ("all", "2", "3", ...), accuracy, chance (of a random
        order), corrected (accuracy - chance, over 1 - chance) and utterance_count. The first row covers
        every target. A subset without targets has no row.

    Examples
    --------
    >>> import learnersim as ls
    >>> learner = ls.model("hmm").fit(["the dog is here"] * 9)
    >>> score_word_order(learner, ["the dog", "dog the", "dog"])
      subset length  accuracy  chance  corrected  utterance_count
    0    all    all       0.5     0.5        0.0                2
    1    all      2       0.5     0.5        0.0                2
    """
    if not 2 <= max_length <= MAX_BAG_WORDS:
        raise LearnersimError(f"max_length={max_length}; expected 2 to {MAX_BAG_WORDS}.")
    targets = [w for w in list_word_tuples(as_utterance_batch(utterances)) if 2 <= len(w) <= max_length]
    heard_words = None if heard is None else set(list_word_tuples(as_utterance_batch(heard)))
    hits = rebuild_utterances(as_model(learner), targets)
    scores = summarize_orders(targets, hits, list(map(compute_order_chance, targets)), heard_words)
    return pd.DataFrame(scores, columns=list(OrderScore._fields))


def rebuild_utterances(model: Model[Any], targets: Sequence[Words]) -> list[bool]:
    """Return whether the model rebuilds each target. It gets each distinct bag once, in a neutral order."""
    bags = [tuple(sort_bag(words)) for words in targets]
    distinct_bags = sorted(set(bags))
    orders = dict(zip(distinct_bags, model.order_bags(map(Utterance, distinct_bags)), strict=True))
    return [tuple(orders[bag]) == words for bag, words in zip(bags, targets, strict=True)]


def reproduce_utterances(model: Any, targets: Sequence[Words], seed: int) -> tuple[list[bool], list[float]]:
    """Return the hits and chances of CBL's own procedure, whose bag holds chunks cut from the target."""
    utterances = list(map(Utterance, targets))
    seeds = np.random.default_rng(seed).integers(2**31, size=len(targets)).tolist()
    orders = map(model.reproduce_utterance, utterances, seeds, strict=True)
    hits = [tuple(order) == words for order, words in zip(orders, targets, strict=True)]
    return hits, [compute_order_chance(model.split_into_chunks(utterance)) for utterance in utterances]


def run_ordering_probe(
    context: EvaluationContext, speech: str, procedure: str, max_length: int, utterances: int
) -> list[Score]:
    """Return the scores of `summarize_orders`, with the subset and the length as the category."""
    samples, heard_count, scores = context.samples, context.utterance_count, []
    if speech == "child":
        batch = samples.memoize(samples.select_child_targets, heard_count, max_length, utterances)
    else:
        batch = samples.memoize(samples.select_held_out_targets, max_length, utterances)
    if not (targets := list_word_tuples(batch)):
        return []
    if procedure == "chunks":
        hits, chances = reproduce_utterances(context.model, targets, context.seed)
    else:
        hits = rebuild_utterances(context.model, targets)
        chances = samples.memoize(_list_order_chances, batch)
    prefix = "ordering" if speech == "child" else "input_ordering"
    for subset, length, *values in summarize_orders(
        targets, hits, chances, samples.select_heard(targets, heard_count)
    ):
        parts = ["chunks"] * (procedure == "chunks") + [subset] * (subset != "all")
        category = ", ".join(parts + [f"{length} words"] * (length != "all"))
        names = ("accuracy", "chance", "corrected", "count")
        scores += [
            Score(f"{prefix}_{name}", category, value) for name, value in zip(names, values, strict=True)
        ]
    return scores + [Score("ordering_age", "", batch.ages.mean())] * (speech == "child")


def _list_order_chances(utterances: UtteranceBatch) -> list[float]:
    return list(map(compute_order_chance, list_word_tuples(utterances)))


def compute_order_chance(items: Sequence[object]) -> float:
    """Return the probability that a random permutation of `items` equals it."""
    return prod(map(factorial, Counter(items).values())) / factorial(len(items))


def summarize_orders(
    targets: Sequence[Words], hits: Sequence[float], chances: Sequence[float], heard: Container[Words] | None
) -> Iterator[OrderScore]:
    """Yield the scores of all targets and of those not in `heard`, each overall and by length."""
    lengths, values = np.array(list(map(len, targets)), int), np.array([hits, chances], float)
    subsets = {"all": np.ones(len(targets), bool)}
    if heard is not None:
        subsets["novel"] = np.array([words not in heard for words in targets], bool)
    for subset, in_subset in subsets.items():
        masks = {str(length): in_subset & (lengths == length) for length in np.unique(lengths)}
        for length, mask in ({"all": in_subset} | masks).items():
            if mask.any():
                accuracy, chance = values[:, mask].mean(axis=1).tolist()
                corrected = (accuracy - chance) / (1 - chance) if chance < 1 else nan
                yield OrderScore(subset, length, accuracy, chance, corrected, int(mask.sum()))
