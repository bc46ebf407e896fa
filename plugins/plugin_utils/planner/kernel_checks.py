"""The rules for the operator's own kernel arguments, and for isolated CPUs from any source."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils.boot import cmdline
from ...module_utils.cpuset import to_text
from .context import Context
from .cpus import CpuPlan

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
        elif _changes_topology(context, arg):
            problem = (
                "changes the CPUs or memory that this plan is made for. Apply it without CPU sets "
                "and hugepages first, reboot, and survey again"
            )
        else:
            problem = _cpu_list_problem(context, arg)
        if problem:
            context.findings.error(
                "kernel-arg-invalid", f"novatune_kernel_args has {arg}, which {problem}."
            )


def check_isolation(context: Context, cpus: CpuPlan, args: Sequence[str]) -> None:
    """The kernel balances nothing across isolated CPUs, so shared guests pile up on one."""
    survey, findings = context.survey, context.findings
    last_cpu = max(survey.online | survey.offline, default=0)
    ours = cmdline.isolated_cpus(args, last_cpu)
    if not ours and not context.intent.wants_cpu_sets:
        return
    if 0 in ours:
        findings.error(
            "cpu-zero-taken",
            f"CPUs {to_text(ours)} would be isolated, but the host needs CPU 0. Leave it out.",
        )
    # If both isolate, `tune` stops and names the other's file.
    isolated = ours or cmdline.isolated_cpus(survey.kernel.foreign_boot_args, last_cpu)
    running = cmdline.isolated_cpus(survey.kernel.running_args or (), last_cpu)
    if isolated & cpus.shared:
        source = "the planned kernel arguments" if ours else "an isolcpus= that is not ours"
        findings.error(
            "isolated-cpus-shared",
            f"CPUs {to_text(isolated & cpus.shared)} are in the shared set and isolated by "
            f"{source}, so shared guests would pile up on one CPU. Isolate dedicated CPUs only, "
            "which novatune_isolate_cpus does.",
        )
    elif running & cpus.shared:
        findings.warning(
            "isolated-cpus-shared",
            f"CPUs {to_text(running & cpus.shared)} of the shared set stay isolated until the next "
            "boot. Reboot before Kolla deploys this host.",
        )


def _changes_topology(context: Context, arg: str) -> bool:
    intent, survey = context.intent, context.survey
    if not (intent.wants_cpu_sets or intent.hugepages) or arg in (survey.kernel.running_args or ()):
        return False
    if cmdline.key(arg) == "nosmt" or (cmdline.key(arg) == "mitigations" and "nosmt" in arg):
        return any(len(core) > 1 for core in survey.cores or ())
    return cmdline.key(arg) in cmdline.TOPOLOGY_KEYS


def _cpu_list_problem(context: Context, arg: str) -> str:
    if cmdline.key(arg) not in cmdline.CPU_LIST_KEYS:
        return ""
    present = context.survey.online | context.survey.offline
    try:
        flags, cpus = cmdline.cpu_list(arg, max(present, default=0))
    except ValueError as error:
        return f"the kernel cannot read: {error}"
    if cpus - present:
        return f"the kernel would ignore, since the host has CPUs {to_text(present)} only"
    if "nohz" in flags:
        return "a kernel without NO_HZ_FULL drops altogether. Use nohz_full= instead of that flag"
    return ""
