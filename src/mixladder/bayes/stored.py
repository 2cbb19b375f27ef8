"""A study's models and their posteriors, as its steps read them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mixladder.bayes.parameters import BayesianModel, build_model, spelling
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.record import Record
from mixladder.bayes.steps import SampledModel, SampledModels
from mixladder.bayes.tree import from_tree
from mixladder.fitting.fit import Fit
from mixladder.results import Results
from mixladder.seeds import generator


def priors_of(settings: SampledModel) -> dict[str, str]:
    """A model's own prior for a key replaces the study's."""
    own = set(map(spelling, settings.own_priors))
    return {
        key: text for key, text in settings.priors.items() if spelling(key) not in own
    } | settings.own_priors


@dataclass(frozen=True, eq=False)
class StudyModel:
    settings: SampledModel
    results: Results

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def skipped(self) -> str | None:
        """Why it is not sampled."""
        stored = self.results.fitted(self.name)
        for name in self.settings.earlier:
            if self.results.fitted(name).name == stored.name:
                return f"It is the same as model {name}."
        return None if stored.fitted else stored.left_out or "It has no fit."

    @cached_property
    def fit(self) -> Fit:
        return self.results.fitted(self.name).fit(data=self.results.data)

    @cached_property
    def model(self) -> BayesianModel:
        return build_model(self.fit.design, priors_of(self.settings))

    @property
    def subject(self) -> tuple[str, ...]:
        return self.results.sample.subject.columns if self.results.sample.subject else ()

    def generator(self, *keys: str | int) -> np.random.Generator:
        return generator(self.settings.seed, self.results.key, self.name, *keys)

    @cached_property
    def record(self) -> Record:
        if not self.results.has("sampled", self.name):
            return Record(self.name, skipped="Sampling it failed.")
        return self.results.record("sampled", Record, self.name)

    def read_posterior(self) -> Posterior:
        """Effects that were too many to store are drawn again."""
        posterior = from_tree(self.model, self.results.output("posterior", self.name))
        if len(posterior.effects) == len(self.model.groupings):
            return posterior
        from mixladder.bayes.sampling.gaussian import GaussianTarget  # numba is slow to import

        target = GaussianTarget(self.model, np.ones(self.fit.n, bool))
        return target.with_effects(posterior, self.generator("effects"))


def with_posteriors(settings: SampledModels, results: Results) -> list[StudyModel]:
    """The one to describe in full comes first."""
    models = (StudyModel(each, results) for each in settings.models)
    found = [model for model in models if model.record.convergence]
    first = min(found, key=lambda model: settings.preferred.index(model.name), default=None)
    return sorted(found, key=lambda model: model is not first)


def coefficient_draws(results: Results, name: str) -> np.ndarray | None:
    """The mean's coefficients (draws, terms), if the model has a converged posterior."""
    model = StudyModel(SampledModel(name, (), {}, {}, 0), results)
    if not model.record.converged:
        return None
    return from_tree(model.model, results.output("posterior", name)).of_kind("fixed")
