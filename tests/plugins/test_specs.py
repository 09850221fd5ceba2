"""Plugin metrics, probes and batch models, without a run."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.config.measures import describe_metrics, resolve_metrics, resolve_probes
from learnersim.config.models import resolve_models
from learnersim.core.colors import PALETTE, assign_colors
from learnersim.core.registry import list_model_specs
from learnersim.evaluate.metric_specs import METRICS
from learnersim.evaluate.scoring import Scorer

UTTERANCES = ["the dog runs", "a cat sleeps", "the cat runs fast", "go"]


class InitialLetter:
    def __init__(self):
        self.words = set()

    def hear(self, utterance):
        self.words.update(utterance)

    def categorize(self, utterance):
        return [word[0] if word in self.words else None for word in utterance]


class UniformPredictor:
    def hear(self, utterance): ...

    def compute_surprisal(self, utterance, vocabulary_size=50_000):
        return [np.log2(vocabulary_size)] * (len(utterance) + 1)


def count_tokens(context, scale=1):
    return scale * len(context.words)


class TokenCount:
    name, label, range, better = "token_count", "Tokens", (0, None), "higher"

    def __init__(self, scale=1):
        self.scale = scale

    def __call__(self, context):
        return self.scale * len(context.words)


def score_plugin_metric(metric, model=InitialLetter):
    table = ls.score(ls.model(model).fit(UTTERANCES), ["the dog", "a dax"], metrics=[metric])
    return table[~table["metric"].isin(METRICS)].to_numpy().tolist()


def run_probe(probe, model):
    (resolved,) = resolve_probes(ls.scenario(probes=[probe]))
    return resolved.compute_scores(ls.EvaluationContext(model, Scorer(UTTERANCES)))


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (count_tokens, [["count_tokens", "", 4]]),
        (partial(count_tokens, scale=2), [["count_tokens", "", 8]]),
        (TokenCount, [["token_count", "", 4]]),
        (TokenCount(3), [["token_count", "", 12]]),
        (ls.MetricSpec("by_tag", lambda _: {"noun": 1, "verb": np.nan}), [["by_tag", "noun", 1]]),
        (ls.MetricSpec("undefined", lambda _: None), []),
    ],
)
def test_each_form_of_metric_is_scored(metric, expected):
    assert score_plugin_metric(metric) == expected


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ([lambda context: 1], "lambda has no name"),
        ([ls.MetricSpec("coverage", count_tokens)], "'coverage' is already in use"),
        ([count_tokens, count_tokens], "already in use"),
        ([ls.MetricSpec("two", lambda labels, gold: 1)], "one EvaluationContext"),
        ([ls.MetricSpec("empty")], "one EvaluationContext"),
        ([3], "Expected a function"),
        (["v_mesure"], "Did you mean 'v_measure'"),
        (["nonce_preference"], "reported by a probe"),
    ],
)
def test_invalid_metric_is_rejected_before_a_run(metrics, message):
    with pytest.raises(ls.LearnersimError, match=message):
        resolve_metrics(ls.scenario(metrics=metrics))


@pytest.mark.parametrize(("result", "message"), [(1.5, "outside range"), ("1", "finite"), ([1], "finite")])
def test_invalid_metric_result_is_rejected(result, message):
    with pytest.raises(ls.LearnersimError, match=f"ratio returned.*{message}"):
        score_plugin_metric(ls.MetricSpec("ratio", lambda _: result, range=(0, 1)))


@pytest.mark.parametrize("field", [{"range": (1, 0)}, {"range": 1}, {"better": "up"}, {"color": "red"}])
def test_invalid_spec_field_is_rejected(field):
    with pytest.raises(ls.LearnersimError, match=f"ratio: {next(iter(field))}="):
        ls.MetricSpec("ratio", **field)


def test_metric_identity_depends_on_state_and_survives_pickling():
    def build_identity(metric):
        (spec,) = resolve_metrics(ls.scenario(metrics=[metric]))
        assert pickle.loads(pickle.dumps(spec)).build_identity() == spec.build_identity()
        return spec.build_identity()

    def create_closure(value):
        return ls.MetricSpec("constant", lambda _: value)

    for create_metric in (
        TokenCount,
        create_closure,
        lambda scale: TokenCount(scale).__call__,
        lambda scale: partial(count_tokens, scale=scale),
    ):
        assert build_identity(create_metric(1)) == build_identity(create_metric(1))
        assert build_identity(create_metric(1)) != build_identity(create_metric(2))


def test_plugin_cannot_change_the_model_or_the_labels():
    def train_and_overwrite(context):
        context.model.hear("dax")
        context.labels[:] = context.gold[:] = 7
        return context.model.categorize("dax")[0]

    model = ls.model(InitialLetter).fit(UTTERANCES)
    context = ls.EvaluationContext(model, Scorer(["the dax"]))
    (probe,) = resolve_probes(ls.scenario(probes=[train_and_overwrite]))
    assert probe.compute_scores(context) == [("train_and_overwrite", "", "d")]
    assert (context.labels.tolist(), context.gold.tolist()) == ([0, -1], [-1, -1])
    assert model.categorize("dax") == [None]


def test_capabilities_select_the_metrics_and_probes():
    bits = ls.MetricSpec("bits", lambda c: c.model.compute_surprisal("a b", 8).sum(), requires="predict")
    assert score_plugin_metric(bits) == []
    predictor = ls.model(UniformPredictor).fit(UTTERANCES)
    scores = ls.score(predictor, UTTERANCES * 5, metrics=[bits]).set_index("metric")["value"]
    assert scores.to_dict() == pytest.approx({"bits": 9, "word_perplexity": 50_000})
    assert run_probe("perplexity", predictor) == []
    assert "failed" not in {result.status for result in ls.check(UniformPredictor)}


def test_probe_settings_come_from_its_signature():
    model = ls.model(InitialLetter)
    assert run_probe({"name": count_tokens, "scale": "2"}, model) == [("count_tokens", "", 22)]
    with pytest.raises(ls.LearnersimError, match="Did you mean 'scale'"):
        run_probe({"name": count_tokens, "scal": 2}, model)
    with pytest.raises(ls.LearnersimError, match="built-in probe"):
        run_probe(ls.ProbeSpec("nonce", count_tokens), model)


@pytest.mark.parametrize(
    ("result", "message"),
    [([("a", "", 1), ("a", "", 2)], "twice"), ([("a", 1)], "expected .metric"), ({"a": 2}, "outside range")],
)
def test_invalid_probe_result_is_rejected(result, message):
    probe = ls.ProbeSpec("probe", lambda _: result, [ls.MetricSpec("a", range=(0, 1))])
    with pytest.raises(ls.LearnersimError, match=message):
        run_probe(probe, ls.model(InitialLetter))


def test_manifest_metadata_reconstructs_each_spec():
    for name, metadata in describe_metrics(resolve_metrics(ls.scenario(metrics=[TokenCount])), []).items():
        assert ls.MetricSpec(name, **metadata).build_metadata() == metadata
    assert (
        describe_metrics(resolve_metrics(ls.scenario(metrics=TokenCount)), [])["token_count"]["label"]
        == "Tokens"
    )


class DualModel(InitialLetter):
    def __init__(self, budget):
        super().__init__()
        self.budget = budget

    def fit(self, utterances):
        self.words.update(utterances[0])


def test_class_with_hear_and_fit_takes_the_kind_of_its_list():
    for key, kind, budget, expected in [("learners", "online", 50, "g"), ("compare", "batch", None, None)]:
        config = resolve_models(ls.scenario(**{"learners": [], key: [DualModel]}, budget=50))[0]
        model = config.build_model().fit(UTTERANCES)
        assert (config.spec.kind, model.inner.budget, model.categorize("go")) == (kind, budget, [expected])


def test_function_is_a_batch_model():
    def group_by_length(utterances, limit=3):
        return {word: min(len(word), limit) for utterance in utterances for word in utterance}

    model = ls.model(group_by_length, limit="2")
    with pytest.raises(ls.LearnersimError, match="not been fitted"):
        model.categorize("a")
    assert model.fit(UTTERANCES).categorize("a dog barks") == [1, 2, None]
    assert model.fit(["barks"]).categorize("a dog barks") == [None, None, 2]


@given(st.lists(st.sampled_from(["", *PALETTE[:2], PALETTE[0].lower()]), max_size=40))
def test_assigned_colors_are_distinct(preferences):
    colors = assign_colors({str(index): color for index, color in enumerate(preferences)})
    assert len({color.upper() for color in colors.values()}) == len(preferences)
    if preferences and preferences[0]:
        assert colors["0"] == preferences[0].upper()


def test_built_in_models_declare_distinct_colors_and_known_metrics():
    specs = list_model_specs().values()
    colors = [spec.color.upper() for spec in specs if spec.color]
    assert len({*colors, *PALETTE}) == len(colors) + len(PALETTE)
    assert {name for spec in specs for name in spec.primary_metrics} <= METRICS.keys()
