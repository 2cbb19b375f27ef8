"""Where each result of an analysis lies."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    folder: Path

    @property
    def key(self) -> str:
        """Which of a study's analyses this is, wherever the study's folder lies: "" or, say, "outcomes/math"."""
        kind, name = self.folder.parent.name, self.folder.name
        # The path alone cannot tell, since a study's own folder may be called outcomes/math.
        listing = Layout(self.folder.parent.parent).settings(kind)
        if kind not in ("outcomes", "sensitivity") or not listing.is_file():
            return ""
        listed = (entry["folder"] for entry in json.loads(listing.read_bytes())["analyses"])
        return f"{kind}/{name}" if f"{kind}/{name}" in listed else ""

    @property
    def ingested(self) -> Path:
        return self.folder / "data/ingested.arrow"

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

    def sections(self, job: str) -> Path:
        """The list of report sections that a job such as "explore" or "examine_A" wrote."""
        return self.folder / "sections" / f"{job}.json"

    def settings(self, job: str) -> Path:
        return self.folder / "settings" / f"{job}.json"

    def log(self, job: str) -> Path:
        return self.folder / "logs" / f"{job}.log"
