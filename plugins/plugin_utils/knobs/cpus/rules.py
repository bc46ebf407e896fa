"""The rules for CPU sets, which hold whether they were derived or given."""

from collections.abc import Callable, Mapping

from ....module_utils import cpuset
from ....module_utils.cpuset import CpuSet, to_text
from ....module_utils.parameters import DEDICATED_SET, SHARED_SET, Parameter
from ...base.findings import Findings
from ...base.words import plural
from ...host.context import Context
from ...host.services import services_of
from ...host.surveys import Survey
from .variables import POLLING_CPUS, RESERVED, THREADS_PER_OSD, osds

_OWN_THREADS = 2


def check_members(
    survey: Survey,
    sets: Mapping[Parameter, CpuSet],
    label: Callable[[Parameter], str],
    findings: Findings,
) -> None:
    if both := sets[SHARED_SET] & sets[DEDICATED_SET]:
        findings.error(
            "cpu-sets-overlap",
            f"CPUs {to_text(both)} are in both {label(SHARED_SET)} and {label(DEDICATED_SET)}, so "
            "nova-compute would not start. Take them out of one of the two sets.",
        )
    for option, cpus in sets.items():
        if cpus - survey.cpus:
            findings.error(
                "cpu-missing",
                f"CPUs {to_text(cpus - survey.cpus)} are in {label(option)}, but the host has "
                f"{to_text(survey.cpus)}, so nova-compute would not start. Take them out of that "
                "set.",
            )


def switch_cpus(context: Context, guests: CpuSet) -> CpuSet:
    """The polling CPUs, and those of their siblings that stay idle so as not to slow them."""
    polling = context.intent[POLLING_CPUS]
    if not polling:
        return frozenset()
    cores = (core for core in context.survey.cores or () if core & polling and 0 not in core)
    return polling | (cpuset.union(cores) - guests)


def check_polling(context: Context, sets: Mapping[str, CpuSet]) -> None:
    """`sets` are the guests' that were given and not derived, by where they stand."""
    polling, findings = context.intent[POLLING_CPUS], context.findings
    if not polling:
        return
    if missing := polling - context.survey.cpus:
        findings.refuse(
            "cpu-missing",
            f"CPUs {to_text(missing)} are in {POLLING_CPUS.name}, but the host has "
            f"{to_text(context.survey.cpus)}. Take them out.",
        )
    if 0 in polling:
        findings.error(
            "cpu-zero-taken",
            f"{POLLING_CPUS.name} has CPU 0, which the kernel keeps working on whatever it is "
            "told, so the switch would lose packets. Poll on another core.",
        )
    elif beside := polling & _core_of(context, 0):
        findings.warning(
            "core-split",
            f"The polling CPU {to_text(beside)} shares a core with CPU 0, whose work for the host "
            f"slows it down. Give {POLLING_CPUS.name} and the switch another core.",
        )
    for source, cpus in sets.items():
        if cpus & polling:
            rest = to_text(cpus - switch_cpus(context, frozenset())) or "other CPUs"
            findings.error(
                "pmd-cpus-taken",
                f"CPUs {to_text(cpus & polling)} are in both {POLLING_CPUS.name} and {source}, so "
                f"guests would share them with polling threads. Change that set to {rest}.",
            )
    findings.stop_if_refused()


def check_reserved_count(context: Context, count: int, legacy: CpuSet, source: str) -> int:
    """Return the threads that the reserve is taken from."""
    total = len(legacy or context.survey.online)
    if count >= total:
        context.findings.refuse(
            "reserved-cpus-too-many",
            f"Reserving {count} of {total} threads{' in vcpu_pin_set' if legacy else ''} leaves "
            f"none for guests. Lower {source}.",
        )
    return total


def check_division(context: Context, host: CpuSet, shared: CpuSet, dedicated: CpuSet) -> None:
    """The rules that Nova does not enforce."""
    _check_cpu_zero(context, shared, dedicated)
    _check_host_share(context, host, shared)
    context.findings.stop_if_refused()
    _check_whole_cores(context, host, shared, dedicated)
    _check_dedicated_cores(context, dedicated)
    if not shared:
        context.findings.note(
            "dedicated-only",
            "There is no shared set, so only flavors with hw:cpu_policy=dedicated fit, and "
            "nova-compute will not start while an unpinned guest is here. Move such guests away "
            "first, or give the host a shared set.",
        )


def _check_cpu_zero(context: Context, shared: CpuSet, dedicated: CpuSet) -> None:
    findings = context.findings
    if 0 in dedicated:
        findings.error(
            "cpu-zero-taken",
            f"The dedicated set {to_text(dedicated)} has CPU 0, where the kernel always does some "
            "of its own work, so a guest that is pinned there would be interrupted. Take CPUs "
            f"{to_text(dedicated & _core_of(context, 0))} out of the set.",
        )
    elif 0 in shared:
        findings.note(
            "cpu-zero-taken",
            f"The shared set {to_text(shared)} has CPU 0, so guests compete with the host's own "
            f"work there. Take CPUs {to_text(shared & _core_of(context, 0))} out of the set.",
        )


def _check_host_share(context: Context, host: CpuSet, shared: CpuSet) -> None:
    wanted = context.intent[RESERVED]
    if isinstance(wanted, int) and len(host) < wanted:
        context.findings.error(
            "host-cpus-too-few",
            f"novatune_reserved_cpus is {wanted}, but the CPU sets leave the host only "
            f"{len(host)} threads. Lower novatune_reserved_cpus to {len(host)}, or take "
            f"{wanted - len(host)} more threads out of the sets.",
        )
    elif not isinstance(wanted, int) and len(host) <= (
        osd_threads := osds(context) * THREADS_PER_OSD
    ):
        for_osds = f", and {osd_threads} threads for Ceph's OSDs" if osd_threads else ""
        context.findings.add(
            "note" if shared and not osd_threads else "warning",
            "host-cpus-too-few",
            f"The CPU sets leave the host {len(host)} threads, so its own work competes with "
            f"guests. It needs a core for itself{for_osds}. Take at least "
            f"{plural(osd_threads + 1 - len(host), 'more thread')} out of the sets, in whole "
            "cores.",
        )
    if not isinstance(wanted, int) and (services := services_of(context.variables)):
        # Services also run on the shared CPUs.
        need = _OWN_THREADS + osds(context) * THREADS_PER_OSD + sum(s.threads for s in services)
        if len(host | shared) < need:
            context.findings.warning(
                "host-cpus-too-few",
                f"It also runs {', '.join(s.name for s in services)}, which with the host need "
                f"about {need} threads, and all but {len(host | shared)} are dedicated. Set "
                f"novatune_reserved_cpus to {need}, or shrink the dedicated set.",
            )


def _check_whole_cores(context: Context, host: CpuSet, shared: CpuSet, dedicated: CpuSet) -> None:
    cores = context.survey.cores or ()
    parts = {"host": host, "shared": shared, "dedicated": dedicated}
    if switch := switch_cpus(context, shared | dedicated):
        # check_polling has spoken of a polling thread beside CPU 0, which no set can mend.
        cores = tuple(core for core in cores if not (0 in core and core <= host | switch))
        parts["polling"] = switch
    split = [core for core in cores if not any(core <= cpus for cpus in parts.values())]
    if split:
        example = " shares a core with ".join(
            f"{name} CPU {to_text(split[0] & cpus)}"
            for name, cpus in parts.items()
            if split[0] & cpus
        )
        whole = {
            name: to_text(cpus - cpuset.union(split)) or "none"
            for name, cpus in parts.items()
            if name in ("shared", "dedicated") and cpus
        }
        # Guests that float share cores with the host in any case.
        context.findings.add(
            "note" if (dedicated | switch).isdisjoint(cpuset.union(split)) else "warning",
            "core-split",
            f"The sets split {len(split)} of {len(context.survey.cores or ())} cores, whose "
            f"threads slow each other down: {example}. Use sets of whole cores: "
            f"{' and '.join(f'{name} {cpus}' for name, cpus in whole.items())}.",
        )
    if not context.survey.complete or not context.survey.cores:
        context.findings.note(
            "topology-incomplete",
            "The survey does not show every core, so the sets could not be fully checked for "
            "split cores. Survey once while all CPUs are online.",
        )


def _check_dedicated_cores(context: Context, dedicated: CpuSet) -> None:
    survey = context.survey
    for node_id, node in survey.nodes.items():
        if node.mem_kb == 0 and node.cpus & dedicated:
            context.findings.warning(
                "node-without-memory",
                f"Dedicated CPUs {to_text(node.cpus & dedicated)} are on node {node_id}, which "
                "has no memory, so no pinned guest can use them. Move them to the shared set.",
            )
    widths = sorted({len(core) for core in survey.cores or () if core <= dedicated})
    if len(widths) > 1 and survey.complete:
        context.findings.warning(
            "dedicated-cores-unlike",
            f"The dedicated set has cores with {' and with '.join(map(str, widths))} threads, and "
            "Nova treats them as equally fast. Dedicate one kind only, with "
            "novatune_cpu_dedicated_set.",
        )


def _core_of(context: Context, cpu: int) -> CpuSet:
    return next((core for core in context.survey.cores or () if cpu in core), frozenset({cpu}))
