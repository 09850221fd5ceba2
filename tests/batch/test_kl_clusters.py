import numpy as np
import pytest
from hypothesis import given
from scipy.stats import entropy

import learnersim as ls
from learnersim.batch.seeded import kl_clusters
from learnersim.batch.seeded.kl_clusters import compute_divergences, count_frame_contexts, propagate_labels
from learnersim.core.utterance_batch import as_utterance_batch
from learnersim.evaluate.word_types import score_types
from tests.batch.planted_classes import UTTERANCES, WORD_CLASSES, WORDS, generate_utterances


@given(UTTERANCES)
def test_divergences_equal_scipys_on_counts_of_distinct_frames(utterances):
    batch = as_utterance_batch(utterances)
    columns = [*batch.vocabulary, None]
    frames = {frame for u in utterances for frame in zip(u, [None, *u], [*u[1:], None], strict=False)}
    counts = [
        [
            sum(frame[0] == word and frame[side] == other for frame in frames)
            for side in (1, 2)
            for other in columns
        ]
        for word in batch.vocabulary
    ]
    smoothed = np.array(counts) + 1e-7
    expected = [[entropy(p, q) + entropy(q, p) for q in smoothed[:3]] for p in smoothed]
    actual = count_frame_contexts(batch)
    assert np.allclose(compute_divergences(actual, actual[:3]), expected, rtol=0, atol=1e-9)


def test_an_unlabelled_subtree_takes_the_majority_label():
    merges = np.array([[0, 1, 1, 2], [2, 6, 2, 3], [3, 4, 3, 2], [7, 8, 4, 5], [5, 9, 5, 6]], float)
    labels, confidence = propagate_labels(merges, np.array([1, -1, 0, -1, -1, 2]))
    assert labels.tolist() == [1, 1, 0, 1, 1, 2]
    assert np.allclose(confidence, [1, 1, 1, 2 / 3, 2 / 3, 1])


@pytest.mark.parametrize("words", [1_000, 9, 1])
def test_one_seed_each_recovers_planted_classes_by_tree_or_by_nearest_seed(words, monkeypatch):
    monkeypatch.setattr(kl_clusters, "EARLY_ROUNDS", (16,))
    seeds = {min(forms, key=generate_utterances().vocabulary.index): kind for kind, forms in WORDS.items()}
    model = ls.model("kl-clusters", seed_words=seeds, words=words).fit(generate_utterances())
    assert model.categorize(list(WORD_CLASSES)) == list(WORD_CLASSES.values())
    assert len(model.leaves) == len(model.linkage) + 1 == min(words, len(WORD_CLASSES))


def test_without_a_heard_seed_word_nothing_is_categorised():
    assert set(
        ls.model("kl-clusters", seed_words={"dax": "noun"})
        .fit(generate_utterances())
        .label(generate_utterances())
    ) == {-1}


def test_scoring_by_type(tmp_path):
    file = tmp_path / "speech.txt"
    file.write_text("walk/NOUN walk/NOUN walk/VERB\ndog/NOUN dog/NOUN go/VERB\ncup/NOUN\n", encoding="utf-8")
    corpus = ls.read(file)
    model = ls.model("seeds-only", seed_words={"walk": "verb", "dog": "noun", "go": "noun"}).fit(corpus)
    assert score_types(model, corpus) == (2 / 4, 1 / 4, 3 / 4, 4)
    assert score_types(model, corpus, top=2) == (1, 1 / 2, 1, 2)
    with pytest.raises(ls.LearnersimError, match="named after tags"):
        score_types(ls.model("redington").fit(corpus), corpus)


def test_a_seed_word_that_was_never_heard_keeps_its_category():
    model = ls.model("kl-clusters", seed_words={"dog": "noun", "blick": "verb"}).fit(generate_utterances())
    assert model.categorize("dog blick wug") == ["noun", "verb", None]


def test_scoring_by_type_takes_unknown_tags_as_they_are(tmp_path):
    (tmp_path / "speech.txt").write_text("dog/thing go/doing\ncup/thing\n", encoding="utf-8")
    corpus = ls.read(tmp_path / "speech.txt")
    model = ls.model("seeds-only", seed_words={"dog": "thing", "go": "doing"}).fit(corpus)
    assert score_types(model, corpus).commonest_tag == 2 / 3
