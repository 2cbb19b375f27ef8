# ruff: noqa
from mixladder.study.spec import Bayes, Sampling
