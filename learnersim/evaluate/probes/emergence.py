"""When each category emerges in a learner, relative to its controls, and published findings on children.

A category that consists of a few frequent words gets a high F1 from any learner that tells those words
apart. So emergence uses the **corrected F1**, (F1 − control) / (1 − control), where the control is the
better of the two at the same checkpoint.

- F1 is `f1` for named categories, and otherwise `mapped_f1`.
- The denominator is at least 0.2.
- Nothing emerges in a model whose final V-measure is less than 0.05 above its controls', or whose final
  perplexity is no lower than the untrained learner's. On scrambled speech, one closed class can score 0.7
  in one run and 0 in the next.
- A format 1 run, or one with `controls = false`, has no category onsets. The report says so.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from learnersim.core.errors import LearnersimError
from learnersim.evaluate.probes.onsets import BOUND_COLUMNS, add_point_estimates, estimate_onsets


class Finding(NamedTuple):
    study: str
    finding: str


FINDINGS = (
    Finding("Mintz (2006)", "At about 12 months, infants group new words by frequent frames."),
    Finding(
        "Höhle et al. (2004)",
        "German infants take a new word after a determiner for a noun at 14 to 16 months, but not at 12 to "
        "13. A subject pronoun does not do the same for verbs.",
    ),
    Finding(
        "Shi & Melançon (2010)",
        "At 14 months, infants learning French carry a new word from one determiner to another, but not "
        "from one pronoun to another.",
    ),
    Finding(
        "Bernal et al. (2007)",
        "At 23 months, French children link a new word to an action if function words mark it as a verb.",
    ),
    Finding(
        "Valian (1986)",
        "Six children of 2;0 to 2;5 use determiners, adjectives, nouns and prepositions in their own speech.",
    ),
    Finding("Gentner (1982)", "Early vocabularies favour nouns over verbs."),
)
SAMPLE_CAVEAT = (
    "A corpus is a small sample of what the child heard, and the learner starts from nothing at the first "
    "recording. So an age here is a position in the recordings, not a prediction for the child: compare the "
    "order of the categories, not their ages."
)
CONTROLS = ["scrambled", "untrained"]
DEFAULT_THRESHOLD = 0.5
#: The final gain in V-measure over the controls that a model needs before any category can emerge. The F1
#: of a category with few frequent words varies between 0 and 0.7 from one scrambling to the next.
MIN_OVERALL_GAIN = 0.05
#: Lower limit of the denominator of the corrected F1, which would otherwise amplify noise near F1 = 1.
MIN_HEADROOM = 0.2
SERIES_COLUMNS = ["child", "model", "kind", "condition", "seed", "language", "tagset", "tags"]


def compute_corrected_f1(trajectory: pd.DataFrame) -> pd.DataFrame:
    """Return the F1 rows of `trajectory` with `corrected` = (F1 - control) / (1 - control).

    The control is the better of the two. `measure` is `f1` for named categories, else `mapped_f1`.
    `corrected` is NaN without a scrambled control, and 0 for a model that finally misses
    MIN_OVERALL_GAIN or has no lower perplexity than when untrained.
    """
    keys = [key for key in SERIES_COLUMNS if key in trajectory]
    scores = trajectory[trajectory["metric"].isin(["f1", "mapped_f1", "v_measure", "perplexity"])]
    scores = scores.sort_values("tokens", kind="stable", ignore_index=True)
    series_ids = scores.groupby(keys, dropna=False).ngroup()
    controls = scores.reindex(columns=CONTROLS).astype(float)
    control = controls.max(axis=1).where(controls["scrambled"].notna())
    gain = scores["value"] - control
    overall_gains = {"v_measure": gain, "perplexity": controls["untrained"] - scores["value"]}
    v_measure_gain, perplexity_gain = (
        values.where(scores["metric"] == metric).groupby(series_ids).transform("last")
        for metric, values in overall_gains.items()
    )
    # In a small sample, V-measure can gain by chance, but no categories predict speech without syntax.
    is_null = (v_measure_gain < MIN_OVERALL_GAIN) | (perplexity_gain <= 0)
    gain = gain.mask(is_null & gain.notna(), 0)
    is_named = scores["metric"].eq("f1").groupby(series_ids).transform("any")
    scores = scores.assign(measure=scores["metric"], corrected=gain / (1 - control).clip(lower=MIN_HEADROOM))
    return scores[scores["metric"] == np.where(is_named, "f1", "mapped_f1")]


def emergence(trajectory: pd.DataFrame, threshold: float = DEFAULT_THRESHOLD) -> pd.DataFrame:
    """Estimate when each gold category's F1, corrected for the controls, reaches `threshold` for good.

    Parameters
    ----------
    trajectory : DataFrame
        A run's trajectory, with the column `scrambled`.
    threshold : float
        The required (F1 - control) / (1 - control).

    Returns
    -------
    DataFrame
        A row per child, model, seed and category. The onset is after `tokens_after` and by `tokens_by`.
        `censoring` is "left" (no lower bound), "interval", "right" (not by the end of the input) or
        "unknown" (no scrambled control). `tokens` and `age_months` are NaN unless the bounds are within a
        factor of two. `order` is 1 plus the number of categories whose bounds are entirely earlier.

    Examples
    --------
    >>> curve = {"tokens": [100, 400, 625], "value": [0.3, 0.5, 0.9], "scrambled": 0.3, "age_months": 20}
    >>> onsets = emergence(pd.DataFrame(curve).assign(model="hmm", metric="f1", category="noun"))
    >>> onsets.loc[0, ["tokens_after", "tokens", "tokens_by"]].astype(int).tolist()
    [400, 500, 625]
    """
    if not 0 < threshold <= 1:
        raise LearnersimError(f"threshold must be above 0 and at most 1; got {threshold}.")
    scores = compute_corrected_f1(trajectory)
    keys = [key for key in SERIES_COLUMNS if key in scores]
    curve_keys = [*keys, "category", "measure"]
    onsets = estimate_onsets(scores.assign(reached=scores["corrected"] >= threshold), curve_keys)
    onsets = onsets.sort_values(curve_keys, ignore_index=True)
    is_controlled = scores.groupby(curve_keys, dropna=False)["corrected"].count().to_numpy() > 0
    onsets.loc[~is_controlled, BOUND_COLUMNS] = np.nan
    onsets = add_point_estimates(onsets)
    lower, upper = onsets["tokens_after"].to_numpy(), onsets["tokens_by"].to_numpy()
    order = np.full(len(onsets), np.nan)
    for indices in onsets.groupby(keys, dropna=False).indices.values():
        order[indices] = 1 + (upper[indices] <= lower[indices, None]).sum(axis=1)
    return onsets.assign(
        from_start=onsets["censoring"] == "left", order=np.where(np.isfinite(upper), order, np.nan)
    )
