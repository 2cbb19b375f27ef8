"""Fitting one model of a study: a rung of the ladder, or one of the user's own."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.fitting.profiles import variance_intervals
from mixladder.fitting.solving import fit_design
from mixladder.fitting.storage import StoredModel
from mixladder.fitting.wald import CONFIDENCE
from mixladder.model.design import build_design
from mixladder.model.ladders import TermP, resolve_rung
from mixladder.study.plan import RUNGS, FitSettings, rungs_needed
from mixladder.syntax.formula import parse_formula

type ColumnReader = Callable[[Iterable[str]], pd.DataFrame]


def _term_p(ml: Fit) -> dict[str, float] | None:
    return {str(term): p for term, p in ml.anova["p"].items() if not math.isnan(p)} if ml.usable else None


def _planned(settings: FitSettings, sample: Sample, term_p: TermP) -> StoredModel:
    model = StoredModel(name=settings.name, method=settings.method, spec=sample.spec_of(settings))
    if own := settings.model:
        return replace(model, formula=own.formula, method=own.method)
    return replace(model, **vars(resolve_rung(settings.name, sample, term_p)))


def with_intervals(model: StoredModel, fit: Fit, level: float = CONFIDENCE) -> StoredModel:
    """The model with the profile intervals of `fit`, its fit by its own method, if that can be trusted."""
    return (
        replace(model, intervals=tuple(map(tuple, variance_intervals(fit, level).tolist())))
        if fit.usable
        else model
    )


def fit_model(
    settings: FitSettings, sample: Sample, read: ColumnReader, term_p: TermP
) -> tuple[StoredModel, Fit | None]:
    """The model as it is stored, and its fit by its own method unless it is a repeat or left out."""
    model = _planned(settings, sample, term_p)
    decides_others = settings.model is None and any(model.name in rungs_needed(rung) for rung in RUNGS)
    if model.formula is None or (model.same_as and not decides_others):
        return model, None
    try:
        design = build_design(parse_formula(model.formula), read(model.columns), model.spec)
        fits = dict(zip(("ml", "reml"), fit_design(design, ("ml", "reml")), strict=True))
    except MixladderError as error:
        raise MixladderError(f"Model {model.name}: {error}") from None
    model = replace(model, term_p=_term_p(fits["ml"]) if decides_others else None)
    if model.same_as:
        return model, None
    own = fits[model.method]
    return replace(model, method=own.method, ml=fits["ml"], reml=fits["reml"]), own
