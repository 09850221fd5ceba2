"""The learners that propagate the categories of seed words, and their twins."""

from typing import Annotated

from pydantic import Field

from learnersim.core.catalog.pairs import ExchangeObjectiveParams, ExchangeSearchParams, PairLearnerParams
from learnersim.core.params import (
    DEFAULT_SEED_WORDS,
    SEMANTIC_SEED_WORDS,
    Categories,
    SeedWords,
    list_seed_categories,
)
from learnersim.core.registry import register_model

BOOTSTRAP = "Hewitt, Kodner, Marcus & Yang, Bootstrapping for Syntactic Categories"
SEMANTIC = "Gutman, Dautriche, Crabbé & Christophe (2015); Brusini, Seminck, Amsili & Christophe (2021)"

Neighbours = Annotated[
    int, Field(ge=1, le=100, description="The number of nearest graph words that a word is linked to.")
]
GraphWords = Annotated[
    int, Field(ge=1, le=10_000, description="The number of frequent words in the graph, beside seed words.")
]
Reach = Annotated[float, Field(ge=0, lt=1, description="The fraction of activation that crosses each link.")]
LeftWeight = Annotated[
    float, Field(ge=0, le=100, description="The weight of the left context in a similarity; the right has 1.")
]
Balance = Annotated[
    float,
    Field(
        ge=0,
        le=2,
        description="0 weights all given seed words equally, 1 all categories; more favours those with few.",
    ),
]
FunctionWords = Annotated[
    int, Field(ge=0, le=10_000, description="The number of most frequent words taken to be function words.")
]
Context = Annotated[
    float, Field(ge=0, le=100, description="The weight of a token's own neighbours in its label; 0 is off.")
]
Normalization = Annotated[
    float, Field(ge=0, le=1, description="1 scales each category's total activation to its source; 0 is off.")
]
LearnedWeight = Annotated[
    float,
    Field(ge=0, le=100, description="The activation from learned seed words, relative to the given ones."),
]
FrequencyWeight = Annotated[
    float,
    Field(
        ge=0,
        le=100,
        description="A category's probability halves for a word 1 / this times as frequent as its seed set's "
        "mean; 0 is off.",
    ),
]


class LabelPropagationParams(ExchangeObjectiveParams):
    seed_words: SeedWords = DEFAULT_SEED_WORDS  # type: ignore[assignment]
    classes: Categories = Field(45, description="The unnamed classes by which contexts are described.")
    neighbours: Neighbours = 8
    graph_words: GraphWords = 400
    reach: Reach = 0.85
    left_weight: LeftWeight = 1.4
    balance: Balance = 0.3
    function_words: FunctionWords = 0
    context: Context = 0.45
    confidence: float = Field(
        0.75, ge=0, le=1, description="The belief above which a word joins the seed set; at 1 none joins."
    )
    recency: float = Field(
        5.0, ge=1, le=1000, description="1 weights all updates of a belief equally; more favours recent ones."
    )
    normalization: Normalization = 0.0
    learned_weight: LearnedWeight = 0.0
    function_weight: float = Field(
        1.75, gt=0, le=100, description="The activation from `function_words`; a named category has about 1."
    )
    frequency_weight: FrequencyWeight = 0.0

    @property
    def names(self) -> list[str]:
        return list(list_seed_categories(self.seed_words))


class SemanticPropagationParams(LabelPropagationParams):
    seed_words: SeedWords = SEMANTIC_SEED_WORDS  # type: ignore[assignment]
    neighbours: Neighbours = 11
    graph_words: GraphWords = 1200
    reach: Reach = 0.9
    left_weight: LeftWeight = 0.95
    balance: Balance = 1.28
    function_words: FunctionWords = 8
    normalization: Normalization = 1.0
    learned_weight: LearnedWeight = 0.5
    frequency_weight: FrequencyWeight = 0.14


_ONLINE_ENTRY_POINT = "learners.label_propagation:OnlineLabelPropagation"
_BATCH_ENTRY_POINT = "batch.seeded.label_propagation:BatchLabelPropagation"


@register_model(
    "bootstrap",
    "online",
    _ONLINE_ENTRY_POINT,
    is_original=True,
    source=BOOTSTRAP,
    twin="batch-bootstrap",
    color="#009E73",
    supervision="seed words",
)
class BootstrapParams(LabelPropagationParams, PairLearnerParams):
    """Named categories for all words, spread from seed words (by default 86, in seven categories).

    It stores word pairs and classes as `exchange` does, and each word also has a belief over the categories,
    updated each time the word is heard, and after 64 updates every eighth time. A word that has been heard
    five times and whose belief exceeds `confidence` joins the seed set, and leaves it if another category
    becomes twice as probable. The seed set teaches the categories of classes, endings and contexts; a context
    is the neighbouring word, backed off to its category once it is a seed word too. Rare words learn from
    those. Frequent words are linked to the words with the most similar neighbouring classes, and learn from
    the activation that seed words send over the links; each update advances that propagation by two words.
    A token's label combines its word's belief with its own contexts, but a given seed word always keeps its
    category. Sleep updates every word.
    `get_seed_set()` returns the seed set. Hewitt et al.'s own learner is `identity-frames`.
    """


@register_model(
    "semantic",
    "online",
    _ONLINE_ENTRY_POINT,
    is_original=True,
    source=SEMANTIC,
    twin="batch-semantic",
    color="#CC79A7",
    primary_metrics=("precision", "recall"),
    supervision="seed words",
)
class SemanticParams(SemanticPropagationParams, PairLearnerParams):
    """Nouns and verbs from a few known ones (by default six nouns and two verbs).

    It learns as `bootstrap` does, but the most frequent words are taken to be function words, and are the
    source of one more category, whose tokens stay uncategorised. A word far more frequent than a category's
    seed words is unlikely to belong to it. The published models are `seed-contexts` and `phrase-bayes`.
    """


@register_model(
    "batch-bootstrap",
    "batch",
    _BATCH_ENTRY_POINT,
    is_original=True,
    source=BOOTSTRAP,
    supervision="seed words",
)
class BatchBootstrapParams(LabelPropagationParams, ExchangeSearchParams):
    """The twin of `bootstrap`: five passes of its updates, over all pairs and `batch-exchange`'s classes."""


@register_model(
    "batch-semantic",
    "batch",
    _BATCH_ENTRY_POINT,
    is_original=True,
    source=SEMANTIC,
    supervision="seed words",
    primary_metrics=("precision", "recall"),
)
class BatchSemanticParams(SemanticPropagationParams, ExchangeSearchParams):
    """The twin of `semantic`: five passes of its updates, over all pairs and `batch-exchange`'s classes."""
