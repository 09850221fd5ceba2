"""The report's finding on the order of nouns and verbs."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from learnersim.analysis.category_order import compare_onsets
from learnersim.analysis.emergence import LEARNER_COLUMNS, select_online_scores
from learnersim.analysis.formatting import format_list
from learnersim.analysis.results import Results
from learnersim.evaluate.probes.emergence import compute_corrected_f1

_TEST_DESCRIPTION = "relative to the controls (sign test over children, p ≤ 0.05)"
MAX_NAMED_LEARNERS = 6
MIN_CHILDREN = 6  # the fewest with which a two-sided sign test can reach p <= 0.05


def describe_category_order(results: Results) -> list[str]:
    """Return the sentences on the order of nouns and verbs. They quote no onset or count of votes."""
    tests = compare_nouns_and_verbs(results).drop_duplicates(LEARNER_COLUMNS)
    templates = {
        "noun": "Nouns emerged before verbs in {}, {test}.",
        "verb": "Verbs emerged before nouns in {}, {test}.",
        "": "The data support no order of nouns and verbs in {}.",
    }
    tests, sentences = tests[tests["children"] >= MIN_CHILDREN], []
    for earlier, template in templates.items():
        rows = tests[tests["earlier"] == earlier].to_dict("records")
        names = [_format_learner_name(row, results) for row in rows[:MAX_NAMED_LEARNERS]]
        if len(rows) > len(names):
            names.append(f"{len(rows) - len(names)} more")
        if names:
            sentences.append(template.format(format_list(names), test=_TEST_DESCRIPTION))
    return sentences


def compare_nouns_and_verbs(results: Results) -> pd.DataFrame:
    return compare_onsets(compute_corrected_f1(select_online_scores(results)), "noun", "verb")


def _format_learner_name(row: Mapping[Any, Any], results: Results) -> str:
    qualifiers = ", ".join(filter(None, [row["condition"], results.get_group_label(row)]))
    return f"{row['model']} ({qualifiers})" if qualifiers else str(row["model"])
