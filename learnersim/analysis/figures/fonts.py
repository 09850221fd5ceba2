"""User text in figures: escaped, and in a font that has its characters."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

lazy from matplotlib import font_manager
lazy from matplotlib.figure import Figure
lazy from matplotlib.ft2font import FT2Font
lazy from matplotlib.text import Text

FONT = "DejaVu Sans"  # bundled with matplotlib, so figures are identical on every system
_ZERO_WIDTH_SPACE = "\u200b"


def escape_text(text: Any) -> str:
    """Escape `$`, which starts a formula, and a leading `_`, which hides a legend entry."""
    escaped = str(text).replace("$", r"\$")
    return _ZERO_WIDTH_SPACE + escaped if escaped.startswith("_") else escaped


@cache
def _list_font_files() -> list[str]:
    """List font files, regular sans-serif first. Matplotlib's cache omits recently installed fonts."""

    def get_sort_key(file: str) -> tuple[bool, bool, bool, str]:
        name = Path(file).stem.lower()
        return (
            any(style in name for style in ("bold", "italic")),
            "sans" not in name,
            "regular" not in name,
            name,
        )

    files = sorted(font_manager.findSystemFonts(), key=get_sort_key)
    return [file for file in files if "lastresort" not in file.lower()]  # it draws a box for everything


@cache
def _register_font(file: str) -> str:
    font_manager.fontManager.addfont(file)
    return FT2Font(file).family_name


def _find_missing_characters(file: str, characters: set[str]) -> set[str]:
    font = FT2Font(file)
    return {character for character in characters if not font.get_char_index(ord(character))}


def apply_fallback_fonts(figure: Figure) -> None:
    """Add installed fonts to each text that has characters which `FONT` lacks."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    characters = {character for text in texts for character in text.get_text() if character.isprintable()}
    missing = _find_missing_characters(font_manager.findfont(FONT), characters) if characters else set()
    if not missing:
        return
    families = [FONT]
    for file in _list_font_files():
        with suppress(RuntimeError, OSError):  # a bitmap or damaged font
            if (remaining := _find_missing_characters(file, missing)) != missing:
                families.append(_register_font(file))
                missing = remaining
        if not missing:
            break
    for text in texts:
        text.set_fontfamily(families)


def has_fallback_fonts(figure: Figure) -> bool:
    return any(len(text.get_fontfamily()) > 1 for text in figure.findobj(Text))
