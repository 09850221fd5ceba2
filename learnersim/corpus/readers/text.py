"""Text with one utterance per line: plain or word/TAG, with optional speaker labels.

Text may label its speakers (`MOT:`, `*MOT:`, `**MOT**:`); `CHI` or `Child` is the target child. Labelled
text loses `xxx` and `[annotations]`, and all text loses tokens such as `<|endoftext|>`. BabyLM's `= = =
path.cha = = =` lines start transcripts.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import PurePosixPath

import numpy as np

from learnersim.core.files import split_lines
from learnersim.core.utterance import encode_text, split_text
from learnersim.core.words import normalize_word
from learnersim.corpus.builder import MAX_WORDS, CorpusBuilder
from learnersim.corpus.discovery import InputFile, find_line_error
from learnersim.corpus.readers.chat.main_tier import UNTRANSCRIBED
from learnersim.corpus.recording import TARGET_ROLE, UNKNOWN_SPEAKER, Grouping, Recording, Speaker

# BabyLM concatenates transcripts, each after a line such as `= = = childes/Brown/Eve/010600a.cha = = =`.
_SECTION_HEADER = re.compile(r"^= = = (\S.*\.cha) = = =\s*$", re.MULTILINE)
_SPEAKER_LABEL = re.compile(r"\s*(?:\*\*|\*|\[)?([^\W\d_][\w-]{0,19})(?:\*\*|\])?:(?:\*\*)?(?:\s+|$)")
_SPECIAL_TOKEN = re.compile(r"<\|\w+\|>|</?(?:s|unk|eos|bos|pad)>", re.IGNORECASE)
_ANNOTATION = re.compile(r"\[[^\[\]]*\]")
_TAGGED_TOKEN = re.compile(r"./[^/]")
_TARGET_LABELS = ("chi", "child", TARGET_ROLE)
_NON_WORDS = (*UNTRANSCRIBED, "0")  # CHAT writes 0 for an action without speech
_CHUNK_LINES = 20_000
_SAMPLE_LENGTH = 100_000
_SAMPLE_TOKEN_COUNT = 2000


def read_plain_text(source: InputFile, builder: CorpusBuilder) -> None:
    text = source.read_text()
    sample = _SPECIAL_TOKEN.sub(" ", text[:_SAMPLE_LENGTH])
    lines = [line for line in sample.split("\n") if line.strip()]
    has_sections = has_section_headers(text)
    has_labels = has_sections or _has_speaker_labels(lines)
    if has_labels:
        sample = " ".join(
            _SPEAKER_LABEL.sub("", line, 1) for line in lines if not _SECTION_HEADER.match(line)
        )
    is_tagged = _is_tagged(sample)
    recording, speaker = Recording(source.path, source.default_grouping), UNKNOWN_SPEAKER
    if not has_sections:
        builder.begin_recording(recording)
    numbered_lines = _iterate_lines(text, source, builder)
    if not (has_labels or is_tagged):
        for chunk in batched(numbered_lines, _CHUNK_LINES, strict=False):
            line_numbers, chunk_lines = zip(*chunk, strict=True)
            _add_plain_lines(line_numbers, chunk_lines, builder)
        return
    for line_number, line in numbered_lines:
        if has_labels:
            if header := _SECTION_HEADER.match(line):
                recording = Recording(source.path, Grouping.EVIDENCE, section=_normalize_section(header[1]))
                speaker = UNKNOWN_SPEAKER
                continue
            if label := _SPEAKER_LABEL.match(line):  # a line without a label continues the previous turn
                speaker, line = Speaker(label[1], "", label[1].lower() in _TARGET_LABELS), line[label.end() :]
            line = _ANNOTATION.sub(" ", line)
            builder.begin_recording(recording)
        words, terminator, tags = _split_tagged_line(line) if is_tagged else (*split_text(line), ())
        if has_labels:
            tags = [tag for tag, word in zip(tags, words, strict=False) if word not in _NON_WORDS]
            words = [word for word in words if word not in _NON_WORDS]
            if not words:
                builder.empty_utterance_count += bool(label) and builder.accept_speaker(speaker)
                continue
        builder.add_utterance(line_number, words, terminator, tags, speaker)


def _iterate_lines(text: str, source: InputFile, builder: CorpusBuilder) -> Iterator[tuple[int, str]]:
    for line_number, line in enumerate(split_lines(text), 1):
        if cause := find_line_error(line):
            builder.add_skipped(source.path, line_number, cause)
        elif (line := _SPECIAL_TOKEN.sub(" ", line) if "<" in line else line).strip():
            yield line_number, line


def _add_plain_lines(line_numbers: Sequence[int], lines: Sequence[str], builder: CorpusBuilder) -> None:
    words, lengths, terminators = encode_text(lines, builder.vocabulary)
    is_valid = (lengths > 0) & (lengths <= MAX_WORDS)
    for row in np.flatnonzero(~is_valid).tolist():
        builder.reject_length(line_numbers[row], lengths[row])
    if is_valid.any() and builder.accept_speaker(UNKNOWN_SPEAKER):
        words = words[np.repeat(is_valid, lengths)]
        zeros = np.zeros_like(words)
        builder.extend_columns(
            speakers=np.full(is_valid.sum(), builder.speakers[UNKNOWN_SPEAKER]),
            terminators=terminators[is_valid],
            lengths=lengths[is_valid],
            words=words,
            tags=zeros,
            heads=zeros - 1,
            relations=zeros,
        )


def has_section_headers(text: str) -> bool:
    return ".cha = = =" in text and bool(_SECTION_HEADER.search(text))


def _normalize_section(path: str) -> str:
    return "/".join(part for part in PurePosixPath(path.replace("\\", "/")).parts if part.strip("./"))


def _has_speaker_labels(lines: Sequence[str]) -> bool:
    """Return whether most lines start with a label that is marked up, upper case or recurring."""
    labels = [match for match in map(_SPEAKER_LABEL.match, lines) if match]
    is_recurring = len({label[1] for label in labels}) < len(labels)
    is_marked = all(label[1].isupper() or label[0][0] in "*[" for label in labels)
    has_target = any(label[1].lower() in _TARGET_LABELS for label in labels)
    return 2 * len(labels) > len(lines) and (is_recurring or is_marked or has_target)


def _is_tagged(sample: str) -> bool:
    tokens = [token for token in sample.split() if any(map(str.isalnum, token))][:_SAMPLE_TOKEN_COUNT]
    return 2 * sum(bool(_TAGGED_TOKEN.search(token)) for token in tokens) > len(tokens)


def _split_tagged_line(line: str) -> tuple[Sequence[str], str, Sequence[str]]:
    words, tags, terminator = [], [], ""
    for token in line.split():
        word, _, tag = token.rpartition("/")
        word, tag = (word, tag) if word else (token, "")
        if any(map(str.isalnum, word)):
            words.append(normalize_word(word))
            tags.append(tag.rstrip(".?!,"))
            terminator = tag[-1] if tag.endswith((".", "?", "!")) else ""
        else:
            terminator = split_text(word)[1] or terminator
    return words, terminator, tags
