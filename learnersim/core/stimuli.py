"""The stimuli of a nonce-word experiment, from a table with the columns role, category and text."""

from dataclasses import dataclass, field
from pathlib import Path

from learnersim.core.csv_reader import read_table
from learnersim.core.errors import InputError
from learnersim.core.languages import PACKS_DIRECTORY, STIMULI_FILE, migrate_data_path
from learnersim.core.utterance import Utterance, as_utterance

SLOT = "_"
SHIPPED = {
    name: PACKS_DIRECTORY / code / STIMULI_FILE
    for name, code in {"english": "eng", "french": "fra", "spanish": "spa", "german": "deu"}.items()
}


@dataclass(frozen=True)
class Stimuli:
    """Nonce words, and for each category its contexts: utterances with one SLOT."""

    words: list[str] = field(default_factory=list)
    familiarise: dict[str, list[Utterance]] = field(default_factory=dict)
    test: dict[str, list[Utterance]] = field(default_factory=dict)


def get_slot_neighbors(context: Utterance) -> tuple[str, str]:
    """Return the words to the left and right of the slot; "" is an utterance boundary."""
    slot_index, padded = context.words.index(SLOT), ("", *context.words, "")
    return padded[slot_index], padded[slot_index + 2]


def read_stimuli(source: str | Path) -> Stimuli:
    """Read and validate a stimuli table; `source` is a path or a key of SHIPPED."""
    path, stimuli = SHIPPED.get(str(source)) or migrate_data_path(source), Stimuli()
    roles = {"familiarise": stimuli.familiarise, "familiarize": stimuli.familiarise, "test": stimuli.test}
    test_lines = {}
    for line_number, (role, category, text) in read_table(path, ["role", "category", "text"]):
        role, utterance = role.lower(), as_utterance(text)
        if role == "word":
            if len(utterance) != 1:
                raise InputError(path, f"a nonce word is one word, not {text!r}", line_number)
            stimuli.words.append(utterance[0])
        elif role not in roles:
            raise InputError(path, f"the role must be word, familiarise or test, not {role!r}", line_number)
        elif not category or utterance.words.count(SLOT) != 1:
            raise InputError(
                path, f"a context needs a category, and one {SLOT} for the nonce word", line_number
            )
        else:
            roles[role].setdefault(category, []).append(utterance)
            if role == "test":
                test_lines[get_slot_neighbors(utterance)] = line_number
    for contexts in stimuli.familiarise.values():
        for context in contexts:
            if duplicate_line := test_lines.get(get_slot_neighbors(context)):
                raise InputError(
                    path, f"a test context must be new, but this repeats {str(context)!r}", duplicate_line
                )
    if not stimuli.words or not stimuli.familiarise:
        raise InputError(path, "the table needs a row with the role word, and one with the role familiarise")
    if untested := stimuli.familiarise.keys() - stimuli.test.keys():
        raise InputError(path, f"the category {min(untested)!r} has no test context")
    if len(stimuli.test) < 2:
        raise InputError(path, "a preference needs test contexts of two categories or more")
    return stimuli
