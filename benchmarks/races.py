"""One model, fitted here and by its peers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

import mixladder
from benchmarks.harness import Peers, Result, faster, timed

_SAME_OPTIMUM = 0.05  # in log-likelihood


@dataclass(frozen=True)
class Rival:
    package: str
    call: str  # in R, on `data`; for mixedlm-rs, the fixed part of the formula
    target: float | None
    repeats: int = 3


@dataclass(frozen=True)
class Race:
    work: str
    formula: str
    data: pd.DataFrame
    rivals: tuple[Rival, ...]
    options: Mapping[str, Any] = field(default_factory=lambda: {"method": "ml"})

    def _ours(self) -> float:
        fit = mixladder.fit(self.formula, self.data, **self.options)
        assert fit.fixed.se.notna().all()
        return fit.loglik

    def run(self, peers: Peers) -> Iterator[Result]:
        seconds, loglik = timed(self._ours, 15 if len(self.data) < 20_000 else 3)
        path = peers.save(self.data)
        for rival in self.rivals:
            script = "fit_rs.py" if rival.package == "mixedlm-rs" else "fit.R"
            case = {"data": path, "call": rival.call, "repeats": rival.repeats}
            answer = peers.ask(script, package=rival.package, cases=[case])
            theirs = answer["cases"][0]
            if abs(gap := loglik - theirs["loglik"]) > _SAME_OPTIMUM:
                yield Result(
                    self.work,
                    f"no ratio: our log-likelihood less {answer['version']}'s is {gap:+.2f}",
                    "",
                    None,
                )
            else:
                yield faster(self.work, seconds, answer["version"], theirs["seconds"], rival.target)
