"""What the report says of a model as a whole: its kind, and any trouble with its fit."""

from mixladder.data.sample import Sample
from mixladder.fitting.estimates import Estimates
from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.wording.labels import column_label

_STATUS = {
    "singular": "is singular",
    "not_converged": "did not converge",
    "unidentifiable": "cannot be identified",
}
_FAMILIES = {
    "binomial": "a binomial outcome on the log-odds scale",
    "poisson": "Poisson counts on the log scale",
    "negative_binomial": "negative binomial counts on the log scale",
}
_RESIDUALS = {
    "ar1": "residuals whose correlation fades from visit to visit (AR(1))",
    "car1": "residuals whose correlation fades with the time between visits (continuous AR(1))",
    "compound": "equally correlated residuals (compound symmetry)",
    "toeplitz": "a residual correlation for each number of visits apart (Toeplitz)",
    "unstructured": "a residual variance for each visit and a correlation for each pair (unstructured)",
}


def kind_of_model(fit: Estimates, sample: Sample) -> str:
    """What a formula does not show. Empty for a Gaussian model with independent residuals."""
    if fit.event is not None:
        return f"the log odds that {column_label(fit.outcome, sample)} is {fit.event} as its outcome"
    parts = [_FAMILIES.get(fit.family), _RESIDUALS.get(fit.options.residuals or "")]
    if fit.options.variance_by:
        parts.append(f"a residual variance for each {column_label(fit.options.variance_by, sample)}")
    return " and ".join(filter(None, parts))


def trouble_with(model: StoredModel) -> tuple[str, str] | None:
    """What is wrong with a model, as a short sentence and its explanation."""
    if model.left_out:
        return f"Model {model.name} is left out.", model.left_out
    if model.fitted and model.status in _STATUS:
        return f"Model {model.name} {_STATUS[model.status]}.", model.fit().explanation
    return None


def structure_label(fit: Fit, sample: Sample) -> str:
    by = fit.options.variance_by
    return (fit.options.residuals or "independent") + (
        f" (variance by {column_label(by, sample)})" if by else ""
    )
