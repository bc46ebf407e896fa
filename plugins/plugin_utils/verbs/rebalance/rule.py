"""Which guest goes where. The playbook and the benchmark both decide by this file alone."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from .settings import Settings


class Load(NamedTuple):
    """Of the CPUs that a host's unpinned guests run on."""

    percent: float
    cpus: int

    def plus(self, busy_cpus: float) -> "Load":
        return Load(max(self.percent + 100 * busy_cpus / self.cpus, 0), self.cpus)


class Earlier(NamedTuple):
    """A migration that anyone has asked for."""

    guest: str
    source: str | None
    destination: str | None
    age: timedelta
    failed: bool = False


class Move(NamedTuple):
    guest: str
    busy_cpus: float
    source: str
    destination: str
    source_load: Load
    destination_load: Load
    """Both are from before the move."""


@dataclass
class Rule:
    """From each hot host, send the busiest guest to the coolest host that stays cool."""

    loads: dict[str, Load]
    earlier: Sequence[Earlier]
    settings: Settings
    ranks: Mapping[str, int] = field(default_factory=dict)
    """Above 0 for a host that is still to be drained, where a guest would have to move again."""

    @cached_property
    def resting(self) -> set[str]:
        """A guest whose move has failed rests too, or every run would try that one again."""
        return {move.guest for move in self.earlier if move.age < self.settings.rest}

    @cached_property
    def settling(self) -> set[str | None]:
        """The hosts whose load may still be that from before a move."""
        lag = self.settings.window + self.settings.max_age
        recent = (move for move in self.earlier if move.age < lag and not move.failed)
        return {host for move in recent for host in (move.source, move.destination)}

    @cached_property
    def _suspects(self) -> set[str | None]:
        """A host that can take no guest stays the coolest, and would draw every move."""
        return {m.destination for m in self.earlier if m.failed and m.age < self.settings.rest}

    def hot(self) -> list[str]:
        """The hottest come first."""
        hot = [
            host for host, load in self.loads.items() if load.percent > self.settings.hot_percent
        ]
        return sorted(hot, key=lambda host: (-self.loads[host].percent, host))

    def is_worth_moving(self, busy_cpus: float, host: str) -> bool:
        relief = 100 * busy_cpus / self.loads[host].cpus
        return relief > 0 and relief >= self.settings.min_relief_percent

    def destinations(self, busy_cpus: float) -> list[str]:
        """The best come first."""
        after = {host: load.plus(busy_cpus).percent for host, load in self.loads.items()}
        cool = [
            h for h in after.keys() - self.settling if after[h] <= self.settings.ceiling_percent
        ]
        return sorted(cool, key=lambda h: (h in self._suspects, self.ranks.get(h, 0), after[h], h))

    def run(
        self,
        sources: Collection[str],
        guests_on: Callable[[str], Mapping[str, float]],
        send: Callable[[Move], bool],
    ) -> list[Move]:
        """Offer moves to `send`, which says whether it has made one. Return those.

        `guests_on` gives the busy CPUs of each of a host's guests that can move.
        """
        made: list[Move] = []
        for host in self.hot():
            if len(made) >= self.settings.max_moves:
                break
            if host not in sources or host in self.settling:
                continue
            if move := next(filter(send, self._moves_from(host, guests_on(host))), None):
                self.loads[host] = move.source_load.plus(-move.busy_cpus)
                self.loads[move.destination] = move.destination_load.plus(move.busy_cpus)
                made.append(move)
        return made

    def _moves_from(self, host: str, guests: Mapping[str, float]) -> Iterator[Move]:
        for guest, busy in sorted(guests.items(), key=lambda item: (-item[1], item[0])):
            if guest not in self.resting and self.is_worth_moving(busy, host):
                for other in self.destinations(busy):
                    yield Move(guest, busy, host, other, self.loads[host], self.loads[other])
