"""The numbers behind the generated sentences, whose wording is in `report/templates/findings.txt`.

All of them are final scores, so that no sentence depends on the checkpoint grid.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from learnersim.analysis.aggregation import subtract_pretraining
from learnersim.analysis.comparison import TARGET, against_batch, compare_with_controls, sort_for_display
from learnersim.analysis.differences import average_differences, condition_differences, pair_scores
from learnersim.analysis.loading import Runs, load
from learnersim.analysis.memory import memory_needed
from learnersim.analysis.metadata import select_brief_rows
from learnersim.analysis.order_finding import describe_category_order
from learnersim.analysis.results import MEASURE, Results
from learnersim.analysis.statistics import CONTROLS, NO_RESULT, POOLING_COLUMNS, compute_means, split_groups
from learnersim.analysis.templating import TEMPLATES
from learnersim.experiment.checks import MIN_INPUT_TOKENS

_MAX_MODELS = 6
_MAX_MEASURES = 4
_MODEL_KEYS = [*POOLING_COLUMNS, "model", "tags"]


def finding(runs: Runs) -> list[str]:
    """Generate the report's opening sentences: the input, the final scores and their limitations.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.

    Returns
    -------
    list of str

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> finding(build_example_trajectory())[1][:61]
    'hmm ended with V-measure 0.520, against 0.610 for batch-hmm: '
    """
    results = load(runs)
    scores = select_brief_rows(results.drop_twins(results.final))
    means = sort_for_display(compute_means(scores, MEASURE))
    sentences = [_describe_input(results)]
    if len(results.conditions) > 1:
        sentences += _describe_budgets(results)
        sentences += list(_describe_gaps(results, means)) or _describe_conditions(results, means)
    else:
        rankings = _build_rankings(results, means)
        sentences += _describe_learners(results, {model for rows in rankings for model in rows["model"]})
        sentences += [_describe_ranking(results, rows, scores) for rows in rankings]
    return sentences + describe_category_order(results) + list_summary_notes(results)


def list_summary_notes(runs: Runs) -> list[str]:
    """List what a reader of `summary` must know: null results, and what the means omit.

    Parameters
    ----------
    runs : Runs
        Anything that `load` accepts.

    Returns
    -------
    list of str
        The last sentences of `finding`.

    Examples
    --------
    >>> from learnersim.analysis.example_data import build_example_trajectory
    >>> list_summary_notes(build_example_trajectory().assign(scrambled=0.6).query("model == 'hmm'"))
    ['No result, since the score is not shown to be better than a control: V-measure for hmm.']
    """
    results = load(runs)
    gains = compare_with_controls(results)
    # Coverage qualifies another score and is no result itself: any input, even scrambled, gives coverage.
    null_results = gains[gains["verdict"].eq(NO_RESULT) & gains["metric"].ne("coverage")]
    has_gain = ~null_results[[f"gain_{control}" for control in CONTROLS]].round(12).le(0).any(axis=1)
    manifests = [run.manifest for run in results.runs.values()]
    input_sizes = subtract_pretraining(results.final.groupby("child")["tokens"].max(), manifests)
    skipped: dict[str, dict[str, list[str]]] = {}
    reasons: dict[str, str] = {}  # a child's first reason stands for the rest, which differ only in a name
    for entry in (entry for manifest in manifests for entry in manifest.get("skipped_models", [])):
        reason = reasons.setdefault(entry["child"], entry["reason"])
        names = skipped.setdefault(reason, {"models": [], "children": []})
        names["models"].append(entry["model"])
        names["children"].append(entry["child"])
    excluded = {child: size for (_, child), size in results.excluded_children.items()}
    sentences = [
        _render_sentence("null_results", _convert_to_records(results, null_results[~has_gain])),
        _render_sentence("uncertain_gains", _convert_to_records(results, null_results[has_gain])),
        _render_sentence("below_baseline", _find_scores_below_baseline(results)),
        _render_sentence("excluded_children", excluded, MIN_INPUT_TOKENS),
        _render_sentence(
            "small_inputs", input_sizes.index[input_sizes < MIN_INPUT_TOKENS].tolist(), MIN_INPUT_TOKENS
        ),
        *(_render_sentence("skipped_models", reason, **names) for reason, names in skipped.items()),
        _render_sentence("partial_means", _find_partial_means(results)),
        _render_sentence("failures", sum(len(manifest["failures"]) for manifest in manifests)),
    ]
    return list(filter(None, sentences))


def _render_sentence(macro_name: str, *args: Any, **kwargs: Any) -> str:
    macro = getattr(TEMPLATES.get_template("findings.txt").module, macro_name)
    return " ".join(macro(*args, **kwargs).split())


def _convert_to_records(results: Results, table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows as dicts, with the labels that the template needs."""
    return [
        row
        | {"group_label": results.get_group_label(row)}
        | {"metric_label": results.get_metric_spec(row.get("metric", "value")).label}
        | {"direction": results.get_direction(row.get("metric", "value"))}
        for row in table.to_dict("records")
    ]


def _describe_input(results: Results) -> str:
    final = results.final.drop_duplicates(["child", "condition"])
    children = final.drop_duplicates(["child", *POOLING_COLUMNS])
    groups = split_groups(children, POOLING_COLUMNS)
    return _render_sentence(
        "input",
        token_counts=final["tokens"].tolist(),
        children=final["child"].unique().tolist(),
        final_ages=final["age_months"].dropna().tolist(),
        synthetic=final["synthetic"].tolist(),
        group_sizes={results.get_group_label(key): len(rows) for key, rows in groups},
        has_means=results.children > 1 and len(children) > len(groups),
    )


def _find_partial_means(results: Results) -> list[dict[str, Any]]:
    """Return the measures that are undefined for some child or seed, as is an unused category's precision."""
    final, keys = results.final[results.final["kind"] != "baseline"], [*_MODEL_KEYS, "condition"]
    case_counts = final.drop_duplicates([*keys, "child", "seed"]).groupby(keys).size().rename("cases")
    counts = final[final["headline"]].groupby([*keys, "metric", "category"], sort=False).size()
    counts = counts.rename("defined").reset_index().join(case_counts, on=keys)
    return _convert_to_records(results, counts[counts["defined"] < counts["cases"]])


def _find_scores_below_baseline(results: Results) -> list[dict[str, Any]]:
    """Return the learners whose mean V-measure is no higher than that of the baseline `commonest`."""
    scores = results.final[results.final["metric"] == "v_measure"]
    keys = ["condition", "child", "seed", "tags", "categories"]
    baseline = scores.loc[scores["model_name"] == "commonest", [*keys, "value"]]
    pairs = scores[scores["headline"] & scores["kind"].eq("online")].merge(
        baseline.rename(columns={"value": "baseline"}), on=keys
    )
    gains = compute_means(pairs.assign(value=pairs["value"] - pairs["baseline"]), MEASURE)
    return _convert_to_records(results, gains[gains["value"] <= 0])


def _limit_models(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["model"].isin(table["model"].unique()[:_MAX_MODELS])]


def _describe_learners(results: Results, ranked_models: set[str]) -> Iterator[str]:
    """Yield each learner's final score, unless it has no twin and a ranking gives the score."""
    group_sizes = results.final.groupby(POOLING_COLUMNS)["child"].nunique()
    for key, rows in split_groups(_limit_models(against_batch(results)), _MODEL_KEYS):
        has_twin = rows["batch"].notna().all()
        if has_twin or key["model"] not in ranked_models:
            records = _convert_to_records(results, rows[:_MAX_MEASURES])
            yield _render_sentence("learner", records, has_twin, group_sizes[key["language"], key["tagset"]])


def _build_rankings(results: Results, means: pd.DataFrame) -> list[pd.DataFrame]:
    """Group the models that share a measure, tags and number of categories, and sort each group by score."""
    # Models that choose their own number of categories are comparable only by named categories.
    is_incomparable = means["categories"].isna() & ~means["metric"].isin(["accuracy", "f1"])
    means = means.assign(incomparable_model=means["model"].where(is_incomparable, ""))
    keys = [*POOLING_COLUMNS, "tags", "categories", "incomparable_model", "metric", "category"]
    return [
        rows.sort_values("value", ascending=results.get_direction(key["metric"]) < 0)
        for key, rows in split_groups(means, keys)
        if (len(rows) > 1 and key["tags"]) or (rows["kind"] == "batch").any()
    ]


def _describe_ranking(results: Results, means: pd.DataFrame, scores: pd.DataFrame) -> str:
    """A model is called best only if its paired difference from every other model excludes 0."""
    first = means.iloc[0]
    scores = scores.merge(means[MEASURE])
    is_first = scores["model"] == first["model"]
    differences = average_differences(pair_scores(scores[is_first], scores[~is_first]))
    margins = differences["low"] if results.get_direction(first["metric"]) > 0 else -differences["high"]
    is_best = len(differences) == len(means) - 1 and (margins > 0).all()
    unit = differences["interval"].iloc[0] if is_best and len(differences) else ""
    return _render_sentence("ranking", _convert_to_records(results, means), _MAX_MODELS, unit)


def _describe_conditions(results: Results, means: pd.DataFrame) -> Iterator[str]:
    differences = pd.concat([condition_differences(results), condition_differences(results, "f1")])
    for _, model_means in split_groups(_limit_models(means), [*POOLING_COLUMNS, "model"]):
        for key, rows in split_groups(model_means, [*_MODEL_KEYS, "metric", "category"])[:_MAX_MEASURES]:
            pairs = differences[(differences[list(key)] == pd.Series(key)).all(axis=1)]
            pairs = pairs.drop_duplicates(["condition", "reference_condition"])
            yield _render_sentence("conditions", _convert_to_records(results, rows), pairs.to_dict("records"))


def _describe_budgets(results: Results) -> Iterator[str]:
    if results.final["budget"].nunique() > 1:
        for _, rows in split_groups(memory_needed(results), POOLING_COLUMNS):
            if rows["model"].is_unique:
                yield _render_sentence("budgets", _convert_to_records(results, rows), TARGET)


def _describe_gaps(results: Results, means: pd.DataFrame) -> Iterator[str]:
    """With one finite budget and an unlimited one, yield the two parts of each learner's gap to its twin."""
    if len(results.conditions) > 2:
        return
    measures = set(zip(means["model"], means["metric"], strict=True))
    table = pd.concat([against_batch(results), against_batch(results, "f1")]).drop_duplicates(MEASURE)
    for row in _convert_to_records(results, table.dropna(subset=["budget", "hearing_once"])):
        if (row["model"], row["metric"]) in measures:
            yield _render_sentence("gap", row)
