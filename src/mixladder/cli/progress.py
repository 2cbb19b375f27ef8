"""A run's progress, read from its jobs' logs. So it works the same for jobs here and on a cluster."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from mixladder.errors import listing
from mixladder.pipeline.messages import CHECK, log_date, log_text
from mixladder.pipeline.run import Run

_LOOK_SECONDS = 0.25
_LONG_JOB_SECONDS = 5  # a shorter job's log is not worth showing
_SILENCE_SECONDS = 30


@dataclass
class _Watched:
    name: str
    activity: str
    log: Path
    outputs: list[Path]
    earlier: int | None  # the date of its log before this run
    since: float = 0
    last_line: str = ""


class Progress:
    def __init__(self, run: Run, expected: int, terminal: TextIO, now: float) -> None:
        jobs = [(CHECK, "Checking the study", run.plan.layout.log(CHECK), [run.mark])]
        jobs += [(job.name, job.activity, job.log, job.outputs) for job in run.plan.jobs]
        self.started = 0
        self._waiting = [_Watched(*job, earlier=log_date(job[2])) for job in jobs]
        self._running: list[_Watched] = []
        self._expected, self._terminal, self._began, self._spoke = expected, terminal, now, now

    def _say(self, line: str, now: float) -> None:
        print(line, file=self._terminal, flush=True)
        self._spoke = now

    def _start(self, job: _Watched, now: float) -> None:
        self.started += 1
        job.since = now
        self._running.append(job)
        # More jobs than expected start only when some are forced to.
        place = f"{self.started}/{self._expected}" if self.started <= self._expected else self.started
        self._say(f"[{place}] {job.activity}", now)

    def look(self, now: float) -> None:
        """Announce the jobs that have begun, and pass on what the long ones last said."""
        waiting, self._waiting = self._waiting, []
        for job in waiting:
            if log_date(job.log) in (None, job.earlier):
                self._waiting.append(job)
            else:
                self._start(job, now)
        self._running = [job for job in self._running if not all(path.exists() for path in job.outputs)]
        for job in self._running:
            if now - job.since >= _LONG_JOB_SECONDS:
                line = log_text(job.log).rpartition("\n")[2]
                if line and line != job.last_line:
                    job.last_line = line
                    self._say(f"    {job.name}: {line}", now)
        if now - self._spoke >= _SILENCE_SECONDS:
            names = listing(job.name for job in self._running)
            doing = f"still running {names}" if names else "waiting for a job to start"
            self._say(f"    After {now - self._began:,.0f} s: {doing}", now)

    @contextmanager
    def watching(self) -> Iterator[None]:
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(_LOOK_SECONDS):
                self.look(time.monotonic())
            self.look(time.monotonic())

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
