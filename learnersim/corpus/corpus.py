"""Corpus: utterances, with the gold annotation and the provenance that models never receive."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np
lazy import pandas as pd

from learnersim.core.arrays import Array, Ints
from learnersim.core.notebook import format_summary_html
from learnersim.core.utterance import Utterance
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.corpus.tags import TAGSETS, UNKNOWN_TAGSET, Gold, compute_gold
from learnersim.corpus.trees import Tree
lazy from learnersim.corpus.export import build_token_table

SYNTHETIC = "synthetic"
_UTTERANCE_FIELDS = (
    "child",
    "recordings",
    "transcripts",
    "speakers",
    "roles",
    "is_target",
    "tagsets",
    "languages",
    "tree_shapes",
)
_TOKEN_FIELDS = ("tag_codes", "heads", "relations")


class Skipped(NamedTuple):
    """A line or file of the input that was omitted, in whole or in part."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        return f"{self.file}{'' if self.line is None else f', line {self.line}'}: {self.cause}"


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """A sequence of annotated utterances: one child after another, each in order of age.

    `learnersim.read` and `learnersim.synthetic` create it. An integer index gives an Utterance; a slice, a
    mask or a list of indices gives a Corpus.

    Examples
    --------
    >>> from learnersim.corpus import generate_corpus
    >>> corpus = generate_corpus(200, children=2)
    >>> list(corpus.children()), corpus.language, len(corpus[:5])
    (['synthetic-1', 'synthetic-2'], 'eng', 5)
    """

    name: str
    utterances: UtteranceBatch
    child: Array  # str per utterance: the name of the recording's target child
    recordings: Ints  # per utterance, ascending: a child's transcripts of one age, or a file without an age
    speakers: Array  # str per utterance: the code, such as MOT
    roles: Array  # str per utterance
    tagsets: Ints  # per utterance: an index into TAGSETS
    languages: Array  # str per utterance: the ISO 639-3 code of the child's language, or ""
    tag_codes: Ints  # per token: an index into tag_names
    tag_names: tuple[str, ...]  # the transcript's own tags; the first is "", for none
    heads: Ints | None = None  # per token: its head's position in the utterance from 1; 0 root; -1 unknown
    relations: Array | None = None  # str per token, in lower case: its relation to its head, or ""
    tree_shapes: Array | None = None  # per utterance: its Tree's (tags, spans), or None
    unit: str = "word"
    is_target: Array | None = None  # bool per utterance: whether the speaker is the target child
    empty_utterance_count: int = 0  # utterances dropped because they held no word, such as xxx
    skipped: tuple[Skipped, ...] = ()
    checksums: Mapping[str, str] = field(default_factory=dict)  # SHA-256 of each file or zip that was read
    ignored_files: Mapping[str, int] = field(default_factory=dict)  # media and metadata files, by suffix
    child_evidence: Mapping[str, str] = field(default_factory=dict)  # what identifies each child
    children_without_input: tuple[str, ...] = ()  # children with no utterance by the selected speakers
    language_directory: Path | None = None  # the language pack given as `language`
    transcripts: Array | None = None  # str per utterance: its file's path; a recording may have several
    notes: tuple[str, ...] = ()  # what pooling omitted or changed
    child_speech_reader: Callable[[], Corpus] | None = None  # set if the speakers option left the child out

    def __len__(self) -> int:
        return len(self.utterances)

    def __iter__(self) -> Iterator[Utterance]:
        return iter(self.utterances)

    def __repr__(self) -> str:
        size = f"{len(self):,} utterances, {len(self.tag_codes):,} {self.unit}s"
        return f"<Corpus {self.name}: {size}{f', {len(self.skipped):,} skipped' if self.skipped else ''}>"

    def _repr_html_(self) -> str:
        children = pd.DataFrame(self.summary()["children"] if len(self) else [])
        children = children.filter(["child", "ages", "recordings", "utterances", "words", "share_scored"])
        if len(children):
            children["ages"] = [
                f"{ages[0]:.1f} to {ages[1]:.1f}" if ages else "" for ages in children["ages"]
            ]
        tables = {
            "Children, with ages in months": children,
            "First utterances": pd.DataFrame({"utterance": map(str, self.utterances[:5])}),
        }
        return format_summary_html(repr(self)[1:-1], tables)

    @overload
    def __getitem__(self, index: int) -> Utterance: ...
    @overload
    def __getitem__(self, index: slice | Array | list[int] | list[bool]) -> Corpus: ...
    def __getitem__(self, index: Any) -> Utterance | Corpus:
        """Return one utterance, or the Corpus selected by a slice, a mask or indices."""
        if isinstance(index, int | np.integer):
            return next(iter(self.utterances[[index]]))
        tokens = self.utterances.find_token_positions(index)
        columns = {
            name: column[rows]
            for names, rows in ((_UTTERANCE_FIELDS, index), (_TOKEN_FIELDS, tokens))
            for name in names
            if (column := getattr(self, name)) is not None
        }
        return replace(self, utterances=self.utterances[index], **columns)

    @cached_property
    def synthetic(self) -> bool:
        """Whether any of it is generated. This is inferred from child names, so it survives an export."""
        return any(name.startswith(SYNTHETIC) for name in set(self.child))

    @cached_property
    def language(self) -> str:
        """The most frequent code in `languages`, or "" if no language is known."""
        counts = Counter(self.languages.tolist())
        return max(filter(None, counts), key=counts.__getitem__, default="")

    def get_pack_source(self, code: str | None = None) -> str | Path:
        """Return the argument of `load_language_pack` for `code`, which defaults to `language`."""
        return self.language_directory or (self.language if code is None else code)

    @property
    def tagged(self) -> bool:
        return bool(self.tag_codes.any())

    @property
    def default_scheme(self) -> str:
        """`twelve`, or `raw` if no built-in map recognizes the tags."""
        return "raw" if self.tagged and (self.tagsets == UNKNOWN_TAGSET).any() else "twelve"

    @cached_property
    def trees(self) -> list[Tree | None] | None:
        """Each utterance's gold tree, if the corpus has any."""
        if self.tree_shapes is None:
            return None
        pairs = zip(self.utterances, self.tree_shapes, strict=True)
        return [Tree(utterance.words, *shape) if shape else None for utterance, shape in pairs]

    def children(self) -> dict[str, Corpus]:
        """Split the corpus by child.

        Returns
        -------
        dict of str to Corpus
            Each child's utterances, by name.
        """
        child_ids = {name: i for i, name in enumerate(dict.fromkeys(self.child))}
        if len(child_ids) == 1:
            return {name: replace(self, name=name) for name in child_ids}
        codes = np.fromiter(map(child_ids.__getitem__, self.child), np.int32, len(self))
        return {name: replace(self[np.flatnonzero(codes == i)], name=name) for name, i in child_ids.items()}

    def gold(self, tags: str | Path = "twelve") -> Gold:
        """Map each token's tag to a category.

        Parameters
        ----------
        tags : str or Path
            A name in SCHEMES, or a table with the columns `tag` and `category`.

        Returns
        -------
        Gold
            A code per token (-1 if it is not scored), and the category names.
        """
        sources = np.full(len(self), self.language_directory, object) if self.language_directory else None
        languages = self.languages if sources is None else sources
        return compute_gold(tags, self.utterances, self.tag_codes, self.tag_names, self.tagsets, languages)

    def summary(self) -> dict[str, Any]:
        """Return the counts that `learnersim corpus show` prints, as a dict of JSON values."""
        return {
            "name": self.name,
            "synthetic": self.synthetic,
            "unit": self.unit,
            **self._compute_counts(),
            "children": [
                {"child": name, **part._compute_counts(), "evidence": self.child_evidence.get(name, "")}
                for name, part in self.children().items()
            ],
            "children_without_input": list(self.children_without_input),
            "utterances_without_words": self.empty_utterance_count,
            "ignored_files": dict(self.ignored_files),
            "skipped": [entry._asdict() for entry in self.skipped],
        }

    def _compute_counts(self) -> dict[str, Any]:
        ages = self.utterances.ages[~np.isnan(self.utterances.ages)]
        words = len(self.tag_codes)
        return {
            "recordings": len(np.unique(self.recordings)),
            "utterances": len(self),
            "words": words,
            "word_types": len(self.utterances.vocabulary),
            "ages": [float(ages.min()), float(ages.max())] if len(ages) else None,
            "utterances_without_age": len(self) - len(ages),
            "share_tagged": int(np.count_nonzero(self.tag_codes)) / max(words, 1),
            "share_scored": int(np.sum(self.gold(self.default_scheme).codes >= 0)) / max(words, 1),
            "tagsets": [(*TAGSETS, "unknown")[i] for i in np.unique(self.tagsets)] if self.tagged else [],
            "language": self.language,
            "roles": dict(Counter(self.roles).most_common()),
        }

    def to_table(self) -> pd.DataFrame:
        """Return the token table: a DataFrame with a row per word, which `learnersim.read` accepts."""
        return build_token_table(self)
