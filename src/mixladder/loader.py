"""From a study file to a checked `Study`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mixladder.data.formats.readers import open_file
from mixladder.data.formats.stubs import wide_columns
from mixladder.errors import MixladderError
from mixladder.study.blocks import analyses, bayes, data, design, models, variables
from mixladder.study.columns import Columns, Files, Header
from mixladder.study.document import Document, Key, StudyError, spell
from mixladder.study.plan import lagged, outcomes_of, primary_model
from mixladder.study.schema import conform
from mixladder.study.spec import Reading, Study, Variation
from mixladder.study.spelling import unify
from mixladder.study.variations import (
    Typed,
    outcome_patches,
    outcome_studies,
    sensitivity_studies,
    with_outcome,
)
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.tree import columns_of

# By field of Study, in the order of checking: a block may name the columns that earlier ones make.
BLOCKS = {"data": data, "variables": variables, "design": design, "models": models, "bayes": bayes}
_MOST_VALUES_OF_A_RATING = 8  # four, and some ways to spell a gap


def _header(path: str, reading: Reading) -> Header:
    opened = open_file(Path(path), reading)
    hints = [note.text for note in opened.notes]
    if opened.separator and sum(map(bool, opened.header)) == 1:
        hints.append("If it has more columns than that, state its separator or its header_row.")
    firsts = zip(opened.header, zip(*opened.first_rows, strict=False), strict=False)
    varied = [name for name, cells in firsts if len(set(cells)) > _MOST_VALUES_OF_A_RATING]
    return Header(Path(path).name, opened.header, hints, varied)


def _may_have_rating(study: Study, columns: Columns) -> bool:
    """Where no outcome can be one, asking for a Gaussian model's extras need not prepare the sample again."""
    kinds = {variable.name: variable.kind for variable in study.variables}
    varied = {use.name for use in columns.uses if use.column in columns.varied and not study.data.keep}
    return not all(
        kinds[name] in ("normalise", "standardise") if name in kinds else name in varied
        for name in outcomes_of(study)
    )


def _is_gaussian_only(study: Study, stated: Typed) -> bool:
    """Whether it asks for something that a rating would lose if it were taken for ordinal."""
    specs, entries = (study.design, *study.models), (stated, *stated["models"].values())
    return (
        any(spec.residuals or spec.variance_by or spec.dispersion or spec.censored for spec in specs)
        or any(entry.get("method") == "reml" or "sigma" in entry.get("priors", ()) for entry in entries)
        or study.degrees_of_freedom == "kenward_roger"
        or study.inference.robust
        or study.dropout is not None
        or study.classes is not None
    )


def _checked(
    stated: Typed, folder: Path | str, frame: Header | None, name: str, respelt: bool = False
) -> Study:
    name = stated.get("name", name)
    study = Study(
        name=name,
        title=stated.get("title") or name,
        output=stated.get("output", f"results/{name}"),
        primary=stated.get("primary"),
        method=stated.get("method", "reml"),
        degrees_of_freedom=stated["degrees_of_freedom"],
        level=stated["level"],
        seed=stated["seed"],
        **{field: block.build(stated, Path(folder)) for field, block in BLOCKS.items()},
        **analyses.build(stated),
    )
    columns = Columns(Files(_header, wide_columns, frame))
    for block in *BLOCKS.values(), analyses:
        block.check(study, columns)
    if not respelt and unify(stated, columns.uses):
        return _checked(stated, folder, frame, name, respelt=True)
    # REML takes the predictors to hold no outcome, and with its lag among them understates the carry-over.
    has_own_lag = study.design.outcome in lagged(study.variables, study.design).values()
    if has_own_lag and "method" not in stated and study.degrees_of_freedom != "kenward_roger":
        return _checked(stated | {"method": "ml"}, folder, frame, name, respelt=True)
    is_gaussian_only = _is_gaussian_only(study, stated) and _may_have_rating(study, columns)
    return replace(study, gaussian_only=is_gaussian_only)


def _require_own_outcome(study: Study) -> None:
    """Otherwise the overview would show another column's estimates under this outcome's name."""
    for model in study.models:
        response = parse_formula(model.formula).response
        if model.name == primary_model(study) and study.design.outcome not in columns_of(response):
            raise StudyError(
                ("models", model.name),
                f"the primary model, {model.name}, is of {response}. Write it for the first outcome.",
            )


def _variations(
    entries: Iterable[tuple[Key, str, Typed]], folder: Path | str, frame: Header | None, whole: Study
) -> tuple[Variation, ...]:
    found: dict[str, Variation] = {}
    for key, name, typed in entries:
        if other := found.get(name.casefold()):
            raise StudyError(
                key, f'{spell(key)} would share the folder "{other.name}". Rename one of the two.'
            )
        try:
            study = _checked(conform(typed), folder, frame, whole.name)
            if key[0] == "outcomes":
                _require_own_outcome(study)
        except StudyError as error:
            raise StudyError((*key, *error.key), f"with {spell(key)}, {error}") from None
        found[name.casefold()] = Variation(name, replace(study, output=f"{whole.output}/{key[0]}/{name}"))
    return tuple(found.values())


def study_from(
    mapping: Mapping[str, Any], folder: Path | str, name: str = "study", frame: Header | None = None
) -> Study:
    """The study in a mapping whose paths start from `folder`, called `name` unless it names itself."""
    typed = dict(mapping)
    stated = conform(typed)
    if first := next(iter(outcome_patches(stated)), None):
        typed = with_outcome(typed, first)
    study = _checked(conform(typed) if first else stated, folder, frame, name)
    outcomes = list(outcome_studies(typed, stated, study.title))
    varied = sensitivity_studies(outcomes[0][2] if outcomes else typed, stated, study.title)
    return replace(
        study,
        outcomes=_variations(outcomes, folder, frame, study),
        sensitivity=_variations(varied, folder, frame, study),
    )


def study_of_frame(columns: Iterable[str], keys: Mapping[str, Any]) -> Study:
    """The study of a table with these columns, which takes the place of any file that `keys` names."""
    return study_from({"data": {}} | dict(keys), ".", frame=Header("the data", list(columns)))


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise StudyError((), "the study file is not UTF-8 text. Save it as UTF-8.") from None


def _line_of(key: Key, lines: dict[Key, int]) -> int | None:
    """The line of the key or, where that was left out, of the nearest block round it."""
    return next((lines[key[:end]] for end in range(len(key), 0, -1) if key[:end] in lines), None)


def load_study(path: Path | str, overrides: Mapping[str, Any] | None = None) -> Study:
    """The study in a file, with any top-level keys replaced by `overrides`."""
    path, overrides = Path(path), overrides or {}
    lines: dict[Key, int] = {}
    try:
        document = Document(_text(path))
        lines = document.lines
        if not isinstance(document.content, dict):
            raise StudyError((), 'a study file holds "key: value" entries, such as "data:" and "design:".')
        name = re.sub(r"[^\w-]+", "_", path.stem)
        return study_from(document.content | dict(overrides), path.parent, name)
    except StudyError as error:
        line = error.line or _line_of(error.key, lines)
        place = f"{path.name}, line {line}" if line else path.name
        overridden = error.key and error.key[0] in overrides and not error.line
        raise MixladderError(f"{'--config' if overridden else place}: {error}") from None
    except OSError as error:
        raise MixladderError(f'Cannot open "{error.filename}": {error.strerror}.') from None


def read_overrides(entries: Iterable[str]) -> dict[str, Any]:
    """Entries such as "seed=2". A value in brackets or quotes is YAML, and any other stays as typed."""
    overrides: dict[str, Any] = {}
    for key, _, text in (entry.partition("=") for entry in entries):
        try:
            is_yaml = key != "study" and text.startswith(tuple("{['"))  # a path may start with anything
            overrides[key] = Document(text).content if is_yaml else text
        except StudyError as error:
            raise MixladderError(f"--config {key}: {error}") from None
    return overrides
