"""A model's options, from the study and its sample."""

from mixladder.data.sample import Sample
from mixladder.model.options import Options
from mixladder.study.settings import FitSettings


def model_options(settings: FitSettings, sample: Sample) -> Options:
    model = settings.model
    stated = model or sample  # the sample holds the ladder's
    return Options(
        family=stated.family,
        quadrature_points=stated.quadrature_points,
        residuals=stated.residuals,
        variance_by=stated.variance_by,
        subject=model.subject if model else sample.subject.columns if sample.subject else (),
        time=stated.time,
        visit=stated.visit,
        degrees_of_freedom=settings.degrees_of_freedom,
        keep=model.keep if model else None,
    )
