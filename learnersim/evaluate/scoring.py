"""The held-out data of an evaluation, and the selection of a tag scheme."""

from collections.abc import Sequence
from math import isnan, nan
from pathlib import Path
from typing import Any

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.model import Model
from learnersim.core.specs import Score
from learnersim.core.utterance_batch import UtteranceSource, as_utterance_batch
from learnersim.corpus.tags import list_category_names
from learnersim.evaluate.perplexity import Perplexity

SEVEN = frozenset(list_category_names("seven"))


def get_tag_names(model: Model[Any]) -> Sequence[str] | None:
    """Return the model's category names, if they are meant to be compared with the names of gold tags."""
    return model.category_names if model.named else None


def select_tag_scheme(model: Model[Any], tags: str | Path | None = None, default: str = "twelve") -> str:
    """Return `tags`, or else `default`; `seven` replaces `twelve` for a model with its category names."""
    if tags is not None:
        return str(tags)
    return "seven" if default == "twelve" and set(get_tag_names(model) or ()) == SEVEN else default


class Scorer:
    """The test data, with caches that all models and checkpoints share.

    Perplexity needs `reference`: other speech of the same kind, such as the child's whole input. A model
    only labels it, so it may include utterances that the model has not yet heard.
    """

    def __init__(self, test: UtteranceSource, reference: UtteranceSource | None = None) -> None:
        self._corpus: Any = test
        self.utterances = as_utterance_batch(test)
        self.tagged = bool(getattr(test, "tagged", False))
        self.default_tags: str = getattr(test, "default_scheme", "twelve")
        self._gold_by_scheme: dict[str, tuple[Ints, Sequence[str]]] = {}
        self._perplexity = (
            None if reference is None else Perplexity(as_utterance_batch(reference), self.utterances)
        )

    def load_gold(self, tags: str) -> tuple[Ints, Sequence[str]]:
        """Return each test token's code in a scheme, and the scheme's names."""
        if not self.tagged:
            return np.full(len(self.utterances.token_indices), -1), ()
        if tags not in self._gold_by_scheme:
            gold = self._corpus.gold(tags)
            self._gold_by_scheme[tags] = gold.codes, gold.names
        return self._gold_by_scheme[tags]

    def compute_perplexity(self, model: Model[Any]) -> list[Score]:
        """Return the perplexity of the test data, or no score if there is no reference."""
        measure = self._perplexity
        value = nan if measure is None else measure.compute_from_labels(model.label(measure.reference))
        return [] if isnan(value) else [Score("perplexity", "", value)]
