"""Where guests can go. Nova's scheduler has the last word, but may not guard ordinary memory."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..cloud.nova import Nova, Server, Service
from ..flavors.devices import free_devices, with_devices
from ..flavors.occupied import left_by
from ..flavors.shape import HostShape
from ..host.pools import SMALL_KB
from . import likeness, numa
from .guests import GroupHosts, Need, page_kb
from .members import Member, Offer
from .processors import Processors
from .roster import FIRST_LOOK, Fleet

_AGGREGATE_KEY = "aggregate_instance_extra_specs:"
_SMT = "HW_CPU_HYPERTHREADING"
_WIDENING = 4


@dataclass(frozen=True)
class Room:
    member: Member
    offer: Offer
    service: Service
    free: Mapping[str, float]
    most: Mapping[str, int]
    ordinary_mb: float
    paged_mb: int = 0
    traits: frozenset[str] = frozenset()
    metadata: Collection[tuple[str, str]] = ()
    nodes: HostShape | None = None
    """What its NUMA nodes have left. None is unknown."""

    @property
    def host(self) -> str:
        return self.service.host

    def holding(self, need: Need) -> Room:
        asked, mb = self._asked(need), need.server.memory_mb
        ordinary_mb, paged_mb = (mb, 0) if need.page_kb is None else (0, mb)
        return replace(
            self,
            free={name: free - asked.get(name, 0) for name, free in self.free.items()},
            ordinary_mb=self.ordinary_mb - ordinary_mb,
            paged_mb=self.paged_mb - paged_mb,
            nodes=numa.holding(self.nodes, need.topology),
        )

    def lacks(self, need: Need) -> str | None:
        for name, amount in self._asked(need).items():
            if amount > min(self.free.get(name, 0), self.most.get(name, 0)):
                return f"too little {name}"
        uses = {
            "hugepages": need.page_kb is not None,
            "PCI devices": need.topology and need.topology.devices,
        }
        for name in self.offer.fading:
            if self._asked(need).get(name) or uses.get(name):
                return f"{name} that its next deploy or boot takes away"
        if need.page_kb is None and need.server.memory_mb > self.ordinary_mb:
            return "too little ordinary memory"
        has_size = not need.page_kb or need.page_kb in self.offer.pages_mb
        if need.page_kb is not None and not (has_size and need.server.memory_mb <= self.paged_mb):
            return "too few hugepages"
        if not need.topology:
            return None
        policy = need.topology.thread_policy
        # Where there are PCPUs, Nova turns these policies into a trait.
        if "PCPU" in self.free and policy == ("isolate" if _SMT in self.traits else "require"):
            return f"the trait {_SMT}"
        page = SMALL_KB if need.page_kb is None else need.page_kb
        return numa.lacks(self.nodes, need.topology, page if need.live else None)

    def _asked(self, need: Need) -> Mapping[str, int]:
        """A guest that was pinned before there were CPU sets holds VCPUs, and moves onto PCPUs."""
        asked = Counter(need.resources)
        if need.server.specs.get("hw:cpu_policy") == "dedicated" and "PCPU" in self.free:
            asked["PCPU"] += asked.pop("VCPU", 0)
        return asked


def _nodes_left(
    member: Member, residents: Sequence[Server] | None, ratios: Mapping[str, float]
) -> HostShape | None:
    """Nova's list of `residents`, where it was asked for, is newer than the survey's."""
    state, domains = member.offer.state if member.offer else None, member.census.by_uuid
    known = [domains[server.id] for server in residents or () if server.id in domains]
    guests = member.census.guests if residents is None else known
    if not (state and (left := left_by(guests, state))):
        return None
    lines, free = state.passthrough, free_devices(state, guests)
    if free is not None and lines.known and (state.survey.pci or not lines.specs):
        # At a move, Nova looks the alias up on the destination.
        left = with_devices(left, state.survey, free, lines.by_name)
    # Nova keeps the ratios that a host began with, whatever today's defaults are.
    cpu, ram = ratios.get("VCPU", left.cpu_ratio), ratios.get("MEMORY_MB", left.ram_ratio)
    left = replace(left, cpu_ratio=cpu, ram_ratio=ram)
    for server in sorted(residents or (), key=lambda server: -server.memory_mb):
        if server.id not in domains:
            left = numa.holding(left, numa.request(server, None, state))
    return left


@dataclass
class Rooms:
    """The room on each host, read once, when it is first asked for."""

    nova: Nova
    fleet: Fleet
    memory_ratio: float
    _read: dict[str, Room | None] = field(default_factory=dict)

    def of(self, names: Sequence[str]) -> dict[str, Room]:
        if unread := [name for name in names if name not in self._read]:
            rooms = self._ask(self.fleet.members(unread)).values()
            self._read |= dict.fromkeys(unread) | {room.member.name: room for room in rooms}
        return {room.host: room for name in names if (room := self._read[name])}

    @cached_property
    def _metadata(self) -> dict[str, set[tuple[str, str]]]:
        return self.nova.aggregate_metadata()

    def _ask(self, members: Collection[Member]) -> dict[str, Room]:
        """A host that has no survey has no room, since its hugepages are unknown."""
        nova, by_host = self.nova, {member.service: member for member in members if member.service}
        services = nova.services_of(by_host)
        rooms = {}
        for host, provider in nova.providers(by_host).items():
            member = by_host[host]
            if not member.offer or host not in services:
                continue
            has_devices = member.offer.state and member.offer.state.passthrough.aliases
            tuned = member.offer.pages_mb or "PCPU" in provider.free or has_devices
            residents = None if not tuned else nova.servers(host) if provider.used_mb else []
            paged = sum(
                s.memory_mb for s in residents or () if page_kb(s, member.census) is not None
            )
            ratio = self.memory_ratio
            if member.offer.guarded:
                ratio = min(ratio, provider.ratios.get("MEMORY_MB", ratio))
            rooms[host] = Room(
                member,
                member.offer,
                services[host],
                provider.free,
                provider.most,
                # Placement counts the guests that are on their way too.
                member.offer.ordinary_mb * ratio - max(provider.used_mb - paged, 0),
                sum(member.offer.pages_mb.values()) - paged,
                provider.traits,
                self._metadata.get(host, ()),
                _nodes_left(member, residents, provider.ratios),
            )
        return rooms


@dataclass
class Cloud:
    """The hosts that have been looked at. No guest is refused before those are all."""

    supply: Rooms
    leaving: Sequence[str]
    """The hosts that are being drained."""
    keeps_cpu_sets: bool = False
    """Whether a moved guest may stay on the CPUs that it had on its old host."""
    group_hosts: GroupHosts = field(default_factory=dict)
    rooms: dict[str, Room] = field(default_factory=dict)
    seen: frozenset[str] = frozenset()
    _reach: int = FIRST_LOOK
    _processors: Processors = field(default_factory=lambda: Processors(()))

    def look_further(self) -> bool:
        """Take in more hosts, at first the likeliest few. Return False if there are no more."""
        names = self.supply.fleet.near(self.leaving, self._reach)
        if len(names) == len(self.seen):
            return False
        self._reach *= _WIDENING
        self.take_in(names)
        return True

    def take_in(self, names: Sequence[str]) -> None:
        self.seen = self.seen.union(names)
        self.rooms = self.supply.of(names) | self.rooms
        self._processors = Processors(room.member.census for room in self.rooms.values())

    def may_do_better(self, need: Need, room: Room) -> bool:
        """Whether a host that has not been looked at could come before this one."""
        if self._strays(need, room):
            return True
        if not room.member.due or all(name in self.seen for name in self.supply.fleet.settled):
            return False
        # Where the change is to the shared set, a finished host comes last for such a guest.
        return not any(self._strays(need, r) for r in self.rooms.values() if not r.member.due)

    def in_service(self, room: Room) -> bool:
        return room.member.name not in self.leaving and room.service.enabled and room.service.up

    def _strays(self, need: Need, room: Room) -> bool:
        source = self.rooms[need.server.host or ""]
        return self.keeps_cpu_sets and would_stray(need, source.offer, room.offer)

    def objection(self, need: Need, room: Room) -> str | None:
        source = self.rooms[need.server.host or ""]
        if not self.in_service(room):
            return "not in service"
        if room.service.zone != source.service.zone:
            return "another zone"
        if unlike := likeness.objection(need, source.member, room.member, self._processors):
            return unlike
        if any(self.group_hosts[g][room.host] >= most for g, most in need.apart.items()):
            return "anti-affinity"
        for key, value in need.server.specs.items():
            trait, pair = key.removeprefix("trait:"), (key.removeprefix(_AGGREGATE_KEY), value)
            if key != trait and (trait in room.traits) != (value == "required"):
                return f"the trait {trait}"
            # Where the source does not match either, the filter is not in force.
            if key != pair[0] and pair in source.metadata and pair not in room.metadata:
                return "another aggregate"
        return room.lacks(need)

    def choices(self, need: Need, *, tight: bool = False) -> list[Room]:
        """Finished hosts come first, so that a guest moves once if it can."""

        def rank(room: Room) -> tuple[object, ...]:
            spare = room.ordinary_mb if need.page_kb is None else room.paged_mb
            if tight:
                return spare, room.host
            return self._strays(need, room), room.member.rank, -spare, room.host

        return sorted((r for r in self.rooms.values() if not self.objection(need, r)), key=rank)

    def book(self, need: Need, room: Room) -> None:
        self.rooms[room.host] = room.holding(need)
        for group in need.apart:
            self.group_hosts[group][room.host] += 1

    def pack(
        self, needs: Sequence[Need], *, best: bool
    ) -> tuple[list[tuple[Need, Room]], list[str]]:
        """Return the moves, largest first, and words for each guest that has nowhere to go.

        Without `best`, any host will do on which the guest's CPUs come out right.
        """
        is_lacking = self.may_do_better if best else self._strays
        while True:
            moves, homeless = self._pack(needs, tight=False)
            if homeless and not (tight := self._pack(needs, tight=True))[1]:
                moves, homeless = tight
            will_do = not homeless and not any(is_lacking(*move) for move in moves)
            if will_do or not self.look_further():
                return moves, homeless

    def _pack(
        self, needs: Sequence[Need], tight: bool
    ) -> tuple[list[tuple[Need, Room]], list[str]]:
        trial = replace(self, rooms=dict(self.rooms), group_hosts=copy.deepcopy(self.group_hosts))
        moves, homeless = [], []
        for need in sorted(needs, key=lambda need: (-need.server.memory_mb, need.server.id)):
            if choices := trial.choices(need, tight=tight):
                trial.book(need, choices[0])
                moves.append((need, choices[0]))
            else:
                homeless.append(trial.explain(need))
        return moves, homeless

    def explain(self, need: Need) -> str:
        others = [room for room in self.rooms.values() if room.host != need.server.host]
        reasons = Counter(self.objection(need, room) or "refused by Nova" for room in others)
        counts = ", ".join(f"{reason}: {count}" for reason, count in reasons.most_common())
        return f"{need.server.label}, {need.server.memory_mb} MiB ({counts or 'no other host'})"


def would_stray(need: Need, source: Offer, destination: Offer) -> bool:
    """Nova fits a guest with a NUMA topology anew in all releases."""
    differ = (source.confines or destination.confines) and source.floating != destination.floating
    return need.live and not need.topology and differ
