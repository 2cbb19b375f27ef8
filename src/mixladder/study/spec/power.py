# ruff: noqa
from mixladder.study.spec import Power
