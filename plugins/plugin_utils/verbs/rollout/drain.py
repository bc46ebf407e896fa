"""Check that hosts can be emptied, and empty one, a guest at a time."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property

from ....module_utils.host import HostError
from ...base.findings import Finding, Findings
from ...cloud.moves import Mover, in_transit, unconfirmed
from ...cloud.nova import Nova, Server
from ...destinations import cpusets
from ...destinations.guests import GroupHosts, Need, read_needs
from ...destinations.members import Member
from ...destinations.room import Cloud, Room, Rooms
from ...destinations.roster import Fleet
from ...host.guests import Census
from .settings import PREFIX, Settings
from .world import World

_MOST_TRIES = 8
_MOST_LOOKS = 20
_CALM = timedelta(minutes=10)


class UnseenError(Exception):
    """These hosts must be surveyed again before a guest is sent to them."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.names = names


def check(
    nova: Nova,
    batch: Sequence[tuple[Member, Settings]],
    rooms: Rooms,
    found: list[Finding],
    now: float = -math.inf,
) -> None:
    """Report each guest of these hosts that cannot move, or has nowhere to go.

    Without `now`, surveys of any age will do.
    """
    cloud = Cloud(rooms, [member.name for member, _ in batch], not nova.rewrites_cpu_sets())
    cloud.look_further()
    for member, settings in batch:
        host, findings = member.service or "", Findings(member.name, found)
        needs, obstacles = read_needs(nova, member, settings.cold_migration, cloud.group_hosts)
        for waiting in unconfirmed(nova, host):
            obstacles.append(f"guest {waiting.server} awaits the confirmation of a move")
        obstacles += _strangers(member.census, nova.servers(host))
        try:
            moves = _moves(cloud, host, needs, obstacles, now, best=False)
        except HostError as error:
            findings.error(error.code, str(error))
            continue
        for need, room in moves:
            cloud.book(need, cloud.rooms[room.host])
        if cloud.keeps_cpu_sets and moves:
            cpusets.warn_before(moves, cloud.rooms[host].offer, findings)


def await_calm(world: World, member: Member) -> Member:
    """A snapshot or a boot soon passes. Return the host without the guests that left meanwhile."""
    seen: set[str | None] = set()
    for _ in world.polls(_CALM):
        servers = world.nova.servers(member.service or "")
        seen.update(server.id for server in servers)
        busy = [server.label for server in servers if server.busy]
        if not busy:
            break
        world.say(member.name, f"waiting for {', '.join(busy)}")
    gone = seen.difference(server.id for server in servers)
    guests = tuple(guest for guest in member.census.guests if guest.uuid not in gone)
    return replace(member, census=replace(member.census, guests=guests))


def confirm_empty(nova: Nova, host: str, census: Census | None = None) -> None:
    """Without a census, only Nova is asked."""
    servers = nova.servers(host)
    remains = [
        *(f"Nova has {server.label} there" for server in servers),
        *(f"guest {uuid} is still migrating" for uuid in in_transit(nova, host)),
        *(_strangers(census, servers) if census else ()),
    ]
    if remains:
        raise HostError(
            "host-not-empty",
            f"The host is not empty after its drain: {'; '.join(remains)}. Move or remove what is "
            "left.",
        )


@dataclass
class Drain:
    world: World
    member: Member
    settings: Settings
    fleet: Fleet
    hold: Callable[[], object]
    """Raises if the host is no longer ours."""
    floaters: dict[str, list[str]] = field(default_factory=dict)
    """The unpinned guests that have moved live, by the inventory's name for their new host."""
    filled: set[str] = field(default_factory=set)
    """The hosts that got a guest with NUMA nodes or devices. Only a survey shows which it has."""

    @cached_property
    def _mover(self) -> Mover:
        limit = self.settings.migration_timeout
        return Mover(self.world.nova, self.world.polls, limit, f"{PREFIX}migration_timeout")

    @property
    def _host(self) -> str:
        return self.member.service or ""

    def run(self) -> None:
        try:
            self._move_all()
        except HostError as error:
            if error.code == "guest-has-no-room" and self.filled:
                raise UnseenError(sorted(self.filled)) from None
            raise

    def _move_all(self) -> None:
        """Guests that were scheduled before the host was disabled may still arrive."""
        nova = self.world.nova
        while self._settle():
            group_hosts: GroupHosts = {}
            needs, obstacles = read_needs(
                nova, self.member, self.settings.cold_migration, group_hosts
            )
            rooms = self._rooms_now()
            cloud = Cloud(rooms, [self.member.name], not nova.rewrites_cpu_sets(), group_hosts)
            cloud.look_further()
            moves = _moves(cloud, self._host, needs, obstacles, self.world.now(), best=True)
            for number, (need, room) in enumerate(moves, 1):
                self._place(cloud, need, room, f"{number} of {len(moves)}")

    def _settle(self) -> list[Server]:
        """Wait for what is under way, such as a killed run's migration. Return what is left."""
        nova = self.world.nova
        for _ in self.world.polls(self.settings.migration_timeout):
            self.hold()
            for waiting in unconfirmed(nova, self._host):
                if waiting.kind != "migration" or not self.settings.cold_migration:
                    raise HostError(
                        "guest-cannot-move",
                        f"Guest {waiting.server} awaits the confirmation of a move from here. Run "
                        "`openstack server resize confirm` or `revert` for it.",
                    )
                self._mover.confirm(waiting)
            busy = in_transit(nova, self._host)
            servers = nova.servers(self._host)
            busy += [server.id for server in servers if server.busy]
            if not busy:
                return servers
            self._say(f"waiting for {', '.join(sorted(set(busy)))}")
        raise self._mover.timed_out(", ".join(sorted(set(busy))))

    def _place(self, cloud: Cloud, need: Need, planned: Room, count: str) -> None:
        nova = self.world.nova
        tried: set[str] = set()
        while choices := _untried(cloud, need, planned, tried):
            choice = choices[0]
            tried.add(choice.host)
            self.hold()
            self.world.stop_if_asked()
            if choice.member.trusted_until < self.world.now():
                _require_seen(choices, self.world.now())
            server = nova.server(need.server.id)
            as_planned = (self._host, need.server.status, None)
            if not server or (server.host, server.status, server.task) != as_planned:
                return  # Its owner was quicker. The next round looks again.
            # Others fill hosts too.
            room = self._rooms_now().of([choice.member.name]).get(choice.host)
            if not room:
                continue
            cloud.rooms[room.host] = room
            if cloud.objection(need, room):
                if room.member.name in self.filled:
                    raise UnseenError(sorted(self.filled))
                continue
            self._say(f"moving {server.label} to {room.member.name}, {count}")
            if self._mover.move(server, room.host, room.member.name, live=need.live):
                cloud.book(need, room)
                if need.topology:
                    self.filled.add(room.member.name)
                if need.live and "PCPU" not in need.resources:
                    self.floaters.setdefault(room.member.name, []).append(server.id)
                return
            self._say(f"Nova refused {room.member.name} for {server.label}")
        raise HostError(
            "guest-has-no-room",
            f"No host has taken {cloud.explain(need)}. Nova's reason is in `openstack server "
            f"event list {need.server.id}`.",
        )

    def _rooms_now(self) -> Rooms:
        return Rooms(self.world.nova, self.fleet, self.settings.memory_ratio)

    def _say(self, text: str) -> None:
        self.world.say(self.member.name, f"drain: {text}")


def _untried(cloud: Cloud, need: Need, planned: Room, tried: set[str]) -> list[Room]:
    while left := _MOST_TRIES - len(tried):
        if choices := [room for room in cloud.choices(need) if room.host not in tried]:
            return sorted(choices, key=lambda room: room.host != planned.host)[:left]
        if not cloud.look_further():
            break
    return []


def _moves(
    cloud: Cloud,
    host: str,
    needs: Sequence[Need],
    obstacles: Sequence[str],
    now: float,
    *,
    best: bool,
) -> list[tuple[Need, Room]]:
    if obstacles:
        raise HostError(
            "guest-cannot-move",
            f"The host cannot be emptied: {'; '.join(obstacles)}. Mend those guests, or move them "
            "yourself.",
        )
    if needs and not (host in cloud.rooms and cloud.rooms[host].service.up):
        raise HostError(
            "guest-cannot-move",
            "The host's guests cannot leave. Either its nova-compute is down, or its resources "
            "cannot be read from Placement and the survey. Check `openstack compute service "
            "list`, and survey the host again.",
        )
    moves, homeless = cloud.pack(needs, best=best)
    if homeless:
        # An old survey may be wrong about that. But a large cloud is not surveyed whole for it.
        others = list(filter(cloud.in_service, cloud.rooms.values()))
        few = sum(room.member.trusted_until >= now for room in others) < _MOST_LOOKS
        _require_seen((room for room in others if few or not room.member.census.platform), now)
        raise HostError(
            "guest-has-no-room",
            f"No host has room for {'; '.join(homeless)}. Make room on a host of the same kind, "
            "or survey the others again.",
        )
    _require_seen((room for _, room in moves), now)
    return moves


def _require_seen(rooms: Iterable[Room], now: float) -> None:
    old = {r.member.name for r in rooms if r.member.trusted_until < now and not r.member.silent}
    if old:
        raise UnseenError(sorted(old)[:_MOST_LOOKS])


def _strangers(census: Census, servers: Sequence[Server]) -> list[str]:
    known = {server.id for server in servers}
    return [
        *(
            f"libvirt has {g.label}, which Nova does not list on this host"
            for g in census.guests
            if g.uuid not in known
        ),
        *(f"libvirt may have other guests, since {gap}" for gap in census.gaps),
    ]
