"""What the schedule notes of all hosts, so that a batch need plan only a few of them.

It says where to look. Whether a host can take a guest is always judged on what is read then.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from ..base.hostnames import short
from ..cloud.nova import Service
from .members import Member

FIRST_LOOK = 4
"""How many hosts of each rank are looked at first."""


class Entry(NamedTuple):
    service: str | None
    zone: str | None
    kind: str
    rank: int


def take_roll(members: Collection[Member], services: Mapping[str, Service]) -> dict[str, Entry]:
    """The emptiest come first."""
    return {
        member.name: Entry(
            member.service,
            service.zone if (service := services.get(member.service or "")) else None,
            member.kind,
            member.rank,
        )
        for member in sorted(members, key=lambda member: len(member.census.guests))
    }


def namesakes(members: Collection[Member]) -> dict[str, list[str]]:
    """Name the hosts that could be taken for each other, and so are always planned together."""
    by_label = defaultdict(set)
    for member in members:
        for alias in member.aliases:
            by_label[short(alias)].add(member.name)
    found = {m.name: set().union(*(by_label[short(a)] for a in m.aliases)) for m in members}
    return {name: sorted(names) for name, names in found.items() if len(names) > 1}


@dataclass
class Fleet:
    """The compute hosts, each planned when it is first asked for."""

    roster: Mapping[str, Entry]
    plan: Callable[[Collection[str]], Mapping[str, Member]]
    """Returns at least those hosts."""
    finished: Sequence[str] = ()
    """By this run, in its order."""
    _planned: dict[str, Member] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Member:
        return self.members([name])[0]

    def members(self, names: Sequence[str]) -> list[Member]:
        if missing := [name for name in names if name not in self._planned]:
            self._planned |= self.plan(missing)
            # Whose service a host with a new name has, only all hosts together can tell.
            if any(self._planned[name].service != self.roster[name].service for name in missing):
                self._planned |= self.plan(self.roster)
        return [self._planned[name] for name in names]

    def near(self, sources: Sequence[str], count: int = FIRST_LOOK) -> list[str]:
        """Name the sources, and for each the `count` likeliest destinations of every rank."""
        found = list(sources)
        for source in sources:
            for rank in self._ranks.values():
                others = (name for name in self._likeliest(source, rank) if name not in sources)
                found += islice(others, count)
        return list(dict.fromkeys(found))

    @property
    def settled(self) -> Collection[str]:
        """The hosts that no rollout will have to drain."""
        return self._ranks[0][None]

    def _likeliest(self, source: str, rank: Mapping[object, Sequence[str]]) -> Iterator[str]:
        """Like hosts in its zone, the zone's others, and the rest."""
        seen: set[str] = set()
        for name in chain.from_iterable(rank.get(key, ()) for key in _keys(self.roster[source])):
            if name not in seen:
                seen.add(name)
                yield name

    @cached_property
    def _ranks(self) -> dict[int, dict[object, list[str]]]:
        """The host that was finished last is the emptiest."""
        ranks: dict[int, dict[object, list[str]]] = defaultdict(lambda: defaultdict(list))
        ranks[0][None] = []
        finished = set(self.finished)
        for name in dict.fromkeys((*reversed(self.finished), *self.roster)):
            entry = self.roster[name]
            for key in _keys(entry):
                ranks[0 if name in finished else entry.rank][key].append(name)
        return ranks


def _keys(entry: Entry) -> Iterable[object]:
    return (entry.zone, entry.kind), (entry.zone,), None
