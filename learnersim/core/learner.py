"""The base class of online learners."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np
lazy import pandas as pd

from learnersim.core.arrays import Array, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.model import LexiconRow, Model
from learnersim.core.params import LearnerParams, validate_params
from learnersim.core.seed_words import get_stated_language, localize_params_for_speech
from learnersim.core.utterance import Utterance, UtteranceLike, as_utterance
from learnersim.core.utterance_batch import UtteranceBatch, UtteranceSource, as_utterance_batch
from learnersim.core.words import compute_word_id, normalize_word

QUEUE_LENGTH = 1024
BLOCK_LENGTH = 50_000  # utterances per kernel call, so that Ctrl-C is noticed


class Evidence(NamedTuple):
    """One stored context of a word, and its support for one candidate category."""

    category: int
    probability: float  # of the category, given the word alone
    context: str  # such as "the _"; "#" is an utterance boundary
    frequency: float  # of the word in this context
    weight: float  # higher supports the category more; comparable within one word


class Learner[P: LearnerParams](Model[P]):
    """An online model: it hears each utterance once, in order, and keeps at most `budget` traces.

    `hear` queues utterances for the compiled loop. Every other public method flushes the queue first, so a
    caller always observes the state after the last utterance. A subclass implements the abstract methods.

    Attributes
    ----------
    budget : int or None
        The current limit on traces.
    seed_words : dict
        The category of each current seed word; empty for a learner that takes none.

    Examples
    --------
    >>> import learnersim as ls
    >>> learner = ls.model("exchange", categories=3)
    >>> learner.hear("the dog is here")
    >>> learner.traces  # four words and five pairs
    9
    """

    def __init__(self, params: P, name: str) -> None:
        super().__init__(params, name)
        self._reset_state()

    def _reset_state(self) -> None:
        self.budget = self.params.budget
        self.seed_words: dict[str, str] = dict(getattr(self.params, "seed_words", {}))
        self._queue: list[Utterance] = []
        # For display only: learning never reads it.
        self._forms_by_id: dict[int, str] = {}
        self._initialize_state()

    @property
    def cues(self) -> frozenset[str]:
        """The inputs that affect learning beside word order: "seed_words" and "sentence_types"."""
        return frozenset()

    def fit(self, corpus: UtteranceSource) -> Self:
        utterances = as_utterance_batch(corpus)  # first, so that an invalid corpus discards nothing
        self._reset_state()
        return self.hear_all(corpus if hasattr(corpus, "utterances") else utterances)

    def hear(self, utterance: UtteranceLike) -> None:
        """Learn from one utterance.

        Parameters
        ----------
        utterance : str, list of str or Utterance
        """
        self._queue.append(as_utterance(utterance))
        if len(self._queue) >= QUEUE_LENGTH:
            self._flush_queue()

    def hear_all(self, corpus: UtteranceSource) -> Self:
        """Learn from each utterance in turn, keeping what was learned before.

        Parameters
        ----------
        corpus : Corpus, DataFrame or list of utterances

        Returns
        -------
        Learner
            This learner.
        """
        self._flush_queue()
        utterances = as_utterance_batch(corpus)
        if self.seed_words and (not self._forms_by_id or get_stated_language(corpus)):
            self._localize_seed_words(corpus, utterances)
        for start in range(0, len(utterances), BLOCK_LENGTH):
            block = (
                utterances if len(utterances) <= BLOCK_LENGTH else utterances[start : start + BLOCK_LENGTH]
            )
            self._update_state(block)
            self._forms_by_id.update(zip(block.form_ids.tolist(), block.vocabulary, strict=True))
            if self.budget is not None and len(self._forms_by_id) > 2 * self.budget:
                self._forms_by_id = self._get_stored_forms()
        return self

    def _localize_seed_words(self, corpus: UtteranceSource, utterances: UtteranceBatch) -> None:
        """Replace default seed words by those of the language of `corpus`, before the first utterance."""
        if self.seed_words != dict(self.params)["seed_words"]:  # set by `know` or `restore`
            return
        params = localize_params_for_speech(self.params, corpus, utterances, self.name)
        if (seed_words := dict(params)["seed_words"]) == self.seed_words:
            return
        if self._forms_by_id:
            raise LearnersimError(
                f"{self.name} has learned with the default seed words of another language than this "
                "corpus's. Call fit to start again, or set seed_words."
            )
        self.params, self.seed_words = params, dict(seed_words)
        self._initialize_state()

    def _flush_queue(self) -> None:
        if self._queue:
            queue, self._queue = self._queue, []
            self.hear_all(UtteranceBatch.from_validated(queue))

    def _get_stored_forms(self) -> dict[int, str]:
        stored_ids = np.unique(self._get_stored_ids()).tolist()
        return {word: self._forms_by_id[word] for word in stored_ids if word in self._forms_by_id}

    def label(self, corpus: UtteranceSource) -> Ints:
        self._flush_queue()
        utterances = as_utterance_batch(corpus)
        return np.asarray(self._compute_labels(utterances) if len(utterances) else [], np.int32)

    def predict_proba(self, utterance: UtteranceLike) -> pd.DataFrame:
        self._flush_queue()
        return super().predict_proba(utterance)

    def explain_category(self, word: str) -> pd.DataFrame:
        """List the stored evidence for each candidate category of a word.

        Parameters
        ----------
        word : str

        Returns
        -------
        DataFrame
            A row per category and stored context, the most probable category first; empty for a word that
            is not in memory. The columns are category, probability (given the word alone), context, count
            (of the word in that context) and weight (the context's support for the category).

        Examples
        --------
        >>> import learnersim as ls
        >>> learner = ls.model("exchange", categories=1).fit(["the dog", "the dog", "a dog"])
        >>> sorted(learner.explain_category("dog")["context"])
        ['_ #', 'a _', 'the _']
        """
        words = as_utterance([word]).words
        if len(words) != 1:
            raise LearnersimError(f"explain_category takes one word, not {word!r}.")
        self._flush_queue()
        rows = sorted(self._list_evidence(words[0]), key=lambda r: (-r.probability, r.category, -r.weight))
        table = pd.DataFrame(rows, columns=["category", "probability", "context", "count", "weight"])
        return table.assign(category=self.name_categories(table["category"].tolist()))

    def _list_lexicon_rows(self) -> Iterable[LexiconRow]:
        self._flush_queue()
        return [
            (category, self._forms_by_id[word], count)
            for category, word, count in self._list_category_members()
        ]

    def get_diagnostics(self) -> dict[str, float]:
        """Return the internal measures that the trajectory logs, such as traces, forgotten and bytes."""
        self._flush_queue()
        return self._compute_diagnostics()

    @property
    def traces(self) -> int:
        """The number of items in memory."""
        self._flush_queue()
        return int(self._compute_diagnostics()["traces"])

    @property
    def forgotten(self) -> int:
        """The number of traces evicted so far."""
        self._flush_queue()
        return int(self._compute_diagnostics()["forgotten"])

    def resize(self, budget: int | None) -> None:
        """Change the budget, and evict the traces that exceed it.

        Parameters
        ----------
        budget : int or None
        """
        self._flush_queue()
        self.budget = validate_params(LearnerParams, {"budget": budget}, self.name).budget
        self._set_capacity(self.budget)

    def sleep(self, forget: float = 0.0, consolidate: bool = True) -> None:
        """Evict traces by the forgetting rule, then reorganise the rest.

        Parameters
        ----------
        forget : float
            The fraction of the traces to evict, from 0 to below 1.
        consolidate : bool
            Whether to reorganise, as by reassigning every word's class.
        """
        if not 0 <= forget < 1:
            raise LearnersimError(f"sleep: forget must be at least 0 and below 1, not {forget}.")
        traces = self.traces
        if evicted_count := round(traces * forget):
            self._set_capacity(traces - evicted_count)
            self._set_capacity(self.budget)
        if consolidate:
            self._consolidate_memory()

    def know(self, seed_words: Mapping[str, str]) -> None:
        """Replace the seed words from now on.

        Parameters
        ----------
        seed_words : dict
            Each word's category, which must be one of `category_names`.
        """
        self._flush_queue()
        if unknown_names := set(seed_words.values()) - set(self.category_names or ()):
            raise LearnersimError(f"{self.name} has no category {min(unknown_names)!r} for a seed word.")
        self.seed_words = {normalize_word(word): category for word, category in seed_words.items()}
        self._update_seed_words()

    def state(self) -> dict[str, Array]:
        """Return a copy of everything learned, as a dict of arrays that `restore` accepts."""
        self._flush_queue()
        return {
            "budget": np.array(self.budget or 0),
            "seed_words": np.array(list(self.seed_words.items()), str),
            "spellings": np.array(list(self._get_stored_forms().values()), str),
            **{name: np.array(array) for name, array in self._export_state().items()},
        }

    def restore(self, state: Mapping[str, Array]) -> Self:
        """Load the `state()` of a learner with the same parameters, and return this learner."""
        self._reset_state()
        self.budget = int(state["budget"]) or None
        self.seed_words = dict(state["seed_words"].tolist())
        self._forms_by_id = {compute_word_id(form): form for form in state["spellings"].tolist()}
        self._import_state({name: np.array(array) for name, array in state.items()})
        return self

    def clone(self) -> Self:
        return type(self)(self.params, self.name).restore(self.state())

    def _build_display_tables(self) -> dict[str, pd.DataFrame]:
        memory = pd.DataFrame([{"budget": self.budget, **self.get_diagnostics()}])
        return {"Memory": memory, **super()._build_display_tables()}

    def list_stored_words(self) -> set[str]:
        """List the words in memory, whether or not the learner can predict them."""
        self._flush_queue()
        return set(self._list_vocabulary())

    def _prepare_query(self, capability: str) -> None:
        self._flush_queue()
        super()._prepare_query(capability)

    def _list_vocabulary(self) -> list[str]:
        return list(self._get_stored_forms().values())

    def _count_bytes(self) -> float:
        """Return the size of the stored traces, without indexes and other caches."""
        return sum(array.nbytes for array in self._export_state().values())

    def _list_evidence(self, word: str) -> Iterable[Evidence]:
        """By default, list the word's categories in the lexicon, without contexts."""
        rows = [(category, count) for category, form, count in self._list_lexicon_rows() if form == word]
        total = sum(count for _, count in rows)
        return [Evidence(c, count / total if total else 1 / len(rows), "", count, count) for c, count in rows]

    @abstractmethod
    def _initialize_state(self) -> None:
        """Set up an empty memory for `self.budget`."""

    @abstractmethod
    def _update_state(self, utterances: UtteranceBatch) -> None:
        """Learn from each utterance in turn. The result must not depend on how speech is cut into blocks."""

    @abstractmethod
    def _compute_labels(self, utterances: UtteranceBatch) -> Ints: ...

    @abstractmethod
    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        """Return (category, word id, count) for each word in each category."""

    @abstractmethod
    def _get_stored_ids(self) -> Ints:
        """Return the id of every word that a trace refers to."""

    @abstractmethod
    def _compute_diagnostics(self) -> dict[str, float]: ...

    @abstractmethod
    def _set_capacity(self, limit: int | None) -> None:
        """Keep at most `limit` traces from now on."""

    @abstractmethod
    def _export_state(self) -> Mapping[str, Array]: ...

    @abstractmethod
    def _import_state(self, state: Mapping[str, Array]) -> None: ...

    def _consolidate_memory(self) -> None:
        """Reorganise memory without new speech. Most learners have nothing to reorganise."""

    def _update_seed_words(self) -> None:
        """Apply a change of `self.seed_words`."""
