"""`mixladder.simulate` and `mixladder.power`, which take the keys of the study file."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

import msgspec
import numpy as np
import pandas as pd

from mixladder.errors import MixladderError
from mixladder.fitting.fit import Fit
from mixladder.simulation.parameters import spelt_as
from mixladder.simulation.populations import Fitted, Population, Stated
from mixladder.simulation.power import replicate_keys, run_replicates, summarise
from mixladder.simulation.stated import draw_study
from mixladder.study.blocks import simulate as simulate_block
from mixladder.study.blocks.analyses import power_of
from mixladder.study.columns import Columns, Files
from mixladder.study.document import blaming
from mixladder.study.schema import conform
from mixladder.study.spec import Simulation


def _plain(value: Any) -> Any:
    """An array, a range or one of NumPy's numbers, as a study file would hold it."""
    return value.to_dict() if isinstance(value, pd.Series) else np.asarray(value).tolist()


def _conformed(**study: object) -> dict[str, Any]:
    return conform(msgspec.to_builtins({"data": {}} | study, enc_hook=_plain))


def _simulation(keys: Mapping[str, Any]) -> Simulation:
    simulation = simulate_block.build(_conformed(data={"simulate": dict(keys)})["data"]["simulate"])
    simulate_block.check(simulation, Columns(cast(Files, None)))  # It reads no file.
    return simulation


def simulate(formula: str, *, seed: int = 1, **keys: Any) -> pd.DataFrame:
    """The data that `data.simulate` gives with these keys and this seed.

    For example: simulate("y ~ x", rows=50, predictors={"x": {"sd": 1}}, fixed={"(Intercept)": 0, "x": 1}, sigma=2)
    """
    return draw_study(_simulation({"formula": formula} | keys), _conformed(seed=seed)["seed"]).table


def power(
    truth: Fit | Mapping[str, Any],
    sizes: Iterable[int] | int,
    *,
    seed: int = 1,
    method: str | None = None,
    **keys: Any,
) -> pd.DataFrame:
    """Power and parameter recovery at each size, with the columns of power.csv.

    truth: a fit, or the keys of `data.simulate`.
    method: "reml" or "ml". By default the fit's own, or else "reml".
    keys: those of `power` in a study file: of, fixed, formula, terms, replicates, alpha.
    """
    if not isinstance(truth, Fit | Mapping):
        raise MixladderError(
            "power takes a fit, or a dictionary of the keys of simulate, and then the sizes."
        )
    if unused := [key for key in ("model", "jobs", "target") if key in keys]:
        raise MixladderError(f"{unused[0]} is for study files only. Leave it out.")
    method = method or (truth.method if isinstance(truth, Fit) else None)
    study = _conformed(power={"sizes": sizes} | keys, seed=seed, method=method)
    plan = power_of(study["power"])
    source = truth if isinstance(truth, Fit) else _simulation(truth)
    with blaming(("power",)):
        population: Population = (
            Fitted(source, plan)
            if isinstance(source, Fit)
            else Stated(source, plan, study["degrees_of_freedom"])
        )
        replicates = run_replicates(
            population, plan, study.get("method", "reml"), study["seed"], ("", ""), replicate_keys(plan)
        )
    table = summarise(replicates, plan.alpha)
    if plan.terms:
        table = table[table["term"].isin(spelt_as("terms", plan.terms, [*table["term"].unique()]))]
    return table.reset_index(drop=True)
