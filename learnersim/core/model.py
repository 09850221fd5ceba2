"""The interface that online and batch models share, and the base classes of batch models."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
lazy import pandas as pd

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.notebook import format_summary_html
from learnersim.core.params import Params
from learnersim.core.predictor import Predictor
from learnersim.core.seed_words import localize_params_for_speech
from learnersim.core.utterance import UtteranceLike, as_utterance
from learnersim.core.utterance_batch import UtteranceBatch, UtteranceSource, as_utterance_batch

UNCATEGORISED = -1
_DISPLAYED_WORDS = 10
LexiconRow = tuple[int, str, float]  # category, word, count


class Model[P: Params](Predictor, ABC):
    """A model of word categories. `learnersim.model` creates one by name.

    Attributes
    ----------
    name : str
    params : Params
        The validated parameters.
    capabilities : frozenset of str
        What the model can do: "categorize" words, "predict" them, or "order" a bag of them.

    Examples
    --------
    >>> import learnersim as ls
    >>> ls.model("commonest", categories=2).fit(["the dog", "the cat"]).categorize("the cat")
    [0, 1]
    """

    #: Whether the categories have names from supervision, such as "noun", and are scored by name.
    named = False

    def __init__(self, params: P, name: str) -> None:
        self.params = params
        self.name = name

    def __repr__(self) -> str:
        changed = self.params.model_dump(exclude_defaults=True, exclude={"seed_words"})
        return f"model({', '.join([repr(self.name), *(f'{k}={v!r}' for k, v in changed.items())])})"

    def _repr_html_(self) -> str:
        return format_summary_html(repr(self), self._build_display_tables())

    def _build_display_tables(self) -> dict[str, pd.DataFrame]:
        if "categorize" not in self.capabilities:
            return {}
        words = self.lexicon().groupby("category")["word"]
        table = words.agg(size="size", words=lambda forms: ", ".join(forms.head(_DISPLAYED_WORDS)))
        return {"Categories, with their most frequent words": table.reset_index()}

    @property
    def category_names(self) -> Sequence[str] | None:
        """The name of each category number, or None if the categories are only numbers."""
        return None

    @abstractmethod
    def fit(self, corpus: UtteranceSource) -> Self:
        """Discard what was learned, and learn from `corpus`.

        Parameters
        ----------
        corpus : Corpus, DataFrame or list of utterances

        Returns
        -------
        Model
            This model.
        """

    @abstractmethod
    def label(self, corpus: UtteranceSource) -> Ints:
        """Categorise every token of a corpus, without changing the model.

        Parameters
        ----------
        corpus : Corpus, DataFrame or list of utterances

        Returns
        -------
        ndarray of int32
            A category number per token, or -1 for an uncategorised token.
        """

    def categorize(self, utterance: UtteranceLike) -> list[Any]:
        """Categorise the words of one utterance, without changing the model.

        Parameters
        ----------
        utterance : str, list of str or Utterance

        Returns
        -------
        list
            A category name or number per word, or None for an uncategorised word.
        """
        return self.name_categories(self.label([utterance]).tolist())

    def predict_proba(self, utterance: UtteranceLike) -> pd.DataFrame:
        """Compute each category's probability for each word of an utterance.

        Parameters
        ----------
        utterance : str, list of str or Utterance

        Returns
        -------
        DataFrame
            A row per word and a column per category. A row sums to at most 1: the rest is the probability
            of no category. A model without graded categories gives 1 to its label.

        Examples
        --------
        >>> import learnersim as ls
        >>> model = ls.model("commonest", categories=2).fit(["the dog", "the cat"])
        >>> model.predict_proba("the cat").to_dict("index")
        {'the': {0: 1.0, 1: 0.0}, 'cat': {0: 0.0, 1: 1.0}}
        """
        utterance = as_utterance(utterance)
        batch = as_utterance_batch([utterance])
        probabilities = self._compute_probabilities(batch) if len(batch) else np.zeros((0, 0))
        columns = pd.Index(self.name_categories(range(probabilities.shape[1])), name="category")
        return pd.DataFrame(probabilities, pd.Index(utterance.words, name="word"), columns)

    def name_categories(self, labels: Iterable[int]) -> list[Any]:
        """Convert the output of `label` to that of `categorize`."""
        names = self.category_names
        return [None if label < 0 else label if names is None else names[label] for label in labels]

    def lexicon(self) -> pd.DataFrame:
        """List the words of each category.

        Returns
        -------
        DataFrame
            The columns category, word, and count (the word's tokens in that category).
        """
        rows = sorted(self._list_lexicon_rows(), key=lambda row: (row[0], -row[2], row[1]))
        table = pd.DataFrame(rows, columns=["category", "word", "count"])
        return table.assign(category=self.name_categories(table["category"].tolist()))

    def clone(self) -> Self:
        """Return an independent copy, with everything that this model has learned."""
        return deepcopy(self)

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        """Return the array [token, category]. The default gives probability 1 to each token's label."""
        labels = self.label(utterances)
        category_count = len(self.category_names or ()) or getattr(self.params, "categories", None) or 0
        return (labels[:, None] == np.arange(max(category_count, labels.max() + 1))).astype(float)

    @abstractmethod
    def _list_lexicon_rows(self) -> Iterable[LexiconRow]: ...


class BatchModel[P: Params](Model[P]):
    """Receives all its input at once. A subclass implements `_fit_parameters` and `_compute_labels`."""

    _utterances: UtteranceBatch | None = None

    def fit(self, corpus: UtteranceSource) -> Self:
        utterances = as_utterance_batch(corpus)
        if not len(utterances):
            raise LearnersimError(f"{self.name} cannot be fitted: the corpus has no speech.")
        self.params = localize_params_for_speech(self.params, corpus, utterances, self.name)
        self._utterances = utterances
        self.index = {form: word for word, form in enumerate(utterances.vocabulary)}
        self._fit_parameters(utterances)
        return self

    @property
    def utterances(self) -> UtteranceBatch:
        """The training data."""
        if self._utterances is None:
            raise LearnersimError(f"{self.name} has not been fitted; call fit first.")
        return self._utterances

    def label(self, corpus: UtteranceSource) -> Ints:
        training_data, utterances = self.utterances, as_utterance_batch(corpus)
        if not len(utterances):
            return np.empty(0, np.int32)
        words = training_data.token_indices if utterances is training_data else utterances.encode(self.index)
        return np.asarray(self._compute_labels(utterances, words), np.int32)

    def _build_display_tables(self) -> dict[str, pd.DataFrame]:
        return {} if self._utterances is None else super()._build_display_tables()

    def _list_lexicon_rows(self) -> Iterable[LexiconRow]:
        labels, forms = self.label(self.utterances).astype(np.int64), self.utterances.vocabulary
        keys = labels * len(forms) + self.utterances.token_indices
        cells, counts = np.unique(keys[labels >= 0], return_counts=True)
        for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
            yield cell // len(forms), forms[cell % len(forms)], count

    @abstractmethod
    def _fit_parameters(self, utterances: UtteranceBatch) -> None: ...

    @abstractmethod
    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        """`words` holds each token's index in the training vocabulary, or -1 for an unseen word."""


class WordClassModel[P: Params](BatchModel[P]):
    """Gives each word one class, whatever its context. An unseen word stays uncategorised."""

    classes: Ints  # per word of the training vocabulary; set by `_fit_parameters`

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        return np.where(words < 0, UNCATEGORISED, self.classes[words])
