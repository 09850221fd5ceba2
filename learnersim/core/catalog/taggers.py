"""Taggers from language engineering that are built on hidden Markov models."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from learnersim.core.catalog.hmm import BayesianParams, Decoding, Order
from learnersim.core.params import (
    DEFAULT_SEED_WORDS,
    Categories,
    Iterations,
    NoneFromText,
    OptionalFile,
    OptionallySeeded,
    Params,
    SeedWords,
)
from learnersim.core.registry import register_model

DictionaryFile = Annotated[
    OptionalFile,
    Field(description="A table with the columns word, category and optionally count; or a tagged corpus."),
]
Tags = Annotated[str, Field(description="The tag scheme in which tagged corpora are read.")]


def _parse_path_list(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else [value] if isinstance(value, Path) else value


class LogLinearParams(Params):
    iterations: Iterations = 100
    penalty: float = Field(0.5, gt=0, le=1e6, description="The cost of each weight, per unit of its square.")


@register_model(
    "feature-hmm", "batch", "batch.hmm.feature_hmm:FeatureHmm", source="Berg-Kirkpatrick et al. (2010)"
)
class FeatureHmmParams(LogLinearParams):
    """A bigram HMM whose emissions are a softmax over spelling features.

    The features are the word itself, its n-grams of up to three letters, a digit and a hyphen. L-BFGS follows
    the likelihood's gradient directly, from small random weights. An unseen word is categorised by its
    letters and its context.

    Departures: no feature for capitals, which cannot be heard. A word's edges count as letters.
    """

    categories: Categories = 45
    iterations: Iterations = 300


@register_model(
    "anchor-hmm", "batch", "batch.hmm.anchor_hmm:AnchorHmm", source="Stratos, Collins & Hsu (2016)"
)
class AnchorHmmParams(Params):
    """A bigram HMM in which each category has an anchor: a word that no other emits.

    Words become vectors by an SVD of their left and right neighbours. The anchors are the frequent words
    that lie farthest apart, and every word is a mixture of them. Transitions are then fitted to word pairs.
    It is deterministic. A fitted model lists each category's anchor in `anchors`.

    Departures: the mixtures come from non-negative least squares, which solves the same problem as their
    Frank-Wolfe steps. The spelling features are suffixes, a digit and a hyphen, without capitals. A very
    small corpus can give fewer than `categories` categories.
    """

    categories: Categories = 45
    spelling: bool = Field(True, description="Add spelling features to the contexts.")
    candidates: int = Field(
        300, ge=1, le=10_000, description="How many of the most frequent words can be anchors."
    )
    iterations: int = Field(1, ge=1, description="Rounds of EM for the transitions.")


@register_model(
    "prototypes",
    "batch",
    "batch.hmm.prototypes:Prototypes",
    source="Haghighi & Klein (2006); Christodoulopoulos, Goldwater & Steedman (2010)",
    supervision="seed words",
)
class PrototypesParams(LogLinearParams, OptionallySeeded):
    """A Markov random field in which a few prototype words have fixed categories.

    Its features are category n-grams, the word, its suffixes, a digit, a hyphen, and up to five
    prototypes that occur in similar contexts. With source=brown it needs no supervision: the prototypes are
    frequent, typical members of Brown classes.

    Departures: the normaliser sums over the strings of each utterance's own length, not over all lengths.
    No feature for capitals. Similarity comes from the same speech, by 30 singular vectors (not 250) of the
    square roots of context counts. A prototype's feature starts with a weight toward its own category. From
    Brown classes the default is bigrams, as trigrams cost `categories` times as much, and the rule that
    picks prototypes is a reconstruction.
    """

    source: Literal["seed-words", "brown"] = Field("seed-words", description="Where prototypes come from.")
    seed_words: SeedWords = DEFAULT_SEED_WORDS  # type: ignore[assignment]
    order: Annotated[Order | None, NoneFromText] = Field(
        None, description="The n-gram order, 2 or 3; none means 3 from seed words, 2 from Brown classes."
    )
    similarity: Annotated[Annotated[float, Field(ge=0, le=1)] | None, NoneFromText] = Field(
        0.35, description="The minimum similarity of a word to a linked prototype; none links no words."
    )
    penalty: float = Field(1.0, gt=0, le=1e6, description="The cost of each weight, per unit of its square.")

    @model_validator(mode="before")
    @classmethod
    def _drop_unused_seed_words(cls, values: Any) -> Any:
        """Clear `seed_words` for source=brown, so that the manifest records no supervision."""
        return {**values, "seed_words": {}} if values.get("source") == "brown" else values


class DictionaryParams(Params):
    dictionary: DictionaryFile = None
    tags: Tags = "twelve"
    min_count: int = Field(1, ge=1, description="Drop the dictionary's words with a lower count.")
    min_share: float = Field(0, ge=0, le=1, description="Drop a word's categories with a lower share of it.")


@register_model(
    "dictionary-hmm",
    "batch",
    "batch.hmm.dictionary_hmm:DictionaryHmm",
    source="Merialdo (1994); Elworthy (1994); Banko & Moore (2004); Wang & Schuurmans (2005); "
    "Goldwater & Griffiths (2007)",
    supervision="a tag dictionary",
)
class DictionaryHmmParams(DictionaryParams, BayesianParams):
    """An HMM in which each word can take only the categories that a dictionary lists for it.

    By default it is a bigram model fitted by EM, with Banko & Moore's start from unambiguous words and Wang
    & Schuurmans's smoothing over similar words. The dictionary's counts are read only by min_count,
    min_share and marginals. For plain EM set start=uniform and similarity=0; for the papers' models, add to
    that:

    - Merialdo: order=3, start=tagged, with tagged and tagged_utterances.
    - Elworthy: start=tagged, tagged-transitions or tagged-emissions.
    - Banko & Moore: order=3, and any of min_share=0.1, contextual=true, start=unambiguous, sequential=true.
    - Wang & Schuurmans: marginals=true, similarity=0.5.
    - Goldwater & Griffiths: inference=gibbs, order=3, annealing=true, transition_prior=0.003,
      emission_prior=1, unlisted=any; min_count filters the dictionary.

    A dictionary made from the corpus being scored is strong supervision, and its counts are stronger still.

    Departures: a tagged start adds 0.1 to each count. A category is open if it holds 5% of the dictionary's
    words. Contextual emissions start halfway through training, with a discount of 0.75, and only the
    most frequent words have them (about 1,800 with twelve categories). Marginals are held by proportional
    fitting of the bigram counts. Similar words are the ten nearest in this speech. A sampler's labels are
    decoded from the tables of its last sample.
    """

    inference: Literal["em", "gibbs"] = Field("em", description="How the model is fitted.")
    iterations: Annotated[Iterations | None, NoneFromText] = Field(
        None, description="Passes over the corpus; none means 10 for em, 1,000 for gibbs."
    )
    unlisted: Literal["open", "any"] = Field(
        "open", description="The categories that an unlisted word can take."
    )
    start: Literal["uniform", "unambiguous", "tagged", "tagged-transitions", "tagged-emissions"] = Field(
        "unambiguous",
        description="What EM starts from: nothing, runs of unambiguous words, or tagged speech.",
    )
    tagged: OptionalFile = Field(None, description="A tagged corpus, for the start or the marginals.")
    tagged_utterances: Annotated[Annotated[int, Field(ge=1)] | None, NoneFromText] = Field(
        None, description="Use only this many of its first utterances."
    )
    contextual: bool = Field(False, description="Let a word depend on the categories on both sides as well.")
    sequential: bool = Field(False, description="Train transitions for half the iterations, then emissions.")
    marginals: bool = Field(
        False,
        description="Hold each category's share of tokens at that in tagged, or else in the dictionary.",
    )
    similarity: float = Field(
        0.99, ge=0, lt=1, description="In EM, the weight of similar words in a word's categories."
    )

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        for_em = self.tagged or self.contextual or self.sequential or self.marginals
        violations = {
            "tagged, contextual, sequential and marginals need inference=em": for_em
            and self.inference != "em",
            f"start={self.start} needs the parameter tagged": "tagged" in self.start and not self.tagged,
            "tagged is used only by a tagged start or marginals; set start=tagged": self.tagged
            and not ("tagged" in self.start or self.marginals),
            "contextual needs order=3": self.contextual and self.order != 3,
            "marginals needs order=2": self.marginals and self.order != 2,
        }
        for message, is_violated in violations.items():
            if is_violated:
                raise ValueError(message)
        return self


@register_model(
    "lda", "batch", "batch.hmm.lda:Lda", source="Toutanova & Johnson (2008)", supervision="a tag dictionary"
)
class LdaParams(DictionaryParams):
    """A tagger with no chain: each token draws one of its word's categories, which generates its neighbours.

    The neighbours are two words on each side. Inference is variational, from a start where a word's
    categories are equally likely. The dictionary's counts are read only by min_count and min_share.

    Departure: an unlisted word gets the one set of categories that is most likely for its last three letters,
    where the paper's model also reads capitals and hyphens.
    """

    iterations: Iterations = 20
    category_prior: float = Field(1.0, ge=1e-9, le=1e6, description="The count added to a word's categories.")
    context_prior: float = Field(
        0.5, ge=1e-9, le=1e6, description="The count added to a category's neighbours."
    )


@register_model(
    "projection",
    "batch",
    "batch.hmm.projection:Projection",
    source="Yarowsky & Ngai (2001); Cucerzan & Yarowsky (2002); Hana, Feldman & Brew (2004); "
    "Feldman, Hana & Brew (2006)",
    supervision="a tagged corpus in another language",
)
class ProjectionParams(Params):
    """An HMM tagger made from tagged text in another language. It is not a model of a child.

    - method=parallel (Yarowsky & Ngai): the speech translates the source, sentence by sentence. Tags are
      copied along word alignments, and a fitted model has them in `copied`. Each word keeps its two
      most frequent, shifted toward the first. Bigram transitions come from the sentences that align and agree
      best.
    - method=word-list (Cucerzan & Yarowsky): a word's categories are the mean of its translations'.
      Paradigms extend them to inflected forms. Trigram transitions are trained by EM.
    - method=related (Hana et al.; Feldman et al.): trigram transitions are the mean of the sources'. A
      word's categories are those of the dictionary, which stands in for a morphological analyser. They are
      equally likely, or are weighted toward those of a cognate.

    Departures: alignment is IBM Model 2 with a preference for the diagonal, not Model 3, and words' endings
    smooth the copied tags. Any word that is left without categories gets those of its ending. From a word
    list, emissions are not retrained. Tags have no parts, so there are no subtaggers.
    """

    method: Literal["parallel", "word-list", "related"] = Field(
        "parallel", description="What links the languages."
    )
    sources: Annotated[list[Path], BeforeValidator(_parse_path_list)] = Field(
        [], description="A tagged corpus in another language; for related, several, separated by commas."
    )
    tags: Tags = "twelve"
    translation: OptionalFile = Field(
        None, description="For parallel: the source's translation, if not the speech itself."
    )
    word_list: OptionalFile = Field(
        None, description="For word-list: a table with the columns word and translation."
    )
    paradigms: OptionalFile = Field(
        None,
        description="For word-list: endings, in the columns base, inflected and optionally category.",
    )
    iterations: Annotated[Iterations, Field(description="For word-list: rounds of EM.")] = 5
    dictionary: DictionaryFile = None
    cognates: bool = Field(True, description="For related: use the sources' words that are spelt alike.")
    decoding: Decoding = "posterior"

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if len(self.sources) > 1 and self.method != "related":
            raise ValueError("several sources need method=related")
        required_methods = {
            "translation": "parallel",
            "word_list": "word-list",
            "paradigms": "word-list",
            "dictionary": "related",
        }
        for name, method in required_methods.items():
            if getattr(self, name) and self.method != method:
                raise ValueError(f"{name} needs method={method}")
        return self
