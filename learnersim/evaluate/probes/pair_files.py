"""The reader of minimal pairs: Zorro's and BabySLM's files as released, and users' tables."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, NoReturn

from learnersim.core.csv_reader import Table
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.files import decode_strictly, split_lines
from learnersim.core.utterance import Utterance, split_text
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.corpus.discovery import InputFile, find_input_files

type PairOrder = Literal["grammatical", "ungrammatical"]
type _Row = tuple[int, str, str, str]  # line number, paradigm, grammatical, ungrammatical

_ZORRO_PARADIGMS = """
    agreement_determiner_noun-across_1_adjective agreement_determiner_noun-between_neighbors
    agreement_subject_verb-across_prepositional_phrase agreement_subject_verb-across_relative_clause
    agreement_subject_verb-in_question_with_aux agreement_subject_verb-in_simple_question
    anaphor_agreement-pronoun_gender argument_structure-dropped_argument argument_structure-swapped_arguments
    argument_structure-transitive binding-principle_a case-subjective_pronoun ellipsis-n_bar
    filler-gap-wh_question_object filler-gap-wh_question_subject irregular-verb island-effects-adjunct_island
    island-effects-coordinate_structure_constraint local_attractor-in_question_with_aux
    npi_licensing-matrix_question npi_licensing-only_npi_licensor quantifiers-existential_there
    quantifiers-superlative
"""
_BABYSLM_PARADIGMS = """
    adj_noun_order anaphor_gender_agreement anaphor_number_agreement determiner_noun_agreement
    noun_verb_agreement noun_verb_order
"""
# These files have no header, so only the name and the layout tell which sentence comes first.
_RELEASED_ORDERS: dict[tuple[str, int], PairOrder] = {
    **{(name, 1): "ungrammatical" for name in _ZORRO_PARADIGMS.split()},
    **{(name, 2): "grammatical" for name in _BABYSLM_PARADIGMS.split()},
}
_RELEASED_NAMES = {name for name, _ in _RELEASED_ORDERS}
_PAIR_COLUMNS = (("grammatical", "ungrammatical"), ("sentence_good", "sentence_bad"))
_GOLD_COLUMNS = ("type", "subtype", "id", "correct", "transcription")  # of BabySLM's gold.csv
_SUFFIXES = (".txt", ".csv", ".tsv")
_AMBIGUOUS = (
    "cannot tell which sentence of a pair is grammatical. Use a table with the columns grammatical and "
    "ungrammatical, keep the file name that Zorro or BabySLM released, or set first to 'grammatical' or "
    "'ungrammatical'"
)


class MinimalPairs(NamedTuple):
    """Pair i is utterances 2i (grammatical) and 2i + 1 (ungrammatical)."""

    paradigms: list[str]  # per pair
    utterances: UtteranceBatch


class _AmbiguousOrderError(InputError):
    """A file that neither a header, a released name nor `first` gives an order."""


def read_minimal_pairs(path: str | Path, first: PairOrder | None = None) -> MinimalPairs:
    """Read a file, a directory or a zip. `first` is the order in files that have no header."""
    if first not in (None, "grammatical", "ungrammatical"):
        raise LearnersimError(f"first={first!r}; expected 'grammatical', 'ungrammatical' or None.")
    sources = list(filter(_is_pair_file, find_input_files(Path(path).expanduser(), _raise_error)))
    has_released_files = any(source.path.stem in _RELEASED_NAMES for source in sources)
    paths_by_paradigm: dict[str, Path] = {}
    paradigms, utterances = [], []
    for source in sources:
        # A CSV file beside a benchmark may hold its published scores.
        is_optional = (
            has_released_files and source.path.suffix == ".csv" and source.path.stem not in _RELEASED_NAMES
        )
        try:
            rows = list(_iterate_rows(source, None if is_optional else first))
        except _AmbiguousOrderError:
            if is_optional:
                continue
            raise
        if not rows:
            raise InputError(source.path, "the file holds no pair")
        for line_number, paradigm, *texts in rows:
            if (other_path := paths_by_paradigm.setdefault(paradigm, source.path)) is not source.path:
                raise InputError(
                    source.path, f"the paradigm {paradigm!r} is also in {other_path}", line_number
                )
            pair = [Utterance(split_text(text)[0]) for text in texts]
            if not all(pair):
                raise InputError(source.path, "a sentence of the pair has no word", line_number)
            paradigms.append(paradigm)
            utterances += pair
    if not paradigms:
        raise InputError(path, f"it holds no file of minimal pairs ({', '.join(_SUFFIXES)})")
    return MinimalPairs(paradigms, UtteranceBatch.from_validated(utterances))


def _raise_error(error: InputError) -> NoReturn:
    raise error


def _is_pair_file(source: InputFile) -> bool:
    is_metadata = source.path.stem.lower() in ("readme", "license", "licence")
    return source.is_explicit or (source.path.suffix.lower() in _SUFFIXES and not is_metadata)


def _iterate_rows(source: InputFile, first: PairOrder | None) -> Iterator[_Row]:
    path, text = source.path, decode_strictly(source.path, source.load_bytes())
    if not text.strip():
        raise InputError(path, "the file is empty")
    for columns in (*_PAIR_COLUMNS, _GOLD_COLUMNS):
        try:
            table = Table(path, text, columns)
        except InputError:
            continue
        if columns is _GOLD_COLUMNS:
            return _iterate_gold_rows(path, table)
        rows = table.iterate_rows([*columns, "paradigm"])
        return (
            (number, paradigm or path.stem, grammatical, ungrammatical)
            for number, (grammatical, ungrammatical, paradigm) in rows
        )
    return _iterate_headerless_rows(path, text, first)


def _iterate_headerless_rows(path: Path, text: str, first: PairOrder | None) -> Iterator[_Row]:
    """A pair is two consecutive lines, or one line with a tab."""
    lines = [(n, line.strip().split("\t")) for n, line in enumerate(split_lines(text), 1) if line.strip()]
    width = min(len(lines[0][1]), 2)
    released_order = _RELEASED_ORDERS.get((path.stem, width))
    if not (order := first or released_order):
        raise _AmbiguousOrderError(path, _AMBIGUOUS)
    if released_order not in (None, order):
        raise InputError(path, f"first={first!r}, but this benchmark file has the {released_order} one first")
    if width == 1 and path.suffix.lower() != ".txt":
        raise InputError(path, "expected two sentences with a tab between them, or a header", lines[0][0])
    for line_number, cells in lines:
        if len(cells) != width:
            raise InputError(path, f"{len(cells)} tab-separated cells; expected {width}", line_number)
    sentences = [(line_number, cell) for line_number, cells in lines for cell in cells]
    if len(sentences) % 2:
        raise InputError(path, f"{len(sentences)} sentences; expected an even number", sentences[-1][0])
    for (line_number, one), (_, other) in zip(sentences[::2], sentences[1::2], strict=True):
        yield (
            (line_number, path.stem, one, other)
            if order == "grammatical"
            else (line_number, path.stem, other, one)
        )


def _iterate_gold_rows(path: Path, table: Table) -> Iterator[_Row]:
    """BabySLM's gold.csv has a row per sentence and voice."""
    pairs: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    line_numbers: dict[tuple[str, ...], int] = {}
    for line_number, (*key, correct, text) in table.iterate_rows(_GOLD_COLUMNS):
        line_numbers.setdefault(tuple(key), line_number)
        if pairs[tuple(key)].setdefault(correct, text) != text:
            raise InputError(path, f"id {key[2]} has two sentences with correct={correct}", line_number)
    for pair_key, texts in pairs.items():
        if texts.keys() != {"0", "1"}:
            cause = f"id {pair_key[2]} needs one sentence with correct=1 and one with correct=0"
            raise InputError(path, cause, line_numbers[pair_key])
        yield line_numbers[pair_key], pair_key[0], texts["1"], texts["0"]
