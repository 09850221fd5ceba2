"""Models that categorise a word by the words around it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from learnersim.core.params import (
    DEFAULT_SEED_WORDS,
    Categories,
    LearnerParams,
    NoneFromText,
    Params,
    SeedWords,
)
from learnersim.core.registry import register_model


class FrameOptions(Params):
    categories: Categories = 45
    context: Literal["frame", "front", "back"] = Field(
        "frame", description="The two words that make a frame: a _ b, a b _ (front) or _ a b (back)."
    )
    boundaries: bool = Field(False, description="Whether the edge of an utterance (#) can be a frame word.")
    recursive: bool = Field(
        False, description="Replace frame words by their categories and rank the frames a second time."
    )
    generalize: bool = Field(
        False, description="Outside the top frames, give a word its most frequent category inside them."
    )
    min_word_count: int = Field(
        4, ge=1, description="With generalize, the tokens that a word needs in that category."
    )
    merged_frames: Annotated[Annotated[int, Field(ge=2, le=2_000)] | None, NoneFromText] = Field(
        None, description="Merge this many top frames into the categories, by the words that they share."
    )

    @model_validator(mode="after")
    def _check_merged_frames(self) -> Self:
        if self.merged_frames is not None and self.merged_frames <= self.categories:
            raise ValueError(
                f"merged_frames ({self.merged_frames}) must exceed categories ({self.categories})"
            )
        return self


@register_model(
    "batch-frames",
    "batch",
    "batch.frames:BatchFrames",
    primary_metrics=("token_accuracy", "coverage"),
    source="Mintz (2003); Chemla et al. (2009)",
)
class BatchFramesParams(FrameOptions):
    """Frequent frames: the words between the same two words form a category.

    The categories are the most frequent frames, with ties broken by alphabet, and are named like "you _ it".
    A token in any other frame stays uncategorised, so coverage is low.

    Two options of this project's own raise coverage, and work best together: generalize=true and
    merged_frames=300. With generalize, a word keeps the category of its frames elsewhere. With
    merged_frames, that many frames are clustered by Ward's method on the Hellinger distances between their
    word distributions; this is not Mintz's rule for joining frames. A category is named after its top frame.
    A cluster that shared words do not connect is split, and the highest-ranked groups are kept.

    predict_proba gives 1 to the category of a token's frame, since the model has no graded membership. A
    generalised token gets its word's relative frequency in each category.

    Front, back and recursive contexts are those of Chemla et al., but chosen by rank and not by their
    frequency thresholds. In recursion, a word that lies in several categories takes its most frequent one.
    """


@register_model(
    "frames",
    "online",
    "learners.frames:Frames",
    color="#E69F00",
    primary_metrics=("token_accuracy", "coverage"),
    source="Wang & Mintz (2008)",
    twin="batch-frames",
)
class FramesParams(FrameOptions, LearnerParams):
    """Frequent frames in one pass, with activation, forgetting and eviction.

    Each frame is a trace, and so is each link from a frame to a word heard inside it. A frame's activation
    rises by 1 whenever it is heard, and the most active frames are the categories. A forgotten frame loses
    its words; links to an active frame last longer. With no budget, the result is that of batch-frames.

    By default only the budget limits memory, and activation does not decay. This departs from Wang and
    Mintz, whose memory is frame_memory=150: every activation falls by `decay` after each frame heard, with
    no floor. When memory is full, a new frame replaces the least active one if that is below 1, and is
    dropped otherwise. The budget still applies.

    Recursion, merging and generalisation are computed from the frames in memory, and use no more traces.
    """

    frame_memory: Annotated[Annotated[int, Field(ge=1, le=10_000)] | None, NoneFromText] = Field(
        None, description="The most frames kept, by Wang and Mintz's rule; they used 150."
    )
    decay: float = Field(
        0.0075, ge=0, le=1, description="The activation lost per frame heard, with frame_memory."
    )


@register_model(
    "identity-frames",
    "online",
    "learners.identity_frames:IdentityFrames",
    color="#332288",
    source="Hewitt, Kodner, Marcus & Yang",
    supervision="seed words",
)
class IdentityFramesParams(LearnerParams):
    """Seed words teach frames, and frames teach new words, from concrete to abstract.

    A token of a known word teaches up to four frames its category: "the N is" teaches the_is (lexical), D_is
    and the_V (mixed) and D_V (abstract). Any other token gives its word a vote from the most concrete frame
    that is trusted. A word with enough agreeing votes is promoted: it is known, as a seed word is, for as
    long as its votes agree. To label, a word takes its seed category, or else its leading vote; a word with
    no vote takes the category of its most concrete frame, a trusted one if there is any.

    The poster gives no thresholds, order of frames or rule for conflicts, so those are this project's. The
    edge of an utterance is a frame word, but two edges make no frame. A trace is one category's count in a
    frame, or its votes for a word. Seed words take no traces; in the lexicon their count is 0. Probabilities
    are the relative counts in the votes or the frame that gave the label.

    The trajectory logs promoted_words, the trusted frames of each kind (lexical_frames, mixed_frames,
    abstract_frames) and each kind's share of the last 500 or so votes (lexical_votes, and so on). On
    English child-directed speech the shift is slight: lexical frames are asked first, and cast most votes.
    """

    seed_words: SeedWords = DEFAULT_SEED_WORDS  # type: ignore[assignment]
    frame_count: int = Field(1, ge=1, description="How often a trusted frame has held its leading category.")
    frame_purity: float = Field(0.9, ge=0, le=1, description="That category's least share of the frame.")
    votes: int = Field(10, ge=1, description="The votes for one category that promote a word.")
    agreement: float = Field(0.85, ge=0, le=1, description="Their least share of the word's votes.")


@register_model(
    "seed-contexts",
    "online",
    "learners.seed_contexts:SeedContexts",
    color="#882255",
    source="Brusini et al. (2021)",
    supervision="seed words",
)
class SeedContextsParams(LearnerParams):
    """A two-word context predicts its commonest filler, where all the seed words of a category count as one.

    If an ordinary word leads, the token stays uncategorised; of equal fillers the first heard leads. An
    unknown context backs off to the word before (for right contexts, the word after). Utterances are padded
    with boundaries, and a context of boundaries alone is skipped. The seed set never grows.

    Departures: counting is online, and a trace is one filler's count in a context. A seed word is a form,
    where the paper reads each token's gold lemma and tag. Every token is labelled, where the paper tests
    only rare words, and a seed word keeps its own category. The paper seeds only nouns and verbs; the default
    here is Hewitt et al.'s 86 words in seven categories. Seed words take no traces. The lexicon lists them
    with a count of 0, beside the words heard in contexts that now predict a category. A category's
    probability is its share of the context's fillers; an uncategorised token has none.
    """

    seed_words: SeedWords = DEFAULT_SEED_WORDS  # type: ignore[assignment]
    context: Literal["framing", "left", "right"] = Field(
        "framing", description="The two words that predict: a _ b, a b _ (left) or _ a b (right)."
    )


@register_model(
    "delta-h", "online", "learners.delta_h:DeltaH", color="#999933", source="Chrupała & Alishahi (2010)"
)
class DeltaHParams(LearnerParams):
    """Each token joins the class, old or new, that least raises the entropy of classes and their features.

    The entropy is H(class) plus the sum of H(feature | class), and no choice is ever revised. The features
    are the token's word and the two words on each side, padded with boundaries. A tie goes to the oldest
    class. The number of classes is unbounded and runs into the hundreds or thousands, which inflates
    many-to-one accuracy: the trajectory logs it as `classes`.

    This is a reconstruction from the criterion, not checked against the authors' program. Under it, a class
    varies in one feature at most, so classes are narrow. A trace is a class's size or its count of one
    feature value; a class whose size is forgotten is gone. Labelling opens no class. It takes the best one
    that shares either of the token's two rarest features, and none if both are new. The probabilities of
    those classes, and of a new one, are proportional to exp(-tokens * the rise in entropy).
    """

    context: Literal["pairs", "words"] = Field(
        "pairs", description="The context as two features, a pair of words on each side, or as four words."
    )
