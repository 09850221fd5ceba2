"""The `learnersim` command. Heavy imports are lazy, so that help and argument errors are fast."""

import _thread
import io
import sys
import threading
from importlib.metadata import version
from typing import Annotated, Any

import typer

from learnersim.cli import calibrate, corpus, experiment, explain, models, parse, report, run, tag
from learnersim.cli.display import print_message, print_result
from learnersim.core.errors import LearnersimError
from learnersim.core.garbage_collection import reduce_garbage_collection

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command("run", help="Train an agent on a corpus, and report its development.")(run.run_simulation)
app.command("sweep", help="Run many settings and seeds, on every core or a cluster.")(run.run_simulation)
app.command("experiment")(experiment.run_experiments)
app.command("calibrate")(calibrate.calibrate_learners)
app.command("tag")(tag.tag_words)
app.command("explain")(explain.show_explanation)
app.command("parse")(parse.parse_utterances)
app.command("report")(report.rebuild_report)
app.add_typer(corpus.app, name="corpus")
app.command()(models.models)
app.command()(models.check)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print_result(f"learnersim {version('learnersim')}")
        raise typer.Exit


@app.callback()
def _declare_options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Simulate a child learning word categories from transcribed speech, under a memory budget."""


def main(arguments: list[str] | None = None) -> None:
    reduce_garbage_collection()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # the terminal's encoding may lack a character
    previous_hook, sys.unraisablehook = sys.unraisablehook, _repeat_interrupt
    try:
        app(arguments, prog_name="learnersim")
    except (LearnersimError, OSError, MemoryError) as error:
        print_message(f"Error: {'out of memory. ' * isinstance(error, MemoryError)}{error}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        sys.unraisablehook = previous_hook


def _repeat_interrupt(unraisable: Any) -> None:
    """Send again a KeyboardInterrupt that a compiler callback has suppressed."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)
