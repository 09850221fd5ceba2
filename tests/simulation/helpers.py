"""Plugin learners and inputs with predictable results."""

import numpy as np

from learnersim import Utterance


class RecordingLearner:
    """Logs every call that it receives."""

    category_names = ["noun", "verb"]
    traces = 0

    def __init__(self, budget, seed_words):
        self.log = []

    def hear(self, utterance):
        self.log.append(" ".join(utterance))

    def categorize(self, utterance):
        return [None] * len(utterance)

    def resize(self, budget):
        self.log.append(f"budget {budget}")

    def know(self, seed_words):
        self.log.append(f"know {' '.join(seed_words)}".strip())

    def sleep(self):
        self.log.append("sleep")

    def state(self):
        return {"log": self.log}

    def restore(self, state):
        self.log = state["log"]


class CountingLearner:
    """A word's category is how often it has been heard."""

    def __init__(self):
        self.counts = {}

    def hear(self, utterance):
        for word in utterance:
            self.counts[word] = self.counts.get(word, 0) + 1

    def categorize(self, utterance):
        return [self.counts.get(word, 0) for word in utterance]


def make_dated_utterances(*ages):
    """Return a two-word utterance per age: "u0 x", "u1 x"..."""
    return [Utterance((f"u{i}", "x"), age_months=age) for i, age in enumerate(ages)]


def assert_same_state(first, second):
    assert first.progress == second.progress
    for label, learner in first.learners.items():
        np.testing.assert_equal(learner.state(), second.learners[label].state())


def write_table(path, recordings, child="ann"):
    """Write a token table from (age, speaker, sentences)."""
    lines, utterance_index = ["utterance,child,age_months,speaker,role,word"], 0
    for age, role, sentences in recordings:
        for sentence in sentences:
            lines += [
                f"{utterance_index},{child},{age},{role[:3].upper()},{role},{word}"
                for word in sentence.split()
            ]
            utterance_index += 1
    path.write_text("\n".join(lines), encoding="utf-8")
    return path
