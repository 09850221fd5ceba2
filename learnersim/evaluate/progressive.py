"""Progressive validation: each utterance is scored, and only then learned from.

`validate_progressively` returns a row per window and metric: `progressive_word_perplexity`,
`progressive_coverage` and, with tags, `progressive_many_to_one`, `progressive_v_measure` and
`progressive_accuracy`. The scenario key `progressive = true` puts the same metrics in the trajectory, for
the utterances since the previous checkpoint. To score only every tenth utterance, set `progressive = {
interval = 10 }`. Short windows inflate many-to-one accuracy and V-measure, and the controls show by how
much.
"""

from collections.abc import Set
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from learnersim.core.arrays import Floats, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.learner import Learner
from learnersim.core.model import Model
from learnersim.core.specs import Score
from learnersim.core.utterance_batch import UtteranceSource
from learnersim.corpus import Corpus, read_corpus
from learnersim.evaluate.metrics import compute_label_scores
from learnersim.evaluate.prediction_specs import PROGRESSIVE_LABEL_METRICS
from learnersim.evaluate.scoring import Scorer, select_tag_scheme
from learnersim.evaluate.surprisal import count_vocabulary
from learnersim.plugins.factory import as_model


class ProgressiveScores:
    """Collects a model's predictions for the utterances of `scorer`, one window at a time."""

    def __init__(self, scorer: Scorer, vocabulary: Set[str]) -> None:
        self._scorer, self._vocabulary = scorer, vocabulary
        self._category_numbers: dict[str, int] = {}  # a plugin may renumber its names as it learns
        self._indices: list[int] = []
        self._labels: list[Ints] = []
        self._bits: list[Floats] = []

    def score_utterance(self, model: Model[Any], index: int) -> None:
        """Record the predictions for utterance `index`, which the model must not have heard yet."""
        utterance, numbers = self._scorer.utterances[index : index + 1], self._category_numbers
        self._indices.append(index)
        if "categorize" in model.capabilities:
            labels = model.label(utterance)
            if (names := model.category_names) is not None:
                labels = np.array([*(numbers.setdefault(name, len(numbers)) for name in names), -1])[labels]
            self._labels.append(labels)
        if "predict" in model.capabilities:
            self._bits.append(model.compute_surprisal(utterance, count_vocabulary(model, self._vocabulary)))

    def close_window(self, model: Model[Any], tags: str) -> list[Score]:
        """Return the scores of the utterances since the previous call."""
        scores = []
        if self._labels:
            utterances, (gold, tag_names) = self._scorer.utterances, self._scorer.load_gold(tags)
            positions = utterances.find_token_positions(self._indices)
            names = list(self._category_numbers) if model.named else None
            words, labels = utterances.token_indices[positions], np.concatenate(self._labels)
            scores = compute_label_scores(labels, words, gold[positions], tag_names, names)
            scores = [score for score in scores if score.metric in PROGRESSIVE_LABEL_METRICS]
        if self._bits:
            scores.append(Score("word_perplexity", "", float(np.exp2(np.concatenate(self._bits).mean()))))
        self._indices, self._labels, self._bits = [], [], []
        return [score._replace(metric=f"progressive_{score.metric}") for score in scores]


def validate_progressively(
    learner: Any,
    corpus: UtteranceSource,
    window: int = 1_000,
    interval: int = 1,
    tags: str | Path | None = None,
) -> pd.DataFrame:
    """Score each utterance's categories and surprisal, then train the learner on it.

    Parameters
    ----------
    learner : Learner or a plugin object
        It keeps what it has learned before, and ends up trained on all of `corpus`.
    corpus : Corpus, DataFrame or list of utterances
        Its word types and the end marker are the `vocabulary_size`.
    window : int
        The number of utterances behind each row.
    interval : int
        Score only every utterance with an index that is a multiple of this. The learner still hears all.
    tags : str or Path, optional
        The tag scheme, as in `learnersim.score`.

    Returns
    -------
    DataFrame
        The columns utterances and tokens (heard by the end of the window), metric and value.

    Examples
    --------
    >>> import learnersim as ls
    >>> table = validate_progressively(ls.model("hmm"), ["the dog"] * 20, window=10)
    >>> table.query("metric == 'progressive_word_perplexity'")["value"].round().tolist()
    [1.0, 1.0]
    """
    model = as_model(learner)
    if not isinstance(model, Learner):
        raise LearnersimError(f"Progressive validation needs an online learner, and {model.name} is not one.")
    if not 1 <= interval <= window:
        raise LearnersimError(f"interval={interval}, window={window}; expected 1 <= interval <= window.")
    if isinstance(corpus, pd.DataFrame):
        corpus = read_corpus(corpus, speakers="all")
    scorer = Scorer(corpus)
    utterances, rows = scorer.utterances, []
    if isinstance(corpus, Corpus):
        model.hear_all(corpus[:0])  # selects the seed words of its language
    scores = ProgressiveScores(scorer, set(utterances.vocabulary))
    for start in range(0, len(utterances), window):
        stop, heard_count = min(start + window, len(utterances)), start
        for index in range(start + -start % interval, stop, interval):
            scores.score_utterance(model.hear_all(utterances[heard_count:index]), index)
            heard_count = index
        model.hear_all(utterances[heard_count:stop])
        results = scores.close_window(model, select_tag_scheme(model, tags, scorer.default_tags))
        rows += [(stop, int(utterances.offsets[stop]), score.metric, score.value) for score in results]
    return pd.DataFrame(rows, columns=["utterances", "tokens", "metric", "value"])
