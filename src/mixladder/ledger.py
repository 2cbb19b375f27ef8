"""Which files of an output folder mixladder wrote. No other file is ever replaced or removed.

Each job has its own list, so jobs on different machines never write to the same one. A file is listed before
it is written, so a killed job leaves none unaccounted for.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mixladder.errors import MixladderError
from mixladder.layout import Layout

NO_JOB = "_library"  # stands for a caller that is not one of the workflow's jobs


@dataclass(frozen=True)
class Ledger:
    folder: Path

    @classmethod
    def above(cls, path: Path) -> Self | None:
        """That of the nearest output folder round the path, if there is one."""
        return next((ledger for ledger in map(cls, path.parents) if ledger.lists.is_dir()), None)

    @property
    def home(self) -> Path:
        return self.folder / ".mixladder"

    @property
    def lists(self) -> Path:
        return self.home / "written"

    @property
    def jobs(self) -> list[str]:
        return sorted(path.stem for path in self.lists.glob("*.txt"))

    def list_of(self, job: str) -> Path:
        return self.lists / f"{job}.txt"

    def _paths(self, listing: Path) -> list[Path]:
        lines = listing.read_text(encoding="utf-8", errors="replace").split("\n") if listing.exists() else []
        # What follows the last line break is a line that a full disk cut short.
        paths = map(Path, dict.fromkeys(lines[:-1]))
        return [self.folder / p for p in paths if p.parts and not p.is_absolute() and ".." not in p.parts]

    def _lines(self, paths: Iterable[Path]) -> str:
        return "".join(f"{path.relative_to(self.folder).as_posix()}\n" for path in paths)

    def _rewrite(self, listing: Path, paths: Iterable[Path]) -> None:
        draft = self.home / "draft"  # only the run that holds the lock rewrites a list
        draft.write_text(self._lines(paths), encoding="utf-8")
        draft.replace(listing)

    def results(self, job: str) -> list[Path]:
        """What the job has written, or has begun to."""
        return self._paths(self.list_of(job))

    def files(self, job: str) -> list[Path]:
        """Its results, its settings and its log."""
        layout = Layout(self.folder)
        return [*self.results(job), layout.settings(job), layout.log(job)]

    def everything(self) -> set[Path]:
        return {path for job in self.jobs for path in self.files(job)}

    def record(self, job: str, path: Path) -> None:
        if path.exists() and path not in self.everything():
            raise in_the_way(path)
        with self.list_of(job).open("a", encoding="utf-8") as file:
            file.write(self._lines([path]))

    def restart(self, job: str, kept: Iterable[Path]) -> None:
        self._rewrite(self.list_of(job), kept)

    @property
    def inner(self) -> list[Path]:
        """The folders of the analyses that have been made inside this one."""
        return [path for path in self._paths(self.home / "analyses.txt") if Ledger(path).lists.is_dir()]

    def keep_inner(self, folders: Iterable[Path]) -> None:
        self._rewrite(self.home / "analyses.txt", sorted(folders))

    @property
    def run_file(self) -> Path:
        """Holds a mark that each run renews, by which a job can tell that it has outlived its run."""
        return self.home / "run"

    def run_mark(self) -> bytes:
        return self.run_file.read_bytes() if self.run_file.exists() else b""


def in_the_way(path: Path) -> MixladderError:
    return MixladderError(
        f'The results would replace "{path}", and mixladder has no record of having written it. '
        'Move it, or choose another "output".'
    )
