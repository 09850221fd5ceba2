import numpy as np
import pytest
from scipy.cluster.hierarchy import is_valid_linkage

import learnersim as ls
from tests.batch.planted_classes import generate_utterances, score_recovery

jax = pytest.importorskip("jax")
pytest.importorskip("optax")

from learnersim.batch.letters import build_alphabet, encode_letters  # noqa: E402
from learnersim.batch.neural import mim, neural_hmm  # noqa: E402
from learnersim.kernels.forward_backward import Trellis  # noqa: E402

UTTERANCES = generate_utterances()
SMALL = {"categories": 4, "dimensions": 4}  # one set of shapes, so each network compiles once
SEEDS = range(3)


def fit_models(name, **params):
    return [ls.model(name, **SMALL, **params, seed=seed).fit(UTTERANCES) for seed in SEEDS]


@pytest.mark.parametrize(
    ("name", "params", "min_mean"),
    [
        # The default start already separates most classes, so it would not test training.
        ("neural-hmm", {"start": "random"}, 0.7),
        ("mim", {"iterations": 30, "learning_rate": 0.03}, 0.9),
        ("srn", {"learning_rate": 0.03}, 0.9),
    ],
)
def test_every_seed_improves_on_the_untrained_model(name, params, min_mean):
    trained, untrained = (
        np.array([score_recovery(model, UTTERANCES) for model in fit_models(name, **settings)])
        for settings in (params, params | {"iterations": 0})
    )
    assert (trained > untrained + 0.2).all(), (trained, untrained)
    assert trained.mean() > min_mean


def test_dicksons_variant_labels_by_the_frame_alone():
    frames = {"window": 1, "spelling": False, "label_by": "context"}
    for model in fit_models("mim", **frames, iterations=30, learning_rate=0.03):
        assert score_recovery(model, UTTERANCES) > 0.8
        assert model.categorize("we dog the cup")[1] == model.categorize("we liked the cup")[1]


def test_the_tree_of_the_srn_covers_the_most_frequent_words():
    model = ls.model("srn", **SMALL, words=10, iterations=1).fit(UTTERANCES)
    assert is_valid_linkage(model.linkage) and model.leaves == list(UTTERANCES.vocabulary[:10])
    assert set(model.classes[:10]) == {0, 1, 2, 3} and set(model.classes[10:]) == {-1}


def test_expected_counts_give_the_slope_of_the_likelihood():
    rng, size = np.random.default_rng(0), 64
    weights = ls.model("neural-hmm", **SMALL, start="random")._initialize_weights(UTTERANCES, size, rng)
    forms = [*UTTERANCES.vocabulary, *[""] * (size - len(UTTERANCES.vocabulary))]
    inputs = encode_letters(forms, build_alphabet(forms), 10), np.arange(size) < len(UTTERANCES.vocabulary)

    def compute_counts(weights):
        return Trellis.from_utterances(UTTERANCES).compute_expected_counts(
            *neural_hmm._compute_tables(weights, *inputs)
        )

    moves, emission_counts, _ = compute_counts(weights)
    gradient, _ = jax.jit(jax.grad(neural_hmm.compute_loss, has_aux=True))(
        weights, *inputs, moves[0], emission_counts[0]
    )
    for name, slope in gradient.items():
        length = float(np.linalg.norm(slope))
        step = 0.002 * np.asarray(slope) / length
        down, up = (
            compute_counts(weights | {name: weights[name] + option * step}).log_likelihood
            for option in (1, -1)
        )
        assert (up - down) / 0.004 / len(UTTERANCES.token_indices) == pytest.approx(length, rel=0.05), name


def test_the_loss_of_mim_is_minus_the_information_when_both_networks_are_certain_and_agree():
    one_hot = 50 * np.eye(2, dtype=np.float32)
    weights = {"words": one_hot, "from_word": one_hot, "from_context": one_hot, "biases": np.zeros((2, 2))}
    words = np.array([0, 0, 0, 1])
    loss, _ = jax.jit(mim.compute_loss)(weights, words, words[:, None], None)
    assert loss == pytest.approx(0.75 * np.log(0.75) + 0.25 * np.log(0.25))
