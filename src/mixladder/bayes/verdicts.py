"""Whether a posterior can be relied on, and the lines of a study file that would help where it cannot."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixladder.bayes.labels import parameter_labels
from mixladder.bayes.record import FEWEST_EFFECTIVE, LARGEST_RHAT, SENSITIVE, Convergence, Summary
from mixladder.bayes.stored import StudyModel
from mixladder.data.wording import as_typed
from mixladder.errors import listing
from mixladder.fitting.estimates import in_part
from mixladder.syntax.priors import DISTRIBUTIONS, Prior, parse_prior
from mixladder.wording.labels import grouping_label
from mixladder.wording.numbers import count, number

_WIDER = {"scale": 3.0, "rate": 1 / 3}
_MOST_REFITS = 50


class Verdict(NamedTuple):
    check: str
    passed: bool
    value: float
    limit: float
    parameter: str = ""
    text: str = ""
    advice: str = ""
    remedy: str = ""


def _convergence(name: str, run: Convergence, public: list[tuple[Summary, str]]) -> Iterator[Verdict]:
    lines = (
        "target_accept: 0.999, tune: 2000"
        if run.divergences
        else f"draws: {min(4 * run.draws, 20_000)}, tune: 1000"
    )
    text = f"Model {name}'s posterior is not to be relied on, and is not ranked: {'; '.join(run.faults)}."
    words = text, "Sample for longer and more carefully.", f"bayes: {{{lines}}}"
    rhat, effective = run.rhat or np.inf, min(run.ess_bulk, run.ess_tail)
    at_rhat = next((row.parameter for row, _ in public if row.rhat == run.rhat), "")
    at_ess = next((row.parameter for row, _ in public if effective in (row.ess_bulk, row.ess_tail)), "")
    yield Verdict("divergences", not run.divergences, run.divergences, 0, "", *words)
    yield Verdict("rhat", rhat <= LARGEST_RHAT, rhat, LARGEST_RHAT, at_rhat, *words)
    yield Verdict("ess", effective >= FEWEST_EFFECTIVE, effective, FEWEST_EFFECTIVE, at_ess, *words)


def _cross_validation(own: StudyModel, loo: pd.DataFrame) -> Iterator[Verdict]:
    for sampled, rows in loo.groupby(loo["method"] == "loo"):
        left = rows[rows["unreliable"] > 0]
        units = (grouping_label(name, own.results.sample) or "row" for name in left["grouping"])
        points = listing(map(count, left["unreliable"], units, strict=True))
        if not sampled:
            text = f"In model {own.name}, the runs that held out {points} did not converge."
            words = text, "Sample for longer.", "bayes: {draws: 4000, tune: 1000}"
            yield Verdict("folds", left.empty, rows["unreliable"].sum(), 0, "", *words)
            continue
        needed, limit = int((rows["unreliable"] + rows["refitted"]).sum()), rows["k_limit"].min()
        text = (
            f"In model {own.name}, Pareto k is still above {number(limit, 2)} for {points}, so its leave-one-out "
            "score may be too favourable."
        )
        lines = f"refits: {needed}" if needed <= _MOST_REFITS else "folds: 10"
        words = text, "Refit the model without them.", f"bayes: {{{lines}}}"
        yield Verdict("pareto_k", left.empty, rows["largest_k"].max(), limit, "", *words)


def _other_prior(own: StudyModel, row: Summary) -> tuple[str, str]:
    """A variation of the study, whose report sets the two posteriors side by side."""
    key, prior = "threshold" if row.kind == "threshold" else row.parameter, parse_prior(row.prior)
    if row.kind == "correlation":
        key, kind = f"cor({in_part(row.group, row.part)})", "another prior"
        other = Prior("lkj", (2.0 if prior.arguments == (1,) else 1.0,))
    else:
        named = zip(DISTRIBUTIONS[prior.name], prior.arguments, strict=True)
        other = Prior(prior.name, tuple(value * _WIDER.get(name, 1) for name, value in named))
        kind = "a prior three times as wide"
    patch = f"priors: {{{as_typed(key)}: {as_typed(str(other))}}}"
    if row.source in own.settings.own_priors:
        patch = f"models: {{{own.name}: {{{patch}}}}}"
    return f"See whether the conclusions hold under {kind}.", f"sensitivity: {{other_prior: {{{patch}}}}}"


def _priors(own: StudyModel, public: list[tuple[Summary, str]]) -> Iterator[Verdict]:
    if moves := [(row.sensitivity, row, label) for row, label in public if row.sensitivity is not None]:
        largest, worst, _ = max(moves, key=lambda each: each[0])
        text = (
            f"In model {own.name}, strengthening or weakening the priors moves the posterior of "
            f"{listing(f'“{label}”' for move, _, label in moves if move > SENSITIVE)}. "
            "The data say little there, or disagree with the prior."
        )
        words = text, *_other_prior(own, worst)
        yield Verdict("prior", largest <= SENSITIVE, largest, SENSITIVE, worst.parameter, *words)


def sampler_checks(own: StudyModel, loo: pd.DataFrame) -> pd.DataFrame:
    """Draws that have not converged can show nothing more."""
    assert own.record.convergence
    public = [pair for pair in zip(own.record.summary, parameter_labels(own), strict=True) if pair[1]]
    verdicts = [*_convergence(own.name, own.record.convergence, public)]
    if own.record.converged:
        verdicts += [*_cross_validation(own, loo[loo["model"] == own.name]), *_priors(own, public)]
    table = pd.DataFrame(verdicts)
    table.loc[table["passed"], ["text", "advice", "remedy"]] = ""
    table.insert(0, "model", own.name)
    return table
