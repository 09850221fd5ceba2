"""Final scores against a varied setting."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import NullLocator

from learnersim.analysis.figures.development import label_panel, split_panels
from learnersim.analysis.figures.fonts import escape_text
from learnersim.analysis.figures.layout import create_panels, get_figure
from learnersim.analysis.figures.series import StyleMap
from learnersim.analysis.figures.style import apply_theme, format_score_axis, format_short_count
from learnersim.analysis.statistics import split_groups
from learnersim.core.arrays import Floats

_UNLIMITED = ("none", "unlimited")
_MAX_LABEL_CHARACTERS = 22  # that fit side by side under a panel


def _compute_positions(name: str, values: list[str]) -> tuple[Floats, list[str], bool]:
    """Return each value's x position and tick label, and whether the values are ordered."""
    numbers = np.array(pd.to_numeric(pd.Series(values), errors="coerce"), float)
    is_unlimited = np.array([value.lower() in _UNLIMITED for value in values])
    if name.endswith("budget") and (np.isnan(numbers) == is_unlimited).all() and not is_unlimited.all():
        positions = np.log10(numbers)
        width = np.nanmax(positions) - np.nanmin(positions)
        positions[is_unlimited] = np.nanmax(positions) + max(0.3 * width, 0.3)
        return (
            positions,
            ["∞" if np.isnan(number) else format_short_count(number) for number in numbers],
            True,
        )
    if np.isnan(numbers).any():
        return np.arange(len(values), dtype=float), values, False
    labels = [
        format_short_count(n) if n >= 1000 and n % 100 == 0 else value
        for n, value in zip(numbers, values, strict=True)
    ]
    return numbers.argsort().argsort().astype(float), labels, True


def _set_ticks(ax: Axes, positions: Floats, labels: list[str], rotate_labels: bool) -> None:
    span = np.ptp(positions) or 1
    if rotate_labels:
        suffixes = [escape_text(name if len(name) < 15 else "…" + name[-13:]) for name in labels]
        ax.set_xticks(positions, suffixes, rotation=35, ha="right", rotation_mode="anchor")
    else:
        indices: list[int] = []
        for tick in np.argsort(-positions).tolist():  # omit a label that would overlap its neighbor
            if not indices or (positions[indices[-1]] - positions[tick]) / span > 0.15:
                indices.append(tick)
        ax.set_xticks(positions[indices], [escape_text(labels[tick]) for tick in indices])
    ax.xaxis.set_minor_locator(NullLocator())
    margin = span * (0.4 if len(positions) == 2 else 0.12)
    ax.set_xlim(float(positions.min() - margin), float(positions.max() + margin))


@apply_theme
def plot_setting(scores: pd.DataFrame, axes: Sequence[Axes] | None = None) -> Figure:
    """Plot final means and their intervals against a varied setting, in one panel per measure.

    Parameters
    ----------
    scores : DataFrame
        The result of `score_by_setting`.
    axes : sequence of Axes, optional
        One for each panel.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from learnersim.analysis import score_by_setting
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> plot_setting(score_by_setting(build_example_trajectory(budgets=(100, None)))).axes[0].get_xlabel()
    'Budget (traces)'
    """
    name, values = scores["varied"].iloc[0], scores["setting"].unique().tolist()
    positions, labels, is_ordered = _compute_positions(name, values)
    scores = scores.assign(position=scores["setting"].map(dict(zip(values, positions, strict=True))))
    panels = split_panels(scores, by_learner=scores["condition"].nunique() > 1)
    styles = StyleMap(pd.concat(rows for _, rows in panels))
    rotate_labels = not is_ordered and max(map(len, labels)) * len(labels) > _MAX_LABEL_CHARACTERS
    axes = create_panels(len(panels), styles.build_legend(), axes)
    for ax, (key, rows) in zip(axes, panels, strict=True):
        for line_key, points in split_groups(rows.sort_values("position"), ["model", "kind", "condition"]):
            style = styles.get_line_style(line_key)
            if line_key["kind"] != "online" and len(points) > 1 and points["value"].nunique() == 1:
                style["marker"] = ""
                ax.plot(points["position"], points["value"], **style)
                continue
            style |= {"marker": style["marker"] or "o"} | ({} if is_ordered else {"linewidth": 0.6})
            size = 4.5 if line_key["kind"] == "online" else 3  # so that a twin never hides its learner
            ax.plot(points["position"], points["value"], **style, markersize=size, zorder=3)
            ax.vlines(points["position"], points["low"], points["high"], color=style["color"], linewidth=0.9)
        _set_ticks(ax, positions, labels, rotate_labels)
        format_score_axis(ax, rows, zoom=True)
        ax.set_xlabel(escape_text("Budget (traces)" if name == "budget" else name), labelpad=2)
        label_panel(ax, key, rows, panels)
    return get_figure(axes[0])
