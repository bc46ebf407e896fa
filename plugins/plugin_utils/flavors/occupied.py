"""The shape of a host under one configuration: empty, and with what its guests hold."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ...module_utils import cpuset
from ...module_utils.cpuset import CpuSet
from ...module_utils.parameters import DEDICATED_SET
from ..host.guests import Census, Guest
from ..host.pools import SMALL_KB
from ..host.state import HostState
from ..kolla.overlays import Merged
from .shape import DEFAULT_CPU_RATIO, DEFAULT_RAM_RATIO, HostShape, NodeShape


class Part(NamedTuple):
    """What a guest holds of one of its host's nodes."""

    node: int
    pinned: CpuSet
    floating: int
    mb: int
    page_kb: int | None


def shape_of(state: HostState, local_storage: bool = False) -> HostShape | None:
    survey = state.survey
    if (
        survey.cores is None
        or any(node.mem_kb is None and node.cpus for node in survey.nodes.values())
        or state.merged.faults
        or not state.sets_known
    ):
        return None
    nodes = []
    for number, node in survey.nodes.items():
        memory_mb = node.usable_mb
        sizes = sorted(size for at, size in state.pages if at == number)
        nodes.append(
            NodeShape(
                memory_mb=memory_mb,
                ordinary_mb=max(memory_mb - state.paged_mb(number), 0),
                dedicated_cores=_threads_by_core(survey.cores, node.cpus & state.dedicated),
                shared_cpus=len(node.cpus & state.floating),
                pages=tuple((size, state.guest_pages(number, size)) for size in sizes),
                ordinary_kept_mb=state.node_kept_mb(number),
            )
        )
    return HostShape(
        nodes=tuple(nodes),
        smt=any(len(core) > 1 for core in survey.cores),
        reserved_cpus=state.reserved_cpus,
        reserved_mb=state.reserved_mb,
        cpu_ratio=_ratio(state.merged, "cpu_allocation_ratio") or DEFAULT_CPU_RATIO,
        ram_ratio=_ratio(state.merged, "ram_allocation_ratio") or DEFAULT_RAM_RATIO,
        local_storage=local_storage,
        shared_set=bool(state.shared),
        file_backed_mb=state.file_backed_mb,
    )


def _threads_by_core(cores: tuple[CpuSet, ...], cpus: CpuSet) -> tuple[int, ...]:
    return tuple(len(core & cpus) for core in cores if not core.isdisjoint(cpus))


def _ratio(merged: Merged, key: str) -> float | None:
    for name in (key, f"initial_{key}"):
        try:
            ratio = float(merged.get("DEFAULT", name).value or 0)
        except ValueError:
            continue
        if 0 < ratio < math.inf:
            return ratio
    return None


def left_by(domains: Iterable[Guest], state: HostState) -> HostShape | None:
    """Guests that are shut off keep their share."""
    taken: set[int] = set()
    vcpus: Counter[int] = Counter()
    held_mb: dict[int, Counter[int]] = {node: Counter() for node in state.survey.nodes}
    for domain in domains:
        taken |= emulator_cpus(domain, state)
        taken.update(*(cpus for cpus in domain.vcpus if cpus and cpus <= state.dedicated))
        for part in parts_of(domain, state):
            taken |= part.pinned
            vcpus[part.node] += part.floating
            held_mb[part.node][part.page_kb or SMALL_KB] += part.mb
    sets = {DEDICATED_SET: _pinnable(state) - taken}
    free = replace(state, values={**state.values, **sets})
    if not (shape := shape_of(free)):
        return None
    # Power management takes the free CPUs offline, which hides their node. Placement counts them.
    hidden = len(free.dedicated - cpuset.union(state.survey.cores or ()))
    nodes = (
        replace(
            node,
            dedicated_cores=(*node.dedicated_cores, hidden) if hidden else node.dedicated_cores,
            shared_cpus=len(state.survey.nodes[number].cpus & state.floating),
            pages=tuple((kb, max(count - held[kb] * 1024 // kb, 0)) for kb, count in node.pages),
            ordinary_kept_mb=node.ordinary_kept_mb + held[SMALL_KB],
            used_vcpus=vcpus[number],
            used_mb=held.total(),
        )
        for (number, held), node in zip(held_mb.items(), shape.nodes, strict=True)
    )
    return replace(shape, nodes=tuple(nodes))


def room_now(census: Census, state: HostState) -> HostShape | None:
    """What Placement and the NUMA nodes have left beside the guests. None is unknown."""
    # CPUs that are offline hide their node.
    if census.gaps or not state.dedicated <= cpuset.union(state.survey.cores or ()):
        return None
    if not (left := left_by(census.guests, state)):
        return None
    nodes = left.nodes if state.dedicated else (replace(n, dedicated_cores=()) for n in left.nodes)
    vcpus = (cpus for guest in census.guests for cpus in guest.vcpus)
    return replace(
        left,
        nodes=tuple(nodes),
        used_vcpus=sum(not (cpus and cpus <= state.dedicated) for cpus in vcpus),
        used_mb=sum(part.mb for guest in census.guests for part in guest.memory),
        used_ordinary_mb=sum(
            p.mb for guest in census.guests for p in guest.memory if not p.page_kb
        ),
    )


def parts_of(domain: Guest, state: HostState) -> list[Part]:
    """Nova binds all of a guest's memory, or none."""
    parts, nodes = [], state.survey.nodes
    for memory in domain.memory:
        if memory.node is None or memory.node not in nodes:
            return []
        own = [cpus for cpus in domain.vcpus if cpus and cpus <= nodes[memory.node].cpus]
        pins = [cpus for cpus in own if len(cpus) == 1 and cpus <= _pinnable(state)]
        floating = len(own) - len(pins)
        parts.append(Part(memory.node, cpuset.union(pins), floating, memory.mb, memory.page_kb))
    return parts


def emulator_cpus(domain: Guest, state: HostState) -> CpuSet:
    """The CPU that its emulator threads have to themselves, if any."""
    cpus = (domain.emulator or frozenset()) - cpuset.union(filter(None, domain.vcpus))
    return cpus if len(cpus) == 1 and cpus <= _pinnable(state) else frozenset()


def _pinnable(state: HostState) -> CpuSet:
    """Without either of the two sets, Nova pins guests where the others float."""
    return state.dedicated or (frozenset() if state.shared and not state.legacy else state.floating)
