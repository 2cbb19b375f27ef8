"""How many threads a job may use."""

import os


def allowed_threads() -> int:
    """Snakemake states a job's threads in OMP_NUM_THREADS. A step that is repeated by hand gets one."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(stated)) if stated.isdecimal() else 1
