"""What the report says of a model as a whole: its kind, and any trouble with its fit."""

from collections.abc import Mapping

from mixladder.data.sample import Sample
from mixladder.data.transforms import Expression, Transform
from mixladder.errors import listing
from mixladder.fitting.estimates import Estimates
from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.syntax.parser import parse
from mixladder.syntax.tree import Call
from mixladder.wording.labels import YES, column_label, outcome_label, term_label
from mixladder.wording.numbers import exact

_STATUS = {
    "singular": "is singular",
    "not_converged": "did not converge",
    "unidentifiable": "cannot be identified",
}
_BESIDE_ZEROS = {"hurdle": " (where above zero)", "zero_inflation": " (apart from the extra zeros)"}
_PARTS = {
    "hurdle": "a chance of a zero",
    "zero_inflation": "a chance of an extra zero",
    "dispersion": "a dispersion",
}
_RESIDUALS = {
    "ar1": "residuals whose correlation fades from visit to visit (AR(1))",
    "car1": "residuals whose correlation fades with the time between visits (continuous AR(1))",
    "compound": "equally correlated residuals (compound symmetry)",
    "toeplitz": "a residual correlation for each number of visits apart (Toeplitz)",
    "unstructured": "a residual variance for each visit and a correlation for each pair (unstructured)",
}


def outcome_words(fit: Estimates, sample: Sample) -> str:
    """As in "relapse" and, where the event has a name of its own, "outcome being severe"."""
    label = outcome_label(fit, sample)
    return label if fit.event is None or fit.event.lower() in YES else f"{label} being {fit.event}"


def unlogged(fit: Estimates, sample: Sample, transforms: Mapping[str, Transform]) -> str:
    """What a logged outcome is the logarithm of."""
    outcome = fit.parsed.response
    if isinstance(made := transforms.get(str(outcome).strip("`")), Expression):
        outcome = parse(made.source)
    assert isinstance(outcome, Call)
    return term_label(str(outcome.arguments[0]), sample)


def compared_quantity(fit: Estimates, sample: Sample) -> str:
    """What a finding is a difference or a ratio of, as in "the odds of relapse"."""
    family, outcome = fit.family_object, outcome_words(fit, sample)
    if family.ratio:
        quantity = family.ratio_of.format(outcome=outcome)
    elif family.ordered:
        quantity = f"the level of {outcome}"
    else:
        quantity = f"the probability of {outcome}" if family.has_trials else f"mean {outcome}"
    return quantity + _BESIDE_ZEROS.get(family.zero_part, "")


def residuals_in_words(fit: Estimates, sample: Sample) -> list[str]:
    by = fit.spec.variance_by
    parts = [
        _RESIDUALS.get(fit.spec.residuals or ""),
        by and f"a residual variance for each {column_label(by, sample)}",
    ]
    return list(filter(None, parts))


def _limit(limit: float | str, sample: Sample) -> str:
    return column_label(limit, sample) if isinstance(limit, str) else exact(limit)


def kind_of_model(fit: Estimates, sample: Sample) -> str:
    """What a formula does not show, as in "a Poisson mixed model on the log scale"."""
    family, spec = fit.family_object, fit.spec
    name = f"{'linear' if family.exact else family.title} {'mixed ' * bool(fit.groupings)}model"
    name += f" on the {family.scale_words.replace(' ', '-')} scale" * bool(
        family.scale_words and "(" not in name
    )
    if spec.residuals == "unstructured" and not fit.groupings:
        name = "mixed model for repeated measures (MMRM)"
    features = residuals_in_words(fit, sample)
    features += (f"an offset of {offset}" for offset in fit.parsed.offsets)
    for part, formula in spec.parts.items():
        by = listing(column_label(each, sample) for each in (*formula.predictors, *formula.groups))
        features.append(
            f"{_PARTS[part]} that varied by {by}" if by else _PARTS[part].replace("a ", "a constant ", 1)
        )
    for side in ("below", "above") if spec.censored else ():
        if (limit := getattr(spec.censored, side)) is not None:
            features.append(f"values at or {side} {_limit(limit, sample)} taken as censored")
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}" + f", with {listing(features)}" * bool(features)


def trouble_with(model: StoredModel) -> tuple[str, str] | None:
    """What is wrong with a model, as a short sentence and its explanation."""
    if model.left_out:
        return f"Model {model.name} is left out.", model.left_out
    if model.fitted and model.status in _STATUS:
        return f"Model {model.name} {_STATUS[model.status]}.", model.fit().explanation
    return None


def structure_label(fit: Fit, sample: Sample) -> str:
    by = fit.spec.variance_by
    return (fit.spec.residuals or "independent") + (
        f" (variance by {column_label(by, sample)})" if by else ""
    )
