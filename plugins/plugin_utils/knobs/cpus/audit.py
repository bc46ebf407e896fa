"""Hold the CPU sets and the reserve that a host will have to the planner's rules."""

from dataclasses import replace

from ....module_utils.parameters import DEDICATED_SET, PIN_SET, RESERVED_CPUS, SHARED_SET
from ...host import topology
from ...host.audit import Audited
from ...host.state import HostState
from .rules import check_division, check_reserved_count, switch_cpus
from .sets import CpuPlan
from .variables import CEPH_OSDS, POLLING_CPUS


def sets_in(state: HostState) -> CpuPlan:
    shared, dedicated = state.legacy or state.shared, state.dedicated
    if not (shared or dedicated) or not state.sets_known:
        return CpuPlan()
    return CpuPlan(state.survey.cpus - shared - dedicated, shared, dedicated)


def audit_cpus(host: Audited) -> None:
    state, cpus = host.state, sets_in(host.state)
    if state.reserved_cpus and state.sets_known:
        with host.remarks.attempt():
            source = f"reserved_host_cpus ({state.merged.of(RESERVED_CPUS).place})"
            check_reserved_count(host.context(), state.reserved_cpus, state.legacy, source)
    if cpus == CpuPlan():
        return
    with host.remarks.attempt():
        topology.require_consistent_nodes(state.survey, host.remarks)
    origin = " and ".join(
        f"{option.name} ({setting.place})"
        for option in (PIN_SET if state.legacy else SHARED_SET, DEDICATED_SET)
        if (setting := state.merged.of(option)).value
    )
    context = replace(host.context(CEPH_OSDS, POLLING_CPUS), findings=host.remarks.about(origin))
    own = cpus.host - switch_cpus(context, cpus.shared | cpus.dedicated)
    check_division(context, own, cpus.shared, cpus.dedicated)
