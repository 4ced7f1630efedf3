"""How kernels are compiled: the options, and where the cache lives."""

import hashlib
import inspect
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from opwire_service.kernels.numba_internals import NO_ALLOCATION, AssumeNoOverlap, set_cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: Any = {"error_model": "numpy", **NO_ALLOCATION}
INLINE: Any = OPTIONS | {"forceinline": True}


def _open_cache() -> bool:
    """Names the cache after all the kernels' source: numba would miss an edit to a helper in another file."""
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    name = hashlib.sha256(source + os.environ.get("NUMBA_BOUNDSCHECK", "").encode()).hexdigest()[:16]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path.home can raise)
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(home, "opwire"), name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    set_cache_folder(str(folder))
    return os.access(folder, os.W_OK)


CACHING = _open_cache()


def _jit(function: Function, **options: Any) -> Function:
    return cast(Function, numba.njit(nogil=True, cache=CACHING, **OPTIONS, **options)(function))


def jit(function: Function) -> Function:
    """Compiles on first use, with the GIL released."""
    return _jit(function)


def jit_independent(function: Function) -> Function:
    """For arrays that do not overlap, or only element for element. Checking for overlap can cost a factor of ten."""
    return _jit(function, pipeline_class=AssumeNoOverlap)


def jit_sums(function: Function) -> Function:
    """Like `jit_independent`, and floats may be added in any order, so that sums vectorise."""
    return _jit(function, pipeline_class=AssumeNoOverlap, fastmath={"reassoc", "contract"})


def compile_for(jitted: Any, *examples: Any) -> Any:
    """Compiles now what a first call with arguments like these would."""
    return jitted.compile(tuple(map(numba.typeof, examples)))


def c_function(function: Callable[..., Any], signature: Any, *, cache: bool = True) -> Any:
    """Compiles now, to a C function that has an `address`. Its arrays may overlap only element for element."""
    return numba.cfunc(signature, cache=CACHING and cache, pipeline_class=AssumeNoOverlap, **OPTIONS)(function)


def variant(closure: Function, scalar: Callable[..., Any], *details: Any) -> Function:
    """Names a closure after what it closes over. Closures of one name would share their symbols in the cache.

    The name covers the scalar function's source file, so that an edit to a plug-in is noticed.
    """
    source = Path(inspect.getfile(scalar)).read_bytes()
    closure.__qualname__ += "_".join(map(str, ("", scalar.__name__, *details, f"{zlib.crc32(source):x}")))
    return closure


_inlined: set[Callable[..., Any]] = set()


def inline(function: Function) -> Function:
    """Lets compiled code call a plain function."""
    if function not in _inlined:
        _inlined.add(function)
        register_jitable(**INLINE)(function)
    return function
