"""Requirements of every batch model and baseline."""

from importlib.util import find_spec

import numpy as np
import pytest

import learnersim as ls
from learnersim.core.registry import list_model_specs

MODELS = [name for name, spec in list_model_specs().items() if spec.kind != "online"]
FAST_PARAMS = {"categories": 4, "iterations": 2, "restarts": 1, "dimensions": 4, "samples": 1, "voters": 1}
UNSEEN = ["blick gorp dax", "the wug is here", "zzz"]
TINY_INPUTS = (["go"], ["the ball"], ["no no no", "no"], ["you want the ball " * 40])


@pytest.fixture(scope="module")
def sample_corpus():
    return ls.synthetic(words=1200)


@pytest.fixture(scope="module")
def tagged_path(sample_corpus, tmp_path_factory):
    file = tmp_path_factory.mktemp("supervision") / "tagged.csv"
    sample_corpus.to_table().to_csv(file, index=False)
    return file


@pytest.fixture(params=MODELS)
def model_factory(request, tagged_path):
    spec = list_model_specs()[request.param]
    if spec.extra and not find_spec("jax"):
        pytest.skip(f"the extra {spec.extra} is not installed")
    candidates = FAST_PARAMS | {"dictionary": tagged_path, "sources": [tagged_path]}
    params = {name: value for name, value in candidates.items() if name in spec.params.model_fields}
    if spec.name == "projection":
        params["method"] = "related"
    return lambda: ls.model(spec.name, **params)


def check_labels(model, utterances):
    for utterance in utterances:
        labels = model.label([utterance])
        assert labels.dtype == np.int32 and len(labels) == len(utterance.split()) and labels.min() >= -1
        assert len(model.name_categories(labels.tolist())) == len(labels)


def test_fitting_is_reproducible_and_labelling_is_read_only(model_factory, sample_corpus):
    model = model_factory().fit(sample_corpus)
    labels = model.label(sample_corpus)
    check_labels(model, UNSEEN)
    assert len(labels) == len(sample_corpus.utterances.token_indices)
    assert (labels.max() >= 0) == ("categorize" in model.capabilities)
    assert np.array_equal(model.label(list(sample_corpus)), labels)
    assert np.array_equal(model_factory().fit(list(sample_corpus)).label(sample_corpus), labels)
    assert (model.lexicon()["count"].sum() > 0) == ("categorize" in model.capabilities)
    assert len(model.label([])) == 0


def test_tiny_input_is_fitted(model_factory):
    spec = list_model_specs()[model_factory().name]
    # A network is recompiled for each input shape.
    for utterances in TINY_INPUTS[:1] if spec.extra else TINY_INPUTS:
        words = " ".join(utterances).split()
        if spec.name == "prototypes" and model_factory().params.seed_words.keys().isdisjoint(words):
            with pytest.raises(ls.LearnersimError, match="none of the seed words"):
                model_factory().fit(utterances)
            continue
        model = model_factory().fit(utterances)
        check_labels(model, [utterances[0], UNSEEN[1]])
        assert set(model.lexicon()["word"]) <= set(words)


def test_empty_input_raises(model_factory):
    with pytest.raises(ls.LearnersimError):
        model_factory().fit([])
