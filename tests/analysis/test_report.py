import html
import json
import os
import re
import shutil
import subprocess

import pytest

import learnersim as ls
from learnersim import analysis
from learnersim.analysis.report.section import ReportContext
from learnersim.analysis.report.sections import methods
from learnersim.analysis.templating import TEMPLATES
from learnersim.core.registry import list_model_specs
from learnersim.storage.csv_writer import read_csv

MARKUP_WORDS = ["<b>", "$\\frac{$", "a_b", "=1+1", "<script>document.title='ran'</script>"]
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
INSPECTION_PAGE = """<iframe src="report.html" width="{width}" height="800" onload="
    const page = this.contentDocument;
    document.body.textContent = JSON.stringify({{
        title: page.title,
        images: [...page.images].map(image => image.naturalWidth),
        injected: page.querySelectorAll('b, script').length,
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        deadLinks: [...page.links].filter(link => !page.querySelector(link.hash)).length,
        fetched: this.contentWindow.performance.getEntriesByType('resource').length,
        text: page.body.textContent,
    }})"></iframe>"""


class ByLength:
    def __init__(self):
        self.vocabulary = set()

    def hear(self, utterance):
        self.vocabulary.update(utterance)

    def categorize(self, utterance):
        return [len(word) if word in self.vocabulary else None for word in utterance]


@pytest.fixture(scope="module", name="directory")
def write_small_report(run, tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    run.save(directory)
    (directory / "ages.csv").write_text(
        "word,age_months\n"
        + "".join(f"{word},{12 + age}\n" for age, word in enumerate(run.series[0].sample.vocabulary[:40])),
        encoding="utf-8",
    )
    analysis.write_report(directory, directory, ages=directory / "ages.csv")
    return directory


@pytest.fixture(scope="module", name="markup_directory")
def write_markup_report(tmp_path_factory):
    """An untagged corpus with no ages, whose words and file name look like markup."""
    directory = tmp_path_factory.mktemp("markup")
    rows = (f"{line},{word}\n" for line in range(60) for word in [*MARKUP_WORDS, f"w{line % 7}"])
    (directory / "a&lt;$_$.csv").write_text("utterance,word\n" + "".join(rows), encoding="utf-8")
    run = ls.simulate(directory / "a&lt;$_$.csv", learners=[ByLength], checkpoints=3, title="<b>Mine</b>")
    analysis.write_report(run, directory)
    return directory


def read_page_text(directory):
    page = (directory / "report.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def render_methods(results):
    values = methods.build_section(ReportContext(results)).values
    return " ".join(TEMPLATES.get_template("methods.html").render(values, interval_note="").split())


def test_the_report_is_complete_and_in_order(run, directory):
    text = read_page_text(directory)
    parts = [
        "Synthetic speech",
        *analysis.finding(run),
        "Figure 1.",
        "Table 1.",
        "Age ",
        "Nothing was skipped",
    ]
    parts += ["frames follows Wang & Mintz (2008)", "over children", run.manifest["command"]]
    for part in parts:
        text = text[text.index(part) :]
    figures = ["development-words", "development-age", "per-category", "accuracy-completeness", "confusion"]
    for name in [*figures, "word-paths", "probes", "tree-redington"]:
        assert {file.suffix for file in (directory / "figures").glob(f"{name}.*")} == {".png", ".pdf"}
    for name in ["against-batch", "controls", "probes", "memory", "by-word"]:
        assert {file.suffix for file in (directory / "tables").glob(f"{name}.*")} == {".csv", ".tex"}


def test_the_saved_table_holds_the_trajectorys_numbers(run, directory):
    scores = run.trajectory.query("model == 'frames' and metric == 'token_accuracy'")
    expected = scores.sort_values("tokens").groupby("child")["value"].last().mean()
    assert read_csv(directory / "tables" / "against-batch.csv")["online"][0] == pytest.approx(expected)


def test_an_untagged_corpus_is_shown_by_perplexity_over_words_alone(markup_directory):
    assert "ended with perplexity" in read_page_text(markup_directory)
    assert "unbudgeted" in read_page_text(markup_directory)
    assert "supervised" not in read_page_text(markup_directory)
    assert (markup_directory / "figures" / "development-words.png").exists()
    assert not (markup_directory / "figures" / "development-age.png").exists()


def test_words_stay_text_in_the_page(markup_directory):
    assert all(
        word in read_page_text(markup_directory) for word in [*MARKUP_WORDS, "<b>Mine</b>", "a&lt;$_$"]
    )


@pytest.mark.skipif(not BROWSER, reason="chromium is not on PATH")
def test_the_page_in_a_browser(markup_directory, tmp_path):
    (markup_directory / "inspect.html").write_text(INSPECTION_PAGE.format(width=400), encoding="utf-8")
    disabled_features = ["quic", "background-networking", "component-update", "sync", "gpu"]
    command = [BROWSER, "--headless", "--no-first-run", *(f"--disable-{name}" for name in disabled_features)]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command += [f"--user-data-dir={tmp_path}", "--allow-file-access-from-files", "--dump-dom"]
    process = subprocess.run(
        [*command, (markup_directory / "inspect.html").as_uri()], capture_output=True, timeout=120
    )
    page = json.loads(html.unescape(re.search(r"<body>(.*)</body>", process.stdout.decode(), re.DOTALL)[1]))
    assert page["title"] == "<b>Mine</b>"
    assert len(page["images"]) == len(list((markup_directory / "figures").glob("*.png")))
    assert min(page["images"]) > 500
    assert [page[key] for key in ("injected", "overflow", "deadLinks", "fetched")] == [0, 0, 0, 0]
    assert all(word in page["text"] for word in MARKUP_WORDS)


def test_a_model_is_described_and_paired_by_the_settings_that_it_uses():
    corpus, options = ls.synthetic(2_000), {"checkpoints": 1, "baselines": [], "learners": []}
    seeds = {"the": "determiner", "you": "pronoun", "a": "determiner"}
    prototype_params = {"iterations": 1, "order": 2, "similarity": None}
    params = {"all": {"seed_words": seeds}, "prototypes": prototype_params}
    seeded = ls.simulate(
        corpus, compare=["prototypes", "phrase-bayes", "kl-clusters"], params=params, **options
    )
    for model in ("prototypes", "phrase-bayes"):
        assert len(analysis.paired_differences(seeded, "kl-clusters", model, "accuracy")) == 1
    text = render_methods(analysis.load(seeded))
    assert "categories=" not in text and "similarity=none" in text and "3 seed words" in text

    params = {"prototypes": prototype_params | {"source": "brown", "categories": 5}}
    text = render_methods(
        analysis.load(ls.simulate(corpus, compare=["prototypes"], params=params, **options))
    )
    assert "categories=5" in text and "supervised" not in text


def test_two_jobs_write_the_files_of_one_wherever_the_workers_were_started(tmp_path, monkeypatch):
    settings = {"learners": ["frames"], "checkpoints": 3, "out": "run"}
    ls.simulate(ls.synthetic(words=2_000), **settings | {"out": None}, jobs=2)
    files = []
    for jobs in (1, 2):
        (directory := tmp_path / str(jobs)).mkdir()
        monkeypatch.chdir(directory)
        ls.simulate(ls.synthetic(words=2_000), **settings, jobs=jobs)
        files.append({file.relative_to(directory): file.read_bytes() for file in directory.rglob("*.*")})
    assert {"report.html", "trajectory.csv", "final-scores.csv"} <= {file.name for file in files[0]}
    assert files[0] == files[1]


def test_a_bad_table_of_ages_leaves_nothing_written(run, tmp_path):
    (tmp_path / "ages.csv").write_text("word,age_months\ndog,soon\n", encoding="utf-8")
    with pytest.raises(ValueError, match="line 2"):
        analysis.write_report(run, tmp_path / "report", ages=tmp_path / "ages.csv")
    assert not (tmp_path / "report").exists()


def test_the_methods_distinguish_original_models_from_published_ones(run):
    results = analysis.load(run)
    assert "own model" not in render_methods(results)
    results.models["", "frames"] |= {"name": "hmm", "own": True}
    assert "hmm is learnersim’s own model" in render_methods(results)
    assert not any(
        list_model_specs()[name.split()[0]].is_original
        for names in methods.PUBLISHED_COUNTERPARTS.values()
        for name in names
    )


def test_the_methods_give_every_size_of_a_varied_seed_list(run):
    results = analysis.load(run)
    for words in ("ab", "abc"):
        results.models[words, "redington"] = results.models["", "redington"] | {
            "params": {"seed_words": dict.fromkeys(words)}
        }
    assert "a list of 2 or 3 seed words" in render_methods(results)


def test_the_probe_table_shows_the_controls_and_the_gains(directory):
    row = read_csv(directory / "tables" / "probes.csv").query("model == 'frames'").iloc[0]
    assert row["gain_scrambled"] == pytest.approx(row["value"] - row["scrambled"])
    assert "Gain over scrambled" in (directory / "tables" / "probes.tex").read_text(encoding="utf-8")


def test_captions_describe_only_what_was_run(tmp_path):
    options = {"twins": False, "baselines": [], "controls": False, "checkpoints": 2}
    analysis.write_report(ls.simulate(ls.synthetic(2_000), learners=["frames"], **options), tmp_path)
    text = read_page_text(tmp_path).lower()
    for phrase in ("batch twin", "batch model", "dashed", "baseline", "over children", "control is"):
        assert phrase not in text


class LengthModel:
    label, color = "Word length", "#123456"

    def fit(self, utterances):
        self.vocabulary = {word for utterance in utterances for word in utterance}

    categorize = ByLength.categorize


def probe_first_word(context):
    return {"first_label": int(context.labels[0]), "first_word": f"word:{context.words[0]}"}


def test_plugin_models_metrics_and_probes_reach_the_report(tmp_path):
    metric = ls.MetricSpec(
        "labeled", lambda context: 100 * (context.labels >= 0).mean(), label="Labeled %", range=(0, 100)
    )
    options = {"learners": [], "baselines": [], "checkpoints": 2, "batch_checkpoints": 2}
    run = ls.simulate(
        ls.synthetic(2_000), compare=[LengthModel], metrics=[metric], probes=[probe_first_word], **options
    )
    run.save(tmp_path)
    analysis.write_report(tmp_path, tmp_path)
    for phrase in ("Labeled %", "First label", "word:", "LengthModel is a user’s own batch model"):
        assert phrase in read_page_text(tmp_path)
    assert {"development-plugin-metrics", "probes"} <= {
        path.stem for path in (tmp_path / "figures").iterdir()
    }
    (ax,) = analysis.plot_curves(analysis.load(tmp_path).trajectory, "labeled").axes
    assert (ax.get_ylabel(), ax.lines[0].get_color()) == ("Labeled %", "#123456")
    assert ax.get_ylim() == pytest.approx((-3, 104))
    assert ax.get_legend().get_texts()[0].get_text() == "Word length"


@pytest.mark.parametrize(("inference", "is_published"), [("exchange", False), ("vb", True)])
def test_the_methods_credit_batch_hmm_to_papers_only_for_their_inference(inference, is_published):
    params = {"batch-hmm": {"inference": inference, "iterations": 2}}
    run = ls.simulate(ls.synthetic(500), learners=[], compare=["batch-hmm"], params=params, checkpoints=1)
    models = methods.build_section(ReportContext(analysis.load(run))).values["models"]
    assert {model["name"]: model["own"] for model in models}["batch-hmm"] is not is_published
