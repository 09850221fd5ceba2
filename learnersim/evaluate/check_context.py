"""The learner under test, and the assertions that the conformance checks share."""

import gc
import sys
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from learnersim.core.learner import Learner
from learnersim.core.registry import ModelSpec
from learnersim.core.utterance_batch import UtteranceBatch, as_utterance_batch
from learnersim.corpus import generate_corpus

DEFAULT_PARAMS = {"budget": 500, "categories": 6}  # small, so that traces are evicted
CORPUS_WORDS = 2_500
TEST_UTTERANCES = 60
PREDICTED_UTTERANCES = 20
MAX_ORDERED_WORDS = 4
FREQUENT_WORDS = 40


class CheckSkippedError(Exception):
    """The check does not apply to this learner."""


class CheckContext:
    """A learner's spec and parameters, with training and test data."""

    def __init__(self, spec: ModelSpec, params: dict[str, Any]) -> None:
        self.spec = spec
        self.params = {k: v for k, v in DEFAULT_PARAMS.items() if k in spec.params.model_fields} | params
        spec.validate_params(**self.params)
        corpus = generate_corpus(words=CORPUS_WORDS)
        self.corpus, self.test = corpus[:-TEST_UTTERANCES], corpus[-TEST_UTTERANCES:]
        self.utterances = self.corpus.utterances
        middle = len(self.utterances) // 2
        self.first_half, self.second_half = self.utterances[:middle], self.utterances[middle:]

    def create_learner(self) -> Learner[Any]:
        return self.spec.build_model(self.spec.validate_params(**self.params))

    def create_budgeted_learner(self) -> Learner[Any]:
        """Skip the check unless the learner has a budget and reports its traces."""
        learner = self.create_learner()
        if learner.budget is None or "traces" not in learner.get_diagnostics():
            raise CheckSkippedError("it is unbudgeted")
        return learner

    def create_capable_learner(self, capability: str) -> Learner[Any]:
        """Skip the check unless the learner has `capability`."""
        learner = self.create_learner()
        if capability not in learner.capabilities:
            raise CheckSkippedError(f"it does not {capability} words")
        return learner

    def collect_outputs(self, learner: Learner[Any]) -> dict[str, Any]:
        """Return everything that a caller can observe of `learner`."""
        diagnostics = {name: value for name, value in learner.get_diagnostics().items() if name != "bytes"}
        outputs = {
            "categories": learner.name_categories(learner.label(self.test).tolist()),
            "diagnostics": repr(diagnostics),
            "lexicons": sorted(map(repr, learner.lexicon().to_numpy().tolist())),
        }
        outputs |= collect_predictions(learner, self.test.utterances[:PREDICTED_UTTERANCES])
        if not self.spec.is_plugin:  # a plugin's state() is optional, and need not be canonical
            outputs |= {f"{name} arrays": (a.shape, a.tobytes()) for name, a in learner.state().items()}
        return outputs

    def assert_same_outputs(self, expected: Any, learner: Learner[Any], circumstance: str) -> None:
        """`expected` is a learner, or the result of `collect_outputs`."""
        expected = expected if isinstance(expected, dict) else self.collect_outputs(expected)
        actual = self.collect_outputs(learner)
        for name in expected:
            assert_condition(expected[name] == actual.get(name), f"the {name} differ {circumstance}")


def collect_predictions(learner: Learner[Any], utterances: UtteranceBatch) -> dict[str, list[Any]]:
    """Return the surprisals and the word orders, as far as `learner` has these capabilities."""
    predictions: dict[str, list[Any]] = {}
    if "predict" in learner.capabilities:
        predictions["surprisals"] = learner.compute_surprisal(utterances).tolist()
    if "order" in learner.capabilities:
        bags = [utterance.words[:MAX_ORDERED_WORDS] for utterance in utterances]
        predictions["word orders"] = list(map(" ".join, learner.order_bags(bags)))
    return predictions


def assert_condition(condition: Any, message: str) -> None:
    """Unlike `assert`, this also runs under `python -O`."""
    if not condition:
        raise AssertionError(message)


def get_implementation(learner: Learner[Any]) -> Any:
    """Return the user's object for a plugin, and otherwise `learner`."""
    return getattr(learner, "inner", learner)


def require_method(learner: Learner[Any], method: str) -> None:
    """Skip the check unless the learner implements `method`."""
    if not hasattr(get_implementation(learner), method):
        raise CheckSkippedError(f"it has no method named {method}")


def check_label_output(learner: Learner[Any], utterances: list[Any]) -> None:
    """Assert one label per token, and valid predictions, before and after training on `utterances`."""
    batch = as_utterance_batch(utterances)
    expected_shape = batch.token_indices.shape
    for _ in range(2):
        labels = learner.label(batch)
        assert_condition(
            labels.shape == expected_shape, f"label() has shape {labels.shape}, not {expected_shape}"
        )
        assert_condition(labels.min() >= -1, f"label() returned {labels.min()}; expected at least -1")
        learner.name_categories(labels.tolist())
        learner.lexicon()
        collect_predictions(learner, batch)
        learner.hear_all(batch)


def train_within_budget(learner: Learner[Any], utterances: Iterable[Any]) -> None:
    """Assert before and after each utterance that the traces do not exceed the budget."""
    for utterance in ("", *utterances):
        learner.hear(utterance)
        traces, budget = learner.traces, learner.budget or 0
        assert_condition(traces <= budget, f"it keeps {traces} traces on a budget of {budget}")


def replace_rare_words(utterances: UtteranceBatch, prefix: int) -> UtteranceBatch:
    """Return `utterances` with `prefix` added to all but the most frequent words."""
    forms = [
        form if rank < FREQUENT_WORDS else f"{prefix}-{form}"
        for rank, form in enumerate(utterances.vocabulary)
    ]
    columns = utterances.lengths, utterances.terminators, utterances.sentence_types, utterances.ages
    return UtteranceBatch.from_arrays(forms, utterances.token_indices, *columns)


def count_reachable_bytes(root: Any) -> int:
    """Return the memory of all objects reachable from `root`, except code."""
    visited, pending, total = {}, [root], 0
    while pending:
        item = pending.pop()
        if id(item) in visited or isinstance(item, type | ModuleType | FunctionType):
            continue
        visited[id(item)] = item
        if isinstance(item, np.ndarray):
            total += item.nbytes
        else:
            total += sys.getsizeof(item)
            pending += [*item, *item.values()] if isinstance(item, dict) else gc.get_referents(item)
    return total
