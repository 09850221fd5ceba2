"""The collector's settings in the processes that learnersim owns: the command and its workers."""

import atexit
import gc

GC_THRESHOLD = 200_000


def reduce_garbage_collection() -> None:
    """Imports allocate many long-lived objects, which would be scanned repeatedly, and again at exit."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
