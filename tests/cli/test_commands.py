import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import learnersim as ls
from learnersim.cli.main import main
from learnersim.core.registry import list_model_specs
from learnersim.storage.csv_writer import read_csv, write_csv


@pytest.fixture
def invoke_cli(tmp_path, monkeypatch, capsys):
    """Return a function that runs a command beside a small corpus, giving (exit code, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)
    write_csv(ls.synthetic(1_500).to_table(), "speech.csv")

    def invoke_command(command):
        with pytest.raises(SystemExit) as exit_info:
            main(command.split())
        return exit_info.value.code, *capsys.readouterr()

    return invoke_command


def test_run_shows_progress_prints_the_comparison_and_writes_the_directory(invoke_cli):
    code, out, err = invoke_cli(
        "run --set synthetic.words=4000 --budget 500 --seed 2 --set hmm.categories=12"
    )
    assert code == 0 and "Simulating" in err and "Synthetic corpus" in out
    assert all(word in out for word in ("frames", "hmm", "bootstrap", "semantic", "online", "batch"))
    directory = Path("runs/synthetic")
    table = pd.read_csv(directory / "trajectory.csv")
    online = table[table["kind"] == "online"]
    assert online.groupby("model")["tokens"].nunique().min() >= 20
    assert set(online["budget"]) == {500} and set(table["seed"]) == {2}
    assert set(table.loc[table["model"] == "batch-hmm", "categories"]) == {12}
    assert (directory / "figures" / "development-age.png").exists() and not (
        directory / "unfinished"
    ).exists()
    assert "learnersim run --scenario runs/synthetic/manifest.json" in (directory / "report.html").read_text(
        "utf-8"
    )


def test_report_compares_runs_in_a_new_directory_and_leaves_them_alone(invoke_cli, monkeypatch):
    for budget in (50, 500):
        ls.simulate("speech.csv", learners=["frames"], budget=budget, checkpoints=2).save(f"b{budget}")
    monkeypatch.setattr("learnersim.analysis.report.page.SECTIONS", [])
    code, out, _ = invoke_cli("report b50 b500")
    assert code == 0 and "budget=50 " in out and Path("runs/comparison/report.html").exists()
    assert invoke_cli("report b50 b500 --out b50")[0] == 1 and not Path("b50/report.html").exists()
    assert invoke_cli("report b50")[0] == 0 and Path("b50/report.html").exists()


@pytest.mark.parametrize(("name", "params"), [("frames", {"budget": 99}), ("batch-frames", {})])
def test_tag_agrees_with_python(invoke_cli, name, params):
    assert (
        invoke_cli(f"tag speech.csv --model {name} --budget 99 --seed 1 --set categories=7 --out t.csv")[0]
        == 0
    )
    table, corpus = read_csv("t.csv", ["word", "gold", "category"]), ls.read("speech.csv")
    model = ls.model(name, categories=7, seed=1, **params).fit(corpus)
    assert list(table) == ["utterance", "word", "gold", "category"]
    assert table["category"].tolist() == [label or "" for u in corpus for label in model.categorize(u)]
    assert (
        table[["utterance", "word"]].to_numpy().tolist()
        == corpus.to_table()[["utterance", "word"]].to_numpy().tolist()
    )
    assert set(table.loc[table["word"] == "the", "gold"]) == {"determiner"}


def test_tag_names_the_seed_files_categories_and_the_words_that_never_occur(invoke_cli):
    Path("seeds.csv").write_text("word,category\nyou,[b]person\nblicket,thing\n", encoding="utf-8")
    code, _, err = invoke_cli(
        "tag speech.csv --model seeds-only --seed-words seeds.csv --ages 12-20 --out t.csv"
    )
    assert code == 0 and "1 of 2 seed words never occur in the speech to speech: blicket" in err
    assert set(read_csv("t.csv")["category"]) == {"", "[b]person"}
    assert len(read_csv("t.csv")) == len(ls.read("speech.csv", ages=(12, 20)).utterances.token_indices)


def test_corpus_show_and_export(invoke_cli):
    turns = "*MOT:\tsee the ball .\nstray [red]line\n*CHI:\tball .\n"
    Path("a.cha").write_text(f"@Begin\n@Participants:\tCHI Ann Target_Child, MOT Mother\n{turns}@End\n")
    code, out, _ = invoke_cli("corpus show a.cha")
    assert code == 0 and "Ann" in out and "a.cha, line 4" in out
    assert invoke_cli("corpus export a.cha --speakers all --out all.csv")[0] == 0
    assert read_csv("all.csv")["word"].tolist() == ["see", "the", "ball", "ball"]


def test_an_output_neither_replaces_nor_joins_the_files_of_a_corpus_directory(invoke_cli):
    before = Path("speech.csv").read_bytes()
    assert "is an input" in invoke_cli("tag . --model chance --out speech.csv")[2]
    assert "would become part of the corpus" in invoke_cli("corpus export . --out more.csv")[2]
    assert [file.read_bytes() for file in Path().iterdir()] == [before]


def test_a_table_may_be_written_beside_transcripts_and_again(invoke_cli):
    Path("a.cha").write_text("@Begin\n@Participants:\tMOT Mother\n*MOT:\tsee the ball .\n@End\n")
    for _ in range(2):
        assert invoke_cli("corpus export . --out words.csv")[0] == 0
        assert read_csv("words.csv")["word"].tolist() == ["see", "the", "ball"]


def test_export_does_not_replace_the_file_that_its_output_goes_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as stream:
        command = [sys.executable, "-m", "learnersim", "corpus", "export", "--out", str(log)]
        assert subprocess.run(command, stdout=stream, stderr=subprocess.DEVNULL).returncode == 1
    assert log.read_text() == "earlier\n"


def test_a_probe_named_on_the_command_line_takes_settings(invoke_cli):
    code, _, err = invoke_cli("run speech.csv --probes nonce --set probes.0.stimuli=mine.csv")
    assert code == 1 and "mine.csv" in err


def test_models_lists_and_describes_every_model(invoke_cli):
    listing = invoke_cli("models")[1]
    for name, spec in list_model_specs().items():
        code, out, _ = invoke_cli(f"models {name}")
        assert code == 0 and name in listing and all(field in out for field in spec.params.model_fields)


def test_check_fails_a_learner_that_is_random(invoke_cli):
    methods = "    def hear(self, u): pass\n    def categorize(self, u): return [os.urandom(1) for w in u]\n"
    Path("mine.py").write_text(f"import os\nclass Plugin:\n{methods}")
    code, out, _ = invoke_cli("check mine.py:Plugin")
    assert code == 1 and "failed" in out.lower()


@pytest.mark.parametrize(
    ("command", "expected_text"),
    [
        ("run missing.cha", "missing.cha"),
        ("run empty.txt", "empty.txt"),
        ("run binary.cha", "binary.cha"),
        ("run cut.zip", "cut.zip"),
        ("run columns.csv", "word"),
        ("run one.txt", "one utterance"),
        ("run --budget -5", "-5"),
        ("run --learners framez", "'frames'"),
        ("run --compare hmm", "under learners"),
        ("run --set hmm.categorie=3", "'categories'"),
        ("run --set hmm", "NAME=VALUE"),
        ("run --scenario missing.toml", "missing.toml"),
        ("run speech.csv --child bob", "bob"),
        ("run speech.csv --ages 30", "18-30"),
        ("run speech.csv --out speech.csv", "speech.csv"),
        ("run speech.csv --out speech.csv/below", "speech.csv"),
        ("run speech.csv --seed-words columns.csv", "columns.csv"),
        ("sweep speech.csv --vary budget=100,lots", "lots"),
        ("sweep speech.csv --replications 0", "replications"),
        ("sweep speech.csv --jobs 0", "jobs"),
        ("tag speech.csv --model brown --budget -1 --out t.csv", "-1"),
        ("tag speech.csv --model frames --tags sevn --out t.csv", "'seven'"),
        ("tag speech.csv --model frames --out speech.csv", "an input"),
        ("corpus export speech.csv --out .", "directory"),
        ("corpus fetch ud-child", "'ud-childes'"),
        ("corpus export speech.csv --out binary.cha", "like a corpus"),
        ("run speech.csv --set paths=", "path is empty"),
        ("run plan.toml", "--scenario"),
        ("run --scenario manifest.json", "damaged"),
        ("run speech.csv --seed-words mixed.csv", "line 3: the category 'noun' is 'Noun' above"),
        ("run speech.csv --set seeding.ages=ageless.csv", "no word with an age"),
        ("report nowhere", "nowhere"),
        ("report nowhere --ages-measure understands", "need --ages"),
        ("run speech.csv --child-table missing.csv", "missing.csv"),
        ("run speech.csv --language frenhc", "'frenhc'"),
        ("run --child-pattern x", "child_pattern"),
        ("models brwn", "'brown'"),
    ],
)
def test_invalid_input_gets_one_message_and_leaves_nothing(invoke_cli, command, expected_text):
    invalid_files = {
        "empty.txt": b"",
        "binary.cha": bytes(range(256)),
        "cut.zip": b"PK\3\4abc",
        "one.txt": b"hi there",
    }
    invalid_files |= {
        "plan.toml": b"seed = 1\nbudget = 50",
        "manifest.json": b'{"format": 1, "scenario": [1]}',
    }
    invalid_files |= {
        "mixed.csv": b"word,category\na,Noun\nb,noun\n",
        "ageless.csv": b"word,age_months\na,NA\n",
    }
    for name, content in (invalid_files | {"columns.csv": b"utterance,wort\n1,a\n"}).items():
        Path(name).write_bytes(content)
    before = {file: file.read_bytes() for file in Path().iterdir()}
    code, out, err = invoke_cli(command)
    assert code == 1 and not out and len(err.splitlines()) == 1 and expected_text in err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


IMPORT_CHECK_SCRIPT = """
import sys
from learnersim.cli.main import main
for command in ("--help", "run --help", "models", "models hmm", "run --nonsense", "run --budget -1",
                "sweep --learners hm", "run --set hmm.x=1", "tag a --model hm --out b", "corpus show -x",
                "run nowhere.zip", "run --jobs 0", "run --tags twelv", "report nowhere"):
    try:
        main(command.split())
    except SystemExit:
        pass
print("loaded:", *sorted({"numba", "pandas", "matplotlib"} & set(sys.modules)))
"""


def test_help_and_argument_errors_load_nothing_heavy_in_an_ascii_terminal():
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    process = subprocess.run(
        [sys.executable, "-c", IMPORT_CHECK_SCRIPT], capture_output=True, text=True, env=env, check=True
    )
    assert process.stdout.splitlines()[-1] == "loaded:"


def test_compiling_in_a_worker_is_announced_once(invoke_cli, monkeypatch):
    monkeypatch.setattr("learnersim.analysis.report.write_report", lambda runs, directory, jobs: None)
    hear = "    def hear(self, u): self.n = getattr(self, 'n', 0) or __import__('numba').njit(lambda: 1)()\n"
    Path("mine.py").write_text(f"class Plugin:\n{hear}    def categorize(self, u): return list(u)\n")
    code, _, err = invoke_cli(
        "sweep speech.csv --learners mine.py:Plugin --replications 2 --jobs 2 --set baselines="
    )
    assert code == 0 and err.count("Compiling") == 1


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    from numba.core import caching

    from learnersim.jit import compile_kernel

    def raise_permission_error(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", raise_permission_error)
    assert compile_kernel(lambda n: n + 1)(1) == 2


def test_compiling_is_announced_once(capsys):
    from numba import njit

    from learnersim.cli.display import report_compilation

    with report_compilation():
        assert njit(lambda: 1)() + njit(lambda: 2)() == 3
    assert capsys.readouterr().err.count("Compiling") == 1
