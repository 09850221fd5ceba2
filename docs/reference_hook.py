"""An MkDocs hook that replaces `<!-- generated: NAME -->` with Markdown built from the code."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from inspect import cleandoc
from typing import Any

from typer.main import get_command

from learnersim.cli.main import app
from learnersim.cli.models import PARAMETER_COLUMNS, describe_parameters, get_model_facts
from learnersim.core.registry import list_model_specs
from learnersim.evaluate.metric_specs import METRICS
from learnersim.evaluate.probe_specs import PROBES

MODEL_SECTIONS = {"online": "Online learners", "batch": "Batch models", "baseline": "Baselines"}


def render_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Render a table whose first column is code."""
    lines = [columns, ["---"] * len(columns)]
    lines += [
        [f"`{name}`", *(escape(cell).replace("|", "&#124;") for cell in cells)] for name, *cells in rows
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def render_models() -> Iterator[str]:
    for kind, title in MODEL_SECTIONS.items():
        yield f"## {title}"
        for spec in list_model_specs().values():
            if spec.kind == kind:
                yield f"### {spec.name}"
                yield cleandoc(spec.params.__doc__)
                yield " ".join(f"{name}: {value}." for name, value in get_model_facts(spec).items())
                yield render_table(PARAMETER_COLUMNS, describe_parameters(spec.params))


def render_metrics() -> Iterator[str]:
    rows = [(spec.name, spec.label, spec.better or "", spec.source) for spec in METRICS.values()]
    yield render_table(["metric", "label", "better", "source"], rows)


def render_probes() -> Iterator[str]:
    for spec in PROBES.values():
        yield f"**`{spec.name}`** gives " + ", ".join(f"`{metric.name}`" for metric in spec.metrics) + "."
        if rows := describe_parameters(spec.params):
            yield render_table(PARAMETER_COLUMNS, rows)


def render_commands(parent: Any = None) -> Iterator[str]:
    """Render the `--help` text of each command below the context `parent`."""
    if parent is None:
        root = get_command(app)
        parent = root.context_class(root, info_name="learnersim", terminal_width=88)
    for name, command in parent.command.commands.items():
        context = command.context_class(command, parent, info_name=name)
        if hasattr(command, "commands"):
            yield from render_commands(context)
        else:
            yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```"


RENDERERS = {
    "models": render_models,
    "metrics": render_metrics,
    "probes": render_probes,
    "commands": render_commands,
}


def on_page_markdown(markdown: str, **_: Any) -> str:
    return re.sub(r"<!-- generated: (\w+) -->", lambda match: "\n\n".join(RENDERERS[match[1]]()), markdown)
