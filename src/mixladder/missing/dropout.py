"""The difference between arms at each visit, under each assumption about those who left."""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from mixladder.data.visits import positions
from mixladder.errors import MixladderError, listing
from mixladder.missing.jackknife import ancova, covariance_of, imputed_sums, refits, sums_of
from mixladder.missing.steps import DropoutSettings
from mixladder.missing.trial import Arranged, Schedule
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import Name

MAR, JUMP, COPY, INCREMENTS = ASSUMPTIONS = ("mar", "jump_to_reference", "copy_reference", "copy_increments")
OWN = "each_subjects_own"
_SPELLINGS = {"jr": JUMP, "j2r": JUMP, "cr": COPY, "cir": INCREMENTS} | {name: name for name in ASSUMPTIONS}
_CURVE_POINTS = 41


def _stated(schedule: Schedule, column: str) -> np.ndarray:
    """Each subject's own assumption. One with none is missing at random."""
    typed = schedule.subjects[column].astype(object).fillna(MAR).astype(str)
    found = typed.str.strip().str.casefold().str.replace(r"[\s-]+", "_", regex=True).map(_SPELLINGS)
    if found.isna().any():
        raise MixladderError(
            f'dropout.by names "{column}", which holds "{typed[found.isna()].iloc[0]}". Each value must be empty, or '
            f"one of {listing(ASSUMPTIONS)}."
        )
    return found.to_numpy()


def _after(schedule: Schedule, column: str | None) -> np.ndarray:
    """(subjects, visits): from the stated visit on, or else after the last one seen."""
    numbers = np.arange(len(schedule.visits))
    start = np.where(np.isnan(schedule.y), 0, numbers + 1).max(axis=1)
    if column:
        stated = schedule.subjects[column]
        given = stated.notna().to_numpy()
        if is_number(stated) and is_number(schedule.rows[schedule.clock]):
            places = np.searchsorted(np.array(schedule.visits, dtype=float), stated.to_numpy(float))
        elif ((places := positions(stated.astype("category"), schedule.visits))[given] < 0).any():
            raise MixladderError(
                f'dropout.since names "{column}", which holds a value that is none of the visits '
                f"{listing(schedule.visits)}."
            )
        start = np.where(given, places, start)
    return numbers >= start[:, None]


def _means(arranged: Arranged, assumed: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The design of each subject's mean: its arm's before its event, and after it the reference's or parallel to it."""
    gap = arranged.trial.x - arranged.x_reference
    last = (~after).sum(axis=1) - 1
    held = gap[np.arange(len(gap)), last] * ((assumed == INCREMENTS) & (last >= 0))[:, None]
    copies = ((assumed == COPY) & after.any(axis=1))[:, None]
    changed = (after | copies) & (assumed != MAR)[:, None]
    return arranged.x_reference + np.where(changed[..., None], held[:, None], gap)


def _tipping_point(estimates: np.ndarray, slopes: np.ndarray, z: float) -> float:
    """The shift nearest to zero at which an end of the interval is zero. Its square is a quadratic in the shift."""
    pairs = ((slopes, slopes), (estimates, 2 * slopes), (estimates, estimates))
    roots = np.roots([first[0] * second[0] - z**2 * covariance_of(first, second) for first, second in pairs])
    return min(roots[np.isreal(roots)].real, key=abs, default=np.nan)


def _schedule(settings: DropoutSettings, results: Results, rows: pd.DataFrame | None = None) -> Schedule:
    schedule = Schedule(settings, results, rows)
    if settings.asked.by:
        _stated(schedule, settings.asked.by)
    _after(schedule, settings.asked.since)
    return schedule


def check(settings: DropoutSettings, results: Results) -> None:
    design = results.design(settings.primary)
    if design and not design.family.normal:
        raise MixladderError(f"dropout needs a Gaussian outcome, and this one is {design.family.title}.")
    _schedule(settings, results)


def _arranged(settings: DropoutSettings, results: Results) -> tuple[Schedule, Arranged]:
    check(settings, results)
    model = results.fitted(settings.primary)
    fit = model.fit(data=results.data)
    if fit.spec.residuals == "unstructured" and not fit.groupings and not fit.parsed.offsets:
        rows = results.data.loc[fit.design.table.index]
        if not isinstance(fit.parsed.response, Name):
            rows = rows.assign(**{str(results.sample.outcome): fit.design.y})
        if (schedule := _schedule(settings, results, rows)).can_follow(fit):
            return schedule, schedule.arranged(fit, model.name)
    schedule = _schedule(settings, results)
    return schedule, schedule.arranged(None, model.name)


def dropout(settings: DropoutSettings, results: Results) -> Outputs:
    schedule, arranged = _arranged(settings, results)
    trial, asked, z = arranged.trial, settings.asked, ndtri(0.5 + settings.level / 2)
    seen, after = ~np.isnan(trial.y), _after(schedule, asked.since)
    reference, *arms = schedule.arms.cat.categories
    fitted = cache(lambda used: refits(trial, np.frombuffer(used, dtype=bool).reshape(seen.shape)))

    @cache
    def differences(name: str) -> np.ndarray:
        """(fits, arms, visits)"""
        assumed = _stated(schedule, str(asked.by)) if name == OWN else np.full(len(seen), name)
        changed = after & (assumed != MAR)[:, None]
        later = np.where(changed.any(axis=1), arranged.reference_group, trial.group)
        fits, means = fitted((seen & ~changed).tobytes()), _means(arranged, assumed, after)
        sums = imputed_sums(trial, fits, means, ~after & (assumed != COPY)[:, None], later)
        return ancova(trial, sums)[:, : len(arms)]

    shifted = after & ~seen & (schedule.arms.cat.codes.to_numpy() > 0)[:, None]
    slopes = ancova(trial, sums_of(trial, shifted.astype(float)))[:, : len(arms)]
    times = pd.Series(schedule.visits, dtype=float if is_number(schedule.rows[schedule.clock]) else str)

    def described(arm: int, visit: int) -> dict[str, object]:
        names = {"comparison": f"{arms[arm]} - {reference}", "value": arms[arm], "reference": reference}
        return {"at": times[visit]} | names

    def row(name: str, delta: float, arm: int, visit: int) -> dict[str, object]:
        found = differences(name)[:, arm, visit] + delta * slopes[:, arm, visit]
        estimate, se = found[0], float(np.sqrt(covariance_of(found, found)))
        numbers = {"estimate": estimate, "se": se, "lower": estimate - z * se, "upper": estimate + z * se}
        test = {"p": 2 * ndtr(-abs(estimate / se)), "level": settings.level}
        return {"assumption": name, "delta": float(delta)} | described(arm, visit) | numbers | test

    def tipping() -> Iterator[tuple[dict[str, object], list[dict[str, object]]]]:
        last, margin = len(times) - 1, settings.margin or 0.0
        for arm in range(len(arms)):
            delta = _tipping_point(differences(MAR)[:, arm, last] - margin, slopes[:, arm, last], z)
            sd = float(np.nanstd(trial.y[:, last], ddof=1))
            reach = np.sort(np.linspace(-0.5, 2, _CURVE_POINTS) * (sd if np.isnan(delta) else delta))
            point = {"delta": delta, "standardised": delta / sd, "margin": margin}
            yield described(arm, last) | point, [row(MAR, each, arm, last) for each in reach]

    cases = [(name, 0.0) for name in (*[OWN] * bool(asked.by), *asked.assume)] + [
        (MAR, d) for d in asked.delta
    ]
    cells = list(product(range(len(arms)), range(len(times))))
    points, curves = zip(*tipping(), strict=True)
    counts = pd.DataFrame({"subjects": 1, "left": ~seen[:, -1], "imputed": (~seen).sum(axis=1)})
    counts = counts.groupby(schedule.arms.array, observed=True).sum().rename_axis("arm").reset_index()
    return {
        "dropout_assumptions": pd.DataFrame([row(*case, *cell) for case in cases for cell in cells]),
        "dropout_subjects": counts.astype({"arm": str}).assign(model=arranged.model),
        "tipping_points": pd.DataFrame(points),
        "tipping_curve": pd.DataFrame([each for curve in curves for each in curve]),
    }
