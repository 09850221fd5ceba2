"""The linking hypothesis: from a model's answers to its preference for the targets, in bits per item.

People's ratings and looking times are assumed to follow the cost of an item. The effect is the mean cost of
the foils minus that of the targets, in bits per item, so it is positive if the learner prefers the targets.
Whether infants show that by a familiarity or a novelty preference is not modelled.

- Predicts words. Measure: `surprisal`. The cost of an item: The total surprisal of its words and its end.
- Only categorises. Measure: `labels`. The cost of an item: The sum of −log₂ p(label | previous label)
  p(word | label), with the learner's labels for the item.
- Does neither, or labels no word. The cost of an item: It cannot do the task.

For `labels`, the learner labels the sentences of the experiment after it has heard them, and both
probabilities are counted from those labels, adding 0.5 to each count. Uncategorised tokens share one label.
Since the measure has counts of its own, labels that depend on context can give an effect without learning.
The controls get the same counting on the same sentences, so such an effect is no match. Sizes cannot be
compared between the two measures.
"""

from typing import Any

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.learner import Learner
from learnersim.core.model import Model
from learnersim.core.utterance_batch import UtteranceBatch, concatenate_batches
from learnersim.evaluate.surprisal import compute_utterance_bits, count_vocabulary
from learnersim.laboratory.stimuli import Stimuli

SURPRISAL, LABELS = "surprisal", "labels"
SMOOTHING = 0.5


def select_measure(model: Model[Any]) -> str:
    """Return SURPRISAL or LABELS, or "" for a model that neither predicts nor categorizes."""
    if "predict" in model.capabilities:
        return SURPRISAL
    return LABELS if "categorize" in model.capabilities else ""


def measure_participant(model: Model[Any], stimuli: Stimuli) -> dict[str, Any]:
    """Return the effect of `model` after familiarization, and its controls'. `model` is not modified."""
    baseline = _train_copy(model, stimuli.background) if len(stimuli.background) else model
    trained = _train_copy(baseline, stimuli.familiarization)
    effect, has_response = _measure_preference(trained, stimuli)
    return {
        "effect": effect,
        "scrambled": _measure_preference(_train_copy(baseline, stimuli.scrambled), stimuli)[0],
        "untrained": _measure_preference(baseline, stimuli)[0] if _is_queryable(baseline) else np.nan,
        "has_response": has_response,
    }


def _get_training_data(model: Model[Any]) -> list[UtteranceBatch]:
    """Return a batch model's training data; none before its first fit."""
    try:
        return [getattr(model, "utterances")]  # noqa: B009
    except AttributeError, LearnersimError:
        return []


def _is_queryable(model: Model[Any]) -> bool:
    return isinstance(model, Learner) or bool(_get_training_data(model))


def _train_copy(model: Model[Any], utterances: UtteranceBatch) -> Model[Any]:
    if isinstance(model, Learner):
        return model.clone().hear_all(utterances)
    return model.clone().fit(concatenate_batches([*_get_training_data(model), utterances]))


def _measure_preference(model: Model[Any], stimuli: Stimuli) -> tuple[float, bool]:
    """Return the foils' mean cost minus the targets', and whether the model responded to any word."""
    items = stimuli.test_items
    if select_measure(model) == SURPRISAL:
        costs, has_response = compute_utterance_bits(model, items, count_vocabulary(model)), True
    else:
        utterances = concatenate_batches([stimuli.background, stimuli.familiarization, items])
        labels = model.label(utterances)
        costs, has_response = compute_label_costs(utterances, labels, len(items)), bool((labels >= 0).any())
    return float(costs[stimuli.target_count :].mean() - costs[: stimuli.target_count].mean()), has_response


def compute_label_costs(utterances: UtteranceBatch, labels: Ints, test_count: int) -> Floats:
    """Return the bits of each of the last `test_count` utterances, given their `labels`.

    A word costs -log2 p(label | previous label) p(word | label), counted in the other utterances. The
    uncategorized tokens share one label. Only adjacent labels are counted, so that a non-adjacent
    dependency can affect the result only through the model's labels.
    """
    classes = np.unique(labels, return_inverse=True)[1]
    boundary, split = int(classes.max()) + 1, int(utterances.offsets[-test_count - 1])
    sequence = np.insert(classes, utterances.offsets, boundary)
    transition_split = split + len(utterances) - test_count
    transitions = _compute_conditional_costs(sequence[:-1], sequence[1:], transition_split)
    emissions = _compute_conditional_costs(classes, utterances.token_indices, split)
    starts = utterances.offsets[-test_count - 1 : -1] - split
    return np.add.reduceat(transitions, starts + np.arange(test_count)) + np.add.reduceat(emissions, starts)


def _compute_conditional_costs(contexts: Ints, outcomes: Ints, split: int) -> Floats:
    """Return -log2 p(outcome | context) from index `split` on, with smoothed counts of the rest."""
    outcome_count = int(outcomes.max()) + 1
    pairs = np.unique(contexts * outcome_count + outcomes, return_inverse=True)[1]
    pair_counts, context_counts = (
        np.bincount(keys[:split], minlength=keys.max() + 1)[keys[split:]] for keys in (pairs, contexts)
    )
    return np.log2(context_counts + SMOOTHING * outcome_count) - np.log2(pair_counts + SMOOTHING)
