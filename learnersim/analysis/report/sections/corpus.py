"""The speech that was read, and the files that were skipped."""

from math import nan

import pandas as pd

from learnersim.analysis.formatting import format_age, format_count, format_percent
from learnersim.analysis.report.section import ReportContext, ReportTable, Section

_COUNT_KEYS = ("recordings", "utterances", "words", "word_types")


def build_section(context: ReportContext) -> Section:
    results, data, rows = context.results, [], []
    excluded = {child for _, child in results.excluded_children}
    for name, run in results.runs.items():
        for summary in run.manifest["corpus"]["summary"]["children"]:
            child, (first_age, last_age) = summary["child"], summary["ages"] or (nan, nan)
            metadata = run.manifest["children"].get(child, {})
            labels = {"child": child} | {key: metadata.get(key, "") for key in ("language", "tagset")}
            counts = {key: summary[key] for key in _COUNT_KEYS}
            counts["held_out_words"] = metadata.get("held_out_tokens", nan)
            is_in_means = bool(metadata) and child not in excluded
            data.append(
                {"run": name, **labels, "first_age": first_age, "last_age": last_age, **counts}
                | {"share_tagged": summary["share_tagged"], "in_means": is_in_means}
            )
            rows.append(
                {"Run": name if len(results.runs) > 1 else ""}
                | {key.capitalize(): value for key, value in labels.items()}
                | {"Ages": f"{format_age(first_age)}–{format_age(last_age)}" if summary["ages"] else ""}
                | {key.replace("_", " ").capitalize(): format_count(value) for key, value in counts.items()}
                | {
                    "Tagged": format_percent(summary["share_tagged"]),
                    "Note": "" if is_in_means else "not in means",
                }
            )
    return Section("Corpus", {"corpus": ReportTable(pd.DataFrame(data), rows)}, values={"runs": results.runs})
