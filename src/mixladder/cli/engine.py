"""Snakemake as `mixladder run` drives it: in this process, so that one lock and one signal serve both."""

import io
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from mixladder.errors import MixladderError
from mixladder.layout import Layout
from mixladder.shipped import shipped

_LOOKING = (
    *("dag", "rulegraph", "filegraph", "d3dag", "summary", "detailed_summary", "lint", "containerize"),
    *("report", "list_rules", "list_target_rules", "unlock", "touch", "cleanup_metadata"),
)
_OURS = {"configfile": "--configfile", "directory": "--directory"}


@dataclass(frozen=True)
class Options:
    """What was typed after the study file."""

    options: tuple[str, ...]
    targets: tuple[str, ...]
    config: tuple[str, ...]
    dry_run: bool
    verbose: bool
    only_looks: bool  # as --summary and --dag do, which run no job


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    printed: str  # what an option such as --summary asked for
    log: str


def _with_shipped_profiles(options: Sequence[str]) -> list[str]:
    words = [
        part for word in options for part in (word.split("=", 1) if word.startswith("--profile=") else [word])
    ]
    for place, word in enumerate(words[1:], start=1):
        if words[place - 1] == "--profile" and word == "slurm":
            words[place] = str(shipped("workflow/profiles/slurm"))
    return words


def read_options(typed: Sequence[str]) -> Options:
    from snakemake import cli  # slow to import, so a run does what it can before

    end = typed.index("--") if "--" in typed else len(typed)
    options = [
        *("--snakefile", str(shipped("workflow/Snakefile"))),
        *("--workflow-profile", str(shipped("workflow/profiles/default"))),
        "--nolock",  # it would outlast a killed run, which the lock on the output folder does not
        "--drop-metadata",  # the folder's own records decide what is due
        *_with_shipped_profiles(typed[:end]),
    ]
    with redirect_stderr(io.StringIO()) as complaint:
        try:
            _, given = cli.parse_args(options)
        except SystemExit as stop:
            if not stop.code:
                raise  # --help and --version
            cause = complaint.getvalue().strip().rpartition("error: ")[2]
            raise MixladderError(f"Snakemake does not accept the options: {cause}") from None
    for name, option in _OURS.items():
        if getattr(given, name):
            raise MixladderError(
                f"mixladder run sets {option} itself. To change a key, add --config key=value."
            )
    if given.cores is None and given.jobs is None:
        options += ["--cores", "all"]
    for target in given.targets:
        options.remove(target)
    if given.report:  # Snakemake works in a folder of its own
        options += ["--report", str(Path(given.report).absolute())]
    targets = (*given.targets, *typed[end + 1 :])
    looks = any(getattr(given, name) for name in _LOOKING)
    return Options(tuple(options), targets, tuple(given.config or ()), given.dryrun, given.verbose, looks)


def snakemakes_records(layout: Layout) -> Path:
    """Snakemake works inside the output folder, so that its paths are short and no two studies share its records."""
    return layout.home / ".snakemake"


def _target(typed: str, layout: Layout) -> str:
    """A rule's name, or a file as seen from Snakemake's folder."""
    path = Path(typed).absolute()
    is_file = path.parent.is_relative_to(layout.folder) and bool(path.suffix)
    return f"../{path.relative_to(layout.folder).as_posix()}" if is_file else typed


@contextmanager
def _noticing_interrupts() -> Iterator[None]:
    """Snakemake takes Ctrl-C for a failure, so it is raised again once Snakemake has stopped its jobs."""
    noticed = []

    def notice(number: int, frame: FrameType | None) -> None:
        noticed.append(number)
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, notice)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if noticed:
        raise KeyboardInterrupt


def execute(typed: Options, study: Path, layout: Layout, forced: Sequence[str] = ()) -> Outcome:
    from snakemake import cli

    # Outputs are written whole, so a killed run's marks of unfinished jobs would only repeat finished work.
    shutil.rmtree(snakemakes_records(layout), ignore_errors=True)
    kept = [entry for entry in typed.config if entry.partition("=")[0] != "output"]
    arguments = [
        *typed.options,
        *("--directory", str(layout.home)),
        *("--config", *kept, f"study={study.absolute()}", f"output={layout.folder}"),
        "--",
        *(_target(target, layout) for target in (*typed.targets, *forced)),
    ]
    printed, log, succeeded = io.StringIO(), io.StringIO(), False
    shown = sys.stderr if typed.verbose else log
    # chdir is there to come back: Snakemake stays in its folder when the Snakefile refuses the study.
    with _noticing_interrupts(), chdir(Path.cwd()), redirect_stdout(printed), redirect_stderr(shown):
        try:
            cli.main(arguments)
        except SystemExit as stop:
            succeeded = not stop.code
            log.write(stop.code if isinstance(stop.code, str) else "")
    if succeeded:
        shutil.rmtree(snakemakes_records(layout), ignore_errors=True)
    return Outcome(succeeded, printed.getvalue(), log.getvalue())
