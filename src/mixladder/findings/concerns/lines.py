"""Writing the primary model, with some change, as lines of a study file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import msgspec

from mixladder.assumptions.refitting import formula_text
from mixladder.data.sample import Sample
from mixladder.data.wording import as_typed
from mixladder.fitting.fit import Fit
from mixladder.model.groupings import random_blocks
from mixladder.study.model_spec import PARTS
from mixladder.syntax.formula import Term, Terms, term_label
from mixladder.syntax.labels import label_of
from mixladder.syntax.tree import Name

type Random = tuple[Terms, Term]  # correlated effects, and their grouping

_OWN_KEYS = ("link", *PARTS, "censored", "quadrature_points", "residuals", "variance_by", "keep")


def _typed(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case str():
            return as_typed(value)
        case int() | float():
            return label_of(value)
        case Mapping():
            return "{" + ", ".join(f"{as_typed(key)}: {_typed(each)}" for key, each in value.items()) + "}"
        case list() | tuple():
            return f"[{', '.join(map(_typed, value))}]"
    return _typed({key: each for key, each in msgspec.to_builtins(value).items() if each is not None})


def written(patch: Mapping[str, object]) -> str:
    """A line for each of a study file's keys."""
    return "\n".join(f"{key}: {_typed(value)}" for key, value in patch.items())


def beside(name: str, patch: Mapping[str, object]) -> str:
    """The lines that run the change as a variation, beside the study as it is."""
    return written({"sensitivity": {name: patch}})


@dataclass(frozen=True)
class Doubted:
    """A model of a study, about which there may be a concern."""

    name: str
    fit: Fit
    sample: Sample
    is_rung: bool = False
    has_robust: bool = False  # whether the study asks for robust standard errors

    @property
    def random(self) -> list[Random]:
        blocks = random_blocks(self.fit.parsed).values()
        return [(block, group) for group, own in blocks for block in own]

    def formula(
        self, outcome: str | None = None, fixed: Terms | None = None, random: Iterable[Random] | None = None
    ) -> str:
        """The model's own, but for the parts that are given."""
        terms = map(term_label, (fixed or self.fit.parsed.fixed).terms)
        return formula_text(self.fit.parsed, outcome or self.fit.outcome, terms, random)

    def formula_without(self, goes: Callable[[Term], bool]) -> str:
        def less(block: Terms) -> Terms:
            return Terms(block.intercept, tuple(term for term in block.terms if not goes(term)))

        random = [(less(block), group) for block, group in self.random]
        kept = [(block, group) for block, group in random if block.intercept or block.terms]
        return self.formula(fixed=less(self.fit.parsed.fixed), random=kept)

    def unstructured_formula(self) -> str:
        """For a family that takes no residual structure: a subject's rows share an intercept in its place."""
        spec, random = self.fit.spec, self.random
        subject = tuple(map(Name, spec.subject))
        if spec.residuals and subject and not any({*group} == {*subject} for _, group in random):
            random.insert(0, (Terms(True, ()), subject))
        return self.formula(random=random)

    def entry(self, **changes: object) -> dict[str, object]:
        """For `models`: this model, with some of its keys changed."""
        fit, spec, sample = self.fit, self.fit.spec, self.sample
        own_subject = not sample.subject or {*spec.subject} != {*sample.subject.columns}
        keys = {
            "formula": fit.formula,
            "family": None if fit.family_object.normal and fit.family == sample.family else fit.family,
            **{key: getattr(spec, key) for key in _OWN_KEYS},
            "subject": spec.subject if own_subject else None,
            "time": spec.time if spec.time != sample.time else None,
            "visit": spec.visit if spec.visit != sample.visit else None,
        }
        return {key: value for key, value in (keys | changes).items() if value}

    def changed(self, suffix: str, **changes: object) -> dict[str, object]:
        """The patch that makes the changed model the primary one. A rung takes what it can from the design."""
        if self.is_rung and "formula" not in changes:
            stated = {key for key, value in changes.items() if value or getattr(self.fit.spec, key)}
            return {"design": {key: value for key, value in changes.items() if key in stated}}
        name = f"{self.name}_{suffix}"
        return {"models": {name: self.entry(**changes)}, "primary": name}

    def in_family(self, suffix: str, **keys: object) -> dict[str, object]:
        """As `changed`, for a family that takes no residual structure, and nor Kenward and Roger's method."""
        formula = {} if self.is_rung else {"formula": self.unstructured_formula()}
        patch = self.changed(suffix, **formula, **keys, residuals=None, variance_by=None)
        adjusted = self.fit.spec.degrees_of_freedom == "kenward_roger"
        return patch | ({"degrees_of_freedom": "satterthwaite"} if adjusted else {})

    def with_outcome(self, suffix: str, column: str, spelt: str) -> dict[str, object]:
        """The patch of a variation whose outcome is another column."""
        if self.fit.parsed.response == Name(self.sample.outcome or ""):
            return {"design": {"outcome": column}}
        return self.changed(suffix, formula=self.formula(spelt))

    def unused_name(self, name: str) -> str:
        """For a new variable."""
        while name in self.sample.columns:
            name += "_"
        return name
