"""A fit as text, for the terminal."""

from mixladder.fitting.estimates import Estimates


def summarise(fit: Estimates) -> str:
    sizes = "".join(f", {grouping.count:,} levels of {grouping.name}" for grouping in fit.groupings)
    lines = [
        fit.formula,
        f"{fit.family.replace('_', ' ').capitalize()} model by {fit.method.upper()}: {fit.n:,} rows{sizes}",
        f"Log-likelihood {fit.loglik:.3f}, AIC {fit.aic:.1f}, BIC {fit.bic:.1f}, {fit.parameters} parameters",
        f"Status: {fit.status.replace('_', ' ')}. {fit.explanation}".strip(),
        *fit.notes,
        "",
        "Fixed effects, with 95% intervals",
        fit.fixed.rename_axis(None).to_string(float_format="{:.5g}".format),
        "",
        "Variance components",
        fit.variance_components.to_string(index=False, na_rep="", float_format="{:.5g}".format),
    ]
    if fit.family == "negative_binomial":
        lines.append(f"Size of the negative binomial: {fit.dispersion:.5g}")
    return "\n".join(lines)
