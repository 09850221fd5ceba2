"""Forty words with specifier, complement and adjunct relations, after Savova et al.'s first experiment.

They describe their set but do not list its relations. This one is model-labelled from that description.
"""

from itertools import product
from pathlib import Path

import pandas as pd

from learnersim.batch.hierarchy.annotated import AnnotatedHierarchy

PEOPLE = ["boy", "girl", "mother", "queen", "friend"]
THINGS = ["ball", "book", "cookie", "box", "picture"]
REFLECTIVE = ["think", "say", "know"]
INTRANSITIVE = ["walk", "sleep", "break", "go"]
TRANSITIVE = ["hit", "kick", "hold", "get", "eat"]
CLASSES = {
    "noun": PEOPLE + THINGS,
    "verb": [*REFLECTIVE, *INTRANSITIVE, *TRANSITIVE, "give"],
    "adjective": ["big", "little", "nice", "red", "happy"],
    "adverb": ["quickly", "often", "quietly", "again"],
    "preposition": ["in", "on", "with", "of"],
    "determiner": ["the", "a", "my", "this"],
}
VERB_SUBCLASSES = {"reflective": REFLECTIVE, "intransitive": INTRANSITIVE, "transitive": TRANSITIVE}


def build_relations() -> pd.DataFrame:
    """A row per grammatical pair of a dependent (`first`) and a head (`second`)."""
    nouns, verbs, adjectives, adverbs, prepositions, determiners = CLASSES.values()
    blocks = [
        ("specifier", determiners, nouns),
        ("specifier", PEOPLE, verbs),
        ("specifier", THINGS, INTRANSITIVE),
        ("complement", verbs, REFLECTIVE),
        ("complement", nouns, TRANSITIVE + prepositions),
        ("complement", THINGS, ["give"]),
        ("complement", ["of"], ["picture", "queen"]),
        ("indirect complement", PEOPLE, ["give"]),
        ("adjunct", adjectives + prepositions, nouns),
        ("adjunct", adverbs + prepositions, verbs),
    ]
    rows = [(name, *pair) for name, firsts, seconds in blocks for pair in product(firsts, seconds)]
    return pd.DataFrame(rows, columns=["relation", "first", "second"])


def create_params(directory: Path, fraction: float = 1, seed: int = 0) -> dict[str, object]:
    """Return `hierarchy` parameters that use only a random `fraction` of the relations."""
    build_relations().sample(frac=fraction, random_state=seed).sort_index().to_csv(
        directory / "xbar.csv", index=False
    )
    return {"relations": directory / "xbar.csv", "suffixes": 0, "contexts": 0}


def count_recovered_classes(tree: AnnotatedHierarchy, classes: dict[str, list[str]]) -> int:
    """Count the `classes` that equal the set of words under some node."""
    subtrees = [set(tree.list_words_under(node)) for node in tree.children]
    return sum(set(words) in subtrees for words in classes.values())
