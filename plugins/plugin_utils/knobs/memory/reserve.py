"""How much memory a host has to plan with, and how much of it the host keeps."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...host import nova_options
from ...host.context import MEMORY_PER_OSD_MB, Context
from ...host.nova_options import RESERVED_MEMORY
from ...host.surveys import Survey
from ...kolla.block import Options
from ...variables.model import PerNode
from ..cpus.sets import CpuPlan

SYSTEM_MB = 4096
# QEMU has been seen to use 0.3 to 0.9 GB beyond its guest's memory.
GUEST_OVERHEAD_MB = 512
# Nova's default cpu_allocation_ratio.
VCPUS_PER_SHARED_THREAD = 4

# More than a saved survey may overstate a node by. It also moves the steps of the rounding away
# from round sizes, which is where real nodes are.
_MARGIN_MB = 168


@dataclass(frozen=True)
class MemoryPlan:
    node_mb: PerNode = field(default_factory=dict)
    """Every node's memory, rounded down."""
    home_nodes: tuple[int, ...] = ()
    """The nodes that count towards the total. The memory of a GPU or a CXL card does not."""
    reserved_mb: int = 0
    """What Nova will be told, by us or by the operator."""
    least_mb: int = 0
    """What any hugepages must leave to the host."""
    wanted_mb: int = 0
    """What derived hugepages leave to the host."""
    options: Options = field(default_factory=dict)

    @property
    def total_mb(self) -> int:
        return sum(self.node_mb[node] for node in self.home_nodes)


def usable_mb(mem_kb: int) -> int:
    """Round down, so that like hosts get like plans although their MemTotal differs a little."""
    mb = max(mem_kb // 1024 - _MARGIN_MB, 0)
    return mb - mb % (1024 if mb >= 8192 else 128)


def home_nodes(survey: Survey) -> tuple[int, ...]:
    with_memory = [node for node, about in survey.nodes.items() if about.mem_kb]
    # A node whose CPUs are all offline looks like one that has none.
    with_cpus = [node for node in with_memory if survey.nodes[node].cpus or not survey.complete]
    return tuple(with_cpus or with_memory)


def plan_memory(context: Context, cpus: CpuPlan) -> MemoryPlan:
    intent, findings = context.intent, context.findings
    node_mb, nodes = _measure(context)
    total = sum(node_mb[node] for node in nodes)
    estimate, working = _estimate(context, cpus, total)

    options: Options = {}
    if intent.reserved_memory_mb is None:
        context.require_known(RESERVED_MEMORY, "Set novatune_reserved_memory_mb.")
        theirs = nova_options.read_count(context.operators, RESERVED_MEMORY, findings)
        reserved = nova_options.DEFAULT_RESERVED_MEMORY_MB if theirs is None else theirs
        source, wanted = context.operators.get(*RESERVED_MEMORY).place, max(reserved, estimate)
        least = max(reserved, _fixed_mb(context))
    else:
        reserved = estimate if intent.reserved_memory_mb == "auto" else intent.reserved_memory_mb
        source, wanted = "novatune_reserved_memory_mb", reserved
        least = reserved
        options[RESERVED_MEMORY] = [str(reserved)]

    context.explain(f"host's need: {working}")
    context.explain(f"memory reserve: {reserved} MiB, from {source}")
    if reserved >= total:
        findings.refuse(
            "reserved-memory-too-large",
            f"The reserve of {reserved} MiB ({source}) leaves nothing of {total} MiB for guests. "
            "Give novatune_reserved_memory_mb a lower number.",
        )
    if reserved < estimate:
        findings.warning(
            "reserved-memory-too-small",
            f"The reserve of {reserved} MiB ({source}) is too little for a full host, whose guests "
            f"risk being killed for lack of memory: {working}. Set novatune_reserved_memory_mb to "
            "auto, or novatune_typical_guest_memory_mb if the guests here are larger.",
        )
    return MemoryPlan(node_mb, nodes, reserved, least, wanted, options)


def _measure(context: Context) -> tuple[PerNode, tuple[int, ...]]:
    nodes = context.survey.nodes
    unknown = [str(node) for node, about in nodes.items() if about.mem_kb is None and about.cpus]
    if unknown or not any(about.mem_kb for about in nodes.values()):
        context.findings.refuse(
            "memory-unknown",
            f"The survey could not read the memory of node {', '.join(unknown) or 0}, which the "
            "reserve and the hugepages depend on. Survey the live host.",
        )
    node_mb = {node: usable_mb(about.mem_kb or 0) for node, about in nodes.items()}
    counted = home_nodes(context.survey)
    context.explain(
        f"memory: {' + '.join(str(node_mb[node]) for node in counted)} = "
        f"{sum(node_mb[node] for node in counted)} MiB, each node rounded down"
    )
    return node_mb, counted


def _fixed_mb(context: Context) -> int:
    return SYSTEM_MB + context.osds * MEMORY_PER_OSD_MB


def _estimate(context: Context, cpus: CpuPlan, total_mb: int) -> tuple[int, str]:
    guest_mb = context.intent.typical_guest_memory_mb
    fixed_mb = _fixed_mb(context)
    shared = cpus.shared if cpus.shared or cpus.dedicated else context.survey.cpus
    guests = min(
        max(total_mb - fixed_mb, 0) // (guest_mb + GUEST_OVERHEAD_MB),
        len(cpus.dedicated) + len(shared) * VCPUS_PER_SHARED_THREAD,
    )
    estimate = fixed_mb + guests * GUEST_OVERHEAD_MB
    return estimate, (
        f"{SYSTEM_MB} for the system + {context.osds} OSDs x {MEMORY_PER_OSD_MB} + "
        f"{guests} guests of {guest_mb} MiB x {GUEST_OVERHEAD_MB} overhead = {estimate} MiB"
    )
