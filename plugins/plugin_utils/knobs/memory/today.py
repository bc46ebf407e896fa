"""The pages that the running kernel was asked for: keep their form, and adopt them."""

from collections.abc import Iterator

from ....module_utils.boot import cmdline
from ....module_utils.boot.cmdline import size_text
from ....module_utils.parameters import RESERVED_MEMORY
from ...host.context import Context
from ...host.pools import Pool, asked_pools, default_size_kb
from ...host.surveys import Survey
from ...host.today import LeftOut, Offer, Today
from .variables import HUGEPAGES, RESERVE, RESERVE_ON_NODES

_PAGES = "hugepages"


def keep_running_form(context: Context) -> None:
    """A total or counts by node, with a default size or none: like pages are worth no reboot."""
    survey, ours = context.survey, cmdline.on_topic(_PAGES, context.kernel_args)
    running = survey.kernel.running_args or ()
    theirs, planned = cmdline.hugepages(running), cmdline.hugepages(ours)
    # To name 2M as the default, and have no such pages, is the same as to name none.
    unnamed = theirs.default_kb == default_size_kb(()) and theirs.default_kb not in planned.pages
    if theirs == planned or not (unnamed or theirs.default_kb in (None, planned.default_kb)):
        return
    pools = asked_pools(survey, running)
    if pools == asked_pools(survey, ours) and all(_is_granted(survey, pool) for pool in pools):
        context.kernel_args[:] = [*cmdline.without(context.kernel_args, ours), *_words(theirs)]


def _words(asked: cmdline.Hugepages) -> Iterator[str]:
    if asked.default_kb:
        yield f"default_hugepagesz={size_text(asked.default_kb)}"
    for size, counts in asked.pages.items():
        if size:
            yield f"hugepagesz={size_text(size)}"
        parts = (str(count) if at is None else f"{at}:{count}" for at, count in counts.items())
        yield f"hugepages={','.join(parts)}"


def _is_granted(survey: Survey, pool: Pool) -> bool:
    nodes = survey.nodes.items()
    return all(node.pages.get(pool.size_kb, 0) == pool.pages.get(at, 0) for at, node in nodes)


def adopt_memory(host: Today) -> Iterator[Offer | LeftOut]:
    """Under the guard, to manage either brings the nodes' shares of the reserve, and a restart."""
    for answer in _as_tuned(host):
        yield answer
        if isinstance(answer, Offer):
            yield Offer(answer.what, {**answer.values, RESERVE_ON_NODES: False})


def _as_tuned(host: Today) -> Iterator[Offer | LeftOut]:
    if (reserved := host.option(RESERVED_MEMORY)) is not None:
        yield Offer("the memory reserve", {RESERVE: reserved})

    args = host.args(_PAGES)
    asked = {pool.size_kb: pool for pool in asked_pools(host.survey, args)}
    for size in sorted({*asked, *(size for _, size in host.running.pages)}):
        have = ", ".join(str(host.running.pages.get((at, size), 0)) for at in host.survey.nodes)
        if size not in asked:
            yield LeftOut(
                f"the {size_text(size)} pages",
                "A sysctl or a script sets them up. To move them to the kernel's command line "
                "takes a reboot.",
            )
        elif not _is_granted(host.survey, asked[size]):
            yield LeftOut(
                "the hugepages",
                f"The nodes have {have} pages of {size_text(size)}, which is not what "
                f"`{' '.join(args)}` asks for. Make the two agree, and survey again.",
            )
            return
    if asked:
        default = default_size_kb(args)
        pools = sorted(asked.values(), key=lambda pool: pool.size_kb != default)
        requests = [_request(host, pool) for pool in pools]
        totals = cmdline.hugepages(args).pages
        as_written = [
            request | {"pages": totals.get(pool.size_kb, {}).get(None) or request["pages"]}
            for pool, request in zip(pools, requests, strict=True)
        ]
        yield Offer("the hugepages", {HUGEPAGES: as_written})
        if requests != as_written:
            # A total of ours may follow the CPU sets, where the kernel's does not.
            yield Offer("the hugepages", {HUGEPAGES: requests})


def _request(host: Today, pool: Pool) -> dict[str, object]:
    kept = {at: n for (at, size), n in host.running.kept_pages.items() if size == pool.size_kb}
    request = {"size": size_text(pool.size_kb), "pages": dict(sorted(pool.pages.items()))}
    return {**request, **({"host_pages": dict(sorted(kept.items()))} if kept else {})}
