"""Formatting of numbers and names for tables, figures and sentences."""

from collections.abc import Callable, Iterable, Mapping
from math import floor, isnan
from typing import Any

MISSING = "–"


def format_age(months: float) -> str:
    """Format an age as years;months, in completed months."""
    return MISSING if isnan(months) else "{};{}".format(*divmod(floor(months + 1e-9), 12))


def format_count(value: float) -> str:
    return MISSING if isnan(value) else f"{value:,.0f}"


def format_score(value: float) -> str:
    if isnan(value):
        return MISSING
    text = f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3f}"
    return text.removeprefix("-") if round(value, 3) == 0 else text


def format_percent(value: float) -> str:
    return MISSING if isnan(value) else f"{value:.0%}"


def format_budget(traces: float) -> str:
    return "unlimited" if isnan(traces) else format_count(traces)


def format_estimate(
    row: Mapping[str, Any], name: str = "value", formatter: Callable[[float], str] = format_score
) -> str:
    """Format `row[name]`, followed by its interval in brackets if it has one."""
    low, high = (row[bound if name == "value" else f"{name}_{bound}"] for bound in ("low", "high"))
    return formatter(row[name]) + ("" if isnan(low) else f" [{formatter(low)}, {formatter(high)}]")


def format_range(values: Iterable[float], formatter: Callable[[float], str] = format_count) -> str:
    """Format the minimum and maximum as "1 to 3", or as one number if they print identically."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(formatter, (ordered[0], ordered[-1]))))


def format_measure(row: Mapping[str, Any], metric_label: str | None = None) -> str:
    """Format a metric with the row's category, as in "Recall, noun". The default label is the row's."""
    label = (metric_label or row["metric_label"]).removesuffix(", tokens")
    return f"{label}, {row['category']}" if row["category"] else label


def format_inline_measure(row: Mapping[str, Any]) -> str:
    """Format a row's measure for use inside a sentence, as in "noun recall". "F1" keeps its capital."""
    label = format_measure({**row, "category": ""})
    label = label[0].lower() + label[1:] if label[1:2].islower() else label
    return f"{row['category']} {label}".strip()


def format_list(items: Iterable[str]) -> str:
    *leading, last = list(items) or [""]
    return f"{', '.join(leading)} and {last}" if leading else last


def format_plural(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
