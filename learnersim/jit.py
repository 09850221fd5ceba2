"""Kernel compilation and its disk cache. `fastmath` stays off: a reordered sum can flip a tie."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from inspect import getsource, isfunction, ismodule
from typing import Any, cast

import numpy as np
from numba import config, njit
from numba.core import caching, event
from numba.extending import is_jitted, register_jitable

#: Widens an integer in a kernel, since numba compiles a callee again for each integer type that it is passed.
as_int64: Callable[[Any], int] = cast(Any, np.int64)
#: Likewise for `True` and `False`, each of which numba types as a literal.
as_bool: Callable[[Any], bool] = cast(Any, np.bool_)
_SUBROUTINES: set[Callable[..., Any]] = set()


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on the first call and cache on disk. The GIL is released, so threads can share the work."""
    return _create_dispatcher(function)


def compile_without_allocation[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel that allocates nothing, without the reference counting that dominates small calls."""
    # numba has no public equivalent of `_nrt`.
    return _create_dispatcher(function, _nrt=False)


def compile_subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that allocates nothing and that only kernels call.

    It compiles faster than a kernel, having no Python entry point. Called from Python, it is interpreted.
    """
    _SUBROUTINES.add(function)
    return cast(Function, register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function))


@cache
def _hash_kernel_sources(module_name: str) -> str:
    """Hash a module's source, the constants that it imports, and the modules whose kernels it calls."""
    module = sys.modules[module_name]
    parts = [getsource(module)]
    for name, value in vars(module).items():
        is_code = is_jitted(value) or (isfunction(value) and value in _SUBROUTINES)
        dependency = value.__module__ if is_code else value.__name__ if ismodule(value) else ""
        if dependency != module_name and dependency.partition(".")[0] == module_name.partition(".")[0]:
            parts.append(_hash_kernel_sources(dependency))
        elif isinstance(value, int | float | tuple) and name.isupper():
            parts.append(f"{name}={value!r}")
    return sha256("\n".join(parts).encode()).hexdigest()


class SourceHashLocator:
    """A numba cache locator that also invalidates a kernel when a callee in another file changes."""

    def __init__(self, locator: Any, module_name: str) -> None:
        self._locator, self._module_name = locator, module_name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._locator, name)

    def get_source_stamp(self) -> str:
        return _hash_kernel_sources(self._module_name)

    @classmethod
    def from_function(cls, function: Any, source_path: str) -> SourceHashLocator | None:
        defaults = caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, caching.UserWideCacheLocator
        locators = filter(None, (default.from_function(function, source_path) for default in defaults))
        return next((cls(locator, function.__module__) for locator in locators), None)


def _create_dispatcher[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    # The setting is global, and is read at decoration: restore it for the user's own kernels.
    settings: Any = config
    previous, settings.CACHE_LOCATOR_CLASSES = settings.CACHE_LOCATOR_CLASSES, f"{__name__}.SourceHashLocator"
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # no cache directory is writable, as in many containers
        return cast(Function, njit(**options)(function))
    finally:
        settings.CACHE_LOCATOR_CLASSES = previous


@contextmanager
def listen_for_compilation(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` whenever this process compiles a kernel that is not in the cache."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            callback()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
