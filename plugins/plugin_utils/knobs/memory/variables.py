"""The variables for the host's reserve and for hugepages."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...variables import values
from ...variables.model import Auto, PerNode, Variable, optional
from ...variables.values import as_list, count, count_or_auto, kibibytes, unquoted


@dataclass(frozen=True)
class PageRequest:
    size_kb: int
    pages: Auto | int | PerNode
    host_pages: PerNode


def _page_requests(value: object) -> tuple[PageRequest, ...]:
    requests = tuple(_page_request(entry) for entry in as_list(value))
    if len({request.size_kb for request in requests}) < len(requests):
        raise ValueError("name each size once, since the kernel ignores a second mention")
    if sum(request.pages == "auto" for request in requests) > 1:
        raise ValueError("let only one size be auto, and give counts for the others")
    return requests


def _page_request(entry: object) -> PageRequest:
    keys = set(entry) if isinstance(entry, Mapping) else set()
    if not isinstance(entry, Mapping) or keys - {"host_pages"} != {"size", "pages"}:
        raise ValueError(
            "write entries with size, pages and optionally host_pages, such as "
            "[{size: 1G, pages: auto}]"
        )
    size_kb = kibibytes(entry["size"], bare_unit="k")
    if not size_kb:
        raise ValueError("write the size as 2M, 1G or a number of KiB")
    pages = entry["pages"]
    by_node = isinstance(pages, Mapping) or ":" in str(pages)
    try:
        return PageRequest(
            size_kb,
            _per_node(pages) if by_node else count_or_auto(pages),
            _per_node(entry.get("host_pages") or {}),
        )
    except ValueError:
        raise ValueError(
            "write pages as auto, a total or {node: count}, and host_pages as {node: count}"
        ) from None


def _per_node(value: object) -> PerNode:
    """Take a mapping, or the kernel's own 0:24,1:32."""
    value = unquoted(value)
    if isinstance(value, Mapping):
        pairs = list(value.items())
    else:
        pairs = [tuple(pair.split(":")) for pair in str(value).split(",")]
    counts = {count(node): count(pages) for node, pages in pairs}
    if len(counts) < len(pairs):
        raise ValueError("a node is named twice")
    return dict(sorted(counts.items()))


RESERVE = optional(
    "novatune_reserved_memory_mb",
    values.mebibytes_or_auto,
    "Memory kept for the host, in MiB or as a size such as C(32G). C(auto) adds up the system, "
    "the OSDs, C(novatune_service_memory_mb) and an overhead for each guest that the hardware "
    "could hold.",
)
SERVICE_MEMORY = optional(
    "novatune_service_memory_mb",
    values.mebibytes_or_auto,
    "The memory that other services on the host need, such as control, network or monitoring. An "
    "C(auto) reserve grows by this much. Give a size, or C(auto) for an estimate from the host's "
    "groups.",
)
EXPECTED_MEMORY = optional(
    "novatune_expected_memory_mb",
    values.mebibytes,
    "The memory that the host is meant to have, in MiB or as a size such as C(224G). The plan "
    "reports a host that has less. Set it if you have taken memory out, or if a host has less "
    "than similar ones on purpose.",
)
TYPICAL_GUEST = Variable(
    "novatune_typical_guest_memory_mb",
    values.mebibytes,
    "The memory of a typical guest. An C(auto) reserve uses it to estimate how many guests the "
    "host could hold.",
    default=4096,
)
RESERVE_ON_NODES = Variable(
    "novatune_reserve_on_nodes",
    values.boolean,
    "Whether the guard of ordinary memory also protects each NUMA node's share of the reserve, "
    "with lines in C(reserved_huge_pages). With C(false), the guard changes nothing on the "
    "compute host.",
    default=True,
)
HUGEPAGES = Variable(
    "novatune_hugepages",
    _page_requests,
    "The hugepages, as a list such as C([{size: 1G, pages: auto}]). The first size is the "
    "kernel's default. C(pages) is a total, or C({node: count}), or C(auto) for the dedicated "
    "CPUs' share of each node's memory. An entry may also have C(host_pages), as "
    "C({node: count}), for pages that Nova must leave to the host.",
    default=[],
)
