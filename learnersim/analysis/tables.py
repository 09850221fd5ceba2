"""Tables as files: CSV for programs, LaTeX for papers."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from learnersim.analysis import formatting
from learnersim.storage.atomic_write import write_atomically
from learnersim.storage.csv_writer import write_csv

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {"–": "--", "\n": " ", "\r": " "}
)
_NUMBER_PATTERN = r"[-–\d][-–\d.,;%()\[\] ]*|unlimited|"
_MAX_UNWRAPPED_LENGTH = 40


def format_latex_cell(value: Any) -> str:
    """Return LaTeX that prints `value` literally."""
    if isinstance(value, float):
        value = (
            formatting.format_count(value)
            if value.is_integer() and abs(value) > 1
            else formatting.format_score(value)
        )
    text = str(value)
    if re.fullmatch(r"[-\d.,%\[\] ]+", text):
        return re.sub(r"(?<!\d)-(?=\d)", "$-$", _escape_latex(text))
    return _escape_latex(text)


def _escape_latex(text: str) -> str:
    escaped = "{}".join(
        part.translate(_LATEX_ESCAPES) for part in re.split("(?<=-)(?=-)", text)
    )  # -- is a dash
    # After the end of a row, these would be read as its options.
    return "{}" + escaped if escaped.lstrip().startswith(("[", "*")) else escaped


def find_numeric_columns(table: pd.DataFrame) -> list[bool]:
    """Return whether each column holds numbers, which are right-aligned."""
    return [
        pd.api.types.is_numeric_dtype(column) or bool(column.astype(str).str.fullmatch(_NUMBER_PATTERN).all())
        for _, column in table.items()
    ]


def to_latex(table: pd.DataFrame, caption: str = "") -> str:
    """Format a table as LaTeX for the booktabs package, with all text escaped.

    Parameters
    ----------
    table : DataFrame
    caption : str
        If not empty, the table is wrapped in a float with this caption.

    Returns
    -------
    str

    Examples
    --------
    >>> print(to_latex(pd.DataFrame({"score": [0.5]})).splitlines()[4][:5])
    0.500
    """
    is_long = [
        max(map(len, map(str, column)), default=0) > _MAX_UNWRAPPED_LENGTH for _, column in table.items()
    ]
    wrapped_column = f"p{{{0.6 / max(sum(is_long), 1):.2f}\\linewidth}}"
    columns = "".join(
        wrapped_column if is_wrapped else "lr"[is_numeric]
        for is_wrapped, is_numeric in zip(is_long, find_numeric_columns(table), strict=True)
    )
    header, *body = (
        " & ".join(map(format_latex_cell, row)) + r" \\"
        for row in [table.columns, *table.itertuples(index=False)]
    )
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    if caption:
        lines = [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{format_latex_cell(caption)}}}",
            *lines,
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def save_table(
    table: pd.DataFrame, path: str | Path, caption: str = "", shown: pd.DataFrame | None = None
) -> None:
    """Write a table as both .csv and .tex.

    Parameters
    ----------
    table : DataFrame
    path : str or Path
        With either suffix, or with none.
    caption : str
        The LaTeX caption.
    shown : DataFrame, optional
        A formatted table for the LaTeX file, in place of `table`.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     save_table(pd.DataFrame({"score": [0.5]}), Path(directory, "scores"))
    ...     sorted(path.name for path in Path(directory).iterdir())
    ['scores.csv', 'scores.tex']
    """
    write_csv(table, get_output_path(path, ".csv", ".tex"))
    write_atomically(
        get_output_path(path, ".tex", ".csv"), to_latex(table if shown is None else shown, caption)
    )


def get_output_path(path: str | Path, suffix: str, other_suffix: str) -> Path:
    """Return `path` with `suffix`, which replaces `suffix` or `other_suffix` and is otherwise appended."""
    path = Path(path)
    return (
        path.with_suffix(suffix)
        if path.suffix in (suffix, other_suffix)
        else path.with_name(path.name + suffix)
    )
