"""The adapter that gives a user's object the interface of an online learner.

The constructor is given only the parameters that it names. `budget`, `seed`, `categories` and `seed_words`
(a dict from word to category) mean what they do in every model, and follow the run's settings. An instance
can stand in for the class: each run starts from a copy of it, and it takes no parameters, not even the
budget.

These members are optional. Each is listed with what it enables:

- `traces`, an attribute or a method: The count of stored items in the trajectory. Without it the learner is
  labelled unbudgeted. A count over the budget is an error.
- `forgotten`, likewise: The count of traces lost so far.
- `category_names`, a list: Scores by name (`accuracy`, `precision`, `recall`), for categories named like
  gold tags.
- `resize(budget)`: A budget that grows, and forgetting in sleep. It must forget at once what no longer
  fits.
- `sleep()`: A call to consolidate whenever the agent sleeps.
- `know(seed_words)`: Seed words that arrive with age. It gets all that are known so far.
- `state()` and `restore(state)`: Snapshots. The state is a dict of NumPy arrays and plain values: dicts,
  lists, tuples, sets, strings and numbers.
- `label`, `color`, `source`, `primary_metrics`: Its name and colour in figures, its citation in the report,
  and the metrics shown first.
- `predict_proba(utterance)`: Graded categories: a DataFrame, or a list with a dict from category to
  probability for each word.
- `explain_category(word)`: Your own table from `learner.explain_category`.
- `compute_surprisal`, `order_words`, `vocabulary`: Prediction and word order. A learner with either method
  may omit `categorize`; it then gets no category metrics.
- `cues`, a list with `"seed_words"` or `"sentence_types"`: A check that each of them affects learning, and
  not only queries.

A scenario that needs a missing method says so. Growth and forgetting in sleep leave an unbudgeted learner
alone. The words that the report lists for each category come from categorising the last 2,000 utterances.
"""

import ast
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple
from typing import Any

import numpy as np
lazy import pandas as pd

from learnersim.core.arrays import Array, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.learner import Learner
from learnersim.core.model import LexiconRow
from learnersim.core.utterance import Utterance
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.plugins.base import LEXICON_UTTERANCES, PluginModel
from learnersim.plugins.size import count_payload_bytes

_ARRAY_PREFIX = "array."


class PluginLearner(PluginModel, Learner[Any]):
    """The adapter for a user's object with `hear`."""

    def __init__(self, params: Any, name: str, create_instance: Callable[[Any], Any]) -> None:
        self._create_instance = create_instance
        super().__init__(params, name)

    def _initialize_state(self) -> None:
        self._set_inner(self._create_instance(self.params))
        # For the lexicon only: the user's object does not learn from these again.
        self._recent_utterances: deque[Utterance] = deque(maxlen=LEXICON_UTTERANCES)

    @property
    def inner(self) -> Any:
        self._flush_queue()
        return self._inner

    @property
    def cues(self) -> frozenset[str]:
        # An attribute of another type, such as a dict of counts, is the learner's state.
        cues = getattr(self._inner, "cues", ())
        is_declaration = isinstance(cues, set | frozenset | list | tuple)
        return frozenset(name for name in ("seed_words", "sentence_types") if is_declaration and name in cues)

    @property
    def budgeted(self) -> bool:
        """Whether the class takes a budget and reports its traces."""
        takes_budget = type(self.params).model_fields["budget"].default is not None
        return takes_budget and hasattr(self._inner, "traces")

    def explain_category(self, word: str) -> pd.DataFrame:
        if hasattr(self._inner, "explain_category"):
            return pd.DataFrame(self._call_on_copy("explain_category", word))
        return super().explain_category(word)

    def resize(self, budget: int | None) -> None:
        """Change the budget. This has no effect on an unbudgeted learner."""
        if self.budgeted and budget != self.budget:
            super().resize(budget)

    def sleep(self, forget: float = 0.0, consolidate: bool = True) -> None:
        self._flush_queue()
        if forget and self.budgeted:
            super().sleep(forget, consolidate)
        elif consolidate:
            self._consolidate_memory()

    def _update_state(self, utterances: UtteranceBatch) -> None:
        for utterance in utterances:
            self._inner.hear(utterance)
            self._recent_utterances.append(utterance)
        if "predict" in self.capabilities:
            self._heard_words.update(utterances.vocabulary)

    def _list_lexicon_rows(self) -> Iterable[LexiconRow]:
        self._flush_queue()
        return self._count_category_words(list(self._recent_utterances))

    def _list_category_members(self) -> Iterable[tuple[int, int, float]]:
        return ()

    def _get_stored_ids(self) -> Ints:
        return np.empty(0, np.int64)

    def _count_bytes(self) -> int:
        return count_payload_bytes(self._inner)

    def _compute_diagnostics(self) -> dict[str, float]:
        attributes = {n: getattr(self._inner, n) for n in ("traces", "forgotten") if hasattr(self._inner, n)}
        try:
            diagnostics = {name: float(a() if callable(a) else a) for name, a in attributes.items()}
        except TypeError as error:
            raise LearnersimError(f"{self.name}: traces and forgotten must be counts ({error}).") from error
        if self.budget is not None and diagnostics.get("traces", 0) > self.budget:
            raise LearnersimError(
                f"{self.name} keeps {diagnostics['traces']:,.0f} traces, over its budget of {self.budget:,}."
            )
        return diagnostics

    def _set_capacity(self, limit: int | None) -> None:
        self._require_method("resize", "to change its budget, or to forget in sleep")(limit)

    def _consolidate_memory(self) -> None:
        if hasattr(self._inner, "sleep"):
            self._inner.sleep()

    def _update_seed_words(self) -> None:
        self._require_method("know", "to receive seed words during a run")(dict(self.seed_words))

    def _export_state(self) -> Mapping[str, Array]:
        state = self._require_method("state", "to be saved")()
        self._require_method("restore", "to be saved")
        if not isinstance(state, Mapping):
            raise LearnersimError(f"{self.name}.state returned {type(state).__name__}; expected a dict.")
        arrays = {_ARRAY_PREFIX + name: v for name, v in state.items() if isinstance(v, np.ndarray)}
        literal = repr({name: value for name, value in state.items() if _ARRAY_PREFIX + name not in arrays})
        try:
            ast.literal_eval(literal)
        except (ValueError, SyntaxError) as error:
            raise LearnersimError(
                f"The values of {self.name}.state() must be arrays, or be built from plain dicts, lists, "
                "tuples, sets, strings and finite numbers."
            ) from error
        recent_literal = repr(list(map(astuple, self._recent_utterances)))
        literals = {"plain": literal, "recent": recent_literal, "heard": repr(sorted(self._heard_words))}
        return arrays | {name: _encode_literal(text) for name, text in literals.items()}

    def _import_state(self, state: Mapping[str, Array]) -> None:
        arrays = {
            name.removeprefix(_ARRAY_PREFIX): a for name, a in state.items() if name.startswith(_ARRAY_PREFIX)
        }
        if self.budget != self.params.budget:
            self._set_capacity(self.budget)
        self._require_method("restore", "to resume")(_decode_literal(state["plain"]) | arrays)
        self._recent_utterances.extend(Utterance(*fields) for fields in _decode_literal(state["recent"]))
        if "heard" in state:  # not in format 1
            self._heard_words.update(_decode_literal(state["heard"]))


def _encode_literal(literal: str) -> Array:
    return np.frombuffer(literal.encode(), np.uint8)


def _decode_literal(array: Array) -> Any:
    return ast.literal_eval(array.tobytes().decode())
