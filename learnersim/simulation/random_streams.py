"""Independent random streams, so that adding one changes no other."""

from zlib import crc32

import numpy as np


def create_rng(seed: int, purpose: str) -> np.random.Generator:
    """Return the generator for `seed` and `purpose`. Rewording a `purpose` changes the results."""
    return np.random.default_rng([seed, crc32(purpose.encode())])
