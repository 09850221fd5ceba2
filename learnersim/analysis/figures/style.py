"""The theme, axes and file output that all figures share.

Figures are 3.4 to 7 inches wide, a journal's column to its page, with 7-point labels. A model has the
colour that its spec states, or else an unused one, in every figure of a report. A twin has its learner's
colour, dashed; the scrambled control is dotted; baselines are grey; conditions run from light to dark.

Words in a script that the default font lacks, such as Chinese, use any installed font that has them. If
matplotlib warns of a missing glyph, install one (on Debian, `fonts-noto-cjk`) and rebuild the report.
"""

import io
from collections.abc import Callable, Sequence
from functools import wraps
from math import ceil
from pathlib import Path
from typing import Any, Concatenate, NamedTuple

import numpy as np
import pandas as pd
lazy import matplotlib
lazy from matplotlib import ticker
lazy from matplotlib.axes import Axes
lazy from matplotlib.axis import Axis
lazy from matplotlib.figure import Figure
lazy from matplotlib.transforms import offset_copy

from learnersim.analysis.figures.fonts import FONT, apply_fallback_fonts, has_fallback_fonts
from learnersim.analysis.figures.layout import LineStyle
from learnersim.analysis.formatting import format_age
from learnersim.analysis.tables import get_output_path
from learnersim.core.errors import LearnersimError
from learnersim.storage.atomic_write import write_atomically

TEXT_COLOR, GRAY = "#222222", "#777777"
MARKERS = "osD^vP<>X"
PNG_DPI = 220
_ITEM_COLORS = ["#222255", "#BB5566", "#DDAA33", "#77AADD", "#225522", "#999999", "#44BB99"]
_FONT_SIZE = 7  # points
_MIN_SCORE_RANGE = 0.1  # a narrower axis would exaggerate small differences
_THEME: dict[Any, Any] = {
    "font.family": FONT,
    "font.size": _FONT_SIZE,
    "axes.titlesize": _FONT_SIZE + 1,
    "axes.titleweight": "normal",  # each further font face must be subset for every PDF
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e9e9e9",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.handlelength": 2.4,
    "legend.columnspacing": 1.2,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.8,
    "lines.solid_capstyle": "round",
    "text.usetex": False,
    "text.parse_math": True,  # required for an escaped dollar sign to print as a dollar sign
    **{
        f"{axis}tick.major.{key}": size
        for axis in "xy"
        for key, size in [("size", 2.5), ("width", 0.6), ("pad", 2)]
    },
    **dict.fromkeys(["axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"], _FONT_SIZE),
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], TEXT_COLOR
    ),
    **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "white"),
}

type PlotFunction[**Arguments] = Callable[Concatenate[pd.DataFrame, Arguments], Figure]


def apply_theme[**Arguments](plot: PlotFunction[Arguments]) -> PlotFunction[Arguments]:
    """Decorate a plot function to use the theme, without changing rcParams, and to label synthetic speech."""

    @wraps(plot)
    def plot_with_theme(table: pd.DataFrame, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        if table.empty:
            raise LearnersimError(f"{plot.__name__} was given an empty table.")
        with matplotlib.rc_context(_THEME):
            figure = plot(table, *args, **kwargs)
            if _is_synthetic(table) and not any(text.get_gid() == "synthetic" for text in figure.texts):
                corner = offset_copy(figure.transFigure, figure, -0.03, -0.03)
                style: LineStyle = {"ha": "right", "va": "top", "color": GRAY, "size": _FONT_SIZE - 1}
                figure.text(1, 1, "Synthetic speech", transform=corner, gid="synthetic", **style)
            apply_fallback_fonts(figure)
        return figure

    return plot_with_theme


def _is_synthetic(table: pd.DataFrame) -> bool:
    if "synthetic" in table:
        return bool(table["synthetic"].any())
    return "child" in table and any(str(child).startswith("synthetic") for child in table["child"].unique())


def build_item_styles(names: Sequence[str]) -> dict[str, LineStyle]:
    """Return a distinct style for each line that is a tag or a word, not a model."""
    return {
        name: {
            "color": _ITEM_COLORS[index % len(_ITEM_COLORS)],
            "marker": MARKERS[index % len(MARKERS)],
            "markersize": 2.6,
            "linewidth": 1.1,
        }
        for index, name in enumerate(names)
    }


def format_short_count(value: float, _position: Any = None) -> str:
    """Format 1,500 as 1.5k."""
    scale, unit = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / scale:.4g}{unit}"


def _freeze_ticks(axis: Axis) -> None:
    """Run the locator once and keep the visible ticks; each layout and draw pass would otherwise rerun it."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(
        ticker.FixedLocator([tick for tick in axis.get_majorticklocs() if low <= tick <= high])
    )


def format_time_axis(ax: Axes, x: str, values: Sequence[float] | pd.Series) -> None:
    """Show words heard on a logarithmic axis, or age as years;months, over the range of `values`."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if x == "tokens":
        low, high = max(low, 1) / 1.2, max(high, 1) * 1.2
        ax.set_xscale("log")
        multiples = [1] if high > 100 * low else [1, 3] if high > 10 * low else [1, 2, 5]
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=multiples, numticks=12))
        ax.xaxis.set_major_formatter(format_short_count)
    else:
        margin = max((high - low) * 0.04, 0.1) if high - low >= 1 else 1
        low, high = max(low - margin, 0), high + margin
        step = (
            12 * ceil((high - low) / 54)
            if high - low > 27
            else 6
            if high - low > 12
            else 3
            if high - low > 4
            else 1
        )
        ax.xaxis.set_major_locator(ticker.MultipleLocator(step))
        ax.xaxis.set_major_formatter(lambda months, _: format_age(months))
    ax.xaxis.set_minor_locator(ticker.NullLocator())
    ax.set_xlim(low, high)
    _freeze_ticks(ax.xaxis)
    ax.set_xlabel("Words heard" if x == "tokens" else "Age (years;months)", labelpad=2)


def format_score_axis(ax: Axes, rows: pd.DataFrame, zoom: bool = False) -> None:
    """Show the whole range of a bounded metric, so that panels are comparable, unless `zoom` is set."""
    minimum, maximum = rows[["minimum", "maximum"]].iloc[0]
    low, high = ax.dataLim.intervaly
    ax.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    if np.isfinite(extent := maximum - minimum):
        width = max(high - low, _MIN_SCORE_RANGE * extent) if zoom else extent
        low = max(minimum, min((low + high - width) / 2, maximum - width)) if zoom else minimum
        ax.set_ylim(low - 0.03 * width, low + 1.04 * width)
    elif high - low < _MIN_SCORE_RANGE * low:
        ax.set_ylim(low * (1 - _MIN_SCORE_RANGE / 2), high * (1 + _MIN_SCORE_RANGE / 2))
    _freeze_ticks(ax.yaxis)
    ax.yaxis.set_major_formatter("{x:,g}")


class FigureFiles(NamedTuple):
    png: bytes
    pdf: bytes
    width_inches: float

    def save(self, path: str | Path) -> None:
        write_atomically(get_output_path(path, ".png", ".pdf"), self.png)
        write_atomically(get_output_path(path, ".pdf", ".png"), self.pdf)


def save_figure(figure: Figure, path: str | Path) -> bytes:
    """Write a figure as both .png and .pdf, with its fonts embedded.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
    path : str or Path
        With either suffix, or with none.

    Returns
    -------
    bytes
        The content of the PNG file.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     save_figure(Figure((1, 1)), Path(directory, "empty"))[1:4]
    b'PNG'
    """
    files = render_figure(figure)
    files.save(path)
    return files.png


def render_figure(figure: Figure) -> FigureFiles:
    """Return the content of a figure's files, without writing them."""
    png, pdf, engine = io.BytesIO(), io.BytesIO(), figure.get_layout_engine()
    # Journals require TrueType (42), but some fallback fonts embed correctly only as outlines (3).
    settings: dict[Any, Any] = {
        "pdf.fonttype": 3 if has_fallback_fonts(figure) else 42,
        "savefig.bbox": "standard",
        "text.hinting": "no_hinting",  # faster, and as the PDF has it
    }
    with matplotlib.rc_context(
        settings | {"figure.autolayout": False, "figure.constrained_layout.use": False}
    ):
        if engine:  # solve the layout once; with an engine set, each savefig would add a layout pass
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(png, format="png", dpi=PNG_DPI, pil_kwargs={"compress_level": 2})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        figure.set_layout_engine(engine)
    return FigureFiles(png.getvalue(), pdf.getvalue(), figure.get_figwidth())
