"""A reader per format. To add one, write `read_FORMAT(source, builder)` and list its suffixes in READERS.

| Format | Recognized by | Provides |
|---|---|---|
| CHAT | `.cha` | children, ages, speakers, language, tags from `%mor`, dependencies from `%gra` |
| CoNLL-U | `.conllu` | UPOS tags, dependencies, children, roles, language |
| Token table | `.csv`, `.tsv` | the columns that it has |
| childes-db | a table with `gloss` and `speaker_role` | children, ages, speakers, language, tags |
| Penn-style trees | `.trees`, `.mrg`, `.parsed`, `.ptb`, `.psd` | trees and their tags |
| Tagged text | most words are like `dog/n` | tags |
| Plain text | anything else, except JSON and XML | an utterance per line, speakers |

With another suffix, the content selects the format. In a directory or zip, the suffixes above are read, and
so are `.txt`, `.train`, `.dev` and `.test`. Text files and tables beside CHAT, CoNLL-U or trees are treated
as notes. Run directories are skipped, media and `.cdc` files are only counted, and identical files are read
once.

Text is UTF-8 or UTF-16. Words are lower-cased and NFC-normalized. Punctuation is not a word, but the final
`.`, `?` or `!` is kept as the terminator. Speech without tags is scored by the metrics that need none.

An invalid line is skipped, and so is an invalid file in a directory. `corpus.skipped` and `corpus show`
list each with its file, line and cause. A CHAT file without `@End` is read and listed as truncated. A path
that yields no utterance is an error.

| Limit | Value | Beyond it |
|---|---|---|
| A line, or a tree | 100,000 characters | skipped |
| An utterance | 10,000 words | skipped |
| A file | 1 GB | refused |
| A zip, unpacked | 2 GB | refused |
| The synthetic corpus | 50 million words | refused |
"""

import re
from collections.abc import Callable, Collection

from learnersim.core.errors import InputError
from learnersim.corpus.builder import CorpusBuilder
from learnersim.corpus.discovery import InputFile
from learnersim.corpus.readers.chat import read_chat
from learnersim.corpus.readers.conll import read_conllu
from learnersim.corpus.readers.penn import read_treebank
from learnersim.corpus.readers.table import read_table_file
from learnersim.corpus.readers.text import has_section_headers, read_plain_text

type Reader = Callable[[InputFile, CorpusBuilder], None]

_TRANSCRIPT_READERS: dict[str, Reader] = {
    ".cha": read_chat,
    ".conllu": read_conllu,
    **dict.fromkeys([".trees", ".mrg", ".parsed", ".ptb", ".psd"], read_treebank),
}
READERS: dict[str, Reader] = {**_TRANSCRIPT_READERS, ".csv": read_table_file, ".tsv": read_table_file}
# Media and TalkBank's metadata accompany most downloads, so they are counted and not listed.
IGNORED_SUFFIXES = frozenset({
    ".cdc", ".mp3", ".mp4", ".wav", ".mov", ".m4a", ".m4v", ".aif", ".aiff", ".avi", ".mpg", ".mpeg", ".flac",
    ".ogg", ".webm", ".mkv", ".wma", ".wmv", ".jpg", ".jpeg", ".png", ".gif", ".tif", ".tiff",
})  # fmt: skip
_TEXT_SUFFIXES = (".txt", ".train", ".dev", ".test")
_UNSUPPORTED_SUFFIXES = (
    ".xlsx", ".xls", ".ods", ".docx", ".doc", ".rtf", ".pdf", ".xml", ".json", ".jsonl", ".html", ".gz",
)  # fmt: skip
# For any other suffix, the first pattern that matches the start of the file selects the reader.
_SIGNATURES: dict[str, Reader] = {
    r"^(@(UTF8|Begin|Participants:)|%mor:\s)": read_chat,
    r"\A(?![\s\S]*<(\|endoftext\||UNK)>)(.*\n)*?\*[A-Z][A-Z\d_-]*:\s": read_chat,
    r"^1(\t[^\t\n]*){9}$": read_conllu,
    r"\A\s*\(\s*[^\s()]*\s*\(": read_treebank,
    r"(?i)\A(?=.*\butterance\"? *[,;\t]).*[,;\t] *\"?word\b": read_table_file,
    r"\A(?=.*\bgloss\b).*\bspeaker_role\b": read_table_file,
}
_SIGNATURE_LENGTH = 5000
_MARKUP = re.compile(
    r"""\s*(?:(?P<JSON>[\[\s]*\{\s*["'][^\n]*?["']\s*:|\[[\[\s]*"[^"\n]*"\s*,)|(?P<XML><\?xml))"""
)
_NOTES = re.compile(r"(0.*|readme.*|licen[cs]e.*)\.txt", re.IGNORECASE)


def get_skip_reason(source: InputFile, neighbor_suffixes: Collection[str]) -> str | None:
    """Return why a file in a directory or zip is not read, given the suffixes of all the files there."""
    suffix = source.path.suffix.lower()
    if source.is_explicit or suffix in _TRANSCRIPT_READERS:
        return None
    is_notes_file = _NOTES.fullmatch(source.path.name) and source.path.stem[-1].isalpha()
    if suffix not in (*READERS, *_TEXT_SUFFIXES) or is_notes_file:
        return "not a transcript, by its name; name the file to read it"
    if any(other in _TRANSCRIPT_READERS for other in neighbor_suffixes):
        return "treated as notes on the transcripts beside it; name the file to read it"
    return None


def select_reader(source: InputFile) -> Reader:
    """Return the reader for the suffix or the content of `source`. Raise InputError if there is none."""
    suffix = source.path.suffix.lower()
    if suffix in (".toml", ".py") or source.path.name == "manifest.json":
        raise InputError(source.path, "this is not speech; a scenario goes after --scenario")
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise InputError(source.path, f"{suffix} files are not read; use CHAT, CSV or plain text")
    if suffix in READERS:
        return READERS[suffix]
    text = source.read_text()
    if has_section_headers(text):
        return read_plain_text
    head = text[:_SIGNATURE_LENGTH]
    if markup := _MARKUP.match(head):
        raise InputError(source.path, f"the file holds {markup.lastgroup}; use CHAT, CSV or plain text")
    readers = (reader for pattern, reader in _SIGNATURES.items() if re.search(pattern, head, re.MULTILINE))
    return next(readers, read_plain_text)
