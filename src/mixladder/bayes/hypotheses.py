"""The posterior probability of a comparison between parameters."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from mixladder.bayes.parameters import spelling
from mixladder.bayes.posterior import MOST_STORED_LEVELS
from mixladder.bayes.tree import effects_name, level_dimensions, variable_name
from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.syntax.evaluate import evaluate
from mixladder.syntax.hypotheses import EFFECT, parse_hypothesis
from mixladder.syntax.tree import columns_of

COLUMNS = ("model", "hypothesis", "estimate", "lower", "upper", "probability", "evidence_ratio", "draws")


def split_effect(inside: str, terms: Sequence[str]) -> tuple[str, str]:
    """The level and the term in an effect's square brackets. Without a term it is the grouping's first."""
    level, _, last = inside.rpartition(",")
    term = next((term for term in terms if level and spelling(term) == spelling(last)), None)
    return (level if term else inside).strip().strip("'\""), term or terms[0]


def _effect(draws: xr.Dataset, group: str, inside: str) -> xr.DataArray:
    if effects_name(group) not in draws:
        raise MixladderError(f'"{group}" is not a grouping of up to {MOST_STORED_LEVELS:,} levels.')
    levels, terms = (draws.indexes[name] for name in level_dimensions(group))
    level, term = split_effect(inside, list(terms))
    if level not in levels:
        raise MixladderError(f'"{level}" is not a level of {group}.')
    return draws[effects_name(group)][:, :, levels.get_loc(level), terms.get_loc(term)]


def _parameters(draws: xr.Dataset) -> dict[str, xr.DataArray]:
    """By each way that a hypothesis may spell them."""
    found = {}
    for name, variable in draws.data_vars.items():
        if variable.ndim == 2:
            written = str(name).replace(variable_name("/"), "/")
            for each in (written, written.replace("(Intercept)", "Intercept")):
                found[each] = found[":".join(each.split(":")[::-1])] = variable
    return found


def _draws_of(name: str, draws: xr.Dataset, parameters: Mapping[str, xr.DataArray]) -> np.ndarray:
    if name in parameters:
        return parameters[name].to_numpy().ravel()
    if effect := EFFECT.fullmatch(name):
        return _effect(draws, effect[1].strip("`"), effect[2]).to_numpy().ravel()
    names = [str(each) for each, variable in draws.data_vars.items() if variable.ndim == 2]
    advice = did_you_mean(name, names) or f" The parameters are {listing(names, most=12)}."
    raise MixladderError(f'"{name}" is not a parameter.{advice}')


def hypothesis(posterior: xr.DataTree | xr.Dataset, text: str) -> pd.Series:
    """The posterior of the left side less the right, as in "coa > 0" or "school[6] > school[29]".

    It gives the estimate, its 95% interval, the probability of the comparison, and the odds of it (evidence_ratio).
    """
    draws = posterior["posterior"].to_dataset() if isinstance(posterior, xr.DataTree) else posterior
    parameters = _parameters(draws)
    parsed = parse_hypothesis(text, parameters)
    table = pd.DataFrame({name: _draws_of(name, draws, parameters) for name in columns_of(parsed.difference)})
    if table.empty:
        raise MixladderError(f'"{text}" names no parameter.')
    difference = evaluate(parsed.difference, table).to_numpy(float)
    chance = float(np.mean(difference > 0 if parsed.above else difference < 0))
    odds = chance / (1 - chance) if chance < 1 else np.inf
    values = [difference.mean(), *np.quantile(difference, [0.025, 0.975]), chance, odds, len(difference)]
    return pd.Series(values, COLUMNS[2:], name=text)


def answer_all(text: str, posteriors: Mapping[str, xr.DataTree]) -> tuple[list[dict[str, object]], str]:
    """A row for each model that has the hypothesis's parameters, and what the last one that has not lacks."""
    rows, complaint = [], "No model was sampled."
    for model, draws in posteriors.items():
        try:
            rows.append({"model": model, "hypothesis": text, **hypothesis(draws, text)})
        except MixladderError as error:
            complaint = f"In model {model}: {error}"
    return rows, complaint
