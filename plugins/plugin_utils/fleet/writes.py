"""Which files a plan changes for each of Kolla's services, and in which order."""

from collections.abc import Iterable

from ..knobs.storage.knob import STORAGE
from ..kolla.editor import Edit
from ..planner.locations import Locations
from .plan import SCHEDULER, FleetPlan

COMPUTE, PROMETHEUS = "nova-compute", "prometheus"
# A pinned host is of no use before the scheduler has its filter.
SERVICES = (SCHEDULER, PROMETHEUS, COMPUTE)

Batch = dict[str, tuple[str, Edit]]
"""Each file's path and edit, by whom it is for."""


def services(plan: FleetPlan) -> tuple[str, ...]:
    """The order in which to write them. A filter goes only after the CPU sets that need it."""
    drops = plan.scheduler and plan.scheduler.drops_numa
    return (PROMETHEUS, COMPUTE, SCHEDULER) if drops else SERVICES


def batches(
    service: str, plan: FleetPlan, where: Locations, computes: Iterable[str]
) -> list[Batch]:
    """Write them in turn, and nothing more for an owner whose file could not be written."""
    found = (
        _of_computes(plan, where, computes)
        if service == COMPUTE
        else _of_fleet(service, plan, where)
    )
    return [{o: (path, e) for o, (path, e) in b.items() if e.after != e.before} for b in found]


def _of_computes(plan: FleetPlan, where: Locations, computes: Iterable[str]) -> list[Batch]:
    tunings = {
        host: tuning for host in computes if (tuning := plan.hosts[host].approved_for("configure"))
    }
    variables = {host: edit for host, t in tunings.items() if (edit := STORAGE.of(t).edit)}
    # Raw images must never be configured without the folder that has room for them.
    return [
        {h: (where.inventory(e.file), e) for h, e in variables.items() if e.new_body},
        {h: (where.overlay(t.edit.file), t.edit) for h, t in tunings.items()},
        {h: (where.inventory(e.file), e) for h, e in variables.items() if not e.new_body},
    ]


def _of_fleet(service: str, plan: FleetPlan, where: Locations) -> list[Batch]:
    if plan.scheduler is None:
        return []
    overlay = plan.scheduler.edit if service == SCHEDULER else plan.scheduler.rules
    volumes = plan.scheduler.volumes if service == SCHEDULER else {}
    own = {
        **{host: (where.inventory(edit.file), edit) for host, edit in volumes.items()},
        service: (where.overlay(overlay.file), overlay),
    }
    if service != SCHEDULER or not plan.api:
        return [own]
    # The API has an alias only while the scheduler has the filter for it.
    api = {service: (where.overlay(plan.api.edit.file), plan.api.edit)}
    return [own, api] if plan.api.edit.new_body else [api, own]
