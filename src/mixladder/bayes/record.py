"""`sampling.json`: what the jobs after a model's sampling need to know of it, without its draws."""

from msgspec import Struct

LARGEST_RHAT, FEWEST_EFFECTIVE = 1.01, 400  # as Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021) advise
SENSITIVE = 0.05  # the threshold of Kallioinen, Paananen, Bürkner and Vehtari (2024)


class Summary(Struct, frozen=True):
    parameter: str
    kind: str  # a class of prior, or "derived"
    mean: float
    sd: float
    lower: float
    upper: float
    rhat: float | None  # None where the draws never moved
    ess_bulk: float
    ess_tail: float
    prior: str = ""
    source: str | None = None  # the key of `priors` that set it
    terms: tuple[str, ...] = ()
    group: str = ""  # the grouping whose spread it describes
    part: str = "mean"  # that grouping's linear predictor
    likelihood: float | None = None  # the likelihood fit's estimate
    sensitivity: float | None = None  # to the priors


class Convergence(Struct, frozen=True):
    chains: int
    draws: int
    tune: int
    target_accept: float
    divergences: int
    rhat: float | None  # the worst over the parameters, as are the next two
    ess_bulk: float
    ess_tail: float

    @property
    def faults(self) -> list[str]:
        effective = min(self.ess_bulk, self.ess_tail)
        found = {
            f"{self.divergences:,} of the transitions diverged": self.divergences > 0,
            f"the chains disagree (R-hat is above {LARGEST_RHAT})": not self.rhat or self.rhat > LARGEST_RHAT,
            f"the effective sample size is below {FEWEST_EFFECTIVE}": effective < FEWEST_EFFECTIVE,
        }
        return [fault for fault, present in found.items() if present]

    @property
    def converged(self) -> bool:
        return not self.faults

    @property
    def verdict(self) -> str:
        if self.converged:
            return "The chains agree, none diverged, and there are enough effective draws."
        return f"The run has not converged: {'; '.join(self.faults)}."


class Record(Struct, frozen=True):
    name: str
    skipped: str | None = None  # why there is no posterior
    convergence: Convergence | None = None
    summary: tuple[Summary, ...] = ()
    outcome: str = ""  # equal for models whose predictive densities can be compared
    unit: str | None = None  # the grouping that "a new subject" means

    @property
    def converged(self) -> bool:
        return self.convergence is not None and self.convergence.converged
