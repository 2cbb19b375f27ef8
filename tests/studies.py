"""Running a study's jobs in the test's own process: the workflow's plan and jobs, without Snakemake."""

from functools import cache

import pandas as pd
from datasets import data_path
from msgspec.structs import replace
from ruamel.yaml import YAML

from mixladder.cli.example import examples
from mixladder.loader import load_study, study_from
from mixladder.pipeline.gate import open_gate
from mixladder.pipeline.job import run_job
from mixladder.pipeline.plan import Plan, with_needs
from mixladder.study.document import Document

TABLES = ("ingest", "prepare", "fit", "compare")
POSTERIOR_TABLES = ("ingest", "prepare", "fit", "sample", "fold", "compare_bayes")
_examples = cache(examples)


def sleep_study(**changes):
    """The sleep study as a mapping, with these top-level keys replaced."""
    design = {"outcome": "Reaction", "subject": "Subject", "time": "Days"}
    return {"data": {"path": str(data_path("sleepstudy.csv"))}, "design": design, "method": "ml"} | changes


def merged(study, lines):
    """A study's mapping with a concern's lines added, as someone who edits the file would add them."""

    def merge(old, new):
        if not isinstance(old, dict) or not isinstance(new, dict):
            return new
        return old | {key: merge(old.get(key), value) for key, value in new.items()}

    return merge(study, YAML(typ="safe").load(lines))


def example_mapping(name):
    return Document(_examples()[name].read_text(encoding="utf-8")).content


def example_study(name, **changes):
    """A shipped study with these top-level keys replaced, on a local copy of its data and with few replicates."""
    stated = example_mapping(name)
    if stated["data"].pop("url", None):
        changes = {"data": stated["data"] | {"path": str(data_path(stated["data"]["path"]))}} | changes
    if "power" in stated:
        changes = {"power": stated["power"] | {"replicates": 40}} | changes
    return load_study(_examples()[name], changes)


def alcohol_study(**changes):
    return example_study("alcohol", **changes)


def default_study(**changes):
    """Without its sampling, unless the changes ask for it."""
    return example_study("jsp", **{"bayes": False} | changes)


def saved(frame, folder):
    """A `data` block for this table."""
    frame.to_csv(folder / "data.csv", index=False)
    return {"path": str(folder / "data.csv")}


def run_jobs(plan, steps=None):
    """Run the jobs that are due: all, or those of these steps or names with whatever they need."""
    wanted = with_needs(job for job in plan.jobs if steps is None or {job.step.name, job.name} & set(steps))
    due = [job for job in plan.pending() if job in wanted]
    open_gate(plan)
    for job in due:
        run_job(job.settings_file)
    return {job.name for job in due}


def run_study(study, folder, steps=None):
    """Run a Study or a mapping into folder/results, and return the Layout.

    `steps` names the steps or jobs to run, such as TABLES or ("fit_A",); by default, all.
    """
    if isinstance(study, dict):
        study = study_from(study, folder)
    plan = Plan(replace(study, output=str(folder / "results")))
    run_jobs(plan, steps)
    return plan.layout


def table(layout, name):
    """One of the tables, indexed by model."""
    return pd.read_csv(layout.table(name), index_col="model")
