"""A posterior as ArviZ's DataTree, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from mixladder.bayes.parameters import BayesianModel
from mixladder.bayes.posterior import MOST_STORED_LEVELS, Posterior

DRAWS = ("chain", "draw")


def variable_name(name: str) -> str:
    """A slash would start a new group, so it becomes the division slash that looks like it."""
    return name.replace("/", "∕")


def effects_name(grouping: str) -> str:
    return variable_name(f"effects({grouping})")


def level_dimensions(grouping: str) -> tuple[str, str]:
    return variable_name(f"level({grouping})"), variable_name(f"term({grouping})")


def to_tree(
    posterior: Posterior, statistics: Mapping[str, np.ndarray], attributes: Mapping[str, Any]
) -> xr.DataTree:
    """A grouping with too many levels has only a mean and a standard deviation, under `effects_summary`.

    That is for Gaussian models, whose effects can be drawn again. Other families have a limit on their number.
    """
    model, shape = posterior.model, (posterior.chains, len(posterior) // posterior.chains)
    places = {name: np.arange(size) for name, size in zip(DRAWS, shape, strict=True)}
    drawn, summarised = xr.Dataset(coords=places, attrs=dict(attributes)), xr.Dataset()
    drawn.update(
        {
            variable_name(parameter.name): (DRAWS, draws.reshape(shape), {"prior": str(parameter.prior)})
            for parameter, draws in zip(model.parameters, posterior.values.T, strict=True)
        }
    )
    for grouping, effects in zip(model.groupings, posterior.effects, strict=True):
        dimensions, name = level_dimensions(grouping.name), effects_name(grouping.name)
        labels = dict(zip(dimensions, (grouping.levels.to_numpy(object), list(grouping.terms)), strict=True))
        if grouping.count <= MOST_STORED_LEVELS or not model.design.family.exact:
            draws = effects.reshape(*shape, *effects.shape[1:])
            drawn[name] = xr.DataArray(draws, labels, (*DRAWS, *dimensions))
        else:
            moments = [effects.mean(axis=0, dtype=float), effects.std(axis=0, ddof=1)]
            summarised[name] = xr.DataArray(
                moments, labels | {"summary": ["mean", "sd"]}, ("summary", *dimensions)
            )
    groups = {
        "posterior": drawn,
        "sample_stats": xr.Dataset({name: (DRAWS, each) for name, each in statistics.items()}, places),
        "observed_data": xr.Dataset({"y": ("row", model.design.y)}),
        "effects_summary": summarised,
    }
    return xr.DataTree.from_dict({name: group for name, group in groups.items() if group.data_vars})


def from_tree(model: BayesianModel, tree: xr.DataTree) -> Posterior:
    """It has no effects if any were only summarised."""
    draws, names = tree["posterior"], [effects_name(grouping.name) for grouping in model.groupings]
    values = np.column_stack(
        [draws[variable_name(each.name)].to_numpy().ravel() for each in model.parameters]
    )
    stored = [draws[name].to_numpy() for name in names] if all(name in draws for name in names) else []
    effects = tuple(each.reshape(len(values), *each.shape[2:]) for each in stored)
    return Posterior(model, values, effects, (1,) * len(effects), draws.sizes["chain"])
