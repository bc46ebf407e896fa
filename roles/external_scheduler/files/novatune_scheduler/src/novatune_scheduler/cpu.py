"""The built-in filter and weigher, which judge the load on a host's shared CPUs."""

from __future__ import annotations

import math
from collections.abc import Sequence

from . import process
from .aggregates import PerAggregate
from .base import BaseExternalFilter, BaseExternalWeigher, HostState, RequestSpec
from .cpu_samples import CpuSamples, Snapshot
from .ledger import Ledger, shared_vcpus
from .monitoring import NodeNames
from .options import Settings
from .refresher import Feed

EMPTY = -math.inf
"""The load of a host without shared guests: below any limit and any other host."""

# Which figure of a sample, and which settle time.
_FILTER, _WEIGHER = 0, 1


class CpuModel:
    """Predicts what share of each host's shared CPUs would be busy with a request on it."""

    def __init__(self, settings: Settings, nodenames: NodeNames) -> None:
        self.settings = settings
        self.feed = Feed("CPU load", CpuSamples(settings, nodenames), settings.max_age)
        self.ledger = Ledger((settings.settle_time, settings.peak_settle_time))

    def loads(
        self, hosts: Sequence[HostState], spec: RequestSpec, measure: int
    ) -> Sequence[float | None]:
        """None stands for a host that cannot be judged."""
        vcpus = shared_vcpus(spec)
        snapshot = self.feed.current() if vcpus else None
        now = process.now()
        cost = self.settings.new_vcpu_load
        too_old = now - self.settings.max_age
        loads: list[float | None] = []
        add = loads.append
        unknown = []
        with self.ledger.lock:
            # Kept up during an outage too, for the moment when the data is back.
            accounts = self.ledger.accounts(hosts, now)
            if snapshot is None:
                return [None] * len(hosts)
            samples = map(snapshot.samples.get, snapshot.directory.each(hosts))
            for host, account, sample in zip(hosts, accounts, samples):
                total = host.vcpus_total
                if not total:
                    add(None)
                elif not (account.level and (host.num_instances or account.held)):
                    add(EMPTY)
                elif sample is None or sample[2] < too_old:
                    add(None)
                    unknown.append(host)
                else:
                    arrivals = account.arrivals[measure]
                    if arrivals.due <= sample[2]:
                        arrivals.settle(sample[2])
                    add(sample[measure] + (arrivals.vcpus + vcpus) * cost / total)
        if unknown and process.is_due("unjudged"):
            _report(snapshot, unknown)
        return loads


def _report(snapshot: Snapshot, hosts: list[HostState]) -> None:
    causes: dict[str, list[str]] = {}
    usable, rejected = snapshot.directory.each(hosts), snapshot.rejected_directory.each(hosts)
    for host, instance, other in zip(hosts, usable, rejected):
        cause = "stale samples" if instance else snapshot.rejected.get(other)
        cause = cause or "no series matches the name or address, or several do"
        causes.setdefault(cause, []).append(host.nodename)
    process.warn(
        "unjudged",
        "CPU load: these hosts pass with a neutral weight. %s",
        ". ".join(f"{process.some(names)}: {cause}" for cause, names in causes.items()),
    )


class CpuLoadFilter(BaseExternalFilter):
    thread_safe = True

    def __init__(self, model: CpuModel) -> None:
        self._model = model
        self._limit = PerAggregate("cpu_load_limit", model.settings.cpu_load_limit)

    def filter_many(self, hosts: Sequence[HostState], spec_obj: RequestSpec) -> list[bool]:
        loads = self._model.loads(hosts, spec_obj, _FILTER)
        self._limit.begin_pass()
        limit = self._limit.of
        # The margin keeps rounding from refusing a guest that fits exactly.
        return [load is None or load <= limit(host) + 1e-9 for host, load in zip(hosts, loads)]


class CpuLoadWeight(BaseExternalWeigher):
    thread_safe = True
    minval, maxval = 0.0, 1.0

    def __init__(self, model: CpuModel) -> None:
        self._model = model

    def weight_many(self, hosts: Sequence[HostState], spec_obj: RequestSpec) -> list[float | None]:
        """The share that would stay idle at the host's peak. Only an empty host reaches 1."""
        return [
            None if load is None else 1 - load if load > 0.001 else 1.0 if load is EMPTY else 0.999
            for load in self._model.loads(hosts, spec_obj, _WEIGHER)
        ]


class CpuLoadNoopFilter(CpuLoadFilter):
    shadow = True


class CpuLoadNoopWeight(CpuLoadWeight):
    shadow = True
