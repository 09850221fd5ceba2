"""The learners that are built on the memory of word pairs, and their twins."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from learnersim.core.params import (
    Categories,
    Iterations,
    LearnerParams,
    NoneFromText,
    Params,
    Restarts,
    SentenceTypeUse,
)
from learnersim.core.registry import register_model

EXCHANGE = "Kneser & Ney (1993); Clark (2003)"
MAX_GROUPED_STATES = 224


class ExchangeObjectiveParams(Params):
    count_exponent: float = Field(
        0.67, ge=0, le=1, description="A pair weighs its count to this power; 1 is the plain count."
    )
    size_prior: float = Field(
        2.5, ge=0, le=100, description="How strongly a class with many words attracts more; 0 is off."
    )
    endings: float = Field(1.0, ge=0, le=100, description="What a word's last two letters weigh; 0 is off.")


class ExchangeSearchParams(ExchangeObjectiveParams):
    iterations: Iterations = 30
    restarts: Restarts = 4


UpdateGrowth = Annotated[
    float, Field(ge=0, le=100, description="A word is reassigned when its count has grown by this share.")
]


class PairLearnerParams(LearnerParams, ExchangeObjectiveParams):
    refile_growth: UpdateGrowth = 0.25

    @property
    def class_count(self) -> int:
        """A seeded learner's classes are not its categories, so it calls them `classes`."""
        values = dict(self)
        return int(values.get("classes") or values["categories"])


Prediction = Annotated[
    Literal["both", "pairs", "categories"],
    Field(description="What predicts the next word: stored word pairs, categories, or their mixture."),
]


@register_model(
    "exchange",
    "online",
    "learners.exchange:OnlineExchange",
    is_original=True,
    source=EXCHANGE,
    twin="batch-exchange",
    color="#D55E00",
    capabilities=frozenset({"categorize", "predict", "order"}),
)
class ExchangeParams(PairLearnerParams):
    """One class per word, reassigned as the stored word pairs change.

    Its traces are words and adjacent pairs; the utterance boundary counts as a neighbour. A word gets a
    class when it is first heard and whenever its count has grown enough: the class that most raises the
    likelihood of a class-bigram model of the stored pairs (the exchange move), plus a prior from class size
    and word ending. Size weighs less until 600 words are known. A word that is not in memory is labelled
    from its ending and its neighbours. Sleep reassigns every word.
    """

    categories: Categories = 45
    prediction: Prediction = "both"


class HmmStructureParams(ExchangeObjectiveParams):
    categories: Categories = 45
    states: Annotated[Categories | None, NoneFromText] = Field(
        None, description="Hidden states; none means 1.5 per category, with at most 24 more than categories."
    )
    sentence_types: SentenceTypeUse = "transitions"
    ambiguity: float = Field(
        0.7, ge=0, le=1, description="The scale of a word's share in its second state; 0 allows it none."
    )
    prediction: Prediction = "both"

    @property
    def state_count(self) -> int:
        # Grouping costs the cube of the states, and many categories gain nothing from it.
        extra = min(-(-self.categories // 2), 24) if self.categories <= MAX_GROUPED_STATES - 24 else 0
        return self.states or self.categories + extra

    @model_validator(mode="after")
    def _check_states(self) -> Self:
        if not self.categories <= self.state_count <= max(self.categories, MAX_GROUPED_STATES):
            raise ValueError(f"states must be from categories ({self.categories}) to {MAX_GROUPED_STATES}")
        return self


@register_model(
    "hmm",
    "online",
    "learners.hmm:OnlineHmm",
    is_original=True,
    source="Frank, Goldwater & Keller (2013)",
    twin="batch-hmm",
    color="#0072B2",
    capabilities=frozenset({"categorize", "predict", "order"}),
)
class OnlineHmmParams(HmmStructureParams, PairLearnerParams):
    """A sentence-type hidden Markov model, learned from stored word pairs.

    Its traces are words and adjacent pairs, with each pair's count in each sentence type and, for
    prediction, the last eight distinct states that preceded it. A word's state is
    reassigned by the exchange move, as in `exchange`, on a likelihood that is half pooled and half specific
    to the sentence type. With sentence_types=transitions a state predicts the type and the next state
    jointly; with emissions each token emits the type.

    A frequent word gets a second state if its pairs fit a mixture, and if the two neighbours of its tokens
    agree about which state it is in. Its pairs are then counted under the state that they fit. As speech
    accumulates, states with similar contexts are grouped into the categories. Tokens are labelled by
    forward-backward, so an ambiguous or new word takes its category from its context. Frank et al.'s own
    model is `batch-hmm` with inference=gibbs, and online `stepwise-hmm`.
    """

    refile_growth: UpdateGrowth = 0.35

    @property
    def class_count(self) -> int:
        return self.state_count


@register_model(
    "batch-exchange", "batch", "batch.classes.exchange:BatchExchange", is_original=True, source=EXCHANGE
)
class BatchExchangeParams(ExchangeSearchParams):
    """The twin of `exchange`: all pairs, and passes over the words until none moves.

    Each start puts a random half of the most frequent words in a class each. The starts are compared after
    three passes, and the most likely is run to convergence. With count_exponent=1, size_prior=0 and
    endings=0 it is Kneser & Ney's exchange algorithm.
    """

    categories: Categories = 45
