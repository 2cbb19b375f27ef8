"""Time mixedlm-rs on growth models, down to the standard errors: fit_rs.py REQUEST ANSWER"""

import json
import statistics
import sys
import time
from pathlib import Path

import mixedlm_rs
import pandas as pd


def once(case: dict, data: pd.DataFrame) -> tuple[float, float]:
    start = time.perf_counter()
    fit = mixedlm_rs.mixedlm(case["call"], data, groups=data["id"], re_formula="~t").fit(reml=False)
    assert len(fit.bse_fe)
    return time.perf_counter() - start, fit.llf


answers = []
for case in json.loads(Path(sys.argv[1]).read_text())["cases"]:
    data = pd.read_csv(case["data"])
    seconds, logliks = zip(*(once(case, data) for _ in range(case["repeats"] + 1)), strict=True)
    answers.append({"seconds": statistics.median(seconds[1:]), "loglik": logliks[0]})
Path(sys.argv[2]).write_text(
    json.dumps({"version": f"mixedlm-rs {mixedlm_rs.__version__}", "cases": answers})
)
