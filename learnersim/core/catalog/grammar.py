"""Models of structure beyond flat categories."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from learnersim.core.csv_reader import read_table
from learnersim.core.errors import InputError
from learnersim.core.params import Categories, Iterations, OptionalFile, Params, Restarts
from learnersim.core.registry import register_model
from learnersim.core.words import normalize_word

MAX_WORDS = 500


def _load_vocabulary(value: Any) -> Any:
    if isinstance(value, str | Path):
        path, value = value, [word for _, (word,) in read_table(value, ["word"]) if word]
        if not value:
            raise InputError(path, "the table lists no words")
    return [normalize_word(str(word)) for word in value] if isinstance(value, list | tuple) else value


@register_model(
    "pcfg",
    "batch",
    "batch.grammar.pcfg:Pcfg",
    source="Jin, Doshi-Velez, Miller, Schuler & Schwartz (2018); Schuler (2017)",
)
class PcfgParams(Params):
    """A probabilistic grammar with a bound on centre-embedding, learned by Gibbs sampling.

    Each category has one distribution over pairs of categories and words. The sampler draws the rules given
    the counts of the last trees, then trees given the rules, within the depth bound. A token's category is
    its preterminal. `learnersim parse` writes the trees.

    The defaults depart from the published sampler in four ways; the published setting is in brackets.
    Chains start from exchange classes (start=random). A repeated utterance counts once (repeats=true). A
    left child that is a phrase is penalised if its last word seldom ends an utterance, which also favours
    right-branching trees; if utterances start with more varied words than they end with, the cue is mirrored
    (ending_cue=0). The output keeps the brackets that most trees agree on, over the
    most likely restarts, so it need not be binary (voters=1, samples=1). The published sampler also parses
    punctuation (terminators=true) and runs far longer. In every setting, output is sampled from the
    posterior mean of the last grammar, in which an unseen word behaves like the words heard once.
    """

    categories: Annotated[Categories, Field(le=200)] = 15
    depth: int = Field(2, ge=1, le=3, description="The bound on centre-embedding; 1 allows none.")
    iterations: Iterations = 60
    restarts: Restarts = 10
    prior: float = Field(0.2, ge=1e-3, le=1e3, description="The Dirichlet prior's count for each rule.")
    start: Literal["classes", "random"] = Field(
        "classes", description="Whether two thirds of the categories start as exchange classes."
    )
    ending_cue: float = Field(
        1.0, ge=0, le=10, description="The strength of the cue that phrases end as utterances do; 0 is off."
    )
    cue_edge: Literal["auto", "end", "start"] = Field(
        "auto",
        description="The edge of a phrase at which ending_cue applies; auto selects the edge of the "
        "utterances whose words have the higher entropy.",
    )
    repeats: bool = Field(False, description="Whether an utterance counts each time that it is heard.")
    terminators: bool = Field(
        False, description="Whether . ? and ! are parsed as words. They never appear in the output."
    )
    voters: int = Field(7, ge=1, description="How many of the most likely restarts vote on brackets.")
    samples: int = Field(11, ge=1, le=10_000, description="Trees drawn per utterance from each voter.")
    longest: int = Field(
        40,
        ge=2,
        le=200,
        description="A longer utterance is split into segments, which are parsed separately.",
    )


@register_model(
    "hierarchy",
    "batch",
    "batch.hierarchy.hierarchy:Hierarchy",
    source="Roy, Kemp, Mansinghka & Tenenbaum (2006); Savova, Roy, Schmidt & Tenenbaum",
    supervision="none, unless it is given dependencies or tables",
)
class HierarchyParams(Params):
    """A tree over words, with the level of the tree at which each feature and relation applies.

    Each binary feature divides the tree into whole subtrees, each relation into pairs of subtrees, and each
    such block has its own rate. The partitions are summed out, and Metropolis-Hastings searches the trees,
    from an agglomerative one. A cut gives flat categories; words outside the tree stay uncategorised.

    By default the one relation is adjacency, and the features are word endings and neighbouring words outside
    the tree. Dependencies and tables are supervision.

    Departures: a pair from a corpus is related if it occurs at least as often as chance predicts, where the
    paper has a frequency threshold. The chain is annealed over its second half, and nodes that add less than
    2 to the log likelihood are then removed.
    """

    categories: Annotated[Categories, Field(description="The most categories in the cut.")] = 45
    words: int = Field(100, ge=1, le=MAX_WORDS, description="The tree holds this many most frequent words.")
    vocabulary: Annotated[tuple[str, ...], BeforeValidator(_load_vocabulary)] = Field(
        (), description="The tree's words instead: a list, or a table with the column word."
    )
    dependencies: OptionalFile = Field(
        None,
        description="The same speech with %gra or as CoNLL-U. Its 5 main relations replace adjacency.",
    )
    relations: OptionalFile = Field(
        None,
        description="A table with the columns relation, first, second and optionally value (1, 0, or ? for "
        "unknown). It replaces adjacency, and its words are the default vocabulary.",
    )
    features: OptionalFile = Field(
        None, description="More features: a table with the columns feature, word and optionally value."
    )
    suffixes: int = Field(8, ge=0, description="How many of the most frequent word endings become features.")
    contexts: int = Field(30, ge=0, description="How many of the most frequent other words become features.")
    prior: float = Field(0.5, ge=1e-3, le=1e3, description="The symmetric beta prior on each block's rate.")
    iterations: Annotated[Iterations, Field(le=100_000, description="Proposed moves per word.")] = 1000
    restarts: Restarts = 1
