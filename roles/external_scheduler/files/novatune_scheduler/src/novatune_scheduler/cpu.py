"""The built-in filter and weigher, which judge the load on a host's shared CPUs."""

from __future__ import annotations

from itertools import compress
from typing import NamedTuple

from . import process
from .aggregates import PerAggregate
from .base import BaseExternalFilter, BaseExternalWeigher, HostState, RequestSpec
from .cpu_samples import CpuSamples, Snapshot
from .ledger import Ledger, shared_vcpus
from .options import LIMIT, Settings
from .refresher import Feed
from .vectors import NodeNames

OCCUPIED = 0.999
"""The highest weight of a host with shared guests. Only an empty one reaches 1."""


class Judgement(NamedTuple):
    fits: list[bool]
    """Whether the present load and the request stay within the limit."""
    weights: list[float | None]
    """The share that would stay idle at the host's peak, if it is known."""


class CpuModel:
    """Predicts what share of each host's shared CPUs would be busy with a request on it."""

    def __init__(self, settings: Settings, nodenames: NodeNames) -> None:
        self.feed = Feed("CPU load", CpuSamples(settings, nodenames), settings.max_age)
        self.ledger = Ledger(settings.settle_time, settings.peak_settle_time)
        self._settings = settings
        self._limits = PerAggregate("cpu_load_limit", settings.cpu_load_limit, parse=LIMIT)
        self._handover: tuple[RequestSpec, list[HostState], list[float | None]] | None = None
        self.has_weigher = False

    def fits(self, hosts: list[HostState], spec: RequestSpec) -> list[bool]:
        fits, weights = self._judge(hosts, spec)
        if self.has_weigher:
            # Nova weighs the remaining hosts next, which saves a second walk over them.
            self._handover = (spec, list(compress(hosts, fits)), list(compress(weights, fits)))
        return fits

    def weights(self, hosts: list[HostState], spec: RequestSpec) -> list[float | None]:
        handover, self._handover = self._handover, None
        if handover and handover[0] is spec and handover[1] == hosts:
            return handover[2]
        return self._judge(hosts, spec).weights

    def _judge(self, hosts: list[HostState], spec: RequestSpec) -> Judgement:
        fits = [True] * len(hosts)
        weights: list[float | None] = [None] * len(hosts)
        vcpus = float(shared_vcpus(spec))
        snapshot = self.feed.current() if vcpus else None
        if snapshot is None:
            return Judgement(fits, weights)
        now = process.now()
        cost = self._settings.new_vcpu_load
        too_old = now - self._settings.max_age
        directory, busy, peak, sampled = snapshot[:4]
        edition = directory.edition
        self._limits.tidy()
        limits = self._limits.known
        unknown = []
        # Our time is spent here, so a host that has not changed costs no function call of ours.
        with self.ledger.lock:
            accounts = self.ledger.accounts(now)
            for index, host in enumerate(hosts):
                total = host.vcpus_total
                if not total:
                    continue
                account = accounts.get(host.uuid)
                if account is None or account.used != host.vcpus_used or account.held:
                    account = self.ledger.observe(host, now)
                account.seen = now
                if account.empty:
                    weights[index] = 1.0
                    continue
                if account.edition is not edition:
                    account.edition, account.row = edition, directory.row(host)
                row = account.row
                time = sampled[row]
                if time < too_old:
                    unknown.append(host)
                    continue
                if account.due <= time:
                    account.settle(time)
                try:
                    limit = limits[tuple(host.aggregates)]
                except KeyError:
                    limit = self._limits.of(host)
                unit = cost / total
                # The margin keeps rounding from refusing a guest that fits exactly.
                if busy[row] + (account.recent + vcpus) * unit - 1e-9 > limit:
                    fits[index] = False
                idle = 1.0 - peak[row] - (account.unpeaked + vcpus) * unit
                weights[index] = 0.0 if idle < 0.0 else idle if idle < OCCUPIED else OCCUPIED
        if unknown and process.is_due("unjudged"):
            _report(snapshot, unknown)
        return Judgement(fits, weights)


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
        self.filter_many = model.fits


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
