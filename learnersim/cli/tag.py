"""`learnersim tag`."""

from typing import Annotated

from typer import Option

from learnersim.cli import options
from learnersim.cli.corpus import create_corpus_config, load_corpus
from learnersim.cli.display import print_message, print_result, report_compilation
lazy from learnersim.core.params import LearnerParams, validate_params
lazy from learnersim.experiment.tagging import tag_corpus
lazy from learnersim.plugins.factory import resolve_model_spec
lazy from learnersim.storage.csv_writer import write_encoded_csv


def tag_words(
    paths: options.CorpusPaths,
    model: Annotated[str, Option(metavar="NAME", help="A model's name, or file.py:Class.")],
    out: options.OutFile,
    budget: options.Budget = None,
    seed: options.Seed = None,
    seed_words: options.SeedWords = None,
    parameters: options.Parameters = None,
    speakers: options.Speakers = None,
    ages: options.Ages = None,
    child: options.Child = None,
    child_pattern: options.ChildPattern = None,
    child_table: options.ChildTable = None,
    language: options.Language = None,
    age_unit: options.AgeUnit = None,
    unit: options.Unit = None,
    tags: options.Tags = None,
) -> None:
    """Train a model on a corpus, then write each word's category."""
    spec = resolve_model_spec(model)
    if "budget" not in spec.params.model_fields and budget:
        validate_params(LearnerParams, {"budget": budget}, spec.name)
        budget = None
    values = options.collect_model_values(
        spec.name, parameters, budget=budget, seed=seed, seed_words=seed_words
    )
    params = spec.validate_params(**values)
    config = create_corpus_config(
        paths=paths,
        speakers=speakers,
        ages=ages,
        child=child,
        unit=unit,
        child_pattern=child_pattern,
        child_table=child_table,
        language=language,
        age_unit=age_unit,
    )
    options.validate_output_path(
        out, paths, list(map(str, [*values.values(), tags, child_table, model.rpartition(":")[0]]))
    )
    corpus = load_corpus(config)
    with report_compilation():
        columns, scheme, notes = tag_corpus(corpus, spec, params, tags)
    write_encoded_csv(columns, out)
    for note in notes:
        print_message(f"Note: {note}")
    gold = f"gold tags: {scheme}" if scheme else "no gold tags"
    origin = " of synthetic speech" * corpus.synthetic
    categories = columns["category"][1]
    coverage = (categories >= 0).mean()
    print_result(f"{out}: {len(categories):,} {corpus.unit}s{origin}, {coverage:.1%} categorised; {gold}")
