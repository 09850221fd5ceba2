"""The size of a plugin's state."""

import gc
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

_SCALAR_BYTES = 8


def count_payload_bytes(root: Any) -> int:
    """Return the bytes of the arrays, strings and numbers reachable from `root`.

    Interpreter overhead is left out because it differs between processes, and results must not.
    """
    total, pending, visited = 0, [root], {}
    while pending:
        value = pending.pop()
        if isinstance(value, str | bytes):
            total += len(value.encode(errors="replace") if isinstance(value, str) else value)
        elif isinstance(value, int | float | np.generic):
            total += _SCALAR_BYTES
        elif isinstance(value, tuple | frozenset):  # whether equal values share one object is incidental
            pending += value
        elif id(value) not in visited and not isinstance(value, type | ModuleType | FunctionType):
            visited[id(value)] = value
            if isinstance(value, np.ndarray):
                total += value.nbytes
            elif isinstance(value, Mapping):
                pending += [*value.keys(), *value.values()]
            elif hasattr(value, "__dict__") and not isinstance(value, list | set):
                pending += vars(value).values()
            else:
                pending += gc.get_referents(value)
    return total
