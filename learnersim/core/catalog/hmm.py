"""Hidden Markov models that learn from speech alone."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from learnersim.core.catalog.pairs import HmmStructureParams
from learnersim.core.params import (
    Categories,
    Iterations,
    LearnerParams,
    NoneFromText,
    Params,
)
from learnersim.core.registry import register_model

Order = Annotated[int, Field(ge=2, le=3, description="2 for bigrams of categories, 3 for trigrams.")]
Decoding = Annotated[
    Literal["posterior", "viterbi"],
    Field(description="Each word's most likely category, or each utterance's most likely sequence."),
]
TransitionPrior = Annotated[float, Field(ge=1e-9, le=1e6, description="The count added to each transition.")]
EmissionPrior = Annotated[
    float, Field(ge=1e-9, le=1e6, description="The count added to each word in each category.")
]
MAX_TRIGRAM_CATEGORIES = 100
_FULL_TABLE_PARAMS = {"start", "order", "decoding", "transition_prior", "emission_prior"}


class BayesianParams(Params):
    """The settings of a hidden Markov model with Dirichlet priors."""

    inference: str
    order: Order = 2
    decoding: Decoding = "posterior"
    transition_prior: TransitionPrior = 0.1
    emission_prior: EmissionPrior = 0.01
    annealing: bool = Field(False, description="Cool gibbs from temperature 2 to 0.08.")
    infer_priors: Literal["none", "shared", "per-category"] = Field(
        "none", description="Let a sampler learn the priors, with one emission prior or one per category."
    )

    @model_validator(mode="after")
    def _check_sampler(self) -> Self:
        if self.annealing and self.inference != "gibbs":
            raise ValueError("annealing needs inference=gibbs")
        if self.infer_priors != "none" and "gibbs" not in self.inference:
            raise ValueError("infer_priors needs a Gibbs sampler, such as inference=gibbs")
        return self


@register_model(
    "batch-hmm",
    "batch",
    "batch.hmm.twin:create_batch_hmm",
    source="Johnson (2007); Gao & Johnson (2008); Goldwater & Griffiths (2007); "
    "Frank, Goldwater & Keller (2013)",
    capabilities=frozenset({"categorize", "predict", "order"}),  # with the default inference only
)
class BatchHmmParams(BayesianParams, HmmStructureParams):
    """A hidden Markov model, fitted as `hmm` is, or by EM, variational Bayes or Gibbs sampling.

    The default, inference=exchange, is the twin of `hmm`: the same model and updates, with every pair and
    several passes, from the most likely of several random starts. It is this project's own. Only it uses
    states, ambiguity and prediction.

    The other inference methods fit a full emission table, with one state per category. If start, order,
    decoding or a prior is set and inference is not, inference is vb. The papers start at random, so for
    their models set start=random, and:

    - Johnson; Gao & Johnson: sentence_types=none, with any inference. `gibbs` redraws one word's category
      at a time, with the tables integrated out; `blocked-gibbs` draws the tables, then whole utterances.
    - Goldwater & Griffiths: sentence_types=none, inference=gibbs, order=3, annealing=true, and
      infer_priors=shared (their BHMM1) or per-category (BHMM2). They ran 20,000 iterations.
    - Frank et al.: inference=gibbs, order=3.

    Departures: a sampler's labels are decoded with the tables that its last sample implies, so that new
    speech is labelled in the same way. Priors are learned by Metropolis-Hastings, where Frank et al. slice
    sample. Sentence types come from the terminator, the length and wh-words. An unseen word is categorised
    by its context and by how many rare words each category has. EM uses the priors only to smooth exchange
    classes.

    With sentence_types=both each type is a model of its own, so its categories are renumbered to match
    those of the most frequent type by their words. With emissions, only the shared transitions tie them
    together. In either case a category need not mean the same in every type: Frank et al. score each type
    apart. Trigrams allow up to 100 categories and, except under gibbs, cost about `categories` times as
    much.
    """

    inference: Literal["exchange", "em", "vb", "gibbs", "blocked-gibbs"] = Field(
        "exchange", description="How the model is fitted."
    )
    start: Literal["exchange", "random"] = Field("exchange", description="Where inference starts.")
    iterations: Annotated[Iterations | None, NoneFromText] = Field(
        None, description="Passes over the corpus; none means 4 for the twin, else 10 or, from random, 1,000."
    )

    @model_validator(mode="before")
    @classmethod
    def _select_inference(cls, values: Any) -> Any:
        return {"inference": "vb", **values} if _FULL_TABLE_PARAMS & values.keys() else values

    @model_validator(mode="after")
    def _check_inference(self) -> Self:
        fields = type(self).model_fields
        unused = [name for name in sorted(_FULL_TABLE_PARAMS) if getattr(self, name) != fields[name].default]
        if self.inference == "exchange" and unused:
            raise ValueError(f"{unused[0]} has no effect with inference=exchange")
        if self.order == 3 and self.categories > MAX_TRIGRAM_CATEGORIES:
            raise ValueError(f"order=3 allows at most {MAX_TRIGRAM_CATEGORIES} categories")
        return self


@register_model(
    "stepwise-hmm",
    "online",
    "learners.stepwise_hmm:StepwiseHmm",
    source="Frank, Goldwater & Keller (2013); Liang & Klein (2009)",
    twin="batch-hmm",
    color="#56B4E9",
)
class StepwiseHmmParams(LearnerParams):
    """The sentence-type HMM trained by plain stepwise EM: the contrast to `hmm`.

    After utterance k, the running counts move toward that utterance's expected counts by the step (k + 2)
    ** -step_power. A trace is one count: of a word in a category, or of a transition. Earlier utterances
    are never re-estimated. Its twin (inference=vb) starts from exchange classes, so the gap between
    the two includes the effect of that initialisation.

    Departures: bigrams, where Frank et al. use trigrams. A step is one utterance, not a batch of them.
    Counts below `resolution` are pooled, so that few cells are touched. Smoothing assumes 1,000 words. A
    seeded jitter of the emission prior stands in for a random start, which would fill the memory.
    """

    categories: Categories = 45
    sentence_types: Literal["none", "transitions"] = Field(
        "transitions", description="The tables that are kept per sentence type."
    )
    step_power: float = Field(
        0.7, ge=0.5, le=1, description="How fast steps shrink; 1 weights all utterances equally."
    )
    transition_prior: TransitionPrior = 0.1
    emission_prior: EmissionPrior = 0.01
    jitter: float = Field(
        0.9, gt=0, lt=1, description="How far the emission prior varies, as a fraction of it."
    )
    resolution: float = Field(0.1, ge=0, le=1, description="The smallest count that is stored; 0 is exact.")
