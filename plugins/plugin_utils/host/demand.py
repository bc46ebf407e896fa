"""What a host's guests need of it, and what a state of the host would leave them short of."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ...module_utils import cpuset
from ...module_utils.cpuset import CpuSet
from ...module_utils.parameters import CPU_RATIO, RAM_RATIO
from .guests import Guest
from .state import HostState

Kind = Literal[
    "unpinned",
    "pin",
    "undedicated",
    "unisolated",
    "vcpus",
    "pages",
    "memory",
    "unreserved",
    "device",
]
FLOATS: tuple[Kind, ...] = ("undedicated", "unisolated")
"""What a guest needs of the CPUs over which it floats."""


class Need(NamedTuple):
    kind: Kind
    at: int | None = None
    """The CPU that is pinned to or floated over, or the node of pages or memory."""
    size_kb: int = 0
    address: str = ""
    alias: str = ""
    """A guest's device must stay on offer, and under its alias, which Nova reads at each move."""


class Demand:
    def __init__(self, pasts: Sequence[HostState], guests: Iterable[Guest]) -> None:
        """`pasts` are the states under which the guests may have been started, running first."""
        self._pasts = pasts
        self._floating = cpuset.union(past.floating for past in pasts if past.sets_known)
        # A shared guest with a NUMA topology has pins too: to all of its node's shared CPUs.
        self._shared_by_node = {
            past.shared & node.cpus for past in pasts for node in past.survey.nodes.values()
        }
        self._pinned_vcpus = self._unseen_mb = 0
        self._has_pcpus = any(past.dedicated or not past.sets_known for past in pasts)
        self.amounts: Counter[Need] = Counter()
        self._guests: dict[Need, list[Guest]] = defaultdict(list)
        self._by_floats: dict[CpuSet, list[Guest]] = defaultdict(list)
        # Unpinned guests of one flavor are alike, so each shape is gone through once.
        by_shape: dict[object, list[Guest]] = defaultdict(list)
        for guest in guests:
            shape = guest.vcpus, guest.emulator, guest.memory, guest.running, guest.devices
            by_shape[shape].append(guest)
        for alike in by_shape.values():
            needs, floats, pinned_vcpus = self._needs_of(alike[0])
            self._by_floats[floats] += alike
            self._pinned_vcpus += pinned_vcpus * len(alike)
            for need, amount in needs.items():
                if amount:
                    self.amounts[need] += amount * len(alike)
                    self._guests[need] += alike
        self._floats = cpuset.union(self._by_floats)

    def _needs_of(self, guest: Guest) -> tuple[Counter[Need], CpuSet, int]:
        """Return its other needs, the CPUs over which it floats, and its pins that are VCPUs."""
        everywhere = self._pasts[0].survey.cpus
        places = Counter(everywhere if cpus is None else cpus for cpus in guest.vcpus)
        pins = cpuset.union(cpus for cpus, users in places.items() if self._is_pin(cpus, users))
        ranges = [cpus for cpus in places if not cpus <= pins]
        floating_vcpus = sum(places[cpus] for cpus in ranges)
        if guest.emulator and not guest.emulator <= pins:
            if pins and self._is_pin(guest.emulator, 1):
                pins |= guest.emulator
            else:
                # That of a mixed guest may run on its own pins as well as on the shared CPUs.
                ranges.append(guest.emulator - pins)
        # Nova writes a guest's XML anew when it starts it.
        anew = ranges and not guest.running and self._floating
        floats = self._floating if anew else cpuset.union(ranges)

        needs = Counter(Need("pin", cpu) for cpu in pins)
        needs[Need("unpinned")] = min(floating_vcpus, 1)
        needs[Need("vcpus")] = floating_vcpus if self._has_pcpus else len(guest.vcpus)
        for part in guest.memory:
            for node in dict.fromkeys((None, part.node)):
                if part.page_kb:
                    needs[Need("pages", node, part.page_kb)] += -(-part.mb * 1024 // part.page_kb)
                else:
                    needs[Need("memory", node)] += part.mb
            if part.node is not None and not part.page_kb:
                needs[Need("unreserved", part.node)] += part.mb
        needs.update(self._device_needs(guest.devices))
        return needs, floats, needs[Need("vcpus")] - floating_vcpus

    def _device_needs(self, addresses: Collection[str] | None) -> list[Need]:
        """None stands for any. A template that gave a device when it was deployed still does."""
        if addresses == ():
            return []
        pasts = self._pasts if self._pasts[-1].passthrough.known else self._pasts[-1:]
        needs = (
            Need("device", address=device.address, alias=alias)
            for past in pasts
            for device, aliases in past.offered.items()
            for alias in ("", *sorted(aliases))
            if addresses is None or device.address in addresses
        )
        return list(dict.fromkeys(needs))

    def add_unseen(self) -> None:
        """Guests that cannot be read may use all that the host has offered.

        A node's share of the reserve is no part of that, since to keep it stops no guest.
        """
        self.amounts |= Counter(self._device_needs(None))
        for past in self._pasts:
            pinnable = past.dedicated | past.legacy if past.sets_known else past.survey.cpus
            floating = past.floating if past.sets_known else past.survey.cpus
            self._floats |= floating
            self._unseen_mb = max(self._unseen_mb, past.placement_mb)
            needs = [
                *(Need("pin", cpu) for cpu in pinnable),
                *([Need("unpinned"), Need("vcpus")] if floating else []),
                *(Need("pages", node, size) for node, size in past.pages),
                *(Need("memory", node) for node in (None, *past.survey.nodes)),
            ]
            self.amounts |= Counter({need: self.offer(past, need) or 0 for need in needs})
            self.amounts |= Counter(need for need in needs if self.offer(past, need) is None)

    def guests_with(self, needs: Sequence[Need]) -> list[Guest]:
        lists = [self._guests.get(need, []) for need in needs]
        cpus = {need.at for need in needs if need.kind in FLOATS}
        lists += [alike for floats, alike in self._by_floats.items() if floats & cpus]
        found = {guest.name: guest for alike in lists for guest in alike}
        return [found[name] for name in sorted(found)]

    def shortfall(self, state: HostState) -> Counter[Need]:
        offers = {need: self.offer(state, need) for need in self.amounts}
        short = +Counter({n: self.amounts[n] - has for n, has in offers.items() if has is not None})
        short.update(Need("undedicated", cpu) for cpu in self._floats & state.dedicated)
        short.update(Need("unisolated", cpu) for cpu in self._floats & state.isolated)
        return short

    def above_ratios(self, state: HostState) -> Iterator[str]:
        """Word where a newly given ratio is below present use.

        Where no ratio was given, Placement may hold any, so the shortfalls cannot be compared.
        """
        paged = (n for n in self.amounts if n.kind == "pages" and n.at is None)
        used_mb = self.amounts[Need("memory")] + sum(
            self.amounts[need] * need.size_kb // 1024 for need in paged
        )
        for option, unit, used, offered in (
            (CPU_RATIO, "VCPUs", self.amounts[Need("vcpus")], self.offer(state, Need("vcpus"))),
            (RAM_RATIO, "MiB", self._unseen_mb or used_mb, state.placement_mb),
        ):
            ratio, before = state.values[option], [past.values[option] for past in self._pasts]
            lowers = ratio != before[-1] and any(not old or ratio < old for old in before)
            if ratio and lowers and offered is not None and used > offered:
                yield (
                    f"at a {option.name} of {ratio:g} Placement would offer {offered} {unit} where "
                    f"guests {'may use' if self._unseen_mb else 'use'} {used}, and could then "
                    "refuse to migrate them"
                )

    def offer(self, state: HostState, need: Need) -> int | None:
        """None where that is unlimited, or cannot be told."""
        kind, at, size_kb, address, alias = need
        if kind == "device":
            names = (("", *its) for one, its in state.usable.items() if one.address == address)
            return None if alias in next(names, ()) else 0
        if kind == "pages":
            nodes = state.survey.nodes if at is None else [at]
            return sum(state.guest_pages(node, size_kb) for node in nodes)
        if kind == "memory":
            return state.ordinary_mb if at is None else state.node_ordinary_mb(at)
        if kind == "unreserved" and at is not None:
            kept_mb = state.node_kept_mb(at)
            return state.node_ordinary_mb(at) - kept_mb if kept_mb else None
        if not state.sets_known:
            return None
        if kind == "vcpus":
            # With its first dedicated set, Nova moves the pinned guests from VCPU to PCPU.
            return int(state.vcpus * state.cpu_ratio) + (
                self._pinned_vcpus if state.dedicated else 0
            )
        if kind == "unpinned":
            return None if state.floating else 0
        # Without either set Nova pins guests as it used to, but not those that hold PCPUs.
        as_of_old = not (self._has_pcpus or state.dedicated or (state.shared and not state.legacy))
        return None if at in (state.floating if as_of_old else state.dedicated) else 0

    def _is_pin(self, cpus: CpuSet, users: int) -> bool:
        return len(cpus) == users == 1 and cpus not in self._shared_by_node
