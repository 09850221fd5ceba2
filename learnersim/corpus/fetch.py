"""Corpora that can be downloaded without an account.

`learnersim corpus fetch ud-childes` downloads eleven children of UD English-CHILDES at a fixed commit, and
checks each file's SHA-256. The files are out of order and their ages are wrong in places, so the ages are
ignored.
"""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

lazy import pooch

from learnersim.core.errors import LearnersimError, create_unknown_name_error
from learnersim.core.files import DATA, read_text


class Download(NamedTuple):
    """One table of data/downloads.toml."""

    base_url: str
    files: Mapping[str, str]  # from name to SHA-256
    credit: str


DOWNLOADS = {
    name: Download(**fields) for name, fields in tomllib.loads(read_text(DATA / "downloads.toml")).items()
}


def fetch_corpus(
    name: str,
    output_directory: str | Path | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Path:
    """Download a corpus, verifying each file's checksum. Files that are already present are reused.

    Parameters
    ----------
    name : str
        A key of DOWNLOADS.
    output_directory : str or Path, optional
        Defaults to a directory in the user's cache.
    progress : callable, optional
        Called before each file with its name, the completed file count and the total file count.

    Returns
    -------
    Path
        The directory that holds the files.
    """
    if name not in DOWNLOADS:
        raise create_unknown_name_error("corpus", name, DOWNLOADS)
    base_url, files, _ = DOWNLOADS[name]
    directory = (
        Path(output_directory).expanduser() if output_directory else Path(pooch.os_cache("learnersim")) / name
    )
    for file_index, (file_name, sha256) in enumerate(files.items()):
        if progress:
            progress(file_name, file_index, len(files))
        try:
            # pooch would overwrite a file that differs, and it may hold the user's edits.
            if (directory / file_name).exists() and pooch.file_hash(str(directory / file_name)) != sha256:
                raise ValueError(
                    f"a different {file_name} is in {directory}; move it, or choose another directory"
                )
            pooch.retrieve(
                base_url + file_name,
                sha256,
                file_name,
                directory,
                downloader=pooch.HTTPDownloader(timeout=30),
            )
        except (OSError, ValueError) as error:
            raise LearnersimError(f"Could not fetch {base_url}{file_name}: {error}") from error
    return directory
