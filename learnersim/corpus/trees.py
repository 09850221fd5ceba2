"""Phrase-structure trees, and their Penn-style bracket notation."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from learnersim.core.errors import LearnersimError
from learnersim.core.words import normalize_word

Span = tuple[str, int, int]

_TOKEN = re.compile(r"[()]|[^\s()]+")
_ROOT = re.compile(r"\((ROOT|TOP|S1| ?\()")
_LABEL = re.compile(r"-[A-Z]+-$|.[^-=<]*")
_PUNCTUATION_TAGS = frozenset([".", ",", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP", "#", "$"])
_EMPTY_WORD = re.compile(r"\*([A-Za-z?]+\*)?(-\w+)*$")
_BRACKETS = {"(": "-LRB-", ")": "-RRB-"}


class Tree(NamedTuple):
    """A tree in a flat representation, which needs no recursion. `str(tree)` is its bracket notation."""

    words: tuple[str, ...]
    tags: tuple[str, ...]  # the preterminal over each word
    spans: tuple[Span, ...]  # (label, start, stop) of each node above them, in the order its bracket opens

    def __str__(self) -> str:
        opening, closing = [""] * len(self.words), [0] * len(self.words)
        for label, start, stop in self.spans:
            opening[start] += f"({_escape_brackets(label)} "
            closing[stop - 1] += 1
        leaves = zip(opening, self.tags, self.words, closing, strict=True)
        return " ".join(
            f"{left}({_escape_brackets(tag)} {_escape_brackets(word)}){')' * n}"
            for left, tag, word, n in leaves
        )


def _escape_brackets(text: str) -> str:
    return re.sub(r"[()\s]", lambda match: _BRACKETS.get(match[0], "_"), text)


def _unescape_brackets(word: str) -> str:
    return word.replace("-LRB-", "(").replace("-RRB-", ")")


@lru_cache(maxsize=1 << 12)
def _strip_label(text: str) -> str:
    """Remove function tags, indices and other suffixes: NP-SBJ-1 becomes NP."""
    match = _LABEL.match(text)
    return match[0] if match else "ROOT"


@lru_cache(maxsize=1 << 14)
def _is_spoken(tag: str, leaf: str) -> bool:
    if tag.startswith("-NONE") or tag in _PUNCTUATION_TAGS or _EMPTY_WORD.match(leaf):
        return False
    return any(map(str.isalnum, leaf)) or leaf in ("%", "&", "'")


def parse_tree(text: str) -> tuple[Tree, str]:
    """Return the tree in `text` without traces, punctuation and label suffixes, and its terminator."""
    words: list[str] = []
    tags: list[str] = []
    nodes: list[tuple[str, int, int]] = []
    stack: list[int] = []
    terminator, previous = "", ""
    leaf_nodes: set[int] = set()
    for token in _TOKEN.findall(text):
        if not stack and (nodes or token != "("):
            raise LearnersimError(f"{token[:20]!r} is outside the tree's brackets")
        if token == "(":
            stack.append(len(nodes))
            nodes.append(("", len(words), 0))
        elif token == ")":
            node = stack.pop()
            nodes[node] = (*nodes[node][:2], len(words))
        elif previous == "(":
            nodes[-1] = (token, len(words), 0)
        else:
            label = nodes[stack[-1]][0]
            if not _is_spoken(label, token):
                terminator = token[-1] if token[-1] in ".?!" else terminator
            else:
                words.append(normalize_word(_unescape_brackets(token)))
                tags.append(_strip_label(label))
                terminator = ""
                if stack[-1] == len(nodes) - 1 and nodes[-1][1] == len(words) - 1:
                    leaf_nodes.add(stack[-1])
                else:
                    leaf_nodes.discard(stack[-1])
        previous = token
    if stack or not nodes:
        raise LearnersimError("the tree's brackets are not closed")
    spans = [
        (_strip_label(n[0]), n[1], n[2]) for i, n in enumerate(nodes) if n[2] > n[1] and i not in leaf_nodes
    ]
    return Tree(tuple(words), tuple(tags), tuple(spans)), terminator


def split_trees(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Yield the line number and text of each tree. An unbalanced tree ends where the next root starts."""
    block: list[str] = []
    first_line = depth = 0
    for line_number, line in enumerate(lines, 1):
        if not line.strip() or depth <= 0 and line.startswith(("*x*", ";", "#")):
            continue
        is_continuation = line[0].isspace() and block and not block[0][0].isspace()
        if block and (depth <= 0 and not is_continuation or _ROOT.match(line)):
            yield first_line, "\n".join(block)
            block = []
        if not block:
            first_line, depth = line_number, 0
        block.append(line)
        depth += line.count("(") - line.count(")")
    if block:
        yield first_line, "\n".join(block)
