"""The figure of the fit against each parameter."""

import pandas as pd
from matplotlib.figure import Figure

from learnersim.analysis.figures.fonts import escape_text
from learnersim.analysis.figures.layout import LineStyle, create_panels, get_figure, set_labels
from learnersim.analysis.figures.style import GRAY, apply_theme, build_item_styles, format_short_count
from learnersim.calibration.result import Calibration

_CONTROL_STYLES: dict[str, LineStyle] = {
    "scrambled": {"linestyle": ":", "linewidth": 1},
    "untrained": {"linestyle": "--", "linewidth": 0.5},
}
_DODGE = 0.06  # between learners, in grid steps


def plot_calibration(calibration: Calibration) -> Figure:
    """Plot each learner's fit against each parameter, beside its controls.

    Parameters
    ----------
    calibration : Calibration

    Returns
    -------
    Figure
        A panel per parameter. A star is the best value, and a hollow marker is significantly worse. A bar
        is the margin of the paired difference from the best value.
    """
    return _plot_fit(calibration.fit.assign(synthetic=calibration.is_synthetic), calibration.label)


def _format_setting(text: str) -> str:
    return format_short_count(int(text)) if text.isdecimal() and int(text) % 100 == 0 else escape_text(text)


@apply_theme
def _plot_fit(fit: pd.DataFrame, label: str) -> Figure:
    styles = build_item_styles(fit["model"].unique().tolist())
    controls = {name: style for name, style in _CONTROL_STYLES.items() if fit[name].notna().any()}
    legend = styles | {f"{name} control": style | {"color": GRAY} for name, style in controls.items()}
    axes = create_panels(fit["parameter"].nunique(), legend)
    for ax, (parameter, panel) in zip(axes, fit.groupby("parameter", sort=False), strict=True):
        settings = panel["setting"].unique().tolist()
        for index, (model, rows) in enumerate(panel.groupby("model", sort=False)):
            offset = _DODGE * (index - (panel["model"].nunique() - 1) / 2)
            x, y = rows["setting"].map(settings.index) + offset, rows["value"]
            style: LineStyle = styles[model] | {"markersize": 3.5}
            color = style["color"]
            for name, control_style in controls.items():
                ax.plot(x, rows[name], color=color, **control_style)
            ax.errorbar(x, y, rows["margin"].fillna(0), elinewidth=0.6, markerfacecolor="white", **style)
            ax.plot(x[rows["plausible"]], y[rows["plausible"]], linestyle="", zorder=3, **style)
            ax.plot(x[rows["best"]], y[rows["best"]], "*", color=color, markersize=8, zorder=4)
        tick_labels = list(map(_format_setting, settings))
        is_crowded = max(map(len, tick_labels)) * len(settings) > 60 / min(len(axes), 2)
        rotation: LineStyle = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        ax.set_xticks(range(len(settings)), tick_labels, **rotation)
        ax.set_xlim(-0.4, len(settings) - 0.6)
        ax.set_xlabel(escape_text(parameter), labelpad=2)
        set_labels(ax, y=label if ax is axes[0] else "")
        if ax is not axes[0]:
            ax.sharey(axes[0])
    # Wide bars are clipped, as they would otherwise flatten the curves.
    values = fit[["value", *controls]].stack()
    if padding := values.max() - values.min():
        lows, highs = (fit["value"] + sign * fit["margin"].clip(upper=padding) for sign in (-1, 1))
        limits = pd.concat([values, lows, highs]).agg(["min", "max"])
        axes[0].set_ylim(limits["min"] - 0.06 * padding, limits["max"] + 0.06 * padding)
    return get_figure(axes[0])
