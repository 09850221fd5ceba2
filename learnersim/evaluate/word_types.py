"""Hewitt et al.'s scoring by type: is each of the commonest words given the correct category name?"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from learnersim.core.errors import LearnersimError
from learnersim.corpus import Corpus
from learnersim.evaluate.metrics import compute_group_mode, divide_or_nan, map_tags_by_name
from learnersim.evaluate.scoring import get_tag_names, select_tag_scheme
from learnersim.plugins.factory import as_model


class TypeScores(NamedTuple):
    """Fractions of the scored words. Seed words count, and an uncategorised word is wrong."""

    any_tag: float  # the category is a tag that the word ever has, as in Kodner's (2018) program
    commonest_tag: float  # the category is the word's commonest tag
    one_label: float  # `any_tag` if every word were given the one best tag
    words: int  # those with a scored token


def score_types(model: Any, corpus: Corpus, tags: str | Path | None = None, top: int = 1_000) -> TypeScores:
    """Score the most frequent words of a corpus, each by its most frequent category.

    Parameters
    ----------
    model : Model
        Trained, with categories that are named like tags.
    corpus : Corpus
    tags : str or Path, optional
    top : int
        The number of words.

    Returns
    -------
    TypeScores

    Examples
    --------
    >>> import learnersim as ls
    >>> corpus = ls.synthetic(1_000)
    >>> score_types(ls.model("seeds-only").fit(corpus), corpus, top=3).words
    3
    """
    model = as_model(model)
    names = get_tag_names(model)
    if names is None:
        raise LearnersimError(
            f"Scoring by type needs categories named after tags, and {model.name} has none."
        )
    gold, words = (
        corpus.gold(select_tag_scheme(model, tags, corpus.default_scheme)),
        corpus.utterances.token_indices,
    )
    scored = (gold.codes >= 0) & (words < top)
    if not scored.any():
        raise LearnersimError("Scoring by type needs tagged words.")
    types, modal_tags = compute_group_mode(words[scored], gold.codes[scored])
    labels = compute_group_mode(words, model.label(corpus) + 1)[1][types] - 1
    predicted = map_tags_by_name(labels, names, gold.names)
    has_tag = np.zeros((types.max() + 1, len(gold.names) + 1), bool)  # the last column is for no tag
    has_tag[words[scored], gold.codes[scored]] = True
    correct_counts = (
        has_tag[types, predicted].sum(),
        (predicted == modal_tags).sum(),
        has_tag.sum(axis=0).max(),
    )
    any_tag, commonest_tag, one_label = (divide_or_nan(count, len(types)) for count in correct_counts)
    return TypeScores(any_tag, commonest_tag, one_label, len(types))
