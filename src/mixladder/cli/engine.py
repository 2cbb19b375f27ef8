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

from snakemake import cli

from mixladder.errors import MixladderError
from mixladder.ledger import Ledger
from mixladder.shipped import shipped

_OURS = {"configfile": "--configfile", "directory": "--directory"}


@dataclass(frozen=True)
class Request:
    """What was typed after the study file."""

    options: tuple[str, ...]
    targets: tuple[str, ...]
    config: tuple[str, ...]
    dry_run: bool
    verbose: bool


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


def read_request(typed: Sequence[str]) -> Request:
    end = typed.index("--") if "--" in typed else len(typed)
    options = [
        *("--snakefile", str(shipped("workflow/Snakefile"))),
        *("--workflow-profile", str(shipped("workflow/profiles/default"))),
        "--nolock",  # it would outlast a killed run, which the lock on the output folder does not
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
    targets = (*given.targets, *typed[end + 1 :])
    return Request(tuple(options), targets, tuple(given.config or ()), given.dryrun, given.verbose)


def working_folder(output: Path) -> Path:
    """Where Snakemake keeps its own records, so that no two studies share them."""
    return Ledger(output).home / "snakemake"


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


def execute(request: Request, study: Path, output: Path) -> Outcome:
    folder = working_folder(output)
    # Outputs are written whole, so a killed run's marks of unfinished jobs would only repeat finished work.
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    kept = [entry for entry in request.config if entry.partition("=")[0] != "output"]
    arguments = [
        *request.options,
        *("--directory", str(folder)),
        *("--config", *kept, f"study={study.absolute()}", f"output={output}"),
        "--",
        *(str(Path(target).absolute()) if "/" in target else target for target in request.targets),
    ]
    printed, log, succeeded = io.StringIO(), io.StringIO(), False
    shown = sys.stderr if request.verbose else log
    # chdir is there to come back: Snakemake stays in its folder when the Snakefile refuses the study.
    with _noticing_interrupts(), chdir(Path.cwd()), redirect_stdout(printed), redirect_stderr(shown):
        try:
            cli.main(arguments)
        except SystemExit as stop:
            succeeded = not stop.code
            log.write(stop.code if isinstance(stop.code, str) else "")
    if succeeded:
        shutil.rmtree(folder, ignore_errors=True)
    return Outcome(succeeded, printed.getvalue(), log.getvalue())
