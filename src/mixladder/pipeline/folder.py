"""Keeping a folder of results safe: one run at a time, and nothing of the user's replaced or removed."""

import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from mixladder.errors import MixladderError
from mixladder.files import file_hash
from mixladder.layout import Layout
from mixladder.pipeline.records import Written, known_files, read_records, record_file

type Known = Mapping[str, list[Written]]


def _acquired(layout: Layout) -> BaseFileLock:
    path = layout.home.absolute() / "lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(path, blocking=False, thread_local=False, is_singleton=True).acquire().lock
    except Timeout:
        raise
    except OSError:  # the file system has no locks, so a file's existence stands for one
        soft = SoftFileLock(path.with_suffix(".held"), blocking=False, thread_local=False, is_singleton=True)
        return soft.acquire().lock


def lock(layout: Layout) -> BaseFileLock:
    """Keep other processes out of the folder until this is released, or the process ends."""
    try:
        return _acquired(layout)
    except Timeout:
        raise MixladderError(
            f'Another run is already writing to "{layout.folder}". Wait for it to end, or choose another "output".'
        ) from None
    except OSError as error:
        raise MixladderError(
            f'Cannot write to "{layout.folder}" ({error.strerror}). Choose another "output".'
        ) from None


def _is_edited(layout: Layout, name: str, known: Known) -> bool:
    path = layout.folder / name
    if name.startswith((".mixladder/", "data/downloads/")) or not path.is_file():
        return False
    return not any(written.holds_for(path) for written in known[name])


def _set_aside(path: Path) -> None:
    copy = path.with_stem(f"{path.stem}.edited-{file_hash(path)[:6]}")
    if not copy.exists():
        shutil.copy2(path, copy)
        print(f'"{path.name}" has been edited. It is made again, and your version is kept as "{copy}".')


def _require_replaceable(path: Path) -> None:
    """Windows refuses to move or remove a file that a program has open."""
    moved = path.with_name(f".moved-{path.name}")
    try:
        path.replace(moved)
    except OSError as error:
        raise MixladderError(
            f'Cannot replace "{path}" ({error.strerror}). If it is open in Word or Excel, close it and run again.'
        ) from None
    moved.replace(path)


def refuse_strangers(layout: Layout, outputs: Iterable[str], jobs: Iterable[str]) -> None:
    """Snakemake removes whatever lies at the path of an output or a log before it starts the job."""
    known = known_files(layout, read_records(layout))
    logs = (f"logs/{job}.log" for job in jobs if not (layout.folder / "settings" / job).is_dir())
    for name in (*outputs, *logs):
        if name not in known and os.path.lexists(path := layout.folder / name):
            raise MixladderError(
                f'The results would replace "{path}", and mixladder has no record of having written it. '
                'Move it, or choose another "output".'
            )


def make_way(layout: Layout, outputs: Iterable[str]) -> None:
    """Before these results are made again: copy aside those that were edited, and see that all can be replaced."""
    known = known_files(layout, read_records(layout))
    for name in outputs:
        if (path := layout.folder / name).is_file():
            _require_replaceable(path)
            if name in known and _is_edited(layout, name, known):
                _set_aside(path)


def _remove(path: Path, root: Path) -> None:
    """With the folders that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()


def remove_dropped(layout: Layout, jobs: Mapping[str, Iterable[str]], data: Collection[str]) -> None:
    """Remove all but these jobs' files. A result that was edited, or that the study reads as its data, stays."""
    records, settings = read_records(layout), layout.folder / "settings"
    known = known_files(layout, records)
    wanted = {name for job in records.keys() & jobs.keys() for name in records[job].files}
    wanted |= {name for job, outputs in jobs.items() for name in (*outputs, f"logs/{job}.log")}
    for name in known.keys() - wanted:
        if not _is_edited(layout, name, known) and os.path.realpath(layout.folder / name) not in data:
            _remove(layout.folder / name, layout.folder)
    for file in list(settings.rglob("[0-9a-f]" * 16 + ".json")):
        if (job := file.parent.relative_to(settings).as_posix()) not in jobs:
            for path in (layout.log(job), record_file(layout, job), file):
                _remove(path, layout.folder)
    shutil.rmtree(layout.home / "written", ignore_errors=True)


def remove_analyses(root: Layout, kept: Collection[str], data: Collection[str]) -> None:
    """Remove the outcomes and variations that the study no longer has."""
    for kind in ("outcomes", "sensitivity"):
        for home in list(root.folder.glob(f"{kind}/*/{root.home.name}")):
            if f"{kind}/{home.parent.name}" not in kept:
                remove_dropped(Layout(home.parent), {}, data)
                shutil.rmtree(home)
                _remove(home, root.folder)
