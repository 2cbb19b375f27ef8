"""Profile intervals for every model, including those too large to have had them when they were fitted."""

from mixladder.data.stored import read_analysis, read_sample
from mixladder.files import write_json
from mixladder.fitting.models import with_intervals
from mixladder.fitting.storage import read_model
from mixladder.inference.settings import ModelsSettings
from mixladder.inference.tables import by_model
from mixladder.layout import Layout
from mixladder.report.csv_tables import write_csv
from mixladder.report.primary import headline_model
from mixladder.report.sections.inference import profile_section
from mixladder.step import run_step

COLUMNS = ("group", "term", "term2", "sd_or_correlation", "lower", "upper")


def main(settings: ModelsSettings, layout: Layout) -> None:
    models = {name: read_model(layout.fit(name)) for name in settings.models}
    for name, model in models.items():
        if model.fitted and model.intervals is None:
            print(f"Profiling model {name}", flush=True)
            models[name] = with_intervals(model, model.fit(data=read_analysis(layout, model.columns)))
    table = by_model(models.values(), lambda model: model.variance_components, COLUMNS)
    write_csv(layout.table("profile_intervals"), table)
    headline = models[headline_model(layout, settings.primary).name]
    write_json(layout.sections("intervals"), [profile_section(headline, read_sample(layout))])


if __name__ == "__main__":
    run_step(main, ModelsSettings)
