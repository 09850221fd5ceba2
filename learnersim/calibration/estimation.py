"""Cross-validation and identification of one learner's parameters, from its scores on a grid.

Each unit is scored in the combination that is best without it. Learners are compared on those scores, with
paired 95% Student's t intervals over the units. The intervals are approximate, since the choices share
data, and are not corrected for the number of learners.

- Several children. Unit: Child. Left out of the choice: The child.
- Ages of acquisition, which all children share. Unit: A tenth of the words. Left out of the choice: Those
  words and, if there are several, the child.
- One child, word order. Unit: A tenth of her utterances, in order. Left out of the choice: Those
  utterances.
- One child, your own target. Unit: Seed. Left out of the choice: The seed. With one seed there is no
  held-out score.

Intervals for one child say nothing of other children. Those over words or utterances omit the variation
between seeds.

**Identification**

A value is *plausible* unless the best combination is significantly better than every combination that has
that value. The tests are paired, one-sided and Bonferroni-corrected, so the truly best value is plausible
with a probability of about 95% or more.

- `identified`: Both ends of a numeric grid are ruled out; or only one value of a categorical parameter is
  plausible.
- `edge`: The smallest or the largest value is best or plausible. Extend the grid.
- `flat`: Every value is plausible, or several of a categorical parameter. Two or three children often give
  this.
- `not binding`: The best scores are identical from some value up, as when a budget is never filled.
- `no effect`: Every value gives the best scores, as does the forgetting rule of a learner that never
  forgets.
- `untested`: There is one unit, or no seed differs from another.

An identified parameter is evidence about children only if its learner's `verdict` is `beats controls`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from learnersim.analysis.statistics import CONFIDENCE_LEVEL, CONTROLS
from learnersim.core.arrays import Array, Floats

IDENTIFIED, FLAT, EDGE = "identified", "flat", "edge"
NO_EFFECT, NOT_BINDING, UNTESTED = "no effect", "not binding", "untested"
CHILDREN, SEEDS = "children", "seeds"
COLUMNS = ["value", *CONTROLS]
_DECIMALS = 9  # smaller differences are rounding error


def parse_ordered_values(parameter: str, labels: Sequence[str]) -> list[float] | None:
    """Return the numbers that `labels` stand for, or None if the parameter is categorical."""
    try:
        return [inf if label == "none" and parameter.endswith("budget") else float(label) for label in labels]
    except ValueError:
        return None


@dataclass(frozen=True)
class GridScores:
    """One learner's scores. Ties between conditions go to the first."""

    scores: Floats  # [column of COLUMNS, condition, child, block]
    conditions: Sequence[Mapping[str, str]]
    unit: str  # CHILDREN, or the name of the blocks
    direction: int = 1

    @cached_property
    def unit_scores(self) -> Floats:
        """[column, condition, unit]"""
        return self.scores.mean(axis=3 if self.unit == CHILDREN else 2)

    @cached_property
    def fits(self) -> Floats:
        """The mean score per condition, signed so that higher is better."""
        return (self.direction * self.unit_scores[0].mean(axis=1)).round(_DECIMALS)

    @cached_property
    def best_index(self) -> int:
        return int(self.fits.argmax())

    @cached_property
    def differences(self) -> Floats:
        """[condition, unit]: how much better the best condition scores."""
        return (self.direction * (self.unit_scores[0, self.best_index] - self.unit_scores[0])).round(
            _DECIMALS
        )

    @cached_property
    def margins(self) -> Floats:
        """Per condition, the largest mean difference that is not significant; NaN if there is no test.

        The tests are one-sided with a Bonferroni correction, because the data selected the best condition.
        """
        condition_count, unit_count = self.differences.shape
        if unit_count < 2 or not (errors := self.differences.std(axis=1, ddof=1)).round(_DECIMALS).any():
            # Equal results for every seed are one observation; for every child, they are several.
            return np.full(condition_count, np.nan if unit_count < 2 or self.unit == SEEDS else 0.0)
        level = 1 - (1 - CONFIDENCE_LEVEL) / (condition_count - 1)
        return stdtrit(unit_count - 1, level) * errors / np.sqrt(unit_count)

    @cached_property
    def is_plausible(self) -> Array:
        """Per condition, whether it is in the confidence set for the best one."""
        return ~(self.differences.mean(axis=1) > self.margins)

    def cross_validate(self) -> pd.DataFrame:
        """Return each child's and block's scores in the condition that is best without it.

        If the units are blocks, both the block and the child are left out of that choice.
        """
        totals = self.direction * self.scores[0]
        _, child_count, block_count = totals.shape
        if child_count > 1:
            totals = totals.sum(axis=1, keepdims=True) - totals
        block_totals = totals.sum(axis=2, keepdims=True)
        totals = block_totals - totals * (self.unit != CHILDREN and block_count > 1)
        choices = totals.round(_DECIMALS).argmax(axis=0).ravel()
        children, blocks = np.indices((child_count, block_count)).reshape(2, -1)
        scores = self.scores[:, choices, children, blocks]
        if self.unit_scores.shape[2] < 2 and len(self.conditions) > 1:
            scores = scores * np.nan  # nothing can be held out
        columns = dict(zip(COLUMNS, scores, strict=True))
        return pd.DataFrame({"child": children, "block": blocks, "condition": choices, **columns})

    def _group_conditions(self, parameter: str) -> dict[str, list[int]]:
        """Return the indices of the conditions by value of `parameter`, in ascending order if it has one."""
        labels = list(dict.fromkeys(condition[parameter] for condition in self.conditions))
        if numbers := parse_ordered_values(parameter, labels):
            labels = [labels[index] for index in np.argsort(numbers)]
        return {
            label: [index for index, values in enumerate(self.conditions) if values[parameter] == label]
            for label in labels
        }

    def build_profile(self, parameter: str) -> pd.DataFrame:
        """Return a row per value of `parameter`, with the other parameters at their best for that value."""
        rows = []
        for label, indices in self._group_conditions(parameter).items():
            index = indices[int(self.fits[indices].argmax())]
            means = dict(zip(COLUMNS, self.unit_scores[:, index].mean(axis=1), strict=True))
            flags = {"best": index == self.best_index, "plausible": self.is_plausible[indices].any()}
            rows.append(
                {"parameter": parameter, "setting": label, **means, "margin": self.margins[index], **flags}
            )
        return pd.DataFrame(rows)

    def identify_parameter(self, parameter: str) -> dict[str, Any]:
        """Return the best value of `parameter`, the plausible values, and whether the data identify it."""
        groups = self._group_conditions(parameter)
        labels, is_equal = list(groups), ~self.differences.any(axis=1)
        plausible = [label for label in labels if self.is_plausible[groups[label]].any()]
        equal = [label for label in labels if is_equal[groups[label]].any()]
        is_ordered = parse_ordered_values(parameter, labels) is not None
        if equal == labels:
            status = NO_EFFECT
        elif is_ordered and len(equal) > 1 and labels[-1] in equal:
            status = NOT_BINDING
        elif np.isnan(self.margins).all():
            status = UNTESTED
        elif plausible == labels or (not is_ordered and len(plausible) > 1):
            status = FLAT
        else:
            status = EDGE if is_ordered and {labels[0], labels[-1]} & set(plausible) else IDENTIFIED
        best = self.conditions[self.best_index][parameter]
        return {
            "parameter": parameter,
            "best": best,
            "plausible": ", ".join(plausible),
            "identified": status == IDENTIFIED,
            "status": status,
        }
