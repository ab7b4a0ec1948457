"""numba's disk cache, with names that change whenever the compiled code would.

numba watches only the file that defines a function, and so misses a change in a function that it
calls. It files code under the function's name, so the name carries a digest of every folder that
the function can reach.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.dispatcher import Dispatcher

from manille_env.kernel.notice import announce

Namespace: TypeAlias = dict[str, Any]

JITABLE: set[Callable[..., Any]] = set()
"""The plain functions that compiled code may call."""


class DiskCache(FunctionCache):
    """An entry that cannot be read, as after a power cut, is compiled and written again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            result = super().load_overload(sig, target_context)
        except Exception:  # numba unpickles its files, and damage can then raise any error
            self.flush()
            result = None
        # Two processes that compile for other types at the same moment can pick the same file.
        if result and result.signature.args == tuple(sig):
            return result
        announce("Compiling. This takes a moment, and only the first time.")
        return None


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        announce("Compiling. To keep the result, set NUMBA_CACHE_DIR to a writable folder.")


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """Compile `function` at its first call from Python, and keep the result on disk."""
    function.__qualname__ = cache_name(function)
    compiled = numba.njit(function, no_cfunc_wrapper=True, **options)
    compiled._cache = disk_cache(function)
    return compiled


def disk_cache(function: Callable[..., Any]) -> Any:
    try:
        return DiskCache(function)
    except RuntimeError:  # no folder can be written to: compile in every process
        return _NoCache()


def bound(template: Callable[..., Any], function: Callable[..., Any], **names: Any) -> Any:
    """A copy of `template` for `function`, with these further globals.

    It stands in for a closure, whose contents the disk cache could not recognise.
    """
    name = f"{function.__module__.rpartition('.')[2]}_{function.__name__}{template.__name__}"
    return FunctionType(template.__code__, template.__globals__ | names, name)


def cache_name(function: Callable[..., Any]) -> str:
    """The function's name, and a digest of the sources and constants that it can reach."""
    namespaces = _reachable(function.__globals__)
    digest = hashlib.sha256()
    for folder in sorted({Path(file).parent for file in (__file__, *namespaces)}):
        digest.update(_folder_digest(folder))
    constants = {  # numba freezes these, wherever they were imported from
        f"{name}={value}"
        for namespace in namespaces.values()
        for name, value in namespace.items()
        if isinstance(value, int | float) and name.isupper()
    }
    digest.update(repr(sorted(constants)).encode())
    return f"{function.__name__}_{digest.hexdigest()[:12]}"


def _reachable(start: Namespace) -> dict[str, Namespace]:
    """The globals of each module that compiled code in `start` can reach, by its file."""
    found: dict[str, Namespace] = {}
    waiting = [start]
    while waiting:
        namespace = waiting.pop()
        if (file := namespace.get("__file__")) and file not in found:
            found[file] = namespace
            waiting.extend(_imported(namespace))
    return found


def _imported(namespace: Namespace) -> Iterator[Namespace]:
    if "__path__" in namespace:  # a package's globals depend on what has been imported so far
        return
    for value in namespace.values():
        if isinstance(value, Dispatcher):
            yield value.py_func.__globals__
        elif isinstance(value, FunctionType) and value in JITABLE:
            yield value.__globals__
        elif isinstance(value, ModuleType) and value.__name__.startswith("manille_"):
            yield vars(value)


@cache
def _folder_digest(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()
