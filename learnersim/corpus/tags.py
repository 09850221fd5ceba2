"""Maps from a transcript's tags to the categories that are scored.

A word without a tag, or whose tag has no category, is heard but not scored. learnersim/data/tags has maps
for the older `%mor`, UPOS (CoNLL-U and current `%mor`), Penn tags, a Turkish `%mor`, and the twelve names
themselves. Each recording uses the map that recognizes most of its tags, so `part` is a participle in the
older `%mor` and a particle in the current one. Language packs add the rules that depend on the word, such
as wh-words and negation.

The keys of a language pack's `tags/TAGSET.toml` are tried in this order, then again without the tag's last
`:part`:

| Key | Matches |
|---|---|
| `word/*` | the word, whatever its tag |
| `word/tag` | the word with that tag, also with a clitic after an apostrophe |
| `wh-/tag` | any of the pack's wh-words with that tag |
| `tag` | every word with that tag |

`unscored`, as a category or a corrected tag, leaves the tokens out of scoring. Corrections apply first,
under `twelve`, `mintz`, `seven` and `upos`. The `raw` scheme, your own scheme table and exported tables
keep the transcript's tags.

The older French and Spanish `%mor` taggers read some frequent forms as rare homographs. The packs correct
those words and align the categories with English:

- French. Corrected words (examples): *tu* and *lui* (tagged as participles), *mets* and *oui* (nouns),
  *que* and *mais* (adverbs). Categories: The copula is an auxiliary. *Faire*, *aller* and *vouloir*
  (`v:mdl`) are verbs.
- Spanish. Corrected words (examples): *que* (a preposition), *o* (a verb), *ha* (an interjection), *llama*
  (a noun), *niña* (a vocative). Categories: *Ser*, *estar* and *haber* are auxiliaries. `inf` is a verb,
  and *no* is negation.
"""

import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from learnersim.core.arrays import Array, Ints
from learnersim.core.csv_reader import read_table
from learnersim.core.errors import InputError, create_unknown_name_error
from learnersim.core.files import DATA, read_text
from learnersim.core.languages import Language, find_pack_file
from learnersim.core.sentence_types import is_wh_word, load_wh_words
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import normalize_word

SCHEMES = ("twelve", "seven", "mintz", "upos", "raw")
TAGSETS = ("mor", "ud", "penn", "turkish-mor", "names")  # each has its maps in data/tags/
UNKNOWN_TAGSET = len(TAGSETS)
PREFIX, SUFFIX = "affix:prefix", "affix:suffix"
UNSCORED = "unscored"  # the category of a tag that is excluded on purpose
_PACK_TABLES = ("corrections", "twelve", "seven", "upos")
_MINTZ_MERGES = {"pronoun": "noun", "auxiliary": "verb"}

#: (tagset index, tag, word) -> category; None if the tag is not mapped.
type Categorizer = Callable[[int, str, str], str | None]


class Gold(NamedTuple):
    """The gold category of each token.

    Parameters
    ----------
    codes : ndarray of int32
        Per token: an index into `names`, or -1 for a token that is not scored.
    names : tuple of str
        The categories of the scheme.
    """

    codes: Ints
    names: tuple[str, ...]


@cache
def _load_base_tables(tagset: str) -> dict[str, dict[str, str]]:
    """Return scheme -> category -> space-separated keys, for every language."""
    return tomllib.loads(read_text(DATA / "tags" / f"{tagset}.toml"))


def _read_pack_tables(tagset: str, language: Language) -> dict[str, dict[str, str]]:
    """Read and validate a language pack's map for `tagset`: scheme tables, and a table of corrections."""
    if (path := find_pack_file(language, f"tags/{tagset}.toml")) is None:
        return {}
    try:
        tables = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(path, f"invalid TOML: {error}") from error
    for name, table in tables.items():
        if name not in _PACK_TABLES or not isinstance(table, dict):
            raise InputError(path, f"unexpected key {name!r}; expected the tables {', '.join(_PACK_TABLES)}")
        for target, keys in table.items():
            if not isinstance(keys, str):
                raise InputError(path, f"{name}.{target} must be one string of space-separated keys")
            if target == UNSCORED:
                continue
            if name == "corrections":
                if _look_up_key(load_tag_map(tagset, "twelve"), target.lower()) is None:
                    raise InputError(path, f"corrections: {target!r} is not a tag of the tagset {tagset!r}")
            elif target not in (categories := list_category_names(name)):
                raise InputError(path, str(create_unknown_name_error("category", target, categories)))
    return tables


def _invert_table(table: Mapping[str, str]) -> dict[str, str]:
    return {key: category for category, keys in table.items() for key in normalize_word(keys).split()}


def load_tag_map(tagset: str, scheme: str, language: Language | None = None) -> dict[str, str]:
    """Return key -> category for `tagset`. Entries of the pack of `language` override the base entries."""
    if scheme == "mintz":
        tag_map = load_tag_map(tagset, "twelve", language)
        return {key: _MINTZ_MERGES.get(category, category) for key, category in tag_map.items()}
    tag_map = _invert_table(_load_base_tables(tagset)[scheme])
    if language is not None:
        tag_map |= _invert_table(_read_pack_tables(tagset, language).get(scheme, {}))
    return tag_map


def create_tag_corrector(language: Language) -> Callable[[int, str, str], str]:
    """Return the function (tagset index, tag, word) -> lower-case tag after the pack's corrections."""
    corrections = [
        _invert_table(_read_pack_tables(name, language).get("corrections", {})) for name in TAGSETS
    ]
    corrections.append({})  # UNKNOWN_TAGSET
    wh_words = load_wh_words(language)

    def correct_tag(tagset: int, tag: str, word: str) -> str:
        return (_look_up_key(corrections[tagset], tag.lower(), word, wh_words) or tag).lower()

    return correct_tag


def list_category_names(scheme: str) -> tuple[str, ...]:
    """Return the categories of `twelve`, `seven`, `mintz` or `upos`."""
    if scheme == "mintz":
        return tuple(name for name in list_category_names("twelve") if name not in _MINTZ_MERGES)
    return tuple(name for name in _load_base_tables("ud")[scheme] if name != UNSCORED)


def _look_up_key(
    tag_map: Mapping[str, str], tag: str, word: str = "", wh_words: Collection[str] = ()
) -> str | None:
    """Try the keys `word/*`, `word/tag`, `wh-/tag` and `tag`, then again without the tag's last `:part`."""
    tag = tag.rpartition("#")[2]
    if tag and f"{word}/*" in tag_map:
        return tag_map[f"{word}/*"]
    prefixes = [word + "/", word.partition("'")[0] + "/", "wh-/" if is_wh_word(word, wh_words) else "", ""]
    while tag:
        for prefix in prefixes:
            if prefix + tag in tag_map:
                return tag_map[prefix + tag]
        tag = tag.rpartition(":")[0]
    return None


def infer_tagsets(tag_codes: Ints, tag_names: Sequence[str], recordings: Ints, children: Ints) -> Ints:
    """Return each recording's tagset index: the one that maps most of its tokens, then most of its child's.

    `recordings` gives each token's recording, and `children` each recording's child.
    """
    recording_counts = np.zeros((len(children), len(TAGSETS) + 1))
    for column, tagset in enumerate(TAGSETS):
        tag_map = load_tag_map(tagset, "twelve")
        is_mapped = np.array([_look_up_key(tag_map, name.lower()) is not None for name in tag_names])
        recording_counts[:, column] = np.bincount(recordings[is_mapped[tag_codes]], minlength=len(children))
    is_tagged = np.array([name not in ("", PREFIX, SUFFIX) for name in tag_names])[tag_codes]
    totals = np.bincount(recordings[is_tagged], minlength=len(children))
    child_counts = np.zeros((children.max() + 1, len(TAGSETS) + 1))
    np.add.at(child_counts, children, recording_counts)
    tagsets = np.argmax(recording_counts + child_counts[children] / (len(tag_codes) + 1), axis=1)
    is_recognized = 2 * np.bincount(children, recording_counts.max(axis=1)) >= np.bincount(children, totals)
    return np.where(is_recognized[children], tagsets, UNKNOWN_TAGSET).astype(np.int8)


def create_categorizer(
    scheme: str | Path, tag_names: Sequence[str], language: Language = ""
) -> tuple[Categorizer, tuple[str, ...]]:
    """Return the Categorizer of `scheme` for speech in `language`, and all the scheme's categories."""
    if scheme == "raw":
        return lambda _, tag, __: tag, tuple(sorted(filter(None, tag_names)))
    if scheme not in SCHEMES:
        user_map = _read_scheme(scheme)
        names = tuple(dict.fromkeys(filter(None, user_map.values())))
        return (lambda _, tag, __: _look_up_key(user_map, tag) or _look_up_key(user_map, tag.lower())), names

    tag_maps = [load_tag_map(tagset, str(scheme), language) for tagset in TAGSETS] + [{}]
    wh_words, correct_tag = load_wh_words(language), create_tag_corrector(language)

    def categorize_token(tagset: int, tag: str, word: str) -> str | None:
        if tag in (PREFIX, SUFFIX):
            return "affix"
        tag = correct_tag(tagset, tag, word)
        return UNSCORED if tag == UNSCORED else _look_up_key(tag_maps[tagset], tag, word, wh_words)

    has_affixes = scheme in ("twelve", "mintz") and (PREFIX in tag_names or SUFFIX in tag_names)
    return categorize_token, list_category_names(str(scheme)) + (("affix",) if has_affixes else ())


def compute_gold(
    scheme: str | Path,
    utterances: UtteranceBatch,
    tag_codes: Ints,
    tag_names: Sequence[str],
    tagsets: Ints,
    languages: Array,
) -> Gold:
    """Map each token to its category in `scheme`. `tagsets` and `languages` have a value per utterance."""
    vocabulary = utterances.vocabulary
    shape = len(TAGSETS) + 1, len(tag_names), max(len(vocabulary), 1)
    columns = np.repeat(tagsets, utterances.lengths), tag_codes, utterances.token_indices
    keys = np.ravel_multi_index(columns, shape)
    codes = np.empty(len(keys), np.int32)
    for language in set(languages) or {""}:
        categorize_token, names = create_categorizer(scheme, tag_names, language)
        indices = {name: index for index, name in enumerate(names)}
        mask = np.repeat(languages == language, utterances.lengths)
        unique_keys = np.unique(keys[mask])
        unique_codes = [
            indices.get(categorize_token(tagset, tag_names[tag], vocabulary[word]) or "", -1)
            for tagset, tag, word in np.transpose(np.unravel_index(unique_keys, shape)).tolist()
        ]
        codes[mask] = np.array(unique_codes, np.int32)[np.searchsorted(unique_keys, keys[mask])]
    return Gold(codes, names)


def _read_scheme(path: str | Path) -> dict[str, str]:
    if not Path(path).suffix and not Path(path).is_file():
        raise create_unknown_name_error("tag scheme", str(path), SCHEMES)
    tag_map: dict[str, str] = {}
    for line_number, (tag, category) in read_table(path, ["tag", "category"]):
        if (previous := tag_map.setdefault(tag, category)) != category:
            raise InputError(path, f"tag {tag!r} has two categories: {previous!r}, {category!r}", line_number)
    if not any(tag_map.values()):
        raise InputError(path, "no tag has a category; expected at least 1")
    return tag_map
