"""One run: put the rule's moves to the rules for destinations, and then to Nova."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from ....module_utils.api import ApiError
from ...cloud.moves import FAILED, Mover
from ...cloud.nova import Migration, Nova, Server, Service, UnansweredError
from ...destinations.guests import Need, read_needs
from ...destinations.members import Member, trust_left
from ...destinations.room import Cloud, Rooms, would_stray
from ...destinations.roster import FIRST_LOOK, Fleet, take_roll
from ...variables import values
from . import rivals
from .metrics import Reading
from .rule import Earlier, Move, Rule
from .settings import CONSENT, PREFIX, Settings

_HISTORY = timedelta(days=1)
_PATIENCE = timedelta(minutes=10)
"""For how long after the load was read a move may still begin."""
_MOST_REFUSALS = 8
_MOST_STUCK_HOSTS = 20
_CHOICES = 3


class StopError(Exception):
    """The run makes no further move, for this reason. Nothing has gone wrong."""


@dataclass(frozen=True)
class World:
    nova: Nova
    now: Callable[[], datetime]
    polls: Callable[[timedelta], Iterator[None]]
    say: Callable[[str, str], None]
    is_dead: Callable[[str], bool]
    """Whether the run of that name is known to have ended."""
    run: str


@dataclass
class Run:
    world: World
    members: Mapping[str, Member]
    reading: Reading
    settings: Settings
    sources: Collection[str]
    """The hosts that may give guests."""
    consenting: Collection[str]
    made: list[Move] = field(default_factory=list)
    needs: dict[str, Need] = field(default_factory=dict)
    staying: dict[str, Counter[str]] = field(default_factory=dict)
    """For each hot host that was looked at, how many guests stay for each reason."""
    objections: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    """For each such host, why each cool one has not taken a guest."""
    _refusing: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._began = self.world.now()
        self._services = self.world.nova.services()
        self._records = self._recent()
        self._known = {record.id for record in self._records}
        loads = {name: load for name, load in self.reading.loads.items() if self.serves(name)}
        ranks = {name: member.rank for name, member in self.members.items()}
        self.rule = Rule(loads, list(map(self._earlier, self._records)), self.settings, ranks)

    def serves(self, name: str) -> bool:
        service = self._service(name)
        return bool(service and service.enabled and service.up)

    def hot(self) -> list[str]:
        return [name for name in self.rule.hot() if name in self.sources]

    def to_survey(self) -> list[str]:
        """Name the hosts that the moves may concern, where their surveys would not last the run."""
        fit: dict[str, set[str]] = defaultdict(set)

        def note(move: Move) -> bool:
            if not self._is_refused(move, self._objection(move)):
                fit[move.source].add(move.destination)
            return len(fit[move.source]) >= _CHOICES

        measured = dict(self.rule.loads)
        self._follow_rule(note)
        # The rule has counted those moves as made.
        self.rule.loads = measured
        names = set(self.staying).union(*fit.values())
        # An old survey may be what speaks against a host.
        for refused in self.objections.values():
            names.update(sorted(refused, key=self._trust_left)[:FIRST_LOOK])
        return sorted(name for name in names if self._trust_left(name) < _PATIENCE.total_seconds())

    def rehearse(self) -> None:
        self._follow_rule(lambda move: self._is_fit(move) and self._book(move))

    def carry_out(self) -> None:
        self._follow_rule(lambda move: self._is_fit(move) and self._move(move) and self._book(move))

    def _follow_rule(self, send: Callable[[Move], bool]) -> None:
        self._yield_to_rivals()
        sources = set(self.sources).intersection(self.consenting, self.reading.guests)
        self.rule.run(sources, self._guests_on, send)

    def _guests_on(self, name: str) -> dict[str, float]:
        if len(self.staying) >= self.settings.max_moves + _MOST_STUCK_HOSTS:
            return {}
        member, busy = self.members[name], self.reading.guests[name]
        nova, group_hosts = self.world.nova, self._cloud.group_hosts
        needs, obstacles = read_needs(nova, member, False, group_hosts, strict=True)
        self._cloud.take_in([name])
        self.staying[name] = staying = Counter({"cannot move live": len(obstacles)})
        self.needs |= {need.server.id: need for need in needs}
        reasons = {need.server.id: self._stays(need, name) for need in needs}
        staying.update(filter(None, reasons.values()))
        return {uuid: busy[self.needs[uuid].server.domain] for uuid in reasons if not reasons[uuid]}

    def _stays(self, need: Need, name: str) -> str | None:
        server, busy = need.server, self.reading.guests[name].get(need.server.domain)
        pinned = server.specs.get("hw:cpu_policy") in ("dedicated", "mixed")
        if pinned or "PCPU" in need.resources or (need.topology and need.topology.pcpus):
            return "pinned"
        if opts_out(server, self.settings.opt_out_key):
            return "opted out"
        if server.locked:
            return "locked"
        # Only its domain shows an SR-IOV port, or what its image has asked for.
        if not need.domain:
            return "not in the survey"
        if server.id in self.rule.resting:
            return "moved or tried lately"
        if busy is None:
            return "load unknown"
        if server.status != "ACTIVE" or not self.rule.is_worth_moving(busy, name):
            return "too idle to help"
        if not self.rule.destinations(busy):
            return f"no host would stay at or below {self.settings.ceiling_percent:g}%"
        return None

    def _is_fit(self, move: Move) -> bool:
        objection = self._objection(move)
        if not objection and min(map(self._trust_left, (move.source, move.destination))) < 0:
            objection = "no fresh survey of both hosts"
        return not self._is_refused(move, objection)

    def _is_refused(self, move: Move, objection: str | None) -> bool:
        if objection:
            self.objections[move.source].setdefault(move.destination, objection)
        return bool(objection)

    def _objection(self, move: Move) -> str | None:
        if move.destination not in self.consenting:
            return f"{CONSENT} is not true"
        if move.destination in self._refusing:
            return "refused by Nova"
        if self._zone(move.destination) != self._zone(move.source):
            return "another zone"
        self._look_at(move)
        cloud, need = self._cloud, self.needs[move.guest]
        source, room = (cloud.rooms.get(self._host(n)) for n in (move.source, move.destination))
        if not source or not room:
            return "unknown to Placement or the survey"
        # A rollout has to make such a move, and warns. This one can be done without.
        if cloud.keeps_cpu_sets and would_stray(need, source.offer, room.offer):
            return "another set of shared CPUs, to which this Nova may not fit the guest"
        return cloud.objection(need, room)

    def _look_at(self, move: Move) -> None:
        """Read the room of the next hosts too, and of more each time."""
        seen, zone = self._cloud.seen, self._zone(move.source)
        if move.destination not in seen:
            cool = self.rule.destinations(move.busy_cpus)
            unseen = [name for name in cool if name not in seen and self._zone(name) == zone]
            self._cloud.take_in([move.destination, *unseen[: FIRST_LOOK + len(seen)]])

    def _book(self, move: Move) -> bool:
        need = self.needs[move.guest]
        self._cloud.book(need, self._cloud.rooms[self._host(move.destination)])
        self.made.append(move)
        return True

    def _move(self, move: Move) -> bool:
        """All that the choice rests on may have changed since it was read."""
        nova, planned = self.world.nova, self.needs[move.guest].server
        if self.world.now() - self._began > _PATIENCE:
            raise StopError("The load was read over ten minutes ago. The next run reads it again.")
        host = self._host(move.destination)
        self._cloud.rooms.pop(host)
        self._cloud.rooms |= self._rooms().of([move.destination])
        if not self._is_fit(move):
            return False
        self._services, self._records = nova.services(), self._recent()
        self._yield_to_rivals()
        if not self.serves(move.source) or not self._is_unchanged(planned):
            raise StopError(f"{planned.label} or its host has changed since the run began.")
        self.world.say(move.source, f"moving {planned.label} to {move.destination}")
        if self.world.is_dead(self.world.run):
            raise StopError("The playbook was ended.")
        try:
            has_moved = self._mover.move(planned, host, move.destination, live=True)
        except UnansweredError:
            raise
        except ApiError:
            # Of two who ask for one guest at the same moment, Nova turns the second away.
            if self._is_unchanged(planned):
                raise
            raise StopError(f"Someone else has just begun to work on {planned.label}.") from None
        self._known |= {record.id for record in nova.migrations(instance_uuid=planned.id)}
        if not has_moved:
            self._note_refusal(move, planned)
        return has_moved

    def _note_refusal(self, move: Move, server: Server) -> None:
        self.world.say(move.source, f"Nova refused {move.destination} for {server.label}")
        self._refusing.add(move.destination)
        self.objections[move.source][move.destination] = "refused by Nova"
        if len(self._refusing) >= _MOST_REFUSALS:
            raise StopError(
                f"Nova has refused {_MOST_REFUSALS} hosts. Its reasons are in `openstack server "
                f"event list {server.id}`."
            )

    def _is_unchanged(self, planned: Server) -> bool:
        now = self.world.nova.server(planned.id)
        if not now or now.locked or opts_out(now, self.settings.opt_out_key):
            return False
        return (now.host, now.status, now.task) == (planned.host, "ACTIVE", None)

    def _yield_to_rivals(self) -> None:
        rival = rivals.rollout(self._services, self.world.is_dead)
        if rival := rival or rivals.migration(self.world.nova, self._records, self._known):
            raise StopError(rival)

    def _recent(self) -> list[Migration]:
        return self.world.nova.migrations_since(self._began - max(self.settings.rest, _HISTORY))

    def _earlier(self, record: Migration) -> Earlier:
        source, destination = (self._names.get(end) for end in (record.source, record.destination))
        age = self._began - (record.changed_at or self._began)
        return Earlier(record.server, source, destination, age, record.status in FAILED)

    def _trust_left(self, name: str) -> float:
        return trust_left(self.members[name].census, self.world.now())

    def _host(self, name: str) -> str:
        return self.members[name].service or ""

    def _service(self, name: str) -> Service | None:
        return self._services.get(self._host(name))

    def _zone(self, name: str) -> str | None:
        return service.zone if (service := self._service(name)) else None

    def _rooms(self) -> Rooms:
        fleet = Fleet(take_roll(self.members.values(), self._services), lambda _: self.members)
        return Rooms(self.world.nova, fleet, self.settings.memory_ratio)

    @cached_property
    def _names(self) -> dict[str | None, str]:
        return {member.service: name for name, member in self.members.items() if member.service}

    @cached_property
    def _cloud(self) -> Cloud:
        return Cloud(self._rooms(), (), not self.world.nova.rewrites_cpu_sets())

    @cached_property
    def _mover(self) -> Mover:
        limit = self.settings.migration_timeout
        return Mover(self.world.nova, self.world.polls, limit, f"{PREFIX}migration_timeout")


def opts_out(server: Server, key: str) -> bool:
    """Whoever has set the key to anything but a yes wants to be left alone."""
    with suppress(ValueError):
        return not values.boolean(server.metadata.get(key, True))
    return True
