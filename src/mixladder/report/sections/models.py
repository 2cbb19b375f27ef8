"""Each model's formula, and what became of it, in plain words."""

from collections.abc import Iterator, Sequence

import pandas as pd

from mixladder.fitting.storage import StoredModel
from mixladder.report.blocks import Block, Code, Concern, Paragraph, Section
from mixladder.report.sections.comparison import favoured

_STATUS = {
    "singular": "is singular",
    "not_converged": "did not converge",
    "unidentifiable": "cannot be identified",
}


def _trouble(model: StoredModel) -> tuple[str, str] | None:
    """What is wrong with a model, as a short sentence and its explanation."""
    if model.left_out:
        return f"Model {model.name} is left out.", model.left_out
    if model.error:
        return f"Model {model.name} could not be fitted.", model.error
    if model.fitted and model.status in _STATUS:
        return f"Model {model.name} {_STATUS[model.status]}.", model.fit().explanation
    return None


def _blocks(model: StoredModel) -> Iterator[Block]:
    name = ": ".join(filter(None, [f"Model {model.name}", model.description]))
    if model.same_as:
        yield Paragraph(
            f"In this study it would repeat model {model.same_as}, so it is left out.", f"{name}."
        )
        return
    yield Paragraph(f"It uses only the rows where {model.keep}." if model.keep else "", f"{name}.")
    if model.formula:
        yield Code(model.formula)
    if remarks := [*(_trouble(model) or ()), *(model.fit().notes if model.fitted else ())]:
        yield Paragraph(" ".join(remarks))


def models_section(models: Sequence[StoredModel]) -> Section:
    return Section("models", "What each model is", tuple(block for each in models for block in _blocks(each)))


def criteria_section(ranking: pd.DataFrame, headline: str) -> Section:
    """For the first screen: what the criteria say of the models that are ranked with the headline one."""
    members = ranking[ranking["set"].isin(ranking.loc[ranking["model"] == headline, "set"].dropna())]
    blocks = (Paragraph(favoured(members)),) if members["same_as"].isna().sum() > 1 else ()
    return Section("summary", "Which model the criteria favour", blocks)


def doubts_section(models: Sequence[StoredModel], headline: StoredModel) -> Section:
    """For the first screen: the headline model's trouble in full, and any other model that has no results."""
    trouble = _trouble(headline)
    doubts = [" ".join(trouble)] if trouble else []
    others = [each for each in models if each.name != headline.name and each.status != "singular"]
    if failed := [trouble[0] for each in others if (trouble := _trouble(each))]:
        doubts.append(" ".join([*failed, "The chapter on the models says why."]))
    return Section("summary", "Doubtful fits", tuple(map(Concern, doubts)))
