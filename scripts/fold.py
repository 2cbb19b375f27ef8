"""How well one model predicts the subjects of one fold, when it is sampled without them."""

import pandas as pd

from mixladder.bayes.models import open_model
from mixladder.bayes.runs import cross_validate
from mixladder.files import writing
from mixladder.layout import Layout
from mixladder.step import run_step
from mixladder.study.bayes_settings import FoldSettings, PosteriorFiles


def main(settings: FoldSettings, layout: Layout) -> None:
    model, table = open_model(settings.model, layout), pd.DataFrame()
    if not isinstance(model, str):
        table = cross_validate(model, settings.sampling, settings.fold, settings.folds)
    with writing(PosteriorFiles(layout, settings.model.name).fold(settings.fold)) as partial:
        table.to_parquet(partial)


if __name__ == "__main__":
    run_step(main, FoldSettings)
