"""The expansion of a template, such as "(Q) A1 X1-3 B", into strings of roles."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.utterance import split_text

#: Each item is a role, such as "A1", or a literal word in lower case. The last is the terminator.
type RoleString = tuple[str, ...]

MAX_STRINGS = 10_000
MAX_TEMPLATE_WORDS = 40
CLASS_NAME = re.compile(r"[A-Z][A-Za-z]*")
_SELECTION = re.compile(rf"({CLASS_NAME.pattern})(?:([0-9]{{1,9}})(?:-([0-9]{{1,9}}))?)?")


def list_roles(selection: str, class_sizes: Mapping[str, int]) -> list[str]:
    """Return the roles of a class ("X"), of one member ("X2") or of a range of members ("X1-3")."""
    if not (match := _SELECTION.fullmatch(selection)):
        raise LearnersimError(f"{selection!r} is not a class, member or range, such as X, X2 or X1-3.")
    name, first, last = match.groups()
    if name not in class_sizes:
        raise create_unknown_name_error("vocabulary class", name, class_sizes)
    start, stop = int(first or 1), int(last or first or class_sizes[name])
    if not 1 <= start <= stop <= class_sizes[name]:
        raise LearnersimError(f"{selection!r} is out of range: {name} has members 1 to {class_sizes[name]}.")
    return [f"{name}{number}" for number in range(start, stop + 1)]


def validate_word(word: str) -> str:
    """Return `word` as a learner receives it; raise an error unless it is one word without punctuation."""
    words, terminator = split_text(word)
    if len(words) != 1 or terminator or re.search(r"[()|,]", word):
        raise LearnersimError(f"{word!r} is not one word without punctuation.")
    return words[0]


def _list_choices(slot: str, class_sizes: Mapping[str, int]) -> list[str]:
    """Return what can fill `slot`; "" omits it."""
    is_optional = slot.startswith("(") and slot.endswith(")")
    choices = [""] * is_optional
    for item in (slot[1:-1] if is_optional else slot).split("|"):
        choices += list_roles(item, class_sizes) if item[:1].isupper() else [validate_word(item)]
    return choices


def expand_templates(templates: Sequence[str], class_sizes: Mapping[str, int]) -> list[RoleString]:
    """Return every string of each template in turn. A string that two templates produce occurs twice.

    Examples
    --------
    >>> expand_templates(["the X2-3?"], {"X": 3})
    [('the', 'X2', '?'), ('the', 'X3', '?')]
    """
    strings: list[RoleString] = []
    for template in map(str.strip, templates):
        terminator = template[-1] if template.endswith((".", "?", "!")) else "."
        slots = template.removesuffix(terminator).split()
        if len(slots) > MAX_TEMPLATE_WORDS:
            raise LearnersimError(f"a template has {len(slots):,} words; the limit is {MAX_TEMPLATE_WORDS}.")
        choices = [_list_choices(slot, class_sizes) for slot in slots]
        if all("" in items for items in choices):
            raise LearnersimError(f"the template {template!r} produces an empty string.")
        if (count := len(strings) + prod(map(len, choices))) > MAX_STRINGS:
            raise LearnersimError(f"the templates produce {count:,} strings; the limit is {MAX_STRINGS:,}.")
        strings += [(*filter(None, items), terminator) for items in product(*choices)]
    return strings
