"""The decorators of the numba kernels, which compile once per installation."""

import getpass
import hashlib
import inspect
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from filelock import SoftFileLease
from numba.core import event

# No fastmath: it lets the process that compiles a kernel and those that load it differ in the last digits.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_CACHED: list[Any] = []


class _OneSaveAtATime(event.Listener, threading.local):
    """Locks a kernel's cache from the end of its compilation until numba leaves its compiler, having saved it.

    numba numbers a function's cached versions as it saves them. Two processes that save at once, for other
    argument types or another processor, take the same number, and the index then names the wrong machine code.
    The lock is a file's existence, which needs no locks of the file system, and it lapses if its job is killed.
    """

    depth = 0  # how often this thread has entered the compiler without leaving
    held: tuple[SoftFileLease, int] | None = None  # with the depth at which it was taken

    def on_start(self, started: event.Event) -> None:
        self.depth += started.kind == "numba:compiler_lock"

    def on_end(self, ended: event.Event) -> None:
        if ended.kind == "numba:compiler_lock":
            self.depth -= 1
            if self.held and self.depth < self.held[1]:
                self.held[0].release()
                self.held = None
        elif (compiled := ended.data["dispatcher"]) in _CACHED:
            lock = SoftFileLease(Path(compiled.stats.cache_path, "saving.lock"))
            lock.acquire()
            self.held = lock, self.depth


_listener = _OneSaveAtATime()
event.register("numba:compile", _listener)
event.register("numba:compiler_lock", _listener)


@cache
def _source_digest(package: Path) -> str:
    """Of all that a package's kernels may call: each other, and this package's."""
    sources = sorted({*Path(__file__).parent.glob("*.py"), *package.glob("*.py")})
    digest = hashlib.sha256(numba.__version__.encode() + b"".join(path.read_bytes() for path in sources))
    return digest.hexdigest()[:12]


def _cache_in_temporary_folder() -> None:
    """For when neither the installation nor the home folder is writable. The folder must be the user's alone."""
    with suppress(OSError):
        user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
        folder = Path(tempfile.gettempdir(), f"mixladder-kernels-{user}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if os.name == "nt" or (found.st_uid == user and not found.st_mode & 0o077):
            os.environ["NUMBA_CACHE_DIR"] = str(folder)
            numba.config.reload_config()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that Python calls. Its machine code is kept on disk, if anywhere is writable."""
    # numba misses a change to a callee in another file, but files the machine code under this name.
    function.__qualname__ += f"_{_source_digest(Path(inspect.getfile(function)).parent)}"
    for _ in range(2):
        try:
            _CACHED.append(numba.njit(cache=True, **_OPTIONS)(function))
            return _CACHED[-1]
        except RuntimeError:  # It found no folder to write to.
            _cache_in_temporary_folder()
    return numba.njit(**_OPTIONS)(function)


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that only kernels call, and that is stored as part of them."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A routine so small, and called so often, that the call would cost more than the work."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(function)
