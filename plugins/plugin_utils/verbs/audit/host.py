"""Audit one compute host: its overlays, each knob's part, and what threatens its guests."""

from collections.abc import Mapping

from ....module_utils.parameters import CPU_MODE, CPU_MODELS
from ...base.remarks import Remarks
from ...host.audit import Audited
from ...host.outcome import HostPlan
from ...host.state import HostState
from ...knobs.order import KNOBS
from ...kolla.editor import check_readable
from ...planner.nova_checks import check_startup
from ...planner.staging import lasting_harms
from .options import COMPUTE, check_option_names, check_values


def audit_host(plan: HostPlan, variables: Mapping[str, object]) -> None:
    state = plan.effective
    if state is None:
        return
    remarks = Remarks(plan.findings)
    check_readable(state.merged, remarks)
    check_option_names(state.merged, COMPUTE, remarks)
    check_values(state.merged, COMPUTE, remarks)
    check_startup(state.merged, state.survey, remarks)
    _audit_models(state, variables, remarks)
    audited = Audited(plan, state, variables, remarks)
    for knob in KNOBS:
        knob.audit(audited)
    if harms := lasting_harms(plan):
        remarks.warning(
            "guests-at-risk",
            f"With the overlays and the boot entry as they stand, {'; '.join(harms)}. Migrate "
            "those guests before the next deploy or reboot.",
        )


def _audit_models(state: HostState, variables: Mapping[str, object], remarks: Remarks) -> None:
    """Where no overlay has a cpu_mode, Kolla's variable gives it, as the last deploy shows."""
    merged, deployed = state.merged, state.survey.deployed
    models = merged.of(CPU_MODELS)
    if not models.value or merged.of(CPU_MODE).entries:
        return
    mode = variables.get("nova_libvirt_cpu_mode")
    if mode is None and deployed is not None:
        mode = deployed.get(CPU_MODE, ("",))[-1]
    if mode in ("", "host-model", "host-passthrough", "none"):
        remarks.warning(
            "nova-options-clash",
            f"{models.place} sets cpu_models while cpu_mode is {mode or 'not set'}, so "
            "nova-compute would not start. Add cpu_mode = custom there.",
        )
