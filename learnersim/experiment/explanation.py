"""Train a learner up to an age, and explain the category that it gives one word.

The table of candidates has the word's category and up to three rivals. `probability` is for the word alone,
outside any utterance. `weight` sums the support of the stored contexts, and is comparable only within one
word. Typical words are the category's most frequent other words. In a context, `_` is the word, `#` an
utterance boundary and `[x]` any word of category x. A token's label can differ from its word's category: by
default, `frames` labels only tokens in a top frame.

The history has up to eight evenly spaced checkpoints, from the word's first token. A category number can
change its meaning over time, so read it with the typical words of the same row.

| Status | Meaning |
|---|---|
| `categorised` | The stored evidence gives the word a category. |
| `uncategorised` | The word is in memory without a category, as when it fills no frequent frame. |
| `forgotten` | It was in memory at an earlier checkpoint, and has been evicted. |
| `not stored` | It was heard, but was not in memory at any checkpoint. |
| `unheard` | It does not occur up to that age. The answer gives its first age, or similar spellings. |
| `no ages` | An age was given, and this child's speech has none. If no child's has, that is an error. |
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from math import inf
from typing import Any, Literal

import numpy as np
import pandas as pd

from learnersim.core.arrays import Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.learner import Learner
from learnersim.core.params import Params
from learnersim.core.registry import ModelSpec
from learnersim.core.seed_words import localize_params
from learnersim.core.utterance import as_utterance
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.corpus import Corpus
from learnersim.plugins.factory import resolve_model_spec

HISTORY_LENGTH = 8
TYPICAL_WORD_COUNT = 6
EVIDENCE_COLUMNS = ["category", "probability", "context", "count", "weight"]

type Status = Literal["categorised", "uncategorised", "forgotten", "not stored", "unheard", "no ages"]


@dataclass(frozen=True, eq=False)
class WordExplanation:
    """What one child's learner holds about a word.

    Attributes
    ----------
    status : {"categorised", "uncategorised", "forgotten", "not stored", "unheard", "no ages"}
    summary : str
        The status in words, with the speech that was heard.
    category : str, int or None
    candidates : DataFrame
        The word's category and its rivals, best first: category, probability, weight, typical_words.
    evidence : DataFrame
        The learner's `explain_category`.
    history : DataFrame
        A row per checkpoint from the word's first token: age_months, tokens, word_count, status, category,
        probability, typical_words.
    """

    status: Status
    summary: str
    category: Any = None
    candidates: pd.DataFrame = field(default_factory=pd.DataFrame)
    evidence: pd.DataFrame = field(default_factory=pd.DataFrame)
    history: pd.DataFrame = field(default_factory=pd.DataFrame)


def explain_word(
    corpus: Corpus,
    word: str,
    model: Any = "hmm",
    age: float | None = None,
    params: Mapping[str, Any] | None = None,
) -> dict[str, WordExplanation]:
    """Train a new learner on each child's input, and explain its category for `word`.

    Parameters
    ----------
    corpus : Corpus
    word : str
    model : str or a plugin
        An online learner that categorises.
    age : float, optional
        In months. The learner hears only the utterances with an age up to this one; by default, all.
    params : dict, optional
        The model's parameters.

    Returns
    -------
    dict of str to WordExplanation
        By child.

    Examples
    --------
    >>> import learnersim as ls
    >>> explanation = explain_word(ls.synthetic(300), "the", "exchange")["synthetic"]
    >>> explanation.status, len(explanation.history)
    ('categorised', 8)
    """
    spec = resolve_model_spec(model)
    model_params = spec.validate_params(**(params or {}))
    if spec.kind != "online" or "categorize" not in spec.build_model(model_params).capabilities:
        raise LearnersimError(
            f"explain needs an online learner that categorises, such as hmm, not {spec.name}."
        )
    if not isinstance(corpus, Corpus):
        raise LearnersimError(f"corpus is a {type(corpus).__name__}; expected the result of learnersim.read.")
    if age is not None and not 0 <= age < inf:
        raise LearnersimError(f"age={age}; expected a finite number of months from 0.")
    if age is not None and np.isnan(corpus.utterances.ages).all():
        raise LearnersimError(f"{corpus.name} has no ages, so age={age:g} selects nothing. Omit the age.")
    # A corpus can have a word that plain text would split or strip.
    words = (word,) if word in corpus.utterances.vocabulary else as_utterance(word).words
    if len(words) != 1:
        raise LearnersimError(f"word={word!r}; expected one word.")
    return {
        name: _explain_for_child(child, words[0], spec, model_params, age)
        for name, child in corpus.children().items()
    }


def _explain_for_child(
    child: Corpus, word: str, spec: ModelSpec, params: Params, age: float | None
) -> WordExplanation:
    ages = child.utterances.ages
    if age is not None and np.isnan(ages).all():
        return WordExplanation("no ages", "This child's speech has no ages. Omit the age to use all of it.")
    utterances = child.utterances if age is None else child.utterances[ages <= age]
    scope = f"{len(utterances.token_indices):,} tokens" + ("" if age is None else f" up to {age:g} months")
    if age is not None and (undated_count := np.isnan(ages).sum()):
        scope += f" ({undated_count:,} utterances without an age are excluded)"
    if word not in utterances.vocabulary:
        reason = _describe_unheard_word(child.utterances, word)
        return WordExplanation("unheard", f'"{word}" was not heard in {scope}. {reason}')

    params = localize_params(params, child.get_pack_source(), spec.name)
    # Rebuilt from their values, so that the seed words count as stated and `hear_all` keeps them.
    learner = spec.build_model(spec.validate_params(**dict(params)))
    assert isinstance(learner, Learner)
    occurrences = _find_occurrences(utterances, word)
    stops = np.unique(np.linspace(occurrences[0] + 1, len(utterances), HISTORY_LENGTH).round().astype(int))
    rows: list[dict[str, Any]] = []
    was_stored = False
    for start, stop in zip([0, *stops], stops, strict=False):
        evidence = learner.hear_all(utterances[start:stop]).explain_category(word)
        if missing_columns := set(EVIDENCE_COLUMNS) - set(evidence):
            if len(evidence):
                raise LearnersimError(
                    f"{spec.name}: explain_category lacks the column {min(missing_columns)!r}."
                )
            evidence = pd.DataFrame(columns=EVIDENCE_COLUMNS)
        lexicon = learner.lexicon()
        candidates = _rank_candidates(evidence, lexicon, word)
        best: dict[Any, Any] = next(iter(candidates[candidates["probability"] > 0].to_dict("records")), {})
        if not spec.is_plugin and not (lexicon["word"] == word).any():
            best = {}  # the candidates are too improbable, as for a function word in semantic
        # A plugin does not list the words that it stores.
        is_stored = bool(best) or spec.is_plugin or word in learner.list_stored_words()
        was_stored |= is_stored
        status: Status = "forgotten" if was_stored else "not stored"
        if is_stored:
            status = "categorised" if best else "uncategorised"
        rows.append(
            {
                "age_months": utterances.ages[stop - 1],
                "tokens": utterances.offsets[stop],
                "word_count": occurrences.searchsorted(stop),
                "status": status,
                "category": best.get("category"),
                "probability": best.get("probability", np.nan),
                "typical_words": best.get("typical_words", ""),
            }
        )
    category = rows[-1]["category"]
    outcome = {
        "categorised": f"Its category is {category}.",
        "uncategorised": "It is in memory, but has no category.",
        "forgotten": "It has been forgotten. A larger budget may keep it.",
        "not stored": "It is not in memory: it was never stored"
        + (", or was forgotten between checkpoints." if learner.get_diagnostics().get("forgotten") else "."),
    }[status]
    times = "once" if len(occurrences) == 1 else f"{len(occurrences):,} times"
    # The object dtype keeps category numbers as integers beside None.
    history = pd.DataFrame(rows).assign(category=pd.Series([row["category"] for row in rows], dtype=object))
    summary = f'"{word}" was heard {times} in {scope}. {outcome}'
    return WordExplanation(status, summary, category, candidates, evidence, history)


def _find_occurrences(utterances: UtteranceBatch, word: str) -> Ints:
    """Return the utterance index of each token of `word`."""
    positions = np.flatnonzero(utterances.token_indices == utterances.vocabulary.index(word))
    return utterances.offsets.searchsorted(positions, "right") - 1


def _describe_unheard_word(utterances: UtteranceBatch, word: str) -> str:
    """`utterances` is all of the child's input, including that after the requested age."""
    if word not in utterances.vocabulary:
        matches = get_close_matches(word, utterances.vocabulary)
        return "It is not in this child's input." + f" Similar words: {', '.join(matches)}." * bool(matches)
    first_age = np.fmin.reduce(utterances.ages[_find_occurrences(utterances, word)])
    if np.isnan(first_age):
        return "It occurs only in utterances without an age."
    return f"It first occurs at {np.ceil(first_age * 100) / 100:g} months."


def _rank_candidates(evidence: pd.DataFrame, lexicon: pd.DataFrame, word: str) -> pd.DataFrame:
    groups = evidence.groupby("category", sort=False, as_index=False)
    table = groups.agg(probability=("probability", "first"), weight=("weight", "sum"))
    table = table.sort_values(["probability", "weight"], ascending=False, kind="stable", ignore_index=True)
    members = lexicon[lexicon["category"].isin(table["category"]) & (lexicon["word"] != word)]
    typical_words = [
        " ".join(members["word"][members["category"] == category][:TYPICAL_WORD_COUNT])
        for category in table["category"]
    ]
    return table.assign(typical_words=typical_words)
