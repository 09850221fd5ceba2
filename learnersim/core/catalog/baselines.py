"""Baselines that learn no categories."""

from learnersim.core.params import DEFAULT_SEED_WORDS, Categories, Params, SeedWords
from learnersim.core.registry import register_model


@register_model("chance", "baseline", "batch.baselines.chance:Chance", source="")
class ChanceParams(Params):
    """Gives each token a category at random.

    The categories are equally likely, and neither the word nor its context matters. Its scores are the
    chance level of each metric for this number of categories and this sample size.
    """

    categories: Categories = 45


@register_model("commonest", "baseline", "batch.baselines.commonest:Commonest", source="")
class CommonestParams(Params):
    """Gives the most frequent words a category each, and puts all other words in the last one.

    Ties are broken alphabetically, and an unseen word joins the last category.
    """

    categories: Categories = 45


@register_model(
    "seeds-only",
    "baseline",
    "batch.baselines.seeds_only:SeedsOnly",
    source="Hewitt, Kodner, Marcus & Yang",
    supervision="seed words",
)
class SeedsOnlyParams(Params):
    """Gives the seed words their categories, and leaves all other words uncategorised."""

    seed_words: SeedWords = DEFAULT_SEED_WORDS  # type: ignore[assignment]
