"""Read the fleet's plan for the flavors. Nothing else here knows the planner's types."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..base.findings import Findings
from ..host.guests import Census
from ..host.outcome import HostPlan
from ..host.passthrough import Passthrough
from ..host.pci import Device
from ..host.state import HostState
from ..knobs.devices.knob import PCI_PASSTHROUGH
from ..knobs.storage.knob import STORAGE
from ..kolla.editor import Edit
from ..planner.inputs import InventoryHost
from ..variables.fleet import parse_fleet_intent
from .aggregates import FILTER
from .devices import free_devices, with_devices
from .filters import Choice
from .landing import warn_of_other_flavors
from .occupied import room_now, shape_of
from .plan import FlavorPlan, is_wanted, plan_flavors
from .shape import HostShape, Member


class Aliases(NamedTuple):
    """Those of nova-api, by which it reads a flavor."""

    lines: Passthrough
    all_ours: bool


def plan_fleet_flavors(
    computes: Sequence[InventoryHost],
    schedulers: Sequence[InventoryHost],
    plans: Mapping[str, HostPlan],
    filters: Choice,
    api: Aliases | None,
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
    members = {host.name: _member(host.name, plans[host.name], api) for host in computes}
    return plan_flavors(intent, members, filters.off)


def warn_of_pending_filter(scheduler_edit: Edit, findings: Findings) -> None:
    if FILTER in scheduler_edit.new_body and FILTER not in scheduler_edit.old_body:
        findings.warning(
            "aggregate-filter-pending",
            f"{scheduler_edit.file} does not enable {FILTER} yet, so aggregates steer no flavor. "
            "Run novatune.compute.configure, and deploy.",
        )


def _member(name: str, plan: HostPlan, api: Aliases | None) -> Member:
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
    # Planned devices count even while they wait for the IOMMU.
    coming = {*plan.planned.offered, *PCI_PASSTHROUGH.of(plan.tuning).devices}

    def scheduled(shape: HostShape | None) -> HostShape | None:
        return replace(shape, guarded=True) if shape and plan.guarded else shape

    shape = scheduled(_equipped(shape_of(plan.planned, storage.planned), plan.planned, api, coming))
    written = scheduled(_equipped(shape_of(state, local), state, api, state.offered))
    held = plan.staged and written is None
    return Member(
        shape,
        names,
        held,
        meanwhile=None if written == shape else written,
        room_now=lambda: (
            scheduled(_room_now(plan.census, plan.before, api)) if plan.before else None
        ),
    )


def _room_now(census: Census, running: HostState, api: Aliases | None) -> HostShape | None:
    free = free_devices(running, census.guests)
    return None if free is None else _equipped(room_now(census, running), running, api, free)


def _equipped(
    shape: HostShape | None, state: HostState, api: Aliases | None, free: Collection[Device]
) -> HostShape | None:
    """Add the devices, where they are known."""
    lines = state.all_passthrough
    if not (shape and api and lines.known):
        return shape
    # Whatever the survey lacks, no alias of ours is meant for a host without any spec.
    if not state.survey.pci and (lines.specs or not api.all_ours):
        return shape
    if free and not api.lines.known:
        return shape
    return with_devices(shape, state.survey, free, lines.by_name | api.lines.by_name)
