from collections import Counter
from itertools import pairwise
from math import lgamma, log

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.batch.classes.exchange import ExchangeSearch
from learnersim.core.catalog.pairs import ExchangeObjectiveParams
from learnersim.core.utterance_batch import as_utterance_batch
from learnersim.core.words import compute_word_id
from learnersim.memory.eviction import RULES

WORDS = ["a", "the", "dogs", "frogs", "hugs", "singing", "ring", "is", "his", "go"]
CORPORA = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6), min_size=1, max_size=25)
NOUNS = ["baby", "book", "car", "ball", "chair", "milk", "dog", "cup", "sock", "bird"]
VERBS = ["eat", "play", "push", "find", "wash", "kick"]


def count_pairs(utterances):
    return Counter(pair for words in utterances for pair in pairwise(["#", *words, "#"]))


def compute_objective(pairs, classes, exponent, size_prior):
    """The class-bigram log likelihood and the prior on sizes, counted from nothing."""
    cells, firsts, seconds = Counter(), Counter(), Counter()
    for (a, b), count in pairs.items():
        a, b, weight = classes.get(a, "#"), classes.get(b, "#"), round(count**exponent)
        cells[a, b] += weight
        firsts[a] += weight
        seconds[b] += weight
    of_cells, of_firsts, of_seconds = (sum(n * log(n) for n in c.values()) for c in (cells, firsts, seconds))
    of_sizes = sum(lgamma(size + 1) for size in Counter(classes.values()).values())
    return of_cells - of_firsts - of_seconds + size_prior * (0.6 + 0.4 * len(classes) / 600) * of_sizes


def reassign_class(word, pairs, classes, categories, *weights):
    fits = [compute_objective(pairs, classes | {word: k}, *weights) for k in range(categories)]
    for k, fit in enumerate(fits):
        if fit > fits[classes[word]] + 1e-7:
            classes[word] = k


def get_classes(model):
    return dict(zip(model.lexicon()["word"], model.lexicon()["category"], strict=True))


@given(CORPORA, st.sampled_from([1, 0.67]), st.sampled_from([0, 2.5]))
def test_exchange_matches_a_learner_that_recounts_everything(utterances, exponent, size_prior):
    pairs, counts, due, classes = Counter(), Counter(), Counter(), {}
    for first, second in (pair for words in utterances for pair in pairwise(["#", *words, "#"])):
        pairs[first, second] += 1
        counts[second] += 1
        if second != "#" and second not in classes:
            classes[second] = 0
            reassign_class(second, pairs, classes, 3, exponent, size_prior)
        if first != "#" and counts[first] >= due[first]:
            due[first] = counts[first] + 1 + int(counts[first] * 0.25)
            reassign_class(first, pairs, classes, 3, exponent, size_prior)
    cues = {"count_exponent": exponent, "size_prior": size_prior, "endings": 0}
    learner = ls.model("exchange", categories=3, budget=None, **cues).fit(utterances)
    assert get_classes(learner) == classes
    assert learner.traces == len(classes) + len(pairs)


@given(CORPORA)
def test_batch_exchange_stops_where_no_move_helps(utterances):
    classes = get_classes(ls.model("batch-exchange", categories=3, endings=0).fit(utterances))
    for word in classes:
        moved = dict(classes)
        reassign_class(word, count_pairs(utterances), moved, 3, 0.67, 2.5)
        assert moved == classes


@given(CORPORA)
def test_a_sweep_ends_at_a_peak_of_the_fit_that_compares_restarts(utterances):
    batch, cues = as_utterance_batch(utterances), ExchangeObjectiveParams(endings=3)
    exchange = ExchangeSearch(batch, 3, np.arange(len(batch.vocabulary)) % 3, cues)
    while exchange.sweep():
        pass
    for word in range(len(batch.vocabulary)):
        other = exchange.classes
        other[word] = (other[word] + 1) % 3
        assert ExchangeSearch(batch, 3, other, cues).fit <= exchange.fit + 1e-6


@given(CORPORA, st.sampled_from(RULES))
def test_forgetting_keeps_memory_true_and_its_caches_exact(utterances, rule):
    learner = ls.model("exchange", categories=3, budget=20, forgetting=rule).fit(utterances)
    state, heard = learner.state(), count_pairs(utterances)
    spelling = {compute_word_id(word): word for word in WORDS}
    words = [spelling.get(word, "#") for word in state["word_id"].tolist()]
    assert len(set(words)) == len(words)
    for (first, second), count in zip(state["pair_word"], state["pair_count"], strict=True):
        assert 1 <= count <= heard[words[first], words[second]]
    assert learner.traces == len(words) - 1 + len(state["pair_count"]) <= 20
    rebuilt = ls.model("exchange", categories=3, budget=20).restore(state)
    assert np.array_equal(learner._exchange.table.counts, rebuilt._exchange.table.counts)
    assert np.array_equal(learner._exchange.prior.members, rebuilt._exchange.prior.members)


def test_endings_place_a_word_with_no_telling_context():
    utterances = [f"is {stem}ing now" for stem in VERBS] + [f"the {stem}let fell" for stem in NOUNS]
    with_cue, without = (ls.model("exchange", categories=6, endings=on).fit(utterances * 5) for on in (1, 0))
    assert with_cue.categorize("zib daxing zib")[1] == with_cue.categorize("pushing")[0]
    assert without.categorize("zib daxing zib")[1] == without.categorize("doglet")[0]
