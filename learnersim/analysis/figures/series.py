"""The line styles of models, conditions and controls, and the drawing of one curve."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.colors import to_rgb

from learnersim.analysis.curves import MEAN, Curve
from learnersim.analysis.figures.layout import LineStyle
from learnersim.analysis.figures.style import GRAY, MARKERS, TEXT_COLOR
from learnersim.analysis.statistics import split_groups
from learnersim.core.arrays import Floats

CONTROL_STYLES: dict[str, LineStyle] = {
    "scrambled": {"linestyle": (0, (0.1, 2)), "dash_capstyle": "round", "linewidth": 1.2, "marker": ""},
    "untrained": {"linestyle": (0, (6, 2)), "linewidth": 0.6, "marker": ""},
}
_BASELINE_STYLES = {
    "chance": ((1, 1.5), "x"),
    "commonest": ((4, 1.2, 1, 1.2), "+"),
    "seeds-only": ((2, 1.2), "|"),
}
_MAX_MARKERS = 6
_DIGIT_WIDTH = 0.04  # in a child count, as a fraction of the axis


def merge_unaffected_models(table: pd.DataFrame) -> pd.DataFrame:
    """Keep one copy, with an empty condition, of each model whose scores are equal in every condition."""
    conditions = table["condition"].unique()
    if len(conditions) < 2:
        return table.assign(condition="")
    parts = []
    for _, rows in split_groups(table, ["model"]):
        distinct = rows.drop_duplicates(["child", "seed", "tokens", "tags", "metric", "category", "value"])
        if len(distinct) * len(conditions) == len(rows):
            rows = rows[rows["condition"] == conditions[0]].assign(condition="")
        parts.append(rows)
    return pd.concat(parts)


def _build_model_style(row: Mapping[str, Any], marker: str) -> LineStyle:
    """Learners are solid, batch models dashed and baselines gray."""
    if row["kind"] == "baseline":
        dashes, marker = _BASELINE_STYLES.get(row["model_name"], ((1, 3), "."))
        return {"color": GRAY, "linewidth": 0.9, "linestyle": (0, dashes), "marker": marker}
    color = row["color"] or TEXT_COLOR
    if row["kind"] == "online":
        return {"color": color, "linewidth": 1.6, "linestyle": "-", "marker": ""}
    dashed = {"linewidth": 1.0, "linestyle": (0, (3, 1.5))}
    return {"color": color, **dashed, "marker": marker, "markerfacecolor": "white"}


class StyleMap:
    """The line style of each model and condition in a table, and their legend."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._conditions = [condition for condition in table["condition"].unique() if condition]
        models = table.drop_duplicates("model").to_dict("records")
        bases = list(dict.fromkeys(row["base_model"] for row in models))
        models.sort(
            key=lambda row: (
                row["kind"] == "baseline",
                bases.index(row["base_model"]),
                row["kind"] != "online",
            )
        )
        sizes = _format_differing_sizes(table)
        self._styles, self._labels = {}, {}
        for row in models:
            marker = MARKERS[bases.index(row["base_model"]) % len(MARKERS)]
            self._styles[row["model"]] = _build_model_style(row, marker)
            is_baseline = row["kind"] == "baseline"
            self._labels[row["model"]] = (
                row["model_name"] if is_baseline else row["model_label"] + sizes.get(row["model"], "")
            )

    def get_line_style(self, key: Mapping[str, Any]) -> LineStyle:
        """Return the style of the `model` and `condition` in `key`."""
        return self._apply_condition(self._styles[key["model"]], key["condition"])

    def _apply_condition(self, style: LineStyle, condition: str) -> LineStyle:
        """Conditions run from light to dark, each with its own marker."""
        if not condition or len(self._conditions) < 2:
            return dict(style)
        index = self._conditions.index(condition)
        shade, color = index / (len(self._conditions) - 1) - 0.5, np.array(to_rgb(style["color"]))
        color = color - (1 - color) * shade if shade < 0 else color * (1 - shade)
        marker, width = MARKERS[index % len(MARKERS)], min(style["linewidth"], 1.3)
        return style | {"color": tuple(color), "marker": marker, "linewidth": width}

    def build_legend(self) -> dict[str, LineStyle]:
        """Return the style of each legend entry: the models, then the conditions."""
        legend = {self._labels[model]: style for model, style in self._styles.items()}
        if len(self._conditions) < 2:
            return legend
        colors = {style["color"] for style in legend.values()} - {GRAY}
        base = {"color": colors.pop() if len(colors) == 1 else GRAY, "linewidth": 1.3}
        return legend | {condition: self._apply_condition(base, condition) for condition in self._conditions}


def _format_differing_sizes(table: pd.DataFrame) -> dict[str, str]:
    """Return a label suffix for each model that shares a metric with one of another number of categories."""
    sizes = table[["model", "metric", "categories"]].drop_duplicates().dropna()
    sizes = sizes[sizes.groupby("model")["categories"].transform("nunique") == 1]
    mixed = sizes[sizes.groupby("metric")["categories"].transform("nunique") > 1]
    return {model: f" ({size:.0f} categories)" for model, _, size in mixed.to_numpy().tolist()}


def build_control_legend(controls: list[str]) -> dict[str, LineStyle]:
    return {f"{control} control": CONTROL_STYLES[control] | {"color": TEXT_COLOR} for control in controls}


def get_main_curve(curves: Mapping[str, Curve]) -> Curve:
    """Return the mean curve, or the curve of the only child."""
    return curves[MEAN] if MEAN in curves else next(iter(curves.values()))


def draw_curve(
    ax: Axes, curves: Mapping[str, Curve], x: str, style: LineStyle, band_alpha: float = 0
) -> None:
    """Draw the main curve, with a gap between segments, and its interval if `band_alpha` is positive."""
    curve = get_main_curve(curves)
    breaks = np.flatnonzero(np.diff(curve["segment"])) + 1
    x_values, values, low, high = (
        np.insert(curve[name], breaks, np.nan) for name in (x, "value", "low", "high")
    )
    # A batch model's markers are its fits, but a mean is interpolated between the children's fits.
    marker_count = 2 if MEAN in curves and "markerfacecolor" in style else _MAX_MARKERS
    positions = np.nan_to_num(_get_axis_fractions(ax, x_values), nan=np.inf)
    targets = np.linspace(positions[0], positions[-1], marker_count)
    indices = np.unique(abs(positions[:, None] - targets).argmin(axis=0)).tolist()
    has_only_points = len(curve[x]) == len(breaks) + 1
    options: LineStyle = style | {"marker": style["marker"] or ("o" if has_only_points else ""), "zorder": 3}
    options["markevery"] = None if has_only_points else indices[-1:] if style["color"] == GRAY else indices
    ax.plot(x_values, values, **options)
    if band_alpha and np.isfinite(low).any():
        ax.fill_between(x_values, low, high, color=style["color"], alpha=band_alpha, linewidth=0)


def compute_band_alpha(curve_count: int) -> float:
    """Return the opacity of interval bands, which falls as more of them overlap."""
    return min(0.17, 0.55 / curve_count)


def draw_child_curves(ax: Axes, curves: Mapping[str, Curve], x: str, color: Any) -> None:
    """Draw a thin line per child, if there are several."""
    if MEAN in curves:
        points = [
            np.append([c[x], c["value"]], [[np.nan]] * 2, axis=1)
            for child, c in curves.items()
            if child != MEAN
        ]
        ax.plot(*np.hstack(points), color=color, linewidth=0.4, alpha=0.45)


def draw_child_counts(ax: Axes, curves: Mapping[str, Curve], x: str) -> None:
    """Write the number of children behind each part of a mean above `ax`, whose x limits must be set."""
    if MEAN not in curves:
        return
    positions = _get_axis_fractions(ax, curves[MEAN][x])
    counts = curves[MEAN]["children"]
    counts = np.minimum(counts[:-1], counts[1:]) if len(counts) > 1 else counts  # per line segment
    edges = [0, *(np.flatnonzero(np.diff(counts)) + 1), len(positions) - 1]
    ax.vlines(positions[edges], 1, 1.02, GRAY, linewidth=0.4, transform=ax.transAxes, clip_on=False)
    style: LineStyle = {
        "transform": ax.transAxes,
        "ha": "center",
        "size": 5,
        "color": GRAY,
        "in_layout": False,
    }
    previous_center = -np.inf
    for start, stop in pairwise(edges):
        center, width = (positions[start] + positions[stop]) / 2, positions[stop] - positions[start]
        is_visible = width > _DIGIT_WIDTH / 3 or len(edges) == 2
        if is_visible and center - previous_center >= _DIGIT_WIDTH * len(str(counts[start])):
            ax.text(center, 1.025, f"{'n=' * int(width > 0.2 or len(edges) == 2)}{counts[start]}", **style)
            previous_center = center


def _get_axis_fractions(ax: Axes, x_values: Floats) -> Floats:
    """Return the position of each value along the x axis, from 0 to 1."""
    return (ax.transScale + ax.transLimits).transform(np.column_stack([x_values, np.ones(len(x_values))]))[
        :, 0
    ]
