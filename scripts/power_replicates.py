"""Draw and fit one part of a power analysis's replicates."""

import pandas as pd

from mixladder.files import writing
from mixladder.layout import Layout
from mixladder.report.primary import headline_model
from mixladder.simulation.planned import planned_population
from mixladder.simulation.replicates import COLUMNS, replicate_keys, run_replicates
from mixladder.simulation.settings import ReplicateSettings, part_name, replicates_file
from mixladder.step import run_step
from mixladder.study.document import blaming


def main(settings: ReplicateSettings, layout: Layout) -> None:
    plan, table = settings.plan, pd.DataFrame(columns=COLUMNS)
    name = plan.truth if isinstance(plan.truth, str) else ""
    with blaming(("power",)):
        if population := planned_population(plan, layout, headline_model(layout, name) if name else None):
            keys = replicate_keys(plan.power, settings.part, settings.parts)
            table = run_replicates(
                population, plan.power, plan.method, settings.seed, (layout.key, name), keys
            )
    with writing(replicates_file(layout, part_name(settings.part, settings.parts))) as partial:
        table.to_parquet(partial, index=False)


if __name__ == "__main__":
    run_step(main, ReplicateSettings)
