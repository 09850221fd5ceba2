"""Checks of a scenario against a child's input, before any task starts."""

from collections.abc import Iterator, Mapping, Sequence

from learnersim.config.models import ModelConfig
from learnersim.config.scenario import ALL, Scenario, get_general_parameter
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.experiment.notes import Note
from learnersim.simulation.clock import Timeline, create_missing_ages_error
from learnersim.simulation.dataset import Dataset

#: With the default held-out share, less input leaves about 100 tokens or fewer to score.
MIN_INPUT_TOKENS = 1_000


def check_schedule(child: str, dataset: Dataset, scenario: Scenario) -> Iterator[Note]:
    """Yield a note for each event outside the input. Raise an error if an event needs missing ages."""
    utterances = dataset.training_data
    timeline, token_count = Timeline(utterances), len(utterances.token_indices)
    probe_ages = sorted({age for probe in scenario.probes for age in probe.ages or ()})
    if not timeline.has_ages and (
        settings := scenario.list_age_dependent_settings() + ["probes.ages"] * bool(probe_ages)
    ):
        raise create_missing_ages_error(settings[0], f"the speech to {child}")
    if ages := tuple(f"{age:g}" for age in probe_ages if not timeline.contains_age(age)):
        yield Note("No probe runs at {items} months for {children}: outside the ages recorded.", child, ages)
    if not isinstance(config := scenario.checkpoints, int):
        counts = tuple(str(count) for count in config.words or () if count > token_count)
        ages = tuple(f"{age:g}" for age in config.ages or () if age not in dataset.checkpoints.ages)
        if counts:
            yield Note(
                "No checkpoint at {items} words for {children}: the input ends earlier.", child, counts
            )
        if ages:
            template = "No checkpoint at {items} months for {children}: no new speech, or outside its ages."
            yield Note(template, child, ages)
    if scenario.pretraining and not dataset.pretraining_count:
        yield Note("No pretraining for {children}: no other child's input is known to be younger.", child)
    if growth := scenario.growth:
        is_complete = (
            timeline.ages[-1] >= growth.ages[1] if growth.ages else token_count >= (growth.words or 0)
        )
        if not is_complete:
            yield Note("The speech to {children} ends before the budget has grown to its full size.", child)


def check_seed_words(
    child: str, dataset: Dataset, scenario: Scenario, models: Sequence[ModelConfig]
) -> Iterator[Note]:
    """Yield a note for seed words that never occur, never become active or name no gold tag."""
    activation_ages = scenario.seeding.ages if scenario.seeding else None
    gold_names = dataset.test_set.gold_names
    for model in list_primary_models(models):
        yield from check_absent_seed_words(model.label, model.seed_words, dataset.training_data, child)
        words = tuple(word for word in model.seed_words if word not in (activation_ages or ()))
        if words and activation_ages is not None:
            template = f"{model.label}: seed words with no age of acquisition never arrive: {{items}}."
            yield Note(template, items=words)
        if gold_names and (unknown_names := tuple(sorted(set(model.seed_words.values()) - gold_names))):
            template = f"{model.label}: seed categories that name no gold tag are never right: {{items}}."
            yield Note(template, items=unknown_names)


def check_absent_seed_words(
    model_label: str, seed_words: Mapping[str, str], utterances: UtteranceBatch, child: str
) -> Iterator[Note]:
    vocabulary = set(utterances.vocabulary)
    if words := tuple(word for word in seed_words if word not in vocabulary):
        count = f"{{item_count}} of {len(seed_words)}"
        yield Note(
            f"{model_label}: {count} seed words never occur in the speech to {{children}}: {{items}}.",
            child,
            words,
        )


def check_varied_settings(scenario: Scenario) -> Iterator[Note]:
    for name in scenario.vary:
        for model, values in scenario.params.items():
            if model != ALL and (parameter := get_general_parameter(name)) in values:
                yield Note(f"Varying {name} does not change {model}, since {model}.{parameter} is set.")


def list_primary_models(models: Sequence[ModelConfig]) -> list[ModelConfig]:
    """Return the models that the user listed, without the twins and the baselines."""
    twins = {model.twin for model in models}
    return [model for model in models if model.label not in twins and model.spec.kind != "baseline"]
