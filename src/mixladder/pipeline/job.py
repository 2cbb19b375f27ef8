"""Running one job: `python -m mixladder.pipeline.job <output>/settings/<job>/<hash>.json`.

Its files are written in a folder of their own, and moved into place when all are whole.
"""

import gc
import os
import shutil
import sys
import warnings
from annotationlib import Format, get_annotations
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import msgspec

from mixladder.errors import MixladderError
from mixladder.files import read_json, write_json
from mixladder.layout import Layout
from mixladder.pipeline.orders import Made, Order
from mixladder.pipeline.records import Record, Written, record_file
from mixladder.steps import Outputs, attempt


def staging(layout: Layout, job: Made) -> Layout:
    """Where the check of the study leaves a job's work, if it has had to do that work itself."""
    return Layout(layout.home / "staged" / job.identity)


def stage(job: Made, made: Outputs | str, scratch: Layout, fetched: Path | None = None) -> None:
    """Write the outputs, and last of all their record. `fetched` holds any downloads that go with them."""
    from mixladder.pipeline.formats import write_output  # a job that finds its work done imports no library

    outputs, why = ({}, made) if isinstance(made, str) else (made, None)
    files = {
        file.relative_to(scratch.folder).as_posix(): Written.of(file)
        for name, path in job.outputs.items()
        for file in write_output(scratch, name, path, outputs.get(name))
    }
    for file in fetched.glob("*") if fetched and job.name == "ingest" else ():
        files[f"data/downloads/{file.name}"] = Written.of(file)
    write_json(record_file(scratch, job.name), Record(job.identity, files, why))


def _computed(order: Order, root: Path) -> Outputs | str:
    from mixladder.pipeline.stored import Stored
    from mixladder.threads import one_blas_thread

    function = resolve_name(order.function)
    kind = next(iter(get_annotations(function, format=Format.FORWARDREF).values()))
    settings = msgspec.json.decode(msgspec.json.encode(order.settings), type=kind)
    with one_blas_thread():  # a second one changes the last digits
        return attempt(partial(function, settings, Stored(root, order.job.key, order.reads)), order.optional)


def _publish(job: Made, scratch: Layout, layout: Layout) -> None:
    """The record goes first, so that a kill leaves no file that is not known to be ours."""
    record = record_file(scratch, job.name)
    for source in (record, *(scratch.folder / name for name in read_json(record, Record).files)):
        if source.exists():
            target = layout.folder / source.relative_to(scratch.folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)


def run_job(settings_file: Path) -> None:
    order = read_json(settings_file, Order)
    job = order.job
    layout = Layout(settings_file.absolute().parents[job.settings_file.count("/")])
    root = layout.folder.parents[1] if job.key else layout.folder
    scratch = staging(layout, job)
    try:
        if not record_file(scratch, job.name).exists():
            scratch = Layout(scratch.folder.with_name(str(os.getpid()) + job.identity[:4]))
            stage(job, made := _computed(order, root), scratch, layout.downloads)
            if isinstance(made, str):
                print(f"Not done: {made}")
        # A job can outlive the killing of its run, and must not write over the results of another study.
        if settings_file.exists():
            _publish(job, scratch, layout)
    finally:
        shutil.rmtree(scratch.folder, ignore_errors=True)


def as_process(work: Callable[[], None]) -> None:
    """Do the work, and end with a message in place of a traceback if it fails for a known cause."""
    warnings.filterwarnings("ignore", "DataFrame is highly fragmented")  # on purpose: joining would copy it
    gc.freeze()  # spares every collection a walk over the imported modules
    try:
        work()
    except (MixladderError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
    except MemoryError:
        sys.exit("It ran out of memory. Run it with more, or with fewer cores.")
    gc.freeze()


def main(settings_file: str) -> None:
    as_process(partial(run_job, Path(settings_file)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__.splitlines()[0])
    main(sys.argv[1])
