from copy import deepcopy
from itertools import combinations
from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.batch.classes.cartwright_brent import Grammar
from tests.batch.planted_classes import WORD_CLASSES, generate_utterances


def compute_choice_bits(counts):
    return -sum(count * log2(count / sum(counts)) for count in counts)


def compute_description_length(grammar):
    slot, entry = log2(len(grammar.members) + 1), log2(len(grammar.groups_by_word) + 1)
    templates = sum((len(template) + 1) * slot for template in grammar.templates)
    groups = sum(
        (len(words) + 1) * entry + compute_choice_bits(words.values()) for words in grammar.members.values()
    )
    return templates + groups + compute_choice_bits(grammar.templates.values())


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=3), min_size=1, max_size=8))
def test_the_change_from_any_merge_equals_a_full_recount(utterances):
    grammar = Grammar()
    for words in utterances[1:]:
        grammar.learn_utterance(words)
    grammar.add_template(utterances[0])
    for pair in combinations(grammar.members, 2):
        after = deepcopy(grammar)
        after.merge_groups(*pair)
        assert grammar.compute_merge_cost(*pair) == pytest.approx(
            compute_description_length(after) - compute_description_length(grammar)
        )
    assert sum(grammar.templates.values()) == len(utterances)
    assert sum(grammar.sizes.values()) == sum(map(len, utterances))


def test_a_minimal_pair_forms_a_group():
    model = ls.model("cartwright-brent").fit(["my cat meowed", "my cat slept"])
    assert model.categorize("my cat meowed") == model.categorize("my cat slept")
    assert len(set(model.categorize("my cat slept"))) == 3
    assert model.categorize("my dax")[1] is None


def test_model_recovers_planted_classes():
    lexicon = ls.model("cartwright-brent").fit(generate_utterances(200)).lexicon()
    kinds = lexicon["word"].map(WORD_CLASSES).groupby(lexicon["category"]).unique()
    assert sorted(map(list, kinds)) == [["determiner"], ["noun"], ["pronoun"], ["verb"]]


def test_a_word_in_two_groups_is_labelled_by_its_template():
    model = ls.model("cartwright-brent").fit([*generate_utterances(200), *["the wash", "we wash a cup"] * 3])
    assert model.categorize("my wash") == model.categorize("the dog")
    assert model.categorize("you wash") == model.categorize("we liked")
