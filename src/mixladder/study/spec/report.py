# ruff: noqa
from mixladder.study.spec import Report
