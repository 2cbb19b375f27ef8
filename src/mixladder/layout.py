"""Where each result of an analysis lies."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    folder: Path

    @property
    def ingested(self) -> Path:
        return self.folder / "data/ingested.arrow"

    @property
    def downloads(self) -> Path:
        return self.folder / "data/downloads"

    @property
    def analysis(self) -> Path:
        return self.folder / "data/analysis.parquet"

    @property
    def sample(self) -> Path:
        return self.folder / "data/sample.json"

    @property
    def sample_flow(self) -> Path:
        return self.folder / "data/sample_flow.csv"

    @property
    def transforms(self) -> Path:
        return self.folder / "data/transforms.json"

    @property
    def figures(self) -> Path:
        return self.folder / "figures"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def provenance(self) -> Path:
        return self.folder / "provenance.json"

    def fit(self, model: str) -> Path:
        return self.folder / "models" / model / "fit.json"

    def residuals(self, model: str) -> Path:
        return self.fit(model).with_name("residuals.parquet")

    def random_effects(self, model: str) -> Path:
        return self.fit(model).with_name("random_effects.parquet")

    def table(self, name: str) -> Path:
        return self.folder / "tables" / f"{name}.csv"

    def log(self, job: str) -> Path:
        return self.folder / "logs" / f"{job}.log"

    @property
    def home(self) -> Path:
        """What mixladder keeps for itself, such as the lock and its records."""
        return self.folder / ".mixladder"

    @property
    def unfinished(self) -> Path:
        """There from when a run finds work to do until the folder holds the whole of its study's results."""
        return self.home / "unfinished"
