"""`learnersim explain`."""

from typing import Annotated

from typer import Argument, Option

from learnersim.cli import options
from learnersim.cli.corpus import create_corpus_config, load_corpus
from learnersim.cli.display import print_result, print_table, report_compilation
lazy from learnersim.experiment.explanation import WordExplanation, explain_word
lazy from learnersim.plugins.factory import resolve_model_spec

CANDIDATE_COUNT = 4
CONTEXT_COUNT = 5  # per candidate


def show_explanation(
    paths: options.CorpusPaths,
    word: Annotated[str, Argument(metavar="WORD", help="The word to explain.")],
    model: Annotated[str, Option(metavar="NAME", help="An online learner's name, or file.py:Class.")] = "hmm",
    age: Annotated[
        float | None, Option(metavar="MONTHS", help="Hear speech up to this age; by default, all.")
    ] = None,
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
) -> None:
    """Show a word's category at an age, with its rivals, its stored contexts and its history."""
    spec = resolve_model_spec(model)
    values = options.collect_model_values(
        spec.name, parameters, budget=budget, seed=seed, seed_words=seed_words
    )
    spec.validate_params(**values)  # before the corpus is read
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
    corpus = load_corpus(config)
    with report_compilation():
        explanations = explain_word(corpus, word, model, age, values)
    for index, (name, explanation) in enumerate(explanations.items()):
        print_result("\n" * bool(index) + f"{name}, {spec.name}: {explanation.summary}")
        if len(explanation.candidates):
            _print_candidates(explanation)
        if len(explanation.history):
            _print_history(explanation)


def _format_amount(value: float) -> str:
    """Keep three significant digits, since decayed counts can be far below 1."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _print_candidates(explanation: WordExplanation) -> None:
    rows, evidence = [], explanation.evidence.sort_values("weight", ascending=False, kind="stable")
    for category, probability, weight, words in explanation.candidates[:CANDIDATE_COUNT].itertuples(
        index=False
    ):
        contexts = evidence[(evidence["category"] == category) & (evidence["context"] != "")][:CONTEXT_COUNT]
        texts = [
            context + ("" if count != count else f" ({_format_amount(count)})")
            for context, count in zip(contexts["context"], contexts["count"], strict=True)
        ]
        rows.append((str(category), float(probability), _format_amount(weight), words, ", ".join(texts)))
    print_result()
    print_table(["category", "probability", "weight", "typical words", "strongest contexts (count)"], rows)


def _print_history(explanation: WordExplanation) -> None:
    rows = [
        (
            "" if age != age else f"{age:.1f}",
            tokens,
            word_count,
            f"({status})" if category is None else str(category),
            probability,
            words,
        )
        for age, tokens, word_count, status, category, probability, words in explanation.history.itertuples(
            index=False
        )
    ]
    print_result()
    print_table(["months", "tokens", "times heard", "category", "probability", "typical words"], rows)
