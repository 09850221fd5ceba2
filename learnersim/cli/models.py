"""`learnersim models` and `learnersim check`."""

from inspect import cleandoc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer

from learnersim.cli import options
from learnersim.cli.display import print_result, print_table, report_compilation
lazy from learnersim.core.registry import list_model_specs
lazy from learnersim.evaluate import conformance
lazy from learnersim.plugins.factory import resolve_model_spec

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic.fields import FieldInfo

    from learnersim.core.registry import ModelSpec

KINDS = ("online", "batch", "baseline")
PARAMETER_COLUMNS = ["parameter", "default", "meaning"]


def models(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A name, or file.py:Class.")] = None,
) -> None:
    """List the models, or describe one with its parameters."""
    if name:
        _print_model(resolve_model_spec(name))
    else:
        specs = sorted(list_model_specs().values(), key=lambda spec: KINDS.index(spec.kind))
        print_table(["model", "kind", "what it is"], [(spec.name, spec.kind, spec.summary) for spec in specs])


def _print_model(spec: ModelSpec) -> None:
    print_result(f"{spec.name} ({spec.kind})\n\n{cleandoc(spec.params.__doc__ or '')}\n")
    for title, value in get_model_facts(spec).items():
        print_result(f"{title}: {value}")
    print_result()
    print_table(PARAMETER_COLUMNS, describe_parameters(spec.params))


def get_model_facts(spec: ModelSpec) -> dict[str, str]:
    """Return the source, supervision, twin and extra that `spec` states, by title."""
    facts = {
        "This project's own model, built on" if spec.is_original else "Source": spec.source,
        "Supervision": spec.supervision,
        "Twin": spec.twin,
        "Needs the extra": spec.extra,
    }
    return {title: value for title, value in facts.items() if value}


def describe_parameters(schema: type[BaseModel]) -> list[tuple[str, str, str]]:
    """Return a row of `PARAMETER_COLUMNS` for each field of `schema`."""
    fields = schema.model_fields.items()
    return [(name, _format_default(field), _format_description(field)) for name, field in fields]


def _format_default(field: FieldInfo) -> str:
    value: Any = "required" if field.is_required() else field.get_default(call_default_factory=True)
    if isinstance(value, dict):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, Path):
        return value.name
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _format_description(field: FieldInfo) -> str:
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    return (field.description or "") + (f" One of: {', '.join(map(str, choices))}." if choices else "")


def check(
    learner: Annotated[str, typer.Argument(metavar="LEARNER", help="file.py:Class, or a learner's name.")],
    parameters: options.Parameters = None,
) -> None:
    """Run the conformance suite on a learner."""
    values = options.parse_assignments(parameters, "--set")
    resolve_model_spec(learner).validate_params(**values)
    with report_compilation():
        results = conformance.check_learner(learner, **values)
    for result in results:
        print_result(result)
    if any(result.status == "failed" for result in results):
        raise typer.Exit(1)
