"""Ask the kernel for the planned pages, and tell Nova which of them the host keeps."""

from collections.abc import Sequence

from ....module_utils.boot.cmdline import size_text
from ....module_utils.parameters import DEFAULT_PAGE_SIZE, PAGE_COUNT, PAGE_SIZE, RESERVED_PAGES
from ...host import nova_options
from ...host.context import Context
from ...host.pools import SMALL_KB, Pool, apportion, dealt
from ...kolla.overlays import compute_file
from .reserve import MemoryPlan
from .rules import check_kept
from .totals import is_too_old, kernel_needed, runs_as_total, takes_totals_only
from .variables import RESERVE_ON_NODES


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
    needed_text = ".".join(map(str, kernel_needed(survey, pool.pages)))
    on_power, too_old = survey.processor.family == "power", is_too_old(survey, pool.pages)
    totals_only, total = takes_totals_only(survey, pool.pages), sum(pool.pages.values())

    # A kernel that may have a backport gets a total only for equal counts.
    counts = {pool.pages.get(node, 0) for node, about in survey.nodes.items() if about.mem_kb}
    as_total = totals_only or (too_old and len(counts) == 1)
    if len(survey.nodes) == 1 or (as_total and pool.pages == dealt(survey, total)):
        return str(total)
    if runs_as_total(survey, pool.size_kb, pool.pages):
        return str(total)

    even = f"give every node with memory the same number (now {per_node})"
    if on_power:
        findings.error(
            "hugepages-per-node-unsupported",
            f"On POWER the kernel ignores hugepages per node. In novatune_hugepages, {even}.",
        )
    elif totals_only:
        findings.error(
            "kernel-too-old",
            f"Kernel {release} cannot allocate hugepages per node, which needs {needed_text}. "
            f"Boot a newer kernel and survey again, or in novatune_hugepages {even}.",
        )
    elif too_old or version is None:
        doubt = f"kernel {release} may lack them" if release else "the survey found no release"
        findings.note(
            "survey-unknown",
            f"Hugepages per node need kernel {needed_text} or a backport, and {doubt}. "
            "Count the pages after the first reboot.",
        )
    return per_node


def set_reserved_pages(context: Context, pools: Sequence[Pool], memory: MemoryPlan) -> None:
    """The operator's reservations stay, except in a size for which host_pages is given."""
    counts = {
        (node, pool.size_kb): count for pool in pools for node, count in pool.host_pages.items()
    }
    if not counts:
        _check_their_reservations(context, pools)
    shares = _shares_of_reserve(context, memory)
    if not counts and not shares:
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
    lines = sorted((kept | counts | shares).items())
    context.set(RESERVED_PAGES, *(f"node:{at},size:{kb},count:{n}" for (at, kb), n in lines))


def _shares_of_reserve(context: Context, memory: MemoryPlan) -> dict[tuple[int, int], int]:
    """Return small pages by node. Only Nova's NUMA fit reads them, and it knows of no reserve."""
    if not (context.guarded and context.intent[RESERVE_ON_NODES]):
        return {}
    entries = context.operators.of(RESERVED_PAGES).entries
    if unread := [entry for entry in entries if not entry.certain or entry.value is None]:
        context.findings.note(
            "overlay-value-unknown",
            "NUMA guests can take a node's share of the reserve. Our lines that prevent that "
            f"would replace {unread[0].place}, which only Kolla can render. Write that line "
            "without Jinja.",
        )
        return {}
    theirs = {found[:2] for found in map(nova_options.parse_reserved_pages, entries) if found}
    sizes = {node: memory.node_mb[node] for node in memory.home_nodes}
    shares = {
        node: mb
        for node, mb in apportion(memory.reserved_mb, sizes).items()
        if mb and (node, SMALL_KB) not in theirs
    }
    if shares:
        listed = ", ".join(f"{mb} MiB on node {node}" for node, mb in shares.items())
        context.explain(f"of the reserve, kept from NUMA guests on small pages: {listed}")
    return {(node, SMALL_KB): mb * 1024 // SMALL_KB for node, mb in shares.items()}


def _check_their_reservations(context: Context, pools: Sequence[Pool]) -> None:
    pages = {pool.size_kb: pool.pages for pool in pools}
    for entry in context.operators.of(RESERVED_PAGES).entries:
        node, size, count = nova_options.parse_reserved_pages(entry) or (0, 0, 0)
        if size in pages:
            pool = Pool(size, pages[size], {node: count})
            check_kept(pool, entry.place, context.findings, "warning")
