"""Checkpoint forms, path resolution, and the models that a scenario resolves to."""

from pathlib import Path

import numpy as np
import pytest

import learnersim as ls
from learnersim.config.loader import describe_scenario, map_scenario_paths, resolve_scenario_paths
from learnersim.config.models import resolve_models
from learnersim.config.schema import CheckpointConfig


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"checkpoints": "6"}, 6),
        ({"checkpoints": [5000, 100, 100]}, CheckpointConfig(words=[100, 5000])),
        ({"checkpoints": "100,5000"}, CheckpointConfig(words=[100, 5000])),
        ({"checkpoints": np.array([1000, 2000])}, CheckpointConfig(words=[1000, 2000])),
        ({"checkpoints": range(18, 31, 6)}, CheckpointConfig(ages=[18, 24, 30])),
        ({"checkpoints": {"ages": [96, 18.5]}}, CheckpointConfig(ages=[18.5, 96])),
        ({"checkpoints.words": "20,50"}, CheckpointConfig(words=[20, 50])),
        ({"checkpoints.ages": "24"}, CheckpointConfig(ages=[24])),
    ],
)
@pytest.mark.parametrize("initial", [12, {"words": [9]}, {"ages": [9]}])
def test_checkpoints_replace_any_previous_form(initial, settings, expected):
    scenario = ls.scenario(checkpoints=initial).apply_overrides(settings)
    assert scenario.checkpoints == expected
    assert ls.scenario(**describe_scenario(scenario)).checkpoints == expected


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([50, 100], "ambiguous; set checkpoints.words or checkpoints.ages"),
        ([], "at least 1 item"),
        ([18.5, 1000], "checkpoints.words.0"),
        (0, "greater than or equal to 1"),
        ({"words": [10], "ages": [10]}, "either words or ages"),
        ({"word": [10]}, "Did you mean 'words'"),
    ],
)
def test_invalid_checkpoints_are_rejected(value, message):
    with pytest.raises(ls.LearnersimError, match=message):
        ls.scenario(checkpoints=value)


SCENARIO_TEXT = """
tags = "tags.tsv"
learners = "frames, learner.py:Learner"
compare = ["model.py:Model", "module:Model"]
metrics = ["metric.py:metric"]
probes = ["probe.py:probe", {name = "nonce", stimuli = "french"}, {name = "nonce", stimuli = "stimuli"}]
changes = [{age = 24, paths = "later"}]
seeding.ages = "ages.csv"
corpus = {paths = ["none"], child_table = "children.csv", language = "./pack", child_pattern = "a/b.c"}
params.all = {seed_words = "seeds", tags = "upos", dictionary = "none"}
params.hierarchy = {vocabulary = "words.csv", relations = "relations"}
params.Learner = {dictionary = "large", seed_words = {"a.b" = "noun"}}

[vary]
language = ["fra", "packs/ita"]
"changes.0.paths" = ["one", "two"]
probes.2.stimuli = ["english", "other.csv"]
"""


def test_paths_are_resolved_against_the_scenario_file(tmp_path):
    directory = tmp_path / "a, b"
    directory.mkdir()
    (directory / "ages.csv").write_text("word,age_months\nball,14\n")
    (directory / "scenario.toml").write_text(SCENARIO_TEXT)
    scenario = ls.load_scenario(directory / "scenario.toml")
    assert scenario.seeding.ages == {"ball": 14}
    assert (scenario.corpus.child_pattern, scenario.compare[1]) == ("a/b.c", "module:Model")
    assert scenario.params["Learner"] == {"dictionary": "large", "seed_words": {"a.b": "noun"}}

    paths = []
    assert map_scenario_paths(scenario, lambda path: paths.append(path) or path) == scenario
    expected = (
        "tags.tsv learner.py model.py metric.py probe.py stimuli later none children.csv pack seeds "
        "words.csv relations packs/ita one two other.csv"
    )
    assert set(paths) == {directory / name for name in expected.split()}


def test_varied_files_with_one_name_get_distinct_short_labels():
    scenario = resolve_scenario_paths(ls.scenario(vary={"seed_words": ["a/seeds.csv", Path("b/seeds.csv")]}))
    assert [c.label for c in scenario.list_conditions()] == [
        "seed_words=a/seeds.csv",
        "seed_words=b/seeds.csv",
    ]


def test_default_seed_words_follow_the_language():
    scenario = ls.scenario(learners=["bootstrap"])
    english, french = (resolve_models(scenario, language) for language in ("eng", "fra"))
    seed_words = [config.seed_words for config in french if config.seed_words]
    assert len(seed_words) == 3  # the learner, its twin and seeds-only
    assert all(words == seed_words[0] != english[0].seed_words for words in seed_words)


def test_model_without_seed_words_in_the_language_is_skipped():
    skipped = {}
    scenario = ls.scenario(
        learners=["frames", "bootstrap", "semantic"], params={"semantic": {"seed_words": {"top": "noun"}}}
    )
    configs = {config.label: config for config in resolve_models(scenario, "tur", skipped)}
    assert "bootstrap has no seed words" in skipped["bootstrap"]
    assert not {"bootstrap", "batch-bootstrap"} & configs.keys()
    assert configs["semantic"].seed_words == configs["seeds-only"].seed_words == {"top": "noun"}
    assert resolve_models(ls.scenario(learners=["bootstrap"]), "tur") == []
