import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import learnersim as ls
from learnersim.cli.main import main
from learnersim.experiment.planner import build_plan
from learnersim.experiment.run_directory import lock_run_directory
from learnersim.simulation import corpus_cache

pytestmark = pytest.mark.usefixtures("disable_report")

# Each instance writes a marker file on its first utterance. With width 3, it fails as a file specifies.
PLUGIN_SOURCE = """
import os, time
from pathlib import Path
from uuid import uuid4

class Prefix:
    def __init__(self, directory="", width=1, table=None):
        self.directory, self.width, self.table, self.started = Path(directory), width, table, False

    def hear(self, utterance):
        if self.started:
            return
        self.started = True
        (self.directory / f"started-{self.width}-{uuid4().hex}").write_text(str(self.table))
        fault_mode = self.directory / "fault_mode"
        mode = fault_mode.read_text() if fault_mode.exists() and self.width == 3 else ""
        if mode == "raise":
            raise ZeroDivisionError("on purpose")
        if mode == "die once":
            fault_mode.unlink()
        if mode.startswith("die"):
            os._exit(1)
        if mode == "wait":
            time.sleep(120)

    def categorize(self, utterance):
        extra = self.table.read_text() if self.table else ""
        return [word[: self.width] + extra for word in utterance]
"""


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "prefix.py").write_text(PLUGIN_SOURCE, encoding="utf-8")
    return {
        "learners": [f"{tmp_path / 'prefix.py'}:Prefix"],
        "directory": str(tmp_path),
        "vary": {"width": [1, 2, 3, 4]},
        "synthetic": {"words": 600},
        "checkpoints": 2,
        "baselines": [],
    }


def list_start_markers(directory, width="*"):
    return list(directory.glob(f"started-{width}-*"))


def assert_equal_runs(first, second):
    assert not first.manifest["failures"]
    for name in ("trajectory", "lexicons", "probes"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)
    assert first.predictions().equals(second.predictions())


def test_nothing_is_read_or_fitted_twice(monkeypatch):
    reads, read = [], corpus_cache.load_configured_corpus
    monkeypatch.setattr(
        corpus_cache, "load_configured_corpus", lambda source: reads.append(source) or read(source)
    )
    vary = {"budget": [100, 200, "none"], "frames.context": ["frame", "back"]}
    corpus = {"synthetic": {"words": 600, "children": 2}}
    plan = build_plan(
        ls.scenario(corpus=corpus, learners="frames", compare="brown", vary=vary, replications=5)
    )
    names = pd.Series(
        [task.models[0].label for task in plan.tasks.values() if not task.control]
    ).value_counts()
    assert names[["frames", "batch-frames", "brown"]].tolist() == [2 * 5 * 6, 2 * 5 * 2, 2 * 5]
    assert len(reads) == 1 and len(plan.datasets) == 2


@pytest.fixture
def mixed_settings(settings, tmp_path):
    """Compiled and plain learners, random input, a probe, and a file that a worker must be sent."""
    (tmp_path / "table.txt").write_text("-", encoding="utf-8")
    return settings | {
        "learners": [*settings["learners"], "frames"],
        "table": tmp_path / "table.txt",
        "synthetic": {"words": 1_200, "children": 2},
        "vary": {"width": [2, 3]},
        "budget": 100,
        "forgetting": "random",
        "baselines": ["chance"],
        "shuffle": True,
        "replications": 2,
    }


def test_two_jobs_give_the_results_of_one_though_a_worker_is_lost(mixed_settings, tmp_path):
    serial_run = ls.simulate(**mixed_settings)
    assert serial_run.trajectory.query("model == 'chance'").groupby("seed")["value"].sum().nunique() == 2
    (tmp_path / "fault_mode").write_text("die once")
    assert_equal_runs(ls.simulate(**mixed_settings, jobs=2), serial_run)
    assert not (tmp_path / "fault_mode").exists()


def test_dask_gives_the_results_of_one_job_though_a_worker_is_lost(mixed_settings, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "fault_mode").write_text("die once")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path / "dask"),
    ) as cluster:
        run = ls.simulate(**mixed_settings, scheduler=cluster.scheduler_address)
    assert not (tmp_path / "fault_mode").exists()
    assert str(mixed_settings["table"]) not in {path.read_text() for path in list_start_markers(tmp_path)}
    assert_equal_runs(run, ls.simulate(**mixed_settings))


@pytest.mark.parametrize(
    ("fault_mode", "jobs", "message"), [("raise", 1, "on purpose"), ("die", 2, "worker died")]
)
def test_a_failing_task_is_reported_and_retried_and_the_others_continue(
    settings, tmp_path, fault_mode, jobs, message
):
    (tmp_path / "fault_mode").write_text(fault_mode)
    with pytest.warns(UserWarning, match=f"Prefix failed .*width=3.*{message}"):
        run = ls.simulate(**settings, jobs=jobs, out=tmp_path / "out")
    assert set(ls.load_run(tmp_path / "out").trajectory["width"]) == {"1", "2", "4"}
    assert len(run.manifest["failures"]) == 1
    (tmp_path / "fault_mode").unlink()
    before = len(list_start_markers(tmp_path))
    ls.simulate(**settings, out=tmp_path / "out")
    assert len(list_start_markers(tmp_path)) == before + 2  # the learner and its scrambled control
    assert_equal_runs(ls.load_run(tmp_path / "out"), ls.simulate(**settings))


def test_if_every_learner_fails_no_directory_is_left(settings, tmp_path):
    (tmp_path / "fault_mode").write_text("raise")
    with pytest.raises(ls.LearnersimError, match=r"ZeroDivisionError: on purpose \(prefix.py, line"):
        ls.simulate(**settings | {"vary": {}, "width": 3, "baselines": ["chance"]}, out=tmp_path / "a" / "b")
    assert not (tmp_path / "a").exists()


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "jobs"), [("SIGINT", "1"), ("SIGKILL", "2")])
def test_the_same_command_resumes_an_interrupted_sweep(settings, tmp_path, monkeypatch, capsys, name, jobs):
    monkeypatch.chdir(tmp_path)
    command = ["sweep", "--learners", "prefix.py:Prefix", "--vary", "width=1,2,3,4", "--compare", "none"]
    command += [
        f"--set={pair}"
        for pair in (
            "synthetic.words=600",
            "checkpoints=2",
            "baselines=",
            "controls=false",
            f"directory={tmp_path}",
        )
    ]
    Path("fault_mode").write_text("wait")
    work_directory = Path("runs/synthetic/unfinished")
    with subprocess.Popen(
        [sys.executable, "-m", "learnersim", *command, "--jobs", jobs],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (list_start_markers(tmp_path, 3) and len(list(work_directory.glob("[!.]*.npz"))) >= 2):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
        # The pipe closes only when the workers have gone too.
        assert b"Traceback" not in process.communicate(timeout=60)[1] and process.returncode
    Path("fault_mode").unlink()
    assert [path.name for path in work_directory.parent.iterdir()] == ["unfinished"]

    with pytest.raises(SystemExit, match="1"):
        main([*command, "--seed", "1", "--out", str(work_directory.parent)])
    assert "different command" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="0"):
        main([*command, "--jobs", "1"])
    assert [len(list_start_markers(tmp_path, width)) for width in (1, 2, 3)] == [
        1,
        1,
        2,
    ] and not work_directory.exists()
    assert_equal_runs(ls.load_run(work_directory.parent), ls.simulate(**settings, controls=False))


def test_an_edited_learner_does_not_resume_old_work(settings, tmp_path):
    before = build_plan(ls.scenario().apply_overrides(settings)).fingerprint
    (tmp_path / "prefix.py").write_text(PLUGIN_SOURCE.replace("word[: self.width]", "word"), encoding="utf-8")
    assert build_plan(ls.scenario().apply_overrides(settings)).fingerprint != before


def test_a_run_never_writes_into_a_directory_in_use(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with lock_run_directory(None, "Eve", "same") as first, lock_run_directory(None, "Eve", "same") as second:
        assert (first.path, second.path) == (Path("runs/eve"), Path("runs/eve-2"))
    with pytest.raises(ls.LearnersimError, match="not empty"):
        ls.simulate(**settings, out=tmp_path)
    ls.simulate(**settings, out="out")
    before = {file: file.read_bytes() for file in Path("out").rglob("*.*")}
    with pytest.raises(ls.LearnersimError, match="another run"):
        ls.simulate(**settings, seed=1, out="out")
    assert {file: file.read_bytes() for file in Path("out").rglob("*.*")} == before
