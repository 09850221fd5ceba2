from collections import Counter, defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.evaluate.metrics import compute_accuracy, map_tags_by_name

SEEDS = {"a": "N", "b": "N", "c": "V", "d": "D"}
utterance_lists = st.lists(
    st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=6), min_size=10, max_size=60
)
thresholds = st.fixed_dictionaries(
    {
        "frame_count": st.integers(1, 3),
        "frame_purity": st.sampled_from([0, 0.5, 0.75]),
        "votes": st.integers(1, 3),
        "agreement": st.sampled_from([0, 0.75]),
    }
)


def find_majority(counts, min_count=0, min_fraction=0):
    best = max(counts, key=counts.get, default=None)
    return best if counts[best] >= max(min_count, min_fraction * counts.total()) else None


class ReferenceLearner:
    def __init__(self, frame_count, frame_purity, votes, agreement):
        self.threshold, self.promotion = (frame_count, frame_purity), (votes, agreement)
        self.frames, self.votes = defaultdict(Counter), defaultdict(Counter)

    def get_category(self, word):
        return SEEDS.get(word) or find_majority(self.votes[word], *self.promotion)

    def get_frames(self, words, i):
        left, _, right = ["#", *words, "#"][i : i + 3]
        frames = [(a, b) for b in (right, self.get_category(right)) for a in (left, self.get_category(left))]
        return [self.frames[frame] for frame in frames if all(frame) and frame != ("#", "#")]

    def classify_frames(self, frames, *threshold):
        return next(filter(None, (find_majority(frame, *threshold) for frame in frames)), None)

    def hear(self, words):
        for i, word in enumerate(words):
            frames = self.get_frames(words, i)
            if word not in SEEDS and (vote := self.classify_frames(frames, *self.threshold)):
                self.votes[word][vote] += 1
            if category := self.get_category(word):
                for frame in frames:
                    frame[category] += 1

    def categorize(self, words):
        return [
            SEEDS.get(word)
            or find_majority(self.votes[word])
            or self.classify_frames(self.get_frames(words, i), *self.threshold)
            or self.classify_frames(self.get_frames(words, i))
            for i, word in enumerate(words)
        ]


@given(utterance_lists, thresholds)
def test_learning_equals_a_reference_implementation(utterances, params):
    learner, reference = (
        ls.model("identity-frames", seed_words=SEEDS, **params).fit(utterances),
        ReferenceLearner(**params),
    )
    for words in utterances:
        reference.hear(words)
    for words in utterances[:10]:
        with_nonce = [*words[:1], "x", *words[1:]]
        assert learner.categorize(with_nonce) == reference.categorize(with_nonce)
    diagnostics = learner.get_diagnostics()
    assert diagnostics["traces"] == sum(map(len, [*reference.frames.values(), *reference.votes.values()]))
    assert diagnostics["promoted_words"] == sum(reference.get_category(word) is not None for word in "efgh")
    trusted = [
        frame for frame, counts in reference.frames.items() if find_majority(counts, *reference.threshold)
    ]
    levels = Counter(sum(map(str.isupper, frame)) for frame in trusted)
    assert [diagnostics[f"{name}_frames"] for name in ("lexical", "mixed", "abstract")] == [
        levels[n] for n in range(3)
    ]


def test_diagnostics_show_which_kind_of_frame_voted():
    seeds = {"the": "D", "a": "D", "ball": "N", "is": "V", "fell": "V"}
    learner = ls.model("identity-frames", seed_words=seeds, frame_count=1, votes=1)
    learner.hear_all(["the ball is", "the dax is"])
    assert learner.get_diagnostics()["lexical_votes"] == 1
    learner.hear("a wug fell")
    assert learner.categorize("wug") == ["N"]
    assert np.allclose(
        [learner.get_diagnostics()[f"{name}_votes"] for name in ("lexical", "abstract")], 0.5, atol=0.01
    )


def test_accuracy_on_eve(data):
    corpus = ls.read(data / "mintz" / "eve.zip")
    learner, gold = ls.model("identity-frames").fit(corpus), corpus.gold("seven")
    assert (
        compute_accuracy(
            map_tags_by_name(learner.label(corpus), learner.category_names, gold.names), gold.codes
        )
        > 0.58
    )
