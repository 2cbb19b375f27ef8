"""The `data.simulate` block. The terms of its model are checked in `simulation`, by drawing from it."""

from itertools import pairwise
from typing import Any

import msgspec

from mixladder.errors import listing
from mixladder.study.columns import Columns
from mixladder.study.document import Key, StudyError, blaming, expression_columns, spell
from mixladder.study.model_spec import check_spec, checked_family
from mixladder.study.spec import MOST_ROWS, ROW, Simulation
from mixladder.syntax.formula import parse_formula
from mixladder.syntax.tree import Call, Name

KEY = ("data", "simulate")
ORIGIN = "the simulation"
_KINDS = ("sd", "uniform", "levels", "values", "expression")


def _refuse(key: Key, complaint: str) -> StudyError:
    return StudyError((*KEY, *key), f"{spell((*KEY, *key))} {complaint}")


def _outcomes(formula: str) -> tuple[str, ...]:
    with blaming((*KEY, "formula")):
        response = parse_formula(formula).response
    match response:
        case Name(name):
            return (name,)
        case Call("cbind", (Name(successes), Name(failures))):
            return successes, failures
    raise _refuse(
        ("formula",), f"has {response} on its left, which must be a name or cbind(successes, failures)."
    )


def _check_predictor(name: str, stated: dict[str, Any], units: list[str]) -> None:
    key = ("predictors", name)
    if sum(kind in stated for kind in _KINDS) != 1:
        raise _refuse(key, f"needs exactly one of {listing(_KINDS)}.")
    if "mean" in stated and "sd" not in stated:
        raise _refuse(key, 'has a "mean", which goes only with "sd".')
    choices = stated.get("levels") or stated.get("values", ())
    if "shares" in stated and len(stated["shares"]) != len(choices):
        raise _refuse(key, 'needs one of its "shares" for each of its levels or values.')
    if "expression" in stated:
        if "per" in stated:
            raise _refuse(key, 'is worked out for each row, so it takes no "per".')
    # No default is safe: an arm that was drawn anew for each row would overstate the power.
    elif stated.get("per", None if units and len(choices) != 1 else ROW) not in (*units, ROW):
        raise _refuse(key, f'needs "per" to say what it is drawn for: {" or ".join([*units, ROW])}.')


def _check_needs(simulation: Simulation) -> None:
    """Each parameter is given when the model has it, and only then."""
    with blaming(KEY):
        check_spec(simulation.spec)
    family, counted = checked_family(simulation.spec), len(_outcomes(simulation.formula)) == 2
    kind, modelled = family.dispersion_name, simulation.dispersion is not None
    by_name = {"sigma": "the gaussian family", "size": "the negative_binomial family"}
    if modelled and (simulation.sigma or simulation.size):
        raise _refuse(("dispersion",), 'takes the place of "sigma" and "size". Keep one.')
    needs = {
        **{name: (kind == name and not modelled, owner) for name, owner in by_name.items()},
        "dispersion": (
            bool(kind) and (modelled or kind not in by_name),
            f"a family that has a {kind or 'spread'}",
        ),
        "thresholds": (family.ordered, "the ordinal family"),
        "trials": (counted, "an outcome written as cbind(successes, failures)"),
        "correlation": (simulation.residuals is not None, '"residuals"'),
    }
    for name, (needed, owner) in needs.items():
        if needed and not getattr(simulation, name):
            raise _refuse((), f'needs "{name}", which goes with {owner}.')
        if getattr(simulation, name) and not needed:
            raise _refuse((name,), f"goes only with {owner}.")
    if counted and not family.has_trials:
        raise _refuse(("family",), "must be binomial or beta_binomial for cbind(successes, failures).")
    if any(first >= second for first, second in pairwise(simulation.thresholds)):
        raise _refuse(("thresholds",), "must rise from each to the next.")
    if simulation.dropout and not (simulation.groups and simulation.waves):
        raise _refuse(("dropout",), 'needs "groups" and "waves".')
    if simulation.length == 1:
        raise _refuse((), 'needs "groups", or "rows" for a regression with none.')
    if simulation.length > MOST_ROWS:
        raise _refuse((), f"has {simulation.length:,} rows, and the limit is {MOST_ROWS:,}.")


def build(stated: dict[str, Any]) -> Simulation:
    for name, predictor in stated["predictors"].items():
        _check_predictor(name, predictor, [*stated["groups"], *stated["crossed"], *stated["waves"]])
    family = "binomial" if len(_outcomes(stated["formula"])) == 2 else "gaussian"
    waves = {name: sorted(times) for name, times in stated["waves"].items()}
    simulation = msgspec.convert({"family": family} | stated | {"waves": waves}, Simulation)
    _check_needs(simulation)
    return simulation


def check(simulation: Simulation, columns: Columns) -> None:
    """Tell `columns` of each column as it is made, and hold each part to those made before it."""

    def add(key: Key, name: str) -> None:
        if name in columns.names:
            raise _refuse(key, f'makes a second column called "{name}". Rename one.')
        columns.add([name])

    columns.file = ORIGIN
    for part in ("groups", "waves", "crossed"):
        for name in getattr(simulation, part):
            add((part,), name)
    for name, predictor in simulation.predictors.items():
        key = (*KEY, "predictors", name)
        columns.require(key, expression_columns(key, predictor.expression))
        add(("predictors", name), name)
    formula = parse_formula(simulation.formula)
    columns.require((*KEY, "formula"), formula.predictors + formula.groups)
    columns.require((*KEY, "trials"), expression_columns((*KEY, "trials"), simulation.trials))
    for part, own in simulation.spec.parts.items():
        columns.require((*KEY, part), own.predictors + own.groups)
    columns.require((*KEY, "censored"), simulation.censored.columns if simulation.censored else ())
    for part in ("time", "variance_by"):
        columns.require((*KEY, part), [getattr(simulation, part)])
    for name in _outcomes(simulation.formula):
        add(("formula",), name)
