"""A study's models side by side: their estimates, each by its own method, and their comparison."""

import numpy as np
import pandas as pd

from mixladder.fitting.rubin import INFORMATION
from mixladder.fitting.storage import StoredModel
from mixladder.fitting.wald import TEST_COLUMNS
from mixladder.inference.comparison.api import compare_candidates
from mixladder.inference.comparison.candidates import stored_candidate
from mixladder.inference.pooled import pooled
from mixladder.inference.prediction.scales import ends_of, scale_of, with_ratios
from mixladder.inference.steps import ModelsSettings
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.wording.privacy import subject_terms

_FACTS = ("n", "parameters", "loglik")
_WORDS = ("description", "explanation", "scale", "ratio_name")
_HOW = ("method", "status")
_COLUMNS = {
    "models": ("formula", "family", "method", *_FACTS, "status", *_WORDS),
    "fixed_effects": ("term", *TEST_COLUMNS, *_HOW, *ends_of("ratio"), "private"),
    "variance_components": (
        "group",
        "term",
        "term2",
        "variance",
        "sd_or_correlation",
        "lower",
        "upper",
        *_HOW,
    ),
    "thresholds": ("term", *TEST_COLUMNS, *_HOW),
    "other_effects": ("part", "term", *TEST_COLUMNS, *_HOW, "private"),
}


def _estimates(model: StoredModel, results: Results, level: float) -> dict[str, pd.DataFrame]:
    fit = model.fit()
    scale = scale_of(fit, results.transforms)
    facts = {name: getattr(fit, name) for name in ("family", *_FACTS, "explanation")}
    facts |= {"formula": model.formula, "description": model.description}
    identity, tests = np.eye(len(fit.all_coefficients)), {}
    for name, table, parts in (
        ("fixed_effects", fit.fixed, ["mean"]),
        ("thresholds", fit.thresholds, ["thresholds"]),
        ("other_effects", fit.other_effects, list(fit.parts)),
    ):
        if len(table):
            rows = np.vstack([identity[fit.positions[part]] for part in parts])
            own = fit.test(rows, table.index, level).reset_index()
            tests[name] = with_ratios(own, scale).assign(
                private=own["term"].isin(subject_terms(fit, results.sample))
            )
    return tests | {
        "models": pd.DataFrame([facts | {"scale": scale.name, "ratio_name": scale.ratio}]),
        "variance_components": model.variance_components,
    }


def compare_models(settings: ModelsSettings, results: Results) -> Outputs:
    """A rung that was left out, or that repeats another, has no rows."""
    results = pooled(results)
    more = INFORMATION if results.has("completed") else ()
    models = [results.profiled(name) for name in settings.models if results.model(name).fitted]
    rows: dict[str, list[dict]] = {name: [] for name in _COLUMNS}
    for model in models:
        for name, table in _estimates(model, results, settings.level).items():
            rows[name] += table.assign(model=model.name, method=model.method, status=model.status).to_dict(
                "records"
            )
    subject = results.sample.subject
    candidates = [stored_candidate(model, results.data) for model in models]
    comparison = compare_candidates(candidates, subject.columns if subject else ())
    columns = {name: ["model", *own, *more * ("se" in own)] for name, own in _COLUMNS.items()}
    return {name: pd.DataFrame(rows[name], columns=own) for name, own in columns.items()} | {
        "comparison": comparison.ranking,
        "likelihood_ratio_tests": comparison.tests,
        "explained_variance": comparison.explained,
    }
