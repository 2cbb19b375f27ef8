from mixladder.model.ladders import *  # noqa: F403
from mixladder.study.plan import RUNGS, rungs_needed  # noqa: F401
