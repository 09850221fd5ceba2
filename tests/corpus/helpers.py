from itertools import pairwise
from pathlib import Path

CASES = Path(__file__).parent / "cases"
EXAMPLES = Path(__file__).parents[2] / "corpora" / "examples"


def format_tagged(corpus):
    """Return each utterance as word/tag text."""
    tags = [corpus.tag_names[code] for code in corpus.tag_codes]
    spans = pairwise(corpus.utterances.offsets)
    return [
        " ".join(map("/".join, zip(utterance, tags[start:stop], strict=True)))
        for utterance, (start, stop) in zip(corpus, spans, strict=True)
    ]


def list_categories(corpus, scheme="twelve"):
    codes, names = corpus.gold(scheme)
    return [names[code] if code >= 0 else None for code in codes]


def format_utterances(corpus):
    return list(map(str, corpus))
