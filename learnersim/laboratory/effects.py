"""From participants' scores to effects, with intervals and verdicts.

Each seed (12 by default, at most 1,000) assigns words to roles, orders the sentences and seeds a fresh
learner. It is run on every counterbalanced list, in which the same words exchange roles, so spelling and
hashes cannot produce an effect. The lists of a seed are averaged. Intervals are 95% Student's t intervals
over seeds or, with several children, over children. For one trained learner they cover only the stimuli. An
interval is a single value if all the units agree.

The scrambled control hears the familiarisation's tokens in random order, and the untrained control does not
hear it. Both keep any earlier experience.

- A direction. Verdict: matches. Rule: The intervals of the effect and of its paired gain over each control
  are all on that side of 0.
- A direction. Verdict: misses. Rule: Otherwise. `reason` says which test failed. With few seeds or
  children, a miss may be a lack of power.
- No effect. Verdict: matches. Rule: The learner matches the `reference` effect, and this effect is reliably
  less than half of that one, in either direction.
- No effect. Verdict: misses. Rule: It matches the reference, and this effect is reliably more than half of
  it.
- No effect. Verdict: inconclusive. Rule: Otherwise. A learner that learns nothing does not match a null
  result.
- None stated. Verdict: unscored.

The bound of one half is a convention of ours. A published null result is itself a failure to reject, so a
match with one is weak evidence. Verdicts are not corrected for their number.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from learnersim.analysis.statistics import CONTROLS, estimate_mean, prefix_estimate, split_groups
from learnersim.laboratory.design import Design

MATCHES, MISSES, INCONCLUSIVE = "matches", "misses", "inconclusive"
CANNOT_DO, UNSCORED = "cannot do the task", "unscored"
NO_GAIN = "no reliable gain"
EQUIVALENCE_FRACTION = 0.5  # of the reference effect
_SCORES = ["effect", *CONTROLS]
_SIGNS = {"positive": 1, "negative": -1}
_DECIMALS = 6  # of bits; anything smaller is rounding error

#: The mean of the lists of each child and seed, by the name of a condition or a contrast.
type Units = Mapping[str, pd.DataFrame]


def compute_effects(design: Design, participants: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield a row for each model and each condition or contrast of `design`."""
    for key, rows in split_groups(participants, ["model"]):
        units, reasons = _collect_units(design, rows)
        for name, finding in design.findings.items():
            row = {"experiment": design.name, "condition": name, **key}
            for column in _SCORES:
                row |= prefix_estimate(column, _estimate_mean(units[name][column]))
            verdict, reason = (
                (CANNOT_DO, reasons[name]) if reasons[name] else _classify_effect(design, name, units)
            )
            yield row | {
                "human": finding.human or "",
                "verdict": verdict,
                "reason": reason,
                "measure": "" if reasons[name] else rows["measure"].iloc[0],
                "children": rows["child"].nunique(),
                "seeds": rows["seed"].nunique() // rows["child"].nunique(),
                "source": finding.source,
            }


def _collect_units(design: Design, rows: pd.DataFrame) -> tuple[Units, dict[str, str]]:
    """Return the units, and for each effect the reason why the model cannot do the task, or ""."""
    units, reasons = {}, {}
    for key, group in split_groups(rows, ["condition"]):
        name, is_able = key["condition"], group["reason"] == ""
        # The lists of one seed share their words and their order, so they are not independent.
        units[name] = group[is_able].groupby(["child", "seed"])[_SCORES].mean()
        if not is_able.any():
            reasons[name] = group["reason"].iloc[0]
        elif not group["has_response"].any():
            reasons[name], units[name] = "no word of the stimuli is categorised", units[name][:0]
        else:
            reasons[name] = ""
    for name, contrast in design.contrasts.items():
        first, second = contrast.conditions
        units[name] = (units[first] - units[second]).dropna(subset="effect")
        reasons[name] = reasons[first] or reasons[second]
    return units, reasons


def _estimate_mean(values: pd.Series) -> dict[str, float]:
    """If all the units agree, the interval is that one value."""
    values = values.dropna().round(_DECIMALS) + 0.0
    estimate = estimate_mean(values, values.index.get_level_values("child"))
    if np.isnan(estimate["low"]):
        estimate["low"] = estimate["high"] = estimate["value"]
    return estimate


def _is_positive(values: pd.Series) -> bool:
    return bool(_estimate_mean(values)["low"] > 0)


def _classify_effect(design: Design, name: str, units: Units) -> tuple[str, str]:
    """Return the verdict, and the reason for any but a match."""
    finding, scores = design.findings[name], units[name]
    if finding.human is None:
        return UNSCORED, ""
    if finding.human == "no effect":
        return _classify_null_effect(design, name, units)
    scores = scores * _SIGNS[finding.human]
    if not _is_positive(scores["effect"]):
        return MISSES, "opposite direction" if _is_positive(-scores["effect"]) else "no reliable effect"
    for control in CONTROLS:
        if scores[control].notna().any() and not _is_positive(scores["effect"] - scores[control]):
            return MISSES, f"{NO_GAIN} over the {control} control"
    return MATCHES, ""


def _classify_null_effect(design: Design, name: str, units: Units) -> tuple[str, str]:
    """Test equivalence to zero, within a fraction of the model's own effect in the reference condition."""
    reference = design.findings[name].reference
    if _classify_effect(design, reference, units)[0] != MATCHES:
        return INCONCLUSIVE, f"no match in the reference, {reference}"
    sign = _SIGNS[design.findings[reference].human or ""]
    bound, effect = EQUIVALENCE_FRACTION * sign * units[reference]["effect"], units[name]["effect"]
    if _is_positive(bound - effect) and _is_positive(bound + effect):
        return MATCHES, ""
    if _is_positive(effect - bound) or _is_positive(-effect - bound):
        return MISSES, "the effect exceeds the equivalence bound"
    return INCONCLUSIVE, "the interval includes the equivalence bound"


def summarize_experiments(effects: pd.DataFrame) -> pd.DataFrame:
    """Count each learner's verdicts on the effects that have a human result.

    Parameters
    ----------
    effects : DataFrame
        The result of `run_experiment`.

    Returns
    -------
    DataFrame
        A row per learner: model, matches, misses, inconclusive, cannot_do, scored (their sum) and summary.

    Examples
    --------
    >>> import learnersim as ls
    >>> summarize_experiments(ls.run_experiment("gomez-2002", ["exchange"], seeds=2))["summary"].tolist()
    ['0 of 2']
    """
    names = {"matches": MATCHES, "misses": MISSES, "inconclusive": INCONCLUSIVE, "cannot_do": CANNOT_DO}
    rows = []
    for key, group in split_groups(effects, ["model"]):
        verdicts = group.loc[group["human"].isin([*_SIGNS, "no effect"]), "verdict"].tolist()
        counts = {column: verdicts.count(verdict) for column, verdict in names.items()}
        is_unable = verdicts and set(verdicts) == {CANNOT_DO}
        summary = CANNOT_DO if is_unable else f"{counts['matches']} of {len(verdicts)}"
        rows.append(key | counts | {"scored": len(verdicts), "summary": summary})
    return pd.DataFrame(rows)
