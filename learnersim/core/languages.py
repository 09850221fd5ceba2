"""Language packs: one directory of data per language.

A child's pack is selected by:

1. The `language` option, if set: an ISO 639 code (`fra`, `fr`), an English name (`French`), or a pack
   directory. It is `--language` on the command line, `corpus.language` in a scenario, and an argument of
   `ls.read`.
2. Otherwise the language that the files state, such as CHAT's `@Languages` or a UD file name.
3. Otherwise English, unless the words are plainly not English: at least 300 tokens of 100 types, of which
   under 2% are common English words such as *the*, *you* and *that*. That speech has the code `und` and no
   pack. Other languages are never guessed, since a wrong guess would give Italian speech the Spanish seed
   words.

A model whose `seed_words` you have not set takes them from the pack, in a run, in `tag`, and in `fit` and
`hear_all`. Seed words that you set are used for every child. If the pack or the file is missing:

| Missing | Result |
|---|---|
| Seed words | A run skips the seeded models for that child and notes why. `tag` and `fit` raise an error. |
| Stimuli | The nonce probe is skipped for that child. |
| Wh-words | No question is a wh-question, and only a tag can make a word's gold category `wh`. |
| Tag map | The shared maps apply alone. |

A pack holds these files, all optional:

- `seed-words.csv`: Columns `word` and `category`. The default of `bootstrap` and of every seeded model but
  `semantic`. Use the seven categories noun, verb, adjective, adverb, pronoun, preposition and determiner to
  be scored under `seven`.
- `semantic-seeds.csv`: The same columns, with a few nouns and verbs. The default of `semantic` and its
  twin.
- `wh-words.txt`: Words separated by spaces, commas or lines. `what` also matches `what's` and `what_about`.
- `stimuli.csv`: The nonce probe's words and contexts.
- `tags/TAGSET.toml`: Changes to the shared map of the tag set `mor`, `ud`, `penn`, `turkish-mor` or
  `names`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

lazy import pycountry

from learnersim.core.arrays import Ints
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.files import DATA, read_text
from learnersim.core.words import normalize_word

#: An ISO 639-3 code, "" for an unstated language (treated as English), or a pack directory.
type Language = str | Path

PACKS_DIRECTORY = DATA / "languages"
ENGLISH = "eng"
UNDETERMINED = "und"  # ISO 639-3; here: unstated, and the words are not English
SEED_WORDS_FILE = "seed-words.csv"
SEMANTIC_SEEDS_FILE = "semantic-seeds.csv"
STIMULI_FILE = "stimuli.csv"
WH_WORDS_FILE = "wh-words.txt"
PACK_FILES = (SEED_WORDS_FILE, SEMANTIC_SEEDS_FILE, STIMULI_FILE, WH_WORDS_FILE, "tags")

MIN_INFERENCE_TOKENS = 300
MIN_INFERENCE_TYPES = 100
MIN_ENGLISH_FRACTION = 0.02
# Frequent in English, and rare as words of other languages (unlike "a", "in", "is", "no", "to" and "we").
_ENGLISH_MARKERS = frozenset({
    "the", "you", "your", "it", "it's", "that", "that's", "this", "and", "what", "what's", "with", "there",
    "where", "they", "she", "not", "don't", "yeah", "more", "look", "little", "one",
})  # fmt: skip

_REGION_SUFFIX = re.compile(r"[-_]([A-Z]{2}|[a-z]{2,3})$")  # as in en-US or zho-yue
# Format 1 scenarios and manifests may state these paths, relative to the package's data directory.
_FORMAT_1_PATHS = {
    "seed-words.csv": "eng/seed-words.csv",
    "semantic-seeds.csv": "eng/semantic-seeds.csv",
    "stimuli/english.csv": "eng/stimuli.csv",
    "stimuli/french.csv": "fra/stimuli.csv",
}


@dataclass(frozen=True)
class LanguagePack:
    """The data files of one language. Each file is optional.

    Parameters
    ----------
    directory : Path
        The pack directory.
    wh_words : frozenset of str
        The normalized contents of its `wh-words.txt`.

    Examples
    --------
    >>> pack = load_language_pack("French")
    >>> pack.code, "où" in pack.wh_words, pack.find_file("stimuli.csv").name
    ('fra', True, 'stimuli.csv')
    """

    directory: Path
    wh_words: frozenset[str]

    @property
    def code(self) -> str:
        """The code of the language that the directory is named after, or else the directory name."""
        name = self.directory.name
        return name if _is_code(name) else find_language_code(name) or name

    def find_file(self, file_name: str) -> Path | None:
        """Return the path of `file_name` in the pack, or None if the pack has no such file."""
        path = self.directory / file_name
        return path if path.is_file() else None


def _is_code(text: str) -> bool:
    """Return whether `text` is shaped like an ISO 639-3 code, which needs no code table to be loaded."""
    return bool(re.fullmatch("[a-z]{3}", text))


@cache
def find_language_code(identifier: str) -> str:
    """Return the ISO 639-3 code for an ISO 639 code or an English language name, or "" if there is none.

    >>> [find_language_code(text) for text in ("en-US", "French", "ger", "Elvish")]
    ['eng', 'fra', 'deu', '']
    """
    key = _REGION_SUFFIX.sub("", identifier.strip())
    fields = {2: ["alpha_2"], 3: ["alpha_3", "bibliographic", "name"]}.get(len(key), ["name"])
    matches = (pycountry.languages.get(**{field: key}) for field in fields)
    return next((language.alpha_3 for language in matches if language), "")


def get_language_name(code: str) -> str:
    """Return the English name of the language with ISO 639-3 `code`, or `code` if there is none."""
    language = pycountry.languages.get(alpha_3=code)
    return str(language.name) if language else code


def resolve_language(language: Language) -> Language:
    """Validate a user's `language` option, and return an ISO 639-3 code or an absolute directory Path.

    A string that is a code or a language name is never taken for a directory: write "./ita" for that.
    """
    if isinstance(language, str) and (not language or _is_code(language) and _load_shipped_pack(language)):
        return language
    if isinstance(language, str) and (code := find_language_code(language)):
        return code
    directory = Path(language).expanduser().absolute()
    if not directory.is_dir():
        raise LearnersimError(
            f"Unknown language {str(language)!r}: expected an ISO 639 code such as 'fra', "
            "or an existing language pack directory."
        )
    if not any((directory / name).exists() for name in PACK_FILES):
        raise InputError(directory, f"not a language pack; expected at least one of {', '.join(PACK_FILES)}")
    return directory


def load_language_pack(language: Language) -> LanguagePack | None:
    """Load the language pack for a code, a language name or a directory.

    Parameters
    ----------
    language : str or Path
        Such as "fra", "fr", "French" or "packs/ita". The unstated language, "", is English.

    Returns
    -------
    LanguagePack or None
        None if no pack is shipped for the code.

    Examples
    --------
    >>> load_language_pack("es").code, load_language_pack("ita")
    ('spa', None)
    """
    if isinstance(language, str) and _is_code(language):
        # A transcript may state a code that the standard lacks: it has no pack, but is not an error.
        return _load_shipped_pack(language) or _load_shipped_pack(find_language_code(language) or language)
    language = resolve_language(language)
    if isinstance(language, Path):
        return _read_pack(language)  # not cached: users edit their packs
    return _load_shipped_pack(language or ENGLISH)


@cache
def _load_shipped_pack(code: str) -> LanguagePack | None:
    directory = PACKS_DIRECTORY / code
    return _read_pack(directory) if directory.is_dir() else None


def _read_pack(directory: Path) -> LanguagePack:
    path = directory / WH_WORDS_FILE
    text = normalize_word(read_text(path)) if path.is_file() else ""
    return LanguagePack(directory, frozenset(re.findall(r"[^\s,;]+", text)))


def find_pack_file(language: Language, file_name: str) -> Path | None:
    """Return the path of `file_name` in the pack of `language`, or None if there is no such pack or file."""
    pack = load_language_pack(language)
    return pack.find_file(file_name) if pack else None


def describe_missing_file(language: Language, file_name: str) -> str:
    """Return the reason why `find_pack_file(language, file_name)` is None, with the remedy."""
    if language == UNDETERMINED:
        return "the language is not stated and the words are not English; set language to its ISO 639 code"
    if isinstance(language, Path):
        return f"the language pack {language} has no {file_name}; add that file"
    return (
        f"no language pack for {get_language_name(language)} has {file_name}; "
        "set language to a pack directory that has it"
    )


def infer_language(vocabulary: Sequence[str], counts: Ints) -> str:
    """Classify speech of unstated language as ENGLISH or UNDETERMINED; "" if the sample is too small.

    Other languages are not told apart: a wrong guess would give Italian speech the Spanish seed words.
    `counts` holds the token count of each word of `vocabulary`.
    """
    token_count = int(counts.sum())
    if token_count < MIN_INFERENCE_TOKENS or (counts > 0).sum() < MIN_INFERENCE_TYPES:
        return ""
    marker_count = counts[[word in _ENGLISH_MARKERS for word in vocabulary]].sum()
    return ENGLISH if marker_count >= MIN_ENGLISH_FRACTION * token_count else UNDETERMINED


def migrate_data_path[T: (str | Path)](path: T) -> T | Path:
    """Map the format 1 path of a shipped data file to its language pack. Other paths are unchanged."""
    relative_path = Path(path).as_posix().rpartition("learnersim/data/")
    if relative_path[1] and relative_path[2] in _FORMAT_1_PATHS and not Path(path).exists():
        return PACKS_DIRECTORY / _FORMAT_1_PATHS[relative_path[2]]
    return path
