"""Analogues of the experiments that children take part in. None changes the model that it tests."""

from typing import Any

from learnersim.core.utterance_batch import UtteranceSource, as_utterance_batch
from learnersim.evaluate.perplexity import Perplexity
from learnersim.evaluate.probes.emergence import FINDINGS, SAMPLE_CAVEAT, emergence
from learnersim.evaluate.probes.nonce import nonce_preference
from learnersim.evaluate.probes.overlap import determiner_overlap
from learnersim.evaluate.probes.word_ages import age_correlation, word_ages
from learnersim.plugins.factory import as_model

__all__ = [
    "FINDINGS",
    "SAMPLE_CAVEAT",
    "age_correlation",
    "determiner_overlap",
    "emergence",
    "nonce_preference",
    "perplexity",
    "word_ages",
]


def perplexity(model: Any, test: UtteranceSource, reference: UtteranceSource) -> float:
    """Compute the perplexity of `test` under a class-bigram model of the model's categories.

    Parameters
    ----------
    model : Model or a trained plugin object
    test, reference : Corpus or list of utterances
        The class-bigram model is estimated from the model's labels of `reference`.

    Returns
    -------
    float

    Examples
    --------
    >>> import learnersim as ls
    >>> utterances = ["the dog", "the cat"] * 50
    >>> round(perplexity(ls.model("commonest").fit(utterances), ["the cat"], utterances), 1)
    1.3
    """
    measure = Perplexity(as_utterance_batch(reference), as_utterance_batch(test))
    return measure.compute_from_labels(as_model(model).label(measure.reference))
