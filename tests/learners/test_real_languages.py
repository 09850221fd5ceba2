"""Default seeded learners and the gold audit on French, Spanish and German corpora."""

from dataclasses import replace
from functools import cache
from zipfile import ZipFile

import numpy as np
import pytest

import learnersim as ls
from analysis.languages import compute_held_out_scores
from learnersim.core.languages import infer_language
from learnersim.corpus.audit import audit_gold

LYON, ORNAT = "more/lyon-french.zip", "more/ornat-spanish.zip"
CHILDREN = [(LYON, "Anais"), (LYON, "Marie"), (ORNAT, "María")]
read_cached = cache(ls.read)


@pytest.fixture(scope="module")
def ud_directory(data, tmp_path_factory):
    directory = tmp_path_factory.mktemp("ud")
    with ZipFile(data / "ud.zip") as archive:
        archive.extractall(directory)
    return directory


@pytest.mark.parametrize(("path", "child"), CHILDREN)
def test_bootstrap_accuracy(data, path, child):
    corpus = read_cached(data / path).children()[child]
    assert compute_held_out_scores("bootstrap", corpus)["accuracy", ""] >= 0.68


@pytest.mark.parametrize(("path", "child"), CHILDREN)
def test_semantic_precision(data, path, child):
    scores = compute_held_out_scores("semantic", read_cached(data / path).children()[child])
    assert scores["precision", "noun"] >= 0.75
    assert scores["precision", "verb"] >= 0.75


def test_german_bootstrap_exceeds_its_seed_words(ud_directory):
    corpus = ls.read(sorted(ud_directory.glob("de_*")))
    accuracy, baseline = (
        compute_held_out_scores(name, corpus)["accuracy", ""] for name in ("bootstrap", "seeds-only")
    )
    assert corpus.language == "deu"
    assert accuracy > baseline + 0.2 > 0.4


@pytest.mark.parametrize("prefix", ["en_ewt", "de_gsd", "es_gsd", "id_gsd", "zh_gsd"])
def test_only_english_is_inferred_to_be_english(ud_directory, prefix):
    utterances = ls.read(ud_directory / f"{prefix}-ud-test.conllu").utterances
    expected = "eng" if prefix == "en_ewt" else "und"
    assert infer_language(utterances.vocabulary, utterances.counts) == expected


def test_audit_reports_tu_unless_the_french_pack_corrects_it(data):
    corpus = read_cached(data / LYON)
    uncorrected = replace(corpus, languages=np.full(len(corpus), "und", object))
    suspect = audit_gold(uncorrected)["suspect_words"][0]
    assert (suspect["word"], suspect["category"], suspect["likely_category"]) == ("tu", "verb", "pronoun")
    audit = audit_gold(corpus)
    assert audit["corrected_words"][0]["word"] == "tu"
    assert "tu" not in [row["word"] for row in audit["suspect_words"]]
