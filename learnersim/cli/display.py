"""Console output. Results go to standard output; progress, notes and errors to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from rich import box, progress
from rich.console import Console
from rich.table import Table

lazy from learnersim.jit import listen_for_compilation

# Brackets and colons in words and file names must not be parsed as markup.
_CONSOLE_OPTIONS: dict[str, Any] = {"markup": False, "highlight": False, "emoji": False}
_stdout = Console(**_CONSOLE_OPTIONS)
_stderr = Console(**_CONSOLE_OPTIONS, stderr=True)


def print_result(text: object = "") -> None:
    _stdout.print(str(text), soft_wrap=True)


def print_message(text: object) -> None:
    _stderr.print(str(text), soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*map(_format_cell, row))
    # A pipe or a file has no terminal width.
    Console(**_CONSOLE_OPTIONS, width=None if _stdout.is_terminal else 200).print(table)


def _format_cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


@contextmanager
def open_progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of the completed and total step counts. The bar appears at its first call."""
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    bar = progress.Progress(description, *columns, console=_stderr, redirect_stdout=sys.stdout.isatty())

    def update_bar(completed_count: int, total_count: int) -> None:
        if not bar.task_ids:
            bar.add_task(description)
            bar.start()
        bar.update(bar.task_ids[0], completed=completed_count, total=total_count)

    try:
        yield update_bar
    finally:
        if bar.task_ids:
            bar.stop()


def create_compilation_notifier() -> Callable[[], None]:
    """Return a function that reports a kernel's compilation, on its first call only."""
    return cache(
        lambda: print_message("Compiling the models for this machine. Later runs start much sooner.")
    )


def report_compilation() -> AbstractContextManager[None]:
    """Report, once, that this process compiles a kernel within the block."""
    return listen_for_compilation(create_compilation_notifier())


def print_skipped(skipped: Sequence[object]) -> None:
    if skipped:
        print_message(
            f"Skipped all or part of {len(skipped):,} of the input's lines or files, first {skipped[0]}"
        )
        print_message("`learnersim corpus show` lists them all.")
