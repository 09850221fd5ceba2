"""Each built-in design on planted learners, and the error rate of the verdicts."""

from collections import Counter
from itertools import pairwise, product

import pytest

import learnersim as ls
from learnersim.laboratory import list_designs, load_design
from learnersim.laboratory.stimuli import assign_words, build_stimuli
from tests.laboratory import planted


def get_verdicts(effects):
    return effects[effects["human"] != ""].groupby("model")["verdict"].agg(list).to_dict()


def train_on_french(learner_class, is_conjugated):
    """If `is_conjugated`, each pronoun has its own verb forms, so no verb links two pronouns."""
    learner = learner_class()
    for number, determiner in product(range(5), ["le", "ton", "des"]):
        learner.hear([determiner, f"noun{number}"])
    for number, pronoun in product(range(5), ["je", "tu", "il"]):
        learner.hear([pronoun, f"verb{number}{pronoun * is_conjugated}"])
    return learner


@pytest.mark.parametrize(
    ("design", "passing", "failing"),
    [
        ("gomez-2002", planted.VariabilityLearner, planted.BigramLearner),
        ("mintz-2002", planted.SimilarityLearner, planted.BigramLearner),
        ("reeder-2013", planted.SimilarityLearner, planted.UnigramLearner),
        ("gomez-lakusta-2004", planted.EndingLearner, planted.SimilarityLearner),
        ("gerken-2005", planted.MarkerLearner, planted.BigramLearner),
    ],
)
def test_design_separates_planted_learners(design, passing, failing):
    verdicts = get_verdicts(ls.run_experiment(design, [passing, failing], seeds=6))
    assert set(verdicts[passing.__name__]) == {"matches"}
    assert verdicts[failing.__name__][0] == "misses"
    assert "matches" not in verdicts[failing.__name__]


def test_shi_melancon_separates_planted_learners():
    learners = {
        "nouns only": train_on_french(planted.SimilarityLearner, is_conjugated=True),
        "nouns and verbs": train_on_french(planted.SimilarityLearner, is_conjugated=False),
        "bigrams": train_on_french(planted.BigramLearner, is_conjugated=True),
        "fresh": planted.SimilarityLearner,
    }
    assert get_verdicts(ls.run_experiment("shi-melancon-2010", learners, language="French", seeds=8)) == {
        "nouns only": ["matches", "matches", "matches"],
        "nouns and verbs": ["matches", "misses", "matches"],
        "bigrams": ["misses", "inconclusive", "misses"],
        "fresh": ["cannot do the task", "cannot do the task", "matches"],
    }


def test_generalizing_without_markers_misses_the_null():
    effects = ls.run_experiment("gerken-2005", [planted.SimilarityLearner], seeds=6)
    assert effects["verdict"].tolist() == ["matches", "misses"]


def test_adjacent_pairs_give_no_effect_in_gomez():
    learners = ["exchange", "online-ngram", "ngram", planted.WordCategorizer]
    effects = ls.run_experiment("gomez-2002", learners, seeds=2, order=2)
    assert (effects[["effect", "effect_low", "effect_high"]] == 0).all(axis=None)
    assert set(map(tuple, get_verdicts(effects).values())) == {("misses", "misses")}


def test_trigrams_and_frames_learn_the_dependency_but_gain_nothing_from_variability():
    effects = ls.run_experiment("gomez-2002", ["online-ngram", "frames"], seeds=4)
    assert get_verdicts(effects) == {"online-ngram": ["matches", "misses"], "frames": ["matches", "misses"]}
    assert effects.groupby("model")["measure"].first().to_dict() == {
        "frames": "labels",
        "online-ngram": "surprisal",
    }


def test_label_measure_is_not_credited_to_the_learner():
    row = ls.run_experiment("gomez-2002", [planted.ContextCategorizer], seeds=2).iloc[2]
    assert row["effect_low"] > 1
    assert (row["untrained"], row["verdict"]) == (row["effect"], "misses")


@pytest.mark.parametrize("name", list_designs())
def test_counterbalancing_cancels_spelling(name):
    effects = ls.run_experiment(name, {"spelling": planted.SpellingLearner()}, language="fra", seeds=2)
    if name == "reeder-2013":  # no list turns its foils into targets
        assert (effects["effect"] == effects["untrained"]).all()
    else:
        assert (effects["effect"] == 0).all()
    assert "matches" not in effects["verdict"].array


@pytest.mark.parametrize("name", list_designs())
def test_targets_and_foils_have_equal_word_frequencies(name):
    for condition in load_design(name).conditions.values():
        counts = Counter(role for string in condition.familiarization.strings for role in string)
        target_total, foil_total = (
            sum(counts[role] for string in strings for role in string) / len(strings)
            for strings in (condition.targets, condition.foils)
        )
        assert target_total == pytest.approx(foil_total)


def test_mintz_test_items_have_no_heard_pair():
    (condition,) = load_design("mintz-2002").conditions.values()
    heard = {pair for string in condition.familiarization.strings for pair in pairwise(string)}
    assert not heard & {pair for item in condition.targets + condition.foils for pair in pairwise(item[:3])}


def test_lists_exchange_the_languages():
    design = load_design("mintz-2002")
    first, second = build_stimuli(design, design.conditions["withheld sentences"], seed=3)
    first_items, second_items = list(map(str, first.test_items)), list(map(str, second.test_items))
    assert first_items[:2] == second_items[2:]
    assert set(Counter(map(str, first.familiarization)).values()) == {6}


def test_endings_are_shared_only_within_a_marker():
    vocabulary = load_design("gerken-2005").vocabulary
    for seed in range(20):
        words = assign_words(vocabulary, seed)
        assert len(set(words.values())) == 22
        assert sorted(Counter(word[-2:] for word in words.values()).values()) == [1] * 16 + [3, 3]
    assert assign_words(vocabulary, 0) != assign_words(vocabulary, 1)


def test_false_match_rate_of_null_learners(tmp_path):
    path = tmp_path / "null.toml"
    path.write_text(
        'grammar = ["A1 B1", "A2 B2"]\nexposure = 6\ntargets = "A1 B1"\nfoils = "A1 B2"\n'
        'counterbalance = [["B1", "B2"]]\nvocabulary = {A = 2, B = 2}\n'
        'conditions.only = {human = "positive", source = "hypothesis"}'
    )
    design = load_design(path)
    rows = [ls.run_experiment(design, planted.NoiseLearner, seeds=3, seed=3 * i).iloc[0] for i in range(100)]
    assert sum(row["verdict"] == "matches" for row in rows) <= 3
    assert 1 <= sum(row["effect_low"] > 0 or row["effect_high"] < 0 for row in rows) <= 11
