"""A batch model, a learner, a metric and a probe from a file outside the package, through a whole run."""

import json

import pandas as pd
import pytest
from matplotlib.text import Text

import learnersim as ls
from learnersim.cli.main import main

PLUGIN_SOURCE = '''
import learnersim as ls


class Suffix:
    """Groups words by their last letters."""

    label, color, source = "Last letters", "#123456", "Author (2030)"

    def __init__(self, letters=1):
        self.letters = letters

    def fit(self, utterances):
        self.words = {word for utterance in utterances for word in utterance}

    def categorize(self, utterance):
        return [word[-self.letters :] if word in self.words else None for word in utterance]


class Counter:
    token_count = 0

    def hear(self, utterance):
        self.token_count += len(utterance)

    def categorize(self, utterance):
        return [self.token_count] * len(utterance)


class Predictor:
    def hear(self, utterance): ...

    def compute_surprisal(self, utterance, vocabulary_size=50_000):
        return [1.0] * (len(utterance) + 1)


def count_heard_tokens(context):
    return len(context.heard.token_indices)


heard = ls.MetricSpec(
    "heard_tokens", count_heard_tokens, label="Tokens of input", range=(0, None), source="Writer (2031)"
)


def guess_category(context, word="ball"):
    category = str(context.model.categorize(word)[0])
    return {"guess": category, "guess_length": len(category)}


guess = ls.ProbeSpec("guess", guess_category, [ls.MetricSpec("guess_length", label="Letters guessed")])
'''

SCENARIO_TEXT = """
learners = ["plugins.py:Counter", "plugins.py:Predictor"]
compare = ["plugins.py:Suffix"]
baselines = []
metrics = ["plugins.py:heard"]
probes = [{name = "plugins.py:guess", word = "the"}]
checkpoints.words = [200, 800]
corpus.synthetic.words = 1000
vary."Suffix.letters" = [1, 2]
"""


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("plugins")
    (directory / "plugins.py").write_text(PLUGIN_SOURCE)
    (directory / "scenario.toml").write_text(SCENARIO_TEXT)
    run = ls.simulate(scenario=directory / "scenario.toml", out=directory / "run", jobs=2)
    assert not run.manifest["failures"]
    return directory / "run"


def test_plugin_metric_is_in_the_trajectory_of_each_model_that_categorizes(run_directory):
    run = ls.load_run(run_directory)
    trajectory = run.trajectory
    rows = trajectory.query("metric == 'heard_tokens'")
    assert rows.groupby("model").size().to_dict() == {
        "Counter": 6,
        "Suffix": 6,
    }  # 2 conditions, 3 checkpoints
    assert rows["value"].tolist() == rows["tokens"].tolist()
    assert "coverage" not in set(trajectory.query("model == 'Predictor'")["metric"])
    assert "Predictor" not in set(run.predictions()["model"])


def test_plugin_probe_gets_its_settings_and_the_swept_model(run_directory):
    probes = ls.load_run(run_directory).probes.query("model == 'Suffix'")
    assert probes.query("metric == 'guess_length'").groupby("condition")["value"].mean().tolist() == [1, 2]
    assert probes.query("metric == 'guess'").groupby("condition")["text"].last().tolist() == ["e", "he"]


def test_plugin_metadata_is_in_the_manifest_and_the_report(run_directory):
    manifest = json.loads((run_directory / "manifest.json").read_text(encoding="utf-8"))
    assert manifest["models"]["Suffix.letters=1"]["Suffix"]["color"] == "#123456"
    assert manifest["metrics"]["heard_tokens"]["range"] == [0, None]
    report = (run_directory / "report.html").read_text(encoding="utf-8")
    for text in ("Author (2030)", "Tokens of input", "Writer (2031)", "Letters guessed"):
        assert text in report


def test_figure_has_the_plugins_label_and_color(run_directory):
    trajectory = ls.analysis.load(run_directory).trajectory.query("condition == 'Suffix.letters=1'")
    figure = ls.analysis.plot_curves(trajectory, "heard_tokens")
    (axes,) = figure.axes
    assert "Last letters" in {text.get_text() for text in figure.findobj(Text)}
    assert "Tokens of input" in axes.get_ylabel() + axes.get_title("left")
    assert "#123456" in {line.get_color() for line in axes.lines}


def test_rerun_in_one_process_equals_the_workers(run_directory):
    expected, actual = ls.load_run(run_directory), ls.simulate(scenario=run_directory)
    pd.testing.assert_frame_equal(actual.trajectory, expected.trajectory)
    pd.testing.assert_frame_equal(actual.probes, expected.probes)


def test_models_command_describes_a_plugin_batch_model(run_directory, capsys):
    with pytest.raises(SystemExit, check=lambda error: not error.code):
        main(["models", f"{run_directory.parent / 'plugins.py'}:Suffix"])
    assert "Suffix (batch)" in capsys.readouterr().out
