"""What each step asks of a cluster: threads, memory and time, by the size of the data."""

from dataclasses import dataclass
from math import ceil, inf
from pathlib import Path

from mixladder.data.formats.readers import open_file
from mixladder.study.spec import Study

MILLION = 1_000_000
_THREADED_FROM = 10_000  # rows; with fewer, a job's time goes into starting, which takes one thread
_UNFETCHED_ROWS = 50_000
_BYTES_A_CELL = dict.fromkeys((".csv", ".tsv", ".txt", ".sav", ".dta", ".sas7bdat"), 4)  # else 1: compressed


@dataclass(frozen=True)
class Needs:
    """Memory and time are a constant plus so much for each million rows, and double at each new attempt."""

    megabytes: tuple[int, int] = (1000, 1500)
    minutes: tuple[int, int] = (10, 10)
    most_threads: int = 1
    submitted_from: float = MILLION  # rows; with fewer, a job is over sooner than a queue would start it

    def threads(self, rows: int) -> int:
        return self.most_threads if rows >= _THREADED_FROM else 1

    def mem_mb(self, rows: int, attempt: int) -> int:
        return _grown(self.megabytes, rows, attempt)

    def runtime(self, rows: int, attempt: int) -> int:
        return _grown(self.minutes, rows, attempt)


def _grown(line: tuple[int, int], rows: int, attempt: int) -> int:
    return ceil(line[0] + line[1] * rows / MILLION) * 2 ** (attempt - 1)


_FITTING = Needs(minutes=(20, 30), submitted_from=100_000)
_REPLICATING = Needs(minutes=(60, 600), submitted_from=0)
_SAMPLING = Needs(megabytes=(3000, 8000), minutes=(60, 600), most_threads=4, submitted_from=0)
_READING_DRAWS = Needs(megabytes=(2000, 8000), minutes=(15, 60), submitted_from=100_000)
_WRITING = Needs(megabytes=(1500, 0), minutes=(10, 0), submitted_from=inf)
_BY_STEP = {
    "fit": _FITTING,
    **dict.fromkeys(("resample", "power_replicates"), _REPLICATING),
    **dict.fromkeys(("sample", "fold"), _SAMPLING),
    **dict.fromkeys(("compare_bayes", "answer_bayes", "check_bayes"), _READING_DRAWS),
    **dict.fromkeys(("outcomes", "sensitivity", "overview", "report", "provenance"), _WRITING),
}


def needs_of(step: str) -> Needs:
    return _BY_STEP.get(step, Needs())


def rough_rows(study: Study) -> int:
    """From the file's size and width, since counting would mean reading it. It errs on the high side."""
    data = study.data
    if data.simulate:
        return data.simulate.length
    if not data.path or not Path(data.path).exists():
        return _UNFETCHED_ROWS
    path = Path(data.path)
    return path.stat().st_size // (len(open_file(path).header) * _BYTES_A_CELL.get(path.suffix.lower(), 1))
