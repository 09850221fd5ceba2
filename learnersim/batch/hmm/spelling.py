"""Spelling features, and a model of category given suffix."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from learnersim.core.arrays import Floats

MAX_NGRAM_LENGTH = 3  # letters in a feature


def _extract_shape_features(form: str) -> list[str]:
    """Return a bias feature, and digit and hyphen features. A space keeps them apart from n-grams."""
    return ["a word"] + ["a digit"] * any(map(str.isdigit, form)) + ["a hyphen"] * ("-" in form)


def list_suffixes(form: str) -> list[str]:
    return [form[-length:] for length in range(1, min(MAX_NGRAM_LENGTH, len(form)) + 1)]


def extract_suffix_features(form: str) -> list[str]:
    return _extract_shape_features(form) + list_suffixes(form)


def extract_letter_features(form: str) -> list[str]:
    """Return the shape features and letter n-grams of `form`, with its edges marked as letters."""
    text = f"<{form}>"
    ngrams = (
        text[start : start + length]
        for length in range(1, MAX_NGRAM_LENGTH + 1)
        for start in range(len(text) - length + 1)
    )
    return _extract_shape_features(form) + [ngram for ngram in ngrams if ngram not in ("<", ">")]


def fit_vectorizer(features: Callable[[str], list[str]], forms: Sequence[str]) -> CountVectorizer:
    """Return a binary vectorizer over the `features` that occur in `forms`."""
    return CountVectorizer(analyzer=features, binary=True, dtype=np.float64).fit(forms)


class SuffixModel:
    """Predicts a word's distribution from its suffixes; each longer suffix refines the shorter one."""

    def __init__(self, forms: Sequence[str], distributions: Floats) -> None:
        self._prior = distributions.mean(0)
        self._sums: dict[str, Floats] = {}
        for form, row in zip(forms, distributions, strict=True):
            for suffix in list_suffixes(form):
                self._sums[suffix] = self._sums.get(suffix, 0) + row

    def predict_distributions(self, forms: Sequence[str]) -> Floats:
        predictions = np.tile(self._prior, (len(forms), 1))
        for form, prediction in zip(forms, predictions, strict=True):
            for suffix in list_suffixes(form):
                prediction += self._sums.get(suffix, 0)
                prediction /= prediction.sum()
        return predictions
