"""Scores over words heard or age."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from learnersim.analysis.curves import AXES, iterate_curves
from learnersim.analysis.figures import series
from learnersim.analysis.figures.layout import add_legend, create_axes, create_panels, get_figure, set_labels
from learnersim.analysis.figures.style import apply_theme, format_score_axis, format_time_axis
from learnersim.analysis.formatting import format_measure
from learnersim.analysis.loading import prepare_table
from learnersim.analysis.statistics import CONTROLS, split_groups
from learnersim.core.errors import LearnersimError, create_unknown_name_error

type Panel = tuple[dict[str, Any], pd.DataFrame]


def select_measure(table: pd.DataFrame, metric: str, category: str | None = "") -> pd.DataFrame:
    """Return the rows of `metric` and `category` (None for all), or raise with the valid names."""
    rows = table[table["metric"] == metric]
    if rows.empty:
        raise create_unknown_name_error("metric", metric, table["metric"].unique())
    if category is not None and category not in set(rows["category"]):
        raise create_unknown_name_error(f"category of {metric}", category, rows["category"].unique())
    return rows if category is None else rows[rows["category"] == category]


def select_plottable_rows(table: pd.DataFrame, x: str) -> pd.DataFrame:
    """Return the rows that have a positive value of `x`."""
    if x not in AXES:
        raise create_unknown_name_error("axis", x, AXES)
    if not (table[x] > 0).any():
        raise LearnersimError('This speech has no ages. Plot it over words heard, with x="tokens".')
    return table[table[x] > 0]


def merge_groups_into_conditions(table: pd.DataFrame) -> pd.DataFrame:
    """Style languages and tagsets like conditions, for a figure that has a single panel."""
    labels = (table["condition"] + ", " + table["group_label"]).str.strip(", ")
    return table.assign(condition=labels)


def find_controls(table: pd.DataFrame) -> list[str]:
    """Return the names of the controls that have a score in `table`."""
    return [control for control in CONTROLS if table[control].notna().any()]


def draw_panel(ax: Axes, rows: pd.DataFrame, x: str, styles: series.StyleMap, controls: list[str]) -> None:
    measures = list(iterate_curves(rows, x))
    has_one_learner = sum(key["kind"] == "online" for key, _ in measures) == 1
    for key, curves in measures:
        # Over age, few children overlap and the bands would fill the panel.
        has_band = key["kind"] != "baseline" and (x == "tokens" or series.MEAN not in curves)
        style = styles.get_line_style(key)
        series.draw_curve(ax, curves, x, style, has_band * series.compute_band_alpha(len(measures)))
        if key["kind"] == "online" and has_one_learner:
            series.draw_child_curves(ax, curves, x, style["color"])
    without_twins = rows[
        rows["model"] == rows["base_model"]
    ]  # a twin's control would look like its learner's
    for control in controls:
        for key, curves in iterate_curves(without_twins, x, control):
            series.draw_curve(ax, curves, x, styles.get_line_style(key) | series.CONTROL_STYLES[control])
    format_score_axis(ax, rows, zoom=rows["condition"].ne("").any())
    if len({(key["language"], key["tagset"]) for key, _ in measures}) == 1:
        series.draw_child_counts(ax, measures[0][1], x)


@apply_theme
def plot_curves(
    trajectory: pd.DataFrame,
    metric: str = "v_measure",
    x: str = "tokens",
    category: str = "",
    tags: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot one metric for every model, condition and language, with the controls.

    Parameters
    ----------
    trajectory : DataFrame
        A trajectory, or part of one.
    metric, category : str
        The measure to plot.
    x : {"tokens", "age_months"}
    tags : str, optional
        The tag scheme to plot, since schemes never share an axis. By default the one with most rows.
    ax : Axes, optional

    Returns
    -------
    Figure

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> plot_curves(build_example_trajectory()).axes[0].get_ylabel()
    'V-measure'
    """
    rows = select_measure(prepare_table(trajectory), metric, category)
    label, schemes = format_measure(rows.iloc[0]), rows["tags"].value_counts().index.tolist()
    if tags is not None and tags not in schemes:
        raise create_unknown_name_error("tag scheme", tags, schemes)
    depends_on_tags = rows["direction"].iloc[0] and metric not in ("coverage", "perplexity")
    if len(schemes) > 1 and (depends_on_tags or tags):
        rows, label = rows[rows["tags"] == (tags or schemes[0])], f"{label} (tags: {tags or schemes[0]})"
    rows = merge_groups_into_conditions(series.merge_unaffected_models(select_plottable_rows(rows, x)))
    styles, controls, ax = series.StyleMap(rows), find_controls(rows), create_axes(ax, height=3.3)
    format_time_axis(ax, x, rows[x])
    draw_panel(ax, rows, x, styles, controls)
    set_labels(ax, y=label)
    add_legend(ax, styles.build_legend() | series.build_control_legend(controls))
    return get_figure(ax)


def split_panels(table: pd.DataFrame, by_learner: bool) -> list[Panel]:
    """Split by measure and language, and optionally by learner. A baseline joins each comparable panel."""
    table = table.assign(learner=table["base_model"] if by_learner else "")
    baselines, models = table[table["kind"] == "baseline"], table[table["kind"] != "baseline"]
    ranks = {name: index for index, name in enumerate(table["base_model"].unique())}
    keys, panels = ["group_label", "tags", "metric", "category"], []
    for key, rows in split_groups(models if len(models) else baselines, ["learner", *keys]):
        rank = min(map(ranks.__getitem__, rows["base_model"].unique()))
        if len(models):
            rows = pd.concat([rows, baselines.merge(rows[[*keys, "categories"]].drop_duplicates())])
        panels.append(
            ((rank, key["tags"], key["category"], key["metric"] == "coverage", key["metric"]), key, rows)
        )
    return [(key, rows) for _, key, rows in sorted(panels, key=lambda panel: panel[0])]


def label_panel(ax: Axes, key: dict[str, Any], rows: pd.DataFrame, panels: list[Panel]) -> None:
    """Label a panel with its main models, language and measure, and its tags if other panels differ."""
    by_kind = (rows["model_label"][rows["kind"] == kind].unique() for kind in ("online", "batch", "baseline"))
    schemes = {other["tags"] for other, _ in panels if other["metric"] == key["metric"]}
    suffix = f" ({key['tags'] or 'no tags'})" if len(schemes) > 1 else ""
    title = ": ".join(
        filter(None, [key["group_label"], ", ".join(next(labels for labels in by_kind if len(labels)))])
    )
    set_labels(ax, title, format_measure(rows.iloc[0]) + suffix)


@apply_theme
def plot_development(
    headlines: pd.DataFrame, x: str = "tokens", axes: Sequence[Axes] | None = None
) -> Figure:
    """Plot each measure and language of a table in its own panel, with the controls.

    Parameters
    ----------
    headlines : DataFrame
        Part of a trajectory, usually `load(runs).headlines`.
    x : {"tokens", "age_months"}
    axes : sequence of Axes, optional
        One for each panel.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> len(plot_development(build_example_trajectory(), x="age_months").axes)
    1
    """
    table = series.merge_unaffected_models(select_plottable_rows(prepare_table(headlines), x))
    panels = split_panels(table, by_learner=table["condition"].ne("").any())
    plotted = pd.concat(rows for _, rows in panels)
    styles, controls = series.StyleMap(plotted), find_controls(plotted)
    axes = create_panels(len(panels), styles.build_legend() | series.build_control_legend(controls), axes)
    for ax, (key, rows) in zip(axes, panels, strict=True):
        format_time_axis(ax, x, table[x][table["group_label"] == key["group_label"]])
        draw_panel(ax, rows, x, styles, controls)
        label_panel(ax, key, rows, panels)
    return get_figure(axes[0])
