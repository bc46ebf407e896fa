"""How many hugepages of each size every node gets."""

from collections.abc import Collection, Sequence

from ....module_utils.boot.cmdline import size_text
from ...base.findings import Findings
from ...host import topology
from ...host.context import Context
from ...host.pools import Pool, apportion, asked_pools, dealt, foreign_pools
from ...host.surveys import Survey
from ...variables.model import PerNode
from ..cpus.sets import CpuPlan
from ..cpus.variables import wants_sets
from .reserve import MemoryPlan
from .totals import runs_as_total, takes_totals_only
from .variables import HUGEPAGES, PageRequest

GIGANTIC_KB = 1 << 20
_NEARLY_ALL = 0.9
# A newer kernel may take more of a node. The floating guests can bear this much of that.
_SLACK_MB = 1024


def plan_hugepages(context: Context, cpus: CpuPlan, memory: MemoryPlan) -> list[Pool]:
    """In the order asked for, since the first size is the default."""
    requests = context.intent[HUGEPAGES]
    if not requests:
        return []
    topology.require_consistent_nodes(context.survey, context.findings)
    _check_requests(context, requests)

    pools = {
        request.size_kb: _pool(request, _given_pages(context, cpus, memory, request))
        for request in requests
        if request.pages != "auto"
    }
    for request in requests:
        if request.pages == "auto":
            pages = _derive_pages(context, cpus, memory, request, list(pools.values()))
            pools[request.size_kb] = _pool(request, _evened(context, request.size_kb, pages))
    return [pools[request.size_kb] for request in requests]


def floor_mb(context: Context, memory: MemoryPlan, node: int, sizes_kb: Sequence[int]) -> int:
    """The ordinary memory that a node must keep, for page tables and whatever is bound to it.

    1G pages must also be aligned and clear of what the kernel took at boot. Its image lands at a
    random place, and can spoil two pages of any node. The first also has the holes below 4 GiB.
    """
    least = 1024
    if max(sizes_kb) >= GIGANTIC_KB:
        least = 4096 if node == min(context.survey.nodes) else 2560
    return max(least, memory.node_mb[node] // 50)


def _pool(request: PageRequest, pages: PerNode) -> Pool:
    return Pool(
        request.size_kb,
        {node: count for node, count in sorted(pages.items()) if count},
        request.host_pages,
    )


def check_offered(
    survey: Survey, size_kb: int, nodes: Collection[int], source: str, findings: Findings
) -> None:
    if survey.page_sizes_kb and size_kb not in survey.page_sizes_kb:
        findings.error(
            "page-size-missing",
            f"The host has no {size_text(size_kb)} pages. Choose from "
            f"{', '.join(map(size_text, survey.page_sizes_kb))} in {source}.",
        )
    for node in sorted(set(nodes) - set(survey.nodes)):
        findings.error(
            "node-missing",
            f"The host has no node {node} for {size_text(size_kb)} pages. Choose from nodes "
            f"{', '.join(map(str, survey.nodes))} in {source}.",
        )


def _check_requests(context: Context, requests: Sequence[PageRequest]) -> None:
    survey, findings = context.survey, context.findings
    if survey.page_sizes_kb is None:
        findings.refuse(
            "page-size-unknown",
            "The survey found no hugepage sizes in sysfs. Survey the live host, on a kernel with "
            "hugetlbfs, or unset novatune_hugepages.",
        )
    for request in requests:
        named = {*request.host_pages, *(request.pages if isinstance(request.pages, dict) else ())}
        check_offered(survey, request.size_kb, named, "novatune_hugepages", findings)
    check_sysctls(survey, requests[0].size_kb, findings)
    findings.stop_if_refused()


def check_sysctls(survey: Survey, default_kb: int, findings: Findings) -> None:
    """For a host whose command line asks for pages of the default size."""
    for file in survey.kernel.hugepage_sysctl_files:
        findings.error(
            "hugepages-set-elsewhere",
            f"vm.nr_hugepages is set in {file}, and at boot would resize the command line's pool "
            f"of {size_text(default_kb)} pages to its number. Remove it there, and survey.",
        )


def _given_pages(
    context: Context, cpus: CpuPlan, memory: MemoryPlan, request: PageRequest
) -> PerNode:
    if isinstance(request.pages, dict):
        return request.pages
    nodes = context.survey.nodes
    if cpus.dedicated:
        _require_node_members(context)
    weights = {node: len(nodes[node].cpus & cpus.dedicated) for node in memory.home_nodes}
    basis = "in proportion to the dedicated threads"
    if not any(weights.values()):
        weights, basis = dict.fromkeys(memory.home_nodes, 1), "evenly"
    total = int(request.pages)
    pages, by_kernel = apportion(total, weights), dealt(context.survey, total)
    usable = all(weights.get(node) for node in by_kernel)
    as_now = runs_as_total(context.survey, request.size_kb, by_kernel)
    forced = as_now or (usable and takes_totals_only(context.survey, pages))
    if forced and by_kernel != {node: count for node, count in pages.items() if count}:
        pages, basis = by_kernel, "by the kernel, which takes the nodes in turn"
    context.explain(f"{size_text(request.size_kb)} pages: {total}, divided {basis}")
    return pages


def _must_be_total(survey: Survey, size_kb: int, wanted: PerNode, instead: PerNode) -> bool:
    return takes_totals_only(survey, wanted) or runs_as_total(survey, size_kb, instead)


def _evened(context: Context, size_kb: int, pages: PerNode) -> PerNode:
    """Under a plain total, the node with the least room sets the number for all."""
    survey = context.survey
    nodes = [node for node, about in survey.nodes.items() if about.mem_kb]
    each = min(pages.get(node, 0) for node in nodes)
    even = dict.fromkeys(nodes, each)
    if not each or even == pages or not _must_be_total(survey, size_kb, pages, even):
        return pages
    size, wanted, total = size_text(size_kb), sum(pages.values()), each * len(nodes)
    context.explain(f"{size} pages: {each} on every node, since the kernel splits a total evenly")
    if total < wanted * _NEARLY_ALL:
        counts = ", ".join(f"{node}: {count}" for node, count in sorted(pages.items()))
        context.findings.note(
            "hugepages-evened",
            f"It gets {total} pages of {size} instead of {wanted}, because the kernel splits a "
            "total evenly and one node has less room. Give each node the same share of dedicated "
            f"CPUs. Or use a kernel that takes pages per node, and set pages: {{{counts}}}.",
        )
    return even


def _derive_pages(
    context: Context, cpus: CpuPlan, memory: MemoryPlan, request: PageRequest, others: list[Pool]
) -> PerNode:
    size = size_text(request.size_kb)
    if not cpus.dedicated and not wants_sets(context.intent):
        context.findings.refuse(
            "no-dedicated-cpus",
            f"The {size} pages are `auto`, which follows the dedicated CPUs, and there are none. "
            "Set novatune_dedicated_percent, or give the number of pages.",
        )
    _require_node_members(context)
    sizes = [request.size_kb for request in context.intent[HUGEPAGES]]
    foreign = foreign_pools(context.survey, sizes)
    own = Pool(request.size_kb, {}, request.host_pages)

    pages = dict(request.host_pages)
    for node in memory.home_nodes:
        node_cpus, node_mb = context.survey.nodes[node].cpus, memory.node_mb[node]
        dedicated = len(node_cpus & cpus.dedicated)
        if not dedicated:
            continue
        guest_threads = dedicated + len(node_cpus & cpus.shared)
        reserve_mb = -(-memory.wanted_mb * node_mb // memory.total_mb)
        kept_mb = (
            max(reserve_mb, floor_mb(context, memory, node, sizes))
            + sum(pool.host_mb(node) for pool in (own, *others))
            + sum(pool.mb(node) for pool in foreign)
        )
        other_mb = sum(pool.mb(node) - pool.host_mb(node) for pool in others)
        share_mb = (node_mb - kept_mb) * dedicated // guest_threads - other_mb
        count = max(share_mb, 0) * 1024 // request.size_kb
        context.explain(
            f"node {node}: ({node_mb} - {kept_mb} MiB for the host) x {dedicated}/{guest_threads} "
            f"dedicated threads{f' - {other_mb} MiB in other sizes' if other_mb else ''} = "
            f"{count} pages of {size} for guests"
        )
        has = _settled_count(context.survey, request.size_kb, node) - pages.get(node, 0)
        most_mb = min(share_mb + _SLACK_MB, node_mb - kept_mb - other_mb)
        if count < has <= most_mb * 1024 // request.size_kb:
            count = has
            context.explain(f"node {node}: keeps the {has} that it has, which spares a reboot")
        pages[node] = pages.get(node, 0) + count
    return pages


def _settled_count(survey: Survey, size_kb: int, node: int) -> int:
    """The node's pages, if our arguments give the next boot just as many."""
    count = survey.nodes[node].pages.get(size_kb, 0)
    pools = asked_pools(survey, survey.kernel.own_boot_args) if count else ()
    return count if any(p.size_kb == size_kb and p.pages.get(node) == count for p in pools) else 0


def _require_node_members(context: Context) -> None:
    topology.require_cores(
        context.survey, "the pages per node", "give pages as {node: count}", context.findings
    )
