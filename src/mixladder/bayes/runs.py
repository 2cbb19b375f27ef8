"""Sampling a model of a study: once with all its rows, and again without those that are held out."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from mixladder.bayes.posterior import Posterior
from mixladder.bayes.record import Record
from mixladder.bayes.sampling.sampler import Run, run_sampler
from mixladder.bayes.steps import FoldSettings, SampleSettings
from mixladder.bayes.stored import StudyModel
from mixladder.bayes.summary import in_full
from mixladder.bayes.validation.densities import subject_units
from mixladder.bayes.validation.loo import held_out_subjects, leave_one_out
from mixladder.results import Results
from mixladder.seeds import generator
from mixladder.steps import Outputs
from mixladder.study.spec import Sampling
from mixladder.threads import allowed_threads


def _run(own: StudyModel, sampling: Sampling, counted: np.ndarray | None, *keys: str | int) -> Run:
    return run_sampler(own.model, sampling, own.generator(*keys), counted, cores=allowed_threads())


def _refit(own: StudyModel, sampling: Sampling, counted: np.ndarray) -> Posterior | None:
    run = _run(own, sampling, counted, "refit", int(counted.argmin()), int(counted.sum()))
    return run.posterior if run.convergence.converged else None


def sample(settings: SampleSettings, results: Results) -> Outputs:
    own = StudyModel(settings.model, results)
    if skipped := own.skipped:
        return {"posterior": xr.DataTree(), "sampled": Record(own.name, skipped)}
    run, subjects = _run(own, settings.sampling, None, "sample"), subject_units(own.model, own.subject)
    most_refits = settings.refits if run.convergence.converged else 0
    pointwise = leave_one_out(run.posterior, subjects, partial(_refit, own, settings.sampling), most_refits)
    family = own.fit.family_object
    measure = "probability" if family.discrete else "mixed" if family.zero_part else "density"
    record = Record(
        name=own.name,
        convergence=run.convergence,
        summary=in_full(run.summary, run.posterior, own.fit),
        outcome=f"{own.fit.rows_digest} {measure}",
        unit=subjects.name if subjects else None,
    )
    return {"posterior": run.tree(), "pointwise": pointwise, "sampled": record}


def fold(settings: FoldSettings, results: Results) -> Outputs:
    """For each subject (`point`) of one fold: its `elpd`, and whether the run without the fold `converged`."""
    own = StudyModel(settings.model, results)
    if own.skipped or not (subjects := subject_units(own.model, own.subject)):
        return {}
    places = generator(own.settings.seed, results.key, "folds").permutation(subjects.count)
    held = places % settings.folds == settings.fold - 1
    run, points = (
        _run(own, settings.sampling, ~held[subjects.codes], "fold", settings.fold),
        np.flatnonzero(held),
    )
    elpd = held_out_subjects(run.posterior, subjects, points)
    return {"held_out": pd.DataFrame({"point": points, "elpd": elpd, "converged": run.convergence.converged})}
