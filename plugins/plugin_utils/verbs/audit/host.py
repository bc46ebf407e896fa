"""Audit one compute host: its overlays, each knob's part, and what threatens its guests."""

from collections.abc import Mapping, Sequence

from ...base.remarks import Remarks
from ...flavors.fit import Fit
from ...host.audit import Audited
from ...host.outcome import HostPlan
from ...knobs.order import KNOBS
from ...kolla.editor import check_readable
from ...planner.nova_checks import check_guests, check_startup
from ...planner.staging import lasting_harms
from .options import COMPUTE, check_option_names


def audit_host(plan: HostPlan, variables: Mapping[str, object], fits: Sequence[Fit]) -> None:
    state = plan.effective
    if state is None:
        return
    remarks = Remarks(plan.findings)
    check_readable(state.merged, remarks)
    check_option_names(state.merged, COMPUTE, remarks)
    check_startup(state.merged, state.survey, remarks, variables)
    check_guests(state.merged, plan.census, variables, remarks)
    audited = Audited(plan, state, variables, remarks, {fit.flavor: fit.count for fit in fits})
    for knob in KNOBS:
        knob.audit(audited)
    if harms := lasting_harms(plan):
        remarks.warning(
            "guests-at-risk",
            f"With the overlays and the boot entry as they stand, {'; '.join(harms)}. Migrate "
            "those guests before the next deploy or reboot.",
        )
