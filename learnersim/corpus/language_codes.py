"""Conversion of the language identifiers in transcripts and file names to ISO 639-3 codes."""

import re
from pathlib import Path

from learnersim.core.languages import find_language_code

_UD_FILE_NAME = re.compile(r"([a-z]{2,3})(_\w+)?-ud\b")
_UD_DIRECTORY_NAME = re.compile(r"UD_([A-Za-z_]+)\b")


def parse_language_list(text: str) -> str:
    """Return the code of the first language in a header or cell such as `eng, spa`, or ""."""
    identifier = next(iter(re.findall(r"[\w-]+", text)), "")
    if identifier == "nan":  # a missing value, as pandas writes it
        return ""
    if re.fullmatch("[a-z]{3}", identifier):
        return identifier  # the usual case, which does not need the code table to be loaded
    return "" if identifier == "NA" else identifier and find_language_code(identifier)


def infer_language_from_path(path: Path) -> str:
    """Return the language of a UD file, as in `en_ewt-ud-dev.conllu` or `UD_English-EWT/`, or ""."""
    if match := _UD_FILE_NAME.match(path.name):
        return find_language_code(match[1])
    matches = filter(None, map(_UD_DIRECTORY_NAME.match, reversed(path.absolute().parent.parts)))
    return next((find_language_code(match[1].replace("_", " ")) for match in matches), "")
