"""Divide a host's CPUs between the host, shared guests and pinned guests."""

from dataclasses import dataclass
from itertools import zip_longest

from ....module_utils import cpuset
from ....module_utils.cpuset import CpuSet, to_text
from ....module_utils.parameters import DEDICATED_SET, PIN_SET, RESERVED_CPUS, SHARED_SET, Parameter
from ...host import nova_options, topology
from ...host.context import Context
from .rules import check_division, check_members, check_polling, check_reserved_count, switch_cpus
from .variables import (
    DEDICATED,
    PERCENT,
    POLLING_CPUS,
    RESERVED,
    SHARED,
    SPREAD,
    THREADS_PER_OSD,
    osds,
    polling_cpus,
    wants_sets,
)

_NONE: CpuSet = frozenset()
_USE_EXPLICIT_SETS = "give both novatune_cpu_dedicated_set and novatune_cpu_shared_set"


@dataclass(frozen=True)
class CpuPlan:
    """The sets that will be in force, the operator's own included. Without any, all are empty."""

    host: CpuSet = _NONE
    shared: CpuSet = _NONE
    dedicated: CpuSet = _NONE
    legacy: CpuSet = _NONE
    """The operator's vcpu_pin_set."""
    reserved: int | None = None
    """Our reserved_host_cpus."""
    switch: CpuSet = _NONE
    """The polling CPUs of Open vSwitch, with their idle siblings."""


def plan_cpus(context: Context) -> CpuPlan:
    if wants_sets(context.intent):
        return _plan_sets(context)

    shared = nova_options.read_cpus(context.operators, SHARED_SET, context.findings)
    dedicated = nova_options.read_cpus(context.operators, DEDICATED_SET, context.findings)
    legacy = nova_options.read_cpus(context.operators, PIN_SET, context.findings)
    if context.intent[POLLING_CPUS]:
        theirs = {SHARED_SET: shared, DEDICATED_SET: dedicated, PIN_SET: legacy}
        for option in theirs:
            context.require_known(option, f"Set {SHARED.name} and {DEDICATED.name}.")
        if not any(theirs.values()):
            # Only a set keeps guests off a CPU. A reserve just lowers their number.
            return _plan_sets(context)
        check_polling(context, {_place(context, row): cpus for row, cpus in theirs.items()})
    switch = switch_cpus(context, shared | dedicated | legacy)
    host = context.survey.cpus - shared - dedicated - switch if shared or dedicated else _NONE
    reserved = None
    if context.intent[RESERVED] is not None:
        reserved = _plan_reserved_count(context, legacy)
        context.set(RESERVED_CPUS, reserved)
    return CpuPlan(host, shared, dedicated, legacy, reserved, switch)


def _place(context: Context, option: Parameter) -> str:
    return f"{option.name} ({context.operators.of(option).place})"


def _plan_reserved_count(context: Context, legacy: CpuSet) -> int:
    """Without CPU sets, the reserve only lowers the number of VCPUs that Nova hands out."""
    count = context.intent[RESERVED]
    if not isinstance(count, int):
        topology.require_consistent_nodes(context.survey, context.findings)
        topology.require_cores(
            context.survey, "the reserved CPUs", "give novatune_reserved_cpus", context.findings
        )
        count = len(_reserve_cores(context, taken=_NONE))
    total = check_reserved_count(context, count, legacy, "novatune_reserved_cpus")
    context.explain(f"VCPUs: {total} threads - {count} reserved = {total - count}")
    return count


def _plan_sets(context: Context) -> CpuPlan:
    intent, survey = context.intent, context.survey
    topology.require_consistent_nodes(survey, context.findings)
    context.set(RESERVED_CPUS, 0)
    context.set(PIN_SET, "")

    dedicated, shared = intent[DEDICATED], intent[SHARED]
    theirs = None
    # One explicit set without a percentage says nothing of the other, which may be the operator's.
    if intent[PERCENT] is None and shared is None:
        shared = _operators_set(context, SHARED_SET) or None
        theirs = SHARED_SET if shared else None
    elif intent[PERCENT] is None and dedicated is None:
        dedicated, theirs = _operators_set(context, DEDICATED_SET), DEDICATED_SET

    given = ((SHARED_SET, SHARED, shared), (DEDICATED_SET, DEDICATED, dedicated))
    check_polling(
        context,
        {_place(context, row) if row is theirs else v.name: cpus for row, v, cpus in given if cpus},
    )
    if dedicated is None or shared is None:
        dedicated, shared = _derive(context, dedicated, shared)
    switch = switch_cpus(context, dedicated | shared)
    host = survey.cpus - dedicated - shared - switch
    if not shared and not dedicated:
        context.findings.error(
            "variables-conflict",
            "Both CPU sets come out empty. Give one of them CPUs, or unset the variables.",
        )
    sets = {SHARED_SET: shared, DEDICATED_SET: dedicated}
    check_members(survey, sets, lambda row: f"{row.name} ({to_text(sets[row])})", context.findings)
    check_division(context, host, shared, dedicated)

    for name, option, cpus in (
        ("shared", SHARED_SET, shared),
        ("dedicated", DEDICATED_SET, dedicated),
    ):
        if option != theirs:
            context.set(option, to_text(cpus))
        context.explain(f"{name} CPUs: {to_text(cpus) or 'none'} ({len(cpus)} threads)")
    context.explain(f"host CPUs: {to_text(host)} ({len(host)} threads)")
    if idle := switch - polling_cpus(intent):
        context.explain(f"idle beside the polling CPUs: {to_text(idle)}")
    return CpuPlan(host, shared, dedicated, reserved=0, switch=switch)


def _operators_set(context: Context, option: Parameter) -> CpuSet:
    context.require_known(option, f"Set novatune_{option.name} too.")
    return nova_options.read_cpus(context.operators, option, context.findings)


def _derive(
    context: Context, dedicated: CpuSet | None, shared: CpuSet | None
) -> tuple[CpuSet, CpuSet]:
    """Fill in the sets that are None, from whole cores that neither the host nor a set has."""
    topology.require_cores(context.survey, "CPU sets", _USE_EXPLICIT_SETS, context.findings)
    percent = context.intent[PERCENT]
    taken = (dedicated or _NONE) | (shared or _NONE) | polling_cpus(context.intent)
    taken |= _reserve_cores(context, taken)
    free = {
        node: [core for core in cores if core.isdisjoint(taken)]
        for node, cores in sorted(topology.cores_by_node(context.survey).items())
    }
    rest = cpuset.union(core for cores in free.values() for core in cores)

    if dedicated is not None:
        return dedicated, _NONE if percent == 100 else rest
    if shared is not None:
        return rest if percent else _NONE, shared
    if not rest:
        also = f", with {POLLING_CPUS.name}," if polling_cpus(context.intent) else ""
        context.findings.refuse(
            "reserved-cpus-too-many",
            f"The host's reserve{also} takes all {len(taken)} threads and leaves none for guests. "
            "Lower novatune_reserved_cpus.",
        )
    dedicated = _dedicate(context, free)
    return dedicated, rest - dedicated


def _dedicate(context: Context, free: dict[int, list[CpuSet]]) -> CpuSet:
    percent = context.intent[PERCENT] or 0
    chosen = []
    for node, cores in free.items():
        # Rounding down leaves a shared core on every node unless the share is 100%.
        count = int(len(cores) * percent / 100)
        working = f"{float(percent):g}% of {len(cores)} guest cores = {count} dedicated"
        if context.survey.nodes[node].mem_kb == 0:
            count, working = 0, "no memory, so a pinned guest cannot run there"
        context.explain(f"node {node}: {working}")
        # The highest cores, and on a hybrid processor the ones with more threads.
        chosen += sorted(cores, key=lambda core: (len(core), min(core)), reverse=True)[:count]
    if percent and not chosen:
        context.findings.refuse(
            "no-dedicated-cpus",
            f"{float(percent):g}% of each node's guest cores is no whole core on a node with "
            "memory. Raise novatune_dedicated_percent, or set it to 0.",
        )
    return cpuset.union(chosen)


def _reserve_cores(context: Context, taken: CpuSet) -> CpuSet:
    """Take the host's cores, lowest first, from those that no explicit set touches."""
    intent = context.intent
    nodes = topology.cores_by_node(context.survey).values()
    queues = [[core for core in cores if core.isdisjoint(taken)] for cores in nodes]
    turns = zip_longest(*queues) if intent[SPREAD] else queues
    order = [core for turn in turns for core in turn if core]

    asked = intent[RESERVED]
    if isinstance(asked, int):
        wanted = asked
        working = f"{wanted} threads asked for"
    else:
        base = sum(map(len, order[: len(queues)]))
        wanted = base + osds(context) * THREADS_PER_OSD
        working = (
            f"{base} threads (a core for each of {len(queues)} nodes) + "
            f"{osds(context)} OSDs x {THREADS_PER_OSD} = {wanted} threads"
        )

    host = _NONE
    for core in order:
        if host and len(host) >= wanted:
            break
        host |= core
    context.explain(f"CPU reserve: {working}, {len(host)} in whole cores")
    if isinstance(asked, int) and len(host) > wanted:
        context.findings.note(
            "reserved-cpus-rounded",
            f"novatune_reserved_cpus is {wanted}, which was rounded up to {len(host)}: the host "
            f"keeps whole cores, CPU 0's among them. Write {len(host)} to be rid of this note.",
        )
    return host
