"""Describe a planned host for the flavors. Nothing else here knows the planner's types."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ...module_utils.cpuset import CpuSet
from ..findings import Findings
from ..intent.model import Intent, PageRequest
from ..intent.parser import parse_fleet_intent
from ..kolla import overlays
from ..kolla.overlays import Merged, OverlayTree
from ..planner import nova_options as nova
from ..planner.context import Context
from ..planner.host import Tuning
from ..planner.hugepages import foreign_pools
from ..planner.inputs import InventoryHost
from ..planner.memory import usable_mb
from ..planner.outcome import HostPlan
from .numa import SMALL_KB
from .plan import FlavorPlan, is_wanted, plan_flavors
from .shape import DEFAULT_CPU_RATIO, DEFAULT_RAM_RATIO, HostShape, Member, NodeShape

_SETS = (nova.DEDICATED_SET, nova.SHARED_SET, nova.PIN_SET)


def plan_fleet_flavors(
    computes: Sequence[InventoryHost],
    schedulers: Sequence[InventoryHost],
    plans: Mapping[str, HostPlan],
    tree: OverlayTree,
) -> FlavorPlan:
    """Plan nothing on intent that is partly unread. The scheduler's plan reports those faults."""
    faults = Findings("")
    intent = parse_fleet_intent({h.name: h.settings for h in (*computes, *schedulers)}, faults)
    if faults.errors or not is_wanted(intent):
        return FlavorPlan()
    return plan_flavors(intent, {h.name: member(h, plans[h.name], tree) for h in computes})


def member(
    host: InventoryHost, plan: HostPlan, tree: OverlayTree, *, local_storage: bool = False
) -> Member:
    """Go by the overlays as they will be, which also covers the options that are not ours."""
    tuning = plan.tuning
    planned = {tuning.edit.file: tuning.edit.after} if tuning else {}
    merged = tree.merge(overlays.compute_files(host.name), host.variables, planned)
    told = merged.get("DEFAULT", "host").value
    names = (told,) if told else (tuning.survey.hostname if tuning else None, host.name)

    shape, findings = None, Findings(host.name)
    with findings.attempt():
        shape = _shape(tuning, merged, local_storage, findings) if tuning else None
    return Member(shape, tuple(filter(None, names)), held=plan.status != "ok")


def _shape(
    tuning: Tuning, merged: Merged, local_storage: bool, findings: Findings
) -> HostShape | None:
    survey = tuning.survey
    if (
        survey.cores is None
        or any(node.mem_kb is None and node.cpus for node in survey.nodes.values())
        or merged.faults
        or any(merged.get(*option).unknown for option in _SETS)
    ):
        return None
    dedicated, shared, legacy = (nova.read_cpus(merged, option, findings) for option in _SETS)
    shared = legacy or shared or (frozenset() if dedicated else survey.online)
    ours = Intent(hugepages=tuple(PageRequest(pool.size_kb, 0, {}) for pool in tuning.pools))
    pools = [*tuning.pools, *foreign_pools(Context(ours, survey, merged, findings))]
    kept = _reserved_pages(merged)

    nodes = []
    for number, node in survey.nodes.items():
        memory_mb = usable_mb(node.mem_kb or 0)
        pages = {
            pool.size_kb: max(pool.pages[number] - kept.get((number, pool.size_kb), 0), 0)
            for pool in pools
            if number in pool.pages
        }
        nodes.append(
            NodeShape(
                memory_mb=memory_mb,
                ordinary_mb=max(memory_mb - sum(pool.mb(number) for pool in pools), 0),
                dedicated_cores=_threads_by_core(survey.cores, node.cpus & dedicated),
                shared_cpus=len(node.cpus & shared),
                pages=tuple(sorted(pages.items())),
                ordinary_kept_mb=kept.get((number, SMALL_KB), 0) * SMALL_KB // 1024,
            )
        )
    reserved_mb = nova.read_count(merged, nova.RESERVED_MEMORY, findings)
    return HostShape(
        nodes=tuple(nodes),
        smt=any(len(core) > 1 for core in survey.cores),
        reserved_cpus=nova.read_count(merged, nova.RESERVED_CPUS, findings) or 0,
        reserved_mb=nova.DEFAULT_RESERVED_MEMORY_MB if reserved_mb is None else reserved_mb,
        cpu_ratio=_ratio(merged, "cpu_allocation_ratio") or DEFAULT_CPU_RATIO,
        ram_ratio=_ratio(merged, "ram_allocation_ratio") or DEFAULT_RAM_RATIO,
        local_storage=local_storage,
    )


def _threads_by_core(cores: tuple[CpuSet, ...], cpus: CpuSet) -> tuple[int, ...]:
    return tuple(len(core & cpus) for core in cores if not core.isdisjoint(cpus))


def _reserved_pages(merged: Merged) -> dict[tuple[int, int], int]:
    lines = map(nova.parse_reserved_pages, merged.get(*nova.RESERVED_PAGES).entries)
    return {(node, size_kb): count for node, size_kb, count in filter(None, lines)}


def _ratio(merged: Merged, key: str) -> float | None:
    for name in (key, f"initial_{key}"):
        try:
            ratio = float(merged.get("DEFAULT", name).value or 0)
        except ValueError:
            continue
        if 0 < ratio < math.inf:
            return ratio
    return None
