"""CorpusBuilder, in which the readers accumulate utterances as compact arrays."""

from array import array
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.index_encoder import IndexEncoder
from learnersim.core.utterance import TERMINATORS
from learnersim.corpus.corpus import Skipped
from learnersim.corpus.recording import UNKNOWN_SPEAKER, Recording, Speaker, format_path, normalize_role

MAX_WORDS = 10_000
TOO_MANY_WORDS = f"the utterance is over the limit of {MAX_WORDS:,} words"
SPEAKER_GROUPS = ("input", "all", "child")
UTTERANCE_COLUMNS = ("recordings", "speakers", "terminators", "lengths")
_TOKEN_COLUMNS = ("words", "tags", "heads", "relations")


class CorpusBuilder:
    """The reading options, and everything that has been read so far."""

    def __init__(self, speakers: str | Sequence[str], unit: str, age_unit: str | None = None) -> None:
        names = [speakers] if isinstance(speakers, str) else speakers
        self.requested_speakers = set(map(normalize_role, names))
        self._speaker_group = speakers if speakers in SPEAKER_GROUPS else None
        self.unit, self.age_unit = unit, age_unit
        self.speaker_selection: dict[Speaker, bool] = {}  # each speaker so far, and whether it is selected
        self.turn_count = 0  # increases when any speaker is encountered, selected or not
        self.empty_utterance_count = 0  # utterances without a word, such as xxx
        self.has_morphemes = self.has_childes_db_table = False
        self.skipped: list[Skipped] = []
        self.ignored_files: Counter[str] = Counter()
        self.vocabulary, self.speakers = IndexEncoder(), IndexEncoder()
        self.tag_names, self.relation_names = IndexEncoder({"": 0}), IndexEncoder({"": 0})
        self.recordings: list[Recording] = []
        self.tree_shapes: dict[int, Any] = {}
        self.caches: dict[str, Any] = {}  # reader state that persists across files
        self.columns = {name: array("i") for name in (*UTTERANCE_COLUMNS, *_TOKEN_COLUMNS)}

    def accept_speaker(self, speaker: Speaker) -> bool:
        """Count a turn by `speaker`, and return whether the `speakers` option selects it."""
        self.turn_count += 1
        if speaker not in self.speaker_selection:
            if group := self._speaker_group:
                is_selected = group == "all" or speaker.is_target == (group == "child")
            else:
                is_selected = not self.requested_speakers.isdisjoint(map(normalize_role, speaker[:2]))
            self.speaker_selection[speaker] = is_selected
        return self.speaker_selection[speaker]

    def add_skipped(self, file: object, line_number: int | None, cause: str) -> None:
        self.skipped.append(Skipped(format_path(file), line_number, cause))

    def begin_recording(self, recording: Recording) -> None:
        """Assign the following utterances to `recording`."""
        if not self.recordings or self.recordings[-1] != recording:
            self.recordings.append(recording)

    def add_utterance(
        self,
        line_number: int,
        words: Sequence[str],
        terminator: str,
        tags: Sequence[str] = (),
        speaker: Speaker = UNKNOWN_SPEAKER,
        dependencies: Sequence[tuple[int, str]] = (),
        tree_shape: Any = None,
    ) -> None:
        """Append one utterance of normalized words, if its speaker is selected."""
        if not 0 < len(words) <= MAX_WORDS:
            self.reject_length(line_number, len(words))
            return
        if not self.accept_speaker(speaker):
            return
        columns = self.columns
        if tree_shape:
            self.tree_shapes[len(columns["lengths"])] = tree_shape
        columns["recordings"].append(len(self.recordings) - 1)
        columns["speakers"].append(self.speakers[speaker])
        columns["terminators"].append(TERMINATORS.index(terminator))
        columns["lengths"].append(len(words))
        columns["words"].extend(map(self.vocabulary.__getitem__, words))
        columns["tags"].extend(map(self.tag_names.__getitem__, tags) if tags else [0] * len(words))
        columns["heads"].extend([head for head, _ in dependencies] or [-1] * len(words))
        columns["relations"].extend(
            [self.relation_names[name] for _, name in dependencies] or [0] * len(words)
        )

    def reject_length(self, line_number: int, word_count: int) -> None:
        cause = TOO_MANY_WORDS if word_count else "the utterance has no word"
        self.add_skipped(self.recordings[-1].file, line_number, cause)

    def add_empty_utterance(self, speaker: Speaker) -> None:
        """Count an utterance that holds only untranscribed material."""
        self.empty_utterance_count += self.accept_speaker(speaker)

    def extend_columns(self, **columns: Ints) -> None:
        """Append encoded utterances. `columns` has every column except `recordings`."""
        columns["recordings"] = np.full(len(columns["lengths"]), len(self.recordings) - 1)
        for name, column in self.columns.items():
            column.frombytes(columns[name].astype(np.intc, copy=False).tobytes())

    def get_column(self, name: str) -> Ints:
        return np.frombuffer(self.columns[name], np.intc)
