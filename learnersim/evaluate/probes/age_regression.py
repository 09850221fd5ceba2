"""Cross-validated prediction of children's ages of acquisition, after Portelance et al. (2023)."""

import numpy as np
import pandas as pd

from learnersim.core.arrays import Floats

#: A lexical category with fewer items is excluded: its regression has up to four coefficients.
MIN_CATEGORY_ITEMS = 12
_RANK_TOLERANCE = 1e-9  # relative, for the Gram matrix; above the rounding error of float32 predictors


def compute_item_errors(ages: pd.DataFrame, frequencies: pd.Series, predictors: pd.DataFrame) -> pd.DataFrame:
    """Return each item's absolute leave-one-out error in months, for `baseline` and each of `predictors`.

    `ages` is a result of `read_acquisition_ages`; the other two are indexed by word. The baseline regresses
    age on lexical category x (log frequency + concreteness, if `ages` has it). Each predictor is added to it
    in turn, also per category. The alternative forms of an item are averaged, weighted by frequency.
    """
    frequencies = frequencies[frequencies > 0]
    words = predictors.assign(weight=frequencies, log_frequency=np.log(frequencies))
    covariates = ["log_frequency", *(["concreteness"] if "concreteness" in ages else [])]
    forms = ages[["item", "word", "lexical_category", "age_months", *covariates[1:]]]
    forms = forms.merge(words, left_on="word", right_index=True).dropna()
    weights = forms["weight"] / forms.groupby("item")["weight"].transform("sum")
    numeric_columns = ["age_months", *covariates, *predictors.columns]
    items = (
        forms[numeric_columns].mul(weights, axis=0).groupby([forms["lexical_category"], forms["item"]]).sum()
    )
    designs = {"baseline": covariates} | {name: [*covariates, name] for name in predictors.columns}
    parts = [
        pd.DataFrame(
            {
                name: compute_leave_one_out_errors(
                    rows[columns].to_numpy(float), rows["age_months"].to_numpy(float)
                )
                for name, columns in designs.items()
            },
            rows.index.get_level_values("item"),
        )
        for _, rows in items.groupby(level="lexical_category")
        if len(rows) >= MIN_CATEGORY_ITEMS
    ]
    return pd.concat(parts) if parts else pd.DataFrame(columns=list(designs), dtype=float)


def compute_leave_one_out_errors(features: Floats, targets: Floats) -> Floats:
    """Return each row's absolute error under least squares, with an intercept, fitted on all other rows.

    A constant or collinear feature has no effect. A prediction is limited to the range of the other
    targets, so that one outlying feature value cannot dominate the mean error.
    """
    scales = features.std(axis=0)
    standardized = (features - features.mean(axis=0)) / np.where(scales > _RANK_TOLERANCE, scales, 1)
    design = np.column_stack([np.ones(len(targets)), standardized])
    grams = design.T @ design - design[:, :, None] * design[:, None, :]
    moments = design.T @ targets - design * targets[:, None]
    inverses = np.linalg.pinv(grams, rtol=_RANK_TOLERANCE, hermitian=True)
    predictions = np.einsum("ni,nij,nj->n", design, inverses, moments)
    ordered = np.sort(targets)
    minima = np.where(targets == ordered[0], ordered[1], ordered[0])
    maxima = np.where(targets == ordered[-1], ordered[-2], ordered[-1])
    return np.abs(np.clip(predictions, minima, maxima) - targets)
