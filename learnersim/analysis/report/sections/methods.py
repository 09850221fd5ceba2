"""The facts of the methods paragraphs, from the runs' manifests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from learnersim.analysis.figures.development import find_controls
from learnersim.analysis.report.section import ReportContext, Section
from learnersim.analysis.results import Results
from learnersim.core.registry import list_model_specs
from learnersim.experiment.checks import MIN_INPUT_TOKENS

#: For each original model of this project, the models that follow its source papers as published.
PUBLISHED_COUNTERPARTS = {
    "hmm": ("batch-hmm with start=random", "stepwise-hmm"),
    "bootstrap": ("identity-frames",),
    "semantic": ("seed-contexts", "phrase-bayes"),
    "exchange": ("brown", "clark"),
}
_PROCESS_KEYS = ("growth", "sleep", "seeding", "shares", "shuffle", "changes", "processes")


def build_section(context: ReportContext) -> Section:
    results = context.results
    return Section(
        "Methods",
        values=_describe_procedure(results) | _describe_models(results) | _describe_scoring(results),
    )


def _describe_procedure(results: Results) -> dict[str, Any]:
    manifests = [run.manifest for run in results.runs.values()]
    scenarios = [manifest["scenario"] for manifest in manifests]
    online = results.final[results.final["kind"] == "online"]
    budgeted = online[online["metric"] == "traces"]
    processes = [key for key in _PROCESS_KEYS if any(scenario.get(key) for scenario in scenarios)]
    has_attention = any(any(scenario["attention"].values()) for scenario in scenarios)
    return {
        "manifests": manifests,
        "budgets": budgeted["budget"].drop_duplicates().sort_values().tolist(),
        "unbudgeted": sorted(set(online["model"]) - set(budgeted["model"])),
        "kinds": set(results.final["kind"]),
        "varied": results.varied,
        "processes": processes + ["attention"] * has_attention,
        "controls": find_controls(results.final),
    }


def _describe_models(results: Results) -> dict[str, Any]:
    """Describe only the models that have scores: a planned model may have been skipped, or have failed."""
    scored, by_name = set(results.final["model"]), dict[str, list[dict[str, Any]]]()
    for (_, label), metadata in results.models.items():
        if label in scored:
            by_name.setdefault(metadata["name"], []).append(metadata)
    twins = {entries[0]["twin"] for entries in by_name.values()} & scored
    models = []
    for name, entries in by_name.items():
        metadata, params = entries[0], [entry["params"] for entry in entries]
        # With inference=exchange, batch-hmm is this project's model and not the published one.
        is_original = metadata["own"] or all(values.get("inference") == "exchange" for values in params)
        if metadata["kind"] != "baseline" and not (is_original and name in twins):
            details = {
                "own": is_original,
                "is_plugin": name not in list_model_specs(),
                "twin": metadata["twin"] if metadata["twin"] in twins else "",
                "counterparts": PUBLISHED_COUNTERPARTS.get(name.removeprefix("batch-"), ()),
                "params": params,
                "has_twin_inference": any(values.get("inference") == "exchange" for values in params),
                "seed_counts": sorted({len(values.get("seed_words") or ()) for values in params}),
                "settings": _format_notable_params(name, params),
            }
            models.append(metadata | details)
    baselines = [name for name, entries in by_name.items() if entries[0]["kind"] == "baseline"]
    return {"models": models, "baselines": baselines}


def _format_notable_params(name: str, params: list[Mapping[str, Any]]) -> list[str]:
    """Format `categories` and the non-default parameters, if they are equal in every condition."""
    first, *others = params
    fields = list_model_specs()[name].params.model_fields if name in list_model_specs() else {}
    return [
        f"{key}={Path(value).name if isinstance(value, str) else str(value).lower()}"
        for key, value in first.items()
        if isinstance(value, str | int | float | None)
        and key not in ("seed", "budget")
        and (value if key == "categories" else key not in fields or value != fields[key].default)
        and all(other.get(key) == value for other in others)
    ]


def _describe_scoring(results: Results) -> dict[str, Any]:
    final, metrics_by_source = results.final, dict[str, list[str]]()
    # A model that only predicts words has no coverage, and is scored without tags.
    categorized = final[final["metric"] == "coverage"]
    tagged = categorized[categorized["kind"].ne("baseline") & categorized["tags"].ne("")]
    for spec in map(results.get_metric_spec, [*final["metric"].unique(), *results.probes["metric"].unique()]):
        if spec.source:
            metrics_by_source.setdefault(spec.source, []).append(spec.label.partition(",")[0])
    return {
        "models_by_tags": tagged.groupby("tags", sort=False)["model"].unique().to_dict(),
        "has_untagged": categorized["tags"].eq("").any(),
        "metrics_by_source": metrics_by_source,
        "child_count": results.children,
        "seed_count": final.groupby(["child", "condition"])["seed"].nunique().max(),
        "group_count": len(results.group_labels),
        "excluded_count": len({child for _, child in results.excluded_children}),
        "min_input_tokens": MIN_INPUT_TOKENS,
    }
