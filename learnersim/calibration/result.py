"""The tables of a calibration, computed from its scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from learnersim.analysis.statistics import (
    BEATS_CONTROLS,
    NO_RESULT,
    compute_control_gains,
    estimate_mean,
)
from learnersim.calibration.estimation import (
    CHILDREN,
    COLUMNS,
    UNTESTED,
    GridScores,
    parse_ordered_values,
)
from learnersim.calibration.sweep import Grid
from learnersim.calibration.target import Target
from learnersim.core.errors import LearnersimError
from learnersim.experiment.notes import Note, format_notes

TABLE_NAMES = ("parameters", "fit", "comparison", "differences", "held_out", "scores")
_PARAMETER_COLUMNS = ["model", "parameter", "best", "plausible", "identified", "status"]
_FIT_COLUMNS = ["model", "parameter", "setting", *COLUMNS, "margin", "best", "plausible"]
_DIFFERENCE_COLUMNS = ["model", "other", "difference", "low", "high", "better"]


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """The result of `calibrate_parameters`. The docstring of `learnersim.calibration` lists the columns.

    Attributes
    ----------
    best : dict
        By learner, the value of each parameter that fits all the data best.
    parameters : DataFrame
        Per learner and parameter: the best value, the plausible values, and whether it is identified.
    fit : DataFrame
        The score at each value of each parameter.
    comparison : DataFrame
        Each learner's cross-validated score, beside those of its controls.
    differences : DataFrame
        The paired difference of that score for each two learners.
    held_out, scores : DataFrame
        Per child and block, the score in the condition chosen without it, and in every condition.
    label : str
        The name and unit of the score.
    unit : str
        What the intervals are over.
    notes : list of str
    """

    best: dict[str, dict[str, Any]]
    parameters: pd.DataFrame
    fit: pd.DataFrame
    comparison: pd.DataFrame
    differences: pd.DataFrame
    held_out: pd.DataFrame
    scores: pd.DataFrame
    label: str
    unit: str
    notes: list[str]
    is_synthetic: bool = False

    def __repr__(self) -> str:
        return f"<Calibration: {self.best}>"


def build_calibration(
    scores: pd.DataFrame, grids: Mapping[str, Grid], target: Target, notes: list[Note], is_synthetic: bool
) -> Calibration:
    """Fit each learner of `grids` to `scores`, a result of `collect_scores`."""
    scores, skipped_children = _drop_incomplete_children(scores, target)
    template = f"Skipped {{children}}: {target.name} is undefined for some learner or condition."
    notes = notes + [Note(template, child) for child in skipped_children]
    has_children = scores["child"].nunique() > 1 and not target.shares_blocks
    unit = CHILDREN if has_children else target.block_name
    parameters, profiles, held_out_parts, best = [], [], [], {}
    for model, rows in scores.groupby("model", sort=False):
        grid = _sort_grid(grids[model])
        children, blocks = rows["child"].unique(), rows["block"].unique()
        index = pd.MultiIndex.from_product([list(grid), children, blocks])
        values = rows.set_index(["condition", "child", "block"]).reindex(index)[COLUMNS].to_numpy(float)
        shape = len(COLUMNS), len(grid), len(children), len(blocks)
        fitted = GridScores(values.T.reshape(shape), list(grid.values()), unit, target.direction)
        best[model] = {
            name: _parse_label(text) for name, text in fitted.conditions[fitted.best_index].items()
        }
        parameters += [{"model": model} | fitted.identify_parameter(name) for name in best[model]]
        profiles += [fitted.build_profile(name).assign(model=model) for name in best[model]]
        held_out = fitted.cross_validate()
        labels = [", ".join(map("=".join, condition.items())) for condition in grid.values()]
        held_out["condition"] = held_out["condition"].map(labels.__getitem__)
        held_out_parts.append(held_out.assign(model=model, child=children[held_out["child"]]))
    held_out = pd.concat(held_out_parts, ignore_index=True)[scores.columns]
    units = held_out.assign(child=held_out["child" if has_children else "block"])
    units = units.groupby(["model", "child"], sort=False)[COLUMNS].mean().reset_index()
    return Calibration(
        best,
        pd.DataFrame(parameters, columns=_PARAMETER_COLUMNS),
        pd.concat(profiles, ignore_index=True)[_FIT_COLUMNS]
        if profiles
        else pd.DataFrame(columns=_FIT_COLUMNS),
        _compare_controls(units, target),
        _compare_learners(units, target.direction),
        held_out,
        scores,
        target.label,
        unit,
        format_notes(notes),
        is_synthetic,
    )


def _drop_incomplete_children(scores: pd.DataFrame, target: Target) -> tuple[pd.DataFrame, list[str]]:
    """A mean over different children in each condition would not be comparable."""
    children = scores.loc[scores["value"].isna(), "child"].unique().tolist()
    if len(children) == scores["child"].nunique():
        model, condition = scores.loc[scores["value"].isna(), ["model", "condition"]].iloc[0]
        reason = (
            "too few words of the table occur in the input" if target.shares_blocks else "it gave no value"
        )
        subject = ", ".join(filter(None, [model, condition]))
        raise LearnersimError(f"{target.name} is undefined for every child (first for {subject}): {reason}.")
    return scores[~scores["child"].isin(children)].reset_index(drop=True), children


def _sort_grid(grid: Grid) -> Grid:
    """Sort by the numeric parameters, so that a tie goes to the smallest value."""
    return dict(
        sorted(
            grid.items(),
            key=lambda item: [parse_ordered_values(name, [text]) or [] for name, text in item[1].items()],
        )
    )


def _parse_label(text: str) -> Any:
    """Return a condition's label as the number, boolean or None that it stands for, or else as text."""
    try:
        return TypeAdapter(int | float | bool).validate_json(text)
    except ValueError:
        return None if text == "none" else text


def _compare_controls(units: pd.DataFrame, target: Target) -> pd.DataFrame:
    """`units` has a row per learner and unit, whose name is in the column `child`."""
    table = compute_control_gains(units.assign(seed=0, direction=target.direction), ["model"])
    if target.chance is not None:
        is_at_chance = (table["verdict"] == BEATS_CONTROLS) & (table["low"] <= target.chance)
        table.loc[is_at_chance, "verdict"] = NO_RESULT
    table = table.drop(columns=["seeds", "interval"]).rename(columns={"children": "unit_count"})
    table = table.set_index("model").reindex(units["model"].unique()).reset_index(names="model")
    table["verdict"] = table["verdict"].astype(object).fillna(UNTESTED)
    return table.sort_values("value", ascending=target.direction < 0, kind="stable", ignore_index=True)


def _compare_learners(units: pd.DataFrame, direction: int) -> pd.DataFrame:
    values = units.pivot(index="child", columns="model", values="value")
    rows = []
    for model, other in combinations(units["model"].unique(), 2):
        differences = (values[model] - values[other]).dropna()
        estimate = estimate_mean(differences, differences.index)
        low, high = sorted(direction * estimate[bound] for bound in ("low", "high"))
        better = model if low > 0 else other if high < 0 else ""
        rows.append((model, other, estimate["value"], estimate["low"], estimate["high"], better))
    return pd.DataFrame(rows, columns=_DIFFERENCE_COLUMNS)
