"""Compare the pages and the memory that the kernel has, and libvirt's view of the nodes."""

from collections.abc import Iterator, Mapping, Sequence

from ....module_utils.boot.cmdline import size_text
from ....module_utils.cpuset import to_text
from ....module_utils.parameters import POWER_MANAGEMENT
from ...host.pools import Pool
from ...host.surveys import Node
from ...live import boot
from ...live.checks import Check, compared, drift, judged, unknown
from ...live.subject import Subject
from ..cpus.variables import wants_sets
from .reserve import MemoryPlan

# The host's services and QEMU are meant to use the reserve, so only its last part is a warning.
_AVAILABLE_SHARE = 10
# The least that the planner leaves to a node with hugepages.
_NODE_FLOOR_MB = 1024

_PAGES_SHORT = drift(
    "The kernel was asked for the planned pages. See dmesg, and look for what resizes the pool."
)


def check_pages(pools: Sequence[Pool], host: Subject) -> Iterator[Check]:
    live = host.live
    if pools:
        planned = _pages_text(pools, _planned_nodes(pools, host))
        if live.survey.page_sizes_kb is None:
            yield unknown("hugepages", planned, "sysfs shows no pools")
        else:
            cause = boot.pending(host, "hugepages") or _PAGES_SHORT
            yield compared("hugepages", planned, _pages_text(pools, live.survey.nodes), cause)


def check_totals(memory: MemoryPlan, host: Subject) -> Iterator[Check]:
    live = host.live
    if not memory.node_mb:
        return
    # The plan leaves less only where the operator has accepted that.
    least_mb = min(memory.least_mb, memory.ordinary_mb)
    planned = f"at least {_memory_text(memory.node_mb, least_mb)}"
    if not any(node.mem_kb for node in live.survey.nodes.values()):
        yield unknown("memory", planned, "the nodes' meminfo cannot be read")
    else:
        found = dict.fromkeys(memory.node_mb, 0)
        found |= {number: (node.mem_kb or 0) // 1024 for number, node in live.survey.nodes.items()}
        ordinary_mb = sum(map(host.running.node_ordinary_mb, live.survey.home_nodes))
        starved = [
            f"; {left_mb} MiB of them on node {node}"
            for node in found
            if host.running.paged_mb(node)
            and (left_mb := host.running.node_ordinary_mb(node)) < _NODE_FLOOR_MB
        ]
        cause = None
        if any(found[node] < planned_mb for node, planned_mb in memory.node_mb.items()):
            cause = drift("A node has lost memory. Look for a failed DIMM, or survey again.")
        elif ordinary_mb < least_mb or starved:
            cause = boot.pending(host, "hugepages") or drift(
                "Hugepages leave the host less than it must keep. Look for what resizes a pool."
            )
        yield judged("memory", planned, _memory_text(found, ordinary_mb) + "".join(starved), cause)

    floor_mb = least_mb // _AVAILABLE_SHARE
    planned = f"at least {floor_mb} MiB"
    if live.available_mb is None:
        yield unknown("available-memory", planned, "/proc/meminfo has no MemAvailable")
    else:
        short = drift("Guests risk being killed. Move some away, or raise the reserve.")
        cause = short if live.available_mb < floor_mb else None
        yield judged("available-memory", planned, f"{live.available_mb} MiB", cause)


def check_libvirt(pools: Sequence[Pool], host: Subject) -> Iterator[Check]:
    if not (pools or wants_sets(host.plan.intent)):
        return
    cells = host.live.libvirt
    planned = _topology_text(pools, _planned_nodes(pools, host))
    if isinstance(cells, str):
        yield unknown("libvirt", planned, f"libvirt gave no answer: {cells}")
        return
    live = _topology_text(pools, cells)
    if live == _topology_text(pools, host.live.survey.nodes):
        cause = boot.pending(host, "hugepages") or drift(
            "The kernel shows the same. Mend the pages, or survey again if the hardware is new."
        )
    else:
        cause = drift("The kernel shows something else. Restart nova_libvirt, then nova_compute.")
    yield compared("libvirt", planned, live, cause)


def _planned_nodes(pools: Sequence[Pool], host: Subject) -> dict[int, Node]:
    """Nova's power management takes idle dedicated CPUs offline, and libvirt then hides them."""
    managed = host.running.merged.of(POWER_MANAGEMENT).is_on
    asleep = host.live.survey.offline & host.running.dedicated if managed else frozenset()
    return {
        number: Node(
            node.cpus - asleep,
            node.mem_kb,
            {pool.size_kb: pool.pages.get(number, 0) for pool in pools},
        )
        for number, node in host.tuning.survey.nodes.items()
    }


def _pages_text(pools: Sequence[Pool], nodes: Mapping[int, Node]) -> str:
    """Pools of other sizes are somebody else's."""
    return (
        ", ".join(
            f"{node.pages[pool.size_kb]} x {size_text(pool.size_kb)} on node {number}"
            for pool in pools
            for number, node in sorted(nodes.items())
            if node.pages.get(pool.size_kb)
        )
        or "no pages"
    )


def _topology_text(pools: Sequence[Pool], nodes: Mapping[int, Node]) -> str:
    cpus = [f"CPUs {to_text(n.cpus)} on node {at}" for at, n in sorted(nodes.items()) if n.cpus]
    text = "; ".join(cpus) or "no nodes"
    return f"{text}; {_pages_text(pools, nodes)}" if pools else text


def _memory_text(node_mb: Mapping[int, int], ordinary_mb: int) -> str:
    nodes = ", ".join(f"{mb} MiB on node {node}" for node, mb in node_mb.items())
    return f"{nodes}; {ordinary_mb} MiB outside hugepages"
