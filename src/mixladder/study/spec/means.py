# ruff: noqa
from mixladder.study.spec import (
    Means,
    MeansEntry,
    MeansRequest,
    MeansEntry as Entry,
    MeansRequest as Question,
)

TABLES = ("means", "contrasts", "joint_tests")
