import numpy as np
import pytest

import learnersim as ls
from learnersim.config.measures import resolve_probes
from learnersim.evaluate import probes
from learnersim.evaluate.probes.overlap import compute_expected_overlap
from learnersim.evaluate.scoring import Scorer

NOUNS, VERBS = ("ball", "cup", "dog", "hat"), ("eat", "run", "sing", "jump")
UTTERANCES = [
    *(f"{cue} {noun}" for cue in ("the", "a", "your", "my") for noun in NOUNS),
    *(f"{cue} {verb}" for cue in ("you", "i", "we", "they") for verb in VERBS),
] * 5


def test_perplexity_probe_equals_the_public_function():
    model, test = ls.model("commonest").fit(UTTERANCES), ["the cup", "we run"]
    (probe,) = resolve_probes(ls.scenario(probes=["perplexity"]))
    (actual,) = probe.compute_scores(ls.EvaluationContext(model, Scorer(test, UTTERANCES)))
    assert actual.value == probes.perplexity(model, test, UTTERANCES)


def test_expected_overlap_equals_simulated_speakers():
    rng, tokens, nouns = np.random.default_rng(0), 300, 80
    zipf = 1 / np.arange(1, nouns + 1)
    draws = rng.multinomial(tokens, np.outer(zipf / zipf.sum(), [2 / 3, 1 / 3]).ravel(), 2000)
    simulated = draws.reshape(-1, nouns, 2).all(axis=2).mean()
    assert compute_expected_overlap(tokens, nouns) == pytest.approx(simulated, abs=0.004)


def test_observed_overlap_counts_singular_nouns_after_a_determiner(tmp_path):
    lines = ["a/det dog/n", "the/det dog/n", "the/det dog/n", "an/det egg/n", "the/det dogs/n"]
    lines += ["the/det big/adj cup/n", "see/v the/det", "cat/n"]
    (tmp_path / "child.txt").write_text("\n".join(lines), encoding="utf-8")
    corpus = ls.read(tmp_path / "child.txt")
    (probe,) = resolve_probes(ls.scenario(probes=["overlap"]))
    actual = {
        s.metric: s.value for s in probe.compute_scores(ls.EvaluationContext(None, None, child_corpus=corpus))
    }
    assert actual == {
        "overlap_observed": 1 / 2,
        "overlap_expected": compute_expected_overlap(4, 2),
        "overlap_bias": 3 / 4,
        "overlap_tokens": 4,
        "overlap_nouns": 2,
    }
    assert probes.determiner_overlap(corpus[4:]) == []
