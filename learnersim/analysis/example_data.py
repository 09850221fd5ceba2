"""A small trajectory of invented scores, for the examples in docstrings."""

from itertools import product

import pandas as pd


def build_example_trajectory(budgets: tuple[int | None, ...] = (1_000,)) -> pd.DataFrame:
    """Return V-measures of `hmm` and its twin for three children, with one condition per budget."""
    rows = []
    for budget, index, checkpoint in product(budgets, range(3), range(3)):
        value = 0.3 + 0.1 * checkpoint + 0.02 * index
        row = {
            "child": ["Ann", "Bob", "Cal"][index],
            "condition": f"budget={budget}".lower() if len(budgets) > 1 else "",
            "seed": 0,
            "checkpoint": checkpoint,
            "tokens": 100 * 10**checkpoint,
            "age_months": 12.0 + 6 * checkpoint,
            "tags": "twelve",
            "metric": "v_measure",
            "category": "",
        }
        learner = {"model": "hmm", "kind": "online", "twin": "batch-hmm", "budget": budget}
        controls = {"scrambled": 0.2, "untrained": 0.1}
        rows.append(row | learner | controls | {"value": value + 0.05 * (budget is None)})
        rows.append(
            row | {"model": "batch-hmm", "kind": "batch", "twin": "", "value": value + 0.1 - 0.01 * index}
        )
    return pd.DataFrame(rows)
