"""The execution of a plan's tasks, on this machine or a cluster. The results are identical."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from typing import Any

from learnersim.core.errors import LearnersimError
from learnersim.experiment.checks import list_primary_models
from learnersim.experiment.cluster import run_tasks_on_cluster
from learnersim.experiment.plan import ExperimentPlan
from learnersim.experiment.process_pool import create_executor
from learnersim.experiment.run_directory import RunDirectory
from learnersim.experiment.task import Task, TaskResult
from learnersim.experiment.task_runner import run_task
from learnersim.simulation.dataset import Dataset
lazy from learnersim.jit import listen_for_compilation

type KeyedResults = Generator[tuple[str, TaskResult]]


def execute_plan(
    plan: ExperimentPlan,
    directory: RunDirectory | None,
    jobs: int,
    client: Any,
    on_progress: Callable[[int], None],
    on_compilation: Callable[[], None],
) -> dict[str, TaskResult]:
    """Return every task's result, by key. `directory` stores new results and supplies earlier ones."""
    results = directory.load_task_results() if directory else {}
    on_progress(len(results))
    tasks = [task for key, task in plan.tasks.items() if key not in results]
    tasks = _sort_tasks(tasks)
    if client:
        completed = run_tasks_on_cluster(tasks, plan.datasets, client)
    elif jobs == 1:
        completed = _run_tasks_inline(tasks, plan.datasets, on_compilation)
    else:
        completed = _run_tasks_in_pool(tasks, plan.datasets, jobs)
    with closing(completed):
        for key, result in completed:
            results[key] = result
            if result.has_compiled:
                on_compilation()
            if directory and not result.error:
                directory.save_task_result(key, result)
            on_progress(len(results))
    if error := _find_total_failure(plan, results):
        if directory:
            directory.discard_task_results()
        raise error
    return results


def _sort_tasks(tasks: Sequence[Task]) -> list[Task]:
    """Keep each dataset's tasks together, because a worker caches one dataset.

    The first task of each model class precedes the others, so that workers with an empty kernel cache compile
    different kernels. Short tasks come last, so that no worker has a long one left while the others are idle.
    """
    ranks: dict[str, int] = {}
    first_tasks: dict[tuple[str, ...], Task] = {}

    def get_sort_key(task: Task) -> tuple[int, bool, bool]:
        is_short = task.kind == "baseline" or task.control == "untrained"
        classes = task.dataset_key, *(model.spec.target for model in task.models)
        is_repeat = first_tasks.setdefault(classes, task) is not task
        return ranks.setdefault(task.dataset_key, len(ranks)), is_short, is_repeat

    return sorted(tasks, key=get_sort_key)


def _find_total_failure(plan: ExperimentPlan, results: Mapping[str, TaskResult]) -> LearnersimError | None:
    """Return the first error if every model that the user listed has failed."""
    labels = {model.label for model in list_primary_models([s.model for s in plan.result_specs if s.model])}
    specs = [spec for spec in plan.result_specs if spec.model and spec.model.label in labels]
    first_error = results[specs[0].task.key].error
    if not first_error or not all(results[spec.task.key].error for spec in specs):
        return None
    error = LearnersimError(
        "{model} failed for {child}: {message}".format(
            **specs[0].get_key_columns(), message=first_error.message
        )
    )
    error.add_note(first_error.traceback)
    return error


def _run_tasks_inline(
    tasks: Sequence[Task], datasets: Mapping[str, Dataset], on_compilation: Callable[[], None]
) -> KeyedResults:
    with listen_for_compilation(on_compilation):
        for task in tasks:
            yield task.key, run_task(task, datasets[task.dataset_key])


def _run_tasks_in_pool(tasks: Sequence[Task], datasets: Mapping[str, Dataset], jobs: int) -> KeyedResults:
    """A worker's crash breaks the whole pool. Each task in flight then reruns alone, to find the cause."""
    queue = deque(tasks)
    while queue:
        interrupted_tasks = yield from _run_until_crash(queue, datasets, jobs)
        for task in interrupted_tasks:
            if (yield from _run_until_crash(deque([task]), datasets, jobs)):
                error = LearnersimError("Its worker died; it may have run out of memory.")
                yield task.key, TaskResult.from_exception(error)


def _run_until_crash(
    queue: deque[Task], datasets: Mapping[str, Dataset], jobs: int
) -> Generator[tuple[str, TaskResult], None, list[Task]]:
    """Consume `queue`, and return the tasks that were in flight if a worker died."""
    futures: dict[Future[TaskResult], Task] = {}
    serialize_dataset = lru_cache(1)(lambda key: pickle.dumps(datasets[key]))
    try:
        with create_executor(jobs) as executor:
            while queue or futures:
                # Each submission holds a pickle of its dataset, so their number is bounded.
                while queue and len(futures) < 2 * jobs:
                    future = executor.submit(
                        _run_in_worker, queue[0], serialize_dataset(queue[0].dataset_key)
                    )
                    futures[future] = queue.popleft()
                for future in wait(futures, return_when=FIRST_COMPLETED).done:
                    result = future.result()
                    yield futures.pop(future).key, result
    except BrokenProcessPool:
        return list(futures.values())
    return []


@lru_cache(1)
def _deserialize_dataset(payload: bytes) -> Dataset:
    """Consecutive tasks share one instance, and thus the values that it caches."""
    return pickle.loads(payload)


def _run_in_worker(task: Task, dataset_payload: bytes) -> TaskResult:
    compilations = []
    with listen_for_compilation(lambda: compilations.append(task.key)):
        result = run_task(task, _deserialize_dataset(dataset_payload))
    return replace(result, has_compiled=bool(compilations))
