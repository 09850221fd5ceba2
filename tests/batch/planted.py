"""A small language with known categories. "walks" is both a noun and a verb."""

import numpy as np

from learnersim.core.utterance_batch import UtteranceBatch

WORDS = {
    "determiner": ["the", "a", "my", "this"],
    "adjective": ["big", "red", "wet", "little", "nice"],
    "noun": ["dog", "ball", "baby", "cup", "book", "car", "shoe", "walks"],
    "verb": ["eats", "sees", "has", "wants", "likes", "walks"],
}
CATEGORIES = list(WORDS)


def generate_sentences(count, seed=0):
    """Yield `count` lists of (word, category). A few nouns occur only once."""
    rng = np.random.default_rng(seed)

    def sample_phrase():
        return ["determiner", *["adjective"] * (rng.random() < 0.4), "noun"]

    for number in range(count):
        categories = [*sample_phrase(), "verb", *(sample_phrase() if rng.random() < 0.7 else [])]
        words = [str(rng.choice(WORDS[category])) for category in categories]
        if number % 60 == 59:
            words[categories.index("noun")] = "rare" + "o" * (number // 60)
        yield list(zip(words, categories, strict=True))


def generate_tagged_utterances(count, seed=0):
    """Return `count` utterances, and each token's category."""
    sentences = list(generate_sentences(count, seed))
    utterances = UtteranceBatch.from_utterances([word for word, _ in sentence] for sentence in sentences)
    return utterances, [category for sentence in sentences for _, category in sentence]
