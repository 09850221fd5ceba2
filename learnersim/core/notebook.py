"""Display in Jupyter: HTML summaries and a progress bar."""

import sys
from collections.abc import Callable, Mapping
from html import escape

lazy import pandas as pd

MAX_ROWS = 40


def format_summary_html(title: str, tables: Mapping[str, pd.DataFrame]) -> str:
    """Return the title and each non-empty table under its caption. All text is escaped."""
    parts = [f"<p><strong>{escape(title)}</strong></p>"]
    for caption, table in tables.items():
        if len(table):
            body = table.to_html(index=False, na_rep="", float_format="{:.3f}".format, max_rows=MAX_ROWS)
            parts.append(f"<p>{escape(caption)}</p>{body}")
    # The class stops Jupyter from typesetting text between dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def create_progress_callback(description: str) -> Callable[[int, int], None]:
    """Return a function of the completed and total step counts, which shows a bar only in a notebook."""
    ipython = sys.modules.get("IPython")
    if not ipython or not hasattr(ipython.get_ipython(), "kernel"):
        return lambda completed_count, total_count: None
    handle = ipython.display.display({"text/plain": description}, raw=True, display_id=True)

    def update_bar(completed_count: int, total_count: int) -> None:
        text = f"{description}: {completed_count} of {total_count}"
        bar = f'<progress value="{completed_count}" max="{total_count}"></progress> {escape(text)}'
        handle.update({"text/plain": text, "text/html": bar}, raw=True)

    return update_bar
