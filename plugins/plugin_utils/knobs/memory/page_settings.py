"""Ask the kernel for the planned pages, and tell Nova which of them the host keeps."""

import re
from collections.abc import Sequence

from ....module_utils.boot.cmdline import size_text
from ....module_utils.parameters import DEFAULT_PAGE_SIZE, PAGE_COUNT, PAGE_SIZE, RESERVED_PAGES
from ...host import nova_options
from ...host.context import Context
from ...host.pools import Pool
from ...kolla.overlays import compute_file
from .rules import check_kept

PAGES_PER_NODE_SINCE = (5, 16)
# Until then, the kernel took the number of nodes for the highest node id.
SPARSE_NODES_SINCE = (5, 19)


def set_page_arguments(context: Context, pools: Sequence[Pool]) -> None:
    """Each count follows its size. In the other order the kernel silently takes 2M."""
    context.set(DEFAULT_PAGE_SIZE, size_text(pools[0].size_kb))
    for pool in pools:
        context.set(PAGE_SIZE, size_text(pool.size_kb))
        context.set(PAGE_COUNT, _counts(context, pool))


def _counts(context: Context, pool: Pool) -> str:
    survey, findings = context.survey, context.findings
    release, version = survey.kernel.release, survey.kernel.version
    per_node = ",".join(f"{node}:{count}" for node, count in pool.pages.items())
    sparse = max(pool.pages) >= len(survey.nodes)
    needed = SPARSE_NODES_SINCE if sparse else PAGES_PER_NODE_SINCE
    needed_text = ".".join(map(str, needed))
    on_power = survey.processor.family == "power"
    too_old = version is not None and version < needed

    # Any kernel deals a plain total out evenly over the nodes that have memory.
    counts = [pool.pages.get(node, 0) for node, about in survey.nodes.items() if about.mem_kb]
    if len(survey.nodes) == 1 or ((too_old or on_power) and len(set(counts)) == 1):
        return str(sum(pool.pages.values()))

    even = f"give every node with memory the same number (now {per_node})"
    if on_power:
        findings.error(
            "hugepages-per-node-unsupported",
            f"On POWER the kernel ignores hugepages per node. In novatune_hugepages, {even}.",
        )
    elif too_old and not re.search(r"\.el9", release or ""):
        findings.error(
            "kernel-too-old",
            f"Kernel {release} cannot allocate hugepages per node, which needs {needed_text}. "
            f"Boot a newer kernel and survey again, or in novatune_hugepages {even}.",
        )
    elif too_old or version is None:
        findings.note(
            "survey-unknown",
            f"Hugepages per node need kernel {needed_text} or a backport, and whether kernel "
            f"{release or 'unknown'} has them is unknown. Count the pages after the first reboot.",
        )
    return per_node


def set_reserved_pages(context: Context, pools: Sequence[Pool]) -> None:
    """The operator's reservations stay, except in a size for which host_pages is given."""
    counts = {
        (node, pool.size_kb): count for pool in pools for node, count in pool.host_pages.items()
    }
    if not counts:
        _check_their_reservations(context, pools)
        return
    our_sizes = {size for _, size in counts}
    kept = {}
    for entry in context.operators.of(RESERVED_PAGES).entries:
        if not entry.certain or entry.value is None:
            context.findings.refuse(
                "overlay-value-unknown",
                f"host_pages must be merged with what {entry.place} may reserve, which only Kolla "
                "can render. Move that reservation into host_pages, or write it plainly.",
            )
        reservation = nova_options.parse_reserved_pages(entry)
        if reservation:
            node, size, count = reservation
            # Our lines replace those of earlier files, but only add to those of the same file.
            if size not in our_sizes and entry.file != compute_file(context.name):
                kept[node, size] = count
            elif size in our_sizes:
                kept[node, size] = 0
    # In KiB, since Nova takes neither 1G nor 2M.
    lines = sorted((kept | counts).items())
    context.set(RESERVED_PAGES, *(f"node:{at},size:{kb},count:{n}" for (at, kb), n in lines))


def _check_their_reservations(context: Context, pools: Sequence[Pool]) -> None:
    pages = {pool.size_kb: pool.pages for pool in pools}
    for entry in context.operators.of(RESERVED_PAGES).entries:
        node, size, count = nova_options.parse_reserved_pages(entry) or (0, 0, 0)
        if size in pages:
            pool = Pool(size, pages[size], {node: count})
            check_kept(pool, entry.place, context.findings, "warning")
