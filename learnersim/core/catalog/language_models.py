"""Models that predict or order words from memorised sequences, and have no categories."""

from pydantic import Field

from learnersim.core.params import LearnerParams, Params
from learnersim.core.registry import register_model

KNESER_NEY = "Kneser & Ney (1995); Chen & Goodman (1999)"
MAX_ORDER = 6
NGRAM_CAPABILITIES = frozenset({"predict", "order"})
CBL_CAPABILITIES = frozenset({"order", "reproduce"})


@register_model("ngram", "batch", "batch.ngram:Ngram", source=KNESER_NEY, capabilities=NGRAM_CAPABILITIES)
class NgramParams(Params):
    """An interpolated Kneser-Ney language model, with no categories.

    It has one discount for all orders. An n-gram that starts an utterance keeps its plain count, as no word
    can precede it. The probability that the discount takes from single words goes to the unknown words.
    """

    order: int = Field(3, ge=1, le=MAX_ORDER, description="The length of the longest n-gram.")
    discount: float = Field(0.75, gt=0, lt=1, description="The amount subtracted from each count.")


@register_model(
    "online-ngram",
    "online",
    "learners.ngram:OnlineNgram",
    is_original=True,
    source=KNESER_NEY,
    twin="ngram",
    capabilities=NGRAM_CAPABILITIES,
    color="#555555",
)
class OnlineNgramParams(NgramParams, LearnerParams):
    """N-gram counts under the budget, with Kneser-Ney smoothing and no categories.

    Each n-gram of each length is one trace. Until memory is full it equals `ngram`. From then on, an n-gram
    is stored only if both of its shorter parts were in memory already, and eviction favours word pairs over
    longer n-grams. A token whose n-gram is not in memory counts towards the back-off to the next shorter one.
    """


@register_model(
    "cbl",
    "online",
    "learners.cbl:ChunkBasedLearner",
    source="McCauley & Christiansen (2019)",
    color="#8C510A",
    capabilities=CBL_CAPABILITIES,
)
class CblParams(LearnerParams):
    """The chunk-based learner: it stores multiword chunks and orders them, with no categories.

    A word joins the chunk before it if its backward transitional probability reaches the mean over the
    word pairs so far, or if the pair was joined twice before. To produce an utterance, it starts from the
    utterance boundary and repeatedly takes the chunk of a bag with the highest backward probability; ties
    are broken at random. `reproduce_utterance` is the published task, whose bag holds the longest stored
    chunks of the target utterance. It gives no probabilities of words.

    It departs from the paper in three ways. Memory is bounded: a trace is a word or chunk of any length,
    or an adjacent pair of them, and an evicted pair leaves the mean; budget=none is the published model.
    `order_words` sees only a bag of words, so it repeatedly takes the longest, then most frequent, chunk
    that the remaining words can form through stored pairs. In a run it hears only the input, whereas the
    published model also learns from the child's utterances.
    """
