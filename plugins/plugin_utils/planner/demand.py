"""What a host's guests need of it, and what a state of the host would leave them short of."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ...module_utils import cpuset
from ...module_utils.cpuset import CpuSet
from ..surveys.guests import Guest
from .state import HostState

Kind = Literal["unpinned", "pin", "float", "vcpus", "pages", "memory"]


class Need(NamedTuple):
    kind: Kind
    at: int | None = None
    """The CPU of a pin or a float, or the node that pages or memory are bound to."""
    size_kb: int = 0


class Demand:
    def __init__(self, pasts: Sequence[HostState], guests: Iterable[Guest]) -> None:
        """`pasts` are the states under which the guests may have been started."""
        self._pasts = pasts
        self._floating = cpuset.union(past.floating for past in pasts)
        self._shared = cpuset.union(past.shared for past in pasts)
        self._has_pcpus = any(past.dedicated or not past.sets_known for past in pasts)
        self.amounts: Counter[Need] = Counter()
        self._guests: dict[Need, list[Guest]] = defaultdict(list)
        # Most guests float over the same CPUs, so those are gone through once.
        by_floats: dict[CpuSet, list[Guest]] = defaultdict(list)
        for guest in guests:
            needs, floats = self._needs_of(guest)
            by_floats[floats].append(guest)
            for need, amount in needs.items():
                self._add(need, amount, [guest])
        for floats, alike in by_floats.items():
            for cpu in floats:
                self._add(Need("float", cpu), len(alike), alike)

    def _add(self, need: Need, amount: int, guests: list[Guest]) -> None:
        if amount:
            self.amounts[need] += amount
            self._guests[need] += guests

    def _needs_of(self, guest: Guest) -> tuple[Counter[Need], CpuSet]:
        """Return its other needs, and the CPUs over which it floats."""
        everywhere = self._pasts[0].survey.cpus
        places = Counter(everywhere if cpus is None else cpus for cpus in guest.vcpus)
        pins = cpuset.union(cpus for cpus, users in places.items() if self._is_pin(cpus, users))
        ranges = [cpus for cpus in places if not cpus <= pins]
        floating_vcpus = sum(places[cpus] for cpus in ranges)
        if guest.emulator and not guest.emulator <= pins:
            if pins and self._is_pin(guest.emulator, 1):
                pins |= guest.emulator
            else:
                ranges.append(guest.emulator)
        # Nova writes a guest's XML anew when it starts it.
        floats = self._floating if ranges and not guest.running else cpuset.union(ranges)

        needs = Counter(Need("pin", cpu) for cpu in pins)
        needs[Need("unpinned")] = min(floating_vcpus, 1)
        needs[Need("vcpus")] = floating_vcpus if self._has_pcpus else len(guest.vcpus)
        for part in guest.memory:
            for node in {None, part.node}:
                if part.page_kb:
                    needs[Need("pages", node, part.page_kb)] += -(-part.mb * 1024 // part.page_kb)
                else:
                    needs[Need("memory", node)] += part.mb
        return needs, floats

    def add_unseen(self) -> None:
        """Guests that cannot be read may use all that the host has offered."""
        for past in self._pasts:
            pinnable = past.dedicated | past.legacy if past.sets_known else past.survey.cpus
            floating = past.floating if past.sets_known else past.survey.cpus
            needs = [
                *(Need("pin", cpu) for cpu in pinnable),
                *(Need("float", cpu) for cpu in floating),
                *[Need("unpinned"), Need("vcpus")] * bool(floating),
                *(Need("pages", node, size) for node, size in past.pages),
                *(Need("memory", node) for node in (None, *past.survey.nodes)),
            ]
            self.amounts |= Counter({need: self.offer(past, need) or 0 for need in needs})
            self.amounts |= Counter(need for need in needs if self.offer(past, need) is None)

    def guests_with(self, needs: Iterable[Need]) -> list[Guest]:
        found = {guest.name: guest for need in needs for guest in self._guests.get(need, ())}
        return [found[name] for name in sorted(found)]

    def shortfall(self, state: HostState) -> Counter[Need]:
        offers = {need: self.offer(state, need) for need in self.amounts}
        return +Counter({n: self.amounts[n] - has for n, has in offers.items() if has is not None})

    def offer(self, state: HostState, need: Need) -> int | None:
        """None where that is unlimited, or cannot be told."""
        kind, at, size_kb = need
        if kind == "pages":
            nodes = state.survey.nodes if at is None else [at]
            return sum(state.guest_pages(node, size_kb) for node in nodes)
        if kind == "memory":
            return state.ordinary_mb if at is None else state.node_ordinary_mb(at)
        if kind == "float":
            return 0 if at in state.dedicated or at in state.isolated else None
        if not state.sets_known:
            return None
        if kind == "vcpus":
            return int(state.vcpus * state.cpu_ratio)
        if kind == "unpinned":
            return None if state.floating else 0
        # Without either set Nova pins guests as it used to, but not those that hold PCPUs.
        as_of_old = not (self._has_pcpus or state.dedicated or (state.shared and not state.legacy))
        return None if at in (state.floating if as_of_old else state.dedicated) else 0

    def _is_pin(self, cpus: CpuSet, users: int) -> bool:
        """A shared guest with a NUMA topology has pins too: to all of its node's shared CPUs."""
        return len(cpus) == users == 1 and not cpus <= self._shared
