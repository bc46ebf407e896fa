"""How much memory a host has to plan with, and how much of it the host keeps."""

from dataclasses import dataclass, field

from ....module_utils.parameters import INITIAL_CPU_RATIO, RESERVED_MEMORY
from ...host import nova_options
from ...host.context import Context
from ...host.nova_options import DEFAULTS, FILE_BACKED
from ...host.pools import Pool
from ...host.services import services_of
from ...variables.model import Auto, PerNode
from ..cpus.sets import CpuPlan
from ..cpus.variables import osds
from .variables import HUGEPAGES, RESERVE, SERVICE_MEMORY, TYPICAL_GUEST

SYSTEM_MB = 4096
# Ceph's osd_memory_target of 4 GiB, which an OSD overshoots in recovery.
MEMORY_PER_OSD_MB = 5120
# QEMU has been seen to use 0.3 to 0.9 GB beyond its guest's memory.
GUEST_OVERHEAD_MB = 512
_VCPUS_PER_SHARED_THREAD = int(DEFAULTS[INITIAL_CPU_RATIO])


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
    is_ours: bool = False
    """Whether we set the reserve."""
    pools: tuple[Pool, ...] = ()
    ordinary_mb: int = 0
    mounts: dict[int, str] = field(default_factory=dict)
    """The hugetlbfs folder of each size, the default size first."""

    @property
    def total_mb(self) -> int:
        return sum(self.node_mb[node] for node in self.home_nodes)


def plan_reserve(context: Context, cpus: CpuPlan) -> MemoryPlan:
    asked, findings = context.intent[RESERVE], context.findings
    node_mb, nodes = _measure(context)
    total = sum(node_mb[node] for node in nodes)
    estimate, working = _estimate(context, cpus, total)

    backed = nova_options.read_count(context.operators, FILE_BACKED, findings)
    if asked is None:
        context.require_known(RESERVED_MEMORY, "Set novatune_reserved_memory_mb.")
        theirs = nova_options.read_count(context.operators, RESERVED_MEMORY, findings)
        reserved = DEFAULTS[RESERVED_MEMORY] if theirs is None else theirs
        source, wanted = context.operators.of(RESERVED_MEMORY).place, max(reserved, estimate)
        least = max(reserved, fixed_mb(context))
    else:
        reserved = estimate if asked == "auto" else asked
        source, wanted = "novatune_reserved_memory_mb", reserved
        least = reserved
        if backed and reserved:
            reserved, source = 0, "file_backed_memory"
            findings.warning(
                "reserved-memory-impossible",
                f"The reserve stays 0 and not {wanted} MiB, because nova-compute does not start "
                f"with one beside file_backed_memory ({context.operators.of(FILE_BACKED).place}). "
                "Lower that option to keep memory back, and set novatune_reserved_memory_mb to 0.",
            )
        context.set(RESERVED_MEMORY, reserved)

    context.explain(f"host's need: {working}")
    context.explain(f"memory reserve: {reserved} MiB, from {source}")
    if reserved >= total:
        findings.refuse(
            "reserved-memory-too-large",
            f"The reserve of {reserved} MiB ({source}) leaves nothing of {total} MiB for guests. "
            "Give novatune_reserved_memory_mb a lower number.",
        )
    if asked == "auto" and not backed:
        _warn_of_services(context, reserved)
    return MemoryPlan(node_mb, nodes, reserved, least, wanted, is_ours=asked is not None)


def _measure(context: Context) -> tuple[PerNode, tuple[int, ...]]:
    nodes = context.survey.nodes
    unknown = [str(node) for node, about in nodes.items() if about.mem_kb is None and about.cpus]
    if unknown or not any(about.mem_kb for about in nodes.values()):
        context.findings.refuse(
            "memory-unknown",
            f"The survey could not read the memory of node {', '.join(unknown) or 0}, which the "
            "reserve and the hugepages depend on. Survey the live host.",
        )
    unread = [str(node) for node, about in nodes.items() if not about.pages_known]
    wants_pages = bool(context.intent[HUGEPAGES])
    if unread and wants_pages:
        context.findings.refuse(
            "memory-unknown",
            f"The survey could not read the hugepages of node {', '.join(unread)}, so the memory "
            "that is left for ours is unknown. Survey the live host.",
        )
    node_mb = {node: about.usable_mb for node, about in nodes.items()}
    counted = context.survey.home_nodes
    context.explain(
        f"memory: {' + '.join(str(node_mb[node]) for node in counted)} = "
        f"{sum(node_mb[node] for node in counted)} MiB, each node rounded down"
    )
    return node_mb, counted


def _warn_of_services(context: Context, reserved_mb: int) -> None:
    """`auto` takes them in only when asked, since that changes the pages of a tuned host."""
    if context.intent[SERVICE_MEMORY] is None and (services := services_of(context.variables)):
        context.findings.warning(
            "services-unreserved",
            f"It also runs {', '.join(service.name for service in services)}, and the `auto` "
            f"reserve of {reserved_mb} MiB has no share for that, so guests risk being killed on "
            "a full host. Set novatune_service_memory_mb to auto, which adds "
            f"{sum(service.mb for service in services)} MiB, or to what you have measured.",
        )


def service_mb(context: Context, unset: Auto | int = 0) -> int:
    given = context.intent[SERVICE_MEMORY]
    asked = unset if given is None else given
    return sum(s.mb for s in services_of(context.variables)) if asked == "auto" else asked


def fixed_mb(context: Context) -> int:
    return SYSTEM_MB + osds(context) * MEMORY_PER_OSD_MB + service_mb(context)


def _estimate(context: Context, cpus: CpuPlan, total_mb: int) -> tuple[int, str]:
    guest_mb = context.intent[TYPICAL_GUEST]
    fixed = fixed_mb(context)
    shared = cpus.shared if cpus.shared or cpus.dedicated else context.survey.cpus
    guests = min(
        max(total_mb - fixed, 0) // (guest_mb + GUEST_OVERHEAD_MB),
        len(cpus.dedicated) + len(shared) * _VCPUS_PER_SHARED_THREAD,
    )
    estimate = fixed + guests * GUEST_OVERHEAD_MB
    services = f"{mb} for other services + " if (mb := service_mb(context)) else ""
    return estimate, (
        f"{SYSTEM_MB} for the system + {osds(context)} OSDs x {MEMORY_PER_OSD_MB} + {services}"
        f"{guests} guests of {guest_mb} MiB x {GUEST_OVERHEAD_MB} overhead = {estimate} MiB"
    )
