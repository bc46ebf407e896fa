"""The built-in filter and weigher, which judge the load on a host's shared CPUs."""

from __future__ import annotations

from . import process
from .base import BaseExternalFilter, BaseExternalWeigher, HostState, RequestSpec
from .cpu_samples import CpuSamples, Snapshot
from .forecast import OCCUPIED, Forecasts
from .ledger import shared_vcpus
from .options import Settings
from .refresher import Feed
from .vectors import NodeNames


class CpuModel:
    """Predicts what share of each host's shared CPUs would be busy with a request on it."""

    def __init__(self, settings: Settings, nodenames: NodeNames) -> None:
        self.forecasts = Forecasts(settings)
        self.feed = Feed("CPU load", CpuSamples(settings, nodenames), settings.max_age)
        self.feed.listener = self._prepare
        self._handover: tuple[RequestSpec, list[HostState], list[float | None]] | None = None
        self.has_weigher = False

    def _prepare(self, snapshot: Snapshot) -> None:
        """Do now what the next pass would have to."""
        with self.forecasts.lock:
            self.forecasts.current(snapshot, process.now())

    def keep(self, hosts: list[HostState], spec: RequestSpec) -> list[HostState]:
        kept, weights = self._judge(hosts, spec, refuse=True)
        if self.has_weigher:
            # Nova weighs the remaining hosts next, which saves a second walk over them.
            self._handover = (spec, kept, weights)
        return kept

    def weights(self, hosts: list[HostState], spec: RequestSpec) -> list[float | None]:
        handover, self._handover = self._handover, None
        if handover and handover[0] is spec and handover[1] == hosts:
            return handover[2]
        return self._judge(hosts, spec, refuse=False)[1]

    def _judge(
        self, hosts: list[HostState], spec: RequestSpec, *, refuse: bool
    ) -> tuple[list[HostState], list[float | None]]:
        """Return the hosts that remain, and the share of each that stays idle at its peak."""
        vcpus = float(shared_vcpus(spec))
        now, forecasts = process.now(), self.forecasts
        kept, unknown = [], []
        weights: list[float | None] = []
        with forecasts.lock:
            # Under the lock, since the forecasts cannot go back to an older snapshot.
            snapshot = self.feed.current() if vcpus else None
            if snapshot is None:
                return hosts, [None] * len(hosts)
            known = forecasts.current(snapshot, now)
            # Our time is spent here, so a host that has not changed costs no function call of ours.
            for host in hosts:
                forecast = known.get(host.uuid)
                if (
                    forecast is None
                    or forecast.for_used != host.vcpus_used
                    or forecast.for_total != host.vcpus_total
                    or forecast.aggregates != host.aggregates
                ):
                    forecast = forecasts.review(host, snapshot, now)
                forecast.seen = now
                added = vcpus * forecast.unit
                if added > forecast.room and refuse:
                    continue
                kept.append(host)
                idle = forecast.idle - added
                if idle < OCCUPIED:
                    weights.append(idle if idle > 0.0 else 0.0)
                else:
                    weights.append(forecast.best)
                    if forecast.best is None and host.vcpus_total:
                        unknown.append(host)
        if unknown and process.is_due("unjudged"):
            _report(snapshot, unknown)
        return kept, weights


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
        self.keep = model.keep


class CpuLoadWeight(BaseExternalWeigher):
    thread_safe = True
    minval, maxval = 0.0, 1.0

    def __init__(self, model: CpuModel) -> None:
        self.weight_many = model.weights
        model.has_weigher = True


class CpuLoadNoopFilter(CpuLoadFilter):
    shadow = True


class CpuLoadNoopWeight(CpuLoadWeight):
    shadow = True
