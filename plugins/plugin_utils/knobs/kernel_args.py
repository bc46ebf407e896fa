"""The rules for the operator's own kernel arguments, and for isolated CPUs from any source."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils.boot import cmdline
from ...module_utils.cpuset import to_text
from ..host.context import Context
from ..host.surveys import Survey
from .cpus.sets import CpuPlan

_BOOT_KEYS = frozenset({"BOOT_IMAGE", "init", "initrd", "rdinit", "ro", "root", "rootfstype", "rw"})


def check_extra_args(context: Context, derived: Sequence[str]) -> None:
    extra = context.intent.kernel_args
    for index, arg in enumerate(extra):
        clashing = cmdline.clashes([arg], [*derived, *extra[:index]])
        if cmdline.key(arg) in cmdline.HUGEPAGE_KEYS:
            problem = "would escape the checks on memory. Use novatune_hugepages"
        elif cmdline.key(arg) in _BOOT_KEYS:
            problem = "decides whether the host boots at all. Leave it to the distribution"
        elif clashing:
            problem = f"competes with {clashing[0]}. Keep one of them"
        elif context.intent.nested is not None and cmdline.key(arg).endswith(".nested"):
            problem = "competes with novatune_nested. Keep one of them"
        else:
            problem = cpu_list_problem(context.survey, arg)
        if problem:
            context.findings.error(
                "kernel-arg-invalid", f"novatune_kernel_args has {arg}, which {problem}."
            )


def check_next_topology(context: Context, cpus: CpuPlan) -> None:
    """The plan is made for the running machine, and the next boot must bring the same."""
    intent, survey = context.intent, context.survey
    placed = cpus.shared or cpus.dedicated or cpus.legacy or intent.hugepages
    has_smt = any(len(core) > 1 for core in survey.cores or ())
    sources = {
        "novatune_kernel_args": intent.kernel_args,
        "The next boot entry": survey.kernel.foreign_boot_args,
    }
    for source, args in sources.items():
        for arg in filter(cmdline.changes_topology, args):
            matters = placed or (
                cmdline.key(arg) == "mem" and intent.reserved_memory_mb is not None
            )
            in_force = arg in (survey.kernel.running_args or ())
            if matters and not in_force and (has_smt or not cmdline.disables_smt(arg)):
                context.findings.error(
                    "topology-changing",
                    f"{source} has {arg}, which will change the CPUs or memory that this plan is "
                    "made for. Boot with it while the host has no CPU sets and no hugepages, and "
                    "survey again.",
                )


def check_isolation(context: Context, cpus: CpuPlan, args: Sequence[str]) -> None:
    """The kernel balances nothing across isolated CPUs, so shared guests pile up on one."""
    survey, findings = context.survey, context.findings
    ours = survey.isolated_by(args)
    foreign = survey.isolated_by(survey.kernel.foreign_boot_args)
    running = survey.isolated_by(survey.kernel.running_args or ())
    if 0 in ours:
        findings.error(
            "cpu-zero-taken",
            f"CPUs {to_text(ours)} would be isolated, but the host needs CPU 0. Leave it out.",
        )
    sources = {"the planned kernel arguments": ours}
    if ours or context.intent.wants_cpu_sets:
        where = ", ".join(survey.kernel.isolcpus_files) or "the boot entry"
        sources[f"an isolcpus= that is not ours, in {where}"] = foreign
    for source, isolated in sources.items():
        if isolated & cpus.shared:
            findings.error(
                "isolated-cpus-shared",
                f"CPUs {to_text(isolated & cpus.shared)} are in the shared set and isolated by "
                f"{source}, so shared guests would pile up on one CPU. Remove that argument: "
                "novatune_isolate_cpus isolates the dedicated CPUs only.",
            )

    floating = cpus.legacy or cpus.shared or (frozenset() if cpus.dedicated else survey.cpus)
    if ours & floating - cpus.shared:
        findings.warning(
            "isolated-cpus-shared",
            f"CPUs {to_text(ours & floating)} would be isolated, and no CPU set keeps unpinned "
            "guests off them. Set novatune_dedicated_percent or novatune_cpu_shared_set.",
        )
    elif lingering := (running - foreign - ours) & floating:
        findings.warning(
            "isolated-cpus-shared",
            f"CPUs {to_text(lingering)} are for shared guests, and stay isolated until the next "
            "boot. Reboot before Kolla deploys this host.",
        )


def cpu_list_problem(survey: Survey, arg: str) -> str:
    if cmdline.key(arg) not in cmdline.CPU_LIST_KEYS:
        return ""
    present = survey.present
    try:
        flags, cpus = cmdline.cpu_list(arg, max(present, default=0))
    except ValueError as error:
        return f"the kernel cannot read: {error}"
    if cpus - present:
        return f"the kernel would ignore. Name only CPUs that the host has: {to_text(present)}"
    if "nohz" in flags:
        return "a kernel without NO_HZ_FULL drops altogether. Use nohz_full= instead of that flag"
    return ""
