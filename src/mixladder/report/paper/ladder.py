"""The taxonomy table: models as columns; fixed effects, variance components and fit as rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.errors import listing
from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.inference.comparison.api import Comparison
from mixladder.report.blocks import Row, Section, Table
from mixladder.report.privacy.identifiers import subject_terms
from mixladder.report.wording.components import component_label
from mixladder.report.wording.labels import column_label, grouping_label, term_label
from mixladder.report.wording.models import structure_label
from mixladder.report.wording.numbers import count, decimals_beside, number
from mixladder.report.wording.prose import capitalised, models_named
from mixladder.study.ladders import RUNGS

MOST_COLUMNS = 8
_STARS = (0.05, 0.01, 0.001)
_MEASURES = {
    "icc": "ICC",
    "pseudo_r2": "Pseudo-R²",
    "r2_outcome": "Pseudo-R², outcome",
    "r2_marginal": "Marginal R²",
    "r2_conditional": "Conditional R²",
}

type Cells = Iterable[tuple[str, str]]  # one model's row labels and cells


def taxonomy_sections(models: Sequence[StoredModel], comparison: Comparison, sample: Sample) -> list[Section]:
    fits = {model.name: model.fit() for model in models if model.usable}
    columns = MOST_COLUMNS if len(fits) <= MOST_COLUMNS else len(RUNGS)  # a whole ladder stays by itself
    tables = [
        _table(f"taxonomy_{part + 1}" if part else "taxonomy", dict(batch), models, comparison, sample)
        for part, batch in enumerate(batched(fits.items(), columns, strict=False))
    ]
    return [Section("models", "The models side by side", tuple(tables))] if tables else []


def _table(
    name: str, fits: dict[str, Fit], models: Sequence[StoredModel], comparison: Comparison, sample: Sample
) -> Table:
    ranking, explained = comparison.ranking.set_index("model"), comparison.explained
    explained = explained[explained["model"].isin(fits)]
    parts: dict[str, list[Cells]] = {
        "Fixed effects: estimate (standard error)": _aligned([_fixed(fit, sample) for fit in fits.values()]),
        "Variance components": [_random_variances(fit, sample) for fit in fits.values()],
        "Residuals": [_residual_variances(fit, sample) for fit in fits.values()],
        "Shares of variance": [_shares(explained[explained["model"] == model], sample) for model in fits],
        "Fit": [
            _criteria(fit, ranking.loc[model], list(fits.values()), sample) for model, fit in fits.items()
        ],
    }
    rows = [row for title, columns in parts.items() for row in _rows(title, columns)]
    methods = listing(dict.fromkeys(fit.method.upper() for fit in fits.values()))
    notes = [
        "* p < 0.05, ** p < 0.01, *** p < 0.001.",
        *_scales(fits),
        *_baselines(explained),
        *_absences(models),
    ]
    if ranking.loc[list(fits), "set"].nunique() > 1:
        notes.append(
            "These models differ in their rows, outcome or kind of likelihood, so not all can be compared."
        )
    if any(subject_terms(fit, sample) for fit in fits.values()):
        notes.append(
            "The fixed effects of single subjects are in tables/fixed_effects.csv, and not shown here."
        )
    outcomes = listing(dict.fromkeys(column_label(fit.outcome, sample) for fit in fits.values()))
    caption = f"Models of {outcomes}, fitted by {methods}" + " (continued)" * (name != "taxonomy")
    notes += ["Deviance, AIC and BIC are by ML."] * (methods != "ML")
    return Table(name, caption, ("", *(f"Model {model}" for model in fits)), tuple(rows), tuple(notes))


def _rows(title: str, models: list[Cells]) -> list[Row]:
    """The labels of all models in one order: a new one follows the label before it in its own model."""
    columns = [dict(cells) for cells in models]
    labels: list[str] = []
    for column in columns:
        position = 0
        for label in column:
            if label not in labels:
                labels.insert(position, label)
            position = labels.index(label) + 1
    rows = [Row((label, *(column.get(label, "") for column in columns))) for label in labels]
    return [Row((title,), heading=True), *rows] if rows else []


def _aligned(models: list[Cells]) -> list[Cells]:
    """Every term for every model: a × b and b × a as one, main effects first, a centred one by its source."""
    columns = [dict(cells) for cells in models]
    spellings: dict[frozenset[str], str] = {}
    families: dict[frozenset[str], list[str]] = {}
    for label in (label for column in columns for label in column):
        if _parts(label) not in spellings:
            spellings[_parts(label)] = label
            families.setdefault(_parts(label.replace(" (centred)", "")), []).append(label)
    labels = [label for family in sorted(families, key=len) for label in families[family]]
    respelt = [{spellings[_parts(label)]: cell for label, cell in column.items()} for column in columns]
    return [[(label, column.get(label, "")) for label in labels] for column in respelt]


def _parts(label: str) -> frozenset[str]:
    return frozenset(label.split(" × "))


def _fixed(fit: Fit, sample: Sample) -> Cells:
    hidden = subject_terms(fit, sample)
    for term, row in fit.fixed.iterrows():
        if term not in hidden:
            places = decimals_beside(row["se"])
            stars = "*" * sum(row["p"] < level for level in _STARS)
            yield (
                term_label(term, sample),
                f"{number(row['estimate'], places)}{stars} ({number(row['se'], places)})",
            )
    for term in fit.not_estimable:
        if term not in hidden:
            yield term_label(term, sample), "not estimable"


def _component(group: str, term: str | None, sample: Sample) -> str:
    if group == "Residual":
        return "residual"
    effect = "" if pd.isna(term) else f": {term_label(str(term), sample)}"
    return grouping_label(group, sample) + effect


def _structure(fit: Fit, sample: Sample) -> Cells:
    for group, term, _, variance, value in fit.structure.components(fit.sigma) if fit.structure else ():
        if label := component_label(group, str(term), "", sample, "Variance"):
            cell = number(value, 2) if group == "Residual correlation" else number(variance)
            yield label.replace("one visit", "1 visit"), cell


def _random_variances(fit: Fit, sample: Sample) -> Cells:
    table = fit.variance_components
    for row in table[table["group"].isin([grouping.name for grouping in fit.groupings])].itertuples():
        label = _component(row.group, row.term, sample)
        if pd.isna(row.term2) or not row.term2:
            yield f"Variance, {label}", number(row.variance)
        else:
            cell = f"{number(row.variance)} ({number(row.sd_or_correlation, 2)})"
            yield f"Covariance (correlation), {label} with {term_label(row.term2, sample)}", cell


def _residual_variances(fit: Fit, sample: Sample) -> Cells:
    if fit.family == "gaussian":
        varies = fit.structure and fit.structure.scales
        yield "Variance, residual", number(fit.residual_variance) + (" (mean)" if varies else "")
    if fit.family == "negative_binomial":
        yield "Size of the negative binomial", number(fit.dispersion)
    yield from _structure(fit, sample)


def _shares(explained: pd.DataFrame, sample: Sample) -> Cells:
    for measure, label in _MEASURES.items():
        for row in explained[explained["measure"] == measure].itertuples():
            component = "" if pd.isna(row.group) else f", {_component(row.group, row.term, sample)}"
            yield label + component, number(row.value, 3)


def _criteria(fit: Fit, ranked: pd.Series, shown: list[Fit], sample: Sample) -> Cells:
    for column, label in {"deviance": "Deviance", "aic": "AIC", "bic": "BIC"}.items():
        yield label, number(ranked[column], 1)
    yield "Parameters", count(fit.parameters)
    yield "Rows", count(fit.n)
    for grouping in fit.groupings:
        yield f"Groups, {grouping_label(grouping.name, sample)}", count(grouping.count)
    if any(each.family != "gaussian" for each in shown):
        yield "Family", fit.family.replace("_", " ").capitalize()
        yield "Likelihood", ranked["likelihood"].replace("density", "exact").capitalize()
    if any(each.structure for each in shown):
        yield "Residual structure", structure_label(fit, sample)
    yield "Method", fit.method.upper()
    yield "Status", fit.status


def _scales(fits: dict[str, Fit]) -> Iterator[str]:
    families = {fit.family for fit in fits.values()}
    if "binomial" in families:
        yield "Binomial estimates are on the log-odds scale. Their ICC and R² are on that latent scale."
    if families & {"poisson", "negative_binomial"}:
        yield "Estimates for counts are on the log scale. Their ICC and R² are on that latent scale."
    if any(fit.options.residuals and fit.groupings for fit in fits.values()):
        yield "An ICC is the random effects' share of the variance. Correlated residuals do not count towards it."


def _baselines(explained: pd.DataFrame) -> Iterator[str]:
    reductions = explained[explained["measure"] == "pseudo_r2"]
    residual = reductions["group"] == "Residual"
    origins = [
        f"from model {baseline} for the {what} of {listing(rows['model'].unique(), MOST_COLUMNS)}"
        for what, part in (("residual", reductions[residual]), ("random effects", reductions[~residual]))
        for baseline, rows in part.groupby("baseline", sort=False)
    ]
    if origins:
        yield (
            f"A pseudo-R² is the share by which a variance has fallen: {'; '.join(origins)}. It is negative "
            "when the variance has risen."
        )
    if (explained["measure"] == "r2_outcome").any():
        yield "The outcome's pseudo-R² is its squared correlation with the fixed effects' prediction."


def _absences(models: Sequence[StoredModel]) -> Iterator[str]:
    repeats = [model for model in models if model.same_as]
    for original in dict.fromkeys(model.same_as for model in repeats):
        own = [model.name for model in repeats if model.same_as == original]
        names = capitalised(models_named(own))
        yield f"{names} would repeat model {original}, and so {'has' if len(own) == 1 else 'have'} no column."
    for model in models:
        if model.same_as:
            continue
        if model.left_out:
            yield f"Model {model.name} is left out. {model.left_out}"
        elif not model.usable:
            yield f"Model {model.name} is not shown: its status is {str(model.status).replace('_', ' ')}."
