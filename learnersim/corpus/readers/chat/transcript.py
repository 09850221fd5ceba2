"""Parsing the lines of a CHAT file into utterances."""

import re
from pathlib import Path

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.errors import InputError
from learnersim.core.files import MAX_LINE, split_lines
from learnersim.core.languages import ENGLISH
from learnersim.corpus.builder import MAX_WORDS, TOO_MANY_WORDS, UTTERANCE_COLUMNS, CorpusBuilder
from learnersim.corpus.discovery import InputFile, find_line_error
from learnersim.corpus.readers.chat import main_tier, mor_tier
from learnersim.corpus.readers.chat.alignment import Aligner, Alignment
from learnersim.corpus.readers.chat.headers import Headers

_BATCH_SIZE = 5000  # utterances aligned at once
_SPEAKER = re.compile(r"\*[^:\t\ufffd\0]{1,30}$")


def read_chat(source: InputFile, builder: CorpusBuilder) -> None:
    text = source.read_text()
    if not re.search(r"^[@*]", text, re.MULTILINE):
        raise InputError(source.path, "this is not CHAT: no line starts with @ or *")
    first_line = 1
    for transcript in text.split("\n@Begin\n"):  # the file may be a concatenation
        if "\n*" in transcript or not transcript.startswith("@"):  # not the headers above @Begin
            _TranscriptParser(source.path, builder, transcript).parse_lines(first_line)
        first_line += transcript.count("\n") + 2
    if text.rfind("@End") < text.rfind("@Begin"):
        builder.add_skipped(
            source.path, first_line - 2, "the file stops without @End, so it may be truncated"
        )


class _TranscriptParser:
    def __init__(self, file: Path, builder: CorpusBuilder, text: str) -> None:
        self.file, self.builder, self.text = file, builder, text
        self.has_invalid_text = "\ufffd" in text or "\0" in text
        self.headers = Headers(text)
        self.recording, invalid_age = self.headers.create_recording(file)
        builder.begin_recording(self.recording)
        if invalid_age:
            self._add_skipped(
                None, f"the age {invalid_age[:20]!r} is not years;months.days, so it is unknown"
            )
        if "chat" not in builder.caches:
            builder.caches["chat"] = Aligner(builder)
        self.aligner: Aligner = builder.caches["chat"]

    def _add_skipped(self, line_number: int | None, cause: str) -> None:
        self.builder.add_skipped(self.file, line_number, cause)

    def parse_lines(self, first_line: int) -> None:
        """Collect the tiers of the selected speakers. This loop runs for every line, so it is minimal."""
        line_numbers: list[int] = []
        speakers: list[int] = []
        main_lines: list[str] = []
        mor_lines: list[str] = []
        gra_lines: list[str] = []
        batch = line_numbers, speakers, main_lines, mor_lines, gra_lines
        tiers = {"%mor:": mor_lines, "%gra:": gra_lines}
        codes: dict[str, int] = {}
        is_selected, tier = False, None
        for line_number, line in enumerate(split_lines(self.text), first_line):
            mark = line[:1]
            if mark == "%":
                tier = tiers.get(line[:5]) if is_selected else None
                if tier is None:
                    continue
                if tier[-1]:
                    self._add_skipped(line_number, f"the utterance has a {line[:4]} tier already")
                    tier = None
                else:
                    tier[-1] = line[5:]
            elif mark == "*":
                code, _, content = line.partition(":")
                if code not in codes:
                    if not _SPEAKER.match(code) or code == line:
                        self._add_skipped(line_number, "the line does not start with a speaker, as in *MOT:")
                        is_selected, tier = False, None
                        continue
                    speaker = self.headers.get_speaker(code[1:])
                    codes[code] = (
                        self.builder.speakers[speaker] if self.builder.accept_speaker(speaker) else -1
                    )
                is_selected = codes[code] >= 0
                tier = main_lines if is_selected else None
                if is_selected:
                    if len(main_lines) == _BATCH_SIZE:
                        self._flush_batch(*batch)
                    line_numbers.append(line_number)
                    speakers.append(codes[code])
                    main_lines.append(content)
                    mor_lines.append("")
                    gra_lines.append("")
            elif mark == "\t" or mark == " " and not line.lstrip().startswith(("*", "%", "@")):
                if tier is not None and len(tier[-1]) <= MAX_LINE:
                    tier[-1] += line
            elif mark:
                tier = None
                if mark != "@" and line.strip("\ufeff\x1a \t")[:1] not in ("", "@"):
                    is_selected = False
                    self._add_skipped(
                        line_number,
                        find_line_error(line) or "not a CHAT line, which starts with @, *, % or a tab",
                    )
        self._flush_batch(*batch)

    def _flush_batch(
        self,
        line_numbers: list[int],
        speakers: list[int],
        main_lines: list[str],
        mor_lines: list[str],
        gra_lines: list[str],
    ) -> None:
        if not main_lines:
            return
        for name, tier in (("the utterance", main_lines), ("%mor", mor_lines), ("%gra", gra_lines)):
            if self.has_invalid_text or max(map(len, tier)) > MAX_LINE:
                for i, cause in enumerate(map(find_line_error, tier)):
                    if cause:
                        self._add_skipped(line_numbers[i], f"{name} is left out: {cause}")
                        tier[i] = gra_lines[i] = ""
                        mor_lines[i] = mor_lines[i] if tier is gra_lines else ""
        lines = main_tier.strip_codes("\n".join(main_lines)).split("\n")
        for i, line in enumerate(lines):
            if "[" in line:
                resolved = main_tier.resolve_scopes(line)
                if resolved is None:
                    self._add_skipped(line_numbers[i], "the utterance is left out: a [ is not closed")
                lines[i] = resolved or ""
        alignment = self.aligner.align_tiers(lines, mor_lines, gra_lines, self.recording.language != ENGLISH)
        empty_rows = np.flatnonzero(alignment.columns["lengths"] == 0).tolist()
        self.builder.empty_utterance_count += sum(bool(lines[i]) for i in empty_rows)
        for i in alignment.mor_mismatches.tolist():
            self._add_skipped(line_numbers[i], "%mor does not match the words; they are kept, untagged")
        for i in alignment.gra_mismatches.tolist():
            self._add_skipped(
                line_numbers[i], "%gra does not match %mor; the words are kept, without dependencies"
            )
        columns = (
            self._split_into_morphemes(alignment) if self.builder.unit == "morpheme" else alignment.columns
        )
        self._store_utterances(line_numbers, {**columns, "speakers": np.array(speakers)})
        for column in (line_numbers, speakers, main_lines, mor_lines, gra_lines):
            column.clear()

    def _store_utterances(self, line_numbers: list[int], columns: dict[str, Ints]) -> None:
        lengths = columns["lengths"]
        for i in np.flatnonzero(lengths > MAX_WORDS).tolist():
            self._add_skipped(line_numbers[i], TOO_MANY_WORDS)
        mask = (lengths > 0) & (lengths <= MAX_WORDS)
        tokens = np.repeat(mask, lengths)
        self.builder.extend_columns(
            **{
                name: column[mask if name in UTTERANCE_COLUMNS else tokens]
                for name, column in columns.items()
            }
        )

    def _split_into_morphemes(self, alignment: Alignment) -> dict[str, Ints]:
        """A word without a %mor item stays whole and untagged."""
        builder, columns = self.builder, alignment.columns
        vocabulary, items = list(builder.vocabulary), self.aligner.mor.types
        split_item = (
            mor_tier.split_ud_morphemes if mor_tier.is_ud_style(self.text) else mor_tier.split_morphemes
        )
        cache = builder.caches.setdefault(split_item.__name__, {})
        word_morphemes = []
        for key in zip(alignment.items.tolist(), columns["words"].tolist(), strict=True):
            if key not in cache:
                item, word = key
                parts = split_item(items[item], vocabulary[word]) if item else [(vocabulary[word], "")]
                cache[key] = [(builder.vocabulary[form], builder.tag_names[tag]) for form, tag in parts]
            word_morphemes.append(cache[key])
        builder.has_morphemes |= bool(alignment.items.any())
        words, tags = np.array([pair for parts in word_morphemes for pair in parts], np.intc).reshape(-1, 2).T
        content = np.repeat(np.arange(len(columns["lengths"])), columns["lengths"])
        lengths = np.bincount(content, list(map(len, word_morphemes)), len(columns["lengths"])).astype(
            np.intc
        )
        empty_links = {"heads": np.full(len(words), -1), "relations": np.zeros(len(words), np.intc)}
        return {**columns, "words": words, "tags": tags, "lengths": lengths, **empty_links}
