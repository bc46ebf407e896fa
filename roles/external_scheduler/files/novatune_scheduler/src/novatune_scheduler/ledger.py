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


class Arrivals:
    """The vCPUs that came within one settle time."""

    __slots__ = ("due", "entries", "settle_time", "vcpus")

    def __init__(self, settle_time: float) -> None:
        self.settle_time = settle_time
        self.entries: tuple[tuple[float, float], ...] = ()
        """When a sample will show them, and how many."""
        self.vcpus = 0.0
        self.due = math.inf

    def add(self, now: float, vcpus: float, unseen: float = 0.0) -> None:
        # After a long time without a look, only a part of the growth is likely to be recent.
        if unseen > self.settle_time:
            vcpus *= self.settle_time / unseen
        self._keep((*self.entries, (now + self.settle_time, vcpus)))

    def remove(self, vcpus: float) -> None:
        """Only net growth adds load, or short-lived guests would pile up here."""
        entries = list(self.entries)
        while entries and vcpus > 0:
            due, size = entries.pop()
            if size > vcpus:
                entries.append((due, size - vcpus))
            vcpus -= size
        self._keep(entries)

    def settle(self, sampled: float) -> None:
        self._keep([entry for entry in self.entries if entry[0] > sampled])

    def _keep(self, entries: Sequence[tuple[float, float]]) -> None:
        self.entries = tuple(entries)
        self.vcpus = sum(vcpus for _, vcpus in entries)
        self.due = entries[0][0] if entries else math.inf


class Account:
    __slots__ = ("arrivals", "floor", "held", "level", "seen", "used")

    def __init__(self, host: HostState, now: float, settle_times: Sequence[float]) -> None:
        self.used: int = host.vcpus_used
        self.level = _shared_level(host)
        """Shared vCPUs on the host, with those that we have placed and it has not reported."""
        self.seen = now
        self.floor = 0
        self.held = 0.0
        """Until then `level` stays at `floor` or above; 0 when nothing is awaited."""
        self.arrivals = tuple(map(Arrivals, settle_times))

    def update(self, host: HostState, now: float) -> None:
        if now >= self.held:
            self.floor, self.held = 0, 0.0
        level = max(_shared_level(host), self.floor)
        change, self.level, self.used = level - self.level, level, host.vcpus_used
        for arrivals in self.arrivals:
            if change > 0:
                arrivals.add(now, change, now - self.seen)
            elif change < 0:
                arrivals.remove(-change)


class Ledger:
    def __init__(self, settle_times: Sequence[float]) -> None:
        self.lock = process.Lock()
        """Hold it while using accounts."""
        self._settle_times = settle_times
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
                account = self._accounts[host.host, host.nodename] = Account(
                    host, now, self._settle_times
                )
            elif account.used != host.vcpus_used or account.held:
                account.update(host, now)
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
                for arrivals in account.arrivals:
                    arrivals.add(now, vcpus)


def _shared_level(host: HostState) -> int:
    """`vcpus_used` includes pinned vCPUs, which add no load to the shared CPUs."""
    cells = host.numa_topology.cells if host.numa_topology else ()
    return max(int(host.vcpus_used) - sum(len(cell.pinned_cpus) for cell in cells), 0)
