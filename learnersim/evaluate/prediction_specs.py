"""The metrics and probes of prediction and word order.

Every run with a model that predicts words reports `word_perplexity` at each checkpoint. A scenario that
lists no probe also gets `ordering` (250 utterances) at the batch checkpoints, and `generation` for its
first child. The report shows them under "Prediction and word order", and
`ls.analysis.summarize_prediction(run)` returns that table.

Each score stands beside chance, the scrambled and untrained controls, and *rivals*: models without
categories that the run adds for reference. By default the rival is the unlimited trigram `ngram`. If the
scenario lists one of the probes below, `online-ngram` and `cbl` join it, with the budget of the first model
that can order words. The key `rivals` names others; `rivals = []` adds none. A rival has default parameters
and no controls. To change that, list it under `learners` or `compare`.

A listed probe runs at every checkpoint for an online learner, or at its `ages`.

- `ordering`. Settings: `max_length` (5), `utterances` (1,000), `speech` (`child` or `input`), `procedure`
  (`words` or `chunks`). Metrics: `ordering_accuracy`, `_chance`, `_corrected`, `_count`, `_age`.
- `minimal-pairs`. Settings: `path`, `first`. Metrics: `minimal_pairs_accuracy`, `_chance`, `_coverage`,
  `_count`.
- `moved-word`. Metrics: `moved_word_accuracy`, `_chance`, `_count`.
- `productivity`. Metrics: `productivity_overlap`, `_bias`, `_child_overlap`, `_child_bias`, `_accuracy`,
  `_chance`, `_count`.
- `generation`. Settings: `utterances` (2). Metrics: `generated_utterance`, in the column `text`.

**The child's own speech**

A run reads the child's utterances from the same files as the input. That includes a corpus that `ls.read`
returned, as long as its files are unchanged; a saved run then holds them in `child-speech.csv`. The
synthetic corpus and plain text have none. There `ordering` uses held-out input, under the names
`input_ordering_*`, and `productivity` is skipped. If the scenario lists either probe, the run says so in a
note.

**Word perplexity**

`word_perplexity` is per word and utterance end, on up to 10,000 words of held-out input. All models of a
child have one `vocabulary_size`: the word types of that child's input, plus the end marker. An untrained
learner's perplexity equals it. `child_word_perplexity` is on 3,000 words of the child's speech from all
ages, and its vocabulary includes the child's words. It is absent if the models hear the child, as with
`speakers = "all"`. The two vocabularies differ, so compare models and not the two metrics. `ls.score` does
not know the input's vocabulary, and takes `vocabulary_size` (50,000). The metric `perplexity` is another
measure: it scores a model's categories.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field

from learnersim.core.params import Params
from learnersim.core.prediction import MAX_BAG_WORDS
from learnersim.core.specs import MetricSpec, ProbeSpec, Score

# Settings are validated before numba and pandas load.
lazy from learnersim.evaluate.probes import minimal_pairs, moved_word, ordering, productivity
lazy from learnersim.evaluate.surprisal import compute_word_perplexity

if TYPE_CHECKING:
    from learnersim.evaluate.context import EvaluationContext

PROGRESSIVE_LABEL_METRICS = {
    "many_to_one": "many-to-one accuracy",
    "v_measure": "V-measure",
    "accuracy": "accuracy",
    "coverage": "coverage",
}


class ProbeParams(BaseModel):
    model_config = Params.model_config


class OrderingParams(ProbeParams):
    """Rebuilding the child's next utterances from bags of their words."""

    speech: Literal["child", "input"] = Field(
        "child", description="Whose utterances to rebuild: the child's, or the held-out input."
    )
    procedure: Literal["words", "chunks"] = Field(
        "words", description="What the bag holds; chunks are cut from the target, as in CBL's own procedure."
    )
    max_length: int = Field(5, ge=2, le=MAX_BAG_WORDS, description="The longest utterance, in words.")
    utterances: int = Field(1_000, ge=1, description="The most utterances to rebuild at one age.")


class MinimalPairsParams(ProbeParams):
    """The preference for grammatical sentences over ungrammatical ones."""

    path: Path = Field(description="Zorro's or BabySLM's files, or tables: a file, a directory or a zip.")
    first: Literal["grammatical", "ungrammatical"] | None = Field(
        None, description="The order of a pair in a file that has no header and no released name."
    )


class GenerationParams(ProbeParams):
    """Utterances sampled from the model."""

    utterances: int = Field(2, ge=1, le=1_000, description="How many to sample at one age.")


def _compute_word_perplexities(context: EvaluationContext) -> list[Score]:
    if not context.has_samples:
        return []
    model, samples = context.model, context.samples
    stored_words = model.list_stored_words()  # a plugin or a process may add words that are not in the input
    tests = {
        "word_perplexity": (samples.held_out_sample, samples.vocabulary),
        "child_word_perplexity": (samples.child_sample, samples.child_vocabulary),
    }
    return [
        Score(name, "", compute_word_perplexity(model, utterances, len(vocabulary | stored_words) + 1))
        for name, (utterances, vocabulary) in tests.items()
        if len(utterances)
    ]


def _run_ordering_probe(context: EvaluationContext, **settings: Any) -> list[Score]:
    return ordering.run_ordering_probe(context, **settings)


def _run_minimal_pairs_probe(context: EvaluationContext, **settings: Any) -> list[Score]:
    return minimal_pairs.run_minimal_pairs_probe(context, **settings)


def _run_moved_word_probe(context: EvaluationContext) -> list[Score]:
    return moved_word.run_moved_word_probe(context)


def _run_productivity_probe(context: EvaluationContext) -> list[Score]:
    return productivity.run_productivity_probe(context)


def _run_generation_probe(context: EvaluationContext, utterances: int) -> list[Score]:
    samples = (context.model.generate_utterance(context.seed * utterances + i) for i in range(utterances))
    return [
        Score("generated_utterance", str(i), " ".join(words)) for i, words in enumerate(samples, 1) if words
    ]


def _list_ordering_metrics(prefix: str, label: str) -> list[MetricSpec]:
    source = "Chang, Lieven & Tomasello (2008)"
    return [
        MetricSpec(f"{prefix}_accuracy", None, label, (0, 1), "higher", source=source),
        MetricSpec(f"{prefix}_corrected", None, f"{label}, corrected for chance", (None, 1), "higher"),
        MetricSpec(f"{prefix}_chance", None, f"{label}, chance", (0, 1)),
        MetricSpec(f"{prefix}_count", None, f"{label}, utterances", (0, None)),
    ]


_create_perplexity_spec = partial(MetricSpec, range=(1, None), better="lower", requires="predict")
_create_probe_spec = partial(ProbeSpec, requires="predict", params=ProbeParams, at_every_checkpoint=True)

PREDICTION_METRICS = [
    _create_perplexity_spec("word_perplexity", _compute_word_perplexities),
    _create_perplexity_spec(
        "child_word_perplexity", _compute_word_perplexities, "Word perplexity, child’s speech"
    ),
    _create_perplexity_spec("progressive_word_perplexity"),
    *(
        MetricSpec(f"progressive_{name}", None, f"Progressive {label}", (0, 1), "higher")
        for name, label in PROGRESSIVE_LABEL_METRICS.items()
    ),
]

ORDERING = _create_probe_spec(
    "ordering",
    _run_ordering_probe,
    [
        *_list_ordering_metrics("ordering", "Child’s word order"),
        *_list_ordering_metrics("input_ordering", "Held-out word order"),
        MetricSpec("ordering_age", None, "Mean age of the rebuilt utterances (months)", (0, None)),
    ],
    label="Word order",
    source="Chang, Lieven & Tomasello (2008); McCauley & Christiansen (2019)",
    params=OrderingParams,
    requires="order",
)
CHUNK_ORDERING = replace(ORDERING, requires="reproduce")
MINIMAL_PAIRS = _create_probe_spec(
    "minimal-pairs",
    _run_minimal_pairs_probe,
    [
        MetricSpec("minimal_pairs_accuracy", None, "Minimal pairs", (0, 1), "higher"),
        MetricSpec("minimal_pairs_chance", None, "Minimal pairs, chance", (0, 1)),
        MetricSpec("minimal_pairs_coverage", None, "Minimal pairs, coverage", (0, 1)),
        MetricSpec("minimal_pairs_count", None, "Minimal pairs, pairs", (0, None)),
    ],
    label="Minimal pairs",
    params=MinimalPairsParams,
)
MOVED_WORD = _create_probe_spec(
    "moved-word",
    _run_moved_word_probe,
    [
        MetricSpec(
            "moved_word_accuracy", None, "Moved word", (0, 1), "higher", source="Chrupała & Alishahi (2010)"
        ),
        MetricSpec("moved_word_chance", None, "Moved word, chance", (0, 1)),
        MetricSpec("moved_word_count", None, "Moved word, pairs", (0, None)),
    ],
    label="Moved word",
    source="Chrupała & Alishahi (2010)",
)
PRODUCTIVITY = _create_probe_spec(
    "productivity",
    _run_productivity_probe,
    [
        MetricSpec("productivity_overlap", None, "Determiner overlap", (0, 1), source="Yang (2013)"),
        MetricSpec("productivity_bias", None, "Determiner bias", (0.5, 1)),
        MetricSpec("productivity_child_overlap", None, "The child’s determiner overlap", (0, 1)),
        MetricSpec("productivity_child_bias", None, "The child’s determiner bias", (0.5, 1)),
        MetricSpec("productivity_accuracy", None, "Agreement with the child’s determiner", (0, 1), "higher"),
        MetricSpec("productivity_chance", None, "Share of the child’s commoner determiner", (0.5, 1)),
        MetricSpec("productivity_count", None, "Determiner-noun phrases", (0, None)),
    ],
    label="Determiner productivity",
    source="Yang (2013); Vázquez Martínez & Yang",
    uses_child_corpus=True,
)
GENERATION = _create_probe_spec(
    "generation",
    _run_generation_probe,
    [MetricSpec("generated_utterance")],
    params=GenerationParams,
    at_every_checkpoint=False,
)
PREDICTION_PROBES = {
    spec.name: spec for spec in (ORDERING, MINIMAL_PAIRS, MOVED_WORD, PRODUCTIVITY, GENERATION)
}
