"""The report's sentences and labels say only what was run, and say it once."""

from dataclasses import replace
from math import nan

import pandas as pd
import pytest

import learnersim as ls
from learnersim import analysis
from learnersim.analysis.figures.word_prediction import plot_prediction
from learnersim.analysis.report.section import ReportContext
from learnersim.analysis.report.sections import emergence, methods, prediction
from learnersim.analysis.templating import TEMPLATES
from learnersim.corpus.concatenation import concatenate_corpora

MINIMAL = {"checkpoints": 2, "baselines": [], "learners": ["hmm"]}


@pytest.fixture(scope="module")
def hmm_run():
    return ls.simulate(ls.synthetic(4_000, children=4), **MINIMAL)


@pytest.fixture(scope="module")
def bilingual_results(hmm_run):
    def relabel_children(table):
        is_french = table["child"].isin(list(hmm_run.manifest["children"])[2:])
        return table.assign(language=table["language"].mask(is_french, "fra"))

    tables = {name: relabel_children(getattr(hmm_run, name)) for name in ("trajectory", "probes", "lexicons")}
    return analysis.load(replace(hmm_run, **tables))


def test_a_rival_is_not_said_to_be_scored_on_gold_tags(hmm_run):
    values = methods.build_section(ReportContext(analysis.load(hmm_run))).values
    assert "ngram" in set(hmm_run.trajectory["model"])
    assert list(values["models_by_tags"]["twelve"]) == ["hmm", "batch-hmm"]


def test_each_language_has_its_own_prediction_panels_and_chance(bilingual_results):
    figure = prediction.build_section(ReportContext(bilingual_results)).figures["prediction"]
    panels = [(ax.get_ylabel(), ax.get_title("left")) for ax in plot_prediction(figure.table).axes]
    assert [title for label, title in panels if "order" in label] == ["eng", "fra"]


def test_word_order_from_few_utterances_is_not_drawn(hmm_run):
    probes = hmm_run.probes
    is_count = probes["metric"].eq("input_ordering_count") & probes["checkpoint"].eq(0)
    run = replace(hmm_run, probes=probes.assign(value=probes["value"].mask(is_count, 1)))
    table = prediction.build_section(ReportContext(analysis.load(run))).figures["prediction"].table
    assert is_count.any() and table["count"].min() >= prediction.MIN_PLOTTED_UTTERANCES


def test_a_truncated_order_figure_still_names_the_language(bilingual_results, monkeypatch):
    monkeypatch.setattr(emergence, "MAX_PANELS", 1)
    figure = emergence.build_section(ReportContext(bilingual_results)).figures["category-order"]
    assert emergence.plot_category_order(figure.table).axes[0].get_title("left") in ("hmm, eng", "hmm, fra")


def test_an_onset_after_an_undated_checkpoint_has_only_an_upper_bound():
    row = {"age_months_after": nan, "age_months_by": 21, "censoring": "interval"}
    assert emergence.format_onset(row, "age_months") == "by 1;9"


def test_an_uncertain_gain_is_distinguished_from_no_gain(make_run):
    curves = [
        {"values": [0.6] * 3, "scrambled": 0.3},
        {"values": [0.7] * 3, "scrambled": 0.3, "child": "Bob"},
    ]
    (sentence,) = analysis.list_summary_notes(make_run(*curves))
    assert sentence.startswith("No result, since the 95% interval of a positive gain")


@pytest.mark.parametrize(("baseline", "is_flagged"), [(0.45, True), (0.35, False)])
def test_a_score_below_the_frequency_baseline_is_stated(make_run, baseline, is_flagged):
    commonest = {"model": "commonest", "kind": "baseline", "twin": "", "values": [baseline] * 3}
    text = " ".join(analysis.finding(make_run({"values": [0.4] * 3}, commonest)))
    assert ("word frequency alone: V-measure for hmm." in text) == is_flagged


def test_the_models_skipped_for_one_child_share_a_sentence(make_run):
    run = make_run({"values": [0.2] * 3})
    run.manifest["skipped_models"] = [
        {"model": name, "child": "Ann", "reason": f"{name} has no seed words"} for name in ("a", "b")
    ]
    assert analysis.list_summary_notes(run) == ["Not run for Ann: a and b (a has no seed words)."]


def test_a_child_outside_the_means_causes_no_seed_word_note():
    first, second = ls.synthetic(3_000, children=2).children().values()
    params = {"seed-contexts": {"seed_words": {first[0].words[0]: "noun", "ball": "noun", "eat": "verb"}}}
    settings = MINIMAL | {"learners": ["seed-contexts"], "params": params}
    assert ls.simulate(concatenate_corpora([first, second[:3]]), **settings).manifest["notes"] == []


def test_skipped_lines_with_one_cause_do_not_hide_the_others():
    skipped = pd.DataFrame({"file": "a.cha", "line": range(1, 302), "cause": ["common"] * 300 + ["rare"]})
    corpus = {"name": "a", "summary": {"skipped": skipped.to_dict("records")}}
    text = TEMPLATES.get_template("corpus.html").render(
        runs={"a": {"manifest": {"corpus": corpus}}}, table=lambda name, caller: ""
    )
    assert text.count("common") == 1 and "297 more" in text and "line 301: rare" in text
