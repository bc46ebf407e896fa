"""How many guests of one kind Placement and Nova's NUMA rules admit to a host."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...module_utils.boot.cmdline import size_text
from ..host.pools import SMALL_KB
from .devices import Stock
from .numa import Filling, Shortage
from .rules import Cell, Request
from .shape import HostShape


@dataclass(frozen=True)
class Fit:
    flavor: str
    count: int
    reason: str
    """What runs out first. Where none fits, the numbers and the remedy."""
    ordinary_count: int | None = None
    """How many the ordinary memory holds beside the reserve, if Nova would admit more."""


class _Limit(NamedTuple):
    guests: int
    reason: str
    remedy: str = "make the flavor smaller"


def fit(name: str, request: Request, host: HostShape) -> Fit:
    limit = _limit(request, host)
    if not limit.guests:
        nodes = next((n for n, other in _splits(request, host) if _limit(other, host).guests), None)
        remedy = f"try hw:numa_nodes={nodes}" if nodes else limit.remedy
        return Fit(name, 0, f"{limit.reason}; {remedy}")
    backed = None
    if request.page_size in (None, "small", SMALL_KB) and not host.file_backed_mb:
        backed = _ordinary_mb(host) // request.memory_mb
    overfull = backed is not None and backed < limit.guests
    unseen = ", without counting devices" if request.devices and host.devices is None else ""
    return Fit(name, limit.guests, limit.reason + unseen, backed if overfull else None)


def how_many(request: Request, host: HostShape) -> int:
    return _limit(request, host).guests


def _limit(request: Request, host: HostShape) -> _Limit:
    devices = list(_devices(request, host))
    if devices and not devices[0].guests:
        return devices[0]
    if refusal := _wrong_kind(request, host):
        return refusal
    limit = min((*devices, *_placement(request, host)), key=lambda limit: limit.guests)
    guard = _guard(request, host)
    if guard and request.page_size in (None, "small", SMALL_KB):
        limit, guard = min(limit, guard, key=lambda limit: limit.guests), None
    if not request.cells or not limit.guests:
        return limit
    filling, on_small_pages = Filling(host, request), 0
    for count in range(limit.guests):
        if not filling.add_guest():
            if filling.lacking_alias:
                return _affinity_limit(count, filling.lacking_alias, filling)
            return _numa_limit(count, filling.shortages)
        on_small_pages += filling.page_size == SMALL_KB
        if guard and on_small_pages > guard.guests:
            return guard._replace(guests=count)
    return limit


def _ordinary_mb(host: HostShape) -> int:
    ordinary_mb = sum(node.ordinary_mb for node in host.nodes) - host.reserved_mb
    return max(int(ordinary_mb * host.ram_ratio) - host.used_ordinary_mb, 0)


def _guard(request: Request, host: HostShape) -> _Limit | None:
    """How many of them the scheduler's guard admits to ordinary memory."""
    if not host.guarded or all(node.ordinary_mb == node.memory_mb for node in host.nodes):
        return None
    needed, offered = request.memory_mb, _ordinary_mb(host)
    if needed > offered:
        return _Limit(0, f"needs {needed} MiB of ordinary memory, the host offers {offered}")
    return _Limit(offered // needed, _limited_by("ordinary memory"))


def _devices(request: Request, host: HostShape) -> Iterator[_Limit]:
    """As if their nodes did not matter, which holds for a guest without NUMA topology."""
    if not request.devices or host.devices is None:
        return
    stock, count = Stock(host, request), 0
    while not (alias := stock.take()):
        count += 1
    offered = sum(alias in dict(names) for _, names in host.devices)
    if count:
        yield _Limit(count, f"limited by {alias} devices")
    elif offered:
        needed = dict(request.devices)[alias]
        yield _Limit(0, f"needs {needed} x {alias}, the host offers {offered}", "ask for fewer")
    else:
        yield _Limit(
            0, f"the host offers no {alias}", "if it has one, add it to novatune_pci_devices"
        )


def _affinity_limit(count: int, alias: str, filling: Filling) -> _Limit:
    """The host has both the devices and the rest, but not on the same nodes."""
    remedy = "give the device the numa_policy preferred"
    if not (lacking := filling.short_beside(alias)):
        none = f"no choice of NUMA nodes has {dict(filling.request.devices)[alias]} x {alias}"
        return _Limit(count, f"limited by {alias} devices per NUMA node" if count else none, remedy)
    best = max(lacking, key=Shortage.nearness)
    if count:
        return _Limit(count, f"{_limited_by(best.resource)} on the NUMA nodes with {alias}")
    reason = (
        f"needs {best.needed} {best.resource} beside {alias}, whose best node has {best.available}"
    )
    return _Limit(0, reason, remedy)


def _wrong_kind(request: Request, host: HostShape) -> _Limit | None:
    sizes = {size for node in host.nodes for size, count in node.pages if count}
    size, policy = request.page_size, request.thread_policy
    if request.pcpus and not host.dedicated_cpus:
        return _Limit(0, "the host has no dedicated CPUs", "set novatune_dedicated_percent")
    if request.vcpus and not host.shared_cpus:
        return _Limit(0, "the host has no shared CPUs", "lower novatune_dedicated_percent")
    if policy == "isolate" and host.smt:
        return _Limit(
            0,
            f"the thread policy {policy} needs a host without SMT, and this has SMT",
            "use require or prefer, or switch SMT off",
        )
    if policy == "require" and not host.smt:
        return _Limit(
            0, f"the thread policy {policy} needs SMT, and the host has none", "use prefer"
        )
    if isinstance(size, int) and size not in (SMALL_KB, *sizes):
        reason = f"the host has no {size_text(size)} pages for guests"
        return _Limit(0, reason, "add them to novatune_hugepages")
    if size == "large" and not sizes:
        return _Limit(0, "the host has no hugepages for guests", "set novatune_hugepages")
    if size == "large" and any(cell.memory_mb * 1024 % min(sizes) for cell in request.cells):
        reason = f"its memory on a node is no multiple of {size_text(min(sizes))}, the page size"
        return _Limit(0, reason, "round the memory")
    if len(request.cells) > len(host.nodes):
        reason = f"needs {len(request.cells)} NUMA nodes, the host has {len(host.nodes)}"
        return _Limit(0, reason, "ask for fewer")
    return None


def _placement(request: Request, host: HostShape) -> Iterator[_Limit]:
    """Placement counts hugepages as memory, and gives no guest more than the host really has."""
    memory_mb = host.file_backed_mb or sum(node.memory_mb for node in host.nodes)
    for unit, needed, total, reserved, ratio, used in (
        ("dedicated CPUs", request.pcpus, host.dedicated_cpus, 0, 1.0, 0),
        (
            "shared CPUs",
            request.vcpus,
            host.shared_cpus,
            host.reserved_cpus,
            host.cpu_ratio,
            host.used_vcpus,
        ),
        (
            "MiB of memory",
            request.memory_mb,
            memory_mb,
            host.reserved_mb,
            host.ram_ratio,
            host.used_mb,
        ),
    ):
        capacity = max(int((total - reserved) * ratio) - used, 0)
        if needed > min(total, capacity):
            yield _Limit(0, f"needs {needed} {unit}, the host offers {min(total, capacity)}")
        elif needed:
            yield _Limit(capacity // needed, _limited_by(unit))


def _numa_limit(count: int, shortages: Sequence[Sequence[Shortage | None]]) -> _Limit:
    """Speak of the guest's node that the fewest nodes could hold."""
    by_node = min(shortages, key=lambda row: row.count(None))
    lacking = [shortage for shortage in by_node if shortage]
    best = max(lacking, key=Shortage.nearness)
    if count:
        return _Limit(count, f"{_limited_by(best.resource)} per NUMA node")
    if best.resource.startswith("pinned vCPU"):
        reason = "isolated threads need a pinned vCPU on that NUMA node of the guest"
        return _Limit(0, reason, "change the mask")
    where = "one node" if len(shortages) == 1 else f"each of {len(shortages)} nodes"
    which = "the best" if len(lacking) == len(by_node) else "the next best"
    # One node may have the CPUs, and another the pages.
    if any("CPUs" in other.resource and other.resource != best.resource for other in lacking):
        which += " with enough dedicated CPUs" if "CPUs" in best.resource else " with enough CPUs"
    size = f" (page size {size_text(best.size_kb)})" if best.size_kb else ""
    reason = f"needs {best.needed} {best.resource} on {where}, {which} has {best.available}{size}"
    return _Limit(0, reason, "make the flavor smaller, or give the node more")


def _limited_by(resource: str) -> str:
    return f"limited by {resource.removeprefix('MiB of ')}"


def _splits(request: Request, host: HostShape) -> Iterator[tuple[int, Request]]:
    """The same guest on other numbers of nodes. A mixed guest's mask would have to follow."""
    if not request.cells or (request.pcpus and request.vcpus):
        return
    totals = [sum(column) for column in zip(*request.cells, strict=True)]
    for nodes in range(1, len(host.nodes) + 1):
        if nodes != len(request.cells) and not any(total % nodes for total in totals):
            cell = Cell(*(total // nodes for total in totals))
            size = request.page_size
            if not isinstance(size, int) or cell.memory_mb * 1024 % size == 0:
                yield nodes, replace(request, cells=(cell,) * nodes)
