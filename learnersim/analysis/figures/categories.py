"""Curves with one line per category: each gold tag's score, and the probes."""

from collections.abc import Sequence

import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from learnersim.analysis.curves import iterate_curves
from learnersim.analysis.figures import series
from learnersim.analysis.figures.development import find_controls, select_measure, select_plottable_rows
from learnersim.analysis.figures.layout import create_panels, get_figure, set_labels
from learnersim.analysis.figures.style import (
    GRAY,
    apply_theme,
    build_item_styles,
    format_score_axis,
    format_time_axis,
)
from learnersim.analysis.loading import prepare_table
from learnersim.analysis.statistics import CONTROLS, split_groups

_MAIN_TAGS = ["noun", "verb", "adjective", "pronoun", "determiner", "preposition", "adverb"]
_MAX_BANDS = 4  # more overlapping intervals are unreadable
_OVERLAP_LINES = {"overlap_observed": "observed", "overlap_expected": "expected"}
_OVERLAP_COUNTS = ["overlap_bias", "overlap_tokens", "overlap_nouns"]


def _sort_main_tags_first(names: Sequence[str]) -> list[str]:
    return sorted(names, key=lambda name: [*_MAIN_TAGS, name.lower()].index(name.lower()))


def _draw_category_panels(
    table: pd.DataFrame, x: str, names: Sequence[str], axes: Sequence[Axes] | None
) -> Figure:
    """Draw one panel per model, condition, language and metric, with each line's controls in its color."""
    table = series.merge_unaffected_models(select_plottable_rows(table[table["category"].isin(names)], x))
    styles, controls = build_item_styles(names), find_controls(table)
    table = table.sort_values("model", key=lambda column: pd.factorize(column)[0], kind="stable")
    panels = split_groups(
        table, ["model_label", "condition", "group_label", "tags", "metric", "metric_label"]
    )
    legend = {name: style for name, style in styles.items() if name} | series.build_control_legend(controls)
    axes = create_panels(len(panels), legend, axes)
    for ax, (key, rows) in zip(axes, panels, strict=True):
        is_child_speech = rows["kind"].iloc[0] == "child"
        format_time_axis(ax, x, table[x][table["kind"].eq("child") == is_child_speech])
        if is_child_speech and x == "tokens":
            ax.set_xlabel("Words said")
        for index, (measure, curves) in enumerate(iterate_curves(rows, x)):
            has_band = len(names) <= _MAX_BANDS and (x == "tokens" or series.MEAN not in curves)
            series.draw_curve(
                ax, curves, x, styles[measure["category"]], has_band * series.compute_band_alpha(len(names))
            )
            if index == 0:
                series.draw_child_counts(ax, curves, x)
        for control in controls:
            for measure, curves in iterate_curves(rows, x, control):
                series.draw_curve(ax, curves, x, styles[measure["category"]] | series.CONTROL_STYLES[control])
        if rows["minimum"].iloc[0] < 0:
            ax.axhline(0, color=GRAY, linewidth=0.5)
        format_score_axis(ax, rows, zoom=rows["minimum"].iloc[0] < 0)
        title = ", ".join(filter(None, [key["model_label"], key["condition"]]))
        set_labels(ax, ": ".join(filter(None, [key["group_label"], title])), key["metric_label"])
    return get_figure(axes[0])


@apply_theme
def plot_categories(
    trajectory: pd.DataFrame,
    metric: str = "f1",
    x: str = "tokens",
    categories: Sequence[str] | None = None,
    axes: Sequence[Axes] | None = None,
) -> Figure:
    """Plot each gold tag's score and its controls, in one panel per model, condition and language.

    Parameters
    ----------
    trajectory : DataFrame
        A trajectory, or part of one.
    metric : {"f1", "precision", "recall"}
        A model with unnamed categories is scored through its many-to-one map.
    x : {"tokens", "age_months"}
    categories : sequence of str, optional
        By default up to seven tags, with the open classes and the main function words first.
    axes : sequence of Axes, optional
        One for each panel.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> len(plot_categories(build_example_trajectory().assign(metric="f1", category="noun")).axes)
    2
    """
    table = prepare_table(trajectory)
    is_named = table["model"].isin(table["model"][table["metric"] == metric].unique())
    rows = table[table["metric"].eq(metric) | (table["metric"].eq(f"mapped_{metric}") & ~is_named)]
    rows = rows if len(rows) else select_measure(table, metric)
    for category in categories or ():
        select_measure(rows.assign(metric=metric), metric, category)
    by_score = rows.groupby("category")["value"].mean().sort_values(ascending=False).index.tolist()
    return _draw_category_panels(
        rows, x, categories or _sort_main_tags_first(by_score)[: len(_MAIN_TAGS)], axes
    )


def _build_gain_rows(probes: pd.DataFrame) -> pd.DataFrame:
    """Return each row's gain over the better of its controls, or over the first if no direction is better."""
    gains = probes[CONTROLS].rsub(probes["value"], axis=0).mul(probes["direction"].replace(0, 1), axis=0)
    values = gains.min(axis=1).where(probes["direction"] != 0, gains.bfill(axis=1).iloc[:, 0])
    extent = probes["maximum"] - probes["minimum"]
    rows = probes.assign(value=values, minimum=-extent, maximum=extent, metric_label="Gain over the controls")
    return rows.assign(**dict.fromkeys(CONTROLS, float("nan"))).dropna(subset="value")


@apply_theme
def plot_probes(probes: pd.DataFrame, x: str = "tokens", axes: Sequence[Axes] | None = None) -> Figure:
    """Plot each probe measure with its controls, and in the next panel its gain over the better control.

    Parameters
    ----------
    probes : DataFrame
        The `probes` table of a run or of `load(runs)`.
    x : {"tokens", "age_months"}
    axes : sequence of Axes, optional
        One for each panel. The gain panels are drawn only if there are axes for them.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> probes = build_example_trajectory().query("model == 'hmm'").assign(probe="mine", metric="score")
    >>> [ax.get_ylabel() for ax in plot_probes(probes).axes]
    ['Score', 'Gain over the controls']
    """
    table = prepare_table(probes)
    table = table[~table["metric"].isin(_OVERLAP_COUNTS) & table["value"].notna()]
    table = table.reindex(columns=table.columns.union(["tags", "probe"]), fill_value="")
    is_overlap = table["metric"].isin(_OVERLAP_LINES)
    categories = table["category"].mask(is_overlap, table["metric"].map(_OVERLAP_LINES))
    has_categories = categories.ne("").groupby(table["metric"]).transform("any")
    table = table.assign(
        category=categories.mask(categories.eq("") & has_categories, "overall"),
        metric=table["metric"].mask(is_overlap, "determiner_overlap"),
        metric_label=table["metric_label"].mask(is_overlap, "Determiner overlap"),
    )
    # A probe at a set age has no checkpoint, so the rank of its position is used as one.
    keys = ["child", "model", "condition", "seed", "probe", "metric", "category"]
    table = table.drop_duplicates([*keys, "tokens", "age_months"]).reset_index(drop=True)
    table = table.assign(checkpoint=table.groupby(["tokens", "age_months"], dropna=False).ngroup())
    with_gains = pd.concat([table, _build_gain_rows(table)]).sort_index(kind="stable").reset_index(drop=True)
    panel_count = with_gains.groupby(
        ["model", "condition", "language", "tagset", "metric", "metric_label"]
    ).ngroups
    table = with_gains if axes is None or len(axes) >= panel_count else table
    return _draw_category_panels(table, x, _sort_main_tags_first(table["category"].unique().tolist()), axes)
