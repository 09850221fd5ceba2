"""The methods by which a model predicts and produces words."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
lazy import pandas as pd

from learnersim.core import prediction
from learnersim.core.arrays import Floats
from learnersim.core.errors import LearnersimError
from learnersim.core.prediction import DEFAULT_VOCABULARY_SIZE, END_MARKER, SurprisalFunction
from learnersim.core.utterance import UtteranceLike, as_utterance
from learnersim.core.utterance_batch import HasUtterances, UtteranceBatch, as_utterance_batch


class Predictor:
    """The part of `Model` that predicts words. No method here changes the model.

    A model with the capability "predict" implements `_compute_surprisals` and `_list_vocabulary`, and has
    "order" too. One with only "order" implements `_order_bags`.
    """

    name: str

    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset({"categorize"})

    def compute_surprisal(
        self,
        utterance: UtteranceLike | UtteranceBatch | HasUtterances,
        vocabulary_size: int = DEFAULT_VOCABULARY_SIZE,
    ) -> Floats:
        """Compute the surprisal of each word from the words to its left.

        The utterance's own terminator and sentence type are not used.

        Parameters
        ----------
        utterance : str, list of str, Utterance or Corpus
        vocabulary_size : int
            The language's word types plus the end marker. The probability of an unknown word is divided
            evenly among those that the model does not hold, so in any context all of them sum to 1.

        Returns
        -------
        ndarray
            Bits: one value per word, then one for the end. For a corpus, its utterances' arrays in turn.

        Examples
        --------
        >>> import learnersim as ls
        >>> learner = ls.model("hmm").fit(["the dog is here"] * 9)
        >>> bits = learner.compute_surprisal("the dog dax")
        >>> len(bits), bool(bits[1] < 1 < bits[2])
        (4, True)
        """
        self._prepare_query("predict")
        if isinstance(utterance, UtteranceBatch) or hasattr(utterance, "utterances"):
            return self._compute_surprisals(as_utterance_batch(utterance), vocabulary_size)
        if batch := UtteranceBatch.from_validated([as_utterance(utterance)]):
            return self._compute_surprisals(batch, vocabulary_size)
        return prediction.score_empty_utterance(
            partial(self._compute_surprisals, vocabulary_size=vocabulary_size)
        )

    def predict_next_words(self, prefix: UtteranceLike, count: int = 10) -> pd.DataFrame:
        """List the most probable continuations of an utterance.

        Parameters
        ----------
        prefix : str or list of str
            The words so far; empty for the start of an utterance.
        count : int

        Returns
        -------
        DataFrame
            The columns word and probability, most probable first. The word "</s>" ends the utterance.

        Examples
        --------
        >>> import learnersim as ls
        >>> ls.model("hmm").fit(["the dog is here"] * 9).predict_next_words("the", 1)["word"].tolist()
        ['dog']
        """
        self._prepare_query("predict")
        if count < 1:
            raise LearnersimError(f"predict_next_words: count must be at least 1, not {count}.")
        vocabulary, words = sorted(self._list_vocabulary()), as_utterance(prefix).words
        probabilities = prediction.compute_next_probabilities(self._get_scorer(), vocabulary, words)
        table = pd.DataFrame({"word": [*vocabulary, END_MARKER], "probability": probabilities})
        return table.iloc[np.argsort(-probabilities, kind="stable")[:count]].reset_index(drop=True)

    def order_words(self, words: UtteranceLike) -> list[str]:
        """Find the most probable order of a bag of words. The order given has no effect.

        Parameters
        ----------
        words : list of str, or str
            The search is exact for up to 7 words. From 8 to the limit of 40, it is a beam search.

        Returns
        -------
        list of str

        Examples
        --------
        >>> import learnersim as ls
        >>> ls.model("hmm").fit(["the dog is here"] * 9).order_words(["is", "dog", "here", "the"])
        ['the', 'dog', 'is', 'here']
        """
        return self.order_bags([words])[0]

    def order_bags(self, bags: Iterable[UtteranceLike]) -> list[list[str]]:
        """Apply `order_words` to many bags at once, which is faster."""
        self._prepare_query("order")
        return self._order_bags([prediction.sort_bag(as_utterance(bag).words) for bag in bags])

    def generate_utterance(self, seed: int = 0) -> list[str]:
        """Sample an utterance of 1 to 30 stored words. A model that holds no word returns an empty list.

        Parameters
        ----------
        seed : int

        Returns
        -------
        list of str

        Examples
        --------
        >>> import learnersim as ls
        >>> ls.model("hmm").fit(["the dog is here"] * 99).generate_utterance()
        ['the', 'dog', 'is', 'here']
        """
        self._prepare_query("predict")
        return prediction.sample_words(self._get_scorer(), self._list_vocabulary(), seed)

    def list_stored_words(self) -> set[str]:
        """List the words that the model holds. Any other word is unknown to `compute_surprisal`.

        Returns
        -------
        set of str

        Examples
        --------
        >>> import learnersim as ls
        >>> sorted(ls.model("hmm").fit(["the dog"]).list_stored_words())
        ['dog', 'the']
        """
        self._prepare_query("predict")
        return set(self._list_vocabulary())

    def _prepare_query(self, capability: str) -> None:
        if capability not in self.capabilities:
            raise LearnersimError(
                f"{self.name} cannot {capability} words. Use a model that can, such as hmm."
            )

    def _get_scorer(self) -> SurprisalFunction:
        size = max(DEFAULT_VOCABULARY_SIZE, 2 * len(self._list_vocabulary()))
        return partial(self._compute_surprisals, vocabulary_size=size)

    def _order_bags(self, bags: Sequence[Sequence[str]]) -> list[list[str]]:
        return prediction.order_by_surprisal(self._get_scorer(), bags)

    def _compute_surprisals(self, utterances: UtteranceBatch, vocabulary_size: int) -> Floats:
        """Return each utterance's bits in turn. An utterance may be empty; use only its words."""
        raise NotImplementedError

    def _list_vocabulary(self) -> Sequence[str]:
        """Return the words that the model holds."""
        raise NotImplementedError
