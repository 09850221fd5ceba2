import re
from pathlib import Path

import numpy as np
import pytest

import learnersim as ls
from learnersim.analysis import load
from learnersim.analysis.report.section import ReportContext
from learnersim.analysis.report.sections import SECTIONS
from learnersim.experiment.notes import format_notes
from learnersim.experiment.planner import build_plan
from learnersim.simulation.corpus_cache import CorpusCache
from tests.simulation.helpers import write_table

SHIPPED = sorted(
    p for p in (Path(__file__).parents[2] / "scenarios").iterdir() if p.suffix in (".toml", ".py")
)
pytestmark = pytest.mark.filterwarnings("ignore:.*seed words", "ignore:.*budget has grown")

SCRIPT = """
import learnersim as ls

class Last:
    word = None
    def hear(self, utterance):
        self.word = utterance[0]
    def categorize(self, utterance):
        return [self.word] * len(utterance)

def teacher(agent):
    yield agent.at(words=10)
    while True:
        agent.hear("dax")
        yield agent.at(words=agent.progress.token_count + 1)

scenario = ls.scenario(corpus="speech.txt", learners=[Last], processes=[teacher], checkpoints=3, baselines=[])
"""


def test_the_manual_lists_every_shipped_scenario():
    manual = (Path(__file__).parents[2] / "docs" / "scenarios.md").read_text(encoding="utf-8")
    assert SHIPPED and [file.name for file in SHIPPED if f"| `{file.name}` |" not in manual] == []


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_a_shipped_scenario_runs_and_draws_its_figure(file):
    scenario = ls.load_scenario(file)
    extreme_values = {name: [values[0], values[-1]] for name, values in scenario.vary.items()}
    small = {"synthetic": {"words": 1_500}, "checkpoints": 2, "batch_checkpoints": 1, "replications": 1}
    run = ls.simulate(scenario=scenario, vary=extreme_values, **small)
    assert scenario.title.endswith("?") and not run.manifest["failures"]
    assert run.trajectory["condition"].nunique() == 2 ** len(extreme_values)
    name = re.search(r"Figure: (\S+)", file.read_text(encoding="utf-8"))[1]
    context = ReportContext(load(run))
    sections = filter(None, (module.build_section(context) for module in SECTIONS))
    figures = (item for section in sections for item in section.figures.items())
    figure = next(figure for key, figure in figures if re.sub(r"\W+", "-", key) == name)
    assert any(axes.has_data() for axes in figure.plot(figure.table).axes)


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_a_shipped_scenario_accepts_speech_without_ages_or_tags(file, tmp_path):
    turn = "*MOT:\tthe balls fell .\n%mor:\tdet|the n|ball-PL v|fall&PAST .\n"
    (tmp_path / "a.cha").write_text(f"@Begin\n@Participants:\tMOT Mother\n{turn * 9}@End\n", encoding="utf-8")
    assert build_plan(ls.load_scenario(file).update_values({"paths": tmp_path / "a.cha"})).tasks


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learner = ['frames']", "'learner'. Did you mean 'learners'"),
        ("[sleep]\nforgett = 0.1", "'forgett'. Did you mean 'forget'"),
        ("learners = ['frame']", "Did you mean 'frames'"),
        ("learners = ['brown']", "list it under compare"),
        ("learners = ['frames', 'frames']", "listed twice"),
        ("[params.frames]\ncategorys = 3", "Did you mean 'categories'"),
        ("[params.brown]\ncategories = 3", "model of this run 'brown'"),
        ("[vary]\nbugdet = [100, 200]", "Did you mean 'budget'"),
        ("[vary]\nbudget = [100, -1]", r"budget.*-1"),
        ("[vary]\nbudget = [100, 100]", "twice"),
        ("[vary]\nseed = [1, 2]", "replications"),
        ("[growth]\nstart = 100", "either ages or words"),
        ("budget = 'none'\n[growth]\nstart = 100\nwords = 9", "budget to grow to"),
        ("shares = {frames = 1}", "no share"),
        ("probes = ['nonse']", "Did you mean 'nonce'"),
        ("tags = 'twelv'", "Did you mean 'twelve'"),
        ('corpus = "C:\\Users\\me"', "not valid TOML.*single quotes"),
        ("", "empty"),
    ],
)
def test_a_mistake_is_named_before_any_work(tmp_path, text, message, corpus):
    (tmp_path / "scenario.toml").write_text(text, encoding="utf-8")
    with pytest.raises(ls.LearnersimError, match=message):
        build_plan(ls.load_scenario(tmp_path / "scenario.toml"), CorpusCache(corpus))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_scenario_saved_on_windows_finds_the_files_beside_it(tmp_path, encoding):
    (tmp_path / "données").mkdir()
    write_table(tmp_path / "données" / "t.csv", [(20, "Mother", ["the ball"] * 9)])
    (tmp_path / "données" / "seeds.csv").write_text("word,category\nball,noun", encoding="utf-8")
    (tmp_path / "ages.csv").write_text("Word;Age_months\nball;14,5", encoding="utf-8")
    text = "learners = ['bootstrap']\ncorpus = 'données\\t.csv'\nseeding.ages = 'ages.csv'\n"
    text += "[vary]\nbootstrap.seed_words = ['données\\seeds.csv']\n"
    (tmp_path / "scenario.toml").write_text(text, encoding=encoding, newline="\r\n")
    spec = build_plan(ls.load_scenario(tmp_path / "scenario.toml")).result_specs[0]
    assert (spec.child, spec.condition.label) == ("ann", "bootstrap.seed_words=seeds.csv")
    assert spec.model.seed_words == {"ball": "noun"} and spec.task.development.seeding.ages == {"ball": 14.5}


def test_a_script_brings_a_learner_and_a_process_and_its_manifest_reruns(tmp_path):
    (tmp_path / "speech.txt").write_text("ball here\n" * 20, encoding="utf-8")
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    run = ls.simulate(scenario=tmp_path / "script.py")
    assert run.predictions().groupby("checkpoint")["category"].first().tolist() == ["ball", "dax", "dax"]
    run.save(tmp_path / "run")
    assert ls.simulate(scenario=tmp_path / "run").trajectory.equals(run.trajectory)
    (tmp_path / "speech.txt").write_text("ball there\n" * 20, encoding="utf-8")
    with pytest.warns(UserWarning, match="numbers may differ"):
        ls.simulate(scenario=tmp_path / "run")


def test_a_stated_setting_is_no_longer_varied():
    scenario = ls.scenario(vary={"budget": [100, 200], "unit": ["word", "morpheme"]})
    changed = scenario.apply_overrides({"budget": 500, "vary": {"shuffle": "true"}})
    assert changed.vary == {"unit": ["word", "morpheme"], "shuffle": ["true"]} and changed.budget == 500


def test_a_process_switches_off_and_on_with_its_settings():
    scenario = ls.scenario(sleep={"forget": 0.3}, vary={"sleep": "false,true", "seeding": [True]})
    off, on = (condition.scenario for condition in scenario.list_conditions())
    assert off.sleep is None and on.sleep.forget == 0.3 and on.seeding.wrong == 0


class TableLearner:
    def __init__(self, table=None):
        self.table = table

    def hear(self, utterance):
        pass

    def categorize(self, utterance):
        return [int(self.table[0])] * len(utterance)


def test_conditions_that_differ_only_inside_an_object_are_not_merged(corpus):
    vary = {"table": [np.array([1]), np.array([2])]}
    run = ls.simulate(corpus, learners=[TableLearner], vary=vary, checkpoints=1, baselines=[])
    assert run.predictions().groupby("condition")["category"].first().tolist() == ["1", "2"]
    plans = [build_plan(ls.scenario(learners=[TableLearner([n])]), CorpusCache(corpus)) for n in (1, 2)]
    assert plans[0].fingerprint != plans[1].fingerprint


@pytest.mark.parametrize(
    ("until", "is_noted"),
    [
        ({"words": 9_000}, True),
        ({"words": 900}, False),
        ({"ages": [12, 60]}, True),
        ({"ages": [12, 20]}, False),
    ],
)
def test_growth_that_the_speech_is_too_short_for_is_noted(corpus, until, is_noted):
    notes = format_notes(
        build_plan(ls.scenario(learners="frames", growth={"start": 50, **until}), CorpusCache(corpus)).notes
    )
    assert any("before the budget has grown" in note for note in notes) == is_noted
