"""`learnersim corpus show`, `export` and `fetch`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from learnersim.cli import options
from learnersim.cli.display import open_progress_bar, print_result, print_skipped, print_table
lazy from learnersim.config.schema import CorpusConfig
lazy from learnersim.core.params import validate_params
lazy from learnersim.corpus import Corpus
lazy from learnersim.corpus.audit import audit_gold, format_gold_audit
lazy from learnersim.corpus.fetch import DOWNLOADS, fetch_corpus
lazy from learnersim.simulation.corpus_cache import load_configured_corpus
lazy from learnersim.storage.csv_writer import write_csv

app = typer.Typer(help="Show, export or fetch a corpus.", no_args_is_help=True, rich_markup_mode=None)
OptionalCorpusPaths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CORPUS]...", help="Files, directories or zips. The default is the synthetic corpus."
    ),
]


def create_corpus_config(
    paths: list[str] | None,
    speakers: str | None = None,
    ages: str | None = None,
    child: str | None = None,
    unit: str | None = None,
    **reading_options: Any,
) -> CorpusConfig:
    """Validate the command-line options that select speech. None means that an option is unset."""
    values = options.drop_unset(
        paths=paths, speakers=speakers, ages=ages, child=child, unit=unit, **reading_options
    )
    return validate_params(CorpusConfig, values, "corpus")


def load_corpus(config: CorpusConfig) -> Corpus:
    """Read the corpus, and report on standard error if any input was skipped."""
    corpus = load_configured_corpus(config)
    print_skipped(corpus.skipped)
    return corpus


@app.command("show")
def show_corpus(
    paths: OptionalCorpusPaths = None,
    speakers: options.Speakers = None,
    ages: options.Ages = None,
    child: options.Child = None,
    unit: options.Unit = None,
    child_pattern: options.ChildPattern = None,
    child_table: options.ChildTable = None,
    language: options.Language = None,
    age_unit: options.AgeUnit = None,
) -> None:
    """List the children and what identifies them, audit the gold tags, and list skipped input."""
    config = create_corpus_config(
        paths,
        speakers,
        ages,
        child,
        unit,
        child_pattern=child_pattern,
        child_table=child_table,
        language=language,
        age_unit=age_unit,
    )
    corpus = load_configured_corpus(config)
    summary = corpus.summary()
    children = summary["children"]
    total = summary | {"child": "all", "language": ""}
    print_result("Synthetic corpus" if corpus.synthetic else corpus.name)
    print_table(
        ["child", "language", "age in months", "recordings", "utterances", f"{corpus.unit}s", "tagged"],
        map(_format_row, children + [total] * (len(children) > 1)),
    )
    _print_evidence(corpus, [counts["child"] for counts in children])
    roles = (f"{role or 'unnamed'} {count:,}" for role, count in summary["roles"].items())
    print_result(f"Speakers: {', '.join(roles)}")
    if corpus.tagged:
        print_result("\n".join(format_gold_audit(audit_gold(corpus))))
    if corpus.ignored_files:
        counts = (f"{count:,} {suffix}" for suffix, count in corpus.ignored_files.items())
        print_result(f"Media and metadata files, not read: {', '.join(counts)}")
    print_result(f"Skipped: {len(corpus.skipped):,}" if corpus.skipped else "Nothing was skipped.")
    for skipped in sorted(corpus.skipped, key=lambda entry: entry.line is not None):  # whole files first
        print_result(f"  {skipped}")


def _format_row(counts: dict[str, Any]) -> list[Any]:
    ages = "{:.1f} to {:.1f}".format(*counts["ages"]) if counts["ages"] else "unknown"
    sizes = [counts[name] for name in ("recordings", "utterances", "words")]
    return [counts["child"], counts["language"], ages, *sizes, f"{counts['share_tagged']:.1%}"]


def _print_evidence(corpus: Corpus, child_names: list[str]) -> None:
    if not corpus.child_evidence:
        return
    print_result("Children were identified by (override with --child-pattern or --child-table):")
    for name in (*child_names, *corpus.children_without_input):
        print_result(f"  {name}: {corpus.child_evidence[name]}")
    if corpus.children_without_input:
        print_result(f"Children with no input: {', '.join(corpus.children_without_input)}")


@app.command("export")
def export_corpus(
    out: options.OutFile,
    paths: OptionalCorpusPaths = None,
    speakers: options.Speakers = None,
    ages: options.Ages = None,
    child: options.Child = None,
    unit: options.Unit = None,
    child_pattern: options.ChildPattern = None,
    child_table: options.ChildTable = None,
    language: options.Language = None,
    age_unit: options.AgeUnit = None,
) -> None:
    """Write the token table: a row per word."""
    config = create_corpus_config(
        paths,
        speakers,
        ages,
        child,
        unit,
        child_pattern=child_pattern,
        child_table=child_table,
        language=language,
        age_unit=age_unit,
    )
    options.validate_output_path(out, paths or [], [str(child_table)] if child_table else [])
    corpus = load_corpus(config)
    write_csv(table := corpus.to_table(), out)
    print_result(f"{out}: {len(table):,} {corpus.unit}s{' of synthetic speech' * corpus.synthetic}")


@app.command("fetch")
def download_corpus(
    name: Annotated[str, typer.Argument(metavar="NAME", help="ud-childes")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The directory to download into.")] = None,
) -> None:
    """Download real speech that needs no account."""
    with open_progress_bar("Downloading") as update_progress:
        directory = fetch_corpus(name, out, lambda _, done, total: update_progress(done, total))
    print_result(DOWNLOADS[name].credit)
    print_result(f"Saved in {directory}")
