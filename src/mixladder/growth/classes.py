"""Latent classes of trajectory: how many there are, what each is like, and who is in which."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mixladder.engines.mixture import Mixture, Solution, normalised
from mixladder.engines.optimiser import error_directions
from mixladder.errors import MixladderError
from mixladder.exploration.subjects import is_subject
from mixladder.findings.questions import prototypes_of
from mixladder.findings.times import span
from mixladder.fitting.fit import Fit
from mixladder.growth.membership import membership, predictors_of
from mixladder.growth.steps import ClassSettings
from mixladder.growth.tables import ignored, z_table
from mixladder.inference.prediction.averaging import AS_SAMPLED, Averaging
from mixladder.inference.prediction.prototypes import Prototypes
from mixladder.model.design import Design
from mixladder.model.groupings import Grouping
from mixladder.results import Results
from mixladder.seeds import generator
from mixladder.steps import Outputs

SUBJECTS_A_CLASS = 5
TINY_SHARE = 0.05
MOST_RANDOM_TERMS, MOST_FIXED_TERMS = 6, 40


def _subjects(settings: ClassSettings, design: Design, results: Results) -> Grouping:
    """The subjects' grouping in a model that can have classes."""
    model, most = f"model {settings.model}", settings.asked.up_to
    if not design.family.exact or design.structure:
        raise MixladderError(
            f"classes needs a plain Gaussian model with independent residuals of one variance, and {model} is not "
            "one. Name a model that is, as classes.model."
        )
    if not Prototypes(design, results.data, results.sample, results.transforms).time:
        raise MixladderError(f"classes needs a model of change, and {model} has no term for time.")
    subjects = next((each for each in design.groupings if is_subject(each, results.sample)), None)
    if subjects is None:
        raise MixladderError(f"classes needs random effects for the subjects, and {model} has none.")
    if not 0 < len(design.terms) <= MOST_FIXED_TERMS or len(subjects.terms) > MOST_RANDOM_TERMS:
        raise MixladderError(
            f"classes takes a model with 1 to {MOST_FIXED_TERMS} fixed effects and up to {MOST_RANDOM_TERMS} random "
            f"effects a subject, and {model} has {len(design.terms)} and {len(subjects.terms)}."
        )
    if subjects.count < SUBJECTS_A_CLASS * most:
        allowed = subjects.count // SUBJECTS_A_CLASS
        raise MixladderError(
            f"classes.up_to is {most}, which needs {SUBJECTS_A_CLASS * most} subjects ({SUBJECTS_A_CLASS} for each "
            f"class), and there are {subjects.count}. "
            + (f"Lower it to {allowed}." if allowed > 1 else "Remove classes.")
        )
    return subjects


def check(settings: ClassSettings, results: Results) -> None:
    if design := results.design(settings.model):
        predictors_of(settings.asked.predictors, design, _subjects(settings, design, results), results)


class _Described:
    """One number of classes, as tables."""

    def __init__(self, mixture: Mixture, solution: Solution, level: float) -> None:
        self.mixture, self.solution, self._level = mixture, solution, level
        theta, self.count = solution.optimum.point.parameters, solution.classes
        values = mixture.values(theta, self.count)
        self.shares = np.exp(values.log_shares[0])
        self.probabilities = normalised(mixture.log_densities(theta, self.count) + values.log_shares)[1]
        self.assigned = self.probabilities.argmax(axis=1)
        self.members = np.bincount(self.assigned, minlength=self.count)
        self._coefficients = mixture.origin + values.coefficients[0] @ mixture.basis.T
        errors = error_directions(solution.optimum)[: self._coefficients.size]
        self._errors = mixture.basis @ errors.reshape(*self._coefficients.shape, -1)

    def criteria(self) -> dict[str, object]:
        loglik, subjects = self.mixture.loglik(self.solution), self.mixture.subjects
        parameters = len(self.solution.optimum.point.parameters)
        confusion = -np.vdot(self.probabilities, np.log(self.probabilities)) / subjects
        return {
            "classes": self.count,
            "loglik": loglik,
            "parameters": parameters,
            "bic_subjects": parameters * np.log(subjects) - 2 * loglik,
            "entropy": 1 - confusion / np.log(self.count) if self.count > 1 else 1.0,
            "smallest": self.members.min() / subjects,
            "smallest_subjects": self.members.min(),
            "found": self.solution.found,
            "converged": self.solution.optimum.converged,
        }

    def sums(self, weights: np.ndarray, offset: np.ndarray | float = 0.0, **about: object) -> pd.DataFrame:
        """Each class's weighted sums of its coefficients. `about` describes the rows of `weights`."""
        tables = (
            z_table(weights @ own + offset, np.linalg.norm(weights @ errors, axis=1), self._level)
            for own, errors in zip(self._coefficients, self._errors, strict=True)
        )
        return pd.concat(
            pd.DataFrame({"classes": self.count, "class": place, **about}, table.index).join(table)
            for place, table in enumerate(tables, 1)
        ).reset_index(drop=True)

    def profiles(self, change: np.ndarray, offset: np.ndarray, **times: object) -> pd.DataFrame:
        certainty = pd.Series(self.probabilities.max(axis=1)).groupby(self.assigned).mean()
        return self.sums(change, offset, **times).assign(
            share=self.shares,
            subjects=self.members,
            mean_probability=certainty,
            tiny=self.members < max(SUBJECTS_A_CLASS, TINY_SHARE * self.mixture.subjects),
            level=self._level,
        )

    def by_subject(self, names: pd.Index) -> pd.DataFrame:
        subject, place = np.indices(self.probabilities.shape).reshape(2, -1)
        columns = {"classes": self.count, "subject": names[subject], "class": place + 1}
        chances = {"probability": self.probabilities.ravel(), "most_likely": self.assigned[subject] == place}
        return pd.DataFrame(columns | chances)


def _average_subject(fit: Fit, model: str, results: Results) -> tuple[list, np.ndarray, np.ndarray]:
    """Times, with X and the offset at each. The last two are those that a class's change is stated between."""
    prototypes = prototypes_of(results, model).holding_predictors()
    assert prototypes.time
    (since, at), grid = span(prototypes, []), prototypes.grid(prototypes.time)
    before = grid[: grid.index(at)] if at in grid else [time for time in grid if float(time) < float(at)]
    times = [*before, at, since, at]
    averaging, cases = Averaging(fit, prototypes, AS_SAMPLED), pd.DataFrame({prototypes.time: times})
    x = fit.centred.estimable(averaging.matrix(fit.parsed.fixed, cases, cases[[]]))[0]
    return times, x, averaging.offset(fit.parsed, cases, cases[[]])


def _fitted(
    settings: ClassSettings, mixture: Mixture, key: str
) -> Iterator[tuple[_Described, dict[str, object]]]:
    asked, fewer = settings.asked, None
    for count in range(1, asked.up_to + 1):
        random = generator(settings.seed, key, "classes", count)
        solution, (p, replicates) = mixture.solve(fewer, asked.starts, random), (np.nan, 0)
        if fewer and asked.replicates:
            p, replicates = mixture.test(fewer, solution, asked.replicates, asked.starts, random)
        described = _Described(mixture, solution, settings.level)
        search = {"p": p, "replicates": replicates, "starts": asked.starts if fewer else 1}
        yield described, described.criteria() | search
        fewer = solution


def classes(settings: ClassSettings, results: Results) -> Outputs:
    model = results.fitted(settings.model)
    fit = model.fit(data=results.data)
    design, separate = fit.centred.design, settings.asked.variances == "separate"
    subjects = _subjects(settings, design, results)
    fit.require_usable(f"Model {settings.model}")
    predictors = predictors_of(settings.asked.predictors, design, subjects, results)
    times, x, offset = _average_subject(fit, model.name, results)
    mixture = Mixture(design.x, design.shared[-1], subjects.z, subjects.blocks, subjects.codes, separate)
    fits, criteria = zip(*_fitted(settings, mixture, results.key), strict=True)
    table = pd.DataFrame(criteria)
    chosen = fits[table["bic_subjects"].argmin()]
    first = ["classes", "loglik", "parameters", "bic_subjects", "entropy", "smallest", "p"]
    return {
        "classes": table[[*first, *table.columns.drop(first)]].assign(
            chosen=table["classes"] == chosen.count,
            # Each further class must pass its test, after every one before it has.
            passes=(table["p"] < round(1 - settings.level, 12))
            .where(table["classes"] > 1, True)
            .astype(bool)
            .cummin(),
            model=settings.model,
            ignored=ignored(each.name for each in design.groupings if each.name != subjects.name),
        ),
        "class_profiles": pd.concat(
            each.profiles(x[-1:] - x[-2], offset[-1:] - offset[-2], since=times[-2], at=times[-1])
            for each in fits
        ),
        "class_trajectories": pd.concat(
            each.sums(x[:-2], offset[:-2], time=times[:-2]) for each in fits
        ).drop(columns="p"),
        "class_effects": pd.concat(each.sums(fit.uncentring, term=fit.terms) for each in fits),
        "class_probabilities": pd.concat(each.by_subject(subjects.levels) for each in fits),
        "class_predictors": membership(mixture, chosen.solution, predictors, settings.level),
    }
