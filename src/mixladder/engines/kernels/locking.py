"""One process at a time in a kernel's cache.

numba numbers a function's cached versions as it saves them. Two processes that save at once, for other
argument types or another processor, take the same number, and the index then names the wrong machine code.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock


def taking_turns[Kernel: Callable[..., Any]](kernel: Kernel) -> Kernel:
    """A cached numba function that waits for any process that is compiling it, and then loads its work."""
    dispatcher: Any = kernel
    compile_or_load = dispatcher.compile
    path = Path(dispatcher.stats.cache_path, f"{kernel.__module__}.{kernel.__name__}.lock")

    def in_turn(signature: Any) -> Any:
        with global_compiler_lock:  # always first, so that two threads cannot wait for each other
            dispatcher.targetctx.refresh()  # most of the time that loading takes, and it needs no turn
            with FileLock(path):  # a new one each time, since a lock does not survive a fork
                return compile_or_load(signature)

    dispatcher.compile = in_turn
    return kernel
