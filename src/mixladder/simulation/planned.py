"""The population behind a study's power analysis."""

from mixladder.data.stored import read_analysis
from mixladder.fitting.storage import StoredModel
from mixladder.layout import Layout
from mixladder.simulation.populations import Fitted, Population, Stated
from mixladder.simulation.settings import Plan


def planned_population(plan: Plan, layout: Layout, model: StoredModel | None) -> Population | None:
    """`model` is the one that the plan names, if any. There is no population if that has no usable fit."""
    if not isinstance(plan.truth, str):
        return Stated(plan.truth, plan.power, plan.degrees_of_freedom)
    if model is None or not model.fitted or not model.fit().usable:
        return None
    return Fitted(model.fit(data=read_analysis(layout, model.columns)), plan.power)
