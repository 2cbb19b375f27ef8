"""The job that fits one model by ML and REML."""

from mixladder.fitting.models import fit_model, with_intervals
from mixladder.fitting.profiles import affordable
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.study.plan import FitSettings, rungs_needed


def fit(settings: FitSettings, results: Results) -> Outputs:
    deciding = () if settings.model else rungs_needed(settings.name, results.sample.over_time)
    term_p = results.model(deciding[0]).term_p if deciding else None
    model, fitted = fit_model(settings, results.sample, results.columns, term_p)
    if fitted is None:
        return {"fit": model}
    if settings.always_profile or affordable(fitted):
        model = with_intervals(model, fitted, settings.level)
    return {"fit": model, "residuals": fitted.residuals, "random_effects": fitted.random_effects}
