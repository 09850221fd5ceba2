import pickle
import subprocess
import sys
from itertools import groupby

import pytest

import learnersim as ls
from learnersim.api import run_scenario
from learnersim.experiment import executors, process_pool
from learnersim.experiment.planner import build_plan


@pytest.fixture(scope="module")
def plan():
    return build_plan(ls.scenario(corpus={"synthetic": {"words": 500}}, shuffle=True, replications=2))


@pytest.mark.parametrize(("core_count", "expected_jobs"), [(1, 1), (2, 2), (64, 4)])
def test_the_default_job_count_is_bounded(monkeypatch, core_count, expected_jobs):
    monkeypatch.setattr(process_pool, "cpu_count", lambda: core_count)
    assert process_pool.get_default_job_count() == expected_jobs


def test_tasks_are_grouped_by_dataset_and_start_with_distinct_model_classes(plan):
    tasks = executors._sort_tasks(list(plan.tasks.values()))
    assert {task.key for task in tasks} == set(plan.tasks)
    assert len(list(groupby(task.dataset_key for task in tasks))) == 2
    assert len({task.models[0].spec.target for task in tasks[:6]}) == 6


def test_a_worker_reuses_a_dataset_only_for_an_equal_payload(plan):
    first, second = plan.datasets.values()
    dataset = executors._deserialize_dataset(pickle.dumps(first))
    assert executors._deserialize_dataset(pickle.dumps(first)) is dataset
    assert executors._deserialize_dataset(pickle.dumps(second)).fingerprint == second.fingerprint


def test_the_coordinating_process_imports_neither_numba_nor_matplotlib():
    script = "import sys, learnersim.analysis.report, learnersim.experiment.executors; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numba", "matplotlib", "pandas"}.intersection(module_names) == {"pandas"}


@pytest.mark.parametrize(
    ("overrides", "jobs", "expected_jobs"), [({}, None, 4), ({"pool": True}, None, 1), ({"pool": True}, 3, 3)]
)
def test_a_pooled_run_defaults_to_one_job(monkeypatch, overrides, jobs, expected_jobs):
    def raise_job_count(job_count, *_module_names):
        raise InterruptedError(job_count)

    monkeypatch.setattr(process_pool, "cpu_count", lambda: 8)
    monkeypatch.setattr("learnersim.api.preload_modules", raise_job_count)
    with pytest.raises(InterruptedError, match=f"^{expected_jobs}$"):
        run_scenario(None, overrides, jobs=jobs)
