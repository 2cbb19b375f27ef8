"""Power and parameter recovery, from the replicates' fits."""

import pandas as pd

from mixladder.exploration.shares import wilson

SUMMARY = (
    *("term", "size", "rows", "replicates", "truth", "power", "power_lower", "power_upper", "mean_estimate"),
    *("bias", "bias_se", "empirical_se", "mean_se", "coverage", "singular", "failed"),
)


def summarise(replicates: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """A row in `SUMMARY` for each term and size. A failed fit detects nothing, and is left out of the recovery."""
    each = replicates.sort_values(["size", "replicate"], kind="stable")
    error = each["estimate"] - each["truth"]
    each = each.assign(
        term=pd.Categorical(each["term"], each["term"].unique()),
        detected=each["p"] < alpha,
        error=error,
        covered=each["truth"].between(each["lower"], each["upper"]).astype(float).where(error.notna()),
        singular=each["status"] == "singular",
        failed=each["estimate"].isna(),
    )
    table = each.groupby(["term", "size"]).agg(
        rows=("rows", "mean"),
        replicates=("replicate", "size"),
        truth=("truth", "mean"),
        power=("detected", "mean"),
        mean_estimate=("estimate", "mean"),
        bias=("error", "mean"),
        bias_se=("error", "sem"),
        empirical_se=("estimate", "std"),
        mean_se=("se", "mean"),
        coverage=("covered", "mean"),
        singular=("singular", "mean"),
        failed=("failed", "mean"),
    )
    table["power_lower"], table["power_upper"] = wilson(table["power"], table["replicates"])
    return table.reset_index().astype({"term": "str"})[list(SUMMARY)]
