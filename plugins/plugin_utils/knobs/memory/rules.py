"""The rules for hugepages and the ordinary memory that they leave."""

from collections.abc import Sequence

from ....module_utils.boot.cmdline import size_text
from ...base.findings import Findings, Severity
from ...host.context import Context
from ...host.pools import Pool, foreign_pools, is_trifle
from ...variables.model import PerNode
from ..cpus.sets import CpuPlan
from .hugepages import floor_mb
from .reserve import MemoryPlan, fixed_mb


def check_memory(context: Context, cpus: CpuPlan, memory: MemoryPlan, pools: Sequence[Pool]) -> int:
    """Return the ordinary memory in MiB."""
    our_sizes = [pool.size_kb for pool in pools]
    foreign = foreign_pools(context.survey, our_sizes) if memory.node_mb else []
    for pool in foreign:
        context.explain(f"{size_text(pool.size_kb)} pages set up by others: {_by_node(pool)}")
    for pool in pools:
        context.explain(f"{size_text(pool.size_kb)} pages: {_by_node(pool)}")
        check_kept(pool, "host_pages", context.findings)

    every = [*pools, *foreign]
    paged = {node: sum(pool.mb(node) for pool in every) for node in memory.node_mb}
    for node in sorted({node for pool in pools for node in pool.pages}):
        _check_fit(context, memory, node, paged, pools)
    context.findings.stop_if_refused()

    paged_mb = sum(paged[node] for node in memory.home_nodes)
    ordinary_mb = memory.total_mb - paged_mb
    if every:
        context.explain(f"ordinary memory: {memory.total_mb} - {paged_mb} = {ordinary_mb} MiB")
    if ordinary_mb < memory.least_mb:
        # A reserve beyond the fixed need is margin. Below that, the host itself runs out.
        starved = ordinary_mb < fixed_mb(context)
        other_way = "" if starved else f", or set novatune_reserved_memory_mb to {ordinary_mb}"
        context.findings.add(
            "error",
            "ordinary-memory-short",
            f"Hugepages take {paged_mb} of {memory.total_mb} MiB and leave {ordinary_mb}, less "
            f"than the {memory.least_mb} that the host must keep. Have "
            f"{memory.least_mb - ordinary_mb} MiB less in pages{other_way}.",
            firm=starved,
        )
        context.findings.stop_if_refused()
    if pools:
        _check_match(context, cpus, pools)
    if any(pool.pages for pool in every) and not context.guarded:
        _warn_of_ordinary_guests(context, cpus, memory, ordinary_mb)
    return ordinary_mb


def _by_node(pool: Pool) -> str:
    return ", ".join(f"{count} on node {node}" for node, count in pool.pages.items()) or "none"


def check_kept(pool: Pool, source: str, findings: Findings, severity: Severity = "error") -> None:
    for node, kept in pool.host_pages.items():
        if kept > pool.pages.get(node, 0):
            findings.add(
                severity,
                "host-pages-exceed-pool",
                f"{source} keeps {kept} pages of {size_text(pool.size_kb)} for the host on node "
                f"{node}, which gets {pool.pages.get(node, 0)} in all. The host's pages are taken "
                f"from those, so keep at most {pool.pages.get(node, 0)}, or give the node more.",
            )


def _check_fit(
    context: Context, memory: MemoryPlan, node: int, paged: PerNode, pools: Sequence[Pool]
) -> None:
    paged_mb = paged[node]
    here = [pool for pool in pools if node in pool.pages]
    floor = floor_mb(context, memory, node, [pool.size_kb for pool in here])
    excess_mb = paged_mb + floor - memory.node_mb[node]
    if excess_mb > 0:
        largest = max(here, key=lambda pool: pool.mb(node))
        most = max(largest.pages[node] + -excess_mb * 1024 // largest.size_kb, 0)
        room_mb, in_all = memory.total_mb - memory.least_mb, ""
        if sum(paged[home] for home in memory.home_nodes) > room_mb:
            in_all = f" The reserve leaves at most {room_mb} MiB for the pages of all nodes."
        context.findings.error(
            "hugepages-do-not-fit",
            f"Node {node} has {memory.node_mb[node]} MiB and must keep {floor} as ordinary "
            f"memory, so {paged_mb} MiB of hugepages do not fit. Ask for at most {most} pages of "
            f"{size_text(largest.size_kb)} there, not {largest.pages[node]}.{in_all}",
        )


def _check_match(context: Context, cpus: CpuPlan, pools: Sequence[Pool]) -> None:
    """A guest takes its CPUs and its pages from the same node."""
    if not any(pool.pages for pool in pools):
        context.findings.warning(
            "hugepages-mismatch",
            "novatune_hugepages comes to no page at all on this host. Dedicate more CPUs, choose "
            "a smaller size, or unset novatune_hugepages.",
        )
        return
    if is_trifle(context.survey, sum(pool.mb(node) for pool in pools for node in pool.pages)):
        return
    guest_cpus = cpus.legacy or cpus.shared | cpus.dedicated or context.survey.cpus
    for node_id, node in context.survey.nodes.items():
        for_guests = any(pool.mb(node_id) > pool.host_mb(node_id) for pool in pools)
        if node.cpus & cpus.dedicated and node.mem_kb and not for_guests:
            context.findings.warning(
                "hugepages-mismatch",
                f"Node {node_id} has {len(node.cpus & cpus.dedicated)} dedicated threads and no "
                "hugepages for guests, so no hugepage guest can use them. Give it pages.",
            )
        elif for_guests and node.cpus.isdisjoint(guest_cpus) and context.survey.complete:
            context.findings.warning(
                "hugepages-mismatch",
                f"Node {node_id} has hugepages for guests and no CPUs for guests, so no guest can "
                "use those pages. Move them to another node.",
            )


def _warn_of_ordinary_guests(
    context: Context, cpus: CpuPlan, memory: MemoryPlan, ordinary_mb: int
) -> None:
    """Reserving the pages is no way out: Placement would then refuse hugepage guests too."""
    offered_mb = memory.total_mb - memory.reserved_mb
    takes_unpinned = bool(cpus.shared) or not cpus.dedicated
    parts = [part for guest in context.census.guests for part in guest.memory]
    # If no present guest floats in ordinary memory, the operator steers the flavors already.
    steered = bool(parts) and all(part.page_kb or part.node is not None for part in parts)
    harmless = steered or is_trifle(context.survey, memory.total_mb - ordinary_mb)
    context.findings.add(
        "warning" if takes_unpinned and not harmless else "note",
        "ordinary-guests-on-hugepages",
        f"Placement counts hugepages as memory, so it offers {offered_mb} MiB to "
        f"{'flavors' if takes_unpinned else 'pinned flavors'} without a page size, while only "
        f"{max(ordinary_mb - memory.reserved_mb, 0)} MiB of ordinary memory is there for them. "
        "Set novatune_guard_ordinary_memory to true, outside shadow mode, and the scheduler stops "
        "at that. If you keep such flavors away yourself, add ordinary-guests-on-hugepages to "
        "novatune_accept.",
    )
