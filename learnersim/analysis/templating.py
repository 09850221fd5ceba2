"""The Jinja environments that render the report and its generated sentences."""

from math import isinf, isnan

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from learnersim.analysis import formatting

#: `.html` templates escape their variables; `.txt` templates produce plain text.
TEMPLATES = Environment(
    loader=PackageLoader("learnersim.analysis", "report/templates"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "age": formatting.format_age,
    "budget": formatting.format_budget,
    "count": formatting.format_count,
    "join_words": formatting.format_list,
    "measure": formatting.format_inline_measure,
    "percent": formatting.format_percent,
    "plural": formatting.format_plural,
    "range": formatting.format_range,
    "score": formatting.format_score,
}
TEMPLATES.tests |= {"nan": isnan, "infinite": isinf}
TEMPLATES.globals |= {
    name: getattr(formatting, name) for name in ("format_age", "format_percent", "format_score")
}
