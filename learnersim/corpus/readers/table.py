"""The token table, which has a row per word.

`corpus export` writes it, and reading it back gives the same speech, children, recordings, languages and
tags. It holds no trees or dependencies. Punctuation rows are dropped, and the last is the terminator.

| Column | Contents |
|---|---|
| `utterance` | required; unique across the table, with its rows together |
| `child`, `age_months`, `speaker`, `role`, `language` | optional |
| `terminator` | `.`, `?`, `!` or empty |
| `word` | required |
| `tag` | as in the transcript |
| `recording`, `tagset`, `is_target` | written only if they cannot be inferred from the other columns |
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import groupby
from math import nan

from learnersim.core.csv_reader import Table, parse_number
from learnersim.core.errors import InputError
from learnersim.core.files import decode_strictly
from learnersim.core.utterance import TERMINATORS, split_text
from learnersim.core.words import normalize_word
from learnersim.corpus.builder import CorpusBuilder
from learnersim.corpus.discovery import InputFile
from learnersim.corpus.language_codes import parse_language_list
from learnersim.corpus.readers.childes_db import REQUIRED_COLUMNS, read_childes_db
from learnersim.corpus.recording import Grouping, Recording, Speaker, infer_speaker
from learnersim.corpus.tags import TAGSETS, list_category_names

_RECORDING_COLUMNS = ["child", "age_months", "recording", "tagset", "language"]
_COLUMNS = ["utterance", *_RECORDING_COLUMNS, "speaker", "role", "is_target", "terminator", "word", "tag"]
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_normalize_word = lru_cache(maxsize=1 << 16)(normalize_word)


def read_table_file(source: InputFile, builder: CorpusBuilder) -> None:
    """Read a token table or a childes-db table, according to its header."""
    text = decode_strictly(source.path, source.load_bytes())
    head = text[:5000].lower().replace(" ", "_").replace("-", "_")
    if all(name in head for name in REQUIRED_COLUMNS):
        read_childes_db(source.path, Table(source.path, text, REQUIRED_COLUMNS), builder)
    else:
        _read_tokens(source, Table(source.path, text, ["utterance", "word"]), builder)


def _read_tokens(source: InputFile, table: Table, builder: CorpusBuilder) -> None:
    add_skipped = partial(builder.add_skipped, source.path)
    seen_keys: set[int] = set()
    plain_words: set[str] = set()  # neither empty nor punctuation
    metadata = None
    for utterance, group in groupby(table.iterate_rows(_COLUMNS, add_skipped), lambda row: row[1][0]):
        line_numbers, rows = zip(*group, strict=True)
        _, *metadata_columns, codes, roles, target_flags, terminators, words, tags = zip(*rows, strict=True)
        first_line = line_numbers[0]
        if not utterance:
            for line_number in line_numbers:
                add_skipped(line_number, "the row has no utterance number")
            continue
        # Some rows may leave a cell empty. Comparing with the first cell is faster than max for the others.
        if metadata != (metadata := [c[0] if c.count(c[0]) == len(c) else max(c) for c in metadata_columns]):
            builder.begin_recording(_create_recording(source, builder, first_line, *metadata))
        if len(names := set(metadata_columns[0])) > 1 and len(set(map(normalize_word, names - {""}))) > 1:
            raise InputError(source.path, f"utterance {utterance!r} has more than one child", first_line)
        if (key := hash((utterance, *metadata))) in seen_keys:
            cause = f"utterance {utterance!r} appears again; keep its rows together, and its number unique"
            raise InputError(source.path, cause, first_line)
        seen_keys.add(key)
        terminator = terminators[-1] or next(filter(None, reversed(terminators)), "")
        if terminator not in TERMINATORS:
            add_skipped(first_line, f"the terminator {terminator[:20]!r} is not one of . ? !")
            terminator = ""
        speaker = _create_speaker(codes[0], roles[0], target_flags[0])
        if speaker is None:
            raise InputError(
                source.path, f"is_target is {target_flags[0]!r}; expected true or false", first_line
            )
        if not plain_words.issuperset(words):
            plain_words.update(word for word in words if any(map(str.isalnum, word)))
        if not plain_words.issuperset(words):
            for line_number in (number for number, word in zip(line_numbers, words, strict=True) if not word):
                add_skipped(line_number, "the row has no word")
            if not any(words):
                continue
            words, tags, final_mark = _remove_punctuation(words, tags)
            terminator = terminator or final_mark
        builder.add_utterance(first_line, list(map(_normalize_word, words)), terminator, tags, speaker)


@lru_cache(maxsize=1024)
def _create_speaker(code: str, role: str, target_flag: str) -> Speaker | None:
    if not target_flag:
        return infer_speaker(code, role)
    return Speaker(code, role, _BOOLEANS[flag]) if (flag := target_flag.lower()) in _BOOLEANS else None


@lru_cache(maxsize=1 << 14)
def _is_punctuation(word: str, tag: str) -> bool:
    """A symbol with the UPOS tag of a word, such as `-` with SYM, is a word."""
    if any(map(str.isalnum, word)) or tag in list_category_names("upos"):
        return False
    return tag.upper() == "PUNCT" or bool(tag) and not tag[0].isalpha() or not split_text(word)[0]


def _remove_punctuation(
    words: Sequence[str], tags: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...], str]:
    """Return the words and tags without empty and punctuation rows, and the terminator that ends them."""
    tokens, terminator = [], ""
    for word, tag in zip(words, tags, strict=True):
        if word and not _is_punctuation(word, tag):
            tokens.append((word, tag))
            terminator = ""
        else:
            terminator = split_text(word)[1] or terminator
    return tuple(word for word, _ in tokens), tuple(tag for _, tag in tokens), terminator


def _create_recording(
    source: InputFile,
    builder: CorpusBuilder,
    line_number: int,
    child: str,
    age: str,
    label: str,
    tagset: str,
    language: str,
) -> Recording:
    if tagset not in ("", *TAGSETS):
        raise InputError(
            source.path, f"the tagset {tagset!r} is not one of {', '.join(TAGSETS)}", line_number
        )
    if not (code := parse_language_list(language)) and language.lower() not in ("", "na", "nan"):
        cause = f"the language {language[:20]!r} is not an ISO 639 code or name, so it is unknown"
        builder.add_skipped(source.path, line_number, cause)
    age_months = nan
    if age.lower() not in ("", "na", "nan"):
        try:
            if (value := parse_number(age)) < 0:
                raise ValueError(age)
            age_months = value
        except ValueError:
            cause = f"the age {age[:20]!r} is not a number of months, so it is unknown"
            builder.add_skipped(source.path, line_number, cause)
    grouping = Grouping.IDENTIFIER if child else source.default_grouping
    return Recording(
        source.path,
        grouping,
        unicodedata.normalize("NFC", child),
        age=age_months,
        label=label,
        tagset=tagset,
        language=code,
    )
