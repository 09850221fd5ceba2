"""The queries that all plugin models share, and the adapter for a user's batch model."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, Self

import numpy as np
lazy import pandas as pd

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.model import UNCATEGORISED, LexiconRow, Model
from learnersim.core.prediction import DEFAULT_VOCABULARY_SIZE, END_MARKER, SurprisalFunction
from learnersim.core.utterance import Utterance, UtteranceLike, as_utterance
from learnersim.core.utterance_batch import UtteranceBatch, UtteranceSource, as_utterance_batch
from learnersim.plugins.prediction import compute_plugin_surprisals, order_plugin_bag

LEXICON_UTTERANCES = 2_000
CAPABILITY_METHODS = {"categorize": "categorize", "predict": "compute_surprisal", "order": "order_words"}


def list_capabilities(plugin: Any) -> frozenset[str]:
    """Return the capabilities of a user's class or object. An order can be derived from surprisal."""
    names = {name for name, method in CAPABILITY_METHODS.items() if callable(getattr(plugin, method, None))}
    return frozenset(names | {"order"} if "predict" in names else names)


class PluginModel(Model[Any]):
    """A user's object, `inner`, with the `Model` interface. Every query runs on a copy of that object."""

    is_fitted = False

    def _set_inner(self, inner: Any) -> None:
        self._inner = inner
        self._heard_words: set[str] = set()  # the default vocabulary; the user's object never reads it
        declared_names = list(getattr(inner, "category_names", None) or ())
        self.named = bool(declared_names)
        # A category is any hashable value. It is numbered on first use, and keeps that number.
        self._category_numbers = {name: number for number, name in enumerate(dict.fromkeys(declared_names))}

    @property
    def inner(self) -> Any:
        return self._inner

    @property
    def capabilities(self) -> frozenset[str]:
        return list_capabilities(self._inner)

    @property
    def category_names(self) -> Sequence[str]:
        return list(map(str, self._category_numbers))

    def clone(self) -> Self:
        return self._copy_object(self)

    def categorize(self, utterance: UtteranceLike) -> list[Any]:
        utterance = as_utterance(utterance)
        return self._categorize_all([utterance] if utterance.words else [])

    def predict_proba(self, utterance: UtteranceLike) -> pd.DataFrame:
        utterance = as_utterance(utterance)
        if not hasattr(self.inner, "predict_proba"):
            return super().predict_proba(utterance)
        table = pd.DataFrame(self._call_on_copy("predict_proba", utterance)).astype(float).fillna(0.0)
        if len(table) != len(utterance) or (table < 0).any(axis=None) or (table.sum(axis=1) > 1 + 1e-6).any():
            raise LearnersimError(
                f"{self.name}.predict_proba must return one row per word of {str(utterance)!r}, with "
                "non-negative values that sum to at most 1."
            )
        return table.set_axis(pd.Index(utterance.words, name="word")).rename_axis(columns="category")

    def _compute_surprisals(self, utterances: UtteranceBatch, vocabulary_size: int) -> Floats:
        inner = self._copy_object(self.inner)
        return compute_plugin_surprisals(inner, self.name, utterances, vocabulary_size)

    def _get_scorer(self) -> SurprisalFunction:
        """A search calls the scorer many times, and one copy serves them all."""
        size = max(DEFAULT_VOCABULARY_SIZE, 2 * len(self._list_vocabulary()))
        inner = self._copy_object(self.inner)
        return partial(compute_plugin_surprisals, inner, self.name, vocabulary_size=size)

    def _order_bags(self, bags: Sequence[Sequence[str]]) -> list[list[str]]:
        if not callable(getattr(self.inner, "order_words", None)):
            return super()._order_bags(bags)
        inner = self._copy_object(self.inner)
        return [order_plugin_bag(inner, self.name, bag) for bag in bags]

    def _list_vocabulary(self) -> list[str]:
        vocabulary = getattr(self.inner, "vocabulary", self._heard_words)
        vocabulary = self._call_on_copy("vocabulary") if callable(vocabulary) else vocabulary
        if not isinstance(vocabulary, Collection) or isinstance(vocabulary, str):
            vocabulary = [None]
        if not all(isinstance(word, str) for word in vocabulary):
            raise LearnersimError(f"{self.name}.vocabulary must be a collection of words, such as a set.")
        return sorted(set(map(str, vocabulary)) - {END_MARKER, ""})

    def _call_on_copy(self, method: str, /, *arguments: Any, **keywords: Any) -> Any:
        self._require_method(method, "for this query")
        return getattr(self._copy_object(self.inner), method)(*arguments, **keywords)

    def _require_method(self, name: str, purpose: str) -> Callable[..., Any]:
        if not callable(method := getattr(self._inner, name, None)):
            raise LearnersimError(f"{self.name} needs a method named {name} {purpose}.")
        return method

    def _copy_object[Value](self, value: Value) -> Value:
        try:
            return deepcopy(value)
        except TypeError as error:
            raise LearnersimError(
                f"{self.name} is scored on a copy, but cannot be copied: {error}."
            ) from error

    def _categorize_all(self, utterances: Iterable[Utterance]) -> list[Any]:
        if "categorize" not in self.capabilities:
            return [None for utterance in utterances for _ in utterance]
        inner = self._copy_object(self.inner)
        categories: list[Any] = []
        for utterance in utterances:
            categories += self._validate_categories(inner.categorize(utterance), utterance)
        return categories

    def _validate_categories(self, result: Any, utterance: Utterance) -> list[Any]:
        if isinstance(result, str | Mapping | set) or not isinstance(result, Iterable):
            description = type(result).__name__
        else:
            categories = result.tolist() if isinstance(result, np.ndarray) else list(result)
            if len(categories) == len(utterance):
                return categories
            description = f"{len(categories)} categories for the {len(utterance)} words of {str(utterance)!r}"
        raise LearnersimError(
            f"{self.name}.categorize returned {description}; expected one category or None per word."
        )

    def _compute_labels(self, utterances: UtteranceBatch) -> Ints:
        categories, numbers = self._categorize_all(utterances), self._category_numbers
        try:
            # NumPy and pandas write None as NaN, the only value that is unequal to itself.
            return np.array(
                [
                    UNCATEGORISED if c is None or c != c else numbers.setdefault(c, len(numbers))
                    for c in categories
                ],
                np.int32,
            )
        except (TypeError, ValueError) as error:
            raise LearnersimError(
                f"{self.name}.categorize must return categories such as numbers, strings or tuples ({error})."
            ) from error

    def _count_category_words(self, utterances: Sequence[Utterance]) -> list[LexiconRow]:
        words = (word for utterance in utterances for word in utterance)
        counts = Counter(zip(self.label(utterances).tolist(), words, strict=True))
        return [(label, word, count) for (label, word), count in counts.items() if label >= 0]


class PluginBatchModel(PluginModel):
    """The adapter for a user's object with `fit`, which receives a list of `Utterance`."""

    def __init__(self, params: Any, name: str, create_instance: Callable[[Any], Any]) -> None:
        super().__init__(params, name)
        self._create_instance = create_instance
        self._recent_utterances: list[Utterance] = []
        self._set_inner(create_instance(params))

    @property
    def inner(self) -> Any:
        if not self.is_fitted:
            raise LearnersimError(f"{self.name} has not been fitted; call fit first.")
        return self._inner

    def fit(self, corpus: UtteranceSource) -> Self:
        self.utterances = as_utterance_batch(corpus)  # a probe may refit a copy on these
        utterances = list(self.utterances)
        if not utterances:
            raise LearnersimError(f"{self.name} cannot be fitted: the corpus has no speech.")
        self._recent_utterances = utterances[-LEXICON_UTTERANCES:]
        inner = self._create_instance(self.params)
        inner.fit(utterances)
        self._set_inner(inner)
        self._heard_words.update(self.utterances.vocabulary)
        self.is_fitted = True
        return self

    def label(self, corpus: UtteranceSource) -> Ints:
        return self._compute_labels(as_utterance_batch(corpus))

    def _list_lexicon_rows(self) -> Iterable[LexiconRow]:
        return self._count_category_words(self._recent_utterances)


class FunctionModel:
    """A batch model from a function that takes the utterances and returns a dict from word to category."""

    def __init__(self, function: Callable[..., Any], arguments: dict[str, Any]) -> None:
        self._function, self._arguments = function, arguments
        self.category_names = getattr(function, "category_names", None)

    def fit(self, utterances: list[Utterance]) -> None:
        self.categories = self._function(utterances, **self._arguments)
        if not isinstance(self.categories, Mapping):
            raise LearnersimError(
                f"{self._function.__name__} returned {type(self.categories).__name__}; "
                "expected a dict from word to category."
            )

    def categorize(self, utterance: Utterance) -> list[Any]:
        return [self.categories.get(word) for word in utterance]
