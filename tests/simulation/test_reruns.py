"""A run directory is self-contained, and a rerun reports what has changed."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from joblib import parallel_config

import learnersim as ls
from learnersim.experiment import file_transfer
from learnersim.storage.csv_writer import write_csv

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:.*seed words")
QUICK_SETTINGS = {"learners": ["frames"], "twins": False, "baselines": [], "checkpoints": 1}
FORMAT_1_RUN = Path(__file__).parent / "format-1" / "run"
PROJECT_FILES = {
    "code/plugin.py": """
from pathlib import Path
from rerun_widths import WIDTH
Path("executed").touch()

class Prefix:
    def __init__(self, table=None):
        self.suffix = table.read_text() if table else ""
    def hear(self, utterance): ...
    def categorize(self, utterance):
        return [word[:WIDTH] + self.suffix for word in utterance]

class Length:
    def fit(self, utterances): ...
    def categorize(self, utterance):
        return list(map(len, utterance))

def heard_count(context):
    return len(context.heard)

def first_word(context):
    return context.heard.vocabulary[0]
""",
    "code/rerun_widths.py": "WIDTH = 2\n",
    "suffix.txt": "-",
    "a/seeds.csv": "word,category\nball,noun\nsee,verb\n",
    "b/seeds.csv": "word,category\nbook,noun\nwant,verb\n",
    "tags.csv": "tag,category\nn,noun\nv,verb\nnoun,noun\nverb,verb\n",
    "pack/wh-words.txt": "what\n",
    "pack/stimuli.csv": "role,category,text\nword,,dax\n"
    "familiarise,noun,the _\ntest,noun,a _\ntest,verb,you _\n",
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch, corpus):
    monkeypatch.chdir(tmp_path)
    write_csv(corpus[:300].to_table(), "speech.csv")


def assert_equal_tables(actual, expected):
    for name in ("trajectory", "lexicons", "probes"):
        pd.testing.assert_frame_equal(getattr(actual, name), getattr(expected, name), check_exact=True)


def test_a_moved_run_reruns_without_its_original_files(monkeypatch):
    file_transfer.write_files({name: text.encode() for name, text in PROJECT_FILES.items()}, Path("project"))
    original = ls.simulate(
        "speech.csv",
        **QUICK_SETTINGS | {"learners": ["project/code/plugin.py:Prefix", "seed-contexts"]},
        compare=["project/code/plugin.py:Length"],
        metrics=["project/code/plugin.py:heard_count"],
        probes=["nonce", "project/code/plugin.py:first_word"],
        table=Path("project/suffix.txt"),
        tags="project/tags.csv",
        language="project/pack",
        vary={"seed_words": ["project/a/seeds.csv", "project/b/seeds.csv"]},
    )
    assert {"nonce", "first_word"} == set(original.probes["probe"]) and not original.manifest["failures"]
    original.save("original")
    shutil.move("original", "elsewhere")
    shutil.move("speech.csv", "renamed.csv")
    shutil.rmtree("project")
    Path("executed").unlink()
    monkeypatch.delitem(sys.modules, "rerun_widths")

    loaded = ls.load_run("elsewhere")
    ls.analysis.summary(loaded)
    assert not Path("executed").exists()
    loaded.save("copy")

    rerun = ls.simulate("renamed.csv", scenario="copy", jobs=2)
    assert Path("executed").exists() and rerun.manifest["fingerprint"] == original.manifest["fingerprint"]
    assert_equal_tables(rerun, original)


def test_a_manifest_without_its_directory_uses_the_original_files():
    Path("seeds.csv").write_text(PROJECT_FILES["a/seeds.csv"])
    run = ls.simulate(
        "speech.csv", **QUICK_SETTINGS | {"learners": ["seed-contexts"]}, seed_words="seeds.csv"
    )
    run.save("run")
    manifest_path = shutil.copy("run/manifest.json", "shared.json")
    assert_equal_tables(ls.simulate(scenario=manifest_path), run)
    Path("seeds.csv").write_text(PROJECT_FILES["b/seeds.csv"])
    assert_equal_tables(ls.simulate(scenario="run"), run)
    with pytest.warns(UserWarning, match="may differ .*seed-contexts.seed_words differs"):
        ls.simulate(scenario=manifest_path)


def test_an_oversized_file_is_reported_and_not_copied(monkeypatch):
    monkeypatch.setattr(file_transfer, "MAX_STORED_BYTES", 10)
    Path("tags.csv").write_text(PROJECT_FILES["tags.csv"])
    with pytest.warns(UserWarning, match="tags.csv is over .* bytes"):
        assert not ls.simulate("speech.csv", **QUICK_SETTINGS, tags="tags.csv").files


@pytest.mark.parametrize("overrides", [{"budget": 50}, {"ages": "12-20"}, {"learners": ["seed-contexts"]}])
def test_an_override_neither_causes_nor_hides_a_changed_fingerprint(corpus, overrides):
    ls.simulate("speech.csv", **QUICK_SETTINGS).save("run")
    ls.simulate(scenario="run", **overrides)
    write_csv(corpus[1:300].to_table(), "speech.csv")
    with pytest.warns(UserWarning, match="may differ .*the speech of synthetic differs"):
        ls.simulate(scenario="run", **overrides)


def test_a_changed_default_is_named():
    ls.simulate("speech.csv", **QUICK_SETTINGS).save("run")
    manifest = json.loads((path := Path("run/manifest.json")).read_text())
    manifest["models"][""]["frames"]["params"]["categories"] = 30
    path.write_text(json.dumps(manifest | {"fingerprint": "earlier"}))
    with pytest.warns(UserWarning, match="frames.categories was 30, and is 45"):
        ls.simulate(scenario="run")


def test_a_format_1_manifest_reruns_and_says_what_can_differ():
    with pytest.warns(UserWarning, match="the speech is the same; it is a format 1 run"):
        rerun = ls.simulate(scenario=FORMAT_1_RUN)
    columns = ["model", "condition", "checkpoint", "tokens"]
    actual, expected = (
        run.trajectory[columns].drop_duplicates() for run in (rerun, ls.load_run(FORMAT_1_RUN))
    )
    assert actual.to_numpy().tolist() == expected.to_numpy().tolist()


def test_a_format_1_run_gains_the_new_columns_and_survives_saving():
    run = ls.load_run(FORMAT_1_RUN)
    stored = pd.read_csv(FORMAT_1_RUN / "trajectory.csv")
    assert run.trajectory["value"].equals(stored["value"])
    for table in (run.trajectory, run.lexicons, run.probes):
        assert set(table["tagset"]) == {"mor"} and set(table["language"]) == {""}
    assert run.trajectory[["scrambled", "untrained"]].isna().all(axis=None)
    assert run.manifest["children"]["synthetic"]["tagset"] == "mor" and not run.select()[0].controls
    run.save("copy")
    assert_equal_tables(ls.load_run("copy"), run)


def test_a_dataframe_is_read_like_its_file():
    table = pd.read_csv("speech.csv", keep_default_na=False)
    run = ls.simulate(table, **QUICK_SETTINGS, ages="12-18")
    assert_equal_tables(run, ls.simulate("speech.csv", **QUICK_SETTINGS, ages="12-18"))
    run.save("run")
    assert_equal_tables(ls.simulate(scenario="run"), run)


def test_a_model_without_scores_is_not_taken_for_a_truncated_table():
    class Predictor:
        def hear(self, utterance): ...
        def compute_surprisal(self, utterance, vocabulary_size=50_000):
            return [1.0] * (len(utterance) + 1)

    ls.simulate("speech.csv", **QUICK_SETTINGS | {"learners": ["frames", Predictor]}).save("run")
    assert [series.model for series in ls.load_run("run").select()] == ["frames"]


def test_joblibs_backend_does_not_affect_a_run():
    with parallel_config(backend="multiprocessing"):
        run = ls.simulate("speech.csv", **QUICK_SETTINGS, jobs=2)
    assert_equal_tables(run, ls.simulate("speech.csv", **QUICK_SETTINGS))
