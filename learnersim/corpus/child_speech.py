"""The target children's own utterances, for a corpus that may hold only their input."""

import numpy as np

from learnersim.core.errors import LearnersimError
from learnersim.corpus.corpus import Corpus


def load_child_speech(corpus: Corpus) -> Corpus:
    """Return the utterances of the children of `corpus`; none if its files have changed or lack them."""
    if corpus.child_speech_reader is None:
        return corpus[:0] if corpus.is_target is None else corpus[corpus.is_target]
    try:
        speech = corpus.child_speech_reader()
    except LearnersimError:
        return corpus[:0]
    if not set(corpus.checksums.values()) <= set(speech.checksums.values()):
        return corpus[:0]
    names = set(corpus.child)
    return (
        speech
        if names.issuperset(speech.child)
        else speech[np.array([name in names for name in speech.child])]
    )
