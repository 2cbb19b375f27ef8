"""The `bayes` block, with `priors` and `hypotheses`."""

from pathlib import Path
from typing import Any

import msgspec

from mixladder.errors import did_you_mean, listing
from mixladder.study.blocks.models import require_models
from mixladder.study.columns import Columns
from mixladder.study.document import Key, StudyError, blaming, spell
from mixladder.study.plan import model_names, sampled_models
from mixladder.study.spec import Bayes, Sampling, Study
from mixladder.syntax.hypotheses import require_direction
from mixladder.syntax.priors import CLASSES, parse_prior


def build(stated: dict[str, Any], folder: Path) -> Bayes | None:
    own = {name: entry["priors"] for name, entry in stated["models"].items() if entry.get("priors")}
    if "bayes" not in stated:
        unused: list[Key] = [(key,) for key in ("priors", "hypotheses") if stated.get(key)]
        for key in unused + [("models", name, "priors") for name in own]:
            raise StudyError(key, f'{spell(key)} has no effect without sampling. Add the line "bayes: {{}}".')
        return None
    block = stated["bayes"]
    if not block["enabled"]:
        return None
    return Bayes(
        models=tuple(block.get("models", ())),
        sampling=msgspec.convert(block, Sampling),
        refits=block["refits"],
        folds=block.get("folds", 0),
        priors=stated.get("priors", {}),
        own_priors=own,
        hypotheses=tuple(stated.get("hypotheses", ())),
    )


def _refuse_structures(study: Study) -> None:
    own = {model.name: model for model in study.models}
    settings = {name: own.get(name, study.design) for name in model_names(study)}
    plain = [
        name
        for name, each in settings.items()
        if each.residuals == "unstructured" or not (each.residuals or each.variance_by)
    ]
    if structured := [name for name in sampled_models(study) if name not in plain]:
        others = [name for name in sampled_models(study) if name in plain] or plain
        advice = f'List the others, as in "bayes: {{models: [{", ".join(others)}]}}".'
        raise StudyError(
            ("bayes",),
            f"bayes cannot sample {listing(structured, most=12)}, since the only residual structure that it takes "
            f"is unstructured residuals. {advice if others else 'Remove bayes.'}",
        )


def _check_priors(key: Key, priors: dict[str, str], columns: Columns) -> None:
    """A term's full name is known only once the data are read, but it must hold the name of a column."""
    columns.mention(key, (name for name in priors if name not in CLASSES))
    words = [*columns.names, *(use.name for use in columns.uses), "Intercept", "Residual"]
    for name, text in priors.items():
        with blaming((*key, name)):
            parse_prior(text, name if name in CLASSES else None)
        if columns.file and name not in CLASSES and not any(word in name for word in words):
            advice = did_you_mean(name, [*CLASSES, *words]) or f" The classes are {listing(CLASSES)}."
            raise StudyError((*key, name), f'{spell(key)} names "{name}", which is no class or term.{advice}')


def check(study: Study, columns: Columns) -> None:
    if study.bayes is None:
        return
    require_models(("bayes", "models"), study.bayes.models, study)
    _refuse_structures(study)
    _check_priors(("priors",), study.bayes.priors, columns)
    for name, priors in study.bayes.own_priors.items():
        _check_priors(("models", name, "priors"), priors, columns)
    columns.mention(("hypotheses",), study.bayes.hypotheses)
    for place, text in enumerate(study.bayes.hypotheses):
        with blaming(("hypotheses", place)):
            require_direction(text)
