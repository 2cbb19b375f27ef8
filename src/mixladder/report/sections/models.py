"""Each model's formula, and what became of it, in plain words."""

from collections.abc import Iterator, Sequence

from mixladder.data.sample import Sample
from mixladder.fitting.estimates import Estimates
from mixladder.fitting.storage import StoredModel
from mixladder.report.blocks import Block, Code, Concern, Paragraph, Section
from mixladder.report.labels import column_label, generated_columns
from mixladder.report.sections.mending import mend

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


def _trouble(model: StoredModel) -> tuple[str, str] | None:
    """What is wrong with a model, as a short sentence and its explanation."""
    if model.left_out:
        return f"Model {model.name} is left out.", model.left_out
    if model.fitted and model.status in _STATUS:
        return f"Model {model.name} {_STATUS[model.status]}.", model.fit().explanation
    return None


def _blocks(model: StoredModel, sample: Sample) -> Iterator[Block]:
    name = ": ".join(filter(None, [f"Model {model.name}", model.description]))
    if model.same_as:
        yield Paragraph(
            f"In this study it would repeat model {model.same_as}, so it is left out.", f"{name}."
        )
        return
    kind = kind_of_model(model.fit(), sample) if model.fitted else ""
    facts = [f"It has {kind}."] * bool(kind)
    facts += [f"It uses only the rows where {model.options.keep}."] * bool(model.options.keep)
    yield Paragraph(" ".join(facts), f"{name}.")
    if model.formula:
        yield Code(model.formula)
    if remarks := [*(_trouble(model) or ()), *(model.fit().notes if model.fitted else ())]:
        yield Paragraph(" ".join(remarks))
    if remedy := mend(model, primary=False):
        yield Paragraph("To try instead, in the study file:")
        yield Code(remedy)


def models_section(models: Sequence[StoredModel], sample: Sample) -> Section:
    blocks = [block for each in models for block in _blocks(each, sample)]
    if glossary := generated_columns([each.formula for each in models if each.formula], sample):
        blocks.insert(0, Paragraph(f"In the formulas, {glossary}."))
    return Section("models", "What each model is", tuple(blocks))


def doubts_section(models: Sequence[StoredModel], headline: StoredModel) -> Section:
    """For the first screen: the headline model's trouble in full, and any other model that has no results."""
    trouble = _trouble(headline)
    doubts = [Concern(" ".join(trouble), mend(headline, primary=True))] if trouble else []
    if headline.fitted and headline.fit().not_estimable:
        text = (
            f"Some terms of model {headline.name} cannot be told from others, and are left out. What it "
            "credits to one predictor may then belong to another."
        )
        doubts.append(Concern(text))
    others = [each for each in models if each.name != headline.name and each.status != "singular"]
    if failed := [trouble[0] for each in others if (trouble := _trouble(each))]:
        text = " ".join([*failed, "The chapter on the models says why."])
        remedies = filter(None, (mend(each, primary=False) for each in others))
        doubts.append(Concern(text, next(remedies, None), minor=True))
    return Section("summary", "Doubtful fits", tuple(doubts))
