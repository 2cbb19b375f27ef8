"""A posterior as ArviZ's DataTree, and as the NetCDF file of one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from mixladder.bayes.posterior import MOST_STORED_LEVELS, Posterior
from mixladder.files import writing

_DRAWS = ("chain", "draw")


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
    shape = next(iter(statistics.values())).shape
    places = {name: np.arange(size) for name, size in zip(_DRAWS, shape, strict=True)}
    drawn, summarised = xr.Dataset(coords=places, attrs=dict(attributes)), xr.Dataset()
    drawn.update(
        {
            variable_name(parameter.name): (_DRAWS, draws.reshape(shape), {"prior": str(parameter.prior)})
            for parameter, draws in zip(posterior.parameters, posterior.values.T, strict=True)
        }
    )
    for grouping, effects in zip(posterior.design.groupings, posterior.effects, strict=True):
        dimensions, name = level_dimensions(grouping.name), effects_name(grouping.name)
        labels = dict(zip(dimensions, (grouping.levels.to_numpy(object), list(grouping.terms)), strict=True))
        if grouping.count <= MOST_STORED_LEVELS or posterior.design.family.name != "gaussian":
            draws = effects.reshape(*shape, *effects.shape[1:])
            drawn[name] = xr.DataArray(draws, labels, (*_DRAWS, *dimensions))
        else:
            moments = [effects.mean(axis=0, dtype=float), effects.std(axis=0, ddof=1)]
            summarised[name] = xr.DataArray(
                moments, labels | {"summary": ["mean", "sd"]}, ("summary", *dimensions)
            )
    groups = {
        "posterior": drawn,
        "sample_stats": xr.Dataset({name: (_DRAWS, each) for name, each in statistics.items()}, places),
        "observed_data": xr.Dataset({"y": ("row", posterior.design.y)}),
        "effects_summary": summarised,
    }
    return xr.DataTree.from_dict({name: group for name, group in groups.items() if group.data_vars})


def write_tree(path: Path, tree: xr.DataTree) -> None:
    with writing(path) as partial:
        tree.to_netcdf(partial, engine="h5netcdf")


def open_draws(path: Path) -> xr.Dataset:
    return xr.open_dataset(path, group="posterior", engine="h5netcdf")
