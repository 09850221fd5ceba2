"""The built-in metrics. To add one, list its spec here.

- **Tags.** The scheme is `twelve` unless you name another. A model whose categories are exactly those of
  `seven` is scored on `seven`, and tags that no built-in map knows are scored as they are (`raw`). The
  scheme is always recorded. A token that the scheme leaves out is heard but not scored.
- **Uncategorised tokens** count as wrong. For V-measure and VI they form one more class. Only the pairwise
  scores leave them out, so read those beside `coverage`.
- **An undefined value has no row**: precision for a category that is never used, for example. A corpus
  without tags gets `coverage`, `categories_used` and `perplexity`.

Let n(c,t) count the scored tokens with category c and gold tag t, and N all scored tokens. Higher is
better, except for `vi` and `perplexity`.

- `coverage`: The share of all tokens, scored or not, that get a category.
- `categories_used`: The number of different categories among them.
- `many_to_one`: Σ_c max_t n(c,t) / N. The map is fitted on the tokens that it scores. It rises with the
  number of categories and in small samples, so compare at equal sizes, and with `chance`.
- `one_to_one`: The same, with one category per tag. The map is greedy, as in published figures: take the
  largest cell, strike out its row and column, and repeat.
- `v_measure`: 2 I(C;T) / (H(C) + H(T)), which is the harmonic mean of homogeneity and completeness
  (Rosenberg & Hirschberg 2007). It needs two gold tags or more.
- `vi`: H(T|C) + H(C|T), in bits (Meilă 2003). A single class scores deceptively well.
- `token_accuracy`: Of the pairs of tokens that share a category, the share that also share a tag (Mintz
  2003). Use `tags="mintz"` for his ten labels.
- `token_completeness`: Of the pairs of categorised tokens that share a tag, the share that also share a
  category.
- `type_accuracy`, `type_completeness`: The same, with a word counted once in each of its categories, under
  its commonest tag there.
- `accuracy`: The share of scored tokens whose category has the name of their tag. Only for a model with
  named categories, such as a seeded one.
- `precision`, `recall`, `f1`: For each such name: the right tokens over those given the name, over those
  with the tag, and the harmonic mean of the two.
- `mapped_precision`, `mapped_recall`, `mapped_f1`: The same for each gold tag and any model, with each
  category standing for its commonest tag.
- `traces`, `forgotten`: The items in an online learner's memory, and those lost so far.
- `seed_set_size`: The words in the seed set of `bootstrap` or `semantic`: those given, and those that have
  joined.
- `seed_set_precision`: Of the seed set's words that are scored in the held-out sample, the share whose
  category is their commonest tag there.
- `bytes`: The size of an online learner's stored state. For a plugin it counts arrays, strings and numbers,
  without Python's overhead.

No score depends on how a model numbers its categories. In a breakdown, the many-to-one map is fitted on all
tokens, not inside each group. By word type, each word counts once, with its commonest category and its
commonest tag.
"""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.specs import MetricSpec, Score
from learnersim.evaluate.prediction_specs import PREDICTION_METRICS
from learnersim.evaluate.probe_specs import PROBES
from learnersim.evaluate.results import convert_metric_result, is_applicable
from learnersim.plugins.loader import is_plugin
from learnersim.plugins.measures import create_metric_spec

# Metric names are validated before pandas loads.
lazy from learnersim.evaluate.metrics import compute_label_scores
lazy from learnersim.evaluate.seed_set import compute_seed_set_precision

if TYPE_CHECKING:
    from learnersim.evaluate.context import EvaluationContext


def _compute_agreement(context: EvaluationContext) -> list[Score]:
    return compute_label_scores(
        context.labels, context.test.token_indices, context.gold, context.tag_names, context.named_categories
    )


def _compute_perplexity(context: EvaluationContext) -> list[Score]:
    return context.scorer.compute_perplexity(context.model)


def _compute_seed_set_precision(context: EvaluationContext) -> float | None:
    if not hasattr(context.model, "get_seed_set"):
        return None
    return compute_seed_set_precision(
        context.model.get_seed_set(), context.test, context.gold, context.tag_names
    )


_create_agreement_spec = partial(MetricSpec, compute=_compute_agreement, range=(0, 1), better="higher")
_create_pairwise_spec = partial(_create_agreement_spec, source="Mintz (2003)")

_SPECS = [
    _create_agreement_spec("many_to_one", label="Many-to-one accuracy"),
    _create_agreement_spec("one_to_one", label="One-to-one accuracy"),
    _create_agreement_spec("v_measure", label="V-measure", source="Rosenberg & Hirschberg (2007)"),
    _create_agreement_spec(
        "vi", label="Variation of information (bits)", range=(0, None), better="lower", source="Meilă (2003)"
    ),
    _create_pairwise_spec("token_accuracy", label="Pairwise accuracy, tokens"),
    _create_pairwise_spec("token_completeness", label="Pairwise completeness, tokens"),
    _create_pairwise_spec("type_accuracy", label="Pairwise accuracy, types"),
    _create_pairwise_spec("type_completeness", label="Pairwise completeness, types"),
    _create_agreement_spec("accuracy"),
    _create_agreement_spec("precision"),
    _create_agreement_spec("recall"),
    _create_agreement_spec("f1"),
    _create_agreement_spec("mapped_precision", label="Precision, many-to-one"),
    _create_agreement_spec("mapped_recall", label="Recall, many-to-one"),
    _create_agreement_spec("mapped_f1", label="F1, many-to-one"),
    _create_agreement_spec("coverage"),
    _create_agreement_spec("categories_used", range=(0, None), better=None),
    MetricSpec(
        "perplexity", _compute_perplexity, range=(1, None), better="lower", source="Bar-Sever & Pearl (2016)"
    ),
    MetricSpec("seed_set_precision", _compute_seed_set_precision, range=(0, 1), better="higher"),
    *PREDICTION_METRICS,
    # An online learner reports these itself.
    MetricSpec("seed_set_size", label="Words in the seed set", range=(0, None)),
    MetricSpec("traces", label="Traces in memory", range=(0, None)),
    MetricSpec("forgotten", label="Traces forgotten", range=(0, None)),
    MetricSpec("bytes", label="Bytes in memory", range=(0, None)),
    MetricSpec("capacity", range=(0, None)),
    *(metric for probe in PROBES.values() for metric in probe.metrics),
]
METRICS = {spec.name: spec for spec in _SPECS}


def get_metric_spec(name: str) -> MetricSpec:
    """Return the spec of a built-in metric. Any other name, such as a diagnostic's, gets a default spec."""
    return METRICS.get(name) or MetricSpec(name)


def resolve_metric_specs(metrics: Iterable[Any]) -> list[MetricSpec]:
    """Return the specs of the plugins in `metrics`. Built-in metrics are always computed."""
    specs: dict[str, MetricSpec] = {}
    for metric in metrics:
        if is_plugin(metric):
            spec = create_metric_spec(metric)
            if spec.name in METRICS or spec.name in specs:
                raise LearnersimError(
                    f"metrics: the name {spec.name!r} is already in use. Rename the plugin."
                )
            specs[spec.name] = spec
        elif metric not in METRICS:
            raise create_unknown_name_error("metric", metric, METRICS)
        elif not METRICS[metric].compute:
            raise LearnersimError(
                f"metrics: {metric!r} is reported by a probe or a learner; do not list it here."
            )
    return list(specs.values())


def compute_metrics(context: EvaluationContext, plugin_specs: Iterable[MetricSpec] = ()) -> list[Score]:
    """Return the defined values of the built-in metrics, then of `plugin_specs`, that apply to the model."""
    # Built-in metrics that share a function are computed by one call.
    built_in_specs = {spec.compute: spec for spec in METRICS.values()}.values()
    return [
        score
        for spec in (*built_in_specs, *plugin_specs)
        if spec.compute and is_applicable(spec, context)
        for score in convert_metric_result(
            spec, spec.compute(context.create_isolated_copy() if spec.is_plugin else context)
        )
    ]
