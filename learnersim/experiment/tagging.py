"""Train a model on a corpus, and label that corpus with its final state.

`learnersim tag` trains on the whole corpus as one stream, and labels it with the final state. Nothing is
held out. A model with default seed words is trained once per language, and leaves a language without any
uncategorised. The table has a row per word, in the order of `learnersim corpus export`.

`tag`, `parse` and `corpus export` replace an existing `--out` file. They refuse one that is an input, that
would be read as part of the corpus next time, or that ends in `.cha`, `.conllu` or `.zip`.

The columns are:

- `utterance`: Its number, from 0.
- `word`.
- `gold`: The tag in the scheme that the command prints, or that `--tags` names. Empty if unscored.
- `category`: A number; or a name, such as `noun` from a seed file or the frame `you _ it`. Empty if
  uncategorised.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Ints
from learnersim.core.errors import LearnersimError
from learnersim.core.index_encoder import IndexEncoder
from learnersim.core.params import Params
from learnersim.core.registry import ModelSpec
from learnersim.core.seed_words import MissingSeedWordsError, localize_params
from learnersim.corpus import Corpus, Gold
from learnersim.evaluate.scoring import select_tag_scheme
from learnersim.experiment.checks import check_absent_seed_words
from learnersim.experiment.notes import Note, format_notes
from learnersim.simulation.held_out import select_scheme


class TaggingResult(NamedTuple):
    columns: dict[str, tuple[Sequence[Any], Ints]]  # distinct values, and a code per token or -1
    scheme: str  # of the gold column; "" for an untagged corpus
    notes: list[str]


def tag_corpus(corpus: Corpus, spec: ModelSpec, params: Params, tags: str | None = None) -> TaggingResult:
    """Train on the corpus as one stream, or on one per language if `params` has default seed words."""
    if "categorize" not in spec.capabilities:
        raise LearnersimError(f"{spec.name} has no categories, so it cannot tag words.")
    if tags:
        corpus[:1].gold(tags)  # validates the scheme before the training starts
    utterances, scheme = corpus.utterances, select_scheme(tags, corpus)
    groups, notes = _group_by_params(corpus, params, spec.name)
    categories, category_names = np.full(len(utterances.token_indices), -1), IndexEncoder()
    for group_params, mask in groups:
        part = utterances if mask.all() else utterances[mask]
        # Rebuilt from their values, so that the seed words count as stated and `fit` keeps them.
        model = spec.build_model(spec.validate_params(**dict(group_params))).fit(part)
        labels = model.label(part)
        codes = [category_names[name] for name in model.category_names or range(labels.max() + 1)]
        categories[np.repeat(mask, utterances.lengths)] = np.array([*codes, -1])[labels]
        scheme = select_tag_scheme(model, scheme)
        seed_words = getattr(group_params, "seed_words", None) or {}
        name = corpus.name if mask.all() else corpus[mask].language
        notes += check_absent_seed_words(spec.name, seed_words, part, name)
    gold = (
        corpus.gold(scheme or corpus.default_scheme)
        if corpus.tagged
        else Gold(np.full_like(categories, -1), ())
    )
    columns: dict[str, tuple[Sequence[Any], Ints]] = {
        "utterance": (range(len(utterances)), np.repeat(np.arange(len(utterances)), utterances.lengths)),
        "word": (utterances.vocabulary, utterances.token_indices),
        "gold": (gold.names, gold.codes),
        "category": (list(category_names), categories),
    }
    return TaggingResult(columns, str(scheme) * corpus.tagged, format_notes(notes))


def _group_by_params(
    corpus: Corpus, params: Params, name: str
) -> tuple[list[tuple[Params, Array]], list[Note]]:
    """Return each distinct localization of `params` with its mask of utterances, and the skip reasons."""
    groups: list[tuple[Params, Array]] = []
    errors = []
    for code in dict.fromkeys(corpus.languages.tolist()):
        try:
            localized = localize_params(params, corpus.get_pack_source(code), name)
        except MissingSeedWordsError as error:
            errors.append(error)
            continue
        mask = corpus.languages == code
        equal_masks = [other_mask for other, other_mask in groups if other is localized or other == localized]
        if equal_masks:
            equal_masks[0] |= mask
        else:
            groups.append((localized, mask))
    if not groups:
        raise errors[0]
    return groups, [Note(f"Some children have no categories: {error}") for error in errors]
