"""Readers for tag dictionaries and tagged corpora."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from learnersim.batch.hmm.base import check_size, count_emissions
from learnersim.core.arrays import Floats, Ints
from learnersim.core.csv_reader import parse_number, read_table
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.files import read_text
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import normalize_word
from learnersim.corpus import read_corpus
from learnersim.kernels.arrays import normalize_counts


class TaggedCorpus(NamedTuple):
    utterances: UtteranceBatch
    labels: Ints  # per token: an index into names, or -1
    names: Sequence[str]

    @classmethod
    def read_file(cls, path: Path, tags: str, utterances: int | None = None) -> TaggedCorpus:
        corpus = read_corpus(path)[:utterances]
        gold = corpus.gold(tags) if corpus.tagged else None
        if gold is None or not (gold.codes >= 0).any():
            raise InputError(path, f"the corpus has no tags of the scheme {tags!r}")
        return cls(corpus.utterances, gold.codes, gold.names)

    def map_categories(self, names: Sequence[str], path: object) -> TaggedCorpus:
        """Re-index the labels by `names`; a tag that is not in `names` becomes -1."""
        indices = np.array([names.index(name) if name in names else -1 for name in self.names] + [-1])
        if (indices[self.labels] < 0).all():
            raise InputError(path, f"none of its tags is among the categories {', '.join(names)}; set tags")
        return TaggedCorpus(self.utterances, indices[self.labels], names)

    def build_dictionary(self) -> Dictionary:
        counts = count_emissions(self.utterances, self.labels, len(self.names))[0]
        return Dictionary(self.utterances.vocabulary, self.names, counts)


class Dictionary:
    """Counts of each (word, category) pair. Without `has_counts`, they only mark the allowed pairs."""

    def __init__(
        self, forms: Sequence[str], names: Sequence[str], counts: Floats, has_counts: bool = True
    ) -> None:
        entries = np.flatnonzero(counts.any(1))
        self.forms = [forms[row] for row in entries.tolist()]
        self.names, self.counts, self.has_counts = list(names), counts[entries], has_counts
        self._rows = {form: row for row, form in enumerate(self.forms)}

    def look_up(self, forms: Sequence[str]) -> Floats:
        """Return the category counts of each of `forms`; zeros for an unlisted word."""
        rows = np.array([self._rows.get(form, -1) for form in forms], np.int64)
        return self.counts[rows] * (rows >= 0)[:, None]

    def filter_entries(self, min_count: int, min_share: float) -> Dictionary:
        """Drop words below `min_count` and categories below `min_share`, except each word's most frequent."""
        if min_count > 1 or min_share:
            self.require_counts("min_count and min_share")
        fractions = normalize_counts(self.counts)
        mask = fractions >= np.minimum(min_share, fractions.max(1, keepdims=True))
        if min_count > 1:
            mask &= self.counts.sum(1, keepdims=True) >= min_count
        if not mask.any():
            raise LearnersimError(f"No word of the dictionary occurs {min_count} times. Lower min_count.")
        return Dictionary(self.forms, self.names, self.counts * mask, self.has_counts)

    def require_counts(self, option: str) -> None:
        if not self.has_counts:
            raise LearnersimError(
                f"For {option}, the dictionary must have a count column or be a tagged corpus."
            )


def require_path(path: Path | None, model: str, parameter: str, description: str) -> Path:
    if path is None:
        raise LearnersimError(f"{model} needs {description}. Set its parameter {parameter} to that file.")
    return path


def read_dictionary(path: Path | None, tags: str, model: str) -> Dictionary:
    path = require_path(
        path, model, "dictionary", "a table with the columns word and category, or a tagged corpus"
    )
    if path.suffix.lower() not in (".csv", ".tsv") or _is_transcript(path):
        return TaggedCorpus.read_file(path, tags).build_dictionary()
    entries: dict[tuple[str, str], float] = defaultdict(float)
    rows = list(read_table(path, ["word", "category"], ["count"]))
    has_counts = any(count for _, (_, _, count) in rows)
    for line, (word, category, count) in rows:
        if not word or not category:
            raise InputError(path, "an entry needs both a word and a category", line)
        entries[normalize_word(word), category] += _parse_count(count, path, line) if has_counts else 1
    if not entries:
        raise InputError(path, "the table lists no words")
    forms, words = np.unique([word for word, _ in entries], return_inverse=True)
    names, categories = np.unique([category for _, category in entries], return_inverse=True)
    check_size(model, (len(forms), len(names)), (len(names), len(names)))
    counts = np.zeros((len(forms), len(names)))
    counts[words, categories] = list(entries.values())
    return Dictionary(forms.tolist(), names.tolist(), counts, has_counts)


def _is_transcript(path: Path) -> bool:
    header = read_text(path).partition("\n")[0].lower()
    return "category" not in header and ("utterance" in header or "gloss" in header)


def _parse_count(text: str, path: Path, line: int) -> float:
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        reason = f"{text!r} may be thousands or decimals; save counts without a thousands separator"
        raise InputError(path, reason, line)
    try:
        if parse_number(text) > 0:
            return parse_number(text)
    except ValueError:
        pass
    raise InputError(path, f"a count must be a positive number, not {text!r}", line)
