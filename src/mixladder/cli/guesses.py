"""Guessing a study's design from its table. Names give hints, and the values must bear them out."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import pandas as pd

from mixladder.data.groups import groups_of
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import Literal, quote

# Each is a word of a name, among them those of CDISC, REDCap and the large panels.
_SUBJECT = (
    r"id|u?subj(ect)?|person|participant|patient|pupil|student|child|respondent|user|animal|judge|rater|"
    r"pidp?|ppt?|case|persnr|hhidpn|xwave|merge|nomem"
)
_CLUSTER = (
    r"sch(ool)?|class(room)?|site|cent(re|er)|clinic|hospital|ward|cluster|family|herd|country|region|batch|"
    r"village|comm(unity)?|household|hh|hidp?|team|teacher|therapist|litter|brood|dyad|couple"
)
_DATE = r"date|datetime|timestamp"
_DATES = r"\d+[-/.]\d+[-/.]\d+(?![-/.\d])"
_TIME = r"time(point)?|t|wave|a?visitn?|event|(day|week|month|s?year)s?|age|period|session|occasion|exper"
_PROMPT = r"beep|prompt|signal|ping"
_FOCAL = r"treat(ment)?|trt[pa]?|arm|therapy|group|condition|intervention|exposure"
_BASELINE = r"base(line)?|basval|pre(test)?"
_BOOKKEEPING = r"obs|row|seq|[a-z]*fl|ady|reldays"
_OUTCOMES = (  # the surest first
    r"chg|change",
    r"aval",
    r"y|dv|outcome|response",
    r"score|rating|count",
    r"mood|affect|pa|na|happy|happiness|wellbeing|(life)?sat(isfaction)?|depress(ion|ed)?|cesd|bdi|hamd\w*|"
    r"phq|ghq|anxiety|pain|fatigue|l?n?wages?|lnw|earnings|math|reading|english|rt|reaction",
)
_FEWEST_GROUPS = 5
_MOST_LEVELS = 10  # of a predictor that is suggested
_MOST_MEASURES = 10  # among more, a name such as anxiety is as likely a predictor
_SHARE_OF_CLASHES = 0.01  # rows that may repeat a subject's time, so that a few slips do not hide the design


@dataclass(frozen=True)
class Guesses:
    outcome: str | None = None  # None where the names do not settle it
    candidates: tuple[str, ...] = ()  # for the outcome, the likeliest first
    subject: tuple[str, ...] = ()
    time: str | None = None  # numbers, dates, or the labels of visits
    clusters: tuple[str, ...] = ()
    predictors: tuple[str, ...] = ()  # the likeliest to be focal first
    baseline: str | None = None  # the outcome's
    stubs: tuple[str, ...] = ()  # for a table with a column for each occasion
    other_groups: tuple[str, ...] = ()  # further columns that may group the rows
    keep: str | None = None
    repeats: bool = False  # as in a diary with several prompts a day


def _hinted(pattern: str, names: Iterable[str]) -> list[str]:
    def words(name: str) -> list[str]:
        return re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)

    form = re.compile(f"({pattern})(id|no|nr|num)?", re.IGNORECASE)
    return [name for name in names if any(map(form.fullmatch, words(name)))]


def holds_dates(column: pd.Series) -> bool:
    first = column.dropna()[:20].astype("str")
    return not is_number(column) and bool(_hinted(_DATE, [str(column.name)]) or first.str.match(_DATES).all())


class _Table:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame, self.rows = frame, len(frame)
        self.distinct = {str(name): count for name, count in frame.nunique().items() if name and count > 1}
        self.numbers = [name for name in self.distinct if is_number(frame[name])]
        self.dates = [name for name in self.distinct if holds_dates(frame[name])]
        self.labels = [name for name in self.distinct if name not in (*self.numbers, *self.dates)]
        codes = [*self.labels, *(name for name in self.numbers if (frame[name].dropna() % 1 == 0).all())]
        self.recurring = [name for name in codes if self.distinct[name] < self.rows]
        # Row numbers, as R writes them, and the subjects of a wide file.
        unique = [name for name in codes if name not in self.recurring]
        self.unique = _hinted(_SUBJECT, unique) + [x for x in unique if frame[x].is_monotonic_increasing]

    def constant(self, name: str, *within: str) -> bool:
        return groups_of(self.frame, within).lie_within(groups_of(self.frame, [name]))

    def tells_rows_apart(self, *names: str) -> bool:
        groups = groups_of(self.frame, names)
        return groups.count >= (1 - _SHARE_OF_CLASHES) * groups.sizes.sum()


def _analysed(frame: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
    """Of a CDISC data set, the rows of one parameter that are flagged for analysis and follow the baseline."""
    conditions = {}
    for name in filter(frame.__contains__, ("PARAMCD", "FASFL", "ITTFL", "ANL01FL")):
        value = str(frame[name].iloc[0]) if name == "PARAMCD" else "Y"
        conditions[f"{quote(name)} == {Literal(value)}"] = frame[name].isin([value])
    if {"BASE", "AVISITN"} <= set(frame) and is_number(visit := frame["AVISITN"]):
        last = max([0, *visit[frame["ABLFL"].isin(["Y"])].mode()]) if "ABLFL" in frame else 0
        conditions[f"AVISITN > {last:g}"] = visit > last
    conditions = {text: rows for text, rows in conditions.items() if rows.any() and not rows.all()}
    if not conditions:
        return frame, None
    return frame[pd.concat(conditions, axis=1).all(axis=1)], " & ".join(conditions)


def _groupings(table: _Table) -> list[str]:
    """Columns that could name subjects or clusters, the likeliest subject first."""
    labels = [x for x in table.labels if x in table.recurring and table.distinct[x] >= _FEWEST_GROUPS]
    found = _hinted(f"{_SUBJECT}|{_CLUSTER}", table.recurring) or labels
    return sorted(found, key=lambda name: (bool(_hinted(_CLUSTER, [name])), -table.distinct[name]))


def _subject_and_time(table: _Table, groupings: list[str]) -> tuple[tuple[str, ...], str | None, bool]:
    """And whether a subject has several rows at one time."""
    times = [name for name in _hinted(_TIME, table.distinct) if name not in (*groupings, *table.dates)]
    times.sort(key=lambda name: (name != "AVISIT", name in table.labels, table.distinct[name]))
    # With no telling name to go by, a column of whole numbers may be the subjects' codes.
    candidates = groupings or [
        name for name in table.recurring if name in table.numbers and name not in times
    ]
    restarting = [(outer, groupings[0]) for outer in groupings[1:]]
    subjects = [*((name,) for name in candidates), *restarting]
    for subject, prompt in product(subjects, [(), *((name,) for name in _hinted(_PROMPT, table.distinct))]):
        for time in (*times, *table.dates):
            if not table.constant(time, *subject) and table.tells_rows_apart(*subject, time, *prompt):
                return subject, time, bool(prompt)
    return (), None, False


def _stubs(table: _Table) -> tuple[str, ...]:
    found = (re.fullmatch(r"(.*?[^\d._])[._]?\d+[a-z]*", name) for name in table.numbers)
    return tuple(stub for stub, count in Counter(x[1] for x in found if x).items() if count > 2)


def _outcome(measures: list[str]) -> tuple[str | None, tuple[str, ...]]:
    """The outcome if one measure stands out, and all of them."""
    tiers = [_hinted(pattern, measures) for pattern in _OUTCOMES]
    telling = tiers if len(measures) <= _MOST_MEASURES else tiers[:-1]
    likeliest = next(filter(None, telling), measures)
    ranked = tuple(dict.fromkeys([*(name for tier in tiers for name in tier), *measures]))
    return likeliest[0] if len(likeliest) == 1 else None, ranked


def guess_design(frame: pd.DataFrame) -> Guesses:
    frame, keep = _analysed(frame)
    table = _Table(frame)
    groupings = _groupings(table)
    subject, time, repeats = _subject_and_time(table, groupings)
    if stubs := _stubs(table) if table.unique and not time else ():
        subject = (table.unique[0],)
    # Whatever it is called, a column that gathers subjects into many groups is likely to be their cluster.
    many = [x for x in table.labels if _MOST_LEVELS < table.distinct[x] <= table.rows / 4 and x != time]
    groups = [
        name
        for name in dict.fromkeys([*_hinted(_CLUSTER, groupings), *groupings, *many])
        if name not in subject
    ]
    outer = [x for x in groups if table.distinct[x] >= _FEWEST_GROUPS and not _hinted(_FOCAL, [x])]
    clusters = tuple(name for name in outer if not subject or table.constant(name, *subject))[:1]
    taken = {*groupings, *table.dates, *table.unique, *subject, *clusters, time}
    taken |= {*_hinted(f"{_SUBJECT}|{_PROMPT}|{_BOOKKEEPING}", table.distinct)}
    if time and 2 * table.distinct[time] <= table.rows:  # other codings of the time
        taken |= {name for name in table.distinct if table.constant(name, time)}
    rest = [name for name in table.distinct if name not in taken]
    unit = subject or clusters
    varying = [name for name in rest if not (unit and table.constant(name, *unit))]
    measures = [name for name in varying if name in table.numbers or table.distinct[name] == 2]
    measures = [name for name in measures if not _hinted(f"{_TIME}|{_FOCAL}", [name])] or measures
    outcome, candidates = _outcome(list(stubs) or sorted(measures, key=lambda name: -table.distinct[name]))
    baselines = [name for name in _hinted(_BASELINE, table.numbers) if subject and name not in varying]
    predictors = [
        name
        for name in rest
        if name not in (outcome, *baselines[:1], *_hinted("aval|p?chg", rest))
        and not name.startswith(stubs)
        and (outcome or name not in candidates or _hinted(_FOCAL, [name]))
        and (name in table.numbers or table.distinct[name] <= _MOST_LEVELS)
    ]
    # With time the question is usually about subjects' traits; without, about what differs in a cluster.
    predictors.sort(
        key=lambda x: (not _hinted(_FOCAL, [x]), (x in varying) == bool(subject), table.distinct[x])
    )
    others = tuple(name for name in groups if name not in clusters)
    if not subject and clusters and not _hinted(_CLUSTER, clusters):
        subject, clusters = clusters, ()  # they may be people, and a report names clusters but not subjects
    baseline = next(iter(baselines), None)
    return Guesses(
        outcome,
        candidates,
        subject,
        time,
        clusters,
        tuple(predictors),
        baseline,
        stubs,
        others,
        keep,
        repeats,
    )
