"""The blocks that ask for analyses of the fits: `inference`, `means`, `power`, `report` and those for gaps."""

from typing import Any

import msgspec

from mixladder.errors import MixladderError
from mixladder.study.blocks.design import require_private
from mixladder.study.blocks.models import may_be_generated, require_models
from mixladder.study.columns import Columns
from mixladder.study.document import StudyError, blaming
from mixladder.study.plan import columns_for_gaps
from mixladder.study.spec import (
    Classes,
    Dropout,
    Impute,
    Inference,
    Means,
    MeansEntry,
    MeansRequest,
    Power,
    Report,
    Study,
)
from mixladder.syntax.formula import parse_formula

MOST_LINKS = 40


def _entry(name: str, stated: dict[str, Any]) -> MeansEntry:
    pairs = "reference" if stated.get("adjust") == "dunnett" else "all"
    return MeansEntry(name, stated.get("model"), msgspec.convert({"pairs": pairs} | stated, MeansRequest))


def power_of(block: dict[str, Any]) -> Power:
    return msgspec.convert(block | {"sizes": sorted(block["sizes"])}, Power)


def build(stated: dict[str, Any]) -> dict[str, Any]:
    """By field of `Study`."""
    return {
        "inference": msgspec.convert(stated["inference"], Inference, strict=False),
        "means": Means(tuple(_entry(name, each) for name, each in stated["means"].items())),
        "power": power_of(stated["power"]) if "power" in stated else None,
        "impute": msgspec.convert(stated.get("impute"), Impute | None),
        "dropout": msgspec.convert(stated.get("dropout"), Dropout | None),
        "classes": msgspec.convert(stated.get("classes"), Classes | None),
        "parallel": tuple(stated.get("parallel", ())),
        "report": msgspec.convert(stated["report"], Report),
    }


def _check_inference(study: Study, columns: Columns) -> None:
    if (asked := study.inference.bootstrap) is None:
        return
    block = ("inference", "bootstrap")
    if any(len(pair) != 2 or pair[0] == pair[1] for pair in asked.tests):
        message = (
            "inference.bootstrap.tests must list pairs of two models, the smaller first, as in [[A, B]]."
        )
        raise StudyError((*block, "tests"), message)
    for key, named in ("models", asked.models or ()), ("tests", sum(asked.tests, ())):
        require_models((*block, key), named, study)


def check_question(question: MeansRequest) -> None:
    if len(question.change_from) > 1:
        raise MixladderError("change_from takes one column and its starting value, such as {month: 0}.")
    if question.compare in question.change_from:
        raise MixladderError(
            f"{question.compare} is under both compare and change_from. Leave it under change_from alone."
        )
    if question.adjust == "tukey" and (question.pairs, question.adjust_over) != ("all", "each"):
        raise MixladderError("Tukey's adjustment is for all the pairs of one set of means. Use holm instead.")
    if question.adjust == "dunnett" and question.pairs == "consecutive":
        raise MixladderError("Dunnett's adjustment is for comparisons with the reference. Use holm instead.")


def _check_means(study: Study, columns: Columns) -> None:
    for entry in study.means.entries:
        key, question = ("means", entry.name), entry.question
        require_models((*key, "model"), [entry.model], study)
        with blaming(key):
            check_question(question)
        named = [*question.columns, *filter(None, [question.slope])]
        for subject in study.design.subject, *(model.subject for model in study.models):
            require_private(key, named, subject, study.design)
        columns.require(key, (name for name in named if not may_be_generated(name, study.design)))


def _check_power(study: Study, columns: Columns) -> None:
    if (power := study.power) is None:
        return
    require_models(("power", "model"), [power.model], study)
    columns.mention(("power",), filter(None, [power.of, power.formula, *power.fixed, *power.terms]))
    if power.formula:
        with blaming(("power", "formula")):
            parse_formula(power.formula)


def _check_report(study: Study, columns: Columns) -> None:
    report, key = study.report, ("report", "links")
    if sum(map(len, report.links.values())) > MOST_LINKS:
        raise StudyError(key, f"report.links has over {MOST_LINKS} links, the most that a diagram can show.")
    for cause, effects in report.links.items():
        columns.require(key, (name for name in (cause, *effects) if name not in report.unmeasured))
        if cause in report.downstream(cause):
            raise StudyError(
                key, f'report.links leads from "{cause}" back to itself. Remove a link of that loop.'
            )


def _check_gaps(study: Study, columns: Columns) -> None:
    design = study.design
    if study.dropout and not (design.outcome and design.subject and design.over_time and design.focal):
        message = 'dropout needs a design with an "outcome", a "subject", a "time" or "visit", and the arm as "focal".'
        raise StudyError(("dropout",), message)
    if study.impute and study.impute.column and (study.impute.datasets or study.impute.auxiliary):
        message = (
            "impute.column takes imputations made elsewhere, so datasets and auxiliary would have no effect."
        )
        raise StudyError(("impute", "column"), message)
    for block, names in columns_for_gaps(study).items():
        columns.require((block,), names)


def _check_growth(study: Study, columns: Columns) -> None:
    design = study.design
    if study.classes:
        if not (design.subject and design.over_time):
            raise StudyError(
                ("classes",), 'classes needs a design with a "subject", and a "time" or "visit".'
            )
        if 0 < study.classes.replicates < (fewest := int(round(1 / (1 - study.level), 6))):
            message = f"classes.replicates must be 0 or at least {fewest:,}, or no test could pass."
            raise StudyError(("classes", "replicates"), message)
        require_models(("classes", "model"), [study.classes.model], study)
        require_private(("classes", "predictors"), study.classes.predictors or (), design.subject, design)
    if study.parallel and not (design.subject and design.over_time):
        raise StudyError(("parallel",), 'parallel needs a design with a "subject", and a "time" or "visit".')


def check(study: Study, columns: Columns) -> None:
    for block in _check_inference, _check_means, _check_power, _check_report, _check_gaps, _check_growth:
        block(study, columns)
