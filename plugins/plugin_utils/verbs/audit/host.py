"""Audit one compute host's CPUs, memory and guests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ....module_utils.boot.cmdline import size_text
from ...base.remarks import Remarks
from ...host import nova_options as nova
from ...host.context import Context
from ...host.outcome import HostPlan
from ...host.pools import Pool, boot_pools
from ...host.state import HostState, running_state
from ...knobs.cpus.rules import check_division
from ...knobs.cpus.sets import CpuPlan
from ...knobs.memory.reserve import plan_memory
from ...knobs.memory.rules import check_memory
from ...kolla.editor import check_readable
from ...planner.nova_checks import check_startup
from ...planner.staging import lasting_harms
from ...variables.model import Intent, PageRequest
from .kernel import audit_kernel
from .nesting import audit_nesting
from .options import COMPUTE, check_option_names, check_rbd_download, check_values

_SMALL_PAGES_KB = (4, 16, 64)


def audit_host(plan: HostPlan, variables: Mapping[str, object]) -> None:
    state = plan.effective
    if state is None:
        return
    remarks = Remarks(plan.findings)
    survey, approved = state.survey, plan.approved
    check_readable(state.merged, remarks)
    check_option_names(state.merged, COMPUTE, remarks)
    check_values(state.merged, COMPUTE, remarks)
    check_rbd_download(state.merged, remarks)
    check_startup(state.merged, survey, remarks)
    _audit_models(state, variables, remarks)

    given = Intent(
        ceph_osds=plan.intent.ceph_osds,
        typical_guest_memory_mb=plan.intent.typical_guest_memory_mb,
    )
    context = Context(given, survey, state.merged, remarks)
    own_args = approved.kernel_args if approved else survey.kernel.own_boot_args
    cpus = _audit_cpus(state, context, remarks)
    _audit_memory(state, context, cpus, boot_pools(survey, own_args), remarks)
    audit_kernel(state, remarks)
    audit_nesting(plan, state, variables, remarks)
    _audit_guests(plan, state, remarks)


def _audit_models(state: HostState, variables: Mapping[str, object], remarks: Remarks) -> None:
    """Where no overlay has a cpu_mode, Kolla's variable gives it, as the last deploy shows."""
    merged, deployed = state.merged, state.survey.deployed
    models = merged.get(*nova.CPU_MODELS)
    if not models.value or merged.get(*nova.CPU_MODE).entries:
        return
    mode = variables.get("nova_libvirt_cpu_mode")
    if mode is None and deployed is not None:
        mode = deployed.get(nova.CPU_MODE, ("",))[-1]
    if mode in ("", "host-model", "host-passthrough", "none"):
        remarks.warning(
            "nova-options-clash",
            f"{models.place} sets cpu_models while cpu_mode is {mode or 'not set'}, so "
            "nova-compute would not start. Add cpu_mode = custom there.",
        )


def _audit_cpus(state: HostState, context: Context, remarks: Remarks) -> CpuPlan:
    if state.reserved_cpus and state.floating and state.capacity.vcpu == 0:
        remarks.warning(
            "reserved-cpus-too-many",
            f"{state.merged.get(*nova.RESERVED_CPUS).place} reserves {state.reserved_cpus} of "
            f"{len(state.floating)} threads, which leaves none for guests. Lower it.",
        )
    shared, dedicated = state.legacy or state.shared, state.dedicated
    if not (shared or dedicated) or not state.sets_known:
        return CpuPlan()
    options = (nova.PIN_SET if state.legacy else nova.SHARED_SET, nova.DEDICATED_SET)
    settings = {key: state.merged.get(section, key) for section, key in options}
    origin = " and ".join(
        f"{key} ({found.place})" for key, found in settings.items() if found.value
    )
    host = state.survey.cpus - shared - dedicated
    if not shared & dedicated:
        check_division(replace(context, findings=remarks.about(origin)), host, shared, dedicated)
    return CpuPlan(host, shared, dedicated)


def _audit_memory(
    state: HostState, context: Context, cpus: CpuPlan, pools: Sequence[Pool], remarks: Remarks
) -> None:
    if state.ram_ratio > 1:
        places = (state.merged.get("DEFAULT", f"{p}ram_allocation_ratio") for p in ("", "initial_"))
        remarks.warning(
            "memory-overcommitted",
            f"{next(setting.place for setting in places if setting.value)} lets Nova promise "
            f"{state.ram_ratio:g} times the memory, and guests are killed once they use it. "
            "Set the ratio to 1.0, unless the host has that much swap.",
        )
    _audit_kept_pages(state, remarks)
    if (reserve := state.merged.get(*nova.RESERVED_MEMORY)).unknown:
        remarks.note(
            "overlay-value-unknown",
            f"{reserve.place} may set reserved_host_memory_mb in a way that only Kolla can render, "
            "so the reserve and the hugepages were not checked. Write a plain value for that.",
        )
    if state.capacity.ordinary_mb is None or any(
        node.mem_kb is None for node in state.survey.nodes.values()
    ):
        return
    requests = tuple(PageRequest(pool.size_kb, pool.pages, {}) for pool in pools)
    context = replace(context, intent=replace(context.intent, hugepages=requests))
    with remarks.attempt():
        check_memory(context, cpus, plan_memory(context, cpus), pools)


def _audit_kept_pages(state: HostState, remarks: Remarks) -> None:
    place, sizes = state.merged.get(*nova.RESERVED_PAGES).place, state.survey.page_sizes_kb
    for (node, size), count in state.kept_pages.items():
        if size in _SMALL_PAGES_KB or sizes is None:
            continue
        if size not in sizes:
            remarks.warning(
                "page-size-missing",
                f"reserved_huge_pages ({place}) names pages of {size} KiB, which the host lacks, "
                "so it keeps nothing from Nova. Write the size in KiB: 1Gb is a gigabit.",
            )
        elif count > state.pages.get((node, size), 0):
            remarks.warning(
                "host-pages-exceed-pool",
                f"reserved_huge_pages ({place}) keeps {count} pages of {size_text(size)} on node "
                f"{node}, which gets {state.pages.get((node, size), 0)}. Give the right number.",
            )


def _audit_guests(plan: HostPlan, state: HostState, remarks: Remarks) -> None:
    if not plan.census.guests:
        return
    harms = lasting_harms(plan.census, running_state(state.survey, state.merged), state)
    if plan.tuning:
        storage = plan.tuning.storage
        hazard = storage.hazard_if_staged if plan.staged else storage.hazard
        harms += [f"{hazard}, which cuts all guests off from their disks"] * bool(hazard)
    if harms:
        remarks.warning(
            "guests-at-risk",
            f"With the overlays and the boot entry as they stand, {'; '.join(harms)}. Migrate "
            "those guests before the next deploy or reboot.",
        )
