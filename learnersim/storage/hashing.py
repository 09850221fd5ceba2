"""SHA-256 checksums of files, and fingerprints of text and arrays."""

from hashlib import file_digest, sha256
from pathlib import Path

from learnersim.core.arrays import Array

FINGERPRINT_LENGTH = 16


def hash_file(path: str | Path) -> str:
    """Return the hexadecimal SHA-256 of a file's content."""
    with Path(path).open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def compute_fingerprint(*parts: Array | str | bytes) -> str:
    """Return a short hash of `parts`. Each is prefixed by its length, so their boundaries count."""
    digest = sha256()
    for part in parts:
        data = part.encode() if isinstance(part, str) else part if isinstance(part, bytes) else part.tobytes()
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()[:FINGERPRINT_LENGTH]
