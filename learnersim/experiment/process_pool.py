"""Executors for this machine: the calling process, or a pool of worker processes."""

import math
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import chdir
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor, process_executor

from learnersim.core.errors import LearnersimError
from learnersim.core.garbage_collection import reduce_garbage_collection

IDLE_TIMEOUT_SECONDS = 300
PARENT_POLL_SECONDS = 0.5
MAX_DEFAULT_JOBS = 4  # each worker costs its imports and about 300 MB
WORKER_NICENESS = 3  # halves the CPU share of a worker, so that the serial work of the parent has priority
_THREAD_LIMITS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def create_executor(jobs: int) -> Executor:
    """Return an executor with `jobs` processes. With 1, `submit` makes the call in this process."""
    worker_count = resolve_job_count(jobs)
    return InlineExecutor() if worker_count == 1 else PoolExecutor(worker_count)


def resolve_job_count(jobs: int) -> int:
    """Return the number of processes: -1 is one per core, -2 one fewer, and so on."""
    if jobs == 0:
        raise LearnersimError("jobs must be 1 or more, or -1 for one per core; got 0.")
    return jobs if jobs > 0 else max(1, cpu_count() + 1 + jobs)


def get_default_job_count() -> int:
    """Return the number of processes for a single run: one per core, up to MAX_DEFAULT_JOBS."""
    return min(resolve_job_count(-1), MAX_DEFAULT_JOBS)


def preload_modules(jobs: int, *module_names: str) -> None:
    """Start the workers and import modules in them, without waiting, while this process does other work."""
    if (worker_count := resolve_job_count(jobs)) > 1:
        for _ in range(worker_count):
            PoolExecutor(worker_count).submit(_import_modules, module_names)


def _import_modules(module_names: tuple[str, ...]) -> None:
    for name in module_names:
        import_module(name)


class InlineExecutor(Executor):
    """Makes each call during `submit`, which therefore raises the call's exception."""

    def submit[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(function(*args, **kwargs))
        return future


class PoolExecutor(Executor):
    """Submits to a shared pool, whose workers keep their imports and kernels between runs.

    The pool is loky's: it needs no `__main__` guard, and ignores joblib's `parallel_config`.
    A `with` block that raises an exception terminates the workers.
    """

    def __init__(self, worker_count: int) -> None:
        self._worker_count = worker_count

    def submit[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        # Serialized now, because the caller may modify the arguments before a worker is free.
        payload = cloudpickle.dumps(partial(function, *args, **kwargs))
        return _get_pool(self._worker_count).submit(_call_serialized, Path.cwd(), payload)

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        if exception_type:
            _get_pool(self._worker_count).shutdown(kill_workers=True)
            _get_pool.cache_clear()


@cache
def _get_pool(worker_count: int) -> Any:
    return ProcessPoolExecutor(
        worker_count,
        timeout=IDLE_TIMEOUT_SECONDS,
        initializer=_initialize_worker,
        initargs=(os.getpid(),),
        env=_THREAD_LIMITS,
    )


def _call_serialized(working_directory: Path, payload: bytes) -> Any:
    with chdir(working_directory):  # the worker may have started in a different directory
        return pickle.loads(payload)()


def _initialize_worker(parent_id: int) -> None:
    """Ignore SIGINT, which the parent handles, and exit if the parent is killed."""

    def exit_with_parent() -> None:
        while os.getppid() == parent_id:
            time.sleep(PARENT_POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    reduce_garbage_collection()
    # loky would restart a worker that has grown by 300 MB, as one does by compiling. It has no public option.
    process_executor._MEMORY_LEAK_CHECK_DELAY = math.inf
    if os.name == "posix":
        os.nice(WORKER_NICENESS)
        threading.Thread(target=exit_with_parent, daemon=True).start()
