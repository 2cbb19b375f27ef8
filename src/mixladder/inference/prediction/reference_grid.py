"""The cases behind marginal means: the values asked for."""

from contextlib import suppress

import numpy as np

from mixladder.errors import MixladderError, did_you_mean, listing
from mixladder.inference.prediction.prototypes import Prototypes, Value
from mixladder.study.spec import MeansRequest
from mixladder.syntax.labels import label_of

MOST_VALUES, MOST_TIMES = 5, 12  # a column of numbers with more is taken at its quartiles


def require_predictor(prototypes: Prototypes, name: str) -> None:
    if prototypes.identifies(name):
        raise MixladderError(
            f'"{name}" identifies the subjects, whom no report names. Choose a column that describes them.'
        )
    known = [each for each in prototypes.settable if not prototypes.identifies(each)]
    if name in known or prototypes.stand_ins(name):
        return
    advice = f"Choose from {listing(known, 20)}." if known else "It has none."
    raise MixladderError(f'"{name}" is not a predictor that can be set in this model. {advice}')


def _stated(prototypes: Prototypes, name: str, text: str) -> Value:
    number = np.nan
    with suppress(ValueError):
        number = float(text)
    if not prototypes.is_factor(name):
        if not np.isfinite(number):
            raise MixladderError(f'{name} holds numbers, so it cannot be "{text}".')
        return number
    levels = {label_of(level): level for level in prototypes.levels(name)}
    for spelling in (text, label_of(number)):
        if spelling in levels:
            return levels[spelling]
    raise MixladderError(
        f'The model knows {name} only at {listing(levels, 12)}, and not at "{text}".{did_you_mean(text, levels)}'
    )


def _unstated(prototypes: Prototypes, name: str, compared: bool) -> list[Value]:
    column, most = prototypes.data[name], MOST_TIMES if name == prototypes.time else MOST_VALUES
    if prototypes.is_factor(name) or column.nunique() <= most:
        return prototypes.levels(name)
    shares = [0.25, 0.75] if compared else [0.25, 0.5, 0.75]
    return np.quantile(column.dropna().to_numpy(float), shares, method="inverted_cdf").tolist()


def _values(prototypes: Prototypes, name: str, request: MeansRequest) -> list[Value]:
    if name in request.at:
        values = [_stated(prototypes, name, text) for text in request.at[name]]
    else:
        values = _unstated(prototypes, name, compared=name == request.compare)
    start = [_stated(prototypes, name, request.change_from[name])] if name in request.change_from else []
    values = list(dict.fromkeys(start + values))
    if len(values) < 2 and (start or name == request.compare):
        raise MixladderError(f"A comparison needs two values of {name}. State another under `at`.")
    return values


def grid_values(prototypes: Prototypes, request: MeansRequest) -> dict[str, list[Value]]:
    """The values of each of the request's columns. A change's starting value comes first."""
    for name in request.columns:
        require_predictor(prototypes, name)
    return {name: _values(prototypes, name, request) for name in request.columns}
