"""`cbl`, against a plain-Python statement of the published rules in exact arithmetic."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import learnersim as ls
from learnersim.learners.cbl_memory import CHUNK_COUNT, PROBABILITY

UTTERANCES = st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=5), min_size=1, max_size=40)


def count_reference_chunks(utterances):
    """Return the counts of the chunks and of their pairs. The empty chunk is the start of an utterance."""
    words, pairs, joins, chunks, chunk_pairs = (Counter() for _ in range(5))
    latest = {}
    for utterance in utterances:
        words[utterance[0]] += 1
        parse = [(utterance[0],)]
        for pair in pairwise(utterance):
            words[pair[1]] += 1
            pairs[pair] += 1
            probability = Fraction(pairs[pair], words[pair[1]])
            if words[pair[1]] > 1:
                latest[pair] = probability
            reaches_mean = probability * len(latest) >= sum(latest.values())
            joins[pair] += reaches_mean
            if reaches_mean or joins[pair] >= 2:
                parse[-1] += pair[1:]
            else:
                parse.append(pair[1:])
        chunks.update(parse)
        chunk_pairs.update(pairwise([(), *parse]))
    return chunks, chunk_pairs


def split_reference(words, chunks):
    if not words:
        return []
    length = max(n for n in range(1, len(words) + 1) if n == 1 or tuple(words[:n]) in chunks)
    return [tuple(words[:length]), *split_reference(words[length:], chunks)]


def list_reference_productions(bag, chunks, chunk_pairs):
    """Return every output of the greedy production rule, over all ways to break its ties."""

    def is_greedy(order):
        return all(
            Fraction(chunk_pairs[left, order[index]], chunks[order[index]] or 1)
            >= Fraction(chunk_pairs[left, other], chunks[other] or 1)
            for index, left in enumerate([(), *order[:-1]])
            for other in order[index:]
        )

    return {sum(order, ()) for order in permutations(bag) if is_greedy(order)}


@settings(max_examples=80, deadline=None, derandomize=True)
@given(UTTERANCES)
def test_chunks_and_productions_equal_the_reference(utterances):
    learner = ls.model("cbl", budget=None).fit(utterances)
    chunks, chunk_pairs = count_reference_chunks(utterances)
    counts = learner.state()["fields"][:, CHUNK_COUNT]
    assert sorted(counts[counts > 0]) == sorted([*chunks.values(), *chunk_pairs.values()])
    for words in [*utterances[:3], utterances[-1][::-1]]:
        bag = split_reference(words, chunks)
        assert learner.split_into_chunks(words) == bag
        assert tuple(learner.reproduce_utterance(words)) in list_reference_productions(
            bag, chunks, chunk_pairs
        )


def test_ties_are_broken_uniformly():
    learner = ls.model("cbl")
    counts = Counter(tuple(learner.reproduce_utterance("a b c", seed)) for seed in range(600))
    assert len(counts) == 6 and min(counts.values()) > 70


def test_order_words_uses_stored_chunks_and_not_the_given_order():
    learner = ls.model("cbl").fit(["the big dog runs"] * 3)
    assert learner.split_into_chunks("the big dog runs") == [("the", "big", "dog", "runs")]
    orders = learner.order_bags(map(list, permutations(["the", "big", "dog", "runs"])))
    assert orders == [["the", "big", "dog", "runs"]] * 24


def test_order_words_takes_the_longest_bag_of_repeated_words():
    assert ls.model("cbl").fit(["no no no"] * 3).order_words(["no"] * 40) == ["no"] * 40


def test_an_evicted_pair_leaves_the_mean():
    state = ls.model("cbl", budget=200).fit(ls.synthetic(words=2_000)).state()
    terms = state["fields"][:, PROBABILITY]
    assert state["mean_terms"] == pytest.approx([terms.sum(), (terms > 0).sum()]) and terms.any()


def test_surprisal_raises():
    with pytest.raises(ls.LearnersimError, match="cbl cannot predict"):
        ls.model("cbl").compute_surprisal("a b")
