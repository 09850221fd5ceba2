"""Whether a model finds a grammatical sentence less surprising than an ungrammatical one.

`ls.score_minimal_pairs(learner, path)` and the probe read a file, a directory or a zip. The sentence with
the lower total surprisal wins, and a tie counts half. Case and punctuation are ignored.

The order within a pair depends on the file:

- Zorro's `.txt` files, under their released names: Two lines, the ungrammatical one first.
- BabySLM's task files, under their released names: One line with a tab, the grammatical one first.
- BabySLM's `gold.csv`: By the column `correct`.
- A table with the columns `grammatical`, `ungrammatical` and, optionally, `paradigm`: By column.
- Any other file of two lines a pair (`.txt`), or with a tab: Refused, unless `first` is `grammatical` or
  `ungrammatical`.

A file's name is its paradigm. Beside a benchmark's files, a CSV file without those columns is ignored. The
probe's category `all of NAME` is the mean over paradigms. Coverage is the share of pairs whose words are
all in the model's memory. Accuracy is over all pairs, so it tends to 0.5 where coverage is low, as it is
after one child's input. A total favours the shorter sentence of a pair; the untrained control shows by how
much.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from learnersim.core.specs import Score
from learnersim.evaluate.probes.pair_files import MinimalPairs, PairOrder, read_minimal_pairs
from learnersim.evaluate.surprisal import (
    compute_utterance_bits,
    count_vocabulary,
    score_preferences,
)
from learnersim.plugins.factory import as_model

if TYPE_CHECKING:
    from learnersim.evaluate.context import EvaluationContext


def score_minimal_pairs(
    learner: Any,
    path: str | Path | MinimalPairs,
    first: PairOrder | None = None,
    vocabulary_size: int | None = None,
) -> pd.DataFrame:
    """Score a trained model on minimal pairs. The lower total surprisal wins, and a tie counts half.

    Parameters
    ----------
    learner : Model or a trained plugin object
    path : str, Path or the result of `read_minimal_pairs`
        A file, directory or zip: Zorro's or BabySLM's files under their released names, or tables with the
        columns grammatical, ungrammatical and, optionally, paradigm.
    first : {"grammatical", "ungrammatical"}, optional
        The order of a pair in any other file: two lines of a .txt file, or one line with a tab.
    vocabulary_size : int, optional
        As in `compute_surprisal`; by default 50,000.

    Returns
    -------
    DataFrame
        A row per paradigm, with the columns paradigm, accuracy (over all pairs; chance is 0.5), coverage
        (the fraction of pairs whose words are all in the model's memory) and pair_count.

    Examples
    --------
    >>> import tempfile
    >>> import learnersim as ls
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     _ = (path := Path(directory, "order.csv")).write_text("grammatical,ungrammatical\\na dog,dog a")
    ...     score_minimal_pairs(ls.model("hmm").fit(["a dog"] * 9), path)
      paradigm  accuracy  coverage  pair_count
    0    order       1.0       1.0           1
    """
    model = as_model(learner)
    stored_words = model.list_stored_words()
    paradigms, utterances = path if isinstance(path, MinimalPairs) else read_minimal_pairs(path, first)
    size = count_vocabulary(model) if vocabulary_size is None else vocabulary_size
    bits = compute_utterance_bits(model, utterances, size)
    is_stored = np.array([word in stored_words for word in utterances.vocabulary])[utterances.token_indices]
    pairs = pd.DataFrame(
        {
            "paradigm": paradigms,
            "accuracy": score_preferences(bits[::2], bits[1::2]),
            "coverage": np.logical_and.reduceat(is_stored, utterances.offsets[:-1:2]),
        }
    )
    groups = pairs.groupby("paradigm", sort=False)
    return groups.mean().assign(pair_count=groups.size()).reset_index()


def run_minimal_pairs_probe(context: EvaluationContext, path: Path, first: PairOrder | None) -> list[Score]:
    """Return each paradigm's scores, after their mean with the category "all of FILE"."""
    pairs = context.samples.memoize(read_minimal_pairs, path, first)
    size = count_vocabulary(context.model, context.samples.vocabulary.union(pairs.utterances.vocabulary))
    table = score_minimal_pairs(context.model, pairs, vocabulary_size=size)
    overall = f"all of {path.stem}", table["accuracy"].mean(), table["coverage"].mean(), len(pairs.paradigms)
    names = ("accuracy", "coverage", "count", "chance")
    return [
        Score(f"minimal_pairs_{name}", paradigm, value)
        for paradigm, *values in [overall, *table.itertuples(index=False)]
        for name, value in zip(names, [*values, 0.5], strict=True)
    ]
