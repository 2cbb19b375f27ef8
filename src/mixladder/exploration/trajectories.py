"""The outcome over time: each group's mean, and single subjects' own lines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mixladder.data.groups import Groups, values_of
from mixladder.data.sample import Sample
from mixladder.exploration.bands import FEW_VALUES, labelled_groups
from mixladder.exploration.cohort import clock_of, per_subject, visit_labels, visits_of
from mixladder.exploration.growth import choose, group_means, individual_lines, mean_trajectories
from mixladder.exploration.outcome import family_in, observed_outcome, within_range
from mixladder.exploration.subjects import Subjects
from mixladder.syntax.labels import is_number

MOST_SUBJECTS, MOST_DOTS, MOST_PREDICTORS = 12, 2000, 4
_TRAJECTORY = ["predictor", "group", "visit", "time", "n", "mean", "sd", "lower", "upper"]


def _growth_points(rows: pd.DataFrame, lines: pd.DataFrame, origin: float, seed: int) -> pd.DataFrame:
    """The rows of a few subjects, by preference those seen twice, with the height of each one's line."""
    repeated = lines["slope"].notna().to_numpy()
    pool = np.flatnonzero(repeated if repeated.any() else ~repeated)
    chosen = np.zeros(len(lines), dtype=bool)
    chosen[pool[choose(len(pool), MOST_SUBJECTS, seed)]] = True
    points = rows[chosen[rows["subject"]]].sort_values(["number", "time"])
    intercept, slope = lines.to_numpy()[points.pop("subject")].T
    return points.assign(line=intercept + slope * (points["time"] - origin))


def _own_lines(lines: pd.DataFrame, predictors: dict[str, pd.Series], seed: int) -> dict[str, pd.DataFrame]:
    """The subjects' intercepts and slopes as dots along each predictor, with their trend or groups' means."""
    dots, means, shown = [], [], choose(len(lines), MOST_DOTS, seed)
    for name, column in predictors.items():
        is_line = is_number(column) and column.nunique() > FEW_VALUES
        x, labels = (column.to_numpy(), []) if is_line else labelled_groups(column)
        for term, values in zip(lines, lines.to_numpy().T, strict=True):
            dots.append(
                pd.DataFrame({"predictor": name, "term": term, "x": x[shown], "value": values[shown]})
            )
            if is_line:
                ends = np.array([x.min(), x.max()])
                own = pd.DataFrame(
                    {"x": ends, "mean": np.polynomial.Polynomial.fit(x, values, 1)(ends), "level": ""}
                )
            else:
                own = group_means(values, x).reset_index(names="x").assign(level=labels)
            means.append(own.assign(predictor=name, term=term))
    return {"own_lines": pd.concat(dots), "own_line_means": pd.concat(means)} if dots else {}


def over_time(
    data: pd.DataFrame, subjects: Subjects, sample: Sample, predictors: Sequence[str], seed: int
) -> dict[str, pd.DataFrame]:
    outcome, clock = observed_outcome(data, sample).to_numpy(), clock_of(data, sample)
    time = values_of(data[sample.time]) if sample.time else clock
    seen = (subjects.groups.codes >= 0) & ~np.isnan(outcome + clock + time)
    if not seen.any():
        return {}
    if not seen.all():
        data, outcome, clock, time = data[seen], outcome[seen], clock[seen], time[seen]
    # Subjects go in the order of their running numbers, which tells nothing of their identifiers.
    number = subjects.running_numbers[subjects.groups.codes[seen]]
    present = np.bincount(number) > 0
    groups = Groups((present.cumsum() - 1)[number], int(present.sum()))
    complete = [name for name in predictors if data[name].notna().all()]

    (visits, labels), parts = visits_of(clock, groups.count, visit_labels(sample)), []
    for name in [name for name in complete if name in sample.focal] or [""]:
        group, levels = labelled_groups(data[name]) if name else (np.zeros_like(number), [""])
        means = within_range(mean_trajectories(groups.codes, time, outcome, visits, group), sample)
        group, visit = (np.take(x, means.index.get_level_values(at)) for at, x in enumerate([levels, labels]))
        parts.append(means.assign(predictor=name, group=group, visit=visit, n=means["count"])[_TRAJECTORY])

    origin = sample.columns[sample.model_time].shift if sample.time and sample.model_time else time.min()
    if not time.min() - 0.1 * np.ptp(time) <= origin <= time.max():
        origin = time.min()  # short lines are no guide to a time well beyond their visits
    lines = individual_lines(groups.codes, time, outcome, origin)
    rows = pd.DataFrame(
        {"subject": groups.codes, "number": number, "time": time, "outcome": outcome}, copy=False
    )
    found = {"trajectories": pd.concat(parts), "growth_points": _growth_points(rows, lines, origin, seed)}
    lines, summary = lines.dropna(), {}
    if not family_in(sample).normal:
        found["growth_points"]["line"] = np.nan  # it would stray beyond what a count or a share can be
        lowest, highest = (groups.summarise(outcome, end) for end in ("min", "max"))
        summary = {
            "lowest": outcome.min(),
            "highest": outcome.max(),
            "rows_lowest": np.mean(outcome == outcome.min()),
        }
        summary |= {
            "always_lowest": np.mean(highest == outcome.min()),
            "always_highest": np.mean(lowest == outcome.max()),
        }
    elif len(lines) > 2:
        summary = {"lines": len(lines), "origin": origin, **lines.std().add_suffix("_sd")}
        constant = [name for name in complete if subjects.described_by(name)][:MOST_PREDICTORS]
        found |= _own_lines(lines, {x: per_subject(data[x], groups)[lines.index] for x in constant}, seed)
    return found | {"subject_summary": pd.DataFrame(summary.items(), columns=["measure", "value"])}
