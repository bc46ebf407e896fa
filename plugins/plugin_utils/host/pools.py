"""Pools of hugepages, and those that a boot gives a host, whoever asks for them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils.boot import cmdline
from ..variables.model import PerNode
from .surveys import Survey

SMALL_KB = 4


@dataclass(frozen=True)
class Pool:
    size_kb: int
    pages: PerNode
    """Nodes without pages are left out."""
    host_pages: PerNode

    def mb(self, node: int) -> int:
        return -(-self.pages.get(node, 0) * self.size_kb // 1024)

    def host_mb(self, node: int) -> int:
        return self.host_pages.get(node, 0) * self.size_kb // 1024


def boot_pools(survey: Survey, own_args: Sequence[str]) -> list[Pool]:
    """Return all pages that a boot with these arguments of ours asks for."""
    own = asked_pools(survey, own_args)
    return [*own, *foreign_pools(survey, [pool.size_kb for pool in own])]


def asked_pools(survey: Survey, args: Sequence[str]) -> list[Pool]:
    pools = []
    for size, counts in sorted(_requested(args).items()):
        by_node = {node: count for node, count in counts.items() if node is not None}
        pages = by_node or dealt(survey, counts[None])
        # One node that the host lacks makes the kernel drop the whole argument.
        if pages.keys() <= survey.nodes.keys():
            pools.append(Pool(size, {node: count for node, count in pages.items() if count}, {}))
    return pools


def dealt(survey: Survey, total: int) -> PerNode:
    """The kernel gives a plain total to the nodes with memory in turn, from the lowest."""
    nodes = [node for node, about in survey.nodes.items() if about.mem_kb] or [0]
    counts = {node: len(range(turn, total, len(nodes))) for turn, node in enumerate(nodes)}
    return {node: count for node, count in counts.items() if count}


def foreign_pools(survey: Survey, our_sizes: Sequence[int]) -> list[Pool]:
    """Return the pages that someone else sets up, as they will be after a reboot."""
    from_this_boot = _requested(survey.kernel.running_args or ())
    pages = {
        size: {
            node: about.pages[size] for node, about in survey.nodes.items() if about.pages.get(size)
        }
        for size in survey.page_sizes_kb or ()
        if size not in from_this_boot and size not in our_sizes
    }
    # Once we manage hugepages, `tune` lets nobody else have any on the command line.
    for pool in [] if our_sizes else asked_pools(survey, survey.kernel.foreign_boot_args):
        pages[pool.size_kb] = pool.pages
    # A sysctl has the last word on the default size.
    count = survey.kernel.hugepage_sysctl_count
    size = default_size_kb(survey.kernel.foreign_boot_args)
    if count is not None and not our_sizes and count != sum(pages.get(size, {}).values()):
        asked = asked_pools(survey, [f"hugepagesz={size}K", f"hugepages={count}"])
        pages[size] = asked[0].pages if asked else {}
    return [Pool(size, counts, {}) for size, counts in sorted(pages.items()) if counts]


def is_trifle(survey: Survey, paged_mb: int) -> bool:
    """So few pages are some service's, and guests do not miss that memory."""
    return paged_mb * 1024 * 100 < (survey.memory_kb or 0)


def default_size_kb(args: Sequence[str]) -> int:
    return cmdline.hugepages(args).default_kb or 2048


def apportion(total: int, weights: PerNode) -> PerNode:
    """By largest remainder. Ties go to later nodes, as the first has the least memory to spare."""
    whole = sum(weights.values())
    shares = {node: divmod(total * weight, whole) for node, weight in weights.items()}
    left_over = total - sum(count for count, _ in shares.values())
    lucky = sorted(shares, key=lambda node: (shares[node][1], node), reverse=True)[:left_over]
    return {node: count + (node in lucky) for node, (count, _) in shares.items()}


def _requested(args: Sequence[str]) -> dict[int, dict[int | None, int]]:
    return {size or 2048: counts for size, counts in cmdline.hugepages(args).pages.items()}
