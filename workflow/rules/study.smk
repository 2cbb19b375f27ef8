"""Load the study and plan its jobs. Nothing is written or removed here."""

import os
import sys
from pathlib import Path

from mixladder.errors import MixladderError
from mixladder.loader import read_overrides
from mixladder.pipeline.request import Request
from mixladder.pipeline.rules import Rules
from mixladder.pipeline.worker import ADDRESS
from mixladder.shipped import shipped

OWN_SNAKEFILES = {shipped(name).resolve() for name in ("Snakefile", "workflow/Snakefile")}


def requested():
    if Path(workflow.main_snakefile).resolve() not in OWN_SNAKEFILES:
        keys = dict(config)
        return Request(keys.pop("study", None), keys)
    # Snakemake's own `config` is not used: there the labels `no` and `010` have become False and 8.
    keys = read_overrides(workflow.config_settings.config_args)
    files = [*workflow.config_settings.configfiles, *([keys.pop("study")] if "study" in keys else [])]
    if len(files) > 1:
        raise MixladderError("Give one study file. To change a key of it, add --config key=value.")
    return Request(str(files[0] if files else shipped("config/config.yaml")), keys)


def or_exit(action):
    """Snakemake would show an exception with its traceback."""
    try:
        return action()
    except MixladderError as error:
        sys.exit(str(error))


def shown(paths):
    """Marks the page and the pictures for `snakemake --report`. Tables may name subjects, and are left out."""
    return [report(path) if path.endswith((".html", ".png")) else path for path in paths]


RULES = or_exit(lambda: Rules(requested()))
LAUNCHER = "../envs/launcher.yaml"

if not workflow.is_main_process:
    os.environ.pop(ADDRESS, None)  # a job on a cluster's node stays within what it was given there
