from collections import Counter
from math import log

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls

utterance_lists = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=5), min_size=1, max_size=12)


def iterate_features(utterances, context):
    for words in utterances:
        padded = ["#", "#", *words, "#", "#"]
        for i in range(len(words)):
            a, b, word, c, d = padded[i : i + 5]
            yield (word, a + b, c + d) if context == "pairs" else (word, a, b, c, d)


def compute_entropy(items):
    return -sum(n / len(items) * log(n / len(items)) for n in Counter(items).values())


def compute_criterion(tokens, classes):
    """Return H(class) plus the sum of H(feature | class), from the definition."""
    joint = [
        compute_entropy(list(zip(feature, classes, strict=True))) for feature in zip(*tokens, strict=True)
    ]
    return compute_entropy(classes) + sum(joint_entropy - compute_entropy(classes) for joint_entropy in joint)


def find_best_class(tokens, classes, token, candidates):
    scores = [compute_criterion([*tokens, token], [*classes, category]) for category in candidates]
    return next(
        category for category, score in zip(candidates, scores, strict=True) if score < min(scores) + 1e-10
    )


@given(utterance_lists, st.sampled_from(["pairs", "words"]))
def test_each_token_joins_the_class_that_brute_force_finds(utterances, context):
    tokens, classes = list(iterate_features(utterances, context)), []
    for index, token in enumerate(tokens):
        classes.append(find_best_class(tokens[:index], classes, token, range(len(set(classes)) + 1)))
    learner = ls.model("delta-h", context=context, budget=None).fit(utterances)
    lexicon = {(category, word): count for category, word, count in learner.lexicon().itertuples(index=False)}
    assert lexicon == Counter((category, token[0]) for category, token in zip(classes, tokens, strict=True))
    assert learner.get_diagnostics()["classes"] == len(set(classes))

    test_utterances, expected = [["a", "b", "x"], ["c"], ["x", "x", "x", "x"]], []
    for token in iterate_features(test_utterances, context):
        pairs = list(zip(tokens, classes, strict=True))
        rows = [
            {category for features, category in pairs if features[j] == value}
            for j, value in enumerate(token)
        ]
        candidates = sorted(set().union(*sorted(rows, key=len)[:2]))
        expected.append(find_best_class(tokens, classes, token, candidates) if candidates else -1)
    assert learner.label(test_utterances).tolist() == expected


def test_labels_name_only_classes_still_in_memory():
    utterances = np.random.default_rng(0).choice(list("abcdef"), (200, 3)).tolist()
    learner = ls.model("delta-h", budget=60).fit(utterances)
    assert learner.forgotten > 0
    used = set(learner.label(utterances).tolist()) - {-1} | set(learner.lexicon()["category"])
    assert 0 < len(used) <= learner.get_diagnostics()["classes"]
