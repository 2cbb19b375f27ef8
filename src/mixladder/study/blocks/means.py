"""The `means` block."""

from pathlib import Path
from typing import Any

import msgspec

from mixladder.errors import MixladderError
from mixladder.study.blocks.models import may_be_generated, require_models
from mixladder.study.columns import Columns
from mixladder.study.document import blaming
from mixladder.study.spec import Study
from mixladder.study.spec.means import Means, MeansEntry, MeansRequest


def _request(entry: dict[str, Any]) -> MeansRequest:
    pairs = "reference" if entry.get("adjust") == "dunnett" else "all"
    return msgspec.convert({"pairs": pairs} | entry, MeansRequest)


def build(stated: dict[str, Any], folder: Path) -> Means:
    entries = stated["means"].items()
    return Means(tuple(MeansEntry(name, each.get("model"), _request(each)) for name, each in entries))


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


def check(study: Study, columns: Columns) -> None:
    for entry in study.means.entries:
        key, question = ("means", entry.name), entry.question
        require_models((*key, "model"), [entry.model], study)
        with blaming(key):
            check_question(question)
        named = filter(None, [*question.columns, question.slope])
        columns.require(key, (name for name in named if not may_be_generated(name, study.design)))
