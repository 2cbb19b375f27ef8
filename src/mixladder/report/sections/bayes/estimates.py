"""One model's posterior beside its likelihood fit, and the model written out with its priors."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mixladder.bayes.models import StudyModel
from mixladder.bayes.parameters import Parameter
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.record import Record, Summary
from mixladder.bayes.summary import derived
from mixladder.report.blocks import Block, Code, Figure, Paragraph, Row, Table
from mixladder.report.canvas import BLUE, new_figure, save_figure
from mixladder.report.labels import grouping_label
from mixladder.report.numbers import MISSING, count, estimate_and_interval, number
from mixladder.report.sections.bayes.wording import model_label, parameter_label, public_parameters

_DISTRIBUTIONS = {
    "gaussian": ("normal(μ, σ)", "μ"),
    "binomial": ("binomial(trials, μ)", "logit μ"),
    "poisson": ("Poisson(μ)", "log μ"),
    "negative_binomial": ("negative binomial with mean μ and variance μ + (φμ)²", "log μ"),
}
_DERIVED = {"variance": "Variance between: {}", "icc": "ICC: {}", "r2": "R², {}"}
APART = 1.0  # posterior standard deviations between the two kinds of estimate that are worth a word


def _symbol(parameter: Parameter, at: int, model: StudyModel) -> str:
    if parameter.grouping is None:
        return {"fixed": f"β{at}", "sigma": "σ", "overdispersion": "φ"}[parameter.kind]
    group = grouping_label(model.fit.groupings[parameter.grouping].name, model.sample)
    effects = parameter.positions if parameter.kind == "sd" else parameter.block
    return f"{'sd' if parameter.kind == 'sd' else 'cor'}({', '.join(f'u{a}[{group}]' for a in effects)})"


def equations(model: StudyModel) -> Code:
    fit, public = model.fit, public_parameters(model)

    def times(symbol: str, term: str) -> str:
        return symbol if term == "(Intercept)" else f"{symbol} × {term}"

    parts = [times(f"β{at}", term) for at, term in enumerate(fit.terms) if at in public]
    parts += ["a fixed effect for each subject"] * (len(public) < len(model.parameters))
    parts += map(str, fit.parsed.offsets)
    effects = []
    for grouping in fit.groupings:
        symbols = [f"u{a}[{grouping_label(grouping.name, model.sample)}]" for a in range(len(grouping.terms))]
        parts += map(times, symbols, grouping.terms)
        effects += [
            f"{', '.join(symbols[a] for a in block)} ~ normal with mean 0" for block in grouping.blocks
        ]
    priors = (f"{_symbol(model.parameters[at], at, model)} ~ {model.parameters[at].prior}" for at in public)
    outcome, link = _DISTRIBUTIONS[fit.family]
    predictor = f"{link} = " + f"\n{' ' * len(link)} + ".join(parts or ["0"])
    return Code("\n".join([f"{fit.outcome} ~ {outcome}", predictor, *effects, "", *dict.fromkeys(priors)]))


def likelihood_estimate(parameter: Parameter, at: int, model: StudyModel) -> float:
    fit = model.fit
    if parameter.kind == "fixed":
        return fit.coefficients[at]
    if parameter.grouping is None:
        return fit.dispersion if parameter.kind == "sigma" else fit.dispersion**-0.5
    covariance, positions = fit.random_covariances[parameter.grouping], parameter.positions
    product = np.sqrt(covariance.diagonal()[list(positions)].prod())
    return product if parameter.kind == "sd" else covariance[positions] / product if product else np.nan


def _derived_label(name: str, model: StudyModel) -> str:
    measure, _, of = name.removesuffix(")").partition("(")
    return (
        "Variance within"
        if name == "variance(Residual)"
        else _DERIVED[measure].format(grouping_label(of, model.sample))
    )


def _row(label: str, summary: Summary, likelihood: str, prior: str) -> Row:
    estimate, interval = estimate_and_interval(summary.mean, summary.lower, summary.upper)
    return Row(
        (label, estimate, interval, likelihood, prior, number(summary.rhat, 3), count(summary.ess_bulk))
    )


def estimate_blocks(model: StudyModel, record: Record, name: str) -> Iterator[Block]:
    rows, apart, fit = [], [], model.fit
    for at in public_parameters(model):
        parameter, summary = model.parameters[at], record.summary[at]
        other, label = (
            likelihood_estimate(parameter, at, model) if fit.usable else np.nan,
            parameter_label(parameter, model),
        )
        places = len(estimate_and_interval(summary.mean, summary.lower, summary.upper)[0].partition(".")[2])
        shown = number(other, places) if 1e-4 < summary.sd < 1e8 else number(other)
        rows.append(_row(label, summary, shown, summary.prior + " (default)" * (parameter.source is None)))
        apart += [label] * bool(parameter.kind == "fixed" and abs(other - summary.mean) > APART * summary.sd)
    rows.append(Row(("Variance explained",), heading=True))
    rows += [
        _row(_derived_label(each.parameter, model), each, MISSING, MISSING)
        for each in record.summary[len(model.parameters) :]
    ]
    if not record.converged and record.convergence:
        yield Paragraph(record.convergence.verdict, lead="Do not rely on these numbers.")
    if fit.usable and fit.terms:
        moved = f"Of the fixed effects, {count(len(apart))} {'lie' if apart[1:] else 'lies'} further than"
        yield Paragraph(
            f"{moved if apart else 'Every fixed effect lies within'} one posterior standard deviation "
            f"{'from' if apart else 'of'} the likelihood estimate{': ' + '; '.join(apart[:8]) if apart else ''}."
        )
    header = (
        "Parameter",
        "Posterior mean",
        "95% interval",
        f"By {fit.method.upper()}",
        "Prior",
        "R-hat",
        "Bulk ESS",
    )
    note = (
        "Default priors are weakly informative and scaled to the data. With random slopes, a variance "
        "between groups is its mean over the rows."
    )
    latent = " Variances, the ICC and R² are on the scale of the linear predictor." * (
        fit.family != "gaussian"
    )
    yield Table(name, f"The posterior of model {model_label(record)}.", header, tuple(rows), (note + latent,))
    yield Paragraph("The model, with its priors:")
    yield equations(model)


def variance_figure(
    model: StudyModel, record: Record, posterior: Posterior, folder: Path
) -> Iterator[Figure]:
    if (draws := derived(posterior).iloc[:, :9]).empty:
        return
    columns = min(3, draws.shape[1])
    figure, panels = new_figure(-(-draws.shape[1] // columns), columns, height=0.9, left=0.35)
    for axes in panels.flat[draws.shape[1] :]:
        axes.remove()
    for axes, (name, values) in zip(panels.flat, draws.items(), strict=False):
        heights, edges = np.histogram(values, 40, tuple(values.quantile([0, 0.99])))
        axes.stairs(heights, edges, fill=True, color=BLUE, alpha=0.7)
        axes.set_title(_derived_label(str(name), model))
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
    caption = f"Posteriors of the variances, the ICC and R² in model {model_label(record)}."
    yield save_figure(
        figure, folder, "posterior_variances", caption, "A histogram of the draws of each quantity."
    )
