"""The shared vCPUs that each host has gained too recently for its samples to show them.

A worker knows its own placements at once. It sees the other workers' as a rise in `vcpus_used`,
once the compute node has reported them.
"""

from __future__ import annotations

from .base import HostState, RequestSpec
from .options import Settings

REPORT_TIME = 60.0
"""Seconds that a compute node has to report a guest, before we take it that the build failed."""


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
    """vCPUs that only a sample from `delay` seconds after their arrival shows."""

    __slots__ = ("_delay", "_vcpus", "_waiting")

    def __init__(self, delay: float) -> None:
        self._delay = delay
        self._vcpus = 0.0
        self._waiting: list[tuple[float, float]] = []
        """When a sample will show some, and how many they are; oldest first."""

    def add(self, now: float, vcpus: float, unseen: float = 0.0) -> None:
        # After a long time without a look, only a part of the growth is likely to be recent.
        if unseen > self._delay:
            vcpus = vcpus * self._delay / unseen
        self._waiting.append((now + self._delay, vcpus))
        self._vcpus += vcpus

    def remove(self, vcpus: float) -> None:
        """The newest go first."""
        while self._waiting and vcpus > 0:
            due, size = self._waiting.pop()
            if size > vcpus:
                self._waiting.append((due, size - vcpus))
                size = vcpus
            self._vcpus -= size
            vcpus -= size

    def missing_from(self, sampled: float) -> float:
        """Return how many a sample of that time does not show, and forget the others."""
        waiting = self._waiting
        while waiting and waiting[0][0] <= sampled:
            self._vcpus -= waiting.pop(0)[1]
        if not waiting:
            self._vcpus = 0.0  # Rounding leaves a rest.
        return self._vcpus


class Account:
    """One host's arrivals, kept once for its present load and once for its peak."""

    __slots__ = ("empty", "floor", "held", "level", "recent", "seen", "unpeaked")

    def __init__(self, host: HostState, now: float, settings: Settings) -> None:
        self.level = _shared_level(host)
        """Shared vCPUs on the host, with those that we have placed and it has not reported."""
        self.seen = now
        self.floor = 0
        self.held = 0.0
        """Until then `level` stays at `floor` or above; 0 when nothing is awaited."""
        self.empty = not (self.level and host.num_instances)
        """Of shared guests. `reserved_host_cpus` counts as used, so the level cannot tell."""
        self.recent = Arrivals(settings.settle_time)
        self.unpeaked = Arrivals(settings.peak_settle_time)

    def update(self, host: HostState, now: float) -> None:
        if now >= self.held:
            self.floor, self.held = 0, 0.0
        level = max(_shared_level(host), self.floor)
        change, self.level = level - self.level, level
        self.empty = not (level and (host.num_instances or self.held))
        if change > 0:
            self.recent.add(now, change, now - self.seen)
            self.unpeaked.add(now, change, now - self.seen)
        elif change < 0:
            # Only net growth adds load, or short-lived guests would pile up here.
            self.recent.remove(-change)
            self.unpeaked.remove(-change)
        self.seen = now

    def place(self, now: float, vcpus: int) -> None:
        self.level += vcpus
        self.floor, self.held, self.empty = self.level, now + REPORT_TIME, False
        self.recent.add(now, vcpus)
        self.unpeaked.add(now, vcpus)


def _shared_level(host: HostState) -> int:
    """`vcpus_used` includes pinned vCPUs, which add no load to the shared CPUs."""
    level: int = host.vcpus_used
    if host.numa_topology is not None:
        for cell in host.numa_topology.cells:
            level -= len(cell.pinned_cpus)
    return max(level, 0)
