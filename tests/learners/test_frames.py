from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.evaluate.metrics import build_contingency, compute_pairwise_scores

utterance_lists = st.lists(
    st.lists(st.sampled_from("abcde"), min_size=1, max_size=7), min_size=1, max_size=40
)
options = st.fixed_dictionaries(
    {
        "categories": st.integers(1, 6),
        "context": st.sampled_from(["frame", "front", "back"]),
        "boundaries": st.booleans(),
        "recursive": st.booleans(),
    }
)
# Token accuracy and completeness in Yatbaz et al. (2016).
PUBLISHED = {
    "anne": (0.969, 0.076),
    "aran": (0.953, 0.079),
    "eve": (0.973, 0.065),
    "naomi": (0.950, 0.065),
    "nina": (0.962, 0.079),
    "peter": (0.947, 0.059),
}


def iterate_frames(words, context="frame", boundaries=False):
    padded = ["#", "#", *words, "#", "#"]
    for i in range(2, len(padded) - 2):
        a, b, _, c, d = padded[i - 2 : i + 3]
        frame = {"frame": (b, "_", c), "front": (a, b, "_"), "back": ("_", c, d)}[context]
        yield frame if boundaries or "#" not in frame else None


def compute_reference_labels(utterances, categories, context, boundaries, recursive):
    """Return each token's category, from direct counts."""
    tokens = [word for words in utterances for word in words]
    frames = [frame for words in utterances for frame in iterate_frames(words, context, boundaries)]

    def rank_frames():
        counts = Counter(filter(None, frames))
        return sorted(counts, key=lambda frame: (-counts[frame], frame))[:categories]

    if recursive:
        first_pass, links = rank_frames(), Counter(zip(tokens, frames, strict=True))
        best = {word: max(first_pass, key=lambda frame: links[word, frame], default=None) for word in tokens}
        codes = {word: f"[{' '.join(frame)}]" for word, frame in best.items() if links[word, frame] and frame}
        frames = [frame and tuple(codes.get(word, word) for word in frame) for frame in frames]
    top_frames = rank_frames()
    return [" ".join(frame) if frame in top_frames else None for frame in frames]


def get_lexicon_counts(model):
    return {(category, word): count for category, word, count in model.lexicon().itertuples(index=False)}


@given(utterance_lists, options)
def test_batch_and_unlimited_frames_equal_a_direct_count(utterances, params):
    expected = compute_reference_labels(utterances, **params)
    tokens = [word for words in utterances for word in words]
    for model in ls.model("batch-frames", **params), ls.model("frames", budget=None, **params):
        assert model.fit(utterances).name_categories(model.label(utterances)) == expected
        assert get_lexicon_counts(model) == Counter(
            pair for pair in zip(expected, tokens, strict=True) if pair[0]
        )


@given(
    utterance_lists, st.integers(1, 8), st.sampled_from([Fraction(1, 128), Fraction(1, 8), Fraction(1, 2)])
)
def test_wang_and_mintz_memory_follows_their_steps(utterances, frame_memory, decay):
    learner = ls.model("frames", frame_memory=frame_memory, decay=float(decay))
    activations, members = {}, defaultdict(Counter)
    for a, word, b in (
        triple for words in utterances for triple in zip(words, words[1:], words[2:], strict=False)
    ):
        learner.hear([a, word, b])
        frame = f"{a} _ {b}"
        if frame not in activations and len(activations) == frame_memory and min(activations.values()) < 1:
            # The steps leave a tie open: any of the least active frames may be evicted.
            (evicted,) = set(activations) - set(learner.category_names)
            assert activations[evicted] == min(activations.values())
            del activations[evicted], members[evicted]
        if frame in activations or len(activations) < frame_memory:
            activations[frame] = activations.get(frame, 0) + 1
            members[frame][word] += 1
        activations = {name: activation - decay for name, activation in activations.items()}
        assert learner.category_names == sorted(activations, key=lambda name: (-activations[name], name))
    assert get_lexicon_counts(learner) == {
        (frame, word): n for frame in members for word, n in members[frame].items()
    }


def test_a_nonce_word_takes_the_category_of_its_frame():
    learner = ls.model("frames")
    learner.hear("you want it")
    assert learner.categorize("you dax it") == [None, "you _ it", None]


def test_an_evicted_frame_loses_its_words():
    utterances = np.random.default_rng(0).choice(list("abcdefg"), (300, 5)).tolist()
    learner = ls.model("frames", budget=30, forgetting="random").fit(utterances)
    assert learner.forgotten > 0
    assert learner.traces == len(learner.lexicon()) + len(learner.category_names) <= 30


@given(utterance_lists, options, st.sampled_from([20, 30, None]), st.sampled_from(["weakest", "random"]))
def test_the_cached_ranking_equals_a_new_ranking(utterances, params, budget, forgetting):
    learner = ls.model("frames", budget=budget, forgetting=forgetting, **params)
    for index, words in enumerate(utterances * 2):
        learner.hear(words)
        if index % 3 == 1:  # so that some updates cover two utterances
            continue
        if index % 17 == 16:
            learner.sleep(forget=0.3)
        restored = learner.clone()
        assert learner.category_names == restored.category_names
        assert learner.label(utterances).tolist() == restored.label(utterances).tolist()


@given(utterance_lists, options, st.integers(1, 3))
def test_a_word_keeps_its_most_frequent_category_elsewhere(utterances, params, min_word_count):
    tokens = [word for words in utterances for word in words]
    labels = compute_reference_labels(utterances, **params)
    counts = Counter(zip(labels, tokens, strict=True))
    params = params | {"generalize": True, "min_word_count": min_word_count}
    for model in ls.model("batch-frames", **params), ls.model("frames", budget=None, **params):
        names = model.fit(utterances).category_names
        expected = []
        for label, word in zip(labels, tokens, strict=True):
            best = max(names, key=lambda name: counts[name, word], default=None)
            expected.append(label or (best if best and counts[best, word] >= min_word_count else None))
        assert model.name_categories(model.label(utterances)) == expected


@pytest.mark.parametrize("name", ["frames", "batch-frames"])
def test_frames_merge_only_if_they_share_words(name):
    verbs = [f"{a} {word} it" for a in ("you", "you", "you", "to") for word in ("see", "want")]
    nouns = [f"{a} {word} is" for a in ("the", "the", "a") for word in ("dog", "cat")]
    model = ls.model(name, categories=2, merged_frames=10).fit([*verbs, *nouns, "very big one"])
    actual = [model.categorize(text)[1] for text in ("to dax it", "a dax is", "very dax one")]
    assert actual == ["you _ it", "the _ is", None]
    assert get_lexicon_counts(model)["you _ it", "see"] == 4


@given(utterance_lists, options)
def test_merged_frames_equal_those_of_the_twin(utterances, params):
    params = params | {"merged_frames": 12, "generalize": True}
    batch = ls.model("batch-frames", **params).fit(utterances)
    online = ls.model("frames", budget=None, **params).fit(utterances)
    assert online.category_names == batch.category_names
    assert online.label(utterances).tolist() == batch.label(utterances).tolist()
    assert len(online.category_names) <= params["categories"]


def test_merged_frames_must_exceed_categories():
    with pytest.raises(ls.LearnersimError, match=r"merged_frames \(45\) must exceed categories"):
        ls.model("frames", merged_frames=45)


@pytest.mark.parametrize("name", ["frames", "batch-frames"])
def test_a_generalised_word_gets_its_relative_frequencies(name):
    model = ls.model(name, generalize=True, min_word_count=3).fit(["you drink it"] * 3 + ["a drink of"])
    assert model.predict_proba("drink").loc["drink"].to_dict() == {"you _ it": 0.75, "a _ of": 0.25}
    assert model.predict_proba("a drink of").to_numpy().tolist() == [[0, 0], [0, 1], [0, 0]]


@pytest.mark.parametrize("name", ["frames", "batch-frames"])
def test_generalised_frames_on_the_children_of_mintz(data, name):
    scores = []
    for child in PUBLISHED:
        corpus = ls.read(data / "mintz" / f"{child}.zip")
        labels = ls.model(name, generalize=True, merged_frames=300).fit(corpus).label(corpus)
        counts = build_contingency(labels, corpus.gold("twelve").codes).counts
        scores.append([np.mean(labels >= 0), counts.max(axis=1).sum() / counts.sum()])
    assert np.all(np.mean(scores, axis=0) >= [0.6, 0.82])


@pytest.mark.parametrize("child", PUBLISHED)
def test_frames_on_the_children_of_mintz(data, child):
    corpus = ls.read(data / "mintz" / f"{child}.zip")
    batch, online = (ls.model(name).fit(corpus).label(corpus) for name in ("batch-frames", "frames"))
    mintz, twelve = corpus.gold("mintz").codes, corpus.gold("twelve").codes
    assert compute_pairwise_scores(build_contingency(batch, mintz)) == pytest.approx(
        PUBLISHED[child], abs=0.02
    )
    for gold in mintz, twelve:
        assert (
            compute_pairwise_scores(build_contingency(online, gold))[0]
            >= 0.97 * compute_pairwise_scores(build_contingency(batch, gold))[0]
        )
