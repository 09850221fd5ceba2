"""The figure of an experiment report: a panel per effect, and a row per learner."""

from math import ceil
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from learnersim.analysis.figures.fonts import escape_text
from learnersim.analysis.figures.layout import PAGE_WIDTH, LineStyle
from learnersim.analysis.figures.style import GRAY, TEXT_COLOR, apply_theme
from learnersim.analysis.statistics import split_groups
from learnersim.laboratory.effects import CANNOT_DO, INCONCLUSIVE, MATCHES, MISSES, UNSCORED

MAX_PANELS = 24
_MAX_COLUMNS = 4
_MIN_EXTENT = 0.25  # bits; a narrower axis would exaggerate small effects
_VERDICT_STYLES: dict[str, LineStyle] = {
    MATCHES: {"color": "#0072B2", "marker": "o"},
    MISSES: {"color": "#D55E00", "marker": "s"},
    INCONCLUSIVE: {"color": TEXT_COLOR, "marker": "D", "markerfacecolor": "white"},
    UNSCORED: {"color": TEXT_COLOR, "marker": "o"},
}
_CONTROL_STYLES: dict[str, LineStyle] = {
    "scrambled": {"color": GRAY, "marker": "x"},
    "untrained": {"color": GRAY, "marker": "|", "markersize": 7},
}


@apply_theme
def plot_effects(effects: pd.DataFrame) -> Figure:
    """Plot each learner's effect with its interval and controls, for the first MAX_PANELS effects."""
    effects = effects[effects["verdict"] != CANNOT_DO]
    models = effects["model"].unique().tolist()
    panels = split_groups(effects, ["experiment", "condition"])[:MAX_PANELS]
    column_count = min(len(panels), _MAX_COLUMNS)
    row_count = ceil(len(panels) / column_count)
    height = row_count * (0.7 + 0.14 * len(models)) + 0.45
    figure = Figure((PAGE_WIDTH if column_count > 2 else 5.2, height), layout="constrained")
    axes = figure.subplots(row_count, column_count, sharey=True, squeeze=False).ravel()
    for ax, (_, rows) in zip(axes, panels, strict=False):
        _draw_panel(ax, rows, models)
    for ax in axes[len(panels) :]:
        ax.remove()
    axes[0].set_yticks(range(len(models)), [escape_text(fill(model, 30)) for model in models])
    axes[0].set_ylim(len(models) - 0.4, -0.6)
    styles = {name: style for name, style in _VERDICT_STYLES.items() if name in effects["verdict"].array}
    styles |= _CONTROL_STYLES
    handles = [Line2D([], [], linestyle="", **style) for style in styles.values()]
    title = "Preference for the targets (bits per item)"
    figure.legend(handles, list(styles), loc="outside lower center", ncols=len(styles), title=title)
    return figure


def _draw_panel(ax: Axes, rows: pd.DataFrame, models: list[str]) -> None:
    ax.axvline(0, color="#bbbbbb", linewidth=0.6)
    for row in rows.to_dict("records"):
        y, style = models.index(row["model"]), _VERDICT_STYLES[row["verdict"]]
        for control, control_style in _CONTROL_STYLES.items():
            ax.plot(row[control], y, **control_style)
        ax.plot([row["effect_low"], row["effect_high"]], [y, y], color=style["color"], linewidth=1.1)
        ax.plot(row["effect"], y, **style)
    low, high = np.array(ax.get_xlim())
    ax.set_xlim(min(low, -_MIN_EXTENT), max(high, _MIN_EXTENT))
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    lines = [fill(row[key], 26, max_lines=2, placeholder="…") for key in ("experiment", "condition")]
    ax.set_title(escape_text("\n".join([*lines, f"people: {row['human'] or 'not scored'}"])), size=7)
