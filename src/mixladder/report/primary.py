"""The model that the report's headline rests on."""

from mixladder.fitting.storage import StoredModel, read_model
from mixladder.layout import Layout


def headline_model(layout: Layout, primary: str) -> StoredModel:
    """The primary model or, where that is a rung which repeats an earlier one, the earlier one."""
    model = read_model(layout.fit(primary))
    return read_model(layout.fit(model.same_as)) if model.same_as else model
