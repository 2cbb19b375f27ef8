"""What to call a model's outcome, on its own scale and on that of the linear predictor."""

from mixladder.data.sample import Sample
from mixladder.fitting.fit import Fit
from mixladder.report.labels import column_label
from mixladder.syntax.tree import Call, Name


def outcome_label(fit: Fit, sample: Sample) -> str:
    response = fit.parsed.response
    if isinstance(response, Call) and response.function == "cbind":
        response = response.arguments[0]
    return column_label(response.name, sample) if isinstance(response, Name) else str(response)


def mean_label(fit: Fit, sample: Sample) -> str:
    event = f" = {fit.event}" if fit.event else ""
    return f"{'probability of' if fit.family == 'binomial' else 'mean'} {outcome_label(fit, sample)}{event}"


def link_label(fit: Fit, sample: Sample) -> str:
    if fit.family == "gaussian":
        return outcome_label(fit, sample)
    mean = mean_label(fit, sample)
    return mean.replace("probability", "log odds", 1) if fit.family == "binomial" else f"log {mean}"
