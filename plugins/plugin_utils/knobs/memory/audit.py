"""Hold the reserve and the pages that a host will have to the planner's rules."""

from dataclasses import replace

from ....module_utils.boot import cmdline
from ....module_utils.boot.cmdline import size_text
from ....module_utils.parameters import RESERVED_MEMORY, RESERVED_PAGES
from ...base.findings import Findings
from ...base.remarks import Remarks
from ...host.audit import Audited
from ...host.pools import Pool, asked_pools, boot_pools, default_size_kb
from ...host.state import HostState
from ...host.surveys import Survey
from ..cpus.audit import sets_in
from ..cpus.variables import CEPH_OSDS
from .hugepages import check_offered, check_sysctls
from .loss import check_loss
from .need import check_need
from .reserve import plan_reserve
from .rules import check_kept, check_memory
from .variables import SERVICE_MEMORY, TYPICAL_GUEST

_SMALL_PAGES_KB = (4, 16, 64)


def audit_memory(host: Audited) -> None:
    state, survey, remarks = host.state, host.state.survey, host.remarks
    pools = _pools_in(state, remarks)
    if (reserve := state.merged.of(RESERVED_MEMORY)).unknown and not state.merged.faults:
        remarks.note(
            "overlay-value-unknown",
            f"{reserve.doubt(RESERVED_MEMORY.name)}, so the reserve and the hugepages were not "
            "checked. Write a plain value for that.",
        )
    measured = all(node.mem_kb is not None for node in survey.nodes.values())
    if measured and state.capacity.ordinary_mb is not None:
        context, cpus = host.context(CEPH_OSDS, SERVICE_MEMORY, TYPICAL_GUEST), sets_in(state)
        with remarks.attempt():
            memory = plan_reserve(context, cpus)
            check_memory(context, cpus, memory, pools)
    if measured:
        check_need(host)
    check_loss(survey, host.plan.intent, remarks)
    _check_granted_pages(survey, remarks)
    args = survey.kernel.next_boot(state.own_args)
    for pool in asked_pools(survey, args):
        resized = sum(pool.pages.values()) != survey.kernel.hugepage_sysctl_count
        if resized and pool.size_kb == default_size_kb(args):
            check_sysctls(survey, pool.size_kb, remarks)


def _pools_in(state: HostState, remarks: Remarks) -> list[Pool]:
    """Return those of the next boot, each with what it has of the pages that the host keeps."""
    source = f"reserved_huge_pages ({state.merged.of(RESERVED_PAGES).place})"
    pools = {pool.size_kb: pool for pool in boot_pools(state.survey, state.own_args)}
    for size in sorted({size for _, size in state.kept_pages}.difference(_SMALL_PAGES_KB)):
        kept = {node: count for (node, of), count in state.kept_pages.items() if of == size}
        pages = {node: count for (node, of), count in state.pages.items() if of == size}
        check_offered(state.survey, size, kept, f"{source}, where 1Gb is a gigabit", remarks)
        if size in (state.survey.page_sizes_kb or ()):
            check_kept(Pool(size, pages, kept), source, remarks)
        if pool := pools.get(size):
            had = {node: min(count, pool.pages.get(node, 0)) for node, count in kept.items()}
            pools[size] = replace(pool, host_pages=had)
    return list(pools.values())


def _check_granted_pages(survey: Survey, findings: Findings) -> None:
    running = survey.kernel.running_args or ()
    for pool in asked_pools(survey, running):
        granted = {node: about.pages.get(pool.size_kb) for node, about in survey.nodes.items()}
        short = [
            f"{granted[node]} of {count} on node {node}"
            for node, count in pool.pages.items()
            if (granted[node] or 0) < count and granted[node] is not None
        ]
        # A node that has no room for its turn of a plain total passes it on.
        by_node = ":" in " ".join(arg for arg in running if cmdline.key(arg) == "hugepages")
        if short and (by_node or sum(filter(None, granted.values())) < sum(pool.pages.values())):
            findings.warning(
                "hugepages-short",
                f"The kernel has fewer pages of {size_text(pool.size_kb)} than it was asked for: "
                f"{', '.join(short)}. Ask for fewer there, or find what has resized the pool.",
            )
