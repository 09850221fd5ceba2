"""An audit of the gold tags: what is not scored, what a language pack corrects, and what looks mistagged.

One of the 200 commonest words is suspect if it is usually scored as a noun, verb or adjective, none of the
five words with the most similar neighbours has that category, and three or more of them share another. The
list is a prompt to look, and changes no score. It includes right tags (*look* and names stand alone, as
interjections do), and it misses mistagged words that resemble each other.
"""

from collections import Counter, defaultdict
from typing import Any, TypedDict

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.corpus.corpus import Corpus
from learnersim.corpus.tags import create_categorizer, create_tag_corrector

MAX_LISTED = 8
FREQUENT_WORD_COUNT = 200
MIN_WORD_TOKENS = 30
NEIGHBOR_COUNT = 5
MIN_AGREEING_NEIGHBORS = 3
# Only open-class tags are checked: a small closed class often has no member among a word's neighbors.
_OPEN_CATEGORIES = ("noun", "verb", "adjective")


class GoldAudit(TypedDict):
    """The result of `audit_gold`, as JSON values. Each list is in descending order of `tokens`."""

    scheme: str
    share_unscored: float  # of all tokens, including the untagged
    share_untagged: float
    unmapped_tags: list[dict[str, Any]]  # tag, tokens
    corrected_words: list[dict[str, Any]]  # word, tag, corrected_tag, tokens
    suspect_words: list[dict[str, Any]]  # word, tag, category, likely_category, similar_words, tokens


def audit_gold(corpus: Corpus) -> GoldAudit:
    """Audit the gold tags of a corpus under its default scheme.

    Parameters
    ----------
    corpus : Corpus

    Returns
    -------
    GoldAudit
        A frequent word is suspect if its usual category is noun, verb or adjective, none of the 5 frequent
        words with the most similar contexts has that category, and 3 or more agree on another.

    Examples
    --------
    >>> from learnersim.corpus import generate_corpus
    >>> audit_gold(generate_corpus(1000))["share_unscored"]
    0.0
    """
    scheme, token_count = corpus.default_scheme, max(len(corpus.tag_codes), 1)
    gold = corpus.gold(scheme)
    unmapped, corrected = _count_unmapped_and_corrected(corpus, scheme)
    return GoldAudit(
        scheme=scheme,
        share_unscored=int(np.sum(gold.codes < 0)) / token_count,
        share_untagged=int(np.sum(corpus.tag_codes == 0)) / token_count,
        unmapped_tags=[{"tag": tag, "tokens": count} for tag, count in unmapped.most_common(MAX_LISTED)],
        corrected_words=[
            {"word": word, "tag": tag, "corrected_tag": corrected_tag, "tokens": count}
            for (word, tag, corrected_tag), count in corrected.most_common(MAX_LISTED)
        ],
        suspect_words=_find_suspect_words(corpus, gold.codes, gold.names)[:MAX_LISTED],
    )


def _count_unmapped_and_corrected(
    corpus: Corpus, scheme: str
) -> tuple[Counter[str], Counter[tuple[str, str, str]]]:
    """Count the tokens of each tag without a category, and of each (word, tag, corrected tag)."""
    unmapped: Counter[str] = Counter()
    corrected: Counter[tuple[str, str, str]] = Counter()
    utterances = corpus.utterances
    for code in dict.fromkeys(corpus.languages):
        language = corpus.get_pack_source(code)
        categorize_token, names = create_categorizer(scheme, corpus.tag_names, language)
        correct_tag = create_tag_corrector(language)
        mask = np.repeat(corpus.languages == code, utterances.lengths) & (corpus.tag_codes > 0)
        columns = np.repeat(corpus.tagsets, utterances.lengths), corpus.tag_codes, utterances.token_indices
        triples = Counter(zip(*(column[mask].tolist() for column in columns), strict=True))
        for (tagset, tag_code, word_index), count in triples.items():
            tag, word = corpus.tag_names[tag_code], utterances.vocabulary[word_index]
            if scheme != "raw" and (corrected_tag := correct_tag(tagset, tag, word)) != tag.lower():
                corrected[word, tag, corrected_tag] += count
            elif categorize_token(tagset, tag, word) not in names:
                unmapped[tag] += count
    return unmapped, corrected


def _compute_context_vectors(utterances: UtteranceBatch, word_count: int) -> Floats:
    """Return a unit vector for each of the `word_count` most frequent words, from its adjacent words."""
    words = np.minimum(utterances.token_indices, word_count)  # index `word_count` is any other word
    boundary = word_count + 1
    left, right = np.roll(words, 1), np.roll(words, -1)
    left[utterances.offsets[:-1]] = right[utterances.offsets[1:] - 1] = boundary
    size = word_count + 2
    counts = [
        np.bincount(words * size + side, minlength=size**2).reshape(size, size) for side in (left, right)
    ]
    vectors = np.sqrt(np.hstack(counts)[:word_count])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _find_suspect_words(corpus: Corpus, gold_codes: Ints, names: tuple[str, ...]) -> list[dict[str, Any]]:
    utterances = corpus.utterances
    word_count = min(FREQUENT_WORD_COUNT, int(np.sum(utterances.counts >= MIN_WORD_TOKENS)))
    if word_count < 10 * NEIGHBOR_COUNT or not names:  # the nearest words would not be similar
        return []
    mask = (utterances.token_indices < word_count) & (gold_codes >= 0)
    cells = utterances.token_indices[mask] * len(names) + gold_codes[mask]
    category_counts = np.bincount(cells, minlength=word_count * len(names)).reshape(word_count, -1)
    categories = category_counts.argmax(axis=1)
    vectors = _compute_context_vectors(utterances, word_count)
    similarities = np.where(category_counts.any(axis=1), vectors @ vectors.T, -1)
    np.fill_diagonal(similarities, -1)
    suspects = []
    for word, category in enumerate(categories.tolist()):
        if names[category] not in _OPEN_CATEGORIES or category_counts[word, category] < MIN_WORD_TOKENS:
            continue
        neighbors: dict[int, list[str]] = defaultdict(list)
        for neighbor in np.argsort(-similarities[word], kind="stable")[:NEIGHBOR_COUNT]:
            neighbors[categories[neighbor]].append(utterances.vocabulary[neighbor])
        likely_category, similar_words = max(neighbors.items(), key=lambda item: len(item[1]))
        if category in neighbors or len(similar_words) < MIN_AGREEING_NEIGHBORS:
            continue
        tag_codes = corpus.tag_codes[(utterances.token_indices == word) & (gold_codes == category)]
        suspects.append(
            {
                "word": utterances.vocabulary[word],
                "tag": corpus.tag_names[np.bincount(tag_codes).argmax()],
                "category": names[category],
                "likely_category": names[likely_category],
                "similar_words": similar_words,
                "tokens": len(tag_codes),
            }
        )
    return sorted(suspects, key=lambda suspect: -suspect["tokens"])


def format_gold_audit(audit: GoldAudit) -> list[str]:
    """Return the lines that `corpus show` prints for `audit`, as plain text without markup."""
    lines = [
        f"Gold ({audit['scheme']}): {audit['share_unscored']:.1%} of tokens are unscored; "
        f"{audit['share_untagged']:.1%} have no tag."
    ]
    for title, template, rows in (
        ("Unmapped tags", "{tag} ({tokens:,})", audit["unmapped_tags"]),
        (
            "Corrected by the language pack",
            "{word} {tag} -> {corrected_tag} ({tokens:,})",
            audit["corrected_words"],
        ),
    ):
        if rows:
            lines.append(f"{title}: {', '.join(template.format(**row) for row in rows)}")
    lines += [
        f"Suspect tag: {row['word']!r} is scored as {row['category']} "
        f"({row['tag']}, {row['tokens']:,} tokens), "
        f"but has the contexts of {', '.join(row['similar_words'])} ({row['likely_category']})"
        for row in audit["suspect_words"]
    ]
    return lines
