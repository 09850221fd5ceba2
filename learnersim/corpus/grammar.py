"""Sentence templates sampled from the grammar of the synthetic corpus."""

import tomllib
from bisect import bisect
from functools import cache
from itertools import accumulate
from random import Random
from typing import NamedTuple

from learnersim.core.files import DATA
from learnersim.core.utterance import TERMINATORS
from learnersim.corpus.trees import Span


class SentenceTemplate(NamedTuple):
    """A parsed sentence with a word class in each slot; `heads` are 1-based positions, 0 for the root."""

    slots: list[str]
    heads: list[int]
    relations: list[str]
    spans: list[Span]
    terminator: str


def create_one_word_template() -> SentenceTemplate:
    """Return the template of a single interjection."""
    return SentenceTemplate(["interjection"], [0], ["root"], [("ROOT", 0, 1), ("INTJ", 0, 1)], ".")


@cache
def _load_grammar() -> dict[str, list[str]]:
    return tomllib.loads((DATA / "synthetic" / "grammar.toml").read_text(encoding="utf-8"))


@cache
def _parse_rules(symbol: str) -> tuple[list[float], list[list[tuple[str, str, str]]]]:
    """Return the cumulative weights and the right-hand sides of the rules for `symbol`."""
    name, _, argument = symbol.partition("+")
    rules = [rule.replace("$", argument).split() for rule in _load_grammar()[name]]
    weights = list(accumulate(float(rule[0]) for rule in rules))
    return weights, [[part.partition(":") for part in rule[1:]] for rule in rules]


def sample_template(rng: Random) -> SentenceTemplate:
    """Sample a derivation of ROOT."""
    slots: list[str] = []
    dependencies: dict[int, tuple[int, str]] = {}
    spans: list[Span] = []
    terminators = []

    def expand_symbol(symbol: str) -> int:
        """Append the slots of `symbol`, and return the 1-based position of its head word."""
        if symbol[0].islower():
            slots.append(symbol)
            return len(slots)
        start, node = len(slots), len(spans)
        weights, rules = _parse_rules(symbol)
        head, dependents = 0, []
        for part, _, relation in rules[bisect(weights, rng.random() * weights[-1])]:
            if part in TERMINATORS:
                terminators.append(part)
            elif relation:
                dependents.append((expand_symbol(part), relation))
            else:
                head = expand_symbol(part)
        dependencies.update((position, (head, relation)) for position, relation in dependents)
        if not symbol.startswith("_"):
            spans.insert(node, (symbol.partition("+")[0].partition(".")[0], start, len(slots)))
        return head

    dependencies[expand_symbol("ROOT")] = 0, "root"
    heads, relations = zip(*(dependencies[position] for position in range(1, len(slots) + 1)), strict=True)
    return SentenceTemplate(slots, list(heads), list(relations), spans, terminators[0])
