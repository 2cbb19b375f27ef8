"""The fork server imports this last, to do once what each of its forks would otherwise repeat."""

import gc
import sys

if numba := sys.modules.get("numba"):
    numba.njit(lambda: None)()  # its first function takes 0.3 s longer than the next
gc.freeze()
