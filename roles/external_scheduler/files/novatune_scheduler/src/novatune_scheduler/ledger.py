"""The shared vCPUs that each host has gained too recently for its samples to show them.

A worker knows its own placements at once. It sees the other workers' as a rise in `vcpus_used`,
once the compute node has reported them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from . import process
from .base import HostState, RequestSpec
from .names import HostKey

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


class Account:
    __slots__ = ("arrivals", "floor", "held", "level", "oldest", "pending", "seen", "used")

    def __init__(self, host: HostState, now: float) -> None:
        self.used: int = host.vcpus_used
        self.level = _shared_level(host)
        """Shared vCPUs on the host, with those that we have placed and it has not reported."""
        self.seen = now
        self.floor = 0
        self.held = 0.0
        """Until then `level` stays at `floor` or above; 0 when nothing is awaited."""
        self.arrivals: tuple[tuple[float, float], ...] = ()
        self.pending = 0.0
        self.oldest = math.inf

    def update(self, host: HostState, now: float, settle_time: float) -> None:
        if now >= self.held:
            self.floor, self.held = 0, 0.0
        level = max(_shared_level(host), self.floor)
        change, self.level, self.used = level - self.level, level, host.vcpus_used
        if change > 0:
            # After a long time without a look, only a part of the growth is likely to be recent.
            unseen = now - self.seen
            self.arrive(now, change * settle_time / unseen if unseen > settle_time else change)
        elif change < 0:
            self._leave(-change)

    def arrive(self, now: float, vcpus: float) -> None:
        self._keep((*self.arrivals, (now, vcpus)))

    def settle(self, before: float) -> None:
        self._keep([arrival for arrival in self.arrivals if arrival[0] > before])

    def _leave(self, vcpus: float) -> None:
        """Only net growth adds load, or short-lived guests would pile up here."""
        arrivals = list(self.arrivals)
        while arrivals and vcpus > 0:
            time, size = arrivals.pop()
            if size > vcpus:
                arrivals.append((time, size - vcpus))
            vcpus -= size
        self._keep(arrivals)

    def _keep(self, arrivals: Sequence[tuple[float, float]]) -> None:
        self.arrivals = tuple(arrivals)
        self.pending = sum(vcpus for _, vcpus in arrivals)
        self.oldest = arrivals[0][0] if arrivals else math.inf


class Ledger:
    def __init__(self, settle_time: float) -> None:
        self.lock = process.Lock()
        """Hold it while using accounts."""
        self._settle_time = settle_time
        self._accounts: dict[HostKey, Account] = {}
        self._swept = process.now()

    def accounts(self, hosts: Sequence[HostState], now: float) -> list[Account]:
        if now - self._swept > FORGET_TIME:
            self._accounts = {k: a for k, a in self._accounts.items() if a.seen > self._swept}
            self._swept = now
        get = self._accounts.get
        result = []
        for host in hosts:
            account = get((host.host, host.nodename))
            if account is None:
                account = self._accounts[host.host, host.nodename] = Account(host, now)
            elif account.used != host.vcpus_used or account.held:
                account.update(host, now, self._settle_time)
            account.seen = now
            result.append(account)
        return result

    def place(self, host: HostState, spec: RequestSpec) -> None:
        """Call this before Nova adds the guest to the HostState."""
        vcpus = shared_vcpus(spec)
        if vcpus:
            now = process.now()
            with self.lock:
                [account] = self.accounts([host], now)
                account.level += vcpus
                account.floor, account.held = account.level, now + REPORT_TIME
                account.arrive(now, vcpus)


def _shared_level(host: HostState) -> int:
    """`vcpus_used` includes pinned vCPUs, which add no load to the shared CPUs."""
    cells = host.numa_topology.cells if host.numa_topology else ()
    return max(int(host.vcpus_used) - sum(len(cell.pinned_cpus) for cell in cells), 0)
