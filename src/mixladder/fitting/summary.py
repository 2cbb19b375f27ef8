"""A fit as text, for the terminal."""

from mixladder.fitting.estimates import Estimates

_NUMBER = "{:.5g}".format


def _heading(fit: Estimates) -> list[str]:
    title = fit.family_object.title
    points = f" with {fit.quadrature_points} quadrature points" * (fit.quadrature_points > 1)
    sizes = "".join(f", {grouping.count:,} levels of {grouping.name}" for grouping in fit.groupings)
    return [
        fit.formula,
        *(f"{key}: {getattr(fit.spec, key)}" for key in fit.spec.parts),
        f"{title[0].upper()}{title[1:]} model by {fit.method.upper()}{points}: {fit.n:,} rows{sizes}",
        f"Log-likelihood {fit.loglik:.3f}, AIC {fit.aic:.1f}, BIC {fit.bic:.1f}, {fit.parameters} parameters",
        f"Status: {fit.status.replace('_', ' ')}. {fit.explanation}".strip(),
        *fit.notes,
    ]


def summarise(fit: Estimates) -> str:
    family, lines = fit.family_object, _heading(fit)
    words = {"zero": "Log-odds of the zero part", "dispersion": f"Logarithm of {family.dispersion_name}"}
    tables = {"Fixed effects, with 95% intervals": fit.fixed, "Thresholds": fit.thresholds}
    tables |= {words[name]: fit.other_effects.query("part == @name").droplevel(0) for name in fit.parts}
    for heading, table in tables.items():
        if not table.empty:
            lines += ["", heading, table.rename_axis(None).to_string(float_format=_NUMBER)]
    if not (table := fit.variance_components).empty:
        lines += ["", "Variance components", table.to_string(index=False, na_rep="", float_format=_NUMBER)]
    if family.dispersion_name and not family.normal and "dispersion" not in fit.parts:
        lines.append(f"{family.dispersion_name.capitalize()} of the {family.title}: {fit.dispersion:.5g}")
    return "\n".join(lines)
