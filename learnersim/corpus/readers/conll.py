"""CoNLL-U. As in CHAT, a contraction is one word with its host's tag, and punctuation is not a word.

A multiword token such as *don't* is one word with its first part's tag. `xxx`, `yyy` and `www` are not
words. `# child_name`, `# corpus_name` and `# speaker_role` are used, and `# speaker_age` is ignored. The
language comes from `# language` or from UD's names (`fr_gsd-ud-dev.conllu`, `UD_French-GSD/`).
"""

from collections.abc import Iterator
from itertools import groupby

from conllu.exceptions import ParseException
from conllu.models import Metadata, Token, TokenList
from conllu.parser import parse_token_and_metadata

from learnersim.core.files import split_lines
from learnersim.core.languages import ENGLISH
from learnersim.core.utterance import split_text
from learnersim.core.words import normalize_word
from learnersim.corpus.builder import CorpusBuilder
from learnersim.corpus.discovery import InputFile, find_line_error
from learnersim.corpus.language_codes import infer_language_from_path, parse_language_list
from learnersim.corpus.recording import Grouping, Recording, infer_speaker

_FIELDS = ("id", "form", "lemma", "upos", "xpos", "features", "head", "deprel", "enhanced", "other")
_UNTRANSCRIBED = ("xxx", "yyy", "www")
_LANGUAGE_KEYS = ("language", "lang", "meta::language")


def read_conllu(source: InputFile, builder: CorpusBuilder) -> None:
    text = source.read_text()
    # The childes_toks comment belongs to the UD English-CHILDES format, which states no language.
    language = infer_language_from_path(source.path) or (ENGLISH if "# childes_toks" in text else "")
    recording = Recording(source.path, Grouping.FILE, language=language)
    for line_number, block in _split_blocks(text):
        try:
            if cause := next(filter(None, map(_find_column_error, block)), None):
                raise ParseException(cause)
            sentence = parse_token_and_metadata("\n".join(block), fields=_FIELDS)
        except (ParseException, ValueError) as error:
            builder.add_skipped(source.path, line_number, f"the sentence is left out: {str(error)[:200]}")
            continue
        recording = _update_recording(recording, sentence.metadata)
        if sentence:
            builder.begin_recording(recording)
            _add_sentence(sentence, line_number, builder)
    if "# speaker_age" in text:
        builder.add_skipped(source.path, None, "its speaker_age values are unreliable, so they are not used")


def _update_recording(recording: Recording, metadata: Metadata) -> Recording:
    """Apply a sentence's child and language comments, which hold until the next ones."""
    if name := metadata.get("child_name"):
        corpus = metadata.get("corpus_name") or ""
        recording = recording._replace(grouping=Grouping.IDENTIFIER, name=name, corpus=corpus)
    for key in _LANGUAGE_KEYS:
        if key in metadata and (language := parse_language_list(metadata[key] or "")):
            return recording._replace(language=language)
    return recording


def _split_blocks(text: str) -> Iterator[tuple[int, list[str]]]:
    for has_content, group in groupby(enumerate(split_lines(text), 1), lambda pair: bool(pair[1].strip())):
        if has_content:
            line_numbers, lines = zip(*group, strict=True)
            yield line_numbers[0], [line.strip() for line in lines]


def _find_column_error(line: str) -> str | None:
    if not line.startswith("#") and (column_count := line.count("\t") + 1) != len(_FIELDS):
        return f"a line has {column_count} tab-separated columns, not {len(_FIELDS)}"
    return find_line_error(line)


def _add_sentence(sentence: TokenList, line_number: int, builder: CorpusBuilder) -> None:
    words: list[str] = []
    word_tokens: list[list[Token]] = []
    positions = {0: 0}  # from a token's ID to its word's position, from 1
    contraction, contraction_end, terminator, has_untranscribed = "", 0, "", False
    for token in sentence:
        token_id, form = token["id"], token["form"]
        if not isinstance(token_id, int):
            if token_id and token_id[1] == "-":
                contraction, contraction_end = form, token_id[2]
        elif token["upos"] == "PUNCT" or token["upos"] == "_" and not split_text(form)[0]:
            terminator = split_text(form)[1] or terminator
        elif token_id <= contraction_end and not contraction:
            positions[token_id] = len(words)
            word_tokens[-1].append(token)
        elif form.lower() in _UNTRANSCRIBED and token_id > contraction_end:
            has_untranscribed = True
        else:
            words.append(
                normalize_word("_".join((contraction if token_id <= contraction_end else form).split()))
            )
            word_tokens.append([token])
            positions[token_id], contraction, terminator = len(words), "", ""
    tags = ["" if tokens[0]["upos"] == "_" else tokens[0]["upos"] for tokens in word_tokens]
    dependencies = []
    for position, tokens in enumerate(word_tokens, 1):
        links = ((positions.get(token["head"], -1), token["deprel"].lower()) for token in tokens)
        dependencies.append(next((link for link in links if link[0] not in (position, -1)), (-1, "")))
    speaker = infer_speaker("", sentence.metadata.get("speaker_role") or "")
    if has_untranscribed and not words:
        builder.add_empty_utterance(speaker)
    else:
        builder.add_utterance(line_number, words, terminator, tags, speaker, dependencies)
