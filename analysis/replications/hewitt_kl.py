"""Hewitt et al.'s experiment 3: KL clusters in six languages, scored on the 1,000 most frequent words."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import learnersim as ls
from analysis.common import HELD_OUT, Replication, read_child
from learnersim.evaluate.metrics import compute_group_mode
from learnersim.evaluate.word_types import TypeScores, score_types

PAPER = "Hewitt et al., experiment 3"
DRAWS, SEEDS_PER_TAG, CANDIDATES = 5, 3, 5
TOLERANCE = 0.05
SMALL_WORD_COUNT = 20_000
CHILDES_CORPORA = {"French": "lyon-french", "Spanish": "ornat-spanish"}
# The treebank, the published accuracy and number of seed words, and the confidence threshold.
LANGUAGES = {
    "German": ("de", 0.529, 35, 0.5),
    "Spanish": ("es", 0.628, 34, 0.5),
    "Indonesian": ("id", 0.718, 34, 0.5),
    "Chinese": ("zh", 0.731, 85, 0.7),
}


def draw_seed_words(corpus: ls.Corpus, seed: int) -> dict[str, str]:
    """Three of each tag's five most frequent words, among the words that bear it most often."""
    (codes, names), rng = corpus.gold("twelve"), np.random.default_rng(seed)
    words, tags = compute_group_mode(corpus.utterances.token_indices[codes >= 0], codes[codes >= 0])
    return {
        corpus.utterances.vocabulary[word]: name
        for tag, name in enumerate(names)
        for word in rng.permutation(words[tags == tag][:CANDIDATES])[:SEEDS_PER_TAG]
    }


def build_row(
    setting: str, published: float | None, scores: list[TypeScores], note: str, is_test: bool = False
) -> Replication:
    """Summarise `scores`. Only a row with `is_test` has enough input to be compared with `published`."""
    any_tag, modal_tag, one_label, _ = np.mean(scores, axis=0)
    if is_test and abs(any_tag - published) > TOLERANCE:
        direction = "above" if any_tag > published else "below"
        note = f"More than {TOLERANCE} {direction} the published figure. {note}"
    if any_tag < one_label:
        note += " Below the one-label baseline."
    note += f" By each word's most frequent tag: {modal_tag:.2f}; one label for every word: {one_label:.2f}."
    setting += ", `kl-clusters`, accuracy by type (any tag that a word bears)"
    published_text = "none" if published is None else f"{published:.3f}"
    return Replication(PAPER, setting, published_text, [score.any_tag for score in scores], note)


def score_seed_draws(corpus: ls.Corpus, confidence: float = 0.5) -> tuple[list[TypeScores], str]:
    """Return the scores for `DRAWS` draws of seed words, and a description of the input."""
    draws = [draw_seed_words(corpus, seed) for seed in range(DRAWS)]
    models = (ls.model("kl-clusters", seed_words=draw, confidence=confidence) for draw in draws)
    description = f"{format_size(corpus)}, {DRAWS} draws of {len(draws[0])} seed words"
    return [score_types(model.fit(corpus), corpus, "twelve") for model in models], description


def format_size(corpus: ls.Corpus) -> str:
    return f"{round(len(corpus.utterances.token_indices), -3):,} words"


def score_english(corpus: ls.Corpus) -> TypeScores:
    return score_types(ls.model("kl-clusters").fit(corpus), corpus)


def iterate_rows(data: Path) -> Iterator[Replication]:
    children = [read_child(data, name) for name in HELD_OUT]
    pooled = ls.read([data / "more" / f"{name}.zip" for name in HELD_OUT])
    truncated = [corpus[corpus.utterances.offsets[1:] <= SMALL_WORD_COUNT] for corpus in children]
    small, single = (
        np.mean([score_english(c).any_tag for c in corpora]) for corpora in (truncated, children)
    )
    note = (
        "The poster has 100 seed words, and its program also reads the child's own speech. The score depends "
        f"on the input size: {small:.2f} on each child's first {SMALL_WORD_COUNT:,} words, {single:.2f} on "
        "each whole child."
    )
    setting = f"English CHILDES: Adam, Abe and Shem pooled, {format_size(pooled)}, 86 seed words"
    yield build_row(setting, 0.704, [score_english(pooled)], note, is_test=True)

    for language, name in CHILDES_CORPORA.items():
        scores, description = score_seed_draws(read_child(data, name))
        note = "Not in the poster, and under 400,000 words. Seed words are drawn from the gold tags."
        yield build_row(f"{language} CHILDES, {description}", None, scores, note)

    for language, (code, published, seed_count, confidence) in LANGUAGES.items():
        corpus = ls.read([data / "ud.zip" / f"{code}_gsd-ud-{part}.conllu" for part in ("dev", "test")])
        scores, description = score_seed_draws(corpus, confidence)
        note = (
            "Not a test of the published figure: the method needs about 400,000 words. The poster's corpus "
            f"has other tags and {seed_count} seed words."
        )
        yield build_row(f"{language} GSD, {description}", published, scores, note)
