"""One run of a plan: what happens before its first job, and after its last."""

import atexit
import gc
import os
from pathlib import Path
from tempfile import TemporaryFile

from platformdirs import user_cache_path

from mixladder.layout import Layout
from mixladder.pipeline.folder import lock, remove_analyses, remove_dropped
from mixladder.pipeline.gate import by_analysis, protect
from mixladder.pipeline.messages import closing_message, failure_message, log_dates
from mixladder.pipeline.plan import Plan
from mixladder.pipeline.worker import start_worker, stop_worker
from mixladder.shipped import PACKAGE


def next_mark(layout: Layout) -> Path:
    """The file by which the check says that it has passed. Each check has a new one, so none is taken as done."""
    numbers = (path.name.removeprefix("checked-") for path in layout.home.glob("checked-*"))
    return layout.home / f"checked-{max((int(each) for each in numbers if each.isdecimal()), default=0) + 1}"


def _find_a_cache(layout: Layout) -> None:
    """Snakemake, matplotlib and PyTensor all write to the home folder, which a cluster may not allow."""
    try:
        with TemporaryFile(dir=(own := user_cache_path("mixladder", ensure_exists=True))):
            if (PACKAGE / "bundled").is_dir():  # the command writes nothing into its installation
                os.environ.setdefault("NUMBA_CACHE_DIR", str(own))
            return
    except OSError:
        cache = layout.home.absolute() / "cache"
    os.environ |= {"XDG_CACHE_HOME": str(cache), "MPLCONFIGDIR": str(cache / "matplotlib")}
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    os.environ["PYTENSOR_FLAGS"] = f'base_compiledir="{cache / "pytensor"}",{flags}'


class Run:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.due, self.mark = plan, plan.pending(), next_mark(plan.layout)
        self._earlier = log_dates(plan)

    def start(self) -> None:
        self._lock = lock(self.plan.layout)
        protect(self.due)
        self.warm_up()

    def warm_up(self) -> None:
        """Have the jobs' libraries imported while Snakemake is still planning."""
        _find_a_cache(self.plan.layout)
        functions = (job.step.function for job in self.due or self.plan.jobs)
        start_worker(dict.fromkeys(function.partition(":")[0] for function in functions))

    def end(self) -> None:
        stop_worker()
        atexit.register(gc.freeze)  # or Python spends a second on Snakemake's objects as it ends
        self._lock.release()

    def success(self) -> str:
        """With the tables made, what the study no longer has can go. A run that only touches files makes none."""
        plan = self.plan
        if set(plan.pending()).isdisjoint(plan.table_jobs):
            for key, own in by_analysis(plan.jobs).items():
                jobs = {job.name: job.made.outputs.values() for job in own}
                remove_dropped(plan.layout_of(key), jobs, plan.data_files)
            remove_analyses(plan.layout, plan.studies, plan.data_files)
        return closing_message(plan)

    def failure(self) -> str:
        return failure_message(self.plan, self._earlier, self.mark.exists())
