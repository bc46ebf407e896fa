"""Fit guests to what a host's NUMA nodes have left of pinned CPUs, pages, memory and devices."""

from contextlib import suppress
from dataclasses import replace

from ..cloud.nova import Nova, Server
from ..flavors import keys, rules
from ..flavors.devices import Stock
from ..flavors.keys import UnbootableError
from ..flavors.numa import Filling
from ..flavors.occupied import emulator_cpus, parts_of
from ..flavors.rules import Cell, Request
from ..flavors.shape import HostShape
from ..host.guests import Guest
from ..host.pools import SMALL_KB
from ..host.state import HostState


def as_its_image_chose(server: Server, domain: Guest | None, nova: Nova) -> Server:
    """An image may fix the page size of a flavor with `large` or `any`, for every move too."""
    key = "hw:mem_page_size"
    if server.specs.get(key) not in ("large", "any") or not (domain and domain.memory):
        return server
    has = domain.memory[0].page_kb or SMALL_KB
    chosen = has == SMALL_KB and server.specs[key] == "large"
    if not chosen and server.image and (size := nova.image_page_size(server.image)):
        # The image may have changed since, so it counts only where the domain bears it out.
        with suppress(UnbootableError):
            chosen = keys.page_size(key, size) in (has, "small" if has == SMALL_KB else has)
    return replace(server, specs={**server.specs, key: str(has)}) if chosen else server


def request(server: Server, domain: Guest | None, state: HostState | None) -> Request | None:
    """None without NUMA topology and devices. The domain knows what the image has chosen."""
    try:
        asked = rules.request(server.vcpus, server.memory_mb, server.specs)
    except UnbootableError:
        asked = Request(0, server.vcpus, server.memory_mb)
    if domain and state and (parts := parts_of(domain, state)):
        cells = tuple(Cell(len(part.pinned), part.floating, part.mb) for part in parts)
        emulator = bool(emulator_cpus(domain, state))
        asked = replace(
            asked,
            pcpus=sum(cell.pinned for cell in cells) + emulator,
            vcpus=sum(cell.floating for cell in cells),
            cells=cells,
            page_size=asked.page_size or parts[0].page_kb,
            emulator_cpu=emulator,
        )
    return asked if asked.cells or asked.devices else None


def holding(shape: HostShape | None, asked: Request | None) -> HostShape | None:
    """What is left with this guest too. Unknown, if Nova has put it where we see no room."""
    if not (shape and asked):
        return shape
    filling = Filling(shape, asked)
    return filling.left() if filling.add_guest() else None


def lacks(shape: HostShape | None, asked: Request, keeps_page_kb: int | None) -> str | None:
    """A live migration is refused if Nova picks another page size than `keeps_page_kb`."""
    if shape is None:
        return "unknown room on its NUMA nodes"
    if len(asked.cells) > len(shape.nodes):
        return "too few NUMA nodes"
    if asked.devices and shape.devices is None:
        return "unknown PCI devices"
    if alias := Stock(shape, asked).lacks():
        return f"too few {alias} devices"
    filling = Filling(shape, asked)
    if not filling.add_guest():
        if filling.lacking_alias:
            return f"too few {filling.lacking_alias} devices on a NUMA node with room"
        shortages = (shortage for cell in filling.shortages for shortage in cell if shortage)
        nearest = max(shortages, key=lambda shortage: shortage.nearness())
        return f"too few {nearest.resource} on a NUMA node"
    size = filling.page_size if keeps_page_kb and asked.cells else None
    changes = isinstance(size, int) and size != keeps_page_kb
    return "another page size" if changes else None
