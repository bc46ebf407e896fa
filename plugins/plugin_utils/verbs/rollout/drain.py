"""Check that hosts can be emptied, and empty one, a guest at a time."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from ....module_utils.host import HostError
from ...base.findings import Finding, Findings
from ...cloud.nova import Migration, Nova, Server, UnansweredError
from ...host.guests import Census
from . import cpusets
from .guests import Load, Need
from .members import Member
from .room import Cloud, Room, read_rooms
from .settings import PREFIX, Settings
from .world import World

_MOST_TRIES = 8
_MOST_LOOKS = 20
_ARRIVAL = timedelta(minutes=1)
_CALM = timedelta(minutes=10)
_UNCONFIRMED = "finished"
_MOVED = ("completed", "confirmed")
_FAILED = ("error", "failed", "cancelled", "reverted")


class UnseenError(Exception):
    """These hosts must be surveyed again before a guest is sent to them."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.names = names


def check(
    nova: Nova,
    batch: Sequence[tuple[Member, Settings]],
    rooms: Mapping[str, Room],
    found: list[Finding],
    now: float = -math.inf,
) -> None:
    """Report each guest of these hosts that cannot move, or has nowhere to go.

    Without `now`, surveys of any age will do.
    """
    load = Load()
    cloud = Cloud(dict(rooms), [m.service or "" for m, _ in batch], load.group_hosts)
    cloud.keeps_cpu_sets = not nova.rewrites_cpu_sets()
    for member, settings in batch:
        host, findings = member.service or "", Findings(member.name, found)
        load.read(nova, member, settings.cold_migration)
        obstacles = [
            *load.obstacles[host],
            *(
                f"server {m.server} awaits the confirmation of a move"
                for m in _unconfirmed(nova, host)
            ),
            *_strangers(member.census, nova.servers(host)),
        ]
        try:
            moves = _moves(cloud, host, load.needs[host], obstacles, now)
        except HostError as error:
            findings.error(error.code, str(error))
            continue
        for need, room in moves:
            cloud.book(need, cloud.rooms[room.host])
        if cloud.keeps_cpu_sets and moves:
            cpusets.warn_before(moves, rooms[host].offer, findings)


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
        *(f"server {uuid} is on its way" for uuid in _in_transit(nova, host)),
        *(_strangers(census, servers) if census else ()),
    ]
    if remains:
        raise HostError("host-not-empty", f"It is not empty: {'; '.join(remains)}. Mend that.")


@dataclass
class Drain:
    world: World
    member: Member
    settings: Settings
    fleet: Collection[Member]
    hold: Callable[[], object]
    """Raises if the host is no longer ours."""
    floaters: dict[str, list[str]] = field(default_factory=dict)
    """The unpinned guests that have moved live, by the inventory's name for their new host."""
    filled: set[str] = field(default_factory=set)
    """The hosts that got a guest with a NUMA topology. Only a survey shows where Nova put it."""
    _confirmed: set[str] = field(default_factory=set)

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
            load = Load()
            load.read(nova, self.member, self.settings.cold_migration)
            rooms = read_rooms(nova, self.fleet, self.settings.memory_ratio)
            cloud = Cloud(rooms, [self._host], load.group_hosts, not nova.rewrites_cpu_sets())
            needs, obstacles = load.needs[self._host], load.obstacles[self._host]
            moves = _moves(cloud, self._host, needs, obstacles, self.world.now())
            for number, (need, room) in enumerate(moves, 1):
                self._place(cloud, need, room, f"{number} of {len(moves)}")

    def _settle(self) -> list[Server]:
        """Wait for what is under way, such as a killed run's migration. Return what is left."""
        nova = self.world.nova
        for _ in self.world.polls(self.settings.migration_timeout):
            self.hold()
            for waiting in _unconfirmed(nova, self._host):
                if waiting.kind != "migration" or not self.settings.cold_migration:
                    raise HostError(
                        "guest-cannot-move",
                        f"Server {waiting.server} awaits the confirmation of a move from here. "
                        "Have that confirmed or reverted.",
                    )
                self._confirm(waiting)
            busy = _in_transit(nova, self._host)
            servers = nova.servers(self._host)
            busy += [server.id for server in servers if server.busy]
            if not busy:
                return servers
            self._say(f"waiting for {', '.join(sorted(set(busy)))}")
        raise self._timed_out(", ".join(sorted(set(busy))))

    def _place(self, cloud: Cloud, need: Need, planned: Room, count: str) -> None:
        nova = self.world.nova
        choices = sorted(cloud.choices(need), key=lambda room: room.host != planned.host)
        del choices[_MOST_TRIES:]
        for index, choice in enumerate(choices):
            self.hold()
            self.world.stop_if_asked()
            if choice.member.trusted_until < self.world.now():
                _require_seen(choices[index:], self.world.now())
            server = nova.server(need.server.id)
            if not server or (server.host, server.status, server.task) != (
                self._host,
                need.server.status,
                None,
            ):
                return  # Its owner was quicker. The next round looks again.
            # Others fill hosts too.
            room = read_rooms(nova, [choice.member], self.settings.memory_ratio).get(choice.host)
            if not room:
                continue
            cloud.rooms[room.host] = room
            if cloud.objection(need, room):
                if room.member.name in self.filled:
                    raise UnseenError(sorted(self.filled))
                continue
            self._say(f"moving {server.label} to {room.member.name}, {count}")
            if self._move(need, room):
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

    def _move(self, need: Need, room: Room) -> bool:
        """Return False if Nova refused the destination before it touched the guest."""
        nova, uuid = self.world.nova, need.server.id
        earlier = {migration.id for migration in nova.migrations(instance_uuid=uuid)}
        try:
            nova.migrate(need.server, room.host, live=need.live)
        except UnansweredError:
            # It may have arrived, so it is not sent again.
            looks = (nova.migrations(instance_uuid=uuid) for _ in self.world.polls(_ARRIVAL))
            if not any(m.id not in earlier for records in looks for m in records):
                raise
        for _ in self.world.polls(self.settings.migration_timeout):
            # The task state clears before a migration ends, so the record counts too.
            records = [m for m in nova.migrations(instance_uuid=uuid) if m.id not in earlier]
            server = nova.server(uuid)
            if not server:
                return True
            if not records or server.task:
                continue
            status = records[0].status
            if status == _UNCONFIRMED:
                self._confirm(records[0])
            elif status in _MOVED and server.host != self._host and server.status != "ERROR":
                return True
            elif status in (*_MOVED, *_FAILED):
                if server.status == need.server.status and not nova.began_to_move(server):
                    return False
                raise HostError(
                    "migration-failed",
                    f"The migration of {server.label} to {room.member.name} ended as {status}, and "
                    f"it is {server.status} on {server.host}. See both hosts' nova-compute.log.",
                )
        raise self._timed_out(need.server.label)

    def _confirm(self, migration: Migration) -> None:
        server = self.world.nova.server(migration.server)
        waits = server and server.status == "VERIFY_RESIZE" and not server.task
        if waits and migration.id not in self._confirmed:
            self._confirmed.add(migration.id)
            # The caller watches the record, and so sees whether it has arrived.
            with contextlib.suppress(UnansweredError):
                self.world.nova.confirm(migration.server)

    def _say(self, text: str) -> None:
        self.world.say(self.member.name, f"drain: {text}")

    def _timed_out(self, what: str) -> HostError:
        return HostError(
            "migration-failed",
            f"Nova is still busy with {what} after {self.settings.migration_timeout} "
            f"({PREFIX}migration_timeout). Nothing was aborted.",
        )


def _moves(
    cloud: Cloud, host: str, needs: Sequence[Need], obstacles: Sequence[str], now: float
) -> list[tuple[Need, Room]]:
    if obstacles:
        raise HostError(
            "guest-cannot-move",
            f"It cannot be emptied: {'; '.join(obstacles)}. Mend or move those.",
        )
    if needs and not (host in cloud.rooms and cloud.rooms[host].service.up):
        raise HostError(
            "guest-cannot-move",
            "Its guests cannot leave, since its nova-compute is down, or its resources cannot be "
            "read from Placement and the survey. Mend that.",
        )
    moves, homeless = cloud.pack(needs)
    if homeless:
        # An old survey may be wrong about that. But a large cloud is not surveyed whole for it.
        others = list(filter(cloud.in_service, cloud.rooms.values()))
        few = sum(room.member.trusted_until >= now for room in others) < _MOST_LOOKS
        _require_seen((room for room in others if few or not room.member.census.platform), now)
        raise HostError(
            "guest-has-no-room",
            f"No host has room for {'; '.join(homeless)}. Make room on a like host, or survey "
            "the others again.",
        )
    _require_seen((room for _, room in moves), now)
    return moves


def _require_seen(rooms: Iterable[Room], now: float) -> None:
    old = {r.member.name for r in rooms if r.member.trusted_until < now and not r.member.silent}
    if old:
        raise UnseenError(sorted(old)[:_MOST_LOOKS])


def _unconfirmed(nova: Nova, host: str) -> list[Migration]:
    """Such a move can still be reverted, which would bring the guest back."""
    found = nova.migrations(source_compute=host, status=_UNCONFIRMED)
    return [m for m in found if (s := nova.server(m.server)) and s.status == "VERIFY_RESIZE"]


def _in_transit(nova: Nova, host: str) -> list[str]:
    """Records can stay open for ever, so one counts only while its server agrees."""
    uuids = {
        migration.server
        for migration in nova.migrations(host=host)
        if migration.under_way or migration.status in (_UNCONFIRMED, "confirming", "reverting")
    }
    servers = filter(None, map(nova.server, sorted(uuids)))
    return [s.id for s in servers if s.task or s.status == "VERIFY_RESIZE"]


def _strangers(census: Census, servers: Sequence[Server]) -> list[str]:
    known = {server.id for server in servers}
    return [
        *(
            f"libvirt has {g.label}, which Nova has not"
            for g in census.guests
            if g.uuid not in known
        ),
        *(f"libvirt may have other guests, since {gap}" for gap in census.gaps),
    ]
