"""The step `explore`: all that describes the sample without a model."""

from collections.abc import Iterable

import pandas as pd

from mixladder.data.sample import Sample
from mixladder.exploration import attendance, characteristics, trajectories
from mixladder.exploration.cohort import Cohort
from mixladder.exploration.reliability import reliability
from mixladder.exploration.steps import ExploreSettings
from mixladder.exploration.subjects import Subjects
from mixladder.results import Results
from mixladder.steps import Outputs
from mixladder.study.spec import Variable
from mixladder.wording.labels import column_label
from mixladder.wording.privacy import identifiers

_RESCALED = ("normalise", "standardise", "centre")
_MOST_HISTOGRAMS = 8


def _derived_from(names: Iterable[str], variables: Iterable[Variable]) -> set[str]:
    """The columns and all that is made of them, a baseline aside."""
    found = set(names)
    for variable in variables:
        if variable.kind != "baseline" and not found.isdisjoint(variable.sources):
            found.add(variable.name)
    return found


def _private(
    subjects: Subjects, data: pd.DataFrame, sample: Sample, variables: Iterable[Variable]
) -> set[str]:
    """The identifiers, and any variable made of them that still tells every subject apart."""
    private = identifiers(sample) | set(sample.identifying)
    made = _derived_from(private, variables).intersection(data)
    return private | {name for name in made if 2 < data[name].nunique() >= subjects.groups.count}


def explore(settings: ExploreSettings, results: Results) -> Outputs:
    data, sample, variables = results.data, results.sample, settings.variables
    subjects = Subjects(data, sample)
    private = _private(subjects, data, sample, variables)
    raw = {each.name: each.source for each in variables if each.kind in _RESCALED}
    modelled = (sample.source_of(name) for name in settings.modelled if name in sample.columns)
    roles = (sample.outcome, sample.trials, sample.time, *sample.focal, *sample.controls, *sample.context)
    names = [x for x in dict.fromkeys([*roles, *modelled]) if x and x in data and x not in private]
    described = [
        x for x in dict.fromkeys(x for name in names for x in (raw.get(name, name), name)) if x in data
    ]
    focal = [name for name in sample.focal if name in names]
    groupings = [each.columns for each in sample.groupings] or settings.groupings
    normalised = [x for each in variables if each.kind == "normalise" for x in (each.source, each.name)]
    subject = sample.subject.columns if sample.subject else ()
    outputs = {
        "subject_key": subjects.key(),
        "codebook": characteristics.codebook(data, sample, private),
        "levels": characteristics.levels(data, groupings, {x: column_label(x, sample) for x in names}),
        "reliability": reliability(data, variables, subject),
        "histograms": characteristics.histograms(data, normalised[:_MOST_HISTOGRAMS]),
    }
    if not (sample.subject and sample.over_time):
        return outputs | {"baseline": characteristics.of_rows(data, described, next(iter(focal), None))}

    cohort, outcome = Cohort.of(results.enrolled, sample, settings.start), settings.outcome
    while outcome in raw:
        outcome = raw[outcome]
    outcomes = _derived_from([outcome], variables)
    # A subject's mean or last outcome is constant too, but is not known at baseline.
    known = [
        x for x in described if x != sample.time and (x not in outcomes or x in (outcome, sample.outcome))
    ]
    changing = [x for x in described if x == sample.outcome or not subjects.described_by(x)]
    outputs["baseline"] = characteristics.at_baseline(cohort, data, known, outcomes, raw)
    outputs["variables"] = characteristics.of_rows(data, changing)
    if outcome in data:
        outputs |= attendance.losses(cohort, data, outcome, sample)
    if sample.outcome not in data:
        return outputs
    predictors = [name for name in (*focal, *sample.controls) if name in names]
    return outputs | trajectories.over_time(data, subjects, sample, predictors, settings.seed)
