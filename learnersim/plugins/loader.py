"""Loading of plugin code, and its serialization for workers that cannot read its files."""

import inspect
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from learnersim.core.errors import InputError, LearnersimError, create_unknown_name_error
from learnersim.core.files import read_text
from learnersim.core.specs import MetricSpec, ProbeSpec

FILE_ADDRESS = re.compile(r"(.+\.py)(:\w+)")
_MODULE_PREFIX = "_learnersim_plugin_"


def is_plugin(value: Any) -> bool:
    """Return whether `value` is a plugin or its address, and not a built-in name."""
    return not isinstance(value, str) or ":" in value


def load_object(address: str) -> Any:
    """Return the class, function or instance at "file.py:name" or "module:name"."""
    location, _, name = address.rpartition(":")
    if not location or not name:
        raise LearnersimError(f'Invalid plugin address {address!r}; expected "file.py:name".')
    module = execute_file(Path(location)) if location.endswith(".py") else _import_user_module(location)
    if hasattr(module, name):
        return getattr(module, name)
    if location == "__main__":
        raise LearnersimError(f"{name} was defined in a script or a notebook. Run that again instead.")
    names = [
        key for key, value in vars(module).items() if get_definition(value).__module__ == module.__name__
    ]
    raise InputError(
        location,
        str(create_unknown_name_error("name", name, names)) if names else "it defines no class or function",
    )


def get_definition(plugin: Any) -> Any:
    """Return the class or function that holds the code of `plugin`."""
    match plugin:
        case MetricSpec(compute=function) | ProbeSpec(run=function):
            return get_definition(function)
        case partial(func=function):
            return get_definition(function)
    return plugin if hasattr(plugin, "__qualname__") else type(plugin)


def get_address(plugin: Any) -> str:
    """Return the address for `load_object`. An instance that no global variable holds gets its class's."""
    definition = get_definition(plugin)
    module = sys.modules.get(definition.__module__)
    is_top_level = module is not None and module.__name__ != "__main__" and not module.__package__
    path = _get_source_file(module) if is_top_level else None
    variables = vars(module) if path and plugin is not definition else {}
    name = next((key for key, value in variables.items() if value is plugin), definition.__qualname__)
    return f"{path or definition.__module__}:{name}"


def compute_checksum(definition: Any) -> str:
    """Return the SHA-256 of the file of a class or a function, or of its bytecode if it has no file."""
    if path := _get_source_file(sys.modules.get(definition.__module__)):
        code = path.read_bytes()
    else:
        members = [definition, *(member for _, member in inspect.getmembers(definition))]
        methods = [member.__code__ for member in members if inspect.isfunction(member)]
        constants = [[c for c in m.co_consts if isinstance(c, int | float | str)] for m in methods]
        code = repr([(m.co_code, m.co_names) for m in methods] + constants).encode()
    return sha256(code).hexdigest()


def list_source_files(plugin: Any) -> list[Path]:
    """Return the file that defines `plugin`, then the imported user modules in or below its directory."""
    plugin = load_object(plugin) if isinstance(plugin, str) else plugin
    main_file = _get_source_file(sys.modules.get(get_definition(plugin).__module__))
    paths = {path for module in _list_user_modules(plugin) if (path := _get_source_file(module))}
    return sorted(paths, key=lambda path: (path != main_file, path))


def serialize_object(plugin: Any) -> bytes:
    """Return a pickle of `plugin` that includes the code in `list_source_files(plugin)`."""
    unregistered_names = sys.modules.keys() - cloudpickle.list_registry_pickle_by_value()
    modules = {module for module in _list_user_modules(plugin) if module.__name__ in unregistered_names}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(plugin)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _list_user_modules(plugin: Any) -> list[ModuleType]:
    module_name = get_definition(plugin).__module__
    if not (path := _get_source_file(sys.modules.get(module_name))):
        return []
    directory = path.parents[module_name.count(".")]
    return [m for m in list(sys.modules.values()) if (f := _get_source_file(m)) and directory in f.parents]


def _get_source_file(module: ModuleType | None) -> Path | None:
    """Return None for a module of the standard library, of learnersim or of an installed package."""
    name = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(name, str) or not name.endswith(".py") or module is None:
        return None
    path, package = Path(name).absolute(), module.__name__.partition(".")[0]
    is_installed = {"site-packages", "dist-packages"} & set(path.parts)
    is_built_in = package == "learnersim" or package in sys.stdlib_module_names
    return None if is_installed or is_built_in or not path.is_file() else path


def execute_file(path: Path) -> ModuleType:
    """Return the module for the current contents of `path`. Each version of a file is executed once."""
    source, absolute_path = read_text(path), path.resolve()
    name = _MODULE_PREFIX + sha256(f"{absolute_path}\n{source}".encode()).hexdigest()[:16]
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        filename = module.__file__ = str(absolute_path)
        try:
            with _prepend_import_path(absolute_path.parent):
                exec(compile(source, filename, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == filename]
            line = lines[-1] if lines else getattr(error, "lineno", None)
            raise InputError(path, f"{type(error).__name__}: {error}", line) from error
    return sys.modules[name]


def _import_user_module(name: str) -> ModuleType:
    try:
        with _prepend_import_path(Path.cwd()):
            return import_module(name)
    except (ImportError, TypeError) as error:
        raise LearnersimError(f'Cannot import {name!r}: {error}. Name a file as "file.py:name".') from error


@contextmanager
def _prepend_import_path(directory: Path) -> Iterator[None]:
    sys.path.insert(0, str(directory))
    try:
        yield
    finally:
        sys.path.remove(str(directory))
