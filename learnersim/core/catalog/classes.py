"""Batch models that cluster words by their neighbours."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from learnersim.core.params import (
    DEFAULT_SEED_WORDS,
    Categories,
    Iterations,
    OptionallySeeded,
    Params,
    SeedWords,
)
from learnersim.core.registry import register_model

MAX_TREE_WORDS = 5_000  # a tree needs the distance between every two of its words
MAX_CLARK_2000_CATEGORIES = 200  # its tables grow with the cube
TreeWords = Annotated[
    int, Field(ge=1, le=MAX_TREE_WORDS, description="How many of the most frequent words are clustered.")
]
ContextWords = Annotated[
    int, Field(ge=1, le=2_000, description="How many of the most frequent words count as contexts.")
]


@register_model("brown", "batch", "batch.classes.brown:Brown", source="Brown et al. (1992)")
class BrownParams(Params):
    """Brown clustering: merges the classes that lose least mutual information between adjacent words.

    The most frequent words start as a class each. Every further word joins as one more class, and the pair
    with the lowest loss is merged. Further merges give a tree over the classes, in `linkage` and `leaves`. It
    is deterministic.

    Departure: the utterance boundary is a class of its own that never merges; the paper's text is one stream.
    """

    categories: Categories = 45


@register_model(
    "redington", "batch", "batch.classes.redington:Redington", source="Redington, Chater & Finch (1998)"
)
class RedingtonParams(Params):
    """Clusters the most frequent words by the rank correlation of their context counts.

    A word's vector counts the context words at offsets 1 and 2 on each side. Average linkage on 1 minus
    Spearman's correlation gives a dendrogram, in `linkage` and `leaves`. Rarer words stay uncategorised.

    Departures: the tree is cut into `categories` clusters, where the paper picks a height by its scores; and
    contexts stop at the edge of an utterance, which counts as a context word.
    """

    categories: Categories = 45
    words: TreeWords = 1_000
    context_words: ContextWords = 150
    boundaries: bool = Field(True, description="Count the edge of an utterance as a context word.")


@register_model(
    "cartwright-brent",
    "batch",
    "batch.classes.cartwright_brent:CartwrightBrent",
    source="Cartwright & Brent (1997)",
)
class CartwrightBrentParams(Params):
    """Generalises minimal pairs into groups and templates, by minimum description length (a reconstruction).

    Each word of an utterance gets a new group, and the groups form a template. The merge of two groups that
    most shortens the description is made, until none does. The merges tried join a group of that template
    with one that has the same word, or that fills its slot in an otherwise equal template. A failed merge
    waits until the product of the two groups' counts has grown by a tenth. The number of groups is not set,
    and a word may be in several. An utterance is labelled by its most likely known template, or else by each
    word's most frequent group.

    The code lengths are this project's, so merges can differ from the paper's. A template costs the log of
    the number of groups for each slot and for its end. A group costs the log of the vocabulary so far for
    each member and for its end. Each choice of a template or a word costs minus the log of its relative
    frequency. An utterance is cut after every 30 words. The paper's semantic variant is left out.
    """


@register_model(
    "kl-clusters",
    "batch",
    "batch.seeded.kl_clusters:KLClusters",
    source="Hewitt, Kodner, Marcus & Yang; Kodner (2018); Parkes, Malek & Marcus (1998)",
    supervision="seed words",
)
class KLClustersParams(Params):
    """Propagates seed labels up a tree of the most frequent words, built on symmetric KL divergence.

    A word is described by the left and right words of its distinct frames. When a labelled subtree joins an
    unlabelled one, that takes its majority label, with the majority's fraction as the confidence. Confident
    words are seeds in the next round, which clusters more words. The last tree is in `linkage` and `leaves`.
    A word that no tree labels takes the label of the nearest seed word. `learnersim.evaluate.word_types` has
    the poster's scoring.

    Departure: the majority is taken over all the labelled words of a subtree, with ties going to the first
    category in the alphabet; the poster does not say.
    """

    seed_words: SeedWords = DEFAULT_SEED_WORDS  # type: ignore[assignment]
    words: TreeWords = 1_000
    confidence: float = Field(0.5, ge=0, le=1, description="The minimum confidence of a new seed.")


@register_model(
    "phrase-bayes",
    "batch",
    "batch.seeded.phrase_bayes:PhraseBayes",
    source="Gutman, Dautriche, Crabbé & Christophe (2015)",
    supervision="none, or seed words",
    primary_metrics=("token_accuracy", "coverage"),
)
class PhraseBayesParams(OptionallySeeded):
    """Labels phrases by naive Bayes over the words at their edges, trained by EM.

    The predictors are a phrase's first and last word, its second if it has three or more, and the first word
    of the phrase before. Without seed words, the most frequent first words start a category each. With them,
    a phrase that ends in a seed word starts in its category, and the rest start in a class that means
    uncategorised. A phrase's label is given to its last word, and its other words stay uncategorised;
    `phrase_labels` returns the phrases and their labels.

    Departure: transcripts have no prosody, so phrases are cut from the words alone. A phrase begins with an
    utterance, and at each function word that follows a content word. A function word is one of the most
    frequent words that ends an utterance less than half as often as words do on average. The predictors, the
    smoothing and the start were not checked against the authors' program.
    """

    iterations: Iterations = 200
    function_words: int = Field(
        100, ge=0, description="How many of the most frequent words may be function words."
    )


@register_model("schutze", "batch", "batch.classes.schutze:Schutze", source="Schütze (1995)")
class SchutzeParams(Params):
    """Clusters SVD-reduced vectors of left and right neighbours, of word types or of tokens.

    `type` uses a word's own two vectors. `token` adds the right vector of the word before and the left vector
    of the word after. `natural` does so only for tokens between two words heard 10 times or more, and leaves
    the rest uncategorised. `generalised` is `token` with neighbours counted by their induced class.
    Clustering is Buckshot: average linkage on a sample gives centroids, and each item goes to the nearest by
    cosine.

    Departures: the utterance boundary stands in for punctuation; counts are damped by a square root and each
    vector is scaled to length 1, so that a common neighbour does not dominate the vector; the SVD is taken
    over all tokens, not a sample; and the default is 45 clusters, not 200.
    """

    categories: Categories = 45
    variant: Literal["type", "token", "natural", "generalised"] = Field(
        "token", description="What is clustered."
    )
    context_words: ContextWords = 250
    dimensions: int = Field(50, ge=1, le=500, description="The singular vectors kept.")


@register_model(
    "clark", "batch", "batch.classes.clark:create_clark_model", source="Clark (2000); Clark (2003)"
)
class ClarkParams(Params):
    """Clark's exchange clustering with morphology (2003), or his clustering of context distributions (2000).

    2003: each word moves to the class that best explains its neighbours' classes, its spelling under the
    class's letter HMM, and the class's fraction of word types. Departures: the letter models and the
    fractions are re-estimated between sweeps, with a little smoothing, and they read a word's last 20
    letters.

    2000: a context is the pair of classes around a token. The most frequent words start a class each, and
    words heard over `min_count` times join the class nearest by KL divergence, the closest first, up to 80%
    of them. Classes that come too close are merged, and the most frequent unclustered word starts a new
    class. The other frequent words are mixtures of classes, labelled token by token. A rare word takes its
    most likely class, under a prior fitted on all rare words. Departures: the paper gives no rate of
    admission or threshold for merging, so the fraction grows evenly over the iterations and the threshold is
    `merge_below`; Good-Turing smoothing sets only the mass of unseen contexts; there are at most 200
    categories.
    """

    categories: Categories = 45
    year: int = Field(2003, description="Which paper: 2003 or 2000.")
    iterations: Iterations = 20
    letter_states: int = Field(
        5, ge=0, le=20, description="2003: states of a letter HMM; 0 ignores spelling."
    )
    min_count: int = Field(50, ge=0, description="2000: a word heard more often than this is frequent.")
    merge_below: float = Field(
        1.5, ge=0, description="2000: classes merge below this mean of their two KL divergences, in nats."
    )

    @model_validator(mode="after")
    def _check_year(self) -> Self:
        if self.year not in (2000, 2003):
            raise ValueError(f"year must be 2000 or 2003, not {self.year}")
        if self.year == 2000 and self.categories > MAX_CLARK_2000_CATEGORIES:
            raise ValueError(f"the model of 2000 takes at most {MAX_CLARK_2000_CATEGORIES} categories")
        return self
