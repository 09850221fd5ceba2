"""Seed-word tables, and the default table of a model in each language."""

from pathlib import Path

from pydantic import BaseModel

from learnersim.core.csv_reader import read_table
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.languages import (
    ENGLISH,
    PACKS_DIRECTORY,
    UNDETERMINED,
    Language,
    describe_missing_file,
    find_pack_file,
    infer_language,
    migrate_data_path,
)
from learnersim.core.utterance_batch import UtteranceBatch, UtteranceSource
from learnersim.core.words import normalize_word


class MissingSeedWordsError(LearnersimError):
    """A model's `seed_words` is not set, and the language has no default."""


def read_seed_words(path: str | Path) -> dict[str, str]:
    """Read a table with the columns word and category into a mapping from normalized word to category."""
    seed_words: dict[str, str] = {}
    for line_number, (word, category) in read_table(migrate_data_path(path), ["word", "category"]):
        if not word or not category:
            raise InputError(path, "a seed word needs both a word and a category", line_number)
        if (previous := seed_words.setdefault(normalize_word(word), category)) != category:
            raise InputError(path, f"{word!r} is already listed as {previous!r}", line_number)
    if not seed_words:
        raise InputError(path, "the table has no seed words; expected at least 1 row")
    return seed_words


def _get_default_path(params: BaseModel) -> Path | None:
    """Return the English pack file that `params.seed_words` defaults to; None if it is set explicitly."""
    field = type(params).model_fields.get("seed_words")
    if field is None or "seed_words" in params.model_fields_set:
        return None
    is_pack_file = isinstance(field.default, Path) and field.default.parent == PACKS_DIRECTORY / ENGLISH
    return field.default if is_pack_file else None


def localize_params[P: BaseModel](params: P, language: Language, model_name: str) -> P:
    """Return `params` with the default seed words of `language`.

    Parameters
    ----------
    params : Params
        Returned unchanged if the model takes no seed words, or if `seed_words` was set explicitly.
    language : str or Path
        An ISO 639-3 code or a pack directory.
    model_name : str
        For the error message.

    Raises
    ------
    MissingSeedWordsError
        If `language` has no pack, or its pack lacks the model's seed-word file.
    """
    if (default_path := _get_default_path(params)) is None:
        return params
    if (path := find_pack_file(language, default_path.name)) is None:
        reason = describe_missing_file(language, default_path.name)
        raise MissingSeedWordsError(f"{model_name} has no seed words: {reason}, or set seed_words.")
    # `seed_words` stays out of the fields set, so that the result can be localized again.
    values = dict(params) | {"seed_words": read_seed_words(path)}
    return params.model_construct(params.model_fields_set, **values)


def get_stated_language(corpus: UtteranceSource) -> Language:
    """Return the language of a Corpus, or "" for other sources of utterances."""
    return corpus.get_pack_source() if hasattr(corpus, "get_pack_source") else ""


def localize_params_for_speech[P: BaseModel](
    params: P, corpus: UtteranceSource, utterances: UtteranceBatch, model_name: str
) -> P:
    """As `localize_params`, for the language of `corpus`; if unstated, it is inferred from `utterances`.

    The current seed words stay if there are too few utterances to tell, or if neither they nor the
    utterances are English.
    """
    if (default_path := _get_default_path(params)) is None:
        return params
    if not (language := get_stated_language(corpus)):
        language = infer_language(utterances.vocabulary, utterances.counts)
        if not language or (
            language == UNDETERMINED and dict(params)["seed_words"] != read_seed_words(default_path)
        ):
            return params
    return localize_params(params, language, model_name)
