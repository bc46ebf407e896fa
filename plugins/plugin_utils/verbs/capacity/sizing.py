"""Say which hosts to enable and to drain, for all pools at once, since they share hosts."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from ...base.words import some
from .hosts import Host
from .packing import Packing
from .pool import Pool, Vote, safest


@dataclass
class Advice:
    pool: Pool
    """As it would be afterwards."""
    before: Pool
    votes: Mapping[str, Vote]
    enable: list[Host] = field(default_factory=list)
    drain: list[Host] = field(default_factory=list)
    """The least busy first."""
    lacking: int = 0
    """Hosts to add beyond the spares, each of the pool's median size."""
    beyond_max: int = 0
    held: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The hosts that the checks would let go, by why they stay."""

    @property
    def action(self) -> Vote:
        return "out" if self.enable or self.lacking else "in" if self.drain else "none"

    @property
    def needed(self) -> int:
        return self.before.count + len(self.enable) + self.lacking - len(self.drain)


def advise(
    pools: Sequence[Pool], keep: Collection[str], unknown: Sequence[str], storage: Mapping[str, str]
) -> list[Advice]:
    """`unknown` are to be kept too, and could be any of the hosts. `storage` is by host."""
    advice = [Advice(Pool(p.name, p.policy, p.hosts), p, p.votes()) for p in pools]
    of_host: dict[str, list[Advice]] = defaultdict(list)
    for entry in advice:
        for host in entry.pool.hosts:
            of_host[host.name].append(entry)
    # A small pool has little choice, and what it enables may be enough for a large one.
    growing = [entry for entry in advice if safest(entry.votes.values()) == "out"]
    for entry in sorted(growing, key=lambda entry: len(entry.pool.hosts)):
        _enable_spares(entry, of_host)
    for entry in growing:
        _count_lacking(entry)
    _drain(advice, of_host, keep, unknown, storage)
    return advice


def _gaps(entry: Advice) -> dict[str, Fraction | int]:
    """The capacity still lacking. A resource that was within the threshold may stay there."""
    policy = entry.pool.policy
    gaps = {
        resource: max(
            load.lack(policy.target) if entry.votes[resource] == "out" else 0,
            load.lack_after(policy.host_failures),
        )
        for resource, load in entry.pool.loads.items()
    }
    return {resource: gap for resource, gap in gaps.items() if gap > 0}


def _enable_spares(entry: Advice, of_host: Mapping[str, Sequence[Advice]]) -> None:
    pool, enabled = entry.pool, {host.name for host in entry.enable}
    spares = {h.name: h for h in pool.hosts if h.state == "spare" and h.name not in enabled}
    while (gaps := _gaps(entry)) or pool.count < pool.policy.min:
        shares = {resource: float(gap) for resource, gap in gaps.items()}
        # What closes most of the gaps, then what is running, then the smallest that does.
        choices = [
            (-cover, not host.up, host.capacity.get("MEMORY_MB", 0), name)
            for name, host in spares.items()
            if not any(other.pool.is_at_max for other in of_host[name])
            for cover in [sum(min(host.capacity.get(r, 0) / gap, 1) for r, gap in shares.items())]
            if cover or pool.count < pool.policy.min
        ]
        if not choices:
            return
        host = spares.pop(min(choices)[-1])
        for other in of_host[host.name]:
            other.pool.add(host.capacity)
            other.enable.append(host)


def _count_lacking(entry: Advice) -> None:
    pool = entry.pool
    typical = {
        resource: statistics.median_low(sizes)
        for resource in pool.loads
        if (
            sizes := [host.capacity[resource] for host in pool.hosts if host.capacity.get(resource)]
        )
    }
    while _gaps(entry).keys() & typical or pool.count < pool.policy.min:
        if pool.is_at_max:
            entry.beyond_max += 1
        else:
            entry.lacking += 1
        pool.add(typical)
    for _ in range(entry.beyond_max):
        pool.remove(typical)


def _drain(
    advice: Sequence[Advice],
    of_host: Mapping[str, Sequence[Advice]],
    keep: Collection[str],
    unknown: Sequence[str],
    storage: Mapping[str, str],
) -> None:
    hosts = {host.name: host for entry in advice for host in entry.pool.hosts}
    by_load = sorted(hosts.values(), key=lambda host: (host.busy, host.name))
    # A guest is bound to its kind of storage, and may be to its zone and to any aggregate. So it
    # moves only among equals.
    kinds = {
        name: (host.zone, storage.get(name), *(entry.pool.name for entry in of_host[name]))
        for name, host in hosts.items()
    }
    enabled = {host.name for entry in advice for host in entry.enable}
    receivers = defaultdict(list)
    for host in reversed(by_load):
        if host.state == "active" or host.name in enabled:
            receivers[kinds[host.name]].append(host)
    packings = {kind: Packing(members) for kind, members in receivers.items()}
    stranded = {
        kind: host.name
        for host in by_load
        if host.state != "active" and host.name not in enabled and host.guests
        if (kind := kinds[host.name]) in packings and not packings[kind].vacate(host)
    }

    def objection(host: Host) -> str | None:
        if host.name in keep:
            return "they are in novatune_capacity_keep"
        if unknown:
            return (
                f"novatune_capacity_keep has {some(unknown)}, which is not Nova's name for a host"
            )
        for entry in of_host[host.name]:
            if not _shrinks(entry):
                return f"{entry.pool.name} is not to shrink"
            if reason := entry.pool.objection_to_removing(host):
                return reason
        if kinds[host.name] in stranded:
            return f"the guests of {stranded[kinds[host.name]]} need a place first"
        return None if packings[kinds[host.name]].vacate(host) else "a guest fits on no other host"

    for host in by_load:
        shrinking = list(filter(_shrinks, of_host[host.name]))
        if host.state == "active" and shrinking:
            reason = objection(host)
            for entry in shrinking:
                if reason:
                    entry.held[reason].append(host.name)
                else:
                    entry.pool.remove(host.capacity)
                    entry.drain.append(host)


def _shrinks(entry: Advice) -> bool:
    return safest(entry.votes.values()) == "in" and not entry.enable
