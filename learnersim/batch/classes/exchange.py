"""Word classes by the exchange algorithm."""

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.pairs import BatchExchangeParams, ExchangeObjectiveParams, ExchangeSearchParams
from learnersim.core.model import BatchModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.jit import compile_without_allocation
from learnersim.kernels.bigrams import count_bigrams
from learnersim.kernels.class_prior import (
    ClassPrior,
    compute_total_log_prior,
    create_class_prior,
    update_class_prior,
)
from learnersim.kernels.exchange import (
    ClassPairs,
    add_pair,
    compute_log_likelihood,
    create_class_pairs,
    move_word,
    scale_counts,
)
from learnersim.kernels.word_classes import WordClasses

SELECTION_SWEEPS = 3  # enough to rank the starts nearly as they rank at convergence, after about 10
DEFAULT_OBJECTIVE = ExchangeObjectiveParams()
LIKELIHOOD_OBJECTIVE = ExchangeObjectiveParams(count_exponent=1, size_prior=0, endings=0)
AdjacencyLists = tuple[
    Ints, Ints, Ints
]  # per side: where each word's pairs start, the other word, the weight


@compile_without_allocation
def _initialize_counts(
    table: ClassPairs, prior: ClassPrior, ids: Ints, classes: Ints, adjacency: AdjacencyLists
) -> None:
    starts, neighbors, weights = adjacency
    for word in range(len(classes)):
        for pair in range(starts[1, word], starts[1, word + 1]):
            add_pair(table, classes[word], classes[neighbors[1, pair]], weights[1, pair])
    for word in range(len(ids)):
        update_class_prior(prior, ids[word], classes[word], 1)


@compile_without_allocation
def _reassign_words(
    table: ClassPairs, prior: ClassPrior, ids: Ints, classes: Ints, adjacency: AdjacencyLists, bonus: Floats
) -> int:
    starts, neighbors, weights = adjacency
    move_count = 0
    for word in range(len(ids)):
        self_pair_count = 0
        for side in range(2):
            for c in range(table.neighbours.shape[1]):
                table.neighbours[side, c] = 0
            for pair in range(starts[side, word], starts[side, word + 1]):
                if neighbors[side, pair] == word:
                    self_pair_count = weights[side, pair]
                else:
                    table.neighbours[side, classes[neighbors[side, pair]]] += weights[side, pair]
        for k in range(len(table.gains)):
            table.gains[k] = bonus[word, k] if len(bonus) else 0.0
        best = move_word(table, prior, ids[word], classes[word], self_pair_count)
        move_count += best != classes[word]
        classes[word] = best
    return move_count


class ExchangeSearch:
    """One local search of the exchange algorithm, from `initial_classes` (a class per word)."""

    def __init__(
        self,
        utterances: UtteranceBatch,
        categories: int,
        initial_classes: Ints,
        objective: ExchangeObjectiveParams = LIKELIHOOD_OBJECTIVE,
    ) -> None:
        bigrams = count_bigrams(utterances)
        bigrams.data = scale_counts(bigrams.data, objective.count_exponent)
        sides = bigrams.T.tocsr(), bigrams
        starts, neighbors, weights = (
            np.array([getattr(side, part) for side in sides], np.int64)
            for part in ("indptr", "indices", "data")
        )
        self._adjacency = starts, neighbors, weights
        table, prior = (
            create_class_pairs(categories),
            create_class_prior(categories, objective.size_prior, objective.endings),
        )
        classes = np.append(initial_classes, categories).astype(np.int64)
        self.word_classes = WordClasses(utterances.form_ids, classes, table, prior)
        _initialize_counts(table, prior, utterances.form_ids, classes, self._adjacency)

    @property
    def classes(self) -> Ints:
        return self.word_classes.classes[:-1].astype(np.int32)

    @property
    def fit(self) -> float:
        return compute_log_likelihood(self.word_classes.table) + compute_total_log_prior(
            self.word_classes.prior
        )

    def sweep(self, bonus: Floats | None = None) -> int:
        """Move each word to its best class, with `bonus[word, class]` added. Return the move count."""
        word_classes, bonus = (
            self.word_classes,
            np.zeros((0, 0)) if bonus is None else np.ascontiguousarray(bonus, float),
        )
        return _reassign_words(
            word_classes.table,
            word_classes.prior,
            word_classes.ids,
            word_classes.classes,
            self._adjacency,
            bonus,
        )

    def run_sweeps(self, max_sweeps: int) -> None:
        """Sweep until no word moves, at most `max_sweeps` times."""
        for _ in range(max_sweeps):
            if not self.sweep():
                break


def _draw_initial_classes(word_count: int, categories: int, rng: np.random.Generator) -> Ints:
    """Put a random half of the `2 * categories` most frequent words in a class each, the rest in one."""
    singletons = rng.permutation(min(2 * categories, word_count))[: categories - 1]
    classes = np.full(word_count, categories - 1)
    classes[singletons] = np.arange(len(singletons))
    return classes


def fit_word_classes(
    utterances: UtteranceBatch, categories: int, params: ExchangeSearchParams
) -> WordClasses:
    """Run `params.restarts` random starts for `SELECTION_SWEEPS` sweeps; finish only the most likely."""
    rng = np.random.default_rng(params.seed)
    selection_sweeps = min(SELECTION_SWEEPS, params.iterations)

    def start_search() -> ExchangeSearch:
        initial_classes = _draw_initial_classes(len(utterances.vocabulary), categories, rng)
        search = ExchangeSearch(utterances, categories, initial_classes, params)
        search.run_sweeps(selection_sweeps)
        return search

    best = max((start_search() for _ in range(params.restarts)), key=lambda search: search.fit)
    best.run_sweeps(params.iterations - selection_sweeps)
    return best.word_classes


def compute_exchange_classes(
    utterances: UtteranceBatch,
    categories: int,
    seed: int = 0,
    objective: ExchangeObjectiveParams = DEFAULT_OBJECTIVE,
) -> Ints:
    """Return a class per word, to initialise another model."""
    search = ExchangeSearchParams(
        **objective.model_dump(include=set(ExchangeObjectiveParams.model_fields)) | {"seed": seed}
    )
    return fit_word_classes(utterances, categories, search).classes[:-1].astype(np.int32)


class BatchExchange(BatchModel[BatchExchangeParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        self.word_classes = fit_word_classes(utterances, self.params.categories, self.params)

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        return self.word_classes.label(utterances)
