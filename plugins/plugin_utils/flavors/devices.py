"""Hand out a host's PCI devices to guests, by their aliases and NUMA nodes, as Nova does."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ..host.guests import Guest
from ..host.passthrough import Line, asks_for
from ..host.pci import Device
from ..host.state import HostState
from ..host.surveys import Survey
from .rules import Request
from .shape import DeviceShape, HostShape


class Stock:
    """The devices that are free, for guests that all ask the same."""

    def __init__(self, host: HostShape, request: Request) -> None:
        self.free = list(host.devices or ())
        self._sockets = host.sockets
        self._asked = () if host.devices is None else request.devices
        self._policy = request.device_policy

    def on(self, node: int, alias: str | None = None) -> int:
        return sum(at == node and alias in (None, *dict(names)) for at, names in self.free)

    def lacks(self, nodes: Collection[int] = ()) -> str | None:
        """Name the alias that a guest on these nodes would not get. Without any, it floats."""
        return self._take(list(self.free), nodes)

    def take(self, nodes: Collection[int] = ()) -> str | None:
        return self._take(self.free, nodes)

    def _take(self, free: list[DeviceShape], nodes: Collection[int]) -> str | None:
        for alias, count in self._asked:
            alike = [device for device in free if alias in dict(device[1])]
            if alike and nodes:
                alike = self._near(alike, count, nodes, self._policy or dict(alike[0][1])[alias])
            if len(alike) < count:
                return alias
            for device in alike[:count]:
                free.remove(device)
        return None

    def _near(
        self, alike: list[DeviceShape], count: int, nodes: Collection[int], policy: str
    ) -> list[DeviceShape]:
        """Nova widens the circle step by step, as far as the policy lets it."""

        def within(allowed: Collection[int | None]) -> list[DeviceShape]:
            return [device for device in alike if device[0] in allowed]

        local, unplaced_too = within(nodes), within([*nodes, None])
        if policy == "required" or len(local) >= count:
            return local
        if policy == "socket":
            own = {self._sockets[node] for node in nodes}
            same = [node for node, socket in enumerate(self._sockets) if socket in own]
            return [] if None in self._sockets else within(same)
        if policy == "legacy" or len(unplaced_too) >= count:
            return unplaced_too
        return sorted(alike, key=lambda device: device not in unplaced_too)


def free_devices(state: HostState, guests: Sequence[Guest]) -> list[Device] | None:
    """Those on offer that none of these guests has. None is unknown."""
    if state.offered and any(guest.devices is None for guest in guests):
        return None
    taken = {address for guest in guests for address in guest.devices or ()}
    return [device for device in state.offered if device.address not in taken]


def with_devices(
    shape: HostShape, survey: Survey, free: Iterable[Device], aliases: Mapping[str, Sequence[Line]]
) -> HostShape:
    places = {node: place for place, node in enumerate(survey.nodes)}
    devices = tuple(
        (
            None if device.node is None else places.get(device.node),
            tuple(
                (name, str(lines[0].fields.get("numa_policy", "legacy")))
                for name, lines in sorted(aliases.items())
                if any(asks_for(line.fields, device) for line in lines)
            ),
        )
        for device in sorted(free)
    )
    sockets = (
        [number for number, cpus in enumerate(survey.sockets) if cpus & node.cpus]
        for node in (survey.nodes.values() if devices else ())
    )
    # Nova knows no socket for a node that has none, or several.
    return replace(
        shape, devices=devices, sockets=tuple(s[0] if len(s) == 1 else None for s in sockets)
    )
