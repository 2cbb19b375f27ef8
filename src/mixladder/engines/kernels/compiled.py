"""The decorators of the numba kernels, which compile once per installation."""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_dir

from mixladder.engines.kernels.locking import taking_turns

# No fastmath: it lets the process that compiles a kernel and those that load it differ in the last digits.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


@cache
def _cache_folder(package: Path) -> str:
    """numba misses a change to a callee in another file, so the folder is keyed by the kernels' source.

    Those of one package may call each other, and this package's.
    """
    sources = sorted({*Path(__file__).parent.glob("*.py"), *package.glob("*.py")})
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("mixladder")
    return str(Path(root, f"kernels-{digest.hexdigest()[:16]}"))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that Python calls. Its machine code is kept on disk."""
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent)
    try:
        return taking_turns(numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = usual


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that only kernels call, and that is stored as part of them."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A routine so small, and called so often, that the call would cost more than the work."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(function)
