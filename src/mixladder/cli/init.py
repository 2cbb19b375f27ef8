"""`mixladder init`: a commented study file from a data file's own columns."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from mixladder.cli.guesses import Guesses, guess_design, holds_dates
from mixladder.cli.study_files import create, next_steps, schema_line
from mixladder.data.ingest.survey import survey
from mixladder.data.wording import counted
from mixladder.errors import listing
from mixladder.families import family_names
from mixladder.syntax.labels import is_number
from mixladder.syntax.tree import quote

_MOST_COLUMNS = 200  # listed in the file
_MOST_CONTROLS, _MOST_CANDIDATES = 8, 20
_USUAL_CODES = (-9999, -999, -99, 999, 9999)


def _value(text: str) -> str:
    """The text as YAML, which JSON's strings are."""
    plain = re.fullmatch(r"[\w./][\w./-]*", text) and text != "null"
    return text if plain else json.dumps(text, ensure_ascii=not text.isprintable())


def _values(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_value, texts))}]"


def _comment(text: str) -> str:
    """A line break in a file's own names or labels would end the comment."""
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text).rstrip()


def _contents(column: pd.Series) -> str:
    seen, gaps = column.dropna(), int(column.isna().sum())
    if seen.empty:
        return "empty"
    if is_number(column):
        kind = f"numbers from {seen.min():g} to {seen.max():g}"
    elif column.dtype.kind == "M":
        kind = "dates"
    else:
        # Many labels are likely to be identifiers or free text, which do not belong in a file that is shared.
        levels = seen.unique()
        kind = f"labels: {listing(levels)}" if len(levels) <= 5 else counted(len(levels), "label")
    return kind + f"; {gaps:,} missing" * bool(gaps)


def _column_lines(table: pd.DataFrame, labels: Mapping[str, str]) -> Iterator[str]:
    yield f"# The data have {counted(len(table), 'row')}, and these columns:"
    for name in table.columns[:_MOST_COLUMNS]:
        label = f" ({labels[name]})" if labels.get(name) else ""
        yield _comment(f"  {name}{label}: {_contents(table[name])}")
    if len(table.columns) > _MOST_COLUMNS:
        yield f"#   and {len(table.columns) - _MOST_COLUMNS:,} more"


def _data_lines(path: str, table: pd.DataFrame, guesses: Guesses) -> Iterator[str]:
    yield "data:"
    yield f"  path: {_value(path)} # relative to this file"
    numbers = table.select_dtypes("number")
    ends = {*numbers.min().dropna(), *numbers.max().dropna()}
    if codes := [str(code) for code in _USUAL_CODES if code in ends]:
        yield f'  # missing: {_values(codes)} # GUESS: take the first # away if these mean "not observed"'
    else:
        yield '  # missing: [-99] # codes that mean "not observed"'
    if guesses.stubs:
        wide = f"{{stubs: {_values(guesses.stubs)}, time: {_unused('time', table)}}}"
        yield _entry("wide", wide, "there is a column for each occasion")
    if guesses.keep:
        yield _entry("keep", _value(guesses.keep), "the rows to analyse")
    else:
        yield '  # keep: "age < 18" # a condition that rows must meet'


def _unused(name: str, table: pd.DataFrame) -> str:
    while name in map(str.casefold, table.columns):
        name += "_"
    return name


def _entry(key: str, value: str | None, meaning: str) -> str:
    return f"  {key}: {value} # GUESS: {meaning}" if value else f"  # {key}: # {meaning}"


def _design_lines(guesses: Guesses, time: str | None, clock: str) -> Iterator[str]:
    """`clock` is the key for `time`."""
    subject, focal = guesses.subject, guesses.predictors[:1]
    controls = guesses.predictors[1:][:_MOST_CONTROLS]
    yield "design:"
    if guesses.outcome:
        yield _entry("outcome", _value(guesses.outcome), "what is to be explained")
    else:
        yield "  # outcome: # CHOOSE what is to be explained, and take the first # away"
    if others := [name for name in guesses.candidates if name != guesses.outcome]:
        yield "  " + _comment(
            f"the {'other ' * bool(guesses.outcome)}candidates: {listing(others, _MOST_CANDIDATES)}"
        )
    who = _value(subject[0]) if len(subject) == 1 else _values(subject) if subject else None
    yield _entry("subject", who, "who or what was measured repeatedly")
    yield _entry(clock, time and _value(time), "when each row was measured")
    if guesses.repeats:
        yield _entry("repeats", "true", "a subject has several rows at one time")
    clusters = _values(guesses.clusters) if guesses.clusters else None
    yield _entry("clusters", clusters, "the groups that subjects or rows belong to, such as schools")
    if groups := listing(guesses.other_groups):
        yield "  " + _comment(f"GUESS: the rows may also be grouped by {groups}. If so, add to the clusters;")
        yield "  # groups that are numbered afresh within others are written as school/class"
    yield _entry("focal", _values(focal) if focal else None, "the predictors that the study is about")
    if guesses.baseline:
        yield _entry("controls", _values([guesses.baseline]), "the outcome at baseline")
        yield "  " + _comment(
            f"other predictors to adjust for: {listing(controls, _MOST_CONTROLS) or 'none'}"
        )
    else:
        yield f"  # controls: {_values(controls)} # predictors to adjust for: keep those that you mean"
    yield f"  # family: # {', '.join(family_names())}"


def _model_lines(guesses: Guesses, time: str | None) -> Iterator[str]:
    grouping = ":".join(map(quote, guesses.subject or guesses.clusters))
    predictor = time or next(iter(guesses.predictors), None)
    formula = f"{quote(guesses.outcome or 'OUTCOME')} ~ {quote(predictor) if predictor else 1}"
    formula += f" + (1 | {grouping})" * bool(grouping)
    if guesses.outcome and not (grouping and predictor):
        yield "models: # GUESS: the ladder needs subjects or clusters, and time or a focal predictor"
        yield f"  first: {_value(formula)}"
    else:
        yield "# models: # your own, written as for lme4, after the ladder's A to G"
        yield f"#   mine: {_value(formula)}"


def draft(path: str, table: pd.DataFrame, labels: Mapping[str, str], guesses: Guesses) -> str:
    """The text of a study file for the data at `path`."""
    time, clock, variables = _unused("time", table) if guesses.stubs else guesses.time, "time", []
    if guesses.time and holds_dates(table[guesses.time]):
        time, elapsed = _unused("days", table), f"{{elapsed: {_value(guesses.time)}}}"
        variables = ["variables:", _entry(time, elapsed, "the days since each subject's first date")]
    elif guesses.time and not is_number(table[guesses.time]):
        clock = "visit"
    has_ladder = (guesses.subject or guesses.clusters) and (time or guesses.predictors or not guesses.outcome)
    design = _design_lines(
        guesses if has_ladder else Guesses(guesses.outcome, guesses.candidates), time, clock
    )
    lines = [
        "# Each line marked GUESS was chosen from the columns' names and values. Check it before you run.",
        "#",
        *_column_lines(table, labels),
        f"title: {_value(Path(path).stem.replace('_', ' '))}",
        *_data_lines(path, table, guesses),
        *variables,
        *design,
        *_model_lines(guesses, time),
        "# method: reml # or ml. Models are always compared by their ML fits",
        "# bayes: {} # sample the models too",
    ]
    return schema_line() + "\n".join(lines) + "\n"


def init(data: Path, output: Path | None) -> None:
    study = output or Path(f"{data.stem}.yaml")
    table, labels = survey(data)
    path = str(data.parent.resolve() / data.name)
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        path = os.path.relpath(path, study.parent.resolve())
    guesses = guess_design(table)
    create({study: draft(Path(path).as_posix(), table, labels, guesses).encode()})
    if not guesses.outcome:
        print(
            f"Choose the outcome, at the line marked CHOOSE. Candidates: {listing(guesses.candidates) or 'none'}."
        )
    print(f"Wrote {study}. Check its lines marked GUESS, and then:\n{next_steps(study)}")
