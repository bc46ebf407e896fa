"""Read the fleet's plan for the flavors. Nothing else here knows the planner's types."""

import math
from collections.abc import Mapping, Sequence

from ...module_utils.cpuset import CpuSet
from ..base.findings import Findings
from ..host.outcome import HostPlan
from ..host.state import HostState
from ..knobs.storage.knob import STORAGE
from ..kolla.editor import Edit
from ..kolla.overlays import Merged
from ..planner.inputs import InventoryHost
from ..variables.fleet import parse_fleet_intent
from .aggregates import FILTER
from .filters import Choice
from .landing import warn_of_other_flavors
from .numa import SMALL_KB
from .plan import FlavorPlan, is_wanted, plan_flavors
from .shape import DEFAULT_CPU_RATIO, DEFAULT_RAM_RATIO, HostShape, Member, NodeShape


def plan_fleet_flavors(
    computes: Sequence[InventoryHost],
    schedulers: Sequence[InventoryHost],
    plans: Mapping[str, HostPlan],
    filters: Choice,
) -> FlavorPlan:
    """Plan nothing on intent that is partly unread. The scheduler's plan reports those faults."""
    faults = Findings("")
    intent = parse_fleet_intent({h.name: h.settings for h in (*computes, *schedulers)}, faults)
    if faults.errors:
        return FlavorPlan()
    if not (is_wanted(intent) or filters.asked or filters.kept):
        local = [
            name for name, plan in plans.items() if plan.tuning and STORAGE.of(plan.tuning).planned
        ]
        return FlavorPlan(findings=tuple(warn_of_other_flavors(intent, local, len(plans))))
    members = {host.name: _member(host.name, plans[host.name]) for host in computes}
    return plan_flavors(intent, members, filters.off)


def warn_of_pending_filter(scheduler_edit: Edit, findings: Findings) -> None:
    if FILTER in scheduler_edit.new_body and FILTER not in scheduler_edit.old_body:
        findings.warning(
            "aggregate-filter-pending",
            f"{scheduler_edit.file} does not enable {FILTER} yet, so aggregates steer no flavor. "
            "Run novatune.compute.configure, and deploy.",
        )


def _member(name: str, plan: HostPlan) -> Member:
    """Go by the merged overlays, which also covers the options that are not ours."""
    state = plan.effective
    if state is None:
        return Member(None, (name,), held=True)
    told = state.merged.get("DEFAULT", "host").value
    names = (told,) if told else tuple(filter(None, (state.survey.hostname, name)))
    if plan.tuning is None or plan.planned is None:
        return Member(None, names, held=True)

    storage = STORAGE.of(plan.tuning)
    # Until Nova is seen to have left its local disks, a new guest could still land on them.
    local = storage.running or (storage.written if plan.staged else storage.local)
    shape, written = shape_of(plan.planned, storage.planned), shape_of(state, local)
    held = plan.staged and written is None
    return Member(shape, names, held, meanwhile=None if written == shape else written)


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
                ordinary_kept_mb=state.kept_pages.get((number, SMALL_KB), 0) * SMALL_KB // 1024,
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
