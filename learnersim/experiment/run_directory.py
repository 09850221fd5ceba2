"""The output directory of a run in progress: locked by one command, and resumed by the same command.

- **Resuming.** Each finished task is kept in the directory's `unfinished/`. After Ctrl-C or a crash, the
  same command goes on from there, with any `--jobs` or `--scheduler`. A different command on that directory
  is refused, and so is the same one after the corpus, a named file or your learner's own file has changed.
- **Failures.** A task that fails is listed in the manifest and the report, the others finish, and the exit
  status is 1. The same command then tries only the failed ones. A task whose worker is lost runs again.
"""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from learnersim.core.errors import InputError
from learnersim.experiment.errors import DirectoryInUseError, RunCompleteError
from learnersim.experiment.predictions import Predictions
from learnersim.experiment.run import TABLES
from learnersim.experiment.task import ModelResult, TaskResult
from learnersim.storage.archive import load_archive, save_archive
from learnersim.storage.atomic_write import write_atomically
from learnersim.storage.manifest import MANIFEST, read_manifest

RUNS_DIRECTORY = Path("runs")
WORK_DIRECTORY = "unfinished"


class RunDirectory:
    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path, self._fingerprint = path, fingerprint
        self._work_directory = path / WORK_DIRECTORY
        self._signature_path = self._work_directory / "command"
        self._lock = FileLock(self._work_directory / "lock")
        self._new_directories = [directory for directory in (path, *path.parents) if not directory.exists()]
        self._is_complete = False

    def acquire_lock(self) -> None:
        signature = f"{version('learnersim')} {self._fingerprint}".encode()
        if self.path.exists() and not self.path.is_dir():
            raise DirectoryInUseError(f"{self.path} is a file; expected a directory.")
        if not self._signature_path.exists():
            self._check_empty()
        try:
            self._work_directory.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
        except Timeout:
            raise DirectoryInUseError(f"{self.path} is locked by a run in progress.") from None
        except OSError as error:
            raise InputError(self.path, f"cannot be written: {error.strerror}") from error
        if not self._signature_path.exists():
            self._check_empty()  # another run may have completed since the first check
            write_atomically(self._signature_path, signature)
        elif self._signature_path.read_bytes() != signature:
            self._lock.release()
            raise DirectoryInUseError(
                f"{self.path} holds the unfinished work of a different command, or its files have changed. "
                "Repeat that command to resume it, or choose another directory."
            )

    def _check_empty(self) -> None:
        if (self.path / MANIFEST).is_file():
            if read_manifest(self.path / MANIFEST).get("fingerprint") == self._fingerprint:
                raise RunCompleteError(f"{self.path} already holds the finished results of this command.")
            raise DirectoryInUseError(
                f"{self.path} holds the results of another run. Choose another directory."
            )
        allowed_paths = {self._work_directory, Path(self._lock.lock_file).resolve()}
        if any(not {path, path.resolve()} & allowed_paths for path in self.path.rglob("*")):
            raise DirectoryInUseError(f"{self.path} is not empty. Choose a new directory.")

    def _list_task_files(self) -> list[Path]:
        return list(self._work_directory.glob("[!.]*.npz"))  # a temporary file's name starts with a dot

    def load_task_results(self) -> dict[str, TaskResult]:
        results = {}
        for path in self._list_task_files():
            with suppress(InputError):  # truncated by a power failure: the task runs again
                results[path.stem] = TaskResult(tuple(map(_import_result, load_archive(path, "task"))))
        return results

    def save_task_result(self, key: str, result: TaskResult) -> None:
        save_archive(self._work_directory / f"{key}.npz", "task", list(map(_export_result, result.models)))

    def discard_task_results(self) -> None:
        for path in self._list_task_files():
            path.unlink()

    @contextmanager
    def commit_results(self, is_complete: bool) -> Iterator[Path]:
        """Yield a staging directory, whose files then move to `self.path`, with the manifest last.

        Unless `is_complete`, the task results are kept, so that the same command retries the failed tasks.
        """
        staging_directory = self._work_directory / "results"
        shutil.rmtree(staging_directory, ignore_errors=True)
        staging_directory.mkdir()
        yield staging_directory
        (self.path / MANIFEST).unlink(missing_ok=True)
        for path in sorted(staging_directory.iterdir(), key=lambda path: path.name == MANIFEST):
            shutil.rmtree(self.path / path.name, ignore_errors=True)
            path.replace(self.path / path.name)
        staging_directory.rmdir()
        self._is_complete = is_complete

    def release_lock(self) -> None:
        """Also remove the work directory, unless it holds something to resume from."""
        is_resumable = not self._is_complete and (self._list_task_files() or (self.path / MANIFEST).exists())
        if not is_resumable:
            self._signature_path.unlink()
        self._lock.release()
        if not is_resumable:
            shutil.rmtree(self._work_directory, ignore_errors=True)
            with suppress(OSError):  # not empty: it holds results
                for directory in self._new_directories:
                    directory.rmdir()


def _export_result(result: ModelResult) -> dict[str, Any]:
    """Only the same version reads a task file, so it may use field names as keys."""
    tables = {
        name: {
            key: column.to_numpy() if pd.api.types.is_numeric_dtype(column) else column.tolist()
            for key, column in getattr(result, name).items()
        }
        for name in TABLES
    }
    predictions = result.predictions and vars(result.predictions)
    return tables | {"tags": result.tags, "predictions": predictions, "warnings": result.warnings}


def _import_result(content: dict[str, Any]) -> ModelResult:
    return ModelResult(
        **{name: pd.DataFrame(content[name]) for name in TABLES},
        tags=content["tags"],
        predictions=content["predictions"] and Predictions(**content["predictions"]),
        warnings=tuple(content["warnings"]),
    )


def iterate_default_directories(name: str) -> Iterator[Path]:
    """Yield runs/NAME, runs/NAME-2, and so on."""
    stem = re.sub(r"[^\w-]+", "-", name).strip("-").lower()[:60] or "run"
    return (RUNS_DIRECTORY / (f"{stem}-{number}" if number > 1 else stem) for number in count(1))


@contextmanager
def lock_run_directory(output_directory: Path | None, name: str, fingerprint: str) -> Iterator[RunDirectory]:
    """Lock `output_directory`, or else the first default directory that is new or can be resumed."""
    for path in [output_directory] if output_directory else iterate_default_directories(name):
        directory = RunDirectory(path, fingerprint)
        try:
            directory.acquire_lock()
            break
        except DirectoryInUseError:
            if output_directory:
                raise
    try:
        yield directory
    finally:
        directory.release_lock()
