"""The lines of a study file that would mend a doubtful fit."""

import re
from collections.abc import Iterator

from mixladder.fitting.fit import Fit
from mixladder.fitting.storage import StoredModel
from mixladder.model.groupings import random_blocks
from mixladder.report.sections.remedies import _variant
from mixladder.syntax.formula import Terms, term_label


def _sum(terms: Terms) -> str:
    return " + ".join(["0"] * (not terms.intercept) + [*map(term_label, terms.terms)]) or "1"


def _random_terms(fit: Fit, blamed: list[str]) -> Iterator[str]:
    """Each blamed grouping loses its slopes or, if it has none, its intercept."""
    for name, (variables, blocks) in random_blocks(fit.parsed).items():
        group = term_label(variables)
        if name not in blamed:
            yield from (f"({_sum(block)} | {group})" for block in blocks)
        elif any(block.terms for block in blocks):
            yield f"(1 | {group})"


def _blamed(fit: Fit) -> list[str]:
    """The groupings that the fit's explanation names, or else those with slopes."""
    named = [
        each
        for each in fit.groupings
        if re.search(rf"(?<![\w:]){re.escape(each.name)}(?![\w:])", fit.explanation)
    ]
    if fit.status == "unidentifiable":
        named = named[:1]  # of two that are confounded, one can stay
    return [each.name for each in named or [each for each in fit.groupings if len(each.terms) > 1]]


def mend(model: StoredModel, *, primary: bool) -> str | None:
    """A simpler model to add, which also becomes the primary one if this is; or priors, under separation."""
    if not model.fitted or (fit := model.fit()).status == "converged":
        return None
    if "separation" in fit.explanation:
        return f'bayes: {{models: ["{model.name}"]}}'
    if blamed := _blamed(fit):
        parts = _sum(fit.parsed.fixed), *map(str, fit.parsed.offsets), *_random_terms(fit, blamed)
        changes = {"formula": f"{fit.outcome} ~ {' + '.join(parts)}"}
    elif fit.structure:
        changes = {
            "residuals": "ar1" * (fit.options.residuals in ("toeplitz", "unstructured")),
            "variance_by": "",
        }
    else:
        return None
    return _variant(model.name, "simpler", fit, **changes) + f"\nprimary: {model.name}_simpler" * primary
