"""The findings again: without one group, without the transform, in a better-suited family, with a freer shape."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from mixladder.assumptions.raw_outcome import untransformed
from mixladder.assumptions.refitting import thinned
from mixladder.diagnostics.checks import HINT_RATE
from mixladder.diagnostics.influence import affordable_refits, groupings_of, notable_shift, without
from mixladder.diagnostics.words import group_name, is_cluster
from mixladder.errors import MixladderError
from mixladder.findings.answers import NUMBERS, answer, coefficient_weights
from mixladder.findings.concerns.lines import Doubted, beside, written
from mixladder.findings.concerns.remedies import Suited, suited_family
from mixladder.findings.concerns.steps import ConcernSettings
from mixladder.findings.concerns.verdicts import Remedy
from mixladder.findings.questions import Question
from mixladder.fitting.fit import Fit
from mixladder.model.groupings import Grouping
from mixladder.results import Results
from mixladder.seeds import generator
from mixladder.steps import Outputs
from mixladder.syntax.labels import label_of
from mixladder.syntax.tree import quote
from mixladder.wording.labels import column_label

MOST_LEFT_OUT = 6  # refits for each grouping
NEAR = 0.3  # an interval's half-width can change by about this share when one group goes
MOST_TERMS = 60  # of a model that is refitted in another family
_TEXTS = ("model", "check", "group", "refit", "scale", "conclusion", "note", "advice", "remedy")
_COLUMNS = (*_TEXTS[:4], "rank", "scale", *NUMBERS, "conclusion", "changes", "rows", *_TEXTS[6:])


@dataclass(frozen=True)
class _Trial:
    """One other way to fit the primary model."""

    check: str
    refit: str  # in words, as in "without school 31"
    fits: Callable[
        [], tuple[Fit, Fit]
    ]  # a stand-in for the model that differs only in that way, and the refit
    remedy: Remedy
    group: str | None = None
    removed: tuple[str, ...] = ()  # predictors whose effects the two do not measure alike


def _conclusions(findings: pd.DataFrame) -> np.ndarray:
    return (findings["conclusion"].fillna("") + findings["non_inferior"].fillna("")).to_numpy()


class _Findings:
    """Those of the primary model that have an answer."""

    def __init__(self, settings: ConcernSettings, results: Results) -> None:
        self.settings, self.results, stored = settings, results, results.fitted(settings.primary)
        findings, questions = results.table("findings"), results.record("questions", tuple[Question, ...])
        kept = [
            at
            for at, question in enumerate(questions)
            if question.model in (settings.primary, stored.name)
            and not question.note
            and pd.notna(findings["se"].iloc[at])
        ]
        self.stated, self.questions = findings.iloc[kept], [questions[at] for at in kept]

    @cached_property
    def model(self) -> Doubted:
        stored = self.results.fitted(self.settings.primary)
        return Doubted(
            stored.name, stored.fit(data=self.results.data), self.results.sample, self.settings.is_rung
        )

    def smaller(self, linear: bool = True) -> Fit:
        return thinned(self.model.fit, generator(self.settings.seed, self.results.key, "fragility"), linear)

    def tried(self, trial: _Trial) -> pd.DataFrame:
        row = {"check": trial.check, "group": trial.group, "refit": trial.refit}
        try:
            alike, refit = trial.fits()
            refit.require_usable("That model")
            found = answer(self.questions, refit, self.results)
        except MixladderError as error:
            return pd.DataFrame([row | {"changes": False, "note": str(error)}])
        stated = _conclusions(self.stated)
        is_stated = alike is self.model.fit and "fmi" not in self.stated  # pooled findings are not that fit's
        before = stated if is_stated else _conclusions(answer(self.questions, alike, self.results))
        changes = found["se"].notna() & (_conclusions(found) != stated) & (before == stated)
        found = found.assign(**row, rank=self.stated["rank"].to_numpy(), changes=changes, rows=refit.n)
        found = found.assign(advice=trial.remedy.advice, remedy=trial.remedy.lines)
        return found[~found["predictor"].isin(trial.removed)]


def _literal(label: str) -> str:
    """Single quotes need no escape within the study file's double ones."""
    return json.dumps(label, ensure_ascii=False) if {*label} & {*"'\\"} else f"'{label}'"


def leaving_out(model: Doubted, grouping: Grouping, level: int, keep: str | None) -> Remedy:
    """Lines must not name a subject, so only a cluster has any."""
    if not is_cluster(grouping.name, model.sample):
        return Remedy("Look for errors in its rows; tables/influence.csv gives its name at that rank.")
    row = model.fit.design.table.iloc[np.argmax(grouping.codes == level)]
    others = " | ".join(f"{quote(name)} != {_literal(label_of(row[name]))}" for name in grouping.columns)
    lines = beside("left_out", {"data": {"keep": f"({keep}) & ({others})" if keep else others}})
    return Remedy("Look for errors in its rows, and report both fits.", lines)


def _decisive(shifts: np.ndarray, stated: pd.DataFrame, least: float) -> list[int]:
    """The groups that bring an interval's end nearest to zero, or furthest past it; the first finding's first.

    `shifts` is by group and finding, in standard errors. One of under `least` is an ordinary group's.
    """
    chosen: list[int] = []
    for shift, row in zip(np.nan_to_num(shifts).T, stated.itertuples(), strict=True):
        reach = (row.estimate - row.lower if row.estimate > 0 else row.upper - row.estimate) / row.se
        past = np.abs(row.estimate / row.se + shift) / reach - 1
        gaps = -past if row.conclusion == "unclear" else past
        notable = np.abs(shift) > least
        chosen += [at for at in np.argsort(gaps)[:3] if gaps[at] < NEAR and notable[at]]
        # An outlying group also widens the interval, and a margin is another line to cross.
        far = np.abs(shift) > (least if pd.notna(row.margin) else notable_shift(len(shift)))
        chosen += [at for at in (shift.argmin(), shift.argmax()) if far[at]]
    return list(dict.fromkeys(map(int, chosen)))


def _without_groups(findings: _Findings) -> Iterator[_Trial]:
    model, influence = findings.model, findings.results.table("influence")
    if influence.empty:
        return
    fit = model.fit
    weights = (
        coefficient_weights(findings.questions, fit, findings.results) / findings.stated[["se"]].to_numpy()
    )
    for grouping in groupings_of(fit):
        own = influence[influence["group"] == grouping.name]
        shifts = own[[f"change_{term}" for term in fit.terms]].to_numpy(dtype=float) @ weights.T
        # Near the line, any subject tips a conclusion, which its interval shows already.
        least = 0.0 if is_cluster(grouping.name, model.sample) else notable_shift(grouping.count)
        most = int(np.clip(affordable_refits(fit) // 4, 1, MOST_LEFT_OUT))
        for at in _decisive(shifts, findings.stated, least)[:most]:
            level = grouping.levels.get_loc(name := str(own["level"].iloc[at]))
            yield _Trial(
                "influence",
                f"without {group_name(grouping.name, name, at + 1, model.sample)}",
                partial(lambda *group: (fit, without(fit, *group)), grouping, level),
                leaving_out(model, grouping, level, findings.settings.keep),
                grouping.name,
            )


def _without_transform(findings: _Findings) -> Iterator[_Trial]:
    model, sample = findings.model, findings.results.sample
    if not (found := untransformed(model.fit, findings.results.transforms)):
        return
    raw, within = found

    def fits() -> tuple[Fit, Fit]:
        return (smaller := findings.smaller()), smaller.refit(formula=model.formula(quote(raw)))

    remedy = Remedy("Report both scales.", beside("raw", model.with_outcome("raw", raw, quote(raw))))
    removed = (*within, *sample.relative_within)
    yield _Trial("transform", f"on {column_label(raw, sample)} itself", fits, remedy, removed=removed)


def _in_suited_family(findings: _Findings) -> Iterator[_Trial]:
    model, fit, results = findings.model, findings.model.fit, findings.results
    suited, checks = suited_family(fit), results.table("model_checks", model.name)
    clear = set(checks.loc[checks["verdict"] == "concern", "finding"]) if len(checks) else ()
    if (other := fit.design.family.overdispersed) and "overdispersed" in clear:
        suited = Suited(
            "The outcome is overdispersed.", f"a {other.replace('_', ' ')} model", {"family": other}
        )
    if not suited:
        return

    def fits() -> tuple[Fit, Fit]:
        if len(fit.terms) > MOST_TERMS:
            raise MixladderError(f"With {len(fit.terms):,} coefficients, that model is too large to try.")
        alike = findings.smaller(linear=False)
        if fit.structure:
            alike = alike.refit(formula=model.unstructured_formula(), residuals=None, variance_by=None)
        return alike, alike.refit(degrees_of_freedom="satterthwaite", quadrature_points=1, **suited.keys)

    remedy = Remedy(f"{suited.why} Report both fits.", written(model.in_family("suited", **suited.keys)))
    yield _Trial("family", f"in {suited.name}", fits, remedy)


def _with_freer_shape(findings: _Findings) -> Iterator[_Trial]:
    for row in findings.results.table("time_shape").itertuples():
        if row.p < HINT_RATE:

            def fits(formula: str = row.formula) -> tuple[Fit, Fit]:
                return (smaller := findings.smaller()), smaller.refit(formula=formula)

            yield _Trial("time_shape", f"with {row.shape} time", fits, Remedy(""))


def fragility(settings: ConcernSettings, results: Results) -> Outputs:
    findings, tables = _Findings(settings, results), [pd.DataFrame({"changes": np.zeros(0, bool)})]
    if findings.questions:
        for trials in _without_groups, _without_transform, _in_suited_family, _with_freer_shape:
            tables += map(findings.tried, trials(findings))
    table = pd.concat(tables, ignore_index=True).assign(model=results.fitted(settings.primary).name)
    return {"fragility": table.reindex(columns=_COLUMNS).astype(dict.fromkeys(_TEXTS, "str"))}
