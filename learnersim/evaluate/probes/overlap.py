"""Yang's (2013) test of whether a speaker combines determiners and nouns freely.

It concerns the child's own speech, not a model. With `from learnersim.evaluate import probes`, run
`probes.determiner_overlap(ls.read(path, speakers="child"))`. It needs tagged English, and counts each noun
that directly follows *a*, *an* or *the*. The tags do not mark number, so a noun in *-s* (but not *-ss* or
*-us*) is left out as a plural. Mass nouns stay in, which lowers the observed overlap.

- `overlap_tokens`, `overlap_nouns`: S, the number of such phrases, and N, the number of different nouns.
  Overlap grows with S/N.
- `overlap_observed`: The share of the nouns that occur with both determiners.
- `overlap_expected`: The mean over ranks r of 1 + (1−p)^S − (1−bp)^S − (1−(1−b)p)^S, where p = 1 / (r H_N)
  and H_N is the harmonic number. b is the setting `bias`, 2/3 by default.
- `overlap_bias`: The measured share of each noun's favoured determiner.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Ints
from learnersim.core.specs import Score

if TYPE_CHECKING:
    from learnersim.corpus import Corpus

DEFAULT_BIAS = 2 / 3
INDEFINITE, DEFINITE = ("a", "an"), ("the",)


class Overlap(NamedTuple):
    overlap: float  # the fraction of nouns that occur with both articles
    bias: float  # the fraction of phrases that have their noun's more frequent article
    noun_count: int


def compute_expected_overlap(tokens: int, nouns: int, bias: float = DEFAULT_BIAS) -> float:
    """Return the overlap of a productive grammar in a sample of this size, if nouns follow Zipf's law."""
    probabilities = 1 / np.arange(1, nouns + 1)
    probabilities /= probabilities.sum()
    unseen, one_only, other_only = (
        (1 - fraction * probabilities) ** tokens for fraction in (1, bias, 1 - bias)
    )
    return float(np.mean(1 + unseen - one_only - other_only))


def determiner_overlap(corpus: Corpus, bias: float = DEFAULT_BIAS) -> list[Score]:
    """Return the fraction of nouns said with both "a" and "the", observed and expected.

    Parameters
    ----------
    corpus : Corpus
        The child's own tagged English utterances, as read with `speakers="child"`.
    bias : float
        The probability of a noun's favoured determiner.

    Returns
    -------
    list of Score
        Empty if no tagged noun follows a determiner.

    Examples
    --------
    >>> import learnersim as ls
    >>> [score.metric for score in determiner_overlap(ls.synthetic(1_000))][:2]
    ['overlap_observed', 'overlap_expected']
    """
    positions, is_definite = find_determiner_nouns(corpus)
    if not corpus.tagged or not len(positions):
        return []
    observed = measure_overlap(corpus.utterances.token_indices[positions], is_definite)
    values = {
        "overlap_observed": observed.overlap,
        "overlap_expected": compute_expected_overlap(len(positions), observed.noun_count, bias),
        "overlap_bias": observed.bias,
        "overlap_tokens": len(positions),
        "overlap_nouns": observed.noun_count,
    }
    return [Score(metric, "", float(value)) for metric, value in values.items()]


def find_determiner_nouns(corpus: Corpus) -> tuple[Ints, Array]:
    """Return the position of each singular noun after an article, and whether that is "the".

    In an untagged corpus, a word after an article counts as a noun if it ends its utterance.
    """
    utterances, forms = corpus.utterances, corpus.utterances.vocabulary
    tokens = utterances.token_indices
    if corpus.tagged:
        gold = corpus.gold("twelve")
        is_noun = np.isin(gold.codes, np.flatnonzero(np.array(gold.names) == "noun"))
    else:
        is_noun = np.isin(np.arange(len(tokens)), utterances.offsets - 1)
    # A plural cannot follow "a", and the tags do not mark number.
    is_noun &= np.array([not form.endswith("s") or form.endswith(("ss", "us")) for form in forms], bool)[
        tokens
    ]
    is_noun[utterances.offsets[:-1]] = False
    positions = np.flatnonzero(is_noun)
    previous_words = np.array(forms, object)[tokens[positions - 1]]
    has_article = np.isin(previous_words, INDEFINITE + DEFINITE)
    return positions[has_article], np.isin(previous_words[has_article], DEFINITE)


def measure_overlap(nouns: Ints, is_definite: Array) -> Overlap:
    """Return the statistics of one or more phrases, given each one's noun and article."""
    counts = np.array([np.bincount(nouns, weights) for weights in (is_definite, ~is_definite)])
    counts = counts[:, counts.any(axis=0)]
    return Overlap(counts.all(axis=0).mean(), counts.max(axis=0).sum() / len(nouns), counts.shape[1])
