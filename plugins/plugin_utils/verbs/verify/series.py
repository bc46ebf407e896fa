"""Compare the series that the scheduler judges a compute host by, and the CPUs behind them."""

import contextlib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ....module_utils.cpuset import to_text
from ...kolla.editor import Edit
from ...live.checks import Cause, Check, drift, judged, unknown
from ...scheduler import rules

# The plugin's default max_age.
MAX_AGE = 300
QUERIES = {
    rules.BUSY: f"max by (nodename) ({rules.BUSY})",
    rules.BUSY_QUANTILE: f"max by (nodename) ({rules.BUSY_QUANTILE})",
    # By Prometheus's clock, which also stamped the sample.
    rules.SAMPLE_TIME: f"time() - max by (nodename) ({rules.SAMPLE_TIME})",
}

_PLANNED = f"the rules' series, from a sample at most {MAX_AGE} s old"
_DEPLOY = Cause("waiting-for-deploy", "Deploy Prometheus.")
_NOT_WRITTEN = drift("Prometheus's rules are not as planned. Run configure, and deploy Prometheus.")
_SILENT = drift("Check the host's node exporter, and that Prometheus scrapes it.")
# Prometheus prints an expression anew, but leaves its strings as they were written.
_TERM = re.compile(r'cpu=~"(\d+(?:\|\d+)*)".*?nodename=~"([^"]*)"', re.DOTALL)


def not_compared(reason: str, remedy: str) -> Check:
    return unknown("prometheus", _PLANNED, reason, remedy)


@dataclass(frozen=True)
class Series:
    planned: Edit
    """Of the rules file."""
    loaded: Mapping[str, str]
    """The expressions of Prometheus's recording rules, by name."""
    values: Mapping[str, Mapping[str, str]]
    """For each query, by `nodename`."""

    @property
    def nodenames(self) -> set[str]:
        return {name for found in self.values.values() for name in found}

    def check(self, nodename: str, *, final: bool) -> Check:
        """A rollout deploys only its host, so the rules may lag until the verdict is `final`."""
        numbers = {key: float(found.get(nodename) or "nan") for key, found in self.values.items()}
        missing = [name for name, number in numbers.items() if not math.isfinite(number)]
        if missing and not set(QUERIES) <= set(self.loaded):
            cause = _NOT_WRITTEN if self.planned.before is None else _DEPLOY
            return judged("prometheus", _PLANNED, "the rules are not loaded", cause)
        if missing:
            return judged("prometheus", _PLANNED, f"no {', '.join(missing)}", _SILENT)
        if numbers[rules.SAMPLE_TIME] > MAX_AGE:
            age = f"the newest sample is {numbers[rules.SAMPLE_TIME]:.0f} s old"
            return judged("prometheus", _PLANNED, age, _SILENT)
        if final and rules.BUSY_NOW in self.loaded:
            texts = (self.planned.after, self.planned.before, self.loaded[rules.BUSY_NOW])
            planned, written, live = (_measured(text or "", nodename) for text in texts)
            if planned != live:
                cause = _DEPLOY if written == planned else _NOT_WRITTEN
                return judged("prometheus", planned, live, cause)
        return judged("prometheus", _PLANNED, "all there, and fresh", None)


def _measured(text: str, nodename: str) -> str:
    """Say which CPUs of a host the rules take for its load. The first term that has it counts."""
    for cpus, hosts in _terms(text):
        if hosts.fullmatch(nodename):
            return f"the load of CPUs {cpus}"
    return "the load of all CPUs"


@lru_cache(maxsize=3)
def _terms(text: str) -> list[tuple[str, re.Pattern[str]]]:
    terms = []
    for cpus, hosts in _TERM.findall(text):
        with contextlib.suppress(re.error):  # Such a term is not ours.
            terms.append((to_text(map(int, cpus.split("|"))), re.compile(hosts)))
    return terms
