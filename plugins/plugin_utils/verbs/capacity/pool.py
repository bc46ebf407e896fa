"""One aggregate's load, and what each check makes of it."""

import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from .hosts import RESOURCES, Amounts, Host
from .settings import Policy

Vote = Literal["in", "none", "out"]
# As in the Nomad Autoscaler: within 1% of the target, nothing moves.
THRESHOLD = Fraction(1, 100)


def safest(votes: Iterable[Vote]) -> Vote:
    """The vote that keeps the most capacity."""
    return max(votes, key=("in", "none", "out").index)


@dataclass
class Load:
    """One resource, on the hosts that are in service."""

    used: int
    sizes: list[int]
    """In ascending order."""
    capacity: int

    @property
    def percent(self) -> float | None:
        return round(100 * self.used / self.capacity, 1) if self.capacity else None

    def lack(self, target: Fraction) -> Fraction:
        """The capacity to add for the target. Below 0, there is some to spare."""
        return self.used * 100 / target - self.capacity

    def lack_after(self, failures: int) -> int:
        """The same for the guests to fit at all, once the largest hosts have failed."""
        return self.used - self.capacity + (sum(self.sizes[-failures:]) if failures else 0)

    def vote(self, target: Fraction) -> Vote:
        lack, band = self.lack(target), THRESHOLD * self.capacity
        if lack > band:
            return "out"
        return "in" if lack < -band and -lack >= self.sizes[0] else "none"


class Pool:
    """Hosts come and go with `add` and `remove`. What the guests use stays, since they move."""

    def __init__(self, name: str, policy: Policy, hosts: Sequence[Host]) -> None:
        self.name, self.policy, self.hosts = name, policy, hosts
        active = [host for host in hosts if host.state == "active"]
        self.count = len(active)
        self.loads = {}
        for resource in RESOURCES:
            # Guests of a host that is disabled or down need a place too.
            used = sum(host.used[resource] for host in hosts)
            sizes = sorted(host.capacity.get(resource, 0) for host in active)
            if used or any(sizes):
                self.loads[resource] = Load(used, sizes, sum(sizes))

    def add(self, capacity: Amounts) -> None:
        self.count += 1
        for resource, load in self.loads.items():
            bisect.insort(load.sizes, capacity.get(resource, 0))
            load.capacity += capacity.get(resource, 0)

    def remove(self, capacity: Amounts) -> None:
        self.count -= 1
        for resource, load in self.loads.items():
            del load.sizes[bisect.bisect_left(load.sizes, capacity.get(resource, 0))]
            load.capacity -= capacity.get(resource, 0)

    @property
    def is_at_max(self) -> bool:
        return self.policy.max is not None and self.count >= self.policy.max

    @property
    def survives(self) -> bool:
        return all(load.lack_after(self.policy.host_failures) <= 0 for load in self.loads.values())

    def votes(self) -> dict[str, Vote]:
        """The last three can call for hosts or hold on to them, and `in` means no objection."""
        votes = {name: load.vote(self.policy.target) for name, load in self.loads.items()}
        above_min = self.count - self.policy.min
        votes["host_failures"] = "in" if self.survives else "out"
        votes["min"] = "in" if above_min > 0 else "out" if above_min else "none"
        votes["data"] = "none" if any(host.missing for host in self.hosts) else "in"
        return votes

    def objection_to_removing(self, host: Host) -> str | None:
        self.remove(host.capacity)
        try:
            if self.count < self.policy.min:
                return f"{self.name} would fall below its min"
            if any(load.lack(self.policy.target) > 0 for load in self.loads.values()):
                return f"{self.name} would pass its target"
            return None if self.survives else f"{self.name} would not survive a host failure"
        finally:
            self.add(host.capacity)
