"""Compare the series that the scheduler judges a compute host by."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from ..external import rules
from ..planner.scheduler import SchedulerPlan
from .checks import Cause, Check, drift, judged

# The plugin's default max_age.
MAX_AGE = 300
QUERIES = {
    rules.BUSY: f"max by (nodename) ({rules.BUSY})",
    rules.BUSY_QUANTILE: f"max by (nodename) ({rules.BUSY_QUANTILE})",
    # By Prometheus's clock, which also stamped the sample.
    rules.SAMPLE_TIME: f"time() - max by (nodename) ({rules.SAMPLE_TIME})",
}
PLANNED_SERIES = f"the rules' series, from a sample at most {MAX_AGE} s old"


def check_series(
    plan: SchedulerPlan, loaded: Collection[str], values: Mapping[str, str | None]
) -> Check:
    """`loaded` are Prometheus's recording rules, and `values` the host's, for each query."""
    numbers = {name: float(value or "nan") for name, value in values.items()}
    missing = [name for name, number in numbers.items() if not math.isfinite(number)]
    silent = drift("Check the host's node exporter, and that Prometheus scrapes it.")
    if missing and not set(QUERIES) <= set(loaded):
        cause = Cause("waiting-for-deploy", "Deploy Prometheus.")
        if plan.rules.before is None:
            cause = drift("The rules are not written. Run configure, and deploy Prometheus.")
        return judged("prometheus", PLANNED_SERIES, "the rules are not loaded", cause)
    if missing:
        return judged("prometheus", PLANNED_SERIES, f"no {', '.join(missing)}", silent)
    if numbers[rules.SAMPLE_TIME] > MAX_AGE:
        age = f"the newest sample is {numbers[rules.SAMPLE_TIME]:.0f} s old"
        return judged("prometheus", PLANNED_SERIES, age, silent)
    return judged("prometheus", PLANNED_SERIES, "all there, and fresh", None)
