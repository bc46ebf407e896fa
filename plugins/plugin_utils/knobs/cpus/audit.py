"""Hold the CPU sets and the reserve that a host will have to the planner's rules."""

from dataclasses import replace

from ....module_utils.parameters import DEDICATED_SET, PIN_SET, RESERVED_CPUS, SHARED_SET
from ...host.audit import Audited
from ...host.state import HostState
from .rules import check_division
from .sets import CpuPlan
from .variables import CEPH_OSDS


def sets_in(state: HostState) -> CpuPlan:
    shared, dedicated = state.legacy or state.shared, state.dedicated
    if not (shared or dedicated) or not state.sets_known:
        return CpuPlan()
    return CpuPlan(state.survey.cpus - shared - dedicated, shared, dedicated)


def audit_cpus(host: Audited) -> None:
    state, cpus = host.state, sets_in(host.state)
    if state.reserved_cpus and state.floating and state.capacity.vcpu == 0:
        host.remarks.warning(
            "reserved-cpus-too-many",
            f"{state.merged.of(RESERVED_CPUS).place} reserves {state.reserved_cpus} of "
            f"{len(state.floating)} threads, which leaves none for guests. Lower it.",
        )
    if cpus == CpuPlan() or cpus.shared & cpus.dedicated:
        return
    origin = " and ".join(
        f"{option.name} ({setting.place})"
        for option in (PIN_SET if state.legacy else SHARED_SET, DEDICATED_SET)
        if (setting := state.merged.of(option)).value
    )
    context = replace(host.context(CEPH_OSDS), findings=host.remarks.about(origin))
    check_division(context, cpus.host, cpus.shared, cpus.dedicated)
