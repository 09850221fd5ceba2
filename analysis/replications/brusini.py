"""Brusini et al.'s contexts and seed sizes, on the Lyon corpus."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import learnersim as ls
from analysis.common import Replication, read_child
from learnersim.evaluate.metrics import compute_tag_scores, map_tags_by_name

PAPER = "Brusini et al. (2021)"
FOLD_COUNT = 10
MAX_TARGET_FREQUENCY = 0.0005
SIZES = [(8, 1), (16, 2), (32, 3), (64, 6), (128, 12)]  # nouns and verbs
# Precision and recall with the smallest seed set, then with the largest.
PUBLISHED = {
    ("framing", "noun"): ((0.85, 0.31), (0.88, 0.66)),
    ("framing", "verb"): ((0.87, 0.04), (0.78, 0.30)),
    ("left", "noun"): ((0.90, 0.10), (0.92, 0.48)),
    ("left", "verb"): ((0.90, 0.06), (0.82, 0.29)),
    ("right", "noun"): ((0.51, 0.01), (0.62, 0.17)),
    ("right", "verb"): ((0.67, 0.03), (0.53, 0.23)),
}
TOLERANCE = 0.1
DIFFERENCES = "Our seed nouns differ, clitics stay joined, and most tags are uncorrected."
# Frequent concrete nouns and action verbs of the corpus, roughly most frequent first; model-labelled.
NOUNS = """
bébé main livre pied doudou lapin poisson tête micro bouche maison nez cheval doigt chien chat sac lait
carte caméra poupée fille lit fleur vache train cochon table lion crayon yeux cuillère chaussure oreille
papillon biberon bras ballon page souris voiture gâteau canard mouton chaise téléphone éléphant dos poule
verre pomme loup balle pot dessin boîte café mouchoir feuille dame cheveux bouchon crocodile vélo lettre
oiseau dent poubelle trou serpent fil monsieur tasse tomate soleil chocolat photo bouton chambre poche
grenouille coeur jouet poussin ours chapeau chausson puzzle bateau singe ventre assiette clown garçon tétine
image carotte culotte bonhomme panier enfant chaussette gommette peinture sapin jambe banane thé fraise
couteau étoile lunette arbre jus renard perle fourchette camion tabouret noeud coq langue oeuf roue nounours
tapis patte fée
"""
# The authors' 12 most frequent action verbs (oseminck/bootstrapping_model); the forms are model-labelled.
VERBS = "aller faire regarder mettre dire tenir prendre venir manger jouer appeler trouver"
IRREGULAR_FORMS = {
    "aller": "vais vas va allons allez vont allé allée",
    "faire": "fais fait faites font",
    "mettre": "mets met mettez mis",
    "dire": "dis dit dites disent",
    "tenir": "tiens tient tenez tenu",
    "prendre": "prends prend prenez pris",
    "venir": "viens vient venez viennent venu",
    "appeler": "appelle appelles appellent appelez appelé",
}


def build_seed_words(nouns: int, verbs: int) -> dict[str, str]:
    """The paper's seed words are lemmas, so each comes in its common forms."""
    seeds = {noun + ending: "noun" for noun in NOUNS.split()[:nouns] for ending in ("", "s")}
    for verb in VERBS.split()[:verbs]:
        regular = [verb[:-2] + ending for ending in ("e", "es", "ent", "ez", "é", "ée")]
        seeds |= dict.fromkeys([verb, *(IRREGULAR_FORMS.get(verb, "").split() or regular)], "verb")
    return seeds


def select_test_tokens(test: ls.Corpus, rare: set[str], context: str) -> np.ndarray:
    """The tokens is_tested: rare words, but not interjections, nor where the context is boundaries alone."""
    utterances, (gold, names) = test.utterances, test.gold()
    is_tested = np.array([form in rare for form in utterances.vocabulary])[utterances.token_indices] & (
        gold != names.index("interjection")
    )
    firsts, lasts = utterances.offsets[:-1], utterances.offsets[1:] - 1
    is_tested[{"left": firsts, "right": lasts, "framing": firsts[firsts == lasts]}[context]] = False
    return is_tested


def iterate_scores(corpus: ls.Corpus) -> Iterator[dict[str, object]]:
    utterances = corpus.utterances
    rare = {
        form
        for form, n in zip(utterances.vocabulary, utterances.counts, strict=True)
        if n < MAX_TARGET_FREQUENCY * len(utterances.token_indices)
    }
    for part in np.array_split(np.arange(len(corpus)), FOLD_COUNT):
        cut = len(part) * 2 // 3
        training, test = utterances[part[:cut]], corpus[part[cut:]]
        gold, names = test.gold()
        for context in ("framing", "left", "right"):
            is_tested = select_test_tokens(test, rare, context)
            for size in SIZES:
                learner = ls.model(
                    "seed-contexts", context=context, seed_words=build_seed_words(*size), budget=None
                )
                # As in the paper, only the context predicts, even for a seed word.
                learner.fit(training).know({})
                predicted = map_tags_by_name(learner.label(test), learner.category_names, names)
                for score in compute_tag_scores(predicted[is_tested], gold[is_tested], names):
                    yield {"context": context, "nouns": size[0], **score._asdict()}


def iterate_rows(data: Path) -> Iterator[Replication]:
    table = pd.DataFrame(iterate_scores(read_child(data, "lyon-french"))).dropna()
    values = table.groupby(["context", "category", "nouns", "metric"])["value"].agg(list)
    for (context, category), published in PUBLISHED.items():
        metrics = values[context, category]
        for (nouns, verbs), (precision, recall) in zip((SIZES[0], SIZES[-1]), published, strict=True):
            precisions, mean_recall = metrics[nouns, "precision"], np.mean(metrics[nouns, "recall"])
            note = f"Recall {mean_recall:.2f} (published: {recall:.2f})."
            if nouns == SIZES[-1][0]:
                recalls = ", ".join(f"{np.mean(metrics[size, 'recall']):.2f}" for size, _ in SIZES)
                note += f" As the seed set doubles: {recalls}."
            if max(abs(np.mean(precisions) - precision), abs(mean_recall - recall)) > TOLERANCE:
                note += f" Does not replicate within {TOLERANCE}. {DIFFERENCES}"
            setting = (
                f"Lyon, `seed-contexts`, {context}, seed nouns/verbs {nouns}/{verbs}, {category} precision"
            )
            yield Replication(PAPER, setting, f"{precision:.2f}", precisions, note)
