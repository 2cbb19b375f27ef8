"""The steps that draw the imputed data sets, fit a model to each, and write them out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from msgspec import Struct

from mixladder.data.prepare.supplied import ROW
from mixladder.errors import MixladderError
from mixladder.fitting.estimates import Estimates
from mixladder.fitting.fit import Fit
from mixladder.fitting.pooling import pool
from mixladder.fitting.solving import fit_design
from mixladder.fitting.storage import model_record
from mixladder.missing.imputation.chain import Chain, design_like
from mixladder.missing.imputation.gaps import Gaps
from mixladder.missing.imputation.steps import ChainSettings, ImputeSettings, PoolSettings
from mixladder.model.design import Design
from mixladder.results import Results
from mixladder.seeds import generator
from mixladder.steps import Outputs

NUMBER = ".imp"
FEWEST_DATASETS = 20
ERROR_SHARE = 0.1  # the Monte Carlo error that an estimate may have, beside its standard error
MOST_CELLS = 200_000_000  # of the file of imputed data
_SETTLING, _TRIAL = 5, 30  # the pilot's rounds
_LEFT_CORRELATED, _MOST_BETWEEN = 0.1, 12


class Plan(Struct, frozen=True):
    datasets: int
    between: int  # the rounds from one data set to the next

    @property
    def settling(self) -> int:
        return max(_SETTLING, 3 * self.between)


def primary_design(settings: ImputeSettings, results: Results) -> Design:
    return results.fitted(settings.primary).fit(data=results.data).design


def find_gaps(settings: ImputeSettings, results: Results, design: Design | None = None) -> Gaps:
    if not settings.same_rows:
        raise MixladderError(
            f"impute fills the rows of the primary model, {settings.primary}, whose own `keep` leaves out rows that "
            "other models use. Move the condition to data.keep."
        )
    gaps = Gaps(settings, results, design or primary_design(settings, results))
    if not any(each.role != "auxiliary" or each.name in settings.others for each in gaps.imputed):
        raise MixladderError(
            "impute has nothing to impute: no predictor has a gap, and the model itself allows for any missing "
            "outcomes. Take it out of the study."
        )
    return gaps


def check(settings: ImputeSettings, results: Results) -> None:
    if not settings.asked.column and (design := results.design(settings.primary)):
        find_gaps(settings, results, design)


def plan(settings: ImputeSettings, results: Results) -> Outputs:
    """A trial chain shows how much information is missing, and how soon the chain forgets."""
    gaps = find_gaps(settings, results)
    chain = Chain(gaps, generator(settings.seed, results.key, "impute", "trial"))
    kept = [each for each in islice(chain.rounds(), _SETTLING, _SETTLING + _TRIAL) if each[1].usable]
    if len(kept) < _TRIAL / 2:
        raise MixladderError("The primary model has no usable fit to most imputed data sets. Simplify it.")
    filled = [each.name for each in gaps.imputed if len(each.gaps)]
    traces = np.array([[*fit.coefficients, *(cells[name].mean() for name in filled)] for cells, fit in kept])
    traces -= traces.mean(axis=0)
    spreads, within = (
        traces.var(axis=0, ddof=1) + 1e-300,
        np.mean([fit.covariance.diagonal() for _, fit in kept], 0),
    )
    shares = spreads[: len(within)] / (spreads[: len(within)] + within)
    memory = np.quantile((traces[1:] * traces[:-1]).mean(axis=0) / spreads, 0.75)
    memory += (1 + 3 * memory) / len(kept)  # by which a short run understates a correlation
    # No chain forgets faster than by the share of missing information, and the predictors' models lack more.
    memory = np.clip(max(memory, np.sqrt(shares.max())), 0.01, 0.99)
    rounds = min(int(np.ceil(np.log(_LEFT_CORRELATED) / np.log(memory))), _MOST_BETWEEN)
    needed = settings.chains * int(
        np.ceil(max(FEWEST_DATASETS, shares.max() / ERROR_SHARE**2) / settings.chains)
    )
    return {"imputation_plan": Plan(settings.asked.datasets or needed, rounds)}


def impute(settings: ChainSettings, results: Results) -> Outputs:
    shared, planned = settings.shared, results.record("imputation_plan", Plan)
    gaps = find_gaps(shared, results)
    chain = Chain(gaps, generator(shared.seed, results.key, "impute", settings.number))
    numbers = range(settings.number, planned.datasets + 1, shared.chains)
    kept = islice(chain.rounds(), planned.settling, None, planned.between)
    values, estimates = [], []
    for _, (cells, fit) in zip(numbers, kept, strict=False):
        values.append(np.concatenate([cells[each.name] for each in gaps.imputed]))
        estimates.append(fit.coefficients)
    names = list(map(str, numbers))
    return {
        "imputed_cells": pd.DataFrame(np.transpose(values), columns=names),
        "imputed_estimates": pd.DataFrame(np.transpose(estimates), columns=names),
    }


def datasets(settings: ImputeSettings, results: Results) -> Iterator[pd.DataFrame]:
    """Each completed analysis table, in order."""
    if column := settings.asked.column:
        design = primary_design(settings, results)
        for _, rows in results.output("supplied").groupby(column, observed=True):
            yield Gaps(settings, results, design, rows.set_index(ROW).rename_axis(None)).dataset()
        return
    gaps = find_gaps(settings, results)
    names, edges = [each.name for each in gaps.imputed], np.cumsum([len(each.gaps) for each in gaps.imputed])
    drawn = pd.concat(
        [results.output("imputed_cells", part) for part in results.parts("imputed_cells")], axis=1
    )
    for number in sorted(drawn.columns, key=int):
        yield gaps.dataset(dict(zip(names, np.split(drawn[number].to_numpy(), edges[:-1]), strict=True)))


def pooled_fits(complete: Design, tables: Iterable[pd.DataFrame], methods: tuple[str, ...]) -> list[Fit]:
    each: list[list[Estimates]] = []
    fits: list[Fit] = []
    for table in tables:
        design = design_like(complete, table)
        fits = fit_design(design.centred, methods, near=fits[0] if fits else None)
        each.append([Estimates(**fit.stored) for fit in fits])
    return [pool(own, design) for own in zip(*each, strict=True)]


def pool_model(settings: PoolSettings, results: Results) -> Outputs:
    model = results.model(settings.model)
    if model.fitted:
        try:
            complete = model.fit(data=results.data).design
            ml, reml = pooled_fits(complete, datasets(settings.shared, results), ("ml", "reml"))
        except MixladderError as error:
            raise MixladderError(f"Model {model.name}, on the imputed data: {error}") from None
        model = replace(model, ml=ml, reml=reml, intervals=None)
    return {"pooled": model_record(model)}


def export(settings: ImputeSettings, results: Results) -> Outputs:
    """In mice's long form, with the data as they were for number 0."""
    tables: list[pd.DataFrame] = []
    for table in datasets(settings, results):
        tables += [table] if tables else [results.enrolled.reindex(table.index, columns=table.columns), table]
        if len(tables) * table.size > MOST_CELLS:
            raise MixladderError(
                f"The imputed data would have over {MOST_CELLS:,} cells, so they are not written."
            )
    own = (table.drop(columns=[NUMBER, ROW], errors="ignore") for table in tables)
    return {"imputed": pd.concat(own, keys=range(len(tables)), names=[NUMBER, ROW]).reset_index()}
