"""A study's `means`, `priors` and `hypotheses`, tried on its models before any is fitted."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from mixladder.bayes.parameters import build_parameters, prior_keys, require_used
from mixladder.bayes.posterior import Posterior
from mixladder.data.sample import Sample
from mixladder.data.transforms import read_transforms
from mixladder.errors import MixladderError
from mixladder.inference.prediction.means import checked_values
from mixladder.inference.prediction.prototypes import Prototypes
from mixladder.layout import Layout
from mixladder.model.design import Design
from mixladder.study.blocks.bayes import sampled_models
from mixladder.study.plan import primary_model
from mixladder.study.spec import Study
from mixladder.study.spec.means import Entry

if TYPE_CHECKING:
    import xarray as xr


def _stand_in(design: Design) -> xr.Dataset:
    """A posterior with the model's names and levels, whose one draw is missing."""
    from mixladder.bayes.tree import to_tree  # xarray is slow to import

    parameters = build_parameters(design, {})
    effects = tuple(np.full((1, each.count, len(each.terms)), np.nan) for each in design.groupings)
    values = np.full((1, len(parameters)), np.nan)
    draws = Posterior(design, parameters, values, effects=effects, strides=(1,) * len(effects))
    return to_tree(draws, {"lp": np.zeros((1, 1))}, {})["posterior"].to_dataset()


class Questions:
    def __init__(self, study: Study, sample: Sample, layout: Layout) -> None:
        self._study, self._sample, self._layout = study, sample, layout
        self._prior_keys: list[str] = []
        self._posteriors: dict[str, xr.Dataset] = {}

    def _means_of(self, model: str) -> list[Entry]:
        primary = primary_model(self._study)
        return [entry for entry in self._study.means.entries if (entry.model or primary) == model]

    def concern(self, model: str) -> bool:
        return bool(self._means_of(model)) or model in sampled_models(self._study)

    def put_to(self, model: str, design: Design) -> Iterator[str]:
        """The faults of what is asked of this model alone."""
        for entry in self._means_of(model):
            prototypes = Prototypes(design, design.table, self._sample, read_transforms(self._layout))
            try:
                checked_values(prototypes, entry.question)
            except MixladderError as error:
                yield f"means.{entry.name}: {error}"
        if (bayes := self._study.bayes) and model in sampled_models(self._study):
            keys, own = prior_keys(design), bayes.own_priors.get(model, {})
            self._prior_keys += keys
            if bayes.hypotheses:
                self._posteriors[model] = _stand_in(design)
            try:
                require_used(own, keys)
                build_parameters(design, bayes.priors | own)
            except MixladderError as error:
                yield str(error)

    def unanswered(self) -> Iterator[str]:
        """Once every model has been asked, the priors and hypotheses that fit none."""
        if not (bayes := self._study.bayes):
            return
        try:
            require_used(bayes.priors, self._prior_keys)
            if bayes.hypotheses:
                from mixladder.bayes.hypotheses import hypothesis_table

                hypothesis_table(bayes.hypotheses, self._posteriors)
        except MixladderError as error:
            yield str(error)
