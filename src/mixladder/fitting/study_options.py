"""A model's options, from the study and its sample."""

from mixladder.data.sample import Sample
from mixladder.model.options import Options
from mixladder.study.settings import FitSettings


def model_options(settings: FitSettings, sample: Sample) -> Options:
    return Options(keep=settings.model.keep if settings.model else None)
