"""Errors in a user's request or input. The command line prints these without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LearnersimError(ValueError):
    """A request or an input that cannot be used; the message says why."""


class InputError(LearnersimError):
    """An error in a file, with its line number if known."""

    def __init__(self, file: object, cause: str, line: int | None = None) -> None:
        super().__init__(str(file), cause, line)
        self.file, self.cause, self.line = str(file), cause, line

    def __str__(self) -> str:
        location = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{location}: {self.cause}"


def create_unknown_name_error(description: str, name: str, valid_names: Iterable[str]) -> LearnersimError:
    """Return the error for an unknown `name`, with the closest of `valid_names`."""
    choices = sorted(valid_names)
    by_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(name.lower(), by_case, n=1)
    hint = f"Did you mean {by_case[nearest[0]]!r}?" if nearest else f"Choose from: {', '.join(choices)}."
    return LearnersimError(f"Unknown {description} {name!r}. {hint}")
