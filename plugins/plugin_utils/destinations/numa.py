"""Fit guests to what a host's NUMA nodes have left of pinned CPUs, pages and memory."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...module_utils import cpuset
from ...module_utils.cpuset import CpuSet
from ...module_utils.parameters import DEDICATED_SET, PIN_SET
from ..cloud.nova import Nova, Server
from ..flavors import keys, rules
from ..flavors.adapter import shape_of
from ..flavors.keys import UnbootableError
from ..flavors.numa import SMALL_KB, Filling
from ..flavors.rules import Cell, Request
from ..flavors.shape import HostShape
from ..host.guests import Guest
from ..host.state import HostState


class _Part(NamedTuple):
    """What a guest holds of one of its host's nodes."""

    node: int
    pinned: CpuSet
    floating: int
    mb: int
    page_kb: int | None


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
    """None for a guest without NUMA topology. The domain knows what the image has chosen."""
    try:
        asked = rules.request(server.vcpus, server.memory_mb, server.specs)
    except UnbootableError:
        asked = Request(0, server.vcpus, server.memory_mb)
    if domain and state and (parts := _parts(domain, state)):
        cells = tuple(Cell(len(part.pinned), part.floating, part.mb) for part in parts)
        emulator = bool(_emulator_cpus(domain, state))
        asked = replace(
            asked,
            pcpus=sum(cell.pinned for cell in cells) + emulator,
            vcpus=sum(cell.floating for cell in cells),
            cells=cells,
            page_size=asked.page_size or parts[0].page_kb,
            emulator_cpu=emulator,
        )
    return asked if asked.cells else None


def left_by(domains: Iterable[Guest], state: HostState) -> HostShape | None:
    """Guests that are shut off keep their share."""
    taken: set[int] = set()
    vcpus: Counter[int] = Counter()
    held_mb: dict[int, Counter[int]] = {node: Counter() for node in state.survey.nodes}
    for domain in domains:
        taken |= _emulator_cpus(domain, state)
        for part in _parts(domain, state):
            taken |= part.pinned
            vcpus[part.node] += part.floating
            held_mb[part.node][part.page_kb or SMALL_KB] += part.mb
    sets = {DEDICATED_SET: _pinnable(state) - taken, PIN_SET: state.floating}
    free = replace(state, values={**state.values, **sets})
    if not (shape := shape_of(free)):
        return None
    # Power management takes the free CPUs offline, which hides their node. Placement counts them.
    hidden = len(free.dedicated - cpuset.union(state.survey.cores or ()))
    nodes = (
        replace(
            node,
            dedicated_cores=(*node.dedicated_cores, hidden) if hidden else node.dedicated_cores,
            pages=tuple((kb, max(count - held[kb] * 1024 // kb, 0)) for kb, count in node.pages),
            ordinary_kept_mb=node.ordinary_kept_mb + held[SMALL_KB],
            used_vcpus=vcpus[number],
            used_mb=held.total(),
        )
        for (number, held), node in zip(held_mb.items(), shape.nodes, strict=True)
    )
    return replace(shape, nodes=tuple(nodes))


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
    filling = Filling(shape, asked)
    if not filling.add_guest():
        shortages = (shortage for cell in filling.shortages for shortage in cell if shortage)
        nearest = max(shortages, key=lambda shortage: shortage.nearness())
        return f"too few {nearest.resource} on a NUMA node"
    size = filling.page_size
    changes = keeps_page_kb and isinstance(size, int) and size != keeps_page_kb
    return "another page size" if changes else None


def _parts(domain: Guest, state: HostState) -> list[_Part]:
    """Nova binds all of a guest's memory, or none."""
    parts, nodes = [], state.survey.nodes
    for memory in domain.memory:
        if memory.node is None or memory.node not in nodes:
            return []
        own = [cpus for cpus in domain.vcpus if cpus and cpus <= nodes[memory.node].cpus]
        pins = [cpus for cpus in own if len(cpus) == 1 and cpus <= _pinnable(state)]
        floating = len(own) - len(pins)
        parts.append(_Part(memory.node, cpuset.union(pins), floating, memory.mb, memory.page_kb))
    return parts


def _emulator_cpus(domain: Guest, state: HostState) -> CpuSet:
    """The CPU that its emulator threads have to themselves, if any."""
    cpus = (domain.emulator or frozenset()) - cpuset.union(filter(None, domain.vcpus))
    return cpus if len(cpus) == 1 and cpus <= _pinnable(state) else frozenset()


def _pinnable(state: HostState) -> CpuSet:
    """Without either of the two sets, Nova pins guests where the others float."""
    return state.dedicated or (frozenset() if state.shared and not state.legacy else state.floating)
