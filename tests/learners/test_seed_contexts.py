from collections import Counter, defaultdict

from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls

SEEDS = {"a": "noun", "b": "noun", "c": "verb"}
utterance_lists = st.lists(
    st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=5), min_size=1, max_size=30
)


def iterate_contexts(utterances, context_type):
    """Yield each token's word, and its contexts in back-off order."""
    for words in utterances:
        padded = ["#", "#", *words, "#", "#"]
        for i in range(len(words)):
            a, b, word, c, d = padded[i : i + 5]
            contexts = {"framing": (b + c, b), "left": (a + b, b), "right": (c + d, c)}[context_type]
            yield word, [context for context in contexts if context.strip("#")]


@given(utterance_lists, utterance_lists, st.sampled_from(["framing", "left", "right"]))
def test_predictions_equal_a_direct_count(utterances, test_utterances, context_type):
    fillers = defaultdict(Counter)
    for word, contexts in iterate_contexts(utterances, context_type):
        for context in contexts:
            fillers[context][SEEDS.get(word, word)] += 1
    expected = []
    for word, contexts in iterate_contexts(test_utterances, context_type):
        stored_rows = [fillers[context] for context in contexts if context in fillers]
        filler = SEEDS.get(word) or (stored_rows and max(stored_rows[0], key=stored_rows[0].get))
        expected.append(filler if filler in SEEDS.values() else None)
    learner = ls.model("seed-contexts", seed_words=SEEDS, context=context_type).fit(utterances)
    assert learner.name_categories(learner.label(test_utterances)) == expected


def test_seed_words_outvote_an_ordinary_word_only_together():
    learner = ls.model("seed-contexts", seed_words={"ball": "noun", "car": "noun"})
    learner.hear_all(["the dog fell", "the ball fell"])
    assert learner.categorize("the dax fell")[1] is None
    learner.hear("the car fell")
    assert learner.categorize("the dax fell")[1] == "noun"
    assert learner.lexicon().to_numpy().tolist() == [
        ["noun", "dog", 1],
        ["noun", "ball", 0],
        ["noun", "car", 0],
    ]


def test_a_seed_word_counts_from_when_it_is_known():
    learner = ls.model("seed-contexts", seed_words={"ball": "noun"})
    learner.know({})
    learner.hear("the ball fell")
    learner.know({"ball": "noun"})
    learner.hear("a ball rolled")
    assert [learner.categorize(words)[1] for words in ("the dax fell", "a dax rolled")] == [None, "noun"]
