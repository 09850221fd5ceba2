"""Distinct colors for the models of a figure."""

import re
from collections.abc import Iterator, Mapping
from colorsys import hls_to_rgb
from itertools import count

from learnersim.core.errors import LearnersimError

# Paul Tol's colors, which readers with color blindness can tell apart. No built-in learner states one.
PALETTE = ("#AA4499", "#117733", "#EE6677", "#44AA99", "#663333", "#6699CC", "#997700")
_GOLDEN_RATIO = 0.6180339887498949


def validate_color(color: object, owner: str) -> None:
    """Raise unless `color` is "#RRGGBB" or empty."""
    if not isinstance(color, str) or not re.fullmatch(r"(#[0-9A-Fa-f]{6})?", color):
        raise LearnersimError(f"{owner}: color={color!r}; expected the form '#RRGGBB'.")


def assign_colors(preferred_colors: Mapping[str, str]) -> dict[str, str]:
    """Give each name a different color.

    Parameters
    ----------
    preferred_colors : mapping
        From name to "#RRGGBB", or to "" for no preference. Of two names with one color, the first keeps it.

    Returns
    -------
    dict
        From name to "#RRGGBB".

    Examples
    --------
    >>> assign_colors({"first": "", "second": "#AA4499", "third": "#aa4499"})
    {'first': '#117733', 'second': '#AA4499', 'third': '#EE6677'}
    """
    owners = {color.upper(): name for name, color in reversed(list(preferred_colors.items())) if color}
    for name, color in preferred_colors.items():
        if owners.get(color.upper()) != name:
            owners[next(candidate for candidate in _generate_colors() if candidate not in owners)] = name
    colors = {name: color for color, name in owners.items()}
    return {name: colors[name] for name in preferred_colors}


def _generate_colors() -> Iterator[str]:
    yield from PALETTE
    for index in count():
        channels = hls_to_rgb(index * _GOLDEN_RATIO % 1, 0.3 + 0.25 * (index * 2**0.5 % 1), 0.7)
        yield "#" + bytes(round(255 * channel) for channel in channels).hex().upper()
