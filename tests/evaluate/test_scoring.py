import numpy as np
import pytest

import learnersim as ls


@pytest.fixture(scope="module", name="corpus")
def create_corpus():
    return ls.synthetic(words=6000)


def get_overall_scores(table):
    return dict(table.loc[table["category"] == "", ["metric", "value"]].to_numpy())


def test_scheme_follows_the_models_names(corpus):
    seven_category_model = ls.model("seeds-only").fit(corpus)
    two_category_model = ls.model("seeds-only", seed_words={"ball": "noun", "eat": "verb"}).fit(corpus)
    assert ls.score(seven_category_model, corpus).attrs["tags"] == "seven"
    assert ls.score(seven_category_model, corpus, "twelve").attrs["tags"] == "twelve"
    assert ls.score(two_category_model, corpus).attrs["tags"] == "twelve"


def test_seeds_only_is_correct_only_on_seed_words(corpus):
    model = ls.model("seeds-only").fit(["anything"])
    gold, words = corpus.gold("seven"), [word for utterance in corpus for word in utterance]
    pairs = [(word, gold.names[code]) for word, code in zip(words, gold.codes, strict=True) if code >= 0]
    expected = np.mean([model.params.seed_words.get(word) == tag for word, tag in pairs])
    assert 0 < get_overall_scores(ls.score(model, corpus))["accuracy"] == pytest.approx(expected)


def test_commonest_gives_other_words_one_class():
    model = ls.model("commonest", categories=3).fit(["b b b a a c c d"])
    assert model.categorize("b a c d dax") == [0, 1, 2, 2, 2]


def test_chance_is_uninformative_even_one_utterance_at_a_time(corpus):
    model = ls.model("chance", categories=5).fit(corpus)
    actual = get_overall_scores(ls.score(model, corpus))
    assert actual["v_measure"] < 0.01 and actual["token_completeness"] == pytest.approx(1 / 5, abs=0.01)
    assert len({model.categorize(utterance)[0] for utterance in corpus[:100]}) == 5


def test_untagged_speech_gets_the_metrics_that_need_no_tags(corpus):
    model = ls.model("commonest").fit(corpus)
    untagged = ls.score(model, list(corpus))
    assert (
        set(untagged["metric"]) == {"coverage", "categories_used", "perplexity"}
        and untagged.attrs["tags"] == ""
    )
    assert get_overall_scores(untagged).items() <= get_overall_scores(ls.score(model, corpus)).items()


@pytest.mark.parametrize(("model", "utterances"), [("chance", ["a"]), (ls.model("chance").fit(["a"]), [])])
def test_untrained_model_and_empty_corpus_are_rejected(model, utterances):
    with pytest.raises(ls.LearnersimError, match="trained model|no utterances"):
        ls.score(model, utterances)


def test_commonest_baseline_equals_an_independent_count_on_eve(data):
    eve = ls.read(data / "mintz" / "eve.zip")
    for categories, expected in {45: (0.634, 0.497), 12: (0.417, 0.345)}.items():
        actual = get_overall_scores(ls.score(ls.model("commonest", categories=categories).fit(eve), eve))
        assert (actual["many_to_one"], actual["v_measure"]) == pytest.approx(expected, abs=0.002)


def test_tags_without_a_map_are_scored_raw(tmp_path):
    (tmp_path / "corpus.txt").write_text("ka/Q1 mo/Q2\nka/Q1 lu/Q2\n", encoding="utf-8")
    corpus = ls.read(tmp_path / "corpus.txt")
    table = ls.score(ls.model("commonest", categories=2).fit(corpus), corpus)
    assert table.attrs["tags"] == "raw" and get_overall_scores(table)["many_to_one"] == 1


def test_token_table_gets_the_scores_of_its_corpus(corpus):
    model = ls.model("commonest").fit(corpus)
    assert ls.score(model, corpus.to_table()).equals(ls.score(model, corpus))
