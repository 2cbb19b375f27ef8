"""Outcomes that a prior or a posterior would give for the model's own rows, beside those that were seen."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mixladder.bayes.labels import parameter_labels, shown_outcome_label
from mixladder.bayes.marks import Panel, spread_out
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.predictions import Lines, shown_outcome
from mixladder.bayes.priors import draw_prior, prior_density, with_new_groups
from mixladder.bayes.steps import SampledModels
from mixladder.bayes.stored import StudyModel, with_posteriors
from mixladder.exploration.bands import band_labels, bar_edges, waves_of
from mixladder.model.design import Design
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.wording.labels import column_label, grouping_label

RARE = 0.01  # a statistic with a smaller two-sided tail share among the replicates is not reproduced
_MOST_CELLS, _CELLS_AT_ONCE, _FEWEST, _MOST, _FROM_PRIOR = 20_000_000, 1_000_000, 20, 400, 100
_CURVES, _MOST_GROUPS, _MOST_PANELS, _RANK_BINS = 30, 50, 6, 10
_FIGURE = "predictive_checks"


def replicate_count(design: Design) -> int:
    return int(np.clip(_MOST_CELLS / len(design.y), _FEWEST, _MOST))


@np.errstate(all="ignore")
def replicates(posterior: Posterior, generator: np.random.Generator) -> np.ndarray:
    """New outcomes (draws, rows) for the same groups, as they are shown."""
    design = posterior.model.design
    thinned = posterior.thinned(replicate_count(design))
    if design.structure:  # The first grouping's effects are the residuals.
        thinned = replace(
            thinned, effects=(with_new_groups(thinned, generator).effects[0], *thinned.effects[1:])
        )
    outcomes = np.empty((len(thinned), len(design.y)))
    for rows in np.array_split(np.arange(len(design.y)), -(-outcomes.size // _CELLS_AT_ONCE)):
        outcomes[:, rows] = design.family.draw(thinned.given(rows), generator).T
    return shown_outcome(design, outcomes)


def _skewness(y: np.ndarray) -> float:
    centred = y - y.mean()
    return float((centred * centred) @ centred / len(y) / (y.std() ** 3 or 1.0))


def _statistics(design: Design, observed: np.ndarray) -> dict[str, Callable[[np.ndarray], float]]:
    family, response = design.family, design.response
    spread: dict[str, Callable[[np.ndarray], float]] = {"mean": np.mean, "standard deviation": np.std}
    if response.is_binary:
        return {"mean": np.mean}
    if family.ordered or family.censored:
        ends = observed.min(), observed.max()
        low, high = (
            ends
            if family.ordered
            else (shown_outcome(design, end) for end in (response.below, response.above))
        )
        shares = {
            "share at the floor": lambda y: np.mean(y <= low),
            "share at the ceiling": lambda y: np.mean(y >= high),
        }
        return spread | {name: share for name, share in shares.items() if share(observed)}
    if family.discrete or family.zero_part:
        return spread | {"share of zeros": lambda y: np.mean(y == 0), "maximum": np.max}
    return spread | {"skewness": _skewness, "minimum": np.min, "maximum": np.max}


@np.errstate(all="ignore")
def _compared(design: Design, observed: np.ndarray, outcomes: np.ndarray) -> Iterator[dict[str, object]]:
    """The tail share is twice the smaller share of replicates that are at least as far out as the data."""
    for name, statistic in _statistics(design, observed).items():
        seen, drawn = statistic(observed), np.array([statistic(y) for y in outcomes])
        lower, upper = np.nanquantile(drawn, [0.025, 0.975], method="nearest")
        share = min(1.0, 2 * np.mean(drawn >= seen), 2 * np.mean(drawn <= seen))
        row = {"statistic": name, "observed": seen, "lower": lower, "upper": upper, "tail_share": share}
        yield row | {"reproduced": share >= RARE, "replicates": len(drawn)}


def _overlay(
    panel: Panel, design: Design, observed: np.ndarray, outcomes: np.ndarray, share: float
) -> Iterator[pd.DataFrame]:
    """Histograms that cover the data, and this share of the drawn outcomes."""
    family = design.family
    low, high = np.nanquantile(outcomes[:_CURVES], [(1 - share) / 2, (1 + share) / 2], method="nearest")
    low, high = min(low, observed.min()), max(high, observed.max())
    high = high if family.scale == "outcome" else min(high, 3 * observed.max())
    if family.has_trials or family.ordered:
        edges = bar_edges(observed)
    elif family.discrete:
        edges = np.arange(-0.5, high + high // 40 + 1, high // 40 + 1)
    else:
        edges = np.linspace(low, high, int(np.clip(len(observed) ** 0.5, 12, 26)))
    yield from (panel.histogram("faint", y, edges, at) for at, y in enumerate(outcomes[:_CURVES]))
    yield panel.histogram("line", observed, edges, 1)


def _means(
    panel: Panel, codes: np.ndarray, observed: np.ndarray, outcomes: np.ndarray, ticks: list[str] | None
) -> Iterator[pd.DataFrame]:
    """Each band's mean. Bands without names are put in order."""
    seen, *drawn = np.array([np.bincount(codes, y) for y in (observed, *outcomes)]) / np.bincount(codes)
    shown = np.arange(len(seen)) if ticks else spread_out(seen.argsort(), _MOST_GROUPS)
    lower, upper = np.quantile(np.array(drawn)[:, shown], [0.025, 0.975], axis=0)
    yield panel.marks("range", range(len(shown)), lower=lower, upper=upper)
    yield panel.marks("observed", range(len(shown)), seen[shown], tick=ticks or "")


def _predictive_marks(
    own: StudyModel, prior: Posterior, outcomes: dict[str, np.ndarray]
) -> Iterator[pd.DataFrame]:
    design, sample, label = own.fit.design, own.results.sample, shown_outcome_label(own)
    observed, lines = shown_outcome(design, design.y), Lines(own.fit, sample)
    for source, share in (("prior", 0.8), ("posterior", 0.995)):
        panel = Panel(_FIGURE, f"From the {source}", label, "Density")
        yield from _overlay(panel, design, observed, outcomes[source], share)
    if lines.axis:
        logged = design.family.scale == "log"
        panel = Panel(_FIGURE, "Lines from the prior", lines.label, f"log {label}" if logged else label)
        with np.errstate(all="ignore"):
            heights = lines.average(prior)[:, :_CURVES]
            for at, height in enumerate((np.log(heights) if logged else heights).T):
                yield panel.marks("faint", lines.x, height, at, tick=lines.ticks)
    if sample.time and not design.table[sample.time].hasnans:
        waves = waves_of(design.table[sample.time].to_numpy())
        panel = Panel(_FIGURE, "Means by wave", column_label(sample.time, sample), label)
        yield from _means(panel, waves.codes, observed, outcomes["posterior"], band_labels(waves))
    for grouping in design.groupings[-1:]:
        panel = Panel(
            _FIGURE, f"Means by {grouping_label(grouping.name, sample)}", "From lowest to highest", label
        )
        yield from _means(panel, grouping.codes, observed, outcomes["posterior"], None)


def _parameter_marks(own: StudyModel, posterior: Posterior) -> Iterator[pd.DataFrame]:
    """Rank plots of those with fewest effective draws, and the priors of those that lean on them most."""
    labels, summary = parameter_labels(own), own.record.summary
    public = [at for at in range(len(own.model.parameters)) if labels[at]]
    for at in sorted(sorted(public, key=lambda at: summary[at].ess_bulk)[:_MOST_PANELS]):
        ranks = (posterior.values[:, at].argsort().argsort() + 0.5) / len(posterior)
        for chain, each in enumerate(ranks.reshape(posterior.chains, -1)):
            yield Panel("posterior_chains", labels[at]).histogram(
                "line", each, np.linspace(0, 1, _RANK_BINS + 1), chain
            )
    for at in sorted(sorted(public, key=lambda at: -(summary[at].sensitivity or 0))[:_MOST_PANELS]):
        panel = Panel("posterior_priors", labels[at])
        yield (area := panel.posterior(posterior.values[:, at]))
        yield panel.marks("line", area["x"], prior_density(own.model.parameters[at], area["x"].to_numpy()), 1)


def check_posteriors(settings: SampledModels, results: Results) -> Outputs:
    rows, marks = [], list[pd.DataFrame]()
    for own in with_posteriors(settings, results):
        design, posterior, generator = own.fit.design, own.read_posterior(), own.generator("predictive")
        prior = draw_prior(own.model, min(replicate_count(design), _FROM_PRIOR), generator)
        draws = {"prior": with_new_groups(prior, generator), "posterior": posterior}
        outcomes = {source: replicates(each, generator) for source, each in draws.items()}
        for source, drawn in outcomes.items():
            found = _compared(design, shown_outcome(design, design.y), drawn)
            rows += [
                {"model": own.name, "source": source, **row, "converged": own.record.converged}
                for row in found
            ]
        marks = marks or [*_parameter_marks(own, posterior), *_predictive_marks(own, prior, outcomes)]
    return {"predictive_checks": pd.DataFrame(rows), "predictive_marks": pd.concat(marks or [pd.DataFrame()])}
