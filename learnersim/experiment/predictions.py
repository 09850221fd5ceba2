"""A model's category for each held-out token at each checkpoint, and its archive format.

`predictions.csv` has a row for each model, checkpoint and held-out token. Beside `child`, `model`, `kind`,
`condition`, `seed`, `tags`, `checkpoint`, `tokens` and `age_months`, it has:

| Column | Meaning |
|---|---|
| `token`, `utterance` | Their numbers in the child's held-out sample. |
| `word`, `sentence_type` | |
| `gold`, `category` | Empty for an unscored token, and for an uncategorised one. |
| `repeated` | Whether the same utterance had been heard by then. |
| `seed_word` | Whether the word is in the model's list of seed words. |
| `heard`, `frequency` | The word's count in the input so far, and in the whole input. |
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from learnersim.core.arrays import Array, Floats, Ints
from learnersim.core.sentence_types import SENTENCE_TYPES
from learnersim.simulation.held_out import HeldOutSample
from learnersim.storage.archive import export_fields, import_fields

# Each attribute's key in predictions.npz. The keys are part of the file format: rename only the attributes.
_SAMPLE_KEYS = {
    "fingerprint": "fingerprint",
    "vocabulary": "forms",
    "token_indices": "words",
    "lengths": "lengths",
    "sentence_types": "types",
    "first_occurrences": "first_heard",
    "gold": "gold",
    "gold_names": "gold_names",
    "utterance_counts": "utterances",
    "token_counts": "tokens",
    "ages": "ages",
    "word_counts": "heard",
    "input_vocabulary": "input_forms",
    "input_counts": "input_counts",
}
_SERIES_KEYS = {
    "child": "child",
    "model": "model",
    "kind": "kind",
    "condition": "condition",
    "seed": "seed",
    "tags": "tags",
    "checkpoints": "checkpoints",
    "labels": "labels",
    "names": "names",
    "named": "named",
    "seed_words": "seed_words",
    "linkage": "linkage",
    "leaves": "leaves",
    "word_scores": "word_scores",
}


@dataclass(frozen=True, eq=False)
class Predictions:
    """The fields of a PredictionSeries that a task computes."""

    checkpoints: list[int]
    labels: Ints
    names: list[str] | None
    named: bool
    linkage: Floats | None
    leaves: list[str] | None
    word_scores: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class PredictionSeries:
    """One model's predictions for one child, condition and seed."""

    child: str
    model: str
    kind: str
    condition: str
    seed: int
    tags: str  # the scheme that it was scored on; "" for an untagged corpus
    sample: HeldOutSample
    checkpoints: list[int]
    labels: Ints  # per element of `checkpoints` and token: a category number, or -1
    names: list[str] | None  # the name of each category number
    named: bool  # whether `names` are scored against the gold names
    seed_words: list[str]
    linkage: Floats | None = None  # a hierarchical model's last tree, in SciPy's format
    leaves: list[str] | None = None
    controls: dict[str, PredictionSeries] = field(default_factory=dict)  # "scrambled" and "untrained"
    word_scores: dict[str, Floats] = field(default_factory=dict)  # aligned with `sample.input_vocabulary`

    @property
    def gold(self) -> Ints:
        """Each token's index into `gold_names`, or -1 if it is unscored."""
        return self.sample.gold.get(self.tags, np.full(len(self.sample.token_indices), -1))

    @property
    def gold_names(self) -> list[str]:
        return self.sample.gold_names.get(self.tags, [])

    def build_table(self, checkpoint: int | None = None) -> pd.DataFrame:
        """Return a row per held-out token, for every checkpoint or for one (-1 is the last)."""
        if checkpoint is None:
            return pd.concat(map(self.build_table, self.checkpoints), ignore_index=True)
        checkpoint = self.checkpoints[checkpoint] if checkpoint < 0 else checkpoint
        sample, labels = self.sample, self.labels[self.checkpoints.index(checkpoint)]
        utterance = np.repeat(np.arange(len(sample.lengths)), sample.lengths)
        seed_words = set(self.seed_words)
        return pd.DataFrame(
            {
                **{
                    key: getattr(self, key) for key in ("child", "model", "kind", "condition", "seed", "tags")
                },
                "checkpoint": checkpoint,
                "tokens": sample.token_counts[checkpoint],
                "age_months": sample.ages[checkpoint],
                "token": np.arange(len(utterance)),
                "utterance": utterance,
                "word": decode_labels(sample.vocabulary, sample.token_indices),
                "gold": decode_labels(self.gold_names, self.gold),
                "category": decode_labels(self.names, labels),
                "sentence_type": decode_labels(SENTENCE_TYPES, sample.sentence_types[utterance]),
                "repeated": sample.first_occurrences[utterance] < sample.utterance_counts[checkpoint],
                "seed_word": np.array([form in seed_words for form in sample.vocabulary], bool)[
                    sample.token_indices
                ],
                "heard": sample.word_counts[checkpoint, sample.token_indices],
                "frequency": sample.word_counts[-1, sample.token_indices],
            }
        )


def decode_labels(names: Sequence[str] | None, codes: Ints) -> Array:
    """Return the name of each code, or its number if `names` is None. Code -1 gives ""."""
    names = names or list(map(str, range(int(codes.max(initial=0)) + 1)))
    return np.array([*names, ""], object)[codes]


def serialize_series(all_series: Sequence[PredictionSeries]) -> dict[str, Any]:
    """Return the content of predictions.npz, which stores each sample once."""
    samples = {sample: index for index, sample in enumerate(dict.fromkeys(s.sample for s in all_series))}

    def export_series(series: PredictionSeries) -> dict[str, Any]:
        controls = {name: export_series(control) for name, control in series.controls.items()}
        return export_fields(series, _SERIES_KEYS) | {"sample": samples[series.sample], "controls": controls}

    return {
        "samples": [export_fields(sample, _SAMPLE_KEYS) for sample in samples],
        "tracks": list(map(export_series, all_series)),
    }


def deserialize_series(content: dict[str, Any]) -> list[PredictionSeries]:
    """Invert `serialize_series`, for any format."""
    samples = [HeldOutSample(**import_fields(stored, _SAMPLE_KEYS)) for stored in content["samples"]]

    def import_series(stored: dict[str, Any]) -> PredictionSeries:
        controls = {name: import_series(control) for name, control in stored.get("controls", {}).items()}
        fields = import_fields(stored, _SERIES_KEYS)
        return PredictionSeries(**fields, sample=samples[stored["sample"]], controls=controls)

    return list(map(import_series, content["tracks"]))
