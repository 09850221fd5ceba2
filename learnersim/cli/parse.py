"""`learnersim parse`."""

from learnersim.cli import options
from learnersim.cli.corpus import create_corpus_config, load_corpus
from learnersim.cli.display import print_result, print_table, report_compilation
from learnersim.storage.atomic_write import write_atomically
lazy from learnersim.core.registry import get_model_spec
lazy from learnersim.evaluate.brackets import beside_baselines


def parse_utterances(
    paths: options.CorpusPaths,
    out: options.OutFile,
    seed: options.Seed = None,
    parameters: options.Parameters = None,
    speakers: options.Speakers = None,
    ages: options.Ages = None,
    child: options.Child = None,
    child_pattern: options.ChildPattern = None,
    child_table: options.ChildTable = None,
    language: options.Language = None,
    age_unit: options.AgeUnit = None,
    unit: options.Unit = None,
) -> None:
    """Learn a grammar from a corpus, then write each utterance's tree."""
    spec = get_model_spec("pcfg")
    values = {
        name.removeprefix("pcfg."): v for name, v in options.parse_assignments(parameters, "--set").items()
    }
    params = spec.validate_params(**options.drop_unset(seed=seed) | values)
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
    options.validate_output_path(out, paths, [str(child_table)])
    corpus = load_corpus(config)
    with report_compilation():
        trees = spec.build_model(params).fit(corpus).parse(corpus)
    write_atomically(out, "".join(f"{tree}\n" for tree in trees))
    print_result(f"{out}: {len(trees):,} trees{' of synthetic speech' * corpus.synthetic}")
    if corpus.trees and any(corpus.trees):
        header = ["model", "precision", "recall", "F1", "NP recall", "NP identification"]
        print_table(header, beside_baselines(trees, corpus.trees).itertuples(index=False))
