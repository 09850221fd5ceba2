"""The taggers that take a dictionary or another language."""

import numpy as np
import pytest

import learnersim as ls
from learnersim.batch.hmm.alignment import align_words
from learnersim.batch.hmm.dictionary import read_dictionary
from learnersim.batch.hmm.dictionary_hmm import compute_context_factors, match_marginals
from learnersim.core.errors import LearnersimError
from learnersim.core.utterance_batch import UtteranceBatch
from tests.batch.planted import WORDS, generate_sentences, generate_tagged_utterances

UTTERANCES, GOLD = generate_tagged_utterances(400)
UPOS = {"determiner": "DET", "adjective": "ADJ", "noun": "NOUN", "verb": "VERB"}
ENTRIES = [(word, category) for category, words in WORDS.items() for word in words]
MISLEADING = [("the", "noun"), ("dog", "verb"), ("big", "determiner"), ("eats", "adjective")]
PLAIN = {"start": "uniform", "similarity": 0}


def write_lines(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_table(path, header, rows):
    return write_lines(path, [header, *(",".join(map(str, row)) for row in rows)])


def write_tagged_corpus(path, sentences, transform=str):
    return write_lines(
        path, (" ".join(f"{transform(word)}/{UPOS[tag]}" for word, tag in sentence) for sentence in sentences)
    )


def translate_word(word):
    return word[::-1] + "q"


def compute_accuracy(model, utterances=UTTERANCES, gold=GOLD):
    return np.mean(np.array(model.name_categories(model.label(utterances))) == gold)


@pytest.fixture
def dictionary_path(tmp_path):
    rows = [(*entry, 50) for entry in ENTRIES] + [(*entry, 1) for entry in MISLEADING]
    return write_table(tmp_path / "dictionary.csv", "word,category,count", rows)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("dictionary-hmm", {}),
        ("dictionary-hmm", PLAIN),
        ("dictionary-hmm", PLAIN | {"order": 3, "contextual": True, "decoding": "viterbi"}),
        ("dictionary-hmm", PLAIN | {"order": 3, "contextual": True, "sequential": True}),
        ("dictionary-hmm", {"inference": "gibbs", "order": 3, "annealing": True, "iterations": 50}),
        ("lda", {}),
    ],
)
def test_context_disambiguates_dictionary_entries(dictionary_path, name, params):
    model = ls.model(name, dictionary=dictionary_path, **params).fit(UTTERANCES)
    assert (
        np.mean(1 / model.get_allowed_categories(UTTERANCES.vocabulary).sum(1)[UTTERANCES.token_indices])
        < 0.9
    )
    assert compute_accuracy(model) > 0.98
    assert model.categorize("the walks walks") == ["determiner", "noun", "verb"]
    model.fit(["the"])
    assert model.categorize("cup sees") == ["noun", "verb"]  # in the dictionary, but not in the training data
    assert None not in model.categorize(["the", "dax"] * 500)


@pytest.mark.parametrize(
    ("start", "moves", "words"),
    [("uniform", 0, 0), ("tagged", 1, 1), ("tagged-transitions", 1, 0), ("tagged-emissions", 0, 1)],
)
def test_a_tagged_start_informs_the_tables_asked_for(dictionary_path, tmp_path, start, moves, words):
    source = (
        {}
        if start == "uniform"
        else {"tagged": write_tagged_corpus(tmp_path / "tagged.txt", generate_sentences(50, seed=1))}
    )
    model = ls.model("dictionary-hmm", dictionary=dictionary_path, start=start, iterations=0, **source).fit(
        UTTERANCES
    )
    noun, verb = map(model.category_names.index, ("noun", "verb"))
    assert (model.transitions[0, noun, verb] > 0.4) == moves
    assert (model.emissions[0, model.index["dog"], verb] < 0.01) == words


def test_dictionary_counts_reach_the_model_only_on_request(dictionary_path, tmp_path):
    uncounted_path = write_table(tmp_path / "bare.csv", "word,category", ENTRIES + MISLEADING)
    with_counts, plain = (
        ls.model("dictionary-hmm", dictionary=path).fit(UTTERANCES)
        for path in (dictionary_path, uncounted_path)
    )
    np.testing.assert_array_equal(with_counts.emissions, plain.emissions)
    assert (
        ls.model("dictionary-hmm", dictionary=dictionary_path, min_share=0.1)
        .get_allowed_categories(["the", "walks"])
        .sum()
        == 3
    )
    assert ls.model("lda", dictionary=dictionary_path, min_count=60).dictionary.forms == ["walks"]
    with pytest.raises(LearnersimError, match="count column"):
        ls.model("dictionary-hmm", dictionary=uncounted_path, min_share=0.1)


def test_a_tagged_corpus_serves_as_a_dictionary(tmp_path):
    actual = read_dictionary(
        write_lines(tmp_path / "t.txt", ["the/DET walks/NOUN walks/VERB"] * 2), "twelve", "lda"
    )
    counts = dict(zip(actual.names, actual.look_up(["walks"])[0], strict=True))
    assert {name: count for name, count in counts.items() if count} == {"noun": 2, "verb": 2}


def test_lda_predicts_an_unlisted_word_from_its_suffix(dictionary_path):
    model = ls.model("lda", dictionary=dictionary_path).fit(UTTERANCES)
    assert model.categorize("the blittle dog bikes") == ["determiner", "adjective", "noun", "verb"]


def test_marginals_match_their_targets(dictionary_path, tmp_path):
    source = write_tagged_corpus(tmp_path / "tagged.txt", generate_sentences(200, seed=1))
    assert (
        compute_accuracy(
            ls.model(
                "dictionary-hmm", dictionary=dictionary_path, tagged=source, marginals=True, **PLAIN
            ).fit(UTTERANCES)
        )
        > 0.98
    )
    fitted = match_marginals(np.random.default_rng(0).random((1, 3, 3)), np.array([5.0, 3, 2]))
    np.testing.assert_allclose([fitted[0].sum(0), fitted[0].sum(1)], [[5, 3, 2]] * 2)


def test_contextual_emissions_are_discounted_distributions():
    rng = np.random.default_rng(0)
    transition_counts, emissions = 3 * rng.random((4, 3, 3, 3)), rng.dirichlet(np.ones(5), 2).T
    probabilities = (
        compute_context_factors(transition_counts, emissions)[[0, 1, 2, 3, 3], :, :2]
        * emissions[:, None, :, None]
    )
    np.testing.assert_allclose(probabilities.sum(0), 1)
    counts = transition_counts[:, 2, 1, 0]
    retained = (counts[:3] - 0.75).clip(0) / counts.sum()
    assert probabilities[0, 2, 1, 0] == pytest.approx(retained[0] + (1 - retained.sum()) * emissions[0, 1])


def generate_translations(count):
    """Adjectives follow their nouns."""
    for sentence in generate_sentences(count):
        for index in [index for index, (_, tag) in enumerate(sentence) if tag == "adjective"]:
            sentence[index : index + 2] = sentence[index + 1], sentence[index]
        yield [(translate_word(word), tag) for word, tag in sentence]


def test_alignment_finds_each_word_s_source():
    target = UtteranceBatch.from_utterances(
        [word for word, _ in sentence] for sentence in generate_translations(400)
    )
    origins, _ = align_words(UTTERANCES, target)
    sources = [translate_word(UTTERANCES.vocabulary[word]) for word in UTTERANCES.token_indices[origins]]
    assert np.mean(np.array(target.vocabulary)[target.token_indices] == sources) > 0.98


def test_projection_corrects_noisy_copied_tags(tmp_path):
    rng = np.random.default_rng(0)
    noisy = [
        [(w, tag if rng.random() > 0.2 else rng.choice(list(UPOS))) for w, tag in s]
        for s in generate_sentences(400)
    ]
    source, sentences = write_tagged_corpus(tmp_path / "source.txt", noisy), list(generate_translations(400))
    texts, gold = [[word for word, _ in s] for s in sentences], [tag for s in sentences for _, tag in s]
    model = ls.model("projection", sources=source).fit(texts)
    assert np.mean(np.array(model.name_categories(model.copied)) == gold) < 0.9
    assert compute_accuracy(model, texts, gold) > 0.95
    with pytest.raises(LearnersimError, match="400 sentences and its translation has 10"):
        model.fit(texts[:10])
    full = write_lines(tmp_path / "translation.txt", map(" ".join, texts))
    assert (
        compute_accuracy(
            ls.model("projection", sources=source, translation=full).fit(texts[:100]), texts, gold
        )
        > 0.95
    )


def test_projection_from_a_word_list_and_paradigms(tmp_path):
    pairs = [(word, translate_word(word)) for word, _ in ENTRIES] + [("dog", translate_word("eats"))]
    model = ls.model(
        "projection",
        method="word-list",
        sources=write_tagged_corpus(tmp_path / "source.txt", generate_sentences(200, seed=1), translate_word),
        word_list=write_table(tmp_path / "words.csv", "word,translation", pairs),
        paradigms=write_table(tmp_path / "paradigms.csv", "base,inflected,category", [("y", "ies", "noun")]),
    ).fit(UTTERANCES)
    assert compute_accuracy(model) > 0.98
    assert model.categorize("the dog eats babies")[1:] == ["noun", "verb", "noun"]


def test_projection_from_related_languages(dictionary_path, tmp_path):
    transforms = [translate_word, lambda word: word + "e"]
    paths = [
        write_tagged_corpus(tmp_path / f"{i}.txt", generate_sentences(100, seed=i + 1), transform)
        for i, transform in enumerate(transforms)
    ]
    params = {"method": "related", "sources": ",".join(map(str, paths)), "dictionary": dictionary_path}
    plain, with_cognates = (
        ls.model("projection", cognates=on, **params).fit(UTTERANCES) for on in (False, True)
    )
    assert min(compute_accuracy(plain), compute_accuracy(with_cognates)) > 0.98
    dog, verb = plain.index["dog"], plain.category_names.index("verb")
    assert with_cognates.emissions[0, dog, verb] < 0.7 * plain.emissions[0, dog, verb]


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("dictionary-hmm", {}, "Set its parameter dictionary"),
        ("lda", {}, "Set its parameter dictionary"),
        ("projection", {}, "Set its parameter sources"),
        ("lda", {"dictionary": "absent.csv"}, "absent.csv"),
        ("dictionary-hmm", {"start": "tagged"}, "needs the parameter tagged"),
        ("dictionary-hmm", {"contextual": True}, "needs order=3"),
        ("projection", {"word_list": "words.csv"}, "needs method=word-list"),
    ],
)
def test_missing_supervision_is_a_clear_error(name, params, message):
    with pytest.raises(LearnersimError, match=message):
        ls.model(name, **params)


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("d.csv", ["word,category,count", "dog,noun,3", "cat,noun,many"], "line 3: a count must be"),
        ("d.csv", ["word;category;count", "dog;noun;0.125", "cat;noun;1.200"], "line 3: .*thousands"),
        ("d.csv", ["word,category", "dog,"], "line 2: an entry needs both"),
        ("d.csv", ["word,category"], "lists no words"),
        ("d.csv", ["word,tag", "dog,noun"], "no column named 'category'"),
        ("d.txt", ["the dog eats"], "has no tags"),
    ],
)
def test_an_invalid_dictionary_raises_with_its_line(tmp_path, name, lines, message):
    with pytest.raises(LearnersimError, match=message):
        ls.model("dictionary-hmm", dictionary=write_lines(tmp_path / name, lines))
