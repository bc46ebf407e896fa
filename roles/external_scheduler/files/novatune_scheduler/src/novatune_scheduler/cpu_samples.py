"""The snapshot of all hosts' CPU load, built in the background."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from . import process
from .names import Directories, Directory
from .options import Settings
from .prometheus import Series
from .refresher import Ask
from .transport import FetchError
from .vectors import NodeNames

BUSY = "novatune:shared_cpu_busy:ratio"
PEAK = "novatune:shared_cpu_busy:quantile"
SAMPLED = "novatune:cpu_sample:timestamp"

IDLE_QUANTILE = "rec_host_cpu_idle_q01"
IDLE_DEVIATION = "rec_host_cpu_idle_std"
# With the operator's own rules, only the raw samples tell a live exporter from a dead one.
RAW_SAMPLED = (
    'max by (instance) (timestamp(node_cpu_seconds_total{cpu=~"[0-9]",mode="idle"}))'
    " or max by (instance) (up == 0)"
)


class Snapshot(NamedTuple):
    """The figures are columns in the directory's order, which take little memory.

    Each ends with an entry for the hosts that the directory does not have.
    """

    directory: Directory
    busy: Sequence[float]
    peak: Sequence[float]
    sampled: Sequence[float]
    """By our clock."""
    rejected: dict[str, str]
    """Why an instance has no sample."""
    rejected_directory: Directory


class CpuSamples:
    def __init__(self, settings: Settings, nodenames: NodeNames) -> None:
        self._max_age = settings.max_age
        self._sigmas = settings.sigmas
        self._nodenames = nodenames
        self._directories = Directories()

    def __call__(self, ask: Ask) -> Snapshot:
        now = process.now()
        sigmas = self._sigmas
        names = (BUSY, PEAK) if sigmas is None else (IDLE_QUANTILE, IDLE_DEVIATION)
        replies = [ask(name) for name in names]
        if not any(item.instance for reply in replies for item in reply):
            raise FetchError(f"there is no series {names[0]}; are the recording rules loaded?")
        clocks = ask(SAMPLED)
        live = {(item.instance, item.nodename) for item in clocks}
        first, second = (_by_instance(reply, live) for reply in replies)
        labels = {key: item.nodename for key, item in (*second.items(), *first.items())}
        ages = _ages(clocks) if sigmas is None else self._raw_ages(ask, labels, _ages(clocks))
        if not all(labels.values()):
            known = self._nodenames.get(ask)
            labels = {key: name or known.get(key, "") for key, name in labels.items()}

        samples, rejected = {}, {}
        for instance in labels:
            age = ages.get(instance, math.inf)
            if not age <= self._max_age:
                rejected[instance] = "stale samples, or a dead exporter"
            elif instance not in first or instance not in second:
                rejected[instance] = f"partial data, without {names[instance in first]}"
            elif not _is_share(a := first[instance].value) or not _is_share(
                b := second[instance].value
            ):
                rejected[instance] = "NaN, or a value that is no share of 1"
            elif sigmas is None:
                samples[instance] = (max(a, 0.0), max(a, b, 0.0), now - age)
            else:
                estimate = 1 - (a - sigmas * b)
                samples[instance] = (estimate, estimate, now - age)
        if not samples:
            # Another endpoint may do better.
            raise FetchError(f"no host is usable: {'; '.join(sorted(set(rejected.values())))}")
        # Apart, since a host that was relabelled keeps its old series for days.
        directory = self._directories.of((instance, labels[instance]) for instance in samples)
        others = Directory((instance, labels[instance]) for instance in rejected)
        rows = [*(samples[instance] for instance in directory.rows), (0.0, 0.0, -math.inf)]
        busy, peak, sampled = (array("d", column) for column in zip(*rows))
        return Snapshot(directory, busy, peak, sampled, rejected, others)

    def _raw_ages(
        self, ask: Ask, labels: dict[str, str], ages: dict[str, float]
    ) -> dict[str, float]:
        if not labels.keys() <= ages.keys():
            ages = {**_ages(ask(RAW_SAMPLED)), **ages}
        if labels.keys().isdisjoint(ages):
            process.warn(
                "no raw samples",
                "Prometheus has no node_cpu_seconds_total for the instances of %s, so a dead "
                "exporter will go unnoticed",
                IDLE_QUANTILE,
            )
            return dict.fromkeys(labels, 0.0)
        return ages


def _by_instance(series: list[Series], live: set[tuple[str, str]]) -> dict[str, Series]:
    """After a new name, or a new host at an old address, the old name's history stays for days."""
    result = {item.instance: item for item in series if item.instance}
    if len(result) < len(series):
        current = (item for item in series if (item.instance, item.nodename) in live)
        result.update((item.instance, item) for item in current if item.instance)
    return result


def _ages(series: list[Series]) -> dict[str, float]:
    """Both times are Prometheus's, so a clock that differs from ours does no harm."""
    return {
        item.instance: max(item.time - item.value, 0.0)
        for item in series
        if math.isfinite(item.value)
    }


def _is_share(value: float) -> bool:
    """Allow for `rate`, which overshoots a little."""
    return -0.25 <= value <= 1.25
