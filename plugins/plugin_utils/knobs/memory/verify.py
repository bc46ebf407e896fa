"""Compare the pages and the memory that the kernel has, and libvirt's view of the nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....module_utils.boot.cmdline import size_text
from ....module_utils.cpuset import to_text
from ...host.nova_options import POWER_MANAGEMENT
from ...host.surveys import Node
from ...live import boot
from ...live.checks import Check, compared, drift, judged, unknown
from ...live.reading import Subject
from ..storage.ceph import is_true
from .reserve import home_nodes

# The host's services and QEMU are meant to use the reserve, so only its last part is a warning.
_AVAILABLE_SHARE = 10
# The least that the planner leaves to a node with hugepages.
_NODE_FLOOR_MB = 1024

_PAGES_SHORT = drift(
    "The kernel was asked for the planned pages. See dmesg, and look for what resizes the pool."
)


def check_pages(host: Subject) -> Iterator[Check]:
    live = host.live
    if host.tuning.pools:
        planned = _pages_text(host, _planned_nodes(host))
        if live.survey.page_sizes_kb is None:
            yield unknown("hugepages", planned, "sysfs shows no pools")
        else:
            cause = boot.pending(host, "hugepages") or _PAGES_SHORT
            yield compared("hugepages", planned, _pages_text(host, live.survey.nodes), cause)

    wanted = host.plan.intent.transparent_hugepages
    if wanted and live.transparent_hugepages is None:
        yield unknown("transparent-hugepages", wanted, "sysfs does not show the setting")
    elif wanted and live.transparent_hugepages:
        cause = boot.pending(host, "transparent_hugepage") or drift(
            "Something has changed it since the boot. Look for a unit or a script that does."
        )
        yield compared("transparent-hugepages", wanted, live.transparent_hugepages, cause)


def check_memory(host: Subject) -> Iterator[Check]:
    memory, live = host.tuning.memory, host.live
    if not memory.node_mb:
        return
    planned = f"at least {_memory_text(memory.node_mb, memory.least_mb)}"
    if not any(node.mem_kb for node in live.survey.nodes.values()):
        yield unknown("memory", planned, "the nodes' meminfo cannot be read")
    else:
        found = dict.fromkeys(memory.node_mb, 0)
        found |= {number: (node.mem_kb or 0) // 1024 for number, node in live.survey.nodes.items()}
        ordinary_mb = sum(map(host.running.node_ordinary_mb, home_nodes(live.survey)))
        starved = [
            f"; {left_mb} MiB of them on node {node}"
            for node in found
            if host.running.paged_mb(node)
            and (left_mb := host.running.node_ordinary_mb(node)) < _NODE_FLOOR_MB
        ]
        cause = None
        if any(found[node] < planned_mb for node, planned_mb in memory.node_mb.items()):
            cause = drift("A node has lost memory. Look for a failed DIMM, or survey again.")
        elif ordinary_mb < memory.least_mb or starved:
            cause = boot.pending(host, "hugepages") or drift(
                "Hugepages leave the host less than it must keep. Look for what resizes a pool."
            )
        yield judged("memory", planned, _memory_text(found, ordinary_mb) + "".join(starved), cause)

    floor_mb = memory.least_mb // _AVAILABLE_SHARE
    planned = f"at least {floor_mb} MiB"
    if live.available_mb is None:
        yield unknown("available-memory", planned, "/proc/meminfo has no MemAvailable")
    else:
        short = drift("Guests risk being killed. Move some away, or raise the reserve.")
        cause = short if live.available_mb < floor_mb else None
        yield judged("available-memory", planned, f"{live.available_mb} MiB", cause)


def check_libvirt(host: Subject) -> Iterator[Check]:
    if not (host.tuning.pools or host.plan.intent.wants_cpu_sets):
        return
    cells = host.live.libvirt
    planned = _topology_text(host, _planned_nodes(host))
    if isinstance(cells, str):
        yield unknown("libvirt", planned, f"libvirt gave no answer: {cells}")
        return
    live = _topology_text(host, cells)
    if live == _topology_text(host, host.live.survey.nodes):
        cause = boot.pending(host, "hugepages") or drift(
            "The kernel shows the same. Mend the pages, or survey again if the hardware is new."
        )
    else:
        cause = drift("The kernel shows something else. Restart nova_libvirt, then nova_compute.")
    yield compared("libvirt", planned, live, cause)


def _planned_nodes(host: Subject) -> dict[int, Node]:
    """Nova's power management takes idle dedicated CPUs offline, and libvirt then hides them."""
    managed = is_true(host.running.merged.get(*POWER_MANAGEMENT).value)
    asleep = host.live.survey.offline & host.running.dedicated if managed else frozenset()
    return {
        number: Node(
            node.cpus - asleep,
            node.mem_kb,
            {pool.size_kb: pool.pages.get(number, 0) for pool in host.tuning.pools},
        )
        for number, node in host.tuning.survey.nodes.items()
    }


def _pages_text(host: Subject, nodes: Mapping[int, Node]) -> str:
    """Pools of other sizes are somebody else's."""
    return (
        ", ".join(
            f"{node.pages[pool.size_kb]} x {size_text(pool.size_kb)} on node {number}"
            for pool in host.tuning.pools
            for number, node in sorted(nodes.items())
            if node.pages.get(pool.size_kb)
        )
        or "no pages"
    )


def _topology_text(host: Subject, nodes: Mapping[int, Node]) -> str:
    cpus = [f"CPUs {to_text(n.cpus)} on node {at}" for at, n in sorted(nodes.items()) if n.cpus]
    return "; ".join(
        [*(cpus or ["no nodes"]), *[_pages_text(host, nodes)] * bool(host.tuning.pools)]
    )


def _memory_text(node_mb: Mapping[int, int], ordinary_mb: int) -> str:
    nodes = ", ".join(f"{mb} MiB on node {node}" for node, mb in node_mb.items())
    return f"{nodes}; {ordinary_mb} MiB outside hugepages"
