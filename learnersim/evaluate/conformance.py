"""The checks that every online learner must pass. A check's docstring is its name in the results.

`ls.check` returns the same results as `learnersim check`: for each check, `passed`, `failed` with the
cause, or `skipped` if it needs something optional. Unless you set them, it uses a budget of 500 and 6
categories, on a small synthetic corpus.

The checks, with a usual cause of failure:

- The same seed gives the same result: The global `random`; use `random.Random(seed)`.
- One utterance at a time equals a block.
- The state does not depend on what follows: Memory kept on the class, so that all instances share it.
- Removing gold tags changes nothing.
- Scoring changes nothing: `categorize` learns from the test speech.
- Unseen words work: A `KeyError`.
- Tiny and odd input works: One-word utterances, or an empty memory.
- Traces never pass the budget.
- Bytes stop growing: A vocabulary or a history that `traces` leaves out.
- A restored state goes on like an unbroken run: The random generator is missing from the state.
- Resizing and sleep keep the budget.
- Another process gives the same result: `hash()` of a string, or the order of a set.
- Each cue changes what is learned: Seed words or sentence types that only `categorize` reads.
- Probabilities sum to 1: No probability for the end, or smoothing that ignores `vocabulary_size`.
- Surprisal uses only the words to the left: The next word, or the length of the utterance.
- `order_words` does not depend on the given order: Ties broken with the global `random`.
- Predicting and ordering change nothing: A query adds words to a `defaultdict`, or advances a random
  generator.
"""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import numpy as np

from learnersim.core.errors import LearnersimError
from learnersim.core.learner import Learner
from learnersim.core.params import MIN_BUDGET
from learnersim.evaluate.check_context import (
    DEFAULT_PARAMS,
    CheckContext,
    CheckSkippedError,
    assert_condition,
    check_label_output,
    collect_predictions,
    count_reachable_bytes,
    get_implementation,
    replace_rare_words,
    require_method,
    train_within_budget,
)
from learnersim.evaluate.metrics import renumber_labels
from learnersim.evaluate.prediction_checks import (
    check_left_context,
    check_order_invariance,
    check_probability_sums,
    check_read_only_queries,
)
from learnersim.evaluate.score import score_model
from learnersim.plugins.factory import resolve_model_spec

_WORKER_SCRIPT = """import pickle, sys
from pathlib import Path
from learnersim.evaluate.check_context import collect_predictions
path = Path(sys.argv[1])
spec, params, utterances, test = pickle.loads(path.read_bytes())
learner = spec.build_model(spec.validate_params(**params)).fit(utterances)
path.write_bytes(pickle.dumps((learner.label(test), collect_predictions(learner, test))))
"""


class CheckResult(NamedTuple):
    check: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.status:8}{self.check}" + (f": {self.detail}" if self.detail else "")


def check_same_seed(context: CheckContext) -> None:
    """the same seed gives the same result"""
    learner = context.create_learner().fit(context.utterances)
    expected = context.collect_outputs(learner)
    other = context.create_learner().fit(context.utterances)
    context.assert_same_outputs(expected, other, "between two learners with the same seed")
    context.assert_same_outputs(expected, learner.fit(context.utterances), "when it is fitted again")


def check_block_equivalence(context: CheckContext) -> None:
    """one utterance at a time equals a block"""
    learner = context.create_learner()
    for utterance in context.utterances:
        learner.hear_all([utterance])  # `hear` would queue the utterances into a block
    block_learner = context.create_learner().fit(context.utterances)
    context.assert_same_outputs(learner, block_learner, "between single utterances and a block")


def check_no_lookahead(context: CheckContext) -> None:
    """the state does not depend on what follows"""
    stopped = context.create_learner().fit(context.first_half)
    expected = context.collect_outputs(stopped)
    for future in (context.second_half, replace_rare_words(context.second_half, 0)):
        paused = context.create_learner().fit(context.first_half).hear_all(future)
        uninterrupted = context.create_learner().fit([*context.first_half, *future])
        context.assert_same_outputs(paused, uninterrupted, "if later speech comes in the same block")
    context.assert_same_outputs(expected, stopped, "after another learner has heard later speech")


def check_no_gold_access(context: CheckContext) -> None:
    """removing gold tags changes nothing"""
    tagged = context.create_learner().fit(context.corpus)
    untagged = context.create_learner().fit(list(context.utterances))
    context.assert_same_outputs(tagged, untagged, "without gold tags")


def check_read_only_scoring(context: CheckContext) -> None:
    """scoring changes nothing"""
    learner = context.create_learner().fit(context.first_half)
    score_model(learner, context.test)
    learner.categorize("the dax is here")
    learner.lexicon()
    unscored = context.create_learner().fit(context.first_half).hear_all(context.second_half)
    context.assert_same_outputs(unscored, learner.hear_all(context.second_half), "after scoring")
    test = context.test.utterances
    reversed_labels = np.empty(len(test.token_indices), np.int32)
    reversed_labels[test.find_token_positions(slice(None, None, -1))] = learner.label(test[::-1])
    assert_condition(
        np.array_equal(renumber_labels(learner.label(test)), renumber_labels(reversed_labels)),
        "an utterance's categories depend on which others were categorised before it",
    )


def check_unseen_words(context: CheckContext) -> None:
    """unseen words work"""
    learner = context.create_learner().fit(context.first_half)
    check_label_output(learner, ["blick gorp dax", "the wug is here", "zzz"])


def check_edge_cases(context: CheckContext) -> None:
    """tiny and odd input works"""
    long_utterance = [context.utterances.vocabulary[i] for i in context.utterances.token_indices[:1_000]]
    unusual_words = "é 中文 null 007 <b> =1+1 " + "x" * 300
    for utterances in (["go"], ["", "a b"], ["no no no no no no"], [long_utterance], [unusual_words]):
        check_label_output(context.create_learner(), utterances)


def check_trace_limit(context: CheckContext) -> None:
    """traces never pass the budget"""
    utterances = [*context.first_half, *replace_rare_words(context.second_half, 0)]
    train_within_budget(context.create_budgeted_learner(), utterances)


def check_bounded_memory(context: CheckContext) -> None:
    """bytes stop growing"""
    learner, sizes = context.create_budgeted_learner(), []
    # Enough rounds to fill the budget well before the first quarter ends.
    round_count = 3 * -(-(learner.budget or 0) // DEFAULT_PARAMS["budget"])
    for index in range(4 * round_count):
        learner.hear_all(replace_rare_words(context.utterances, index))
        sizes.append(count_reachable_bytes(get_implementation(learner)))
    early, late = max(sizes[:round_count]), min(sizes[-round_count:])
    assert_condition(
        late <= 1.2 * early + 4_000, f"it grew from {early:,} to {late:,} bytes at full capacity"
    )


def check_restore(context: CheckContext) -> None:
    """a restored state goes on like an unbroken run"""
    learner = context.create_learner().fit(context.first_half)
    require_method(learner, "state")
    state = learner.state()
    assert_condition(
        not any(array.dtype.hasobject for array in state.values()), "state() has an object array"
    )
    learner.hear_all(context.second_half)
    restored = context.create_learner().restore(state).hear_all(context.second_half)
    uninterrupted = context.create_learner().fit(context.first_half).hear_all(context.second_half)
    context.assert_same_outputs(uninterrupted, learner, "after its state was read")
    context.assert_same_outputs(learner, restored, "between a restored and an uninterrupted run")


def check_resize(context: CheckContext) -> None:
    """resizing and sleep keep the budget"""
    learner = context.create_budgeted_learner().fit(context.first_half)
    require_method(learner, "resize")
    budget, utterances = learner.budget or 0, list(replace_rare_words(context.second_half, 0))
    for limit in (max(budget // 2, MIN_BUDGET), 2 * budget, budget):
        learner.resize(limit)
        train_within_budget(learner, utterances)
        expected = learner.traces - round(0.2 * learner.traces)
        learner.sleep(forget=0.2, consolidate=False)
        assert_condition(
            learner.traces <= expected, f"sleep(forget=0.2) left {learner.traces} traces; expected {expected}"
        )
        learner.sleep()
        train_within_budget(learner, utterances[:20])
    check_label_output(learner, ["the dax is here"])


def check_cues(context: CheckContext) -> None:
    """each cue changes what is learned"""
    learner = context.create_learner().fit(context.utterances)
    if not learner.cues:
        raise CheckSkippedError("it declares no cues")
    test = context.test.utterances
    for cue in sorted(learner.cues):
        # The control has the cue at query time, but not during training.
        control = context.create_learner()
        if cue == "seed_words":
            control.know({})
            control.hear_all(context.utterances).know(learner.seed_words)
        else:
            control.hear_all(
                [replace(u, terminator=".", sentence_type="declarative") for u in context.utterances]
            )
        assert_condition(
            any(_predict_categories(learner, u) != _predict_categories(control, u) for u in context.test)
            if "categorize" in learner.capabilities
            else collect_predictions(learner, test) != collect_predictions(control, test),
            f"training without {cue} gives the same categories and probabilities",
        )


def _predict_categories(learner: Learner[Any], utterance: Any) -> Any:
    probabilities = learner.predict_proba(utterance).round(9)
    return learner.categorize(utterance), probabilities.loc[:, probabilities.any()].T.sort_index().to_csv()


def check_worker_process(context: CheckContext) -> None:
    """another process gives the same result"""
    if not context.spec.is_plugin:
        raise CheckSkippedError("it applies only to plugins")
    test = context.test.utterances
    with TemporaryDirectory() as directory:
        path = Path(directory) / "task"
        path.write_bytes(pickle.dumps((context.spec, context.params, context.utterances, test)))
        environment = os.environ | {"PYTHONHASHSEED": "random"}
        process = subprocess.run(
            [sys.executable, "-c", _WORKER_SCRIPT, path], env=environment, capture_output=True
        )
        assert_condition(
            not process.returncode, process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        )
        labels, predictions = pickle.loads(path.read_bytes())
    learner = context.create_learner().fit(context.utterances)
    cause = "hash() of a string and the order of a set change from process to process"
    assert_condition(np.array_equal(labels, learner.label(test)), f"the categories differ; {cause}")
    for name, expected in collect_predictions(learner, test).items():
        assert_condition(predictions[name] == expected, f"the {name} differ; {cause}")


CHECKS: tuple[Callable[[CheckContext], None], ...] = (
    check_same_seed,
    check_block_equivalence,
    check_no_lookahead,
    check_no_gold_access,
    check_read_only_scoring,
    check_unseen_words,
    check_edge_cases,
    check_trace_limit,
    check_bounded_memory,
    check_restore,
    check_resize,
    check_worker_process,
    check_cues,
    check_probability_sums,
    check_left_context,
    check_order_invariance,
    check_read_only_queries,
)


def check_learner(learner: Any, /, **params: Any) -> list[CheckResult]:
    """Run the conformance suite on an online learner.

    Parameters
    ----------
    learner : str, class or instance
        A built-in name, a plugin, or "file.py:Class".
    **params
        The learner's parameters. `budget` is 500 and `categories` is 6 by default.

    Returns
    -------
    list of CheckResult
        For each check: its name, its status ("passed", "failed" or "skipped") and the cause.

    Examples
    --------
    >>> print(check_learner("frames", budget=20)[0])
    passed  the same seed gives the same result
    """
    spec = resolve_model_spec(learner)
    if spec.kind != "online":
        raise LearnersimError(f"{spec.name} is not an online learner, so these checks do not apply.")
    context = CheckContext(spec, params)
    return [run_check(check, context) for check in CHECKS]


def run_check(check: Callable[[CheckContext], None], context: CheckContext) -> CheckResult:
    """Run one check, and convert any exception to a result."""
    name = check.__doc__ or check.__name__
    try:
        check(context)
    except CheckSkippedError as reason:
        return CheckResult(name, "skipped", str(reason))
    except (AssertionError, LearnersimError) as error:
        return CheckResult(name, "failed", str(error))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        location = f"{Path(frame.filename).name}, line {frame.lineno}"
        return CheckResult(name, "failed", f"{type(error).__name__}: {error} ({location})")
    return CheckResult(name, "passed")
