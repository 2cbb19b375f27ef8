"""How every script starts: `python scripts/<step>.py <output>/settings/<job>.json`."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from mixladder.errors import MixladderError
from mixladder.files import read_json
from mixladder.layout import Layout


def _use_one_blas_thread() -> None:
    """A second thread changes the last digits. The variables reach the libraries not loaded yet."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    threadpool_limits(1, user_api="blas")


def run_step[Settings](step: Callable[[Settings, Layout], None], kind: type[Settings]) -> None:
    if len(sys.argv) != 2:
        sys.exit(f"Usage: python {sys.argv[0]} <output>/settings/<job>.json")
    path = Path(sys.argv[1]).absolute()
    _use_one_blas_thread()
    gc.freeze()  # spares every collection, the last one included, a walk over the imported modules
    try:
        step(read_json(path, kind), Layout(path.parents[1]))
    except (MixladderError, OSError) as error:
        sys.exit(str(error))
    gc.freeze()
