"""Warnings about a run. Those that differ only in the child collapse into one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MAX_LISTED_ITEMS = 12


@dataclass(frozen=True)
class Note:
    """A warning. In `template`, {children}, {items} and {item_count} stand for the merged values."""

    template: str
    child: str = ""
    items: tuple[str, ...] = ()


def format_notes(notes: Iterable[Note]) -> list[str]:
    """Return one message per template, in order of first occurrence."""
    groups: defaultdict[str, list[Note]] = defaultdict(list)
    for note in dict.fromkeys(notes):
        groups[note.template].append(note)
    return [_format_group(template, group) for template, group in groups.items()]


def _format_group(template: str, notes: Sequence[Note]) -> str:
    child_count = len(children := list(dict.fromkeys(note.child for note in notes)))
    item_counts = Counter(item for _, item in dict.fromkeys((n.child, i) for n in notes for i in n.items))
    items = [item for item, _ in item_counts.most_common()]
    # An item that applies to only some of the children must not be attributed to them all.
    is_shared = all(count == child_count for count in item_counts.values())
    names = format_items(children) if is_shared else f"one or more of {child_count} children"
    values = {"{children}": names, "{item_count}": str(len(items)), "{items}": format_items(items)}
    for placeholder, value in values.items():
        template = template.replace(placeholder, value)
    return template


def format_items(items: Sequence[str]) -> str:
    """Join up to MAX_LISTED_ITEMS of `items`, and count the rest."""
    omitted_count = len(items) - MAX_LISTED_ITEMS
    return ", ".join(items[:MAX_LISTED_ITEMS]) + (f" and {omitted_count} more" if omitted_count > 0 else "")
