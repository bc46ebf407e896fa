"""The shared vCPUs that each host has gained too recently for its samples to show them.

A worker knows its own placements at once. It sees the other workers' as a rise in `vcpus_used`,
once the compute node has reported them.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from operator import itemgetter

from . import process
from .base import HostState, RequestSpec

REPORT_TIME = 60.0
"""Seconds that a compute node has to report a guest, before we take it that the build failed."""

FORGET_TIME = 7 * 86400.0


def shared_vcpus(spec: RequestSpec) -> int:
    """Return how many of a request's vCPUs will float over the shared CPUs."""
    flavor = spec.flavor
    topology = spec.numa_topology if "numa_topology" in spec else None
    if not topology:
        extra_specs = flavor.extra_specs if "extra_specs" in flavor else {}
        return 0 if extra_specs.get("hw:cpu_policy") == "dedicated" else int(flavor.vcpus)
    if any("cpu_policy" in cell and cell.cpu_policy == "dedicated" for cell in topology.cells):
        return 0
    pinned = sum(len(cell.pcpuset) for cell in topology.cells if "pcpuset" in cell)
    return max(int(flavor.vcpus) - pinned, 0)


# When a sample will show some vCPUs, and how many they are; oldest first.
Arrivals = tuple[tuple[float, float], ...]
_VCPUS = itemgetter(1)


class Account:
    """One host's arrivals, kept once for its present load and once for its peak."""

    __slots__ = (
        "arrivals",
        "due",
        "edition",
        "empty",
        "floor",
        "held",
        "level",
        "recent",
        "row",
        "seen",
        "settle_times",
        "unpeaked",
        "used",
    )

    def __init__(self, host: HostState, now: float, settle_times: Sequence[float]) -> None:
        self.used: int = host.vcpus_used
        self.level = _shared_level(host)
        """Shared vCPUs on the host, with those that we have placed and it has not reported."""
        self.seen = now
        self.floor = 0
        self.held = 0.0
        """Until then `level` stays at `floor` or above; 0 when nothing is awaited."""
        self.empty = not (self.level and host.num_instances)
        """Of shared guests. `reserved_host_cpus` counts as used, so the level cannot tell."""
        self.settle_times = settle_times
        self.arrivals: Sequence[Arrivals] = ((), ())
        self.recent = self.unpeaked = 0.0
        """The vCPUs that the present load, and the peak load, do not show yet."""
        self.due = math.inf
        self.edition: object = None
        self.row = -1
        """The host's row in that edition of the directory, which saves a pass a second look-up."""

    def update(self, host: HostState, now: float) -> None:
        if now >= self.held:
            self.floor, self.held = 0, 0.0
        level = max(_shared_level(host), self.floor)
        change, self.level, self.used = level - self.level, level, host.vcpus_used
        self.empty = not (level and (host.num_instances or self.held))
        if change > 0:
            self.add(now, change, unseen=now - self.seen)
        elif change < 0:
            # Only net growth adds load, or short-lived guests would pile up here.
            self._keep([_without(arrivals, -change) for arrivals in self.arrivals])
        self.seen = now

    def add(self, now: float, vcpus: float, unseen: float = 0.0) -> None:
        # After a long time without a look, only a part of the growth is likely to be recent.
        self._keep(
            [
                (*arrivals, (now + time, vcpus * time / unseen if unseen > time else vcpus))
                for arrivals, time in zip(self.arrivals, self.settle_times)
            ]
        )

    def settle(self, sampled: float) -> None:
        self._keep([tuple(a for a in arrivals if a[0] > sampled) for arrivals in self.arrivals])

    def _keep(self, kept: Sequence[Arrivals]) -> None:
        self.arrivals = recent, unpeaked = kept
        self.recent, self.unpeaked = sum(map(_VCPUS, recent), 0.0), sum(map(_VCPUS, unpeaked), 0.0)
        self.due = min(
            recent[0][0] if recent else math.inf, unpeaked[0][0] if unpeaked else math.inf
        )


class Ledger:
    def __init__(self, settle_time: float, peak_settle_time: float) -> None:
        self.lock = process.Lock()
        """Hold it while using accounts."""
        self.settle_times = (settle_time, peak_settle_time)
        self._accounts: dict[str, Account] = {}
        self._swept = process.now()

    def accounts(self, now: float) -> Mapping[str, Account]:
        """By the compute node's UUID. Where one is missing or out of date, call `observe`."""
        if now - self._swept > FORGET_TIME:
            self._accounts = {k: a for k, a in self._accounts.items() if a.seen > self._swept}
            self._swept = now
        return self._accounts

    def observe(self, host: HostState, now: float) -> Account:
        account = self._accounts.get(host.uuid)
        if account:
            account.update(host, now)
        else:
            account = self._accounts[host.uuid] = Account(host, now, self.settle_times)
        return account

    def place(self, host: HostState, spec: RequestSpec) -> None:
        """Call this before Nova adds the guest to the HostState."""
        vcpus = shared_vcpus(spec)
        if vcpus:
            now = process.now()
            with self.lock:
                account = self.observe(host, now)
                account.level += vcpus
                account.floor, account.held = account.level, now + REPORT_TIME
                account.empty = False
                account.add(now, vcpus)


def _without(arrivals: Arrivals, vcpus: float) -> Arrivals:
    """Take vCPUs from the newest arrivals."""
    while arrivals and vcpus > 0:
        due, size = arrivals[-1]
        arrivals = arrivals[:-1] + (((due, size - vcpus),) if size > vcpus else ())
        vcpus -= size
    return arrivals


def _shared_level(host: HostState) -> int:
    """`vcpus_used` includes pinned vCPUs, which add no load to the shared CPUs."""
    level: int = host.vcpus_used
    if host.numa_topology is not None:
        for cell in host.numa_topology.cells:
            level -= len(cell.pinned_cpus)
    return max(level, 0)
