import numpy as np
from sklearn.naive_bayes import CategoricalNB

import learnersim as ls
from tests.batch.planted_classes import WORDS, generate_utterances

UTTERANCES = generate_utterances()
SEEDS = {"dog": "noun", "cat": "noun", "cup": "noun", "wanted": "verb", "liked": "verb"}


def test_a_phrase_begins_at_a_function_word_after_a_content_word():
    model = ls.model("phrase-bayes").fit(UTTERANCES)
    offsets, _ = model.phrase_labels(["we liked the dog", "the my dax blick", "cat"])
    assert offsets.tolist() == [0, 2, 4, 8, 9]


def test_seed_words_spread_to_other_phrases_and_label_their_last_words():
    others = ["oh", "yes", "no", "okay"] * 200
    model = ls.model("phrase-bayes", seed_words=SEEDS).fit([*UTTERANCES, *others])
    assert model.named
    assert model.categorize("they pushed your hat") == [None, "verb", None, "noun"]
    assert model.categorize("the dax") == [None, "noun"]
    assert model.categorize("yes") == [None]


def test_without_seed_words_categories_are_pure():
    model = ls.model("phrase-bayes", categories=7).fit(UTTERANCES)
    lexicon = model.lexicon()
    assert not model.named and set(lexicon["word"]) == {*WORDS["noun"], *WORDS["verb"]}
    assert lexicon["word"].isin(WORDS["noun"]).groupby(lexicon["category"]).nunique().max() == 1


def test_before_em_it_is_scikit_learns_naive_bayes():
    model = ls.model("phrase-bayes", seed_words=SEEDS, iterations=0).fit(UTTERANCES)
    phrases = model._segment_phrases(UTTERANCES, UTTERANCES.token_indices)[1]
    start = [
        {"noun": 0, "verb": 1, None: 2}[SEEDS.get(UTTERANCES.vocabulary[word])] for word in phrases[:, 1]
    ]
    peer = CategoricalNB(alpha=0.1, min_categories=len(UTTERANCES.vocabulary) + 1).fit(phrases, start)
    assert np.allclose(model._log_table, np.hstack(peer.feature_log_prob_).T)
    assert np.array_equal(model.phrase_labels(UTTERANCES)[1] % 3, peer.predict(phrases))
