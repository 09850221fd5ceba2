"""The nonce-word probe: after a few exposures, is a new word expected in other contexts of its category?

After Höhle et al. (2004), Mintz (2006) and Shi & Melançon (2010). A model that predicts words gives
its own probabilities. For any other, only the labels are used: the word is expected in a context to the
extent that the other words of its categories occur there in the input. Those statistics are over words, not
labels, because a frame's category never occurs outside that frame.

For each category, a copy of the learner hears the nonce words in that category's familiarisation contexts,
three times each. A batch model is fitted again with them.

A model that predicts words gives the nonce word's probability in a test context itself: the probability of
the context with a nonce word in the slot, over its sum with every stored word there. Any other copy labels
those utterances and up to 30,000 words of the input. The nonce word's probability in a test context is Σ_c
p(word|c) p(c|context). The second factor comes by naive Bayes from how often the words of c stand next to
the context's left and right neighbours in that input. This link from categories to a preference is ours, so
do not compare the size of a preference between the two kinds of model.

The metrics are:

- `nonce_preference`, per category: (same − other) / (same + other), of the mean probability in the
  category's own test contexts and in the others'. It runs from −1 to 1. It is 0 for an untrained learner,
  and if the word gets no category or only one that no other word has.
- `nonce_preference`, no category: The mean over categories. With two categories, a model that takes every
  new word for a noun gets 0 here.
- `nonce_coverage`: The share of the nonce word's tokens that get a category.

**Report the gain over the controls**, which a run stores in the columns `scrambled` and `untrained`. The
link uses more of the input than a learner remembers, so a fixed labelling by the previous word also has a
preference; its gain is 0.

A nonce word that occurs in the input is left out, as is a test context whose neighbour does not occur in
the sample. With nothing left there is no score.

The stimuli come from the child's language pack. They are model-written after the design of those studies,
and are not their materials. `stimuli` selects another set: `english`, `french`, `spanish`, `german`, or the
path of a table like this, with `_` for the nonce word:

```text
role,category,text
word,,dax
familiarise,noun,the _ is here.
familiarise,verb,can you _ it?
test,noun,your _.
test,verb,we _.
```
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.languages import STIMULI_FILE, describe_missing_file, find_pack_file
from learnersim.core.learner import Learner
from learnersim.core.model import Model
from learnersim.core.stimuli import SLOT, get_slot_neighbors, read_stimuli
from learnersim.core.utterance import Utterance
from learnersim.core.utterance_batch import (
    UtteranceBatch,
    UtteranceSource,
    as_utterance_batch,
    concatenate_batches,
)
from learnersim.evaluate.metrics import Score, renumber_labels
from learnersim.evaluate.perplexity import REFERENCE_WORDS, subsample_utterances
from learnersim.evaluate.surprisal import compute_utterance_bits, count_vocabulary
from learnersim.kernels.contexts import gather_neighbors
from learnersim.plugins.factory import as_model

SMOOTHING = 1.0  # pseudo-tokens per category, distributed like the contexts of all tokens


def nonce_preference(
    model: Any, heard: UtteranceSource, stimuli: str | Path | None = None, repetitions: int = 3
) -> list[Score]:
    """Measure a model's preference for a nonce word in new contexts of its own category.

    Parameters
    ----------
    model : Model or learner object
        A trained model. It is not modified.
    heard : Corpus or list of utterances
        The input so far. A nonce word that occurs in it is excluded, as is a test context with a neighbor
        that does not.
    stimuli : str or Path, optional
        A built-in set such as "french", or a table. By default, the set for the language of `heard`.
    repetitions : int
        The number of exposures to each familiarization context.

    Returns
    -------
    list of Score
        Per category, `nonce_coverage` and `nonce_preference`: (same - other) / (same + other) of the word's
        probability in the test contexts, or 0 for a model that has learned nothing. Then their mean.

    Examples
    --------
    >>> import learnersim as ls
    >>> scores = nonce_preference(ls.model("hmm"), ls.synthetic(3_000))
    >>> [score.value for score in scores if score.metric == "nonce_preference"]
    [0.0, 0.0, 0.0]
    """
    model, utterances = as_model(model), as_utterance_batch(heard)
    design = read_stimuli(_find_default_stimuli(heard) if stimuli is None else stimuli)
    nonce_words = [word for word in design.words if word not in utterances.vocabulary]
    reference = subsample_utterances(utterances, REFERENCE_WORDS)
    vocabulary = {"", *reference.vocabulary}
    tests = [
        (category, context)
        for category, contexts in design.test.items()
        for context in contexts
        if vocabulary.issuperset(get_slot_neighbors(context))
    ]
    if not nonce_words or not tests or model.capabilities.isdisjoint({"categorize", "predict"}):
        return []
    is_untrained, scores = _is_untrained(model, reference), []
    for category, contexts in design.familiarise.items():
        is_same = np.array([name == category for name, _ in tests])
        if is_same.all() or not is_same.any():
            continue
        exposures = [_fill_slot(context, word, utterances) for context in contexts for word in nonce_words]
        combined = concatenate_batches([reference, as_utterance_batch(exposures)])
        familiarized = _familiarize_copy(model, as_utterance_batch(exposures * repetitions))
        labels = renumber_labels(familiarized.label(combined)) + 1
        nonce_labels = labels[
            np.isin(combined.token_indices, list(map(combined.vocabulary.index, nonce_words)))
        ]
        if "predict" in model.capabilities:
            lifts = np.array([_compute_slot_probability(familiarized, nonce_words, c) for _, c in tests])
        else:
            neighbors = [get_slot_neighbors(context) for _, context in tests]
            lifts = _compute_lifts(reference, labels[: len(reference.token_indices)], nonce_labels, neighbors)
        same, other = lifts[is_same].mean(), lifts[~is_same].mean()
        preference = 0.0 if is_untrained or not same + other else float((same - other) / (same + other))
        scores.append(Score("nonce_preference", category, preference))
        if "categorize" in model.capabilities:
            scores.append(Score("nonce_coverage", category, float(np.mean(nonce_labels > 0))))
    preferences = [score.value for score in scores if score.metric == "nonce_preference"]
    if len(preferences) == len(design.familiarise):
        scores.append(Score("nonce_preference", "", float(np.mean(preferences))))
    return scores


def _find_default_stimuli(heard: Any) -> Path:
    """Return the stimuli file for the language of the corpus `heard`; English if it states none."""
    language = heard.get_pack_source() if hasattr(heard, "get_pack_source") else ""
    if (path := find_pack_file(language, STIMULI_FILE)) is None:
        raise LearnersimError(
            f"The nonce probe has no stimuli: {describe_missing_file(language, STIMULI_FILE)}."
        )
    return path


def _is_untrained(model: Model[Any], reference: UtteranceBatch) -> bool:
    """Return whether `model` has no traces or, if it reports none, gives all of `reference` one label.

    Familiarization alone gives such a model categories, and the statistics of `reference`, which it has not
    learned, would turn those into a preference.
    """
    if isinstance(model, Learner) and "traces" in (diagnostics := model.get_diagnostics()):
        return diagnostics["traces"] == 0
    if "predict" in model.capabilities:
        return not model.list_stored_words()
    return len(np.unique(model.label(reference))) == 1


def _fill_slot(context: Utterance, word: str, utterances: UtteranceBatch) -> Utterance:
    age = float(utterances.ages[-1])
    words = tuple(word if token == SLOT else token for token in context)
    return replace(context, words=words, age_months=None if np.isnan(age) else age)


def _familiarize_copy(model: Any, exposures: UtteranceBatch) -> Model[Any]:
    """Return a copy that has also heard `exposures`. A batch model is refitted on its own training data."""
    if isinstance(model, Learner):
        return model.clone().hear_all(exposures)
    return model.clone().fit(concatenate_batches([model.utterances, exposures]))


def _compute_slot_probability(model: Model[Any], nonce_words: list[str], context: Utterance) -> float:
    """Return the probability that a nonce word, and no other stored word, fills the slot of `context`."""
    fillers = [*nonce_words, *sorted(model.list_stored_words().difference(nonce_words))]
    indices = {word: index for index, word in enumerate(dict.fromkeys([*fillers, *context]))}
    rows = np.tile([indices[word] for word in context], (len(fillers), 1))
    rows[:, context.words.index(SLOT)] = np.arange(len(fillers))
    zeros, lengths = np.zeros(len(fillers)), np.full(len(fillers), len(context))
    utterances = UtteranceBatch.from_arrays(
        list(indices), rows.ravel(), lengths, zeros, zeros, zeros * np.nan
    )
    bits = compute_utterance_bits(model, utterances, count_vocabulary(model))
    weights = np.exp2(bits.min() - bits)
    return float(weights[: len(nonce_words)].sum() / weights.sum())


def _compute_lifts(
    reference: UtteranceBatch, labels: Ints, nonce_labels: Ints, contexts: list[tuple[str, str]]
) -> Floats:
    """Return p(word | context) up to a constant: p(category | context) / p(category), over its categories.

    Label 0 is the uncategorized tokens. It has no weight, nor does a category with no other member.
    """
    class_count = int(max(labels.max(), nonce_labels.max())) + 1
    class_sizes = np.bincount(labels, minlength=class_count)
    word_indices = {form: index for index, form in enumerate(reference.vocabulary)} | {"": -1}
    tokens = reference.token_indices
    sides = gather_neighbors(reference, tokens, (-1, 1), outside=-1).T
    weights = np.bincount(nonce_labels, minlength=class_count) * (class_sizes > 0)
    weights[0] = 0
    lifts = []
    for context in contexts:
        likelihood = np.ones(class_count)
        for side, neighbor in zip(sides, context, strict=True):
            adjacency_rates = np.bincount(tokens, side == word_indices[neighbor]) / reference.counts
            counts = np.bincount(labels, adjacency_rates[tokens], class_count)
            if counts.any():
                likelihood *= (counts + SMOOTHING * counts.sum() / len(labels)) / (class_sizes + SMOOTHING)
        lifts.append((weights * likelihood).sum() / (class_sizes * likelihood).sum())
    return np.array(lifts)
