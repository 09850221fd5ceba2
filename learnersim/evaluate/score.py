"""`learnersim.score`: every metric of one trained model on one corpus."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from learnersim.core.errors import LearnersimError
from learnersim.core.specs import Score
from learnersim.core.utterance_batch import UtteranceSource
from learnersim.corpus import read_corpus
from learnersim.evaluate.context import EvaluationContext
from learnersim.evaluate.metric_specs import METRICS, compute_metrics, resolve_metric_specs
from learnersim.evaluate.results import is_applicable
from learnersim.evaluate.scoring import Scorer, select_tag_scheme
from learnersim.evaluate.surprisal import compute_word_perplexity, count_vocabulary
from learnersim.plugins.factory import as_model

PERPLEXITY_TEST_INTERVAL = 10


def score_model(
    model: Any,
    corpus: UtteranceSource,
    tags: str | Path | None = None,
    metrics: Iterable[Any] = (),
    vocabulary_size: int | None = None,
) -> pd.DataFrame:
    """Score a trained model on a corpus. The scores are held out only if the model has not heard it.

    Parameters
    ----------
    model : Model or a trained plugin object
    corpus : Corpus, DataFrame or list of utterances
        Without tags, it gets only the metrics that need none.
    tags : str or Path, optional
        The tag scheme. The one used is in the result's `attrs["tags"]`.
    metrics : list, optional
        Plugin metrics, as in a scenario.
    vocabulary_size : int, optional
        For `word_perplexity`, as in `compute_surprisal`; by default 50,000. A run uses the child's own.

    Returns
    -------
    DataFrame
        The columns metric, category ("" for all tokens) and value.

    Examples
    --------
    >>> import learnersim as ls
    >>> model = ls.model("commonest", categories=2).fit(["the dog", "the cat"])
    >>> score_model(model, ["the cow"])[["metric", "value"]]
                metric  value
    0         coverage    1.0
    1  categories_used    2.0
    """
    if isinstance(corpus, pd.DataFrame):
        corpus = read_corpus(corpus, speakers="all")
    model, scorer = as_model(model), Scorer(corpus)
    if not len(scorer.utterances):
        raise LearnersimError("The corpus to score on has no utterances.")
    context = EvaluationContext(model, scorer, tags)
    specs = resolve_metric_specs(metrics if isinstance(metrics, list | tuple) else [metrics])
    scores = compute_metrics(context, specs)
    if is_applicable(METRICS["perplexity"], context):
        is_test = (np.arange(len(scorer.utterances)) + 1) % PERPLEXITY_TEST_INTERVAL == 0
        scores += Scorer(scorer.utterances[is_test], scorer.utterances[~is_test]).compute_perplexity(model)
    if is_applicable(METRICS["word_perplexity"], context):
        size = count_vocabulary(model) if vocabulary_size is None else vocabulary_size
        scores.append(Score("word_perplexity", "", compute_word_perplexity(model, scorer.utterances, size)))
    table = pd.DataFrame(scores, columns=list(Score._fields))
    table.attrs["tags"] = select_tag_scheme(model, tags, scorer.default_tags) if scorer.tagged else ""
    return table
