"""Hold the reserve to what the host's services, its guests and the declared flavors need."""

from ....module_utils.parameters import RESERVED_MEMORY
from ...host.audit import Audited
from ...host.nova_options import FILE_BACKED
from ...host.services import services_of
from ..cpus.variables import CEPH_OSDS, osds
from .reserve import GUEST_OVERHEAD_MB, MEMORY_PER_OSD_MB, SYSTEM_MB, service_mb
from .variables import RESERVE, SERVICE_MEMORY

# The low ends of what has been seen, so that a warning means a shortage. `auto` has a margin.
_LEAST_SYSTEM_MB, _LEAST_OVERHEAD_MB = 2048, 300


def check_need(host: Audited) -> None:
    """A reserve of ours is judged as planned, since advice on the one that it replaces is idle."""
    asked = host.plan.intent[RESERVE]
    state = host.state if asked is None else host.plan.planned
    if not state or state.capacity.ordinary_mb is None:
        return
    backed = state.merged.of(FILE_BACKED)
    if backed.unknown or (backed.value or "").strip("0"):
        return  # Nova allows no reserve beside it.
    context = host.context(CEPH_OSDS, SERVICE_MEMORY)
    guests, whose = _guests(host)
    # Under `auto`, the planner has spoken of the services.
    services = service_mb(context, unset=0 if asked == "auto" else "auto")
    names = ", ".join(service.name for service in services_of(host.variables))
    parts = {
        "the system": _LEAST_SYSTEM_MB,
        f"{osds(context)} OSDs": osds(context) * MEMORY_PER_OSD_MB,
        names or "other services": services,
        f"QEMU itself under {whose}": guests * _LEAST_OVERHEAD_MB,
    }
    need = sum(parts.values())
    if state.reserved_mb >= need:
        return

    margin = SYSTEM_MB - _LEAST_SYSTEM_MB + guests * (GUEST_OVERHEAD_MB - _LEAST_OVERHEAD_MB)
    ample = -(-(need + margin) // 1024) * 1024
    room = sum(map(state.node_ordinary_mb, state.survey.home_nodes))
    remedy = f"Set {RESERVE.name} to {ample if ample < room // 2 else need}"
    if need >= room:
        remedy = (
            f"Only {room} MiB are outside hugepages, so give the host fewer pages, guests or "
            "services"
        )
    place = state.merged.of(RESERVED_MEMORY).place
    source = place if asked is None else f"{RESERVE.name}: {asked}"
    host.remarks.warning(
        "reserved-memory-too-small",
        f"The reserve of {state.reserved_mb} MiB ({source}) is less than the {need} that the host "
        "needs, so guests risk being killed once it is full: "
        f"{' + '.join(f'{mb} for {name}' for name, mb in parts.items() if mb)}. {remedy}.",
    )


def _guests(host: Audited) -> tuple[int, str]:
    """No host fills up with the smallest flavor alone, so the one in the middle stands for all."""
    present = len(host.plan.census.guests)
    fitting = sorted((count, name) for name, count in host.flavor_counts.items() if count)
    count, flavor = fitting[(len(fitting) - 1) // 2] if fitting else (0, "")
    if count > present:
        return count, f"the {count} guests of flavor {flavor} that fit"
    return present, f"its {present} guests" if present > 1 else "its guest"
