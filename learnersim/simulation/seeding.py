"""The seed words that a model has at each time."""

from collections import Counter
from collections.abc import Mapping
from math import inf

from learnersim.config.schema import DevelopmentConfig
from learnersim.core.params import list_seed_categories
from learnersim.simulation.clock import round_to_tick
from learnersim.simulation.random_streams import create_rng


def build_seed_schedule(
    seed_words: Mapping[str, str], development: DevelopmentConfig
) -> dict[str, tuple[float, str]]:
    """Return each selected word's activation time, and its assigned category, which may be wrong."""
    if not (seeding := development.seeding):
        return {word: (-inf, category) for word, category in seed_words.items()}
    selected = _order_round_robin(seed_words, development.seed)[: seeding.count]
    assigned = {word: seed_words[word] for word in selected}
    categories = list_seed_categories(seed_words)
    rng = create_rng(development.seed, "wrong seed words")
    # Stochastic rounding keeps the expected fraction exact for small counts too.
    wrong_count = int(seeding.wrong * len(selected) + rng.random()) if len(categories) > 1 else 0
    for index in rng.permutation(len(selected))[:wrong_count]:
        alternatives = [category for category in categories if category != seed_words[selected[index]]]
        assigned[selected[index]] = alternatives[rng.integers(len(alternatives))]
    ages = dict.fromkeys(selected, -inf) if seeding.ages is None else seeding.ages
    return {
        word: (float(round_to_tick(ages.get(word, inf))), assigned[word])
        for word in seed_words
        if word in assigned
    }


def get_seed_words_at(
    time: float, seed_words: Mapping[str, str], development: DevelopmentConfig
) -> dict[str, str]:
    """Return the category of each seed word that is active at `time`."""
    schedule = build_seed_schedule(seed_words, development)
    return {word: category for word, (start, category) in schedule.items() if start <= time}


def _order_round_robin(seed_words: Mapping[str, str], seed: int) -> list[str]:
    """Shuffle the words and interleave their categories, so that a short prefix covers every category."""
    words = sorted(seed_words)
    category_counts: Counter[str] = Counter()
    ranks = {}
    for index in create_rng(seed, "seed words").permutation(len(words)):
        category_counts[seed_words[words[index]]] += 1
        ranks[words[index]] = category_counts[seed_words[words[index]]]
    return sorted(ranks, key=ranks.__getitem__)
