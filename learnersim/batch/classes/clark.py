"""Clark's exchange clustering with a spelling model and a class-size prior."""

from collections.abc import Sequence

import numpy as np

from learnersim.batch.classes.clark_2000 import Clark2000
from learnersim.batch.classes.exchange import ExchangeSearch
from learnersim.batch.hmm.base import estimate_tables
from learnersim.batch.letters import PADDING, build_alphabet, encode_letters
from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.classes import ClarkParams
from learnersim.core.model import WordClassModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.forward_backward import Trellis

MAX_LETTERS = 20
SMOOTHING = 0.1
EM_STEPS = 3


class LetterModels:
    """A hidden Markov model of spelling for each class, over word types."""

    def __init__(self, forms: tuple[str, ...], classes: int, states: int, rng: np.random.Generator) -> None:
        table = encode_letters(forms, build_alphabet(forms), MAX_LETTERS)
        self._letters = table[table != PADDING] - 1
        self._offsets = np.append(0, np.cumsum((table != PADDING).sum(axis=1)))
        self._trellis = Trellis(self._letters, self._offsets, np.zeros(len(forms), int))
        shapes = (classes, states + 1, states + 1), (classes, self._letters.max() + 1, states)
        self._update_tables([rng.exponential(size=shape) for shape in shapes])

    def fit_classes(self, classes: Ints) -> None:
        trellis = Trellis(self._letters, self._offsets, classes)
        for _ in range(EM_STEPS):
            self._update_tables(trellis.compute_expected_counts(*self.tables)[:2])

    def _update_tables(self, counts: Sequence[Floats]) -> None:
        counts[0][:, -1, -1] = -SMOOTHING  # no word is empty
        self.tables = estimate_tables(counts, SMOOTHING, SMOOTHING)

    def compute_log_probabilities(self) -> Floats:
        """Return log p(spelling | class), with shape [word, class]."""
        models = zip(*self.tables, strict=True)
        return np.column_stack(
            [
                self._trellis.compute_log_likelihoods(transitions[None], emissions[None])
                for transitions, emissions in models
            ]
        )


class Clark2003(WordClassModel[ClarkParams]):
    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        params, size = self.params, len(utterances.vocabulary)
        categories = min(params.categories, size)
        exchange = ExchangeSearch(utterances, categories, np.arange(size).clip(max=categories - 1))
        rng = np.random.default_rng(params.seed)
        letter_models = (
            LetterModels(utterances.vocabulary, categories, params.letter_states, rng)
            if params.letter_states
            else None
        )
        for _ in range(params.iterations):
            type_counts = np.bincount(exchange.classes, minlength=categories) + SMOOTHING
            bonus = np.tile(np.log(type_counts), (size, 1))
            if letter_models:
                letter_models.fit_classes(exchange.classes)
                bonus += letter_models.compute_log_probabilities()
            if not exchange.sweep(bonus):
                break
        self.classes = exchange.classes


def create_clark_model(params: ClarkParams, name: str) -> Clark2000 | Clark2003:
    return (Clark2000 if params.year == 2000 else Clark2003)(params, name)
