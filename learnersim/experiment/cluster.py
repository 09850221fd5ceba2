"""The execution of tasks on a Dask cluster, whose workers need no shared disk."""

import pickle
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits
lazy from distributed import Client, KilledWorker, as_completed

from learnersim.core.errors import LearnersimError
from learnersim.experiment.file_transfer import FileTree, read_file_tree
from learnersim.experiment.task import Task, TaskResult
from learnersim.experiment.task_runner import run_task
from learnersim.simulation.dataset import Dataset

CONNECT_TIMEOUT_SECONDS = 10


@contextmanager
def connect_scheduler(scheduler: Any) -> Generator[Any]:
    """Yield a Dask client for an address. A client, or None, is yielded as it is."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    if not find_spec("distributed"):
        raise LearnersimError(
            'scheduler needs an extra. In the source directory, run: pip install ".[cluster]"'
        )
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LearnersimError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield client


def run_tasks_on_cluster(
    tasks: Sequence[Task], datasets: Mapping[str, Dataset], client: Any
) -> Generator[tuple[str, TaskResult]]:
    """Yield each task's key and result, in order of completion."""

    # Data is submitted, not scattered, so that the scheduler can recreate what a lost worker held.
    def submit_data(value: Any) -> Any:
        return client.submit(pickle.loads, pickle.dumps(value), pure=False)

    remote_datasets = {key: submit_data(datasets[key]) for key in {task.dataset_key for task in tasks}}
    paths = {path for task in tasks for path in task.file_fingerprints}
    remote_files = {path: submit_data(read_file_tree(path)) for path in paths}
    task_keys = {
        client.submit(
            _run_remote_task,
            version("learnersim"),
            cloudpickle.dumps(task),
            remote_datasets[task.dataset_key],
            *(remote_files[path] for path in task.file_fingerprints),
            pure=False,
        ): task.key
        for task in tasks
    }
    try:
        for future in as_completed(task_keys, loop=client.loop):
            if future.cancelled():
                raise LearnersimError("The Dask scheduler was lost. The same command resumes this sweep.")
            if isinstance(error := future.exception(), KilledWorker):
                error = LearnersimError("Its worker died each time; it may have run out of memory.")
            yield task_keys.pop(future), TaskResult.from_exception(error) if error else future.result()
    finally:
        for future in task_keys:
            future.release()


def _run_remote_task(expected_version: str, payload: bytes, dataset: Dataset, *trees: FileTree) -> TaskResult:
    if (actual_version := version("learnersim")) != expected_version:
        error = LearnersimError(f"A worker has learnersim {actual_version}; expected {expected_version}.")
        return TaskResult.from_exception(error)
    task = pickle.loads(payload)
    # Never restored: a worker's threads share the limit, so restoring it would affect the other tasks.
    threadpool_limits(1)
    with TemporaryDirectory() as directory:
        new_paths = [tree.write_files(Path(directory, str(index))) for index, tree in enumerate(trees)]
        return run_task(
            task.relocate_files(dict(zip(task.file_fingerprints, new_paths, strict=True))), dataset
        )
