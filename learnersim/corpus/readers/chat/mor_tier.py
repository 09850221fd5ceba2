"""One item of the %mor tier: its part of speech and its morphemes.

`unit="morpheme"` splits each word as its `%mor` item does: `un#v|tie-PAST` gives `un#`, `tie`, `-past`. A
clitic is a unit, and a fused feature stays on its stem (`fall&past`). Affixes are one more category,
`affix`, in `twelve` and `mintz`, and are not scored in `seven` and `upos`. A word without an item stays
whole. A child is not given this segmentation.

Current `%mor` lists features, not morphemes. There, the spoken word is split at a clitic or after its lemma
(`walk`, `-ed`).
"""

import re
from functools import lru_cache

from learnersim.core.words import normalize_word
from learnersim.corpus.readers.chat.main_tier import UNTRANSCRIBED
from learnersim.corpus.tags import PREFIX, SUFFIX

_PUNCTUATION = {"cm", "lp", "beg", "end", "bq", "eq", "bq2", "eq2"}
_UD_STYLE = re.compile(r"\s(noun|verb|pron|propn|intj|adp)\|")
_CONTRACTION = re.compile(r"(.+?)(n't|'[a-z]{1,2})")
_PROCLITICS = re.compile(
    r"(?:(?:[cçdjlmnstv]|\w*qu|(?:de|a|ne|su|da|co|que)ll|quest|un|dov|com|cos|anch|senz)'(?=\w))+"
)

type Morphemes = list[tuple[str, str]]


def count_proclitics(word: str) -> int:
    """Return the number of elided proclitics that start `word`: 1 for `l'eau`, 2 for `qu'j'aime`."""
    match = "'" in word and _PROCLITICS.match(word)
    return match[0].count("'") if match else 0


def _get_host(item: str, proclitic_count: int = 0) -> str:
    """Older %mor joins a proclitic to its host with `$`. Current %mor uses `~`, as it does for enclitics."""
    _, dollar, remainder = item.partition("^")[0].rpartition("$")
    parts = remainder.split("~")
    return parts[0 if dollar else min(proclitic_count, len(parts) - 1)]


@lru_cache(maxsize=1 << 12)
def get_part_of_speech(item: str, proclitic_count: int = 0) -> str | None:
    """Return the tag of the item's host, or None if the item stands for no spoken word."""
    tag, bar, stem = _get_host(item, proclitic_count).partition("|")
    tag = tag.rpartition("#")[2]
    if not bar:
        return "" if item[:1].isalpha() else None
    is_mark = tag in _PUNCTUATION or not any(map(str.isalnum, stem))
    if item.startswith("0") or is_mark or tag == "unk" and stem in UNTRANSCRIBED:
        return None
    return "" if tag == "?" else tag


def count_nodes(item: str) -> int:
    """Return the number of %gra nodes of the item: one, and one per clitic."""
    reading = item.partition("^")[0]
    return 1 + reading.count("$") + reading.count("~")


def is_ud_style(transcript: str) -> bool:
    return bool(_UD_STYLE.search(transcript))


def split_morphemes(item: str, word: str) -> Morphemes:
    """Return the (form, tag) of each prefix, stem, suffix and clitic. `fall&PAST` is one stem."""
    morphemes: Morphemes = []
    for part in re.split(r"[$~]", item.partition("^")[0]):
        tag, _, rest = part.partition("|")
        *prefixes, tag = tag.split("#")
        rest = re.sub(r"\+[^|+]*\||=[^-&+]*|&dn|&dv|&dadj", "", rest)  # inner tags of compounds, and glosses
        stem, *suffixes = re.split(r"-(?![A-Z][a-z]|[a-z]{3})", rest)  # Mary-Jane is one stem
        morphemes += [(prefix + "#", PREFIX) for prefix in prefixes if prefix]
        morphemes += [(stem.replace("+", ""), "" if tag == "?" else tag)]
        morphemes += [
            ("-" + suffix, SUFFIX) for suffix in suffixes if suffix[:1] not in "*0"
        ]  # not if omitted
    return [(normalize_word(form), tag) for form, tag in morphemes if form] or [(word, "")]


def split_ud_morphemes(item: str, word: str) -> Morphemes:
    """Split the spoken word at a clitic or after its lemma, because UD features are not morphemes."""
    tag = get_part_of_speech(item) or ""
    if count_proclitics(word) and "~" in item:
        proclitic, _, host = word.partition("'")
        return [(proclitic + "'", tag), *split_ud_morphemes(item.partition("~")[2], host)]
    if contraction := _CONTRACTION.fullmatch(word):
        return [(contraction[1], tag), (contraction[2], item.partition("~")[2].partition("|")[0])]
    lemma, inflected, _ = normalize_word(_get_host(item).partition("|")[2]).partition("-")
    if inflected and len(word) > len(lemma) > 1 and word.isalpha() and "~" not in item:
        for stem in (lemma + lemma[-1], lemma, lemma[:-1]):  # stopp-ed, walk-ed, mak-ing
            if len(stem) > 1 and word.startswith(stem) and word != stem:
                return [(lemma, tag), ("-" + word.removeprefix(stem), SUFFIX)]
    return [(word, tag)]
