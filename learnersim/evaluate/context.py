"""The argument of every metric and probe."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from learnersim.core.arrays import Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.evaluate.scoring import Scorer, get_tag_names, select_tag_scheme
from learnersim.evaluate.speech_samples import SpeechSamples

if TYPE_CHECKING:
    from learnersim.corpus import Corpus


class EvaluationContext:
    """One model at one checkpoint, with the data that a metric or a probe may read.

    A run or `learnersim.score` creates it. Each attribute is computed on first use.

    Parameters
    ----------
    model : Model or None
    scorer : Scorer or None
        The held-out data.
    tags : str, optional
        The tag scheme; by default the one that `learnersim.score` selects.
    utterances : UtteranceBatch, optional
        The training data.
    utterance_count : int, optional
        How many of `utterances` the model has heard; by default all.
    age_months : float
    seed : int
    child_corpus : Corpus, optional
    language : str or Path
        An ISO 639-3 code or a language pack directory; "" is English.
    samples : SpeechSamples, optional
        The utterances for the built-in measures of prediction and word order.

    Attributes
    ----------
    model : Model
        A plugin gets a copy, which it may train further. None in a probe of the child.
    heard : UtteranceBatch
        The training data so far. Iterating yields `Utterance` objects.
    test : UtteranceBatch
        The held-out utterances.
    words : list of str
        Each token of `test`.
    labels : ndarray of int
        Each token's category number, or -1 if it is uncategorised.
    category_names : sequence of str or None
        The name of each category number.
    gold : ndarray of int
        Each token's index in `tag_names`, or -1 if it is not scored.
    tag_names : sequence of str
    child_corpus : Corpus
        The child's own utterances so far. The spec must set `uses_child_corpus`.
    age_months : float
        NaN if unknown.
    seed : int
        The replication's seed, for a metric that draws random numbers.

    Examples
    --------
    >>> import learnersim as ls
    >>> model = ls.model("commonest", categories=2).fit(["the dog", "the cat"])
    >>> context = EvaluationContext(model, Scorer(["the cow"]))
    >>> context.words, context.labels.tolist()
    (['the', 'cow'], [0, 1])
    """

    def __init__(
        self,
        model: Any,
        scorer: Scorer | None,
        tags: str | Path | None = None,
        utterances: UtteranceBatch | None = None,
        utterance_count: int | None = None,
        age_months: float = nan,
        seed: int = 0,
        child_corpus: Corpus | None = None,
        language: str | Path = "",
        samples: SpeechSamples | None = None,
    ) -> None:
        self._model, self._scorer, self._tags = model, scorer, tags
        self._utterances, self._utterance_count = utterances, utterance_count
        self.age_months, self.seed, self._child_corpus = age_months, seed, child_corpus
        self.language, self._samples = language, samples
        self._parent: EvaluationContext | None = None

    def create_isolated_copy(self) -> Self:
        """Return a context with its own copies of the model, labels and gold, for a plugin."""
        context = copy(self)
        for name in ("model", "labels", "gold", "words"):
            vars(context).pop(name, None)
        context._parent = self
        return context

    @cached_property
    def model(self) -> Any:
        return self._model.clone() if self._parent and self._model is not None else self._model

    @property
    def scorer(self) -> Scorer:
        return _require_value(self._scorer, "test", "a probe of the child has no held-out data")

    @property
    def child_corpus(self) -> Corpus:
        return _require_value(self._child_corpus, "child_corpus", "it needs a run and uses_child_corpus=True")

    @property
    def has_samples(self) -> bool:
        return self._samples is not None

    @property
    def samples(self) -> SpeechSamples:
        return _require_value(self._samples, "samples", "only a model's run has them")

    @property
    def utterance_count(self) -> int:
        """The length of `heard`."""
        return len(self.heard) if self._utterance_count is None else self._utterance_count

    @cached_property
    def heard(self) -> UtteranceBatch:
        utterances = _require_value(self._utterances, "heard", "only a model's run records the training data")
        is_complete = self._utterance_count in (None, len(utterances))
        return utterances if is_complete else utterances[: self._utterance_count]

    @property
    def test(self) -> UtteranceBatch:
        return self.scorer.utterances

    @cached_property
    def words(self) -> list[str]:
        return list(map(self.test.vocabulary.__getitem__, self.test.token_indices.tolist()))

    @cached_property
    def labels(self) -> Ints:
        if not self._parent:
            return self._model.label(self.test)
        return self._parent.labels.copy()

    @property
    def category_names(self) -> Sequence[str] | None:
        _ = self.labels  # a plugin model's names are numbered as it labels
        return self._model.category_names

    @property
    def named_categories(self) -> Sequence[str] | None:
        """`category_names` if they are meant as tag names, else None."""
        return get_tag_names(self._model)

    @cached_property
    def gold(self) -> Ints:
        return self._load_gold()[0].copy()

    @property
    def tag_names(self) -> Sequence[str]:
        return self._load_gold()[1]

    def _load_gold(self) -> tuple[Ints, Sequence[str]]:
        return self.scorer.load_gold(select_tag_scheme(self._model, self._tags, self.scorer.default_tags))


def _require_value[Value](value: Value | None, name: str, reason: str) -> Value:
    if value is None:
        raise LearnersimError(f"context.{name} is not available: {reason}.")
    return value
