"""Word perplexity and the child's word order, for hmm and its rivals at several budgets.

    python -m analysis.prediction DATA

Every tenth input utterance is held out, and each model hears the rest. The vocabulary is every word of the
input plus the end marker. Word order is scored on all of the child's utterances of 2 to 5 words. The tables
go to docs/results.md.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import learnersim as ls
from analysis.common import HELD_OUT, MINTZ, get_child_path, read_child, write_table
from learnersim.evaluate.surprisal import compute_word_perplexity

BUDGETS = (1_000, 3_000, 10_000)
BIGRAM, TRIGRAM = "ngram, order 2", "ngram, order 3"
RIVALS = ("online-ngram, order 2", "online-ngram, order 3", "cbl")
GROUPS = {"Six children": MINTZ, "Held-out children": HELD_OUT}


def iterate_models() -> Iterator[tuple[str, int, Any]]:
    """Yield each model's label, its budget (0 for none) and the untrained model."""
    yield BIGRAM, 0, ls.model("ngram", order=2)
    yield TRIGRAM, 0, ls.model("ngram", order=3)
    for budget in (*BUDGETS, None):
        yield "hmm", budget or 0, ls.model("hmm", budget=budget)
        yield "hmm, pairs only", budget or 0, ls.model("hmm", budget=budget, prediction="pairs")
        for order in (2, 3) if budget else ():
            yield (
                f"online-ngram, order {order}",
                budget or 0,
                ls.model("online-ngram", budget=budget, order=order),
            )
        yield "cbl", budget or 0, ls.model("cbl", budget=budget)
    for budget in BUDGETS:
        yield "hmm", budget // 2, ls.model("hmm", budget=budget // 2)


def score_child(data: Path, child: str) -> Iterator[dict[str, Any]]:
    corpus, targets = read_child(data, child), ls.read(get_child_path(data, child), speakers="child")
    is_test = np.arange(len(corpus)) % 10 == 9
    training, test = corpus[~is_test], corpus.utterances[is_test]
    vocabulary_size = len(corpus.utterances.vocabulary) + 1
    for label, budget, model in iterate_models():
        model.fit(training)
        orders = ls.score_word_order(model, targets, training).query("length == 'all'").set_index("subset")
        can_predict = "predict" in model.capabilities
        yield {
            "child": child,
            "model": label,
            "budget": budget,
            "log_perplexity": np.log(
                compute_word_perplexity(model, test, vocabulary_size) if can_predict else np.nan
            ),
            "order": orders["accuracy"]["all"],
            "novel": orders["accuracy"]["novel"],
            "chance": orders["chance"]["all"],
        }


def compute_means(scores: pd.DataFrame, children: tuple[str, ...]) -> pd.DataFrame:
    """Return the means over `children` by model and budget; geometric for perplexity."""
    means = scores[scores["child"].isin(children)].groupby(["model", "budget"]).mean(numeric_only=True)
    return means.assign(perplexity=np.exp(means["log_perplexity"]))


def summarize_comparisons(means: pd.DataFrame) -> dict[str, str]:
    ratios, novel = means["perplexity"] / means["perplexity"][BIGRAM, 0], means["novel"]
    rows = {
        "Perplexity over the unlimited bigram's, 10,000 traces": f"{ratios['hmm', 10_000]:.3f}",
        "The same, no budget": f"{ratios['hmm', 0]:.3f}",
        "The child's word order, 10,000 traces": f"{means['order']['hmm', 10_000]:.3f}",
        "The same for the unlimited trigram": f"{means['order'][TRIGRAM, 0]:.3f}",
        "The same by chance": f"{means['chance']['hmm', 10_000]:.3f}",
    }
    for budget in BUDGETS:
        best = max(novel[rival, budget] for rival in RIVALS)
        leads = f"{novel['hmm', budget] - best:+.3f} ({novel['hmm', budget // 2] - best:+.3f})"
        rows[f"Lead over the best rival on novel utterances, {budget:,} traces (with half as many)"] = leads
    return rows


def format_models(means_by_group: dict[str, pd.DataFrame]) -> pd.DataFrame:
    columns = {"Perplexity": ("perplexity", 1), "Word order": ("order", 3), "Novel utterances": ("novel", 3)}
    keys = [key for key in next(iter(means_by_group.values())).index if key[1] in (0, *BUDGETS)]
    return pd.DataFrame(
        {"Traces": f"{budget:,}" if budget else "unlimited", "Model": model}
        | {
            header: " / ".join(
                f"{means[name][model, budget]:.{digits}f}" for means in means_by_group.values()
            ).replace("nan / nan", "")
            for header, (name, digits) in columns.items()
        }
        for model, budget in sorted(keys, key=lambda key: key[1] or np.inf)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with mintz/ and more/")
    data = parser.parse_args().data
    scores = pd.DataFrame(row for child in (*MINTZ, *HELD_OUT) for row in score_child(data, child))
    means = {name: compute_means(scores, children) for name, children in GROUPS.items()}
    comparisons = pd.DataFrame({name: summarize_comparisons(table) for name, table in means.items()})
    write_table("results.md", "comparisons", comparisons.reset_index(names="hmm"))
    write_table("results.md", "models", format_models(means))


if __name__ == "__main__":
    main()
